#pragma once

#include <nifti1.h>

#include "framework/data/data.h"
#include "framework/data/image_info.h"

namespace voxloom {

/// Sets the image's geometry from the sform if there is one, else from the qform, and keeps both in its metadata.
void readNiftiGeometry(const nifti_1_header& header, ImageInfo& info, const Warn& warn);

/// An image that is still on the grid of a NIfTI file gets that file's qform and sform back, bit for bit.
void writeNiftiGeometry(const ImageInfo& info, nifti_1_header& header);

}  // namespace voxloom
