#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "framework/data/data.h"
#include "framework/data/image_info.h"
#include "kernels/core/executor.h"

namespace voxloom {

/// A cheap handle to pixels that lie on the host, on GPUs, or on both. Reading copies them to where they are asked
/// for and keeps the other copies; writing drops the others. Copies of the handle share the pixels.
class Image : public DataOf<Image> {
 public:
  static constexpr std::string_view typeName = "image";

  /// It has no pixels until it is first written.
  explicit Image(ImageInfo info);
  /// Uses host memory in place. The pointer's deleter, or the caller, keeps it alive.
  Image(ImageInfo info, std::shared_ptr<void> hostPixels);
  /// The same with that executor's memory.
  Image(ImageInfo info, std::shared_ptr<void> pixels, Executor& where);

  [[nodiscard]] const ImageInfo& info() const { return info_; }
  [[nodiscard]] Summary summary() const override;
  /// The same pixels under another description of equal size in bytes.
  [[nodiscard]] Image describedAs(ImageInfo info) const;

  [[nodiscard]] bool isOn(Device device) const;
  /// The executor of a GPU that has a copy, or null.
  [[nodiscard]] Executor* gpu() const;
  /// Whether a write to the pixels of one could change the other's.
  [[nodiscard]] bool sharesMemoryWith(const Image& other) const;

  [[nodiscard]] AnyPixels read(Executor& executor) const;
  [[nodiscard]] AnyPixels readOnHost() const;
  /// The pixels keep their values, if they had any.
  void* write(Executor& executor);
  void* writeOnHost();
  /// Gives the copy on that device the values of an image of as many bytes, and shares that one's other copies.
  void assign(Executor& executor, const Image& source);

  template <class T>
  [[nodiscard]] const T* read(Executor& executor) const {
    requireType(pixelTypeOf<T>());
    return static_cast<const T*>(read(executor).data);
  }

  template <class T>
  [[nodiscard]] std::span<const T> readOnHost() const {
    requireType(pixelTypeOf<T>());
    return {static_cast<const T*>(readOnHost().data), static_cast<std::size_t>(info_.values())};
  }

  template <class T>
  T* write(Executor& executor) {
    requireType(pixelTypeOf<T>());
    return static_cast<T*>(write(executor));
  }

  template <class T>
  std::span<T> writeOnHost() {
    requireType(pixelTypeOf<T>());
    return {static_cast<T*>(writeOnHost()), static_cast<std::size_t>(info_.values())};
  }

  /// A handle to the host copy alone, which holds on to no GPU memory.
  [[nodiscard]] Image onHostOnly() const;
  /// A handle to the copy on that device alone, which it keeps whatever other threads do with the image.
  [[nodiscard]] Image onlyOn(Executor& executor) const;
  /// Moves the pixels to the host for all handles, and returns whether a GPU had them. Pointers to that copy dangle.
  [[nodiscard]] bool leaveGpus() const;

 private:
  class Copies;

  void requireType(PixelType type) const;

  ImageInfo info_;
  std::shared_ptr<Copies> copies_;
};

/// How often this process has copied an image's pixels to a GPU, and from one.
struct Transfers {
  Index uploads = 0;
  Index downloads = 0;

  bool operator==(const Transfers&) const = default;
};
Transfers transfersSoFar();

}  // namespace voxloom
