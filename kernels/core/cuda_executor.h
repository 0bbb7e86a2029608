#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <mutex>
#include <string_view>

#include "kernels/core/cpu_executor.h"

namespace voxloom {

/// Throws an Error that says what was being done, unless the status is success.
void checkCuda(cudaError_t status, std::string_view doing);

/// One GPU with one stream and a memory pool. Get it from Executor::cuda.
class CudaExecutor final : public Executor {
 public:
  explicit CudaExecutor(int index);

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  void makeCurrent() const;

  [[nodiscard]] Device device() const override { return Device::cuda(index_); }
  [[nodiscard]] double coreEquivalents() const override { return 6.0 * multiprocessors_; }
  void zeroBytes(void* memory, std::size_t bytes) override;
  void copyBytes(void* to, const void* from, std::size_t bytes) override;
  void uploadBytes(void* memory, const void* host, std::size_t bytes) override;
  void downloadBytes(void* host, const void* memory, std::size_t bytes) override;
  void synchronize() override;

 private:
  /// Pageable memory crosses the bus at an eighth of the speed of pinned, and pinning costs 0.6 s a GiB. So large
  /// transfers pass through a small pinned ring, which several threads fill or drain while the bus works.
  struct Stage {
    void* pinned = nullptr;
    cudaEvent_t idle = nullptr;
  };
  static constexpr std::size_t stageBytes = 8 << 20;
  static constexpr std::size_t smallestStaged = 2 << 20;

  std::shared_ptr<void> allocateUncounted(std::size_t bytes) override;
  Stage& waitForStage(std::size_t chunk);

  int index_;
  int multiprocessors_ = 0;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  std::mutex ringMutex_;
  std::array<Stage, 3> ring_{};
  CpuExecutor copiers_{8};
};

}  // namespace voxloom
