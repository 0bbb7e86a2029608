#pragma once

#include <cmath>
#include <format>
#include <sstream>

#include "plugins/lensing/model.h"
#include "tests/support/support.h"

namespace voxloom::test {

using lensing::Halo;
using lensing::Model;
using lensing::Profile;
using Numbers = Table::Numbers;

inline fs::path lensData() { return dataFolder() / "lensing"; }
inline constexpr std::array clusters{"smacs0723", "a2744", "as1063"};

/// The rows of numbers in a file with comments.
inline std::vector<Numbers> rowsOf(const fs::path& file) {
  std::vector<Numbers> rows;
  const std::string text = contentsOf(file);
  for (const std::string_view line : split(text, "\n")) {
    if (!line.starts_with('#')) {
      std::ranges::transform(split(line, " "), std::back_inserter(rows.emplace_back()),
                             [](std::string_view word) { return parseNumber(word).value_or(infinity); });
    }
  }
  return rows;
}

inline Numbers columnOf(const std::vector<Numbers>& rows, std::size_t column) {
  Numbers values(rows.size());
  std::ranges::transform(rows, values.begin(), [&](const Numbers& row) { return row.at(column); });
  return values;
}

inline double largestOf(const Numbers& values) { return largestDifference(values, Numbers(values.size())); }

inline DataPtr modelOf(std::vector<Halo> halos, lensing::Cosmology cosmology = {}) {
  Model model;
  model.halos = std::move(halos);
  model.cosmology = cosmology;
  model.reference = {150, 2};
  return share(model);
}

/// Large halos of each kind, and galaxies, at no round positions.
inline DataPtr mixedModel() {
  std::vector<Halo> halos{{"a", Profile::Dpie, 0.3, -0.2, 0.8, 20, 9, 300, 900, 0, 0.4},
                          {"b", Profile::Nfw, -21.7, 13.1, 0.2, 70, 25, 0, 700, 0, 0.4},
                          {"c", Profile::Piemd, 17.9, 22.3, 0.5, -40, 0, 0, 200, 0, 0.4},
                          {"d", Profile::Isothermal, 25.1, -19.3, 0.6, 10, 0, 0, 250, 0, 0.4},
                          {"e", Profile::Point, -12.7, -24.9, 0, 0, 0, 0, 0, 0.1, 0.4},
                          {"f", Profile::Shear, 1, 1, 0.07, 33, 0, 0, 0, 0, 0.4},
                          {"g", Profile::Sheet, 0, 0, 0, 0, 0, 0, 0, 0.05, 0.4}};
  for (int i = 1; i <= 60; ++i) {
    const auto spread = [&](double prime) { return std::fmod(i * std::sqrt(prime), 1.0); };
    halos.push_back({"", Profile::Dpie, 90 * spread(2) - 45, 90 * spread(3) - 45, 0.9 * spread(5), 180 * spread(7),
                     0.1 * spread(11), 1 + 8 * spread(13), 60 + 120 * spread(17), 0, 0.4});
  }
  return modelOf(halos);
}

class LensingTest : public DeviceTest {
 protected:
  Table evaluate(const DataPtr& model, const Numbers& x, const Numbers& y, const Parameters& parameters = {}) {
    return run("lensing.evaluate", {{"model", model}, {"points", share(Table({{"x", x}, {"y", y}}))}}, parameters,
               {"values"})
        .get<Table>("values");
  }

  /// For a redshift of 2, unless another is given.
  Ports maps(const DataPtr& model, const PortNames& wanted, Parameters parameters) {
    parameters.emplace("z-source", 2.0);
    return run("lensing.maps", {{"model", model}}, parameters, wanted);
  }

  Numbers map(const DataPtr& model, const std::string& name, const Parameters& parameters) {
    return valuesOf(maps(model, {name}, parameters).image(name));
  }

  Table images(const DataPtr& model, const Numbers& x, const Numbers& y, const Numbers& z,
               const Parameters& parameters = {}) {
    return run("lensing.images", {{"model", model}, {"sources", share(Table({{"x", x}, {"y", y}, {"z", z}}))}},
               parameters, {"images"})
        .get<Table>("images");
  }

  static DataPtr profile(const std::string& name) { return load(lensData() / "profiles" / (name + ".par")); }
  static DataPtr cluster(const std::string& name) { return load(lensData() / name / "best.par"); }
  static std::string referenceField(const std::string& name) {
    return name == "smacs0723" ? "-60,60,-60,60" : "-80,80,-80,80";
  }
};

}  // namespace voxloom::test
