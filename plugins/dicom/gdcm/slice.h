#pragma once

#include "framework/data/image.h"

namespace voxloom::dicom {

/// One file. Nothing about the patient is taken from it.
struct Slice {
  std::filesystem::path file;
  /// Copies of one image share it.
  std::string id;
  /// Along its normal, which serves if it has no position.
  std::optional<double> location;
  double instance = 0;
  bool isMosaic = false;
  /// Rescaled to the modality's values.
  Image image;
};

/// The series that the file belongs to, and its number; nothing if the file holds no image.
std::optional<std::pair<std::string, std::string>> seriesOf(const std::filesystem::path& file);

Slice readSlice(const std::filesystem::path& file);

/// In the order of their places, with repeats of a place as volumes.
Image stacked(std::vector<Slice> slices, const Warn& warn);

}  // namespace voxloom::dicom
