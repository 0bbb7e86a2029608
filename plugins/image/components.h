#pragma once

#include "framework/data/image_ops.h"

namespace voxloom::image {

/// Undoes componentsAsVolumes, for kernels that take one value a voxel.
inline Image asComponentsOf(Executor& executor, const Image& volumes, const ImageInfo& info) {
  const ImageInfo flat{.type = info.type, .axes = 4, .size = {info.voxels() * info.volumes(), 1, 1, info.components}};
  return volumesAsComponents(executor, volumes.describedAs(flat)).describedAs(info);
}

}  // namespace voxloom::image
