#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "framework/data/image.h"
#include "kernels/core/pixel_kernels.h"

namespace voxloom::gui {

/// An image made ready for drawing: on the host, with its range and a pyramid. Making one reads every pixel, so do it
/// off the GUI thread; any thread may then use it.
///
/// A channel is one component of one volume, counted as they lie in memory.
class Picture {
 public:
  enum class Pyramid : std::uint8_t { With, Without };

  explicit Picture(const Image& image, Pyramid pyramid = Pyramid::With);

  [[nodiscard]] const ImageInfo& info() const { return levels_.front().image.info(); }
  [[nodiscard]] Index channels() const { return info().components * info().volumes(); }
  [[nodiscard]] ValueRange range() const { return range_; }
  /// The image's own hint, or Mask for a file that holds only zero and one other value.
  [[nodiscard]] Display display() const { return display_; }

  /// Each level halves the one before along x and y.
  [[nodiscard]] int levels() const { return static_cast<int>(levels_.size()); }
  [[nodiscard]] const ImageInfo& info(int level) const { return levels_.at(level).image.info(); }

  /// A voxel is an offset into one volume of that level; a negative one gives 0.
  void gather(int level, Index channel, std::span<const Index> voxels, std::span<double> values) const;
  [[nodiscard]] double value(Index channel, Index voxel) const;

  /// Finite values from all over these channels, in rising order. All of them, if they are few.
  [[nodiscard]] std::shared_ptr<const std::vector<double>> sample(Index firstChannel, Index count) const;

 private:
  struct Level {
    Image image;
    AnyPixels pixels;
  };

  void addLevel(const Image& image) { levels_.push_back({.image = image, .pixels = image.readOnHost()}); }

  std::vector<Level> levels_;
  ValueRange range_{};
  Display display_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<Index, Index>, std::shared_ptr<const std::vector<double>>> samples_;
};

using PicturePtr = std::shared_ptr<const Picture>;

}  // namespace voxloom::gui
