#include "kernels/lensing/curves.h"

#include "plugins/lensing/filters.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

struct Params : RayParams {
  double step = 0.25;
};

Table tableOf(const std::vector<Curve>& curves, std::vector<Place> Curve::* which, const Model& model,
              const Lens& lens) {
  Table::Numbers objects;
  Table::Texts kinds;
  std::array<Table::Numbers, 2> places;
  for (std::size_t index = 0; index < curves.size(); ++index) {
    for (const Place& place : curves[index].*which) {
      objects.push_back(static_cast<double>(index + 1));
      kinds.emplace_back(curves[index].isRadial ? "radial" : "tangential");
      places[0].push_back(place[0]);
      places[1].push_back(place[1]);
    }
  }
  return onSky({{"object", objects},
                {"kind", kinds},
                {"x", places[0]},
                {"y", places[1]},
                {"planes", Table::Numbers(objects.size(), static_cast<double>(lens.planes.size()))}},
               model, Table::Shape::Lines);
}

void run(Call& call, const Params& params) {
  const Lens lens = sightFor(call, params).lens;
  const Box field = params.field ? boxOf(*params.field) : regionOfImages(lens, std::array{Source{}});
  const std::vector<Curve> curves = findCriticalCurves(tracerFor(call, lens), field, params.step);
  call.setOutput("critical", share(tableOf(curves, &Curve::points, modelIn(call.inputs()), lens)));
  call.setOutput("caustics", share(tableOf(curves, &Curve::caustic, modelIn(call.inputs()), lens)));
}

}  // namespace

FilterSpec declareCurves() {
  Filter<Params> filter = rayFilter<Params>("lensing.curves", "Critical curves", neededRedshift);
  return addSearchField(filter)
      .help("Finds the critical curves, the small ones around galaxies included, and their caustics.")
      .output(tableOutput("critical", "Ordered lines, each an object; save them as .csv, or as .reg for ds9"))
      .output(tableOutput("caustics", "The same rows in the source plane"))
      .parameter(&Params::step, "step", "About the longest distance between a curve's points",
                 {.minimum = 1e-4, .maximum = 100, .unit = "arcsec", .usual = {{0.05, 2}}})
      .cost([](const Ports& inputs, const Params& params) {
        return costOfRays(inputs, 400 * static_cast<double>(modelIn(inputs).halos.size()) + 1e4 / params.step);
      })
      .example([](const Vector3<Index>&) {
        return Example{{{"model", share(generatedCluster(8))}}, {{"z-source", 2.0}, {"step", 2.0}}};
      })
      .run(run);
}

}  // namespace voxloom::lensing
