#pragma once

#include <itkProcessObject.h>

#include <optional>

#include "framework/data/image.h"

namespace voxloom {

/// One Voxloom filter's share of an Update. While it waits for its inputs no caller can change what lies upstream, so
/// for that long results pass from one Voxloom filter to the next with their copies on the GPU.
class Handover {
 public:
  explicit Handover(itk::ProcessObject& filter);
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover();

  /// Whether this output of the current filter need never reach ITK: it is to be released, and the only one to ask for
  /// it before then is the Voxloom filter that waits for it. It is left without a buffer, so nothing can read stale
  /// pixels from it, and whoever else asks has it computed again.
  static bool isUnseen(const itk::DataObject& output);

  static void offer(const itk::DataObject& output, const Image& pixels);
  static void withdraw(const itk::DataObject& output);
  static std::optional<Image> offered(const itk::DataObject& output);

 private:
  itk::ProcessObject& filter_;
  Handover* consumer_;
};

}  // namespace voxloom
