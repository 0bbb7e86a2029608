#pragma once

// What the lensing filters share.

#include "framework/filter/declare.h"
#include "framework/plugin/registry.h"
#include "kernels/lensing/images.h"
#include "plugins/lensing/lenses.h"

namespace voxloom::lensing {

void addModelFilters(Plugin& plugin);
FilterSpec declareMaps();
FilterSpec declareEvaluate();
FilterSpec declareImages();
FilterSpec declarePredict();
FilterSpec declareCurves();
FilterSpec declareTrace();
FilterSpec declareDelens();
std::vector<Benchmark> benchmarks();

/// A made-up cluster at a redshift of 0.3: a few large halos, and galaxies.
Model generatedCluster(int halos);
/// Such a model, a source redshift, and noise on the sky at that port.
Example exampleOnSky(const Vector3<Index>& size, const std::string& port);

struct RayParams {
  /// NaN for Dls/Ds = 1.
  std::optional<double> sourceRedshift;
  Planes planes = Planes::Traced;
  std::optional<std::vector<double>> field;
};

/// A member of a base, as a declaration takes it.
template <class Params, class Base, class Member>
Member Params::* inherited(Member Base::* member) {
  return member;
}

inline InputPort modelInput() {
  return {.name = "model", .help = "A lens model, such as Lenstool's best.par", .type = std::string(Model::typeName)};
}

inline OutputPort tableOutput(std::string name, std::string help) {
  return {.name = std::move(name),
          .help = std::move(help),
          .type = std::string(Table::typeName),
          .agreement = Agreement::within(1e-6)};
}

inline Limits fieldLimits() {
  return {.minimum = -farthest, .maximum = farthest, .unit = "arcsec", .fewest = 4, .most = 4};
}

/// The model, 'z-source' unless its help is empty, and 'planes'.
template <class Params>
void addLens(Filter<Params>& filter, const std::string& redshiftHelp) {
  filter.input(modelInput());
  if (!redshiftHelp.empty()) {
    filter.parameter(inherited<Params>(&RayParams::sourceRedshift), "z-source", redshiftHelp,
                     {.minimum = 0, .maximum = highestRedshift, .usual = {{0, 10}}, .word = "normalised"});
  }
  filter.choice(inherited<Params>(&RayParams::planes), "planes",
                "For halos at several redshifts: follow each ray from plane to plane, or add their deflections",
                {"traced", "summed"});
}

template <class Params>
Filter<Params> rayFilter(std::string id, std::string title, const std::string& redshiftHelp) {
  Filter<Params> filter(std::move(id), std::move(title));
  addLens(filter, redshiftHelp);
  return filter;
}

template <class Params>
Filter<Params>& addSearchField(Filter<Params>& filter) {
  return filter.parameter(inherited<Params>(&RayParams::field), "field",
                          "xmin,xmax,ymin,ymax to search; if not set, everywhere", fieldLimits());
}

template <class Rows, class ValueOf>
Table::Column columnOf(const char* name, const Rows& rows, const ValueOf& valueOf) {
  std::vector<std::decay_t<std::invoke_result_t<ValueOf, std::ranges::range_value_t<Rows>>>> cells;
  std::ranges::transform(rows, std::back_inserter(cells), valueOf);
  return {name, std::move(cells)};
}

inline constexpr const char* neededRedshift = "The source's redshift, or normalised for Dls/Ds = 1; it must be set";

inline const Model& modelIn(const Ports& inputs) { return inputs.get<Model>("model"); }

/// Throws if 'z-source' is not set. Warns of several planes, and of a source before the lens.
Sight sightFor(const Call& call, const RayParams& params);
void warnOfPlanes(const Call& call, Planes planes);

/// From xmin, xmax, ymin and ymax. Throws if they are not in that order.
Box boxOf(std::span<const double> field);

Tracer tracerFor(const Call& call, Lens lens);

/// Seconds on one core for that many rays in double precision.
double costOfRays(const Ports& inputs, double rays);

}  // namespace voxloom::lensing
