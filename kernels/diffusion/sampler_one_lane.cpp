// The yardstick for what SIMD gains: the same chain with one lane. It is built with the compiler's own vectoriser
// off, which would otherwise put the lanes back.

#include "kernels/diffusion/sampler_schedule.h"

namespace voxloom::diffusion {

void sampleWithOneLane(CpuExecutor& executor, const SampleChains& job) {
  withCount<3, mostFibres>(job.settings.fibres, [&](auto fibres) {
    launchChains<TeamShape<float, 1, 1, true>, 0, false>(executor, job, fibres);
  });
}

}  // namespace voxloom::diffusion
