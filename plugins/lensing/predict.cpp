#include <cmath>
#include <format>

#include "plugins/lensing/catalogue.h"
#include "plugins/lensing/search.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

struct Observed {
  std::string id;
  Place place;
  std::size_t family = 0;
  Place source{};
  /// The nearest that is predicted for its family.
  const LensedImage* match = nullptr;
};

double distanceOf(Place a, Place b) { return std::hypot(a[0] - b[0], a[1] - b[1]); }

/// As in Lenstool, an id less its last character; and less a point before that.
std::string familyOf(std::string id) {
  id.resize(id.empty() ? 0 : id.size() - 1);
  return id.ends_with('.') ? id.substr(0, id.size() - 1) : id;
}

/// In the catalogue's order.
struct Family {
  std::string name;
  double redshift = 0;
  std::vector<Observed> images;
};

std::vector<Family> familiesIn(const Catalogue& catalogue, const Model& model) {
  std::vector<Family> families;
  for (const Catalogue::Row& row : catalogue.rows) {
    const double redshift = row.line.value(6);
    const std::string name = familyOf(row.line.word(0));
    const auto known = std::ranges::find(families, name, &Family::name);
    Family& family = known == families.end() ? families.emplace_back(name) : *known;
    if (redshift < 0 || redshift > highestRedshift) {
      row.line.fail(std::format("the redshift is {}, but must be from 0 to {}", redshift, highestRedshift));
    }
    // As in Lenstool, the first counts.
    family.redshift = family.redshift > 0 ? family.redshift : redshift;
    family.images.push_back({row.line.word(0), row.placeIn(model, true)});
  }
  for (const auto& [name, redshift] : model.sourceRedshifts) {
    auto family = std::ranges::find(families, name, &Family::name);
    family = family != families.end() ? family : std::ranges::find(families, familyOf(name), &Family::name);
    if (family != families.end() && family->redshift == 0) {
      family->redshift = redshift;
    }
  }
  return families;
}

std::vector<Family> usableFamilies(const Call& call) {
  std::vector<Family> families;
  try {
    families = familiesIn(call.inputs().get<Catalogue>("catalogue"), modelIn(call.inputs()));
  } catch (const Error& error) {
    throw Error(std::format("in 'catalogue', whose rows are id, RA, Dec, a, b, angle, z and mag, {}", error.what()));
  }
  const auto unknown =
      std::ranges::stable_partition(families, [](const Family& family) { return family.redshift > 0; });
  if (!unknown.empty()) {
    call.warn(std::format("these families have no redshift in the catalogue or in the model, and are left out: {}",
                          join(unknown, ", ", &Family::name)));
  }
  families.erase(unknown.begin(), unknown.end());
  if (families.empty()) {
    throw Error("'catalogue' has no image with a redshift");
  }
  return families;
}

/// Sets each image's own source, and gives each family's mean.
Sources traceBack(const Call& call, const std::vector<Family>& families, std::vector<Observed>& observed,
                  Planes planes) {
  Sources each;
  for (const Observed& image : observed) {
    each.places.push_back(image.place);
    each.redshifts.push_back(families[image.family].redshift);
  }
  Sources means{columnOf("id", families, &Family::name), std::vector<Place>(families.size()),
                std::get<Table::Numbers>(columnOf("z", families, &Family::redshift).cells)};
  forEachLens(call, each, planes, [&](const Tracer& tracer, const auto& indices, const auto& images) {
    std::vector<Probe> probes;
    std::ranges::transform(images, std::back_inserter(probes), [](const Source& image) { return Probe{image.place}; });
    const std::vector<Ray<double>> rays = tracer(probes, Extra::None);
    for (std::size_t i = 0; i < rays.size(); ++i) {
      Observed& image = observed[indices[i]];
      for (int axis = 0; axis < 2; ++axis) {
        image.source.at(axis) = image.place.at(axis) - images[i].scale * rays[i].deflection.at(axis);
        means.places[image.family].at(axis) +=
            image.source.at(axis) / static_cast<double>(families[image.family].images.size());
      }
    }
  });
  return means;
}

double offsetOf(const Observed& image) {
  return image.match == nullptr ? NAN : distanceOf(image.place, image.match->place);
}

