#pragma once

// What the filters that look at photographs share.

#include "framework/filter/call.h"
#include "kernels/saliency/frames.h"

namespace voxloom::saliency {

inline constexpr Index longestSide = 1 << 16;

/// The input "image" as the kernels take it. Slices and volumes are frames.
class Pictures {
 public:
  /// Throws if a side is shorter than that.
  Pictures(Call& call, Index shortestSide);

  [[nodiscard]] Index count() const { return frames_.count; }
  /// Whether one can follow the other in a clip.
  [[nodiscard]] bool isLike(const Pictures& other) const;
  [[nodiscard]] Frames part(Index first, Index many) const;

 private:
  Image pixels_;
  Frames frames_{};
};

/// One float for each pixel of each frame, from 0 to 1.
ImageInfo mapOf(const ImageInfo& pictures);

/// Colour noise, larger than the contract test asks for, since the models need some room.
Example examplePictures(const Vector3<Index>& size);

/// The float input 'map', with one component. Throws if it is in colour.
Image greyMap(const Call& call);

}  // namespace voxloom::saliency
