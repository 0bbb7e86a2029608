#include "plugins/lensing/catalogue.h"

#include <format>

#include "plugins/lensing/sky.h"

namespace voxloom::lensing {

Catalogue::Catalogue(const std::vector<Line>& lines) {
  std::optional<SkyPoint> origin;
  for (const Line& line : lines) {
    if (!line.words.empty()) {
      rows.push_back({line, origin});
    } else if ((line.comment.front() == "REFERENCE" || line.comment.front() == "REFERENCE:") &&
               line.comment.size() > 1) {
      origin = Line{line.number, line.comment}.reference();
    }
  }
}

Place Catalogue::Row::placeIn(const Model& model, bool inDegrees) const {
  const Place given{line.value(1), line.value(2)};
  if (origin) {
    const SkyPoint reference = model.reference.value_or(*origin);
    const bool same = reference.ra == origin->ra && reference.dec == origin->dec;
    return same ? given : placeOf(skyPointOf(given, *origin), reference);
  }
  Place place = given;
  if (inDegrees) {
    line.blame([&] { place = placeOf({given[0], given[1]}, referenceFor(model, "this row")); });
    // Arcseconds that were taken for degrees.
    if (std::hypot(place[0], place[1]) > 3600) {
      line.fail(std::format(
          "RA {} and Dec {} are over a degree from the model's reference. If they are arcseconds, start the file with "
          "#REFERENCE 3 RA DEC",
          given[0], given[1]));
    }
  }
  return place;
}

FileFormat catalogueFormat() {
  return {.name = "Lenstool catalogue",
          .type = std::string(Catalogue::typeName),
          .endings = {".cat", ".dat", ".mul"},
          .takesAnyName = true,
          .read = [](const std::filesystem::path& path, const Warn&) { return share(Catalogue(readLines(path))); }};
}

}  // namespace voxloom::lensing
