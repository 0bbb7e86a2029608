// A halo's own block, and the member galaxies of a potfile.

#include <cmath>
#include <format>
#include <numbers>

#include "kernels/core/error.h"
#include "plugins/lensing/catalogue.h"
#include "plugins/lensing/lenses.h"
#include "plugins/lensing/par_blocks.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

namespace fs = std::filesystem;

void setProfile(Halo& halo, const Line& line, std::size_t index, const Reading& reading) {
  const double number = line.value(index);
  const bool isHpc = reading.options.dialect == ParOptions::Dialect::Hpc;
  if (number == 5 && !isHpc) {
    line.fail(
        "Lenstool's profile 5 is not supported. If this is Lenstool-HPC's 5, the SIE, use lensing.read --dialect hpc");
  }
  line.blame([&] { halo.profile = number == 0 || number == 5 ? Profile::Isothermal : profileOf(number); });
  halo.ellipticity = number == 0 ? 0 : halo.ellipticity;
}

Distance distanceOf(const Line& line, std::size_t index, const Model& model) {
  const double redshift = line.value(index);
  if (redshift <= 0 || redshift > highestRedshift) {
    line.fail(std::format("the lens's redshift is {}, but must be above 0 and at most {}", redshift, highestRedshift));
  }
  return {model.cosmology, redshift};
}

/// The ellipticity of the mass, from that of the potential.
double fromPotential(const Line& line, Profile profile) {
  const double epsilon = line.value();
  if (epsilon != 0 && (profile == Profile::Nfw || profile == Profile::Shear)) {
    line.fail("'ellip_pot' is not supported for this profile; give 'ellipticity'");
  }
  return profile == Profile::Isothermal ? 3 * epsilon : 2 * epsilon / (1 + epsilon * epsilon);
}

/// The halo's core and cut come in as the scale radius and r200.
void resolveNfw(Halo& halo, const Keys& keys, const Distance& distance) {
  if (const double slope = keys.valueOr("alpha", 1); slope != 0 && slope != 1) {
    keys.at("alpha").fail("an NFW halo with another inner slope than 1 is not supported");
  }
  constexpr double gravity = 1 / 2.325968e8;  // Mpc (km/s)² per solar mass
  const double critical = 3 * std::pow(distance.hubbleRate(), 2) / (8 * std::numbers::pi * gravity);
  const double mpcPerArcsecond = distance.kpcPerArcsecond() / 1000;
  const double mass = keys.valueOr("mass", 0);
  const double r200 = mass > 0 ? std::cbrt(3 * mass / (800 * std::numbers::pi * critical)) / mpcPerArcsecond : halo.cut;
  double concentration = keys.valueOr("concentration", 0);
  if (concentration > 0 && r200 > 0) {
    halo.core = r200 / concentration;
  } else if (concentration <= 0 && halo.core > 0) {
    concentration = r200 / halo.core;
  }
  if (halo.core <= 0) {
    keys.at("profile").fail("an NFW halo needs a scale radius, or a concentration with m200 or r200");
  }
  if (concentration > 0) {
    const double density = 200.0 / 3 * critical * std::pow(concentration, 3) /
                           (std::log1p(concentration) - concentration / (1 + concentration));
    halo.dispersion = std::sqrt(8.0 / 3 * gravity * density) * halo.core * mpcPerArcsecond;
  } else {
    halo.dispersion = keys.at("v_disp").value();
  }
  halo.cut = 0;
}

void checkShear(const Block& block, const Keys& keys) {
  if (keys.valueOr("kappa", 0) != 0) {
    keys.at("kappa").fail("a shear with a 'kappa' is not supported; add a sheet, which is profile 9");
  }
  const Line* last = keys.find("ellipticity");
  if (last == nullptr) {
    block.head->fail("a shear needs the key 'gamma'");
  }
  for (const Line* line : block.lines) {
    if (line->words.front() == "gamma" && line->value() != last->value()) {
      last->fail("in a shear, this is another name for 'gamma', which has another value; remove one");
    }
  }
}

/// Whether all of these positions in arcseconds would, in degrees, be at the model's reference.
bool lookLikeDegrees(const std::vector<Halo>& halos, const Model& model) {
  const SkyPoint reference = model.reference.value_or(SkyPoint());
  return std::hypot(reference.ra, reference.dec) > 1 && std::ranges::all_of(halos, [&](const Halo& halo) {
           const Place place = placeOf({halo.x, halo.y}, reference);
           return std::hypot(place[0], place[1]) < 900;
         });
}

