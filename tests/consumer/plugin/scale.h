#pragma once

#include "kernels/core/executor.h"

struct Scale {
  const float* input;
  float* output;
  voxloom::Index count;
  float factor;

  void operator()(voxloom::CpuExecutor& executor) const;
  void operator()(voxloom::CudaExecutor& executor) const;
};
