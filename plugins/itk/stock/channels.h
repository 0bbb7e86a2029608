#pragma once

// What the stock filters' bodies share. ITK's filters take one channel of finite floats.

#include <cmath>

#include "framework/itk/stock.h"
#include "plugins/itk/stock/bodies.h"

namespace voxloom::stock {

template <unsigned Axes>
using Floats = itk::Image<float, Axes>;
template <unsigned Axes>
using Bytes = itk::Image<std::uint8_t, Axes>;

/// ITK would spread them over the image, or index a histogram with them.
inline Image finiteInput(const Call& call, std::string_view port) {
  Image image = converted(call.executor(), call.inputs().image(port), PixelType::Float32);
  if (!std::ranges::all_of(image.readOnHost<float>(), [](float value) { return std::isfinite(value); })) {
    throw Error(
        std::format("'{}' has NaN or infinite pixels, which ITK's filters cannot take; replace them first", port));
  }
  return image;
}

inline void requireOneChannel(const Call& call, std::string_view port) {
  const ImageInfo& info = call.inputs().info(port);
  if (info.values() != info.voxels()) {
    throw Error(std::format("'{}' has {} values in each pixel; choose one with image.extract or image.luminance", port,
                            info.values() / info.voxels()));
  }
}

inline Image oneChannel(const Call& call, std::string_view port) {
  requireOneChannel(call, port);
  return finiteInput(call, port);
}

inline bool isConstant(std::span<const float> values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

/// The highest value less the lowest, or 1 if they are equal.
inline double contrastOf(Call& call, const Image& image) {
  const ValueRange range = finiteRange(call.executor(), image);
  return range.highest > range.lowest ? range.highest - range.lowest : 1;
}

/// ITK takes values within 1e-8 for equal, and Canny adds 1e-4 to squared gradients. A power of two takes an image's
/// range far above those, and back, exactly.
class Magnifier {
 public:
  Magnifier(Call& call, const Image& image) : doublings_(10 - std::ilogb(contrastOf(call, image))) {}

  [[nodiscard]] float up(double value) const { return static_cast<float>(std::ldexp(value, doublings_)); }
  [[nodiscard]] Image up(const Image& image) const { return scaled(image, doublings_); }
  [[nodiscard]] Image down(const Image& image) const { return scaled(image, -doublings_); }

 private:
  static Image scaled(const Image& image, int doublings) {
    Image result(image.info());
    std::ranges::transform(
        image.readOnHost<float>(), result.writeOnHost<float>().begin(),
        [factor = std::ldexp(1.0, doublings)](float value) { return static_cast<float>(value * factor); });
    return result;
  }

  int doublings_;
};

inline double finestSpacing(const ImageInfo& info) {
  return std::ranges::min(std::span(info.geometry.spacing).first(info.size[2] > 1 ? 3 : 2));
}

/// A parameter in the finest pixels of "input". The work of a kernel that is not separated grows with a power of that.
inline double sigmaInPixels(const Call& call, std::optional<double> sigma, double usual, double most = INFINITY) {
  const double pixels = sigma ? *sigma / finestSpacing(call.inputs().info("input")) : usual;
  if (pixels > most) {
    throw Error(std::format("'sigma' is {:g} pixels, but may be at most {:g}; shrink the image first", pixels, most));
  }
  return pixels;
}

/// The same pixels along the world's axes, with a finest spacing of 1. ITK's filters hold thresholds that suit only
/// lengths near 1, and a slice that lies aslant in 3-D has no direction matrix in 2-D.
inline Image inPixelUnits(const Image& image) {
  ImageInfo info = image.info();
  info.start = {};
  info.geometry = {.spacing = info.geometry.spacing};
  std::ranges::for_each(info.geometry.spacing, [&](double& length) { length /= finestSpacing(image.info()); });
  return image.describedAs(info);
}

inline void setOutput(Call& call, std::string_view port, const Image& pixels) {
  const ImageInfo shape = call.allocate(port).info();
  call.setOutput(port, share(converted(call.executor(), pixels, shape.type).describedAs(shape)));
}

/// Makes "output" from each channel and volume of "input" in turn, with `work(runner, const Floats<Axes>*, index)`.
template <class Work>
void forEachChannel(Call& call, const Work& work) {
  const Image channels = componentsAsVolumes(call.executor(), inPixelUnits(finiteInput(call, "input")));
  Image output = call.allocate("output");
  const ImageInfo& info = output.info();
  StockRunner runner(call);
  const auto count = static_cast<double>(channels.info().volumes());
  for (Index index = 0; index < channels.info().volumes(); ++index) {
    runner.span(static_cast<double>(index) / count, static_cast<double>(index + 1) / count);
    const Image result = withAxesOf(info, [&]<unsigned Axes>() -> Image {
      return work(runner, toItk<Floats<Axes>>(volumesOf(channels, index, 1)).GetPointer(), index);
    });
    const Image typed = converted(call.executor(), result, info.type);
    const Index first = (index % info.volumes() * info.voxels() * info.components) + index / info.volumes();
    call.executor().run(CopyBlock{.input = typed.readOnHost().data,
                                  .inputStrides = {1},
                                  .output = static_cast<std::byte*>(output.writeOnHost()) + first * sizeOf(info.type),
                                  .outputStrides = {info.components},
                                  .size = {info.voxels(), 1, 1, 1, 1},
                                  .type = info.type});
  }
}

}  // namespace voxloom::stock
