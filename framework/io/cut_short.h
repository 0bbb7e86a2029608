#pragma once

#include <itkImageIOBase.h>

namespace voxloom {

/// ITK's JPEG, BMP, VTK and MRC readers fill in what a cut-off file lacks. This tells, once the header is read.
bool isCutShort(const itk::ImageIOBase& io);

}  // namespace voxloom
