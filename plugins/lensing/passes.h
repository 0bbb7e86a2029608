#pragma once

// Several rays a pixel, as passes over a shifted grid, so that memory does not grow with their number.

#include "kernels/lensing/light.h"
#include "plugins/lensing/grid.h"

namespace voxloom::lensing {

struct PassParams : GridParams {
  int oversample = 2;
};

template <class Params>
Filter<Params>& addOversample(Filter<Params>& filter) {
  return filter.parameter(inherited<Params>(&PassParams::oversample), "oversample",
                          "Rays along each side of a pixel of the image plane", {.minimum = 1, .maximum = 32});
}

void forEachPass(const Call& call, const PassParams& params, const Lattice& lattice, const Window& window,
                 const std::function<void(const SourcePlaces&)>& use);

double costOfPasses(const Ports& inputs, const PassParams& params, Index nodes);

/// Float32, with colours as components. Throws unless it is one picture.
Image pictureAt(const Call& call, std::string_view port);
int componentsOf(const ImageInfo& picture);
/// A map that holds such a picture's brightness.
ImageInfo holding(ImageInfo map, const ImageInfo& picture);

/// For pixels that are placed in the model's own coordinates.
SourceGrid sourceGridOf(const Geometry& geometry, const ImageInfo& picture);

}  // namespace voxloom::lensing
