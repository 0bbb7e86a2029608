#include "kernels/saliency/itti_model.h"

namespace voxloom::saliency {

void IttiModel::operator()(Backend& executor) const {
#ifndef __CUDACC__
  if (executor.lanes() == CpuExecutor::Lanes::One) {
    runWithOneLane(executor, *this);
    return;
  }
#endif
  Model<lanes::Widest<float>>(executor, *this).run();
}

}  // namespace voxloom::saliency
