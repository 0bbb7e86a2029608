#pragma once

#include "framework/data/image.h"

namespace itk {
class ImageIOBase;  // NOLINT(cppcoreguidelines-virtual-class-destructor)
}

namespace voxloom {

/// With the geometry that the reader gives, and errors in plain words. For plugins whose formats ITK reads.
Image readThroughItk(itk::ImageIOBase& io, const std::filesystem::path& path);

}  // namespace voxloom
