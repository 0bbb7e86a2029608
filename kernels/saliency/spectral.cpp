#include "kernels/core/fast_math.h"
#include "kernels/image/separable.h"
#include "kernels/saliency/predictors.h"
#include "kernels/saliency/shrink.h"

namespace voxloom::saliency {
namespace {

using image::Planes;
using image::Workspace;

constexpr int side = SpectralResidual::side;

/// Complex matrices are a plane of real parts and one of imaginary parts.
struct ToComplexGrey {
  template <class V>
  VOXLOOM_KERNEL std::array<V, 2> operator()(const std::array<V, 3>& rgb) const {
    return {lanes::round(image::intensityOf(rgb)), V(0)};
  }
};

/// At this size, two products with the Fourier matrix take fewer launches than a fast transform. A stack of one matrix
/// serves every frame.
struct Product {
  Planes left;
  Planes right;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    const Index imaginary = plane % 2;
    const Index ofLeft = (plane - imaginary) % left.count;
    const Index ofRight = (plane - imaginary) % right.count;
    V first(0);
    V second(0);
    for (int i = 0; i < side; ++i) {
      first = lanes::fma(lanes::load<V>(right.row(ofRight + imaginary, i) + x), left.row(ofLeft, y)[i], first);
      second =
          lanes::fma(lanes::load<V>(right.row(ofRight + 1 - imaginary, i) + x), left.row(ofLeft + 1, y)[i], second);
    }
    return imaginary == 1 ? first + second : first - second;
  }
};

struct Power {
  Planes matrices;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index frame, int y, int x) const {
    const V real = lanes::load<V>(matrices.row(2 * frame, y) + x);
    const V imaginary = lanes::load<V>(matrices.row(2 * frame + 1, y) + x);
    return lanes::fma(real, real, imaginary * imaginary);
  }
};

/// Amplitudes under 1 are the transform's rounding, all that a plain picture has.
struct LogAmplitude {
  Power power;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index frame, int y, int x) const {
    return lanes::fastLog2(lanes::max(power.at<V>(frame, y, x), 1.F)) * 0.5F;
  }
};

/// Conjugated, so that the forward transform takes it back.
struct Residual {
  Planes spectrum;
  Planes logAmplitude;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index plane, int y, int x) const {
    V sum(0);
    for (int i = 0; i < 9; ++i) {
      const float* row = logAmplitude.row(plane / 2, (y + i / 3 + side - 1) % side);
      sum += image::laneByLane<V>(x + i % 3 + side - 1, [&](int column) { return row[column % side]; });
    }
    const V value = lanes::load<V>(spectrum.row(plane, y) + x) * lanes::fastExp2(sum * (-1.F / 9));
    return lanes::select(lanes::load<V>(logAmplitude.row(plane / 2, y) + x) > 0.F, plane % 2 == 0 ? value : -value,
                         0.F);
  }
};

/// The blur's rounding would give a plain picture's map a range.
struct AboveCorner {
  Power power;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V at(Index frame, int y, int x) const {
    return power.at<V>(frame, y, x) - power.at<float>(frame, 0, 0);
  }
};

std::vector<float> fourierMatrix() {
  std::vector<float> matrix(std::size_t{2} * side * side);
  for (int i = 0; i < side * side; ++i) {
    const double angle =
        -2 * std::numbers::pi * (i / side * (i % side) % side) / side;  // NOLINT(bugprone-integer-division)
    matrix[i] = static_cast<float>(std::cos(angle));
    matrix[side * side + i] = static_cast<float>(std::sin(angle));
  }
  return matrix;
}

}  // namespace

void SpectralResidual::operator()(Backend& executor) const {
  Workspace space(executor);
  const Planes fourier{space.upload(fourierMatrix()), side, side, 2};
  const auto matrices = [&] { return space.planes(side, side, 2 * frames.count); };
  const auto transformed = [&](const Planes& input) {
    return fill(space, input, Product{fill(space, matrices(), Product{fourier, input}), fourier});
  };
  const Planes output{maps, side, side, frames.count};
  const Planes spectrum = matrices();
  shrink(executor, frames, spectrum, ToComplexGrey{});
  fill(space, output, LogAmplitude{{transformed(spectrum)}});
  fill(space, output, AboveCorner{{transformed(fill(space, matrices(), Residual{spectrum, output}))}});
  fill(space, output, image::Blur(space, output, 2.5, 10)(space, output));
}

}  // namespace voxloom::saliency
