#pragma once

// A lens model, in Lenstool's terms. Programs may fill one in, and give it to any lensing filter.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>

#include "framework/data/data.h"
#include "framework/data/image_info.h"
#include "framework/data/text.h"

namespace voxloom::lensing {

/// By Lenstool's numbers.
enum class Profile : std::uint8_t { Isothermal = 1, Point = 7, Piemd = 8, Sheet = 9, Nfw = 12, Shear = 14, Dpie = 81 };

/// Lengths are in arcseconds, and x grows to the west.
struct Halo {
  std::string name;
  Profile profile = Profile::Dpie;
  double x = 0;
  double y = 0;
  /// (a² - b²) / (a² + b²) of the mass. For a shear, its strength.
  double ellipticity = 0;
  /// Of the major axis, in degrees anticlockwise from +x.
  double angle = 0;
  /// For NFW, the scale radius.
  double core = 0;
  double cut = 0;
  /// Lenstool's v_disp, in km/s.
  double dispersion = 0;
  /// Of a point in 1e12 solar masses, or of a sheet in g/cm².
  double mass = 0;
  double redshift = 0;

  bool operator==(const Halo&) const = default;
};

struct Cosmology {
  /// In km/s/Mpc.
  double hubble = 70;
  double matter = 0.3;
  double darkEnergy = 0.7;
  double w0 = -1;
  double wa = 0;

  bool operator==(const Cosmology&) const = default;
};

struct Model : DataOf<Model> {
  static constexpr std::string_view typeName = "lens-model";

  std::vector<Halo> halos;
  Cosmology cosmology;
  /// Where x and y are 0.
  std::optional<SkyPoint> reference;
  /// xmin, xmax, ymin and ymax: what maps cover by default.
  std::array<double, 4> field{-20, 20, -20, 20};
  /// Those that the fit gave to families of images, by the name of a family or of one of its images.
  std::map<std::string, double> sourceRedshifts;

  [[nodiscard]] std::set<double> redshifts() const {
    std::set<double> distinct;
    std::ranges::for_each(halos, [&](const Halo& halo) { distinct.insert(halo.redshift); });
    return distinct;
  }

  [[nodiscard]] Summary summary() const override {
    return {{"halos", std::to_string(halos.size())},
            {"redshifts", join(redshifts(), ", ", numberText)},
            {"reference", reference ? join(std::array{reference->ra, reference->dec}, ", ", numberText) : "none"},
            {"field", join(field, ", ", numberText)},
            {"H0, omegaM, omegaX, w0, wa",
             join(std::array{cosmology.hubble, cosmology.matter, cosmology.darkEnergy, cosmology.w0, cosmology.wa},
                  ", ", numberText)}};
  }
};

}  // namespace voxloom::lensing
