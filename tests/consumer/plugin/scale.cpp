#include "scale.h"

#include "kernels/core/launch.h"

namespace {

struct ScaleOne {
  Scale job;
  VOXLOOM_KERNEL void operator()(voxloom::Index i) const { job.output[i] = job.input[i] * job.factor; }
};

}  // namespace

void Scale::operator()(voxloom::Backend& executor) const { voxloom::forEach(executor, count, ScaleOne{*this}); }
