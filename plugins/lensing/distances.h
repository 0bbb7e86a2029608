#pragma once

// The constants are Lenstool's, rounded as it has them, so that results match.

#include "plugins/lensing/model.h"

namespace voxloom::lensing {

/// How far away one redshift is.
class Distance {
 public:
  /// Throws if the universe never had that redshift.
  Distance(const Cosmology& cosmology, double redshift);

  /// Comoving, in units of c / H0.
  [[nodiscard]] double transverse() const { return sine(radial_); }
  /// Dls/Ds is a lens's `transverse` times how far this has fallen at the source.
  [[nodiscard]] double cotangent() const;
  /// Dls/Ds; 0 unless the source is the farther.
  [[nodiscard]] double efficiencyFor(const Distance& source) const;

  /// The angular diameter distance, in units of c / (50 km/s/Mpc).
  [[nodiscard]] double angular() const { return transverse() / ((1 + redshift_) * hubbleOver50_); }
  [[nodiscard]] double kpcPerArcsecond() const { return 29.068701 * angular(); }
  /// In 1e12 solar masses per square arcsecond, for a convergence of 1 at Dls/Ds = 1.
  [[nodiscard]] double criticalMass() const { return 0.2343165 * angular(); }
  /// In km/s/Mpc.
  [[nodiscard]] double hubbleRate() const { return 50 * hubbleOver50_ * expansion_; }

 private:
  [[nodiscard]] double sine(double radial) const;

  double redshift_;
  double hubbleOver50_;
  double curvature_;
  double expansion_;
  double radial_ = 0;
};

/// For a square arcsecond at a transverse distance of 1 and Dls/Ds = 1.
inline double daysPerDelay(const Cosmology& cosmology) { return 167.8852919 * 50 / cosmology.hubble; }

}  // namespace voxloom::lensing
