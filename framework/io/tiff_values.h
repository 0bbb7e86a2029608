#pragma once

#include "framework/data/image.h"
#include "framework/io/tiff_file.h"

namespace voxloom {

/// What GDAL's tags say of the samples: the value for no data, and each band's scale and offset.
class TiffValues {
 public:
  explicit TiffValues(const TiffFile& file);

  [[nodiscard]] std::optional<double> noData() const { return noData_; }
  [[nodiscard]] Image appliedTo(const Image& stored) const;

 private:
  struct Line {
    double scale = 1;
    double offset = 0;
  };

  std::optional<double> noData_;
  /// By band, for those that are scaled.
  std::map<double, Line> lines_;
};

}  // namespace voxloom
