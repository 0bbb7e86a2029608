// The yardstick for what SIMD gains in the classic model. It is built with the compiler's own vectoriser off.

#include "kernels/saliency/itti_model.h"

namespace voxloom::saliency {

void runWithOneLane(CpuExecutor& executor, const IttiModel& job) { Model<float>(executor, job).run(); }

}  // namespace voxloom::saliency
