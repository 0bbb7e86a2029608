#pragma once

// Any filter on a CUDA program's own memory, which is neither copied nor moved:
//
//   voxloom::GpuCall blur("image.gaussian");
//   blur.setInput("input", noisy, {.size = {width, height, 1, 1}});
//   blur.setOutput("output", smooth);
//   blur.run(stream);

#include "framework/graph/one_filter.h"
#include "framework/host.h"
#include "kernels/core/foreign.h"

namespace voxloom {

/// Such as a thrust::device_vector.
template <class Vector>
concept GpuVector = requires(Vector& vector) {
  vector.data().get();
  vector.size();
};

/// It keeps the pointers that it is given, and reads what is there at each run.
class GpuCall {
 public:
  explicit GpuCall(std::string_view id, const Registry& registry = defaultRegistry());

  void setParameter(const std::string& name, const Value& value) { request_.parameters[name] = value; }
  void setSeed(std::uint64_t seed) { seed_ = seed; }

  /// For data on the host, such as b-values.
  void setInput(const std::string& port, DataPtr data);

  /// `info` gives all but the type of the pixels.
  template <class T>
  void setInput(const std::string& port, const T* pixels, const ImageInfo& info) {
    request_.inputs.erase(filter_.input(port).name);
    inputs_[port] = viewOf(pixels, info.withType(pixelTypeOf<T>()));
  }

  void setInput(const std::string& port, const GpuVector auto& pixels, const ImageInfo& info) {
    requireValues(port, static_cast<Index>(pixels.size()), info);
    setInput(port, pixels.data().get(), info);
  }

  /// Has an output computed into this memory, in its type. `values` must be as many as the output has.
  template <class T>
  void setOutput(const std::string& port, T* pixels, Index values) {
    want(port);
    outputs_[port] = viewOf(pixels, {.type = pixelTypeOf<T>(), .size = {values, 1, 1, 1}});
  }

  void setOutput(const std::string& port, GpuVector auto& pixels) {
    setOutput(port, pixels.data().get(), static_cast<Index>(pixels.size()));
  }

  /// Has an output computed into memory of Voxloom's.
  void want(const std::string& port) { request_.wanted.insert(filter_.output(port).name); }

  /// It starts after all that is on the stream, and returns when the outputs are complete.
  void run(CUstream_st* stream = nullptr);

  /// The last run's outputs, with their sizes and geometry.
  [[nodiscard]] const Ports& results() const { return results_; }

  /// One of them on the GPU, for use on any stream for as long as the pointer is kept.
  template <class T>
  [[nodiscard]] std::shared_ptr<const T> pixelsOf(const std::string& port) const {
    return std::static_pointer_cast<const T>(lend(port, pixelTypeOf<T>()));
  }

 private:
  struct View {
    void* pixels = nullptr;
    ImageInfo info;

    [[nodiscard]] Image on(Executor& gpu) const;
  };

  static View viewOf(const void* pixels, const ImageInfo& info);
  static void requireValues(const std::string& port, Index values, const ImageInfo& info);
  [[nodiscard]] Executor& gpu() const;
  [[nodiscard]] std::shared_ptr<void> lend(const std::string& port, PixelType type) const;

  const Registry& registry_;
  const FilterSpec& filter_;
  FilterRequest request_;
  std::uint64_t seed_ = defaultSeed;
  std::map<std::string, View> inputs_;
  std::map<std::string, View> outputs_;
  Ports results_;
  Executor* ranOn_ = nullptr;
};

}  // namespace voxloom
