#pragma once

// What the pages of a TIFF file are, as ImageJ, OME and tifffile say it in the first one's description.

#include "framework/data/data.h"
#include "framework/data/image_info.h"
#include "framework/io/tiff_file.h"

namespace voxloom {

struct TiffAxes {
  struct Place {
    Index channel;
    /// Counting through all frames.
    Index slice;
  };

  Index channels = 1;
  Index slices = 1;
  Index frames = 1;
  /// From the axis that varies fastest among the pages.
  std::string order = "CZT";
  Geometry geometry;

  [[nodiscard]] Index pages() const { return channels * slices * frames; }
  [[nodiscard]] Place placeOf(Index page) const;
};

/// From the first page. With no such description, the pages are slices of a spacing of 1.
TiffAxes readAxes(const TiffFile& file, Index pages, const Warn& warn);

/// These describe the first page. The pages must be in the default order.
void describeForImageJ(TiffFile& file, const TiffAxes& axes);
void describeForOme(TiffFile& file, const TiffAxes& axes, const ImageInfo& info);

}  // namespace voxloom
