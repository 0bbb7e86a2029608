#include <format>

#include "plugins/lensing/grid.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

enum class Precision : std::uint8_t { Float, Double };

struct Params : GridParams {
  Precision precision = Precision::Float;
  std::vector<double> source{0, 0};
};

struct Output {
  Map map;
  const char* name;
  const char* help;
  const char* unit;
  Display display;
};

constexpr std::array<Output, mapCount> outputs{{
    {Map::Convergence, "convergence", "Kappa", "", Display::Intensity},
    {Map::DeflectionX, "deflection-x", "Westwards, in arcseconds", "arcsec", Display::Diverging},
    {Map::DeflectionY, "deflection-y", "Northwards, in arcseconds", "arcsec", Display::Diverging},
    {Map::Shear1, "shear1", "Half of psi_xx - psi_yy", "", Display::Diverging},
    {Map::Shear2, "shear2", "psi_xy", "", Display::Diverging},
    {Map::Shear, "shear", "The shear's magnitude", "", Display::Intensity},
    {Map::Magnification, "magnification", "Negative where images are mirrored", "", Display::Diverging},
    {Map::Potential, "potential", "In square arcseconds", "arcsec2", Display::Intensity},
    {Map::TimeDelay, "time-delay", "Along each pixel's own ray, in days", "d", Display::Intensity},
    {Map::ArrivalTime, "arrival-time", "From one source at 'source' through each pixel, in days", "d",
     Display::Intensity},
    {Map::Mass, "mass", "In each pixel, in 1e12 solar masses", "10**12 solMass", Display::Intensity},
}};

void refuseWhatPlanesLack(const Call& call, const Lens& lens) {
  const bool isTraced = lens.planes.size() > 1;
  const bool isSummed = std::isnan(lens.days);
  for (const auto& [name, lacks] :
       {std::pair{"potential", isTraced}, {"arrival-time", isTraced || isSummed}, {"time-delay", isSummed}}) {
    if (lacks && call.wants(name)) {
      throw UsageError(std::format("there is no '{}' for halos at several redshifts that are {}", name,
                                   isTraced ? "traced" : "summed"));
    }
  }
}

double secondsPerNode(const Ports& inputs, const Params& params) {
  return costOfNode(modelIn(inputs), params) * (params.precision == Precision::Float ? 2 : 6);
}

template <class T>
void compute(Call& call, const Params& params) {
  const Model& model = modelIn(call.inputs());
  const Sight sight = sightFor(call, params);
  refuseWhatPlanesLack(call, sight.lens);
  const Grid grid = gridOf(call.inputs(), params);
  ComputeMaps<T> job{.lens = &sight.lens,
                     .lattice = grid.lattice,
                     .tolerance = params.tolerance,
                     .source = {params.source[0], params.source[1]},
                     .days = sight.lens.days};
  int count = 0;
  for (const Output& output : outputs) {
    if (call.wants(output.name)) {
      Image map = call.allocate(output.name);
      job.window = grid.windowOf(map.info());
      job.maps.at(static_cast<int>(output.map)) = map.write<T>(call.executor());
      ++count;
    }
  }
  const double seconds = secondsPerNode(call.inputs(), params);
  double reached = 0;
  // Mass follows from the same convergence only if one Dls/Ds scales all halos, and does not scale them away.
  if (const std::set<double> redshifts = model.redshifts(); redshifts.size() == 1 && sight.efficiency > 0.1) {
    job.massPerConvergence =
        Distance(model.cosmology, *redshifts.begin()).criticalMass() * grid.pixelArea() / sight.efficiency;
  } else if (call.wants("mass")) {
    const Lens weighed = massOf(model);
    ComputeMaps<T> alone{&weighed, job.lattice, job.window, params.tolerance / 10};
    alone.massPerConvergence = grid.pixelArea();
    std::swap(alone.maps[static_cast<int>(Map::Mass)], job.maps[static_cast<int>(Map::Mass)]);
    computeInBands(call, alone, seconds, 0, reached = --count > 0 ? 0.5 : 1);
  }
  if (count > 0) {
    computeInBands(call, job, seconds, reached, 1);
  }
}

}  // namespace

FilterSpec declareMaps() {
  Filter<Params> filter = gridFilter<Params>("lensing.maps", "Lens maps");
  for (const Output& output : outputs) {
    filter.output({.name = output.name,
                   .help = output.help,
                   .agreement = Agreement::within(output.map == Map::Magnification ? 1e-2 : 1e-5)},
                  [output](const Ports& inputs, const Params& params) {
                    const std::string unit =
                        *output.unit == '\0' ? "" : card("BUNIT", std::format("'{:<8}'", output.unit));
                    return described(gridOf(inputs, params).info, modelIn(inputs), params, unit)
                        .withType(params.precision == Precision::Float ? PixelType::Float32 : PixelType::Float64)
                        .shownAs(output.display);
                  });
  }
  return filter
      .help(
          "Computes a lens's deflection, convergence, shear, magnification, potential, delays and mass on a grid, in "
          "one pass.")
      .choice(&Params::precision, "precision", "Of the arithmetic and of the maps", {"float", "double"})
      .parameter(&Params::source, "source", "For the arrival time: x,y in the source plane",
                 {.minimum = -farthest, .maximum = farthest, .unit = "arcsec", .fewest = 2, .most = 2})
      .cost([](const Ports& inputs, const Params& params) {
        return secondsPerNode(inputs, params) * static_cast<double>(gridOf(inputs, params).info.voxels());
      })
      .example([](const Vector3<Index>& size) { return exampleOnSky(size, "grid"); })
      .run([](Call& call, const Params& params) {
        params.precision == Precision::Float ? compute<float>(call, params) : compute<double>(call, params);
      });
}

}  // namespace voxloom::lensing
