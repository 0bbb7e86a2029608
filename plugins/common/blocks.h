#pragma once

// Copies between images of one type. Regions are in the images' own indices, and are clipped to them.

#include "framework/data/image.h"

namespace voxloom::image {

Image zeros(Executor& executor, const ImageInfo& info);

/// Puts the patch's first pixel at `corner`. A patch of one component or one volume goes into all of the target's.
void paste(Executor& executor, const Image& patch, const Vector3<Index>& corner, Image& target);
/// The same for those pixels whose components sum to more than zero.
void overlay(Executor& executor, const Image& patch, const Vector3<Index>& corner, Image& target);

/// `pixel` is an image of one voxel.
void fill(Executor& executor, const Image& pixel, const Region& region, Image& target);

/// The region. Where it leaves the image it has NaN if that stands for no data, and else 0.
Image padded(Executor& executor, const Image& image, const Region& region);

/// Fills the target with every `step`th pixel of the image, and with as many of its first components as fit.
void sample(Executor& executor, const Image& image, const Vector3<Index>& step, Image& target);

}  // namespace voxloom::image
