#include "kernels/lensing/map_nodes.h"

namespace voxloom::lensing {

template <>
void ComputeMaps<double>::operator()(Backend& executor) const {
  computeMaps(executor, *this);
}

}  // namespace voxloom::lensing
