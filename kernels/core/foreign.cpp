#include "kernels/core/foreign.h"

#include "kernels/core/cuda_executor.h"
#include "kernels/core/error.h"

namespace voxloom {

Executor& gpuHolding(const void* memory) {
  if (surveyGpus().gpus.empty()) {
    throw Error("there is no GPU to use: " + surveyGpus().whyNone);
  }
  const CurrentGpuKeeper keeper;
  cudaPointerAttributes attributes{};
  checkCuda(cudaPointerGetAttributes(&attributes, memory), "looking at a pointer");
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) {
    throw UsageError("the memory is not on a GPU");
  }
  return Executor::cuda(attributes.device);
}

CUstream_st* streamOf(Executor& gpu) { return dynamic_cast<CudaExecutor&>(gpu).stream(); }

void orderAfter(Executor& gpu, CUstream_st* stream) {
  constexpr std::string_view doing = "waiting for the caller's stream";
  dynamic_cast<CudaExecutor&>(gpu).makeCurrent();
  cudaEvent_t reached = nullptr;
  checkCuda(cudaEventCreateWithFlags(&reached, cudaEventDisableTiming), doing);
  const std::shared_ptr<CUevent_st> owner(reached, cudaEventDestroy);
  checkCuda(cudaEventRecord(reached, stream), doing);
  checkCuda(cudaStreamWaitEvent(streamOf(gpu), reached), doing);
}

void waitForAllStreams(Executor& gpu) {
  const CurrentGpuKeeper keeper;
  // A failure stays with the device, and shows at its next use.
  cudaSetDevice(gpu.device().index);
  cudaDeviceSynchronize();
}

CurrentGpuKeeper::CurrentGpuKeeper() { cudaGetDevice(&index_); }

CurrentGpuKeeper::~CurrentGpuKeeper() {
  if (index_ >= 0) {
    cudaSetDevice(index_);
  }
}

std::shared_ptr<void> lentOut(Executor& gpu, std::shared_ptr<void> memory) {
  gpu.synchronize();
  void* const pointer = memory.get();
  return {pointer, [&gpu, memory = std::move(memory)](void*) mutable {
            waitForAllStreams(gpu);
            memory.reset();
          }};
}

}  // namespace voxloom
