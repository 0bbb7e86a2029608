#pragma once

#include "gui/render/colours.h"
#include "gui/render/contrast.h"
#include "gui/render/shown.h"

namespace voxloom::gui {

Stretch stretchOf(const Shown& shown, Index frame);

/// The colours of an image layer's voxels, for slices and for 3-D alike. Each thread needs its own copy.
class Shader {
 public:
  struct Fibre {
    /// Of length one, in the world.
    Point direction;
    /// From 0, for a fibre that is not there, to 1.
    double strength;
  };

  Shader(const Shown& shown, Index frame);

  /// Where nothing is to be drawn the colour is 0. Elsewhere its alpha is the value's share of the window, at least 1.
  void shade(int level, std::span<const Index> voxels, std::span<QRgb> colours);

  [[nodiscard]] Index fibres() const { return shown_.picture->channels() / 3; }
  [[nodiscard]] Fibre fibre(Index voxel, Index which) const;

 private:
  [[nodiscard]] int levelOf(double value) const { return qRound(stretch_.shareOf(value) * 255); }
  [[nodiscard]] QRgb withStrength(QRgb colour, int strength) const;
  [[nodiscard]] QRgb ofScalar(double value) const;
  [[nodiscard]] QRgb ofColour(double red, double green, double blue) const;
  [[nodiscard]] QRgb ofRegion(double value) const;
  [[nodiscard]] QRgb ofFibres(Index voxel) const;

  const Shown& shown_;
  Display display_;
  Index firstChannel_;
  Stretch stretch_;
  const ColourMap& map_;
  Eigen::Matrix3d fibresToWorld_;
  double fullWeight_ = 1;
  std::array<std::vector<double>, 3> values_;
};

}  // namespace voxloom::gui
