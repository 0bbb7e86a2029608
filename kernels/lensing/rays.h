#pragma once

#include <functional>

#include "kernels/lensing/lens.h"

namespace voxloom::lensing {

struct Probe {
  Place place;
  /// For the ray's drift and variation.
  double radius = 0;
};

/// What a ray needs beside its deflection and the derivatives.
enum class Extra : std::uint8_t { None, Delay, Bounds };

/// The direct sum in double precision, at any places.
struct TraceRays {
  LensView<double> lens;
  const Probe* probes;
  Ray<double>* rays;
  Index count;
  Extra extra;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Serves searches, which run on the host and ask for rays in rounds.
class Tracer {
 public:
  /// `between` is called a few times a second, and may throw to cancel.
  Tracer(Executor& executor, Lens lens, std::function<void()> between);

  [[nodiscard]] const Lens& lens() const { return lens_; }
  [[nodiscard]] std::vector<Ray<double>> operator()(const std::vector<Probe>& probes, Extra extra) const;

 private:
  Executor& executor_;
  Lens lens_;
  LoadedLens<double> loaded_;
  std::function<void()> between_;
};

}  // namespace voxloom::lensing
