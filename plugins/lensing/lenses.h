#pragma once

// From a model to what the kernels take.

#include "kernels/lensing/lens.h"
#include "plugins/lensing/distances.h"

namespace voxloom::lensing {

/// In arcseconds. Float's range sets it.
inline constexpr double farthest = 1e6;
inline constexpr double highestRedshift = 2000;

/// Throws unless it is one of Profile's.
Profile profileOf(double number);
/// Throws, naming the value, unless the halo makes sense.
void checkHalo(const Halo& halo);
/// At Dls/Ds = 1.
Clump clumpOf(const Halo& halo, const Distance& distance);

/// What to do with halos at several redshifts.
enum class Planes : std::uint8_t { Traced, Summed };

/// A model, as it acts on sources at one redshift.
struct Sight {
  /// Its `days` are NaN for a sum over several redshifts.
  Lens lens;
  /// Dls/Ds; NaN if there are several.
  double efficiency;
};

/// A redshift of NaN stands for Dls/Ds = 1.
Sight sightOf(const Model& model, double sourceRedshift, Planes planes);

/// A lens whose convergence is the mass of all halos, in 1e12 solar masses per square arcsecond.
Lens massOf(const Model& model);

}  // namespace voxloom::lensing
