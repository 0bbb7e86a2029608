#pragma once

// Sharing a GPU's memory with code that has streams of its own. It needs none of CUDA's headers.

#include "kernels/core/executor.h"

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to one

namespace voxloom {

/// Kernels load up to 16 bytes of an image at once, and a GPU can do so only at a multiple of that.
inline bool isAlignedForGpu(const void* pixels) { return reinterpret_cast<std::uintptr_t>(pixels) % 16 == 0; }

/// Throws unless the memory is a GPU's.
Executor& gpuHolding(const void* memory);

CUstream_st* streamOf(Executor& gpu);

/// The executor's later work waits for all that is now on the stream. The host does not.
void orderAfter(Executor& gpu, CUstream_st* stream);

/// Returns when all of the GPU's work is done, on any stream.
void waitForAllStreams(Executor& gpu);

/// Puts back the GPU that was current on this thread, which any use of an executor changes.
class CurrentGpuKeeper {
 public:
  CurrentGpuKeeper();
  CurrentGpuKeeper(const CurrentGpuKeeper&) = delete;
  CurrentGpuKeeper& operator=(const CurrentGpuKeeper&) = delete;
  ~CurrentGpuKeeper();

 private:
  int index_ = -1;
};

/// The same memory, for use on any stream. Like cudaFree, its release waits for all of the GPU's work.
std::shared_ptr<void> lentOut(Executor& gpu, std::shared_ptr<void> memory);

}  // namespace voxloom
