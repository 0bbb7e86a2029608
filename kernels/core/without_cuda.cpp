// Takes the place of cuda_executor.cpp when VOXLOOM_CUDA is off.

#include "kernels/core/error.h"
#include "kernels/core/executor.h"

namespace voxloom {

const GpuSurvey& surveyGpus() {
  static const GpuSurvey survey{.gpus = {}, .whyNone = "this build has no CUDA support"};
  return survey;
}

Executor& Executor::cuda(int /*index*/) {
  throw Error("there is no GPU to use: " + surveyGpus().whyNone + ". Use --device cpu or auto");
}

bool Executor::cudaIsStarted(int /*index*/) { return false; }

}  // namespace voxloom
