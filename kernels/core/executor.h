#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/core/buffer.h"
#include "kernels/core/device.h"
#include "kernels/core/portable.h"

namespace voxloom {

class CpuExecutor;
class CudaExecutor;

/// Where work runs. It owns a device's memory and its queue; work is ordered, and may still be running when a call
/// returns, except that a download waits for it.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// The executor of a GPU, started on first use and kept. Throws if there is no such GPU.
  static Executor& cuda(int index = 0);
  /// That of the device: a GPU's, or else `cpu`.
  static Executor& of(Device device, Executor& cpu) { return device.isCuda() ? cuda(device.index) : cpu; }
  /// Whether cuda(index) would return at once.
  static bool cudaIsStarted(int index = 0);

  [[nodiscard]] virtual Device device() const = 0;
  /// Roughly how many CPU cores this device is worth, for sizing batches.
  [[nodiscard]] virtual double coreEquivalents() const = 0;

  /// The most bytes that may be allocated at one time, not counting what was allocated without a budget. 0 for none.
  void setBudget(std::size_t bytes) { budget_ = bytes; }
  /// Throws OutOfMemory.
  std::shared_ptr<void> allocateBytes(std::size_t bytes);
  virtual void zeroBytes(void* memory, std::size_t bytes) = 0;
  /// Within this device.
  virtual void copyBytes(void* to, const void* from, std::size_t bytes) = 0;
  /// The host's memory may be reused as soon as this returns.
  virtual void uploadBytes(void* memory, const void* host, std::size_t bytes) = 0;
  virtual void downloadBytes(void* host, const void* memory, std::size_t bytes) = 0;
  /// Waits for all work, and throws if any of it failed.
  virtual void synchronize() = 0;

  template <class T>
  Buffer<T> allocate(Index count) {
    const auto size = static_cast<std::size_t>(count);
    return {allocateBytes(size * sizeof(T)), size};
  }

  template <class T>
  Buffer<T> upload(const std::vector<T>& values) {
    Buffer<T> buffer = allocate<T>(std::ssize(values));
    uploadBytes(buffer.data(), values.data(), std::span(values).size_bytes());
    return buffer;
  }

  template <class T>
  std::vector<T> download(const Buffer<T>& buffer) {
    std::vector<T> values(buffer.size());
    downloadBytes(values.data(), buffer.data(), std::span(values).size_bytes());
    return values;
  }

  /// Runs a kernel: a struct of arguments that declares `operator()` for a CpuExecutor and for a CudaExecutor.
  /// Its source defines `operator()(Backend&)` once, and is compiled for each.
  template <class Kernel>
  decltype(auto) run(const Kernel& kernel) {
#ifdef VOXLOOM_WITH_CUDA
    if (device().isCuda()) {
      return kernel(asCuda());
    }
#endif
    return kernel(asCpu());
  }

 private:
  virtual std::shared_ptr<void> allocateUncounted(std::size_t bytes) = 0;
  CpuExecutor& asCpu();
  /// Also makes the device current on the calling thread.
  CudaExecutor& asCuda();

  std::atomic<std::size_t> budget_ = 0;
  /// Shared with the allocations, which may outlive the executor.
  std::shared_ptr<std::atomic<std::size_t>> used_ = std::make_shared<std::atomic<std::size_t>>(0);
};

/// Such as "1.5 GiB".
std::string bytesText(std::size_t bytes);

/// Host memory aligned for SIMD, on huge pages when it is large.
std::shared_ptr<void> allocateHost(std::size_t bytes);

}  // namespace voxloom
