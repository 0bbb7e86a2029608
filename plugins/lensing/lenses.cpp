#include "plugins/lensing/lenses.h"

#include <cmath>
#include <format>
#include <numbers>

#include "kernels/core/error.h"

namespace voxloom::lensing {
namespace {

void requireWithin(std::string_view name, double value, double least, double most) {
  if (!(value >= least && value <= most)) {
    throw Error(std::format("its {} is {}, but must be from {:g} to {:g}", name, value, least, most));
  }
}

struct Layer {
  Distance distance;
  std::vector<Clump> clumps;
};

/// By redshift.
std::map<double, Layer> layersOf(const Model& model) {
  std::map<double, Layer> layers;
  for (std::size_t index = 0; index < model.halos.size(); ++index) {
    const Halo& halo = model.halos[index];
    try {
      checkHalo(halo);
    } catch (const Error& error) {
      throw Error(std::format("halo {} '{}': {}", index + 1, halo.name, error.what()));
    }
    auto layer = layers.find(halo.redshift);
    if (layer == layers.end()) {
      layer = layers.emplace(halo.redshift, Layer{Distance(model.cosmology, halo.redshift)}).first;
    }
    layer->second.clumps.push_back(clumpOf(halo, layer->second.distance));
  }
  return layers;
}

void addPlane(Lens& lens, std::vector<Clump> clumps, double weight, double step) {
  // Adding the weak ones first keeps rounding small.
  std::ranges::stable_sort(clumps, {},
                           [](const Clump& clump) { return std::pair{clump.law, std::abs(clump.strength)}; });
  const auto first = static_cast<int>(lens.clumps.size());
  lens.clumps.insert(lens.clumps.end(), clumps.begin(), clumps.end());
  lens.planes.push_back({first, static_cast<int>(lens.clumps.size()), weight, step});
}

Lens sumOf(const std::map<double, Layer>& layers, const std::function<double(const Distance&)>& gainOf) {
  std::vector<Clump> all;
  for (const auto& [redshift, layer] : layers) {
    const double gain = gainOf(layer.distance);
    for (const Clump& clump : layer.clumps) {
      all.emplace_back(clump).strength *= gain;
    }
  }
  Lens lens;
  addPlane(lens, all, 1, 1);
  return lens;
}

}  // namespace

Profile profileOf(double number) {
  using enum Profile;
  for (const Profile profile : {Isothermal, Point, Piemd, Sheet, Nfw, Shear, Dpie}) {
    if (number == static_cast<double>(profile)) {
      return profile;
    }
  }
  throw Error(
      std::format("profile {} is not supported. There are 1 (SIE), 7 (point), 8 (PIEMD), 9 (sheet), 12 (NFW), 14 "
                  "(shear) and 81 (dPIE)",
                  numberText(number)));
}

void checkHalo(const Halo& halo) {
  const Profile profile = profileOf(static_cast<double>(halo.profile));
  requireWithin("x", halo.x, -farthest, farthest);
  requireWithin("y", halo.y, -farthest, farthest);
  requireWithin(profile == Profile::Shear ? "gamma" : "ellipticity", halo.ellipticity,
                profile == Profile::Shear ? -10 : 0, profile == Profile::Shear ? 10 : 0.9999);
  requireWithin("angle", halo.angle, -1e6, 1e6);
  requireWithin("core radius", halo.core, profile == Profile::Nfw ? 1e-6 : 0, farthest);
  requireWithin("cut radius", halo.cut, profile == Profile::Dpie ? 1e-6 : 0, 1e30);
  requireWithin("v_disp", halo.dispersion, 0, 1e5);
  requireWithin("mass", halo.mass, profile == Profile::Sheet ? -1e6 : 0, 1e6);
  requireWithin("redshift", halo.redshift, 1e-9, highestRedshift);
}

Clump clumpOf(const Halo& halo, const Distance& distance) {
  constexpr double arcsecondsPerDispersionSquared = 7.209970e-6;
  const double unit = arcsecondsPerDispersionSquared * halo.dispersion * halo.dispersion;
  const double e = halo.ellipticity;
  Clump clump{.x = halo.x, .y = halo.y, .radians = halo.angle * std::numbers::pi / 180, .core = halo.core};
  const auto radial = [&](Law law, double strength, double squash) {
    clump.law = law;
    clump.strength = strength;
    clump.weights = {1 - squash, 1 + squash};
  };
  switch (halo.profile) {
    case Profile::Isothermal:
      radial(Law::Isothermal, 4 * unit, e / 3);
      clump.core = 0;
      break;
    case Profile::Point:
      radial(Law::Point, 4 * 206264.81 * 1.475 * halo.mass / (896952.55 * distance.angular()), 0);
      break;
    case Profile::Sheet:
      radial(Law::Quadratic, halo.mass * distance.angular() / 0.11585881, 0);
      break;
    case Profile::Nfw:
      radial(Law::Nfw, 6 * unit, e);
      break;
    case Profile::Shear:
      radial(Law::Quadratic, e, 0);
      clump.weights = {1, -1};
      break;
    case Profile::Piemd:
    case Profile::Dpie:
      clump.strength = 6 * unit;
      clump.epsilon = e / (1 + std::sqrt(1 - e * e));
      clump.epsilon = clump.epsilon > 2e-4 ? clump.epsilon : 0;  // as in Lenstool, to which models were fitted
      clump.cut = halo.profile == Profile::Dpie ? halo.cut : INFINITY;
      break;
  }
  return clump;
}

Sight sightOf(const Model& model, double sourceRedshift, Planes planes) {
  std::map<double, Layer> layers = layersOf(model);
  const bool normalised = std::isnan(sourceRedshift);
  const Distance source(model.cosmology, normalised ? 1 : sourceRedshift);
  std::erase_if(layers, [&](const auto& layer) { return layer.first >= sourceRedshift; });
  const auto efficiencyOf = [&](const Distance& lens) { return normalised ? 1 : lens.efficiencyFor(source); };
  if (layers.size() <= 1 || planes == Planes::Summed) {
    Sight sight{sumOf(layers, efficiencyOf), 0};
    if (layers.size() > 1) {
      sight.efficiency = normalised ? 1 : NAN;
      sight.lens.days = NAN;
    } else if (!layers.empty()) {
      const Distance& distance = layers.begin()->second.distance;
      sight.efficiency = efficiencyOf(distance);
      sight.lens.days = daysPerDelay(model.cosmology) * distance.transverse() / sight.efficiency;
    }
    return sight;
  }
  if (normalised) {
    throw UsageError(std::format(
        "the halos lie at {} redshifts, so rays depend on the source's. Set 'z-source' to it, or 'planes' to summed",
        layers.size()));
  }
  Lens lens{.days = daysPerDelay(model.cosmology)};
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    const Distance& here = layer->second.distance;
    const Distance& next = std::next(layer) == layers.end() ? source : std::next(layer)->second.distance;
    addPlane(lens, layer->second.clumps, here.transverse(), here.cotangent() - next.cotangent());
  }
  return {lens, NAN};
}

Lens massOf(const Model& model) { return sumOf(layersOf(model), &Distance::criticalMass); }

}  // namespace voxloom::lensing