/// Beside the .par first: another cluster's catalogue of that name may lie in the working folder.
fs::path catalogueOf(const Line& line, const Reading& reading) {
  for (const fs::path& path : {reading.file.path.parent_path() / line.word(2), fs::path(line.word(2))}) {
    if (std::error_code missing; fs::is_regular_file(path, missing)) {
      return path;
    }
  }
  line.fail(std::format("there is no file {} beside this one or in the working folder", line.word(2)));
}

/// A galaxy of magnitude mag0, and how others differ.
struct Scaling {
  Halo typical;
  double magnitude;
  double slope;
  double dispersionSlope;

  Scaling(const Keys& keys, const Model& model, const Reading& reading)
      : magnitude(keys.valueOr("mag0", 17)),
        slope(start(keys, "slope", 4)),
        dispersionSlope(start(keys, "vdslope", 4)) {
    if (const Line* type = keys.find("type")) {
      setProfile(typical, *type, 1, reading);
      if (typical.profile != Profile::Dpie && typical.profile != Profile::Piemd &&
          typical.profile != Profile::Isothermal) {
        type->fail("a potfile's galaxies must be of type 81, 8 or 1");
      }
      isRound = type->value() == 0;
    }
    for (const char* key : {"vdscatter", "rcutscatter"}) {
      if (const Line* scatter = keys.find(key); scatter != nullptr && scatter->value() != 0) {
        scatter->fail("a random scatter is not supported; use the best.par of the fit, which lists each galaxy");
      }
    }
    const double kpc = distanceOf(keys.at("zlens"), 1, model).kpcPerArcsecond();
    const auto radius = [&](double arcseconds, double inKpc) { return arcseconds != 0 ? arcseconds : inKpc / kpc; };
    typical.redshift = keys.at("zlens").value();
    typical.dispersion = keys.at("sigma").value(2);
    typical.core = radius(keys.valueOr("core", 0), keys.valueOr("corekpc", 0));
    typical.cut = radius(start(keys, "cut", 0), start(keys, "cutkpc", 0));
    if (typical.profile == Profile::Dpie && typical.cut <= 0) {
      keys.at("cut").fail("the cut radius, which follows the prior's flag, must be above 0");
    }
    if (slope == 0 || dispersionSlope == 0) {
      keys.at(slope == 0 ? "slope" : "vdslope").fail("the slope, which follows the prior's flag, must not be 0");
    }
  }

  /// The first number after the prior's flag.
  static double start(const Keys& keys, std::string_view key, double otherwise) {
    return keys.find(key) == nullptr ? otherwise : keys.at(key).value(2);
  }

  [[nodiscard]] Halo of(const Line& row) const {
    Halo halo = typical;
    const double major = row.value(3) * row.value(3);
    const double minor = row.value(4) * row.value(4);
    const double luminosity = row.value(6) == 0 ? 1 : std::pow(10, 0.4 * (magnitude - row.value(6)));
    halo.name = row.word(0);
    if (!isRound && major != minor && major * minor == 0) {
      row.fail("one of the galaxy's axes is 0");
    }
    halo.ellipticity = isRound || major == minor ? 0 : std::abs(major - minor) / (major + minor);
    halo.angle = row.value(5) + (minor > major ? 90 : 0);
    halo.dispersion *= std::pow(luminosity, 1 / dispersionSlope);
    halo.core *= std::sqrt(luminosity);
    halo.cut *= std::pow(luminosity, 2 / slope);
    return halo;
  }

  bool isRound = false;
};

/// From a row of type, x, y, ellipticity, angle, core and cut in kpc, v_disp and redshift.
Halo listedHalo(const Line& row, const Model& model, const Reading& reading) {
  const double kpc = distanceOf(row, 8, model).kpcPerArcsecond();
  Halo halo{.ellipticity = row.value(3),
            .angle = row.value(4),
            .core = row.value(5) / kpc,
            .cut = row.value(6) / kpc,
            .dispersion = row.value(7),
            .redshift = row.value(8)};
  setProfile(halo, row, 0, reading);
  if (halo.profile == Profile::Point || halo.profile == Profile::Sheet) {
    row.fail("this profile needs a mass, which a potfile's row does not have");
  }
  return halo;
}

}  // namespace

