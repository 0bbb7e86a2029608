#pragma once

// forEach for an executor of either kind, in a file that is compiled for both. The CUDA pass compiles the same call
// only to emit the GPU's half, so the functor may be neither local nor in an unnamed namespace.

#include "kernels/core/launch.h"

namespace voxloom {

template <class Body>
struct EachItem {
  Index count;
  Body body;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

template <class Body>
[[gnu::used]] void EachItem<Body>::operator()(Backend& executor) const {
  forEach(executor, count, body);
}

inline namespace VOXLOOM_BACKEND {

template <class Body>
void forEach(Executor& executor, Index count, const Body& body) {
  executor.run(EachItem<Body>{count, body});
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
