#pragma once

#include "framework/data/image.h"
#include "framework/filter/parameter.h"

namespace voxloom {

/// As io.read has them.
inline constexpr std::array readOptionNames{"channel", "spacing", "nodata"};

/// What a user may say about an image, beyond what its file does.
struct ReadOptions {
  std::optional<int> channel;
  std::optional<std::vector<double>> spacing;
  std::optional<double> noData;
};

ReadOptions readOptionsIn(const Parameters& ofRead);

/// On an image, or on each of a sequence. Throws for other data, unless no option is set.
DataPtr withOptions(const DataPtr& data, const ReadOptions& options);

}  // namespace voxloom