Halo haloOf(const Block& block, const Model& model, const Reading& reading) {
  const Keys keys(block,
                  "profile/profil x_centre y_centre x_centre_wcs y_centre_wcs ellipticity/ellipticite/gamma ellip_pot "
                  "angle_pos core_radius/scale_radius core_radius_kpc/scale_radius_kpc cut_radius/virial_radius/r200 "
                  "cut_radius_kpc/virial_radius_kpc/r200_kpc v_disp z_lens mass/masse/m200/virial_mass "
                  "concentration/c/beta alpha/exponent/exposant pmass kappa mag",
                  reading, true);
  const Distance distance = distanceOf(keys.at("z_lens"), 1, model);
  const auto radius = [&](const std::string& key) {
    const double kpc = keys.valueOr(key + "_kpc", 0);
    return kpc != 0 ? kpc / distance.kpcPerArcsecond() : keys.valueOr(key, 0);
  };
  Halo halo{.name = join(std::span(block.head->words).subspan(1), " "),
            .x = keys.valueOr("x_centre", 0),
            .y = keys.valueOr("y_centre", 0),
            .ellipticity = keys.valueOr("ellipticity", 0),
            .angle = keys.valueOr("angle_pos", 0),
            .core = radius("core_radius"),
            .cut = radius("cut_radius"),
            .dispersion = keys.valueOr("v_disp", 0),
            .redshift = keys.valueOr("z_lens", 0)};
  if (keys.find("x_centre_wcs") != nullptr || keys.find("y_centre_wcs") != nullptr) {
    const SkyPoint point{keys.at("x_centre_wcs").value(), keys.at("y_centre_wcs").value()};
    block.head->blame([&] {
      const Place place = placeOf(point, referenceFor(model, "this halo"));
      halo.x = place[0];
      halo.y = place[1];
    });
  }
  setProfile(halo, keys.at("profile"), 1, reading);
  if (halo.ellipticity == 0 && keys.find("ellip_pot") != nullptr && keys.at("profile").value() != 0) {
    halo.ellipticity = fromPotential(keys.at("ellip_pot"), halo.profile);
  }
  if (halo.profile == Profile::Nfw) {
    resolveNfw(halo, keys, distance);
  } else if (halo.profile == Profile::Point || halo.profile == Profile::Sheet) {
    halo.mass = keys.at(halo.profile == Profile::Point ? "mass" : "pmass").value();
  } else if (halo.profile != Profile::Shear) {
    halo.dispersion = keys.at("v_disp").value();
  } else {
    checkShear(block, keys);
  }
  block.head->blame([&] { checkHalo(halo); });
  return halo;
}

std::vector<Halo> halosOfPotfile(const Block& block, const Model& model, const Reading& reading) {
  const Keys keys(block,
                  "filein zlens/z_lens type/profil/profile mag0 core corekpc sigma cut cutkpc slope vdslope vdscatter "
                  "rcutscatter",
                  reading, true);
  const Line& filein = keys.at("filein");
  const double layout = filein.value();
  if (layout == 0) {
    return {};
  }
  if (layout != 1 && layout != 2 && layout != 3) {
    filein.fail(std::format("a potfile of kind {} is not supported; there are 1, 2 and 3", filein.word(1)));
  }
  const std::optional<Scaling> scaling = layout == 2 ? std::nullopt : std::optional(Scaling(keys, model, reading));
  const std::size_t columns = scaling ? 8 : 9;
  const fs::path path = catalogueOf(filein, reading);
  std::vector<Halo> halos;
  try {
    for (const Catalogue catalogue(readLines(path)); const Catalogue::Row& row : catalogue.rows) {
      if (row.line.words.size() < columns) {
        reading.warn(std::format("line {} of {} has {} columns, not {}, and is skipped", row.line.number, path.string(),
                                 row.line.words.size(), columns));
        continue;
      }
      Halo& halo = halos.emplace_back(scaling ? scaling->of(row.line) : listedHalo(row.line, model, reading));
      const Place place = row.placeIn(model, layout == 3);
      halo.x = place[0];
      halo.y = place[1];
      row.line.blame([&] { checkHalo(halo); });
    }
    if (halos.empty()) {
      throw Error(std::format("it has no row of {} columns with blanks between", columns));
    }
    if (layout != 3 && lookLikeDegrees(halos, model)) {
      throw Error(std::format("its positions are RA and Dec, but a potfile of kind {} has arcseconds", layout));
    }
  } catch (const Error& error) {
    filein.fail(std::format("in {}: {}", path.string(), error.what()));
  }
  return halos;
}

}  // namespace voxloom::lensing
