#include "kernels/lensing/map_nodes.h"

namespace voxloom::lensing {

template <>
void ComputeMaps<float>::operator()(Backend& executor) const {
  computeMaps(executor, *this);
}

}  // namespace voxloom::lensing
