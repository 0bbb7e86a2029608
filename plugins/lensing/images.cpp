#include <format>
#include <ranges>

#include "plugins/lensing/search.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

Sources sourcesIn(const Table& table, const Model& model, const RayParams& params) {
  const auto rows = std::views::iota(std::size_t{1}, table.rows() + 1);
  Sources sources{table.find("id") != nullptr
                      ? *table.find("id")
                      : columnOf("id", rows, [](std::size_t row) { return static_cast<double>(row); }),
                  placesIn(table, model)};
  if (params.sourceRedshift) {
    sources.redshifts.assign(table.rows(), *params.sourceRedshift);
    return sources;
  }
  sources.redshifts = table.numbers("z");
  for (const std::size_t row : rows) {
    if (const double redshift = sources.redshifts[row - 1]; !(redshift > 0 && redshift <= highestRedshift)) {
      throw Error(std::format("row {} of 'sources' has the redshift {}, but it must be above 0 and at most {}", row,
                              redshift, highestRedshift));
    }
  }
  return sources;
}

void runImages(Call& call, const RayParams& params) {
  const Model& model = modelIn(call.inputs());
  const Sources sources = sourcesIn(call.inputs().get<Table>("sources"), model, params);
  call.setOutput("images", share(onSky(columnsOf(imagesOf(call, sources, params), sources, model, params.planes), model,
                                       Table::Shape::Points)));
}

}  // namespace

FilterSpec declareImages() {
  Filter<RayParams> filter = rayFilter<RayParams>("lensing.images", "Images of sources",
                                                  "One redshift for all sources, in place of their own");
  return addSearchField(filter)
      .help("Finds all images of point sources, with their magnifications and arrival times.")
      .input({.name = "sources",
              .help = "Columns id, x and y in the source plane (or ra and dec), and the redshift z",
              .type = std::string(Table::typeName)})
      .output(tableOutput("images", "By source, in the order of arrival; save them as .csv, or as .reg for ds9"))
      .cost([](const Ports& inputs, const RayParams&) {
        return costOfRays(inputs, 5000 + 500 * static_cast<double>(inputs.get<Table>("sources").rows()));
      })
      .example([](const Vector3<Index>&) {
        const Table sources({{"x", Table::Numbers{1, -9}}, {"y", Table::Numbers{2, 3}}, {"z", Table::Numbers{2, 1}}});
        return Example{{{"model", share(generatedCluster(20))}, {"sources", share(sources)}}};
      })
      .run(runImages);
}

}  // namespace voxloom::lensing
