#pragma once

// The diffusion models once more, plainly and in double precision, and ways to look at real scans.

#include "framework/filter/ports.h"
#include "tests/support/support.h"

namespace voxloom::test {

using Direction = Vector3<double>;

struct Fibre {
  double fraction;
  Direction direction;
};

struct Tissue {
  double s0 = 1000;
  double diffusivity = 0.0012;
  double spread = 0;
  double f0 = 0;
  std::vector<Fibre> fibres;
  /// Above 0 for model 3.
  double radialRatio = 0;
  /// The gradients' non-linearity there, [row][column].
  Matrix3<double> deviation{};

  /// From the volumes of diffusion.sticks' parameters.
  static Tissue fromParameters(const std::vector<double>& parameters, bool hasSpread);
};

Direction directionOf(double theta, double phi);
/// In degrees, ignoring signs.
double angleBetween(const Direction& a, const Direction& b);

/// The b-values and unit vectors of a filter's inputs.
struct Scheme {
  explicit Scheme(const Ports& inputs);

  [[nodiscard]] std::vector<double> signalOf(const Tissue& tissue) const;
  [[nodiscard]] double rss(const Tissue& tissue, const std::vector<double>& measured) const;

  std::vector<double> b;
  std::vector<Direction> g;
};

/// The inputs of a row of voxels with these tissues, on three shells.
Ports simulate(const std::vector<Tissue>& tissues, double noise, int directions = 30, bool rician = false);
/// The tissues' deviations, as FSL stores them.
Image deviationsOf(const std::vector<Tissue>& tissues);

fs::path scanFolder(std::string_view scan);
/// With no mask file named, there is no mask.
Ports loadScan(std::string_view scan, const fs::path& mask = "nodif_brain_mask.nii.gz");

/// [voxel][volume], for the voxels inside the mask, if one is given.
using Voxels = std::vector<std::vector<double>>;
Voxels voxelsOf(const Image& image, const Image* mask = nullptr);
std::vector<double> column(const Voxels& voxels, std::size_t volume);
Direction directionIn(const std::vector<double>& voxel, std::size_t fibre = 0);

/// Judges a default run of diffusion.sample on the white matter of multi102 by FSL's.
void expectFibresOfMulti102(const Image& whiteMatter, const Image& meanFractions, const Image& dyads);

}  // namespace voxloom::test
