// Takes the place of cuda_executor.cpp and foreign.cpp when VOXLOOM_CUDA is off.

#include "kernels/core/error.h"
#include "kernels/core/foreign.h"

namespace voxloom {

const GpuSurvey& surveyGpus() {
  static const GpuSurvey survey{.gpus = {}, .whyNone = "this build has no CUDA support"};
  return survey;
}

Executor& Executor::cuda(int /*index*/) {
  throw Error("there is no GPU to use: " + surveyGpus().whyNone + ". Use --device cpu or auto");
}

bool Executor::cudaIsStarted(int /*index*/) { return false; }

Executor& gpuHolding(const void* /*memory*/) { throw Error("there is no GPU to use: " + surveyGpus().whyNone); }

// Without a GPU's executor, nothing can call these.
CUstream_st* streamOf(Executor& /*gpu*/) { return nullptr; }
void orderAfter(Executor& /*gpu*/, CUstream_st* /*stream*/) {}
void waitForAllStreams(Executor& /*gpu*/) {}
CurrentGpuKeeper::CurrentGpuKeeper() = default;
CurrentGpuKeeper::~CurrentGpuKeeper() = default;
std::shared_ptr<void> lentOut(Executor& /*gpu*/, std::shared_ptr<void> memory) { return memory; }

}  // namespace voxloom
