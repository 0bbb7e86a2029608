#include "plugins/lensing/search.h"

#include <cmath>
#include <format>

namespace voxloom::lensing {

void forEachLens(const Call& call, const Sources& all, Planes planes, const UseLens& use) {
  const Model& model = modelIn(call.inputs());
  const std::set<double> lenses = model.redshifts();
  const auto scaleOf = [&](double redshift) {
    return lenses.size() != 1 || std::isnan(redshift)
               ? 1
               : Distance(model.cosmology, *lenses.begin()).efficiencyFor({model.cosmology, redshift});
  };
  constexpr double shared = -1;
  std::map<double, std::pair<std::vector<std::size_t>, std::vector<Source>>> sets;
  for (std::size_t index = 0; index < all.places.size(); ++index) {
    const double redshift = all.redshifts[index];
    auto& [indices, sources] = sets[lenses.size() == 1 || std::isnan(redshift) ? shared : redshift];
    indices.push_back(index);
    sources.push_back({all.places[index], scaleOf(redshift)});
  }
  for (const auto& [redshift, set] : sets) {
    use(tracerFor(call, sightOf(model, redshift == shared ? NAN : redshift, planes).lens), set.first, set.second);
  }
}

std::vector<LensedImage> imagesOf(const Call& call, const Sources& all, const RayParams& params) {
  warnOfPlanes(call, params.planes);
  std::vector<LensedImage> images;
  forEachLens(call, all, params.planes, [&](const Tracer& tracer, const auto& indices, const auto& sources) {
    const FoundImages found =
        findImages(tracer, sources, params.field ? boxOf(*params.field) : regionOfImages(tracer.lens(), sources));
    for (const LensedImage& image : found.images) {
      images.emplace_back(image).source = indices[image.source];
    }
    for (const std::size_t source : found.unresolved) {
      call.warn(std::format("the source '{}' is drawn out into a ring, whose points are not listed",
                            all.ids.text(indices[source])));
    }
  });
  std::ranges::stable_sort(images, {}, &LensedImage::source);
  return images;
}

std::vector<Table::Column> columnsOf(const std::vector<LensedImage>& images, const Sources& sources, const Model& model,
                                     Planes planes) {
  using Row = const LensedImage&;
  const std::set<double> lenses = model.redshifts();
  return {
      std::visit([&](const auto& ids) { return columnOf("id", images, [&](Row image) { return ids[image.source]; }); },
                 sources.ids.cells),
      columnOf("x", images, [](Row image) { return image.place[0]; }),
      columnOf("y", images, [](Row image) { return image.place[1]; }),
      columnOf("magnification", images, &LensedImage::magnification),
      columnOf("arrival_days", images, &LensedImage::days),
      columnOf("z_source", images, [&](Row image) { return sources.redshifts[image.source]; }),
      columnOf("planes", images, [&](Row image) {
        const auto before =
            std::ranges::count_if(lenses, [&](double lens) { return lens < sources.redshifts[image.source]; });
        return planes == Planes::Traced ? std::max(static_cast<double>(before), 1.0) : 1.0;
      })};
}

}  // namespace voxloom::lensing
