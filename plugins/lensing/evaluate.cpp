#include <cmath>

#include "plugins/lensing/filters.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

void evaluate(Call& call, RayParams params) {
  const Model& model = modelIn(call.inputs());
  const auto& points = call.inputs().get<Table>("points");
  params.sourceRedshift = params.sourceRedshift.value_or(NAN);
  const Sight sight = sightFor(call, params);
  std::vector<Probe> probes;
  std::ranges::transform(placesIn(points, model), std::back_inserter(probes), [](Place place) { return Probe{place}; });
  const std::vector<Ray<double>> rays = tracerFor(call, sight.lens)(probes, Extra::Delay);

  std::vector<Table::Column> columns;
  const auto add = [&](const char* name, const auto& rows, const auto& valueOf) {
    columns.push_back(columnOf(name, rows, valueOf));
  };
  using Row = const Ray<double>&;
  const auto planes = static_cast<double>(sight.lens.planes.size());
  add("x", probes, [](const Probe& probe) { return probe.place[0]; });
  add("y", probes, [](const Probe& probe) { return probe.place[1]; });
  add("alpha_x", rays, [](Row ray) { return ray.deflection[0]; });
  add("alpha_y", rays, [](Row ray) { return ray.deflection[1]; });
  add("psi_xx", rays, [](Row ray) { return ray.convergence + ray.shear1; });
  add("psi_xy", rays, [](Row ray) { return ray.shear2 - ray.rotation; });
  if (planes > 1) {
    add("psi_yx", rays, [](Row ray) { return ray.shear2 + ray.rotation; });
  }
  add("psi_yy", rays, [](Row ray) { return ray.convergence - ray.shear1; });
  add("psi", rays, [&](Row ray) { return planes > 1 ? NAN : ray.well; });
  add("magnification", rays, [](Row ray) { return 1 / ray.determinant(); });
  add("dls_ds", rays, [&](Row) { return sight.efficiency; });
  add("planes", rays, [&](Row) { return planes; });
  if (const Table::Column* id = points.find("id")) {
    columns.push_back(*id);
  }
  call.setOutput("values", share(onSky(std::move(columns), model, Table::Shape::Points)));
}

}  // namespace

FilterSpec declareEvaluate() {
  return rayFilter<RayParams>("lensing.evaluate", "Lens values at points",
                              "The source's redshift; if not set, Dls/Ds = 1")
      .help(
          "Gives the deflection, the Hessian, the potential and the magnification at points, by the direct sum in "
          "double precision.")
      .input({.name = "points",
              .help = "Columns x and y in arcseconds, or ra and dec in degrees, and perhaps id",
              .type = std::string(Table::typeName)})
      .output(tableOutput("values", "A row for each; its column dls_ds says how the values are scaled"))
      .cost([](const Ports& inputs, const RayParams&) {
        return 2 * costOfRays(inputs, static_cast<double>(inputs.get<Table>("points").rows()));
      })
      .example([](const Vector3<Index>&) {
        return Example{
            {{"model", share(generatedCluster(40))},
             {"points", share(Table({{"x", Table::Numbers{0, 3, -40}}, {"y", Table::Numbers{0, -7, 12}}}))}}};
      })
      .run(evaluate);
}

}  // namespace voxloom::lensing
