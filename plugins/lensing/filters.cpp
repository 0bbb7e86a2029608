#include "plugins/lensing/filters.h"

#include <format>

namespace voxloom::lensing {

void warnOfPlanes(const Call& call, Planes planes) {
  if (const std::size_t count = modelIn(call.inputs()).redshifts().size(); count > 1) {
    call.warn(std::format("the halos lie at {} redshifts, and {}", count,
                          planes == Planes::Traced
                              ? "rays are traced from plane to plane, which Lenstool 6.8 does not do; see 'planes'"
                              : "their deflections are added, each times its own Dls/Ds"));
  }
}

Sight sightFor(const Call& call, const RayParams& params) {
  if (!params.sourceRedshift) {
    throw UsageError("'z-source' is not set; give the source's redshift, or normalised for Dls/Ds = 1");
  }
  Sight sight = sightOf(modelIn(call.inputs()), *params.sourceRedshift, params.planes);
  if (sight.lens.clumps.empty()) {
    call.warn("no halo lies before the source, so it is not lensed");
  }
  warnOfPlanes(call, params.planes);
  return sight;
}

Box boxOf(std::span<const double> field) {
  constexpr double narrowest = 1e-6;
  const bool fits = std::ranges::all_of(field, [](double edge) { return std::abs(edge) <= farthest; });
  if (!fits || field[1] - field[0] < narrowest || field[3] - field[2] < narrowest) {
    throw UsageError(std::format("the field is {}, but must be xmin,xmax,ymin,ymax, each maximum above its minimum",
                                 join(field, ",", numberText)));
  }
  return {{field[0], field[2]}, {field[1], field[3]}};
}

Tracer tracerFor(const Call& call, Lens lens) {
  return {call.executor(), std::move(lens), [&call] { call.progress(0); }};
}

double costOfRays(const Ports& inputs, double rays) {
  return 1e-8 * rays * static_cast<double>(modelIn(inputs).halos.size() + 10);
}

}  // namespace voxloom::lensing
