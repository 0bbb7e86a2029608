#include <algorithm>

#include "kernels/lensing/rays.h"

namespace voxloom::lensing {

Tracer::Tracer(Executor& executor, Lens lens, std::function<void()> between)
    : executor_(executor), lens_(std::move(lens)), loaded_(executor, lens_), between_(std::move(between)) {}

std::vector<Ray<double>> Tracer::operator()(const std::vector<Probe>& probes, Extra extra) const {
  const auto perBatch = static_cast<std::size_t>(
      std::clamp(1e7 * executor_.coreEquivalents() / static_cast<double>(lens_.clumps.size() + 1), 64.0, 1e6));
  std::vector<Ray<double>> rays(probes.size());
  for (std::size_t first = 0; first < probes.size(); first += perBatch) {
    const std::size_t count = std::min(perBatch, probes.size() - first);
    const Buffer<Probe> asked = executor_.allocate<Probe>(static_cast<Index>(count));
    const Buffer<Ray<double>> found = executor_.allocate<Ray<double>>(static_cast<Index>(count));
    executor_.uploadBytes(asked.data(), &probes[first], count * sizeof(Probe));
    executor_.run(TraceRays{loaded_.view(), asked.data(), found.data(), static_cast<Index>(count), extra});
    executor_.downloadBytes(&rays[first], found.data(), count * sizeof(Ray<double>));
    between_();
  }
  return rays;
}

}  // namespace voxloom::lensing