Table offsetsOf(const std::vector<Observed>& observed, const Sources& sources, const Model& model) {
  using Row = const Observed&;
  const auto ofMatch = [&](const char* name, auto valueOf) {
    return columnOf(name, observed, [&](Row image) { return image.match == nullptr ? NAN : valueOf(*image.match); });
  };
  return onSky(
      {columnOf("id", observed, &Observed::id), columnOf("x", observed, [](Row image) { return image.place[0]; }),
       columnOf("y", observed, [](Row image) { return image.place[1]; }),
       ofMatch("predicted_x", [](const LensedImage& match) { return match.place[0]; }),
       ofMatch("predicted_y", [](const LensedImage& match) { return match.place[1]; }),
       columnOf("offset", observed, offsetOf),
       ofMatch("magnification", [](const LensedImage& match) { return match.magnification; }),
       columnOf("z_source", observed, [&](Row image) { return sources.redshifts[image.family]; })},
      model, Table::Shape::Points);
}

Table summaryOf(const std::vector<Observed>& observed, const Sources& sources, std::size_t predicted) {
  const auto count = static_cast<double>(observed.size());
  std::array<double, 2> squares{};
  for (const Observed& image : observed) {
    squares[0] += std::pow(offsetOf(image), 2) / count;
    squares[1] += std::pow(distanceOf(image.source, sources.places[image.family]), 2) / count;
  }
  return Table({{"families", Table::Numbers{static_cast<double>(sources.places.size())}},
                {"observed", Table::Numbers{count}},
                {"predicted", Table::Numbers{static_cast<double>(predicted)}},
                {"rms", Table::Numbers{std::sqrt(squares[0])}},
                {"source_rms", Table::Numbers{std::sqrt(squares[1])}}});
}

void predict(Call& call, const RayParams& params) {
  const Model& model = modelIn(call.inputs());
  const std::vector<Family> families = usableFamilies(call);
  std::vector<Observed> observed;
  for (std::size_t family = 0; family < families.size(); ++family) {
    std::ranges::for_each(families[family].images,
                          [&](const Observed& image) { observed.emplace_back(image).family = family; });
  }
  const Sources sources = traceBack(call, families, observed, params.planes);
  const std::vector<LensedImage> images = imagesOf(call, sources, params);
  Table::Texts matched(images.size());
  for (Observed& image : observed) {
    const auto own = std::ranges::equal_range(images, image.family, {}, &LensedImage::source);
    const auto nearest =
        std::ranges::min_element(own, {}, [&](const LensedImage& each) { return distanceOf(each.place, image.place); });
    if (nearest != own.end()) {
      image.match = &*nearest;
      std::string& ids = matched[nearest - images.begin()];
      ids += (ids.empty() ? "" : " ") + image.id;
    }
  }
  std::vector<Table::Column> columns = columnsOf(images, sources, model, params.planes);
  columns.push_back({"observed", matched});
  call.setOutput("images", share(onSky(columns, model, Table::Shape::Points)));
  call.setOutput("offsets", share(offsetsOf(observed, sources, model)));
  call.setOutput("sources", share(onSky({sources.ids,
                                         columnOf("x", sources.places, [](Place place) { return place[0]; }),
                                         columnOf("y", sources.places, [](Place place) { return place[1]; }),
                                         {"z", sources.redshifts}},
                                        model, Table::Shape::Points)));
  call.setOutput("summary", share(summaryOf(observed, sources, images.size())));
}

}  // namespace

FilterSpec declarePredict() {
  Filter<RayParams> filter = rayFilter<RayParams>("lensing.predict", "Predict counter-images", "");
  return addSearchField(filter)
      .help("Traces each family of observed images back to its mean source, and finds all images of that.")
      .input(
          {.name = "catalogue",
           .help = "Lenstool's rows of id, RA, Dec, a, b, angle, z and mag; a z of 0 stands for the model's z_m_limit",
           .type = std::string(Catalogue::typeName)})
      .output(tableOutput("images", "All that are predicted; counter-images have nothing in the column 'observed'"))
      .output(tableOutput("offsets", "Each observed image, and the nearest prediction"))
      .output(tableOutput("sources", "Each family's mean source, as lensing.images takes them"))
      .output(tableOutput("summary", "Counts, and the rms offset in the image and the source plane, in arcseconds"))
      .cost([](const Ports& inputs, const RayParams&) {
        return costOfRays(inputs, 5000 + 200 * static_cast<double>(inputs.get<Catalogue>("catalogue").rows.size()));
      })
      .example([](const Vector3<Index>&) {
        const Catalogue catalogue(linesOf("#REFERENCE 3 150 -30\n1.1 20 5 1 1 0 2 0\n1.2 -15 -9 1 1 0 2 0"));
        return Example{{{"model", share(generatedCluster(20))}, {"catalogue", share(catalogue)}}};
      })
      .run(predict);
}

}  // namespace voxloom::lensing
