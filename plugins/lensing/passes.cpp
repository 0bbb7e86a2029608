#include "plugins/lensing/passes.h"

#include <format>

#include "framework/data/image_ops.h"
#include "plugins/lensing/sky.h"

namespace voxloom::lensing {
namespace {

Lattice shifted(Lattice lattice, double i, double j) {
  for (std::array<double, 6>& c : lattice.factors) {
    c[0] += j * (c[2] + j * c[5]) + i * (c[1] + j * c[4] + i * c[3]);
    c[1] += 2 * i * c[3] + j * c[4];
    c[2] += i * c[4] + 2 * j * c[5];
  }
  return lattice;
}

}  // namespace

void forEachPass(const Call& call, const PassParams& params, const Lattice& lattice, const Window& window,
                 const std::function<void(const SourcePlaces&)>& use) {
  const Lens lens = sightFor(call, params).lens;
  const Buffer<float> deflection = call.executor().allocate<float>(2 * window.nodes());
  const std::array maps{deflection.data(), deflection.data() + window.nodes()};
  const int side = params.oversample;
  const double passes = side * side;
  for (int pass = 0; pass < side * side; ++pass) {
    const auto offsetOf = [&](int index) { return (index + 0.5) / side - 0.5; };
    const Lattice moved = shifted(lattice, offsetOf(pass % side), offsetOf(pass / side));
    computeInBands(call, ComputeMaps<float>{&lens, moved, window, params.tolerance, {maps[0], maps[1]}},
                   costOfNode(modelIn(call.inputs()), params), pass / passes, (pass + 1) / passes);
    use({moved, window, {maps[0], maps[1]}});
  }
}

double costOfPasses(const Ports& inputs, const PassParams& params, Index nodes) {
  return (costOfNode(modelIn(inputs), params) + 1e-8) * static_cast<double>(nodes) * params.oversample *
         params.oversample;
}

int componentsOf(const ImageInfo& picture) {
  return picture.components * static_cast<int>(picture.size[2] * picture.size[3]);
}

Image pictureAt(const Call& call, std::string_view port) {
  const Image& image = call.inputs().image(port);
  if (image.info().size[2] * image.info().size[3] > 4 || image.info().components > 4) {
    throw Error(
        std::format("'{}' is {} with {} component(s), but must be one picture of up to four colours; use image.extract",
                    port, image.info().sizeText(), image.info().components));
  }
  ImageInfo planes = image.info();
  planes.axes = 4;
  planes.size[3] *= std::exchange(planes.size[2], 1);
  return converted(call.executor(), volumesAsComponents(call.executor(), image.describedAs(planes)),
                   PixelType::Float32);
}

ImageInfo holding(ImageInfo map, const ImageInfo& picture) {
  map.components = componentsOf(picture);
  map.display = map.components >= 3 ? Display::Colour : Display::Intensity;
  map.range = picture.type == PixelType::UInt8 ? std::array{0.0, 255.0} : picture.range;
  std::any_cast<std::string&>(map.metadata.at(std::string(fitsCardsKey))) += cardOf(picture, "BUNIT");
  return map;
}

SourceGrid sourceGridOf(const Geometry& geometry, const ImageInfo& picture) {
  const auto step = [&](int world, int axis) {
    return geometry.direction.at(world).at(axis) * geometry.spacing.at(axis);
  };
  const double area = step(0, 0) * step(1, 1) - step(0, 1) * step(1, 0);
  const Vector3<double> origin = geometry.worldOf(picture.start);
  return {{origin[0], origin[1]},
          {{{step(1, 1) / area, -step(0, 1) / area}, {-step(1, 0) / area, step(0, 0) / area}}},
          {picture.size[0], picture.size[1]},
          componentsOf(picture)};
}

}  // namespace voxloom::lensing
