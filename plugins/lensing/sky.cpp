#include "plugins/lensing/sky.h"

#include <cmath>
#include <format>
#include <numbers>

#include "framework/data/sky.h"
#include "kernels/core/error.h"

namespace voxloom::lensing {
namespace {

double arcsecondsWestPerDegree(SkyPoint reference) { return -3600 * std::cos(reference.dec * std::numbers::pi / 180); }

}  // namespace

Place placeOf(SkyPoint point, SkyPoint reference) {
  return {std::remainder(point.ra - reference.ra, 360) * arcsecondsWestPerDegree(reference),
          3600 * (point.dec - reference.dec)};
}

SkyPoint skyPointOf(Place place, SkyPoint reference) {
  const double ra = reference.ra + place[0] / arcsecondsWestPerDegree(reference);
  return {ra - 360 * std::floor(ra / 360), reference.dec + place[1] / 3600};
}

SkyPoint referenceFor(const Model& model, std::string_view what) {
  if (!model.reference) {
    throw Error(std::format("{} lies on the sky, but the model has no 'reference' that says where it does", what));
  }
  return *model.reference;
}

std::shared_ptr<const Chart> chartOf(const Model& model) {
  const SkyPoint reference = model.reference.value_or(SkyPoint());
  Chart chart{.firstRowAtBottom = true};
  chart.toSky = [reference](const Vector3<double>& world) { return skyPointOf({world[0], world[1]}, reference); };
  chart.fromSky = [reference](SkyPoint point) {
    const auto [x, y] = placeOf(point, reference);
    return Vector3<double>{x, y, 0};
  };
  chart.describe = [toSky = chart.toSky](const Vector3<double>& world) {
    return std::format("{} (x {:.3f}\", y {:.3f}\")", skyText(toSky(world)), world[0], world[1]);
  };
  // Lenstool's header, which programs that read its maps expect.
  chart.cards = card("CTYPE1", "'RA---TAN'") + card("CTYPE2", "'DEC--TAN'") + card("CUNIT1", "'deg     '") +
                card("CUNIT2", "'deg     '") + card("CRVAL1", reference.ra) + card("CRVAL2", reference.dec) +
                card("CRPIX1", 1) + card("CRPIX2", 1) + card("CDELT1", -1.0 / 3600) + card("CDELT2", 1.0 / 3600) +
                card("RADESYS", "'FK5     '") + card("EQUINOX", 2000) + card("WCSNAME", linearSystemName);
  return std::make_shared<const Chart>(std::move(chart));
}

std::vector<Place> placesIn(const Table& table, const Model& model) {
  const bool inDegrees = table.find("x") == nullptr && table.find("ra") != nullptr;
  const Table::Numbers& first = table.numbers(inDegrees ? "ra" : "x");
  const Table::Numbers& second = table.numbers(inDegrees ? "dec" : "y");
  std::vector<Place> places(table.rows());
  for (std::size_t row = 0; row < places.size(); ++row) {
    places[row] = inDegrees ? placeOf({first[row], second[row]}, referenceFor(model, "a table of ra and dec"))
                            : Place{first[row], second[row]};
    if (!(std::abs(places[row][0]) <= 1e6 && std::abs(places[row][1]) <= 1e6)) {
      throw Error(std::format("row {} of the table has the position {}, {}, but it must be within 1e6 arcseconds",
                              row + 1, first[row], second[row]));
    }
  }
  return places;
}

Table onSky(std::vector<Table::Column> columns, const Model& model, Table::Shape shape) {
  const auto numbersOf = [&](std::string_view name) -> const Table::Numbers& {
    return std::get<Table::Numbers>(std::ranges::find(columns, name, &Table::Column::name)->cells);
  };
  Table::Numbers ra = numbersOf("x");
  Table::Numbers dec = numbersOf("y");
  for (std::size_t row = 0; row < ra.size(); ++row) {
    const SkyPoint point = skyPointOf({ra[row], dec[row]}, model.reference.value_or(SkyPoint()));
    ra[row] = point.ra;
    dec[row] = point.dec;
  }
  columns.push_back({"ra", std::move(ra)});
  columns.push_back({"dec", std::move(dec)});
  return Table(std::move(columns), shape);
}

std::string cardOf(const ImageInfo& image, std::string_view key) {
  constexpr std::size_t length = 80;
  const auto found = image.metadata.find(fitsCardsKey);
  const std::string cards = found == image.metadata.end() ? "" : std::any_cast<std::string>(found->second);
  for (std::size_t first = 0; first < cards.size(); first += length) {
    if (std::string_view(cards).substr(first).starts_with(std::format("{:<8}=", key))) {
      return cards.substr(first, length);
    }
  }
  return "";
}

std::string card(std::string_view key, std::string_view value, std::string_view comment) {
  const std::string field = value.starts_with('\'') ? std::format("{:<20}", value) : std::format("{:>20}", value);
  return std::format("{:<80.80}", std::format("{:<8}= {}{}{}", key, field, comment.empty() ? "" : " / ", comment));
}

std::string card(std::string_view key, double value, std::string_view comment) {
  std::string text = std::format("{:#}", value);
  std::ranges::replace(text, 'e', 'E');
  return card(key, text, comment);
}

}  // namespace voxloom::lensing
