#include "plugins/lensing/distances.h"

#include <cmath>
#include <format>

#include "kernels/core/error.h"

namespace voxloom::lensing {
namespace {

/// H / H0.
double expansionAt(const Cosmology& cosmology, double stretch) {
  const double curvature = 1 - cosmology.matter - cosmology.darkEnergy;
  const double evolution =
      3 * ((1 + cosmology.w0 + cosmology.wa) * std::log(stretch) - cosmology.wa * (1 - 1 / stretch));
  return std::sqrt((cosmology.matter * stretch + curvature) * stretch * stretch +
                   cosmology.darkEnergy * std::exp(evolution));
}

}  // namespace

Distance::Distance(const Cosmology& cosmology, double redshift)
    : redshift_(redshift),
      hubbleOver50_(cosmology.hubble / 50),
      curvature_(1 - cosmology.matter - cosmology.darkEnergy),
      expansion_(expansionAt(cosmology, 1 + redshift)) {
  // Gauss-Legendre in ln(1 + z), on five points in each panel.
  const double spread = 2 * std::sqrt(10.0 / 7);
  const double lean = 13 * std::sqrt(70.0);
  const std::array<std::array<double, 2>, 3> rule{{{0, 64.0 / 225},
                                                   {std::sqrt(5 - spread) / 3, (322 + lean) / 900},
                                                   {std::sqrt(5 + spread) / 3, (322 - lean) / 900}}};
  const int panels = 2 + static_cast<int>(12 * std::log1p(redshift));
  const double half = std::log1p(redshift) / (2 * panels);
  for (int panel = 0; panel < panels; ++panel) {
    for (const auto [offset, weight] : rule) {
      for (const double side : {-offset, offset}) {
        const double stretch = std::exp((2 * panel + 1 + side) * half);
        radial_ += weight * half * stretch / expansionAt(cosmology, stretch);
      }
    }
  }
  if (!(transverse() >= 0 && std::isfinite(radial_) && cosmology.hubble > 0)) {
    throw Error(std::format("with H0 = {}, omegaM = {} and omegaX = {} there is no distance to a redshift of {}",
                            cosmology.hubble, cosmology.matter, cosmology.darkEnergy, redshift));
  }
}

double Distance::sine(double radial) const {
  const double root = std::sqrt(std::abs(curvature_));
  if (root == 0) {
    return radial;
  }
  return (curvature_ > 0 ? std::sinh(root * radial) : std::sin(root * radial)) / root;
}

double Distance::cotangent() const {
  const double half = sine(radial_ / 2);
  return (1 + 2 * curvature_ * half * half) / transverse();
}

double Distance::efficiencyFor(const Distance& source) const {
  return source.redshift_ > redshift_ ? sine(source.radial_ - radial_) / source.transverse() : 0;
}

}  // namespace voxloom::lensing
