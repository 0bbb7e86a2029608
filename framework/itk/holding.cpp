#include "framework/itk/holding.h"

#include <format>

#include "framework/data/image_ops.h"
#include "kernels/core/error.h"

namespace voxloom {

ImageInfo asHeldBy(ImageInfo info, const ImageInfo& holder, bool variableComponents, const std::string& port) {
  const Index perVoxel = info.components * info.volumes();
  const std::string description = std::format("{} with {} component(s)", info.sizeText(), info.components);
  if (holder.axes < 4) {
    info.components = static_cast<int>(perVoxel);
    info.size[3] = 1;
  } else if (!variableComponents && holder.components == 1) {
    info.components = 1;
    info.size[3] = perVoxel;
  }
  if ((holder.axes == 2 && info.size[2] > 1) || (!variableComponents && info.components != holder.components)) {
    throw UsageError(
        std::format("the output '{}' is {}, which a {}-D image of {} component(s) cannot hold; use an "
                    "itk::VectorImage or more axes",
                    port, description, holder.axes, holder.components));
  }
  return info.withType(holder.type);
}

Image asHeldBy(Executor& executor, Image image, const ImageInfo& holder) {
  if (image.info().components != holder.components) {
    image = holder.axes < 4 ? volumesAsComponents(executor, image) : componentsAsVolumes(executor, image);
  }
  return converted(executor, image, holder.type);
}

}  // namespace voxloom
