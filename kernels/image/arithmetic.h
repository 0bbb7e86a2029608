#pragma once

// Value by value. Unless it says otherwise, a kernel takes a common type and gives its ExactReal.

#include "kernels/core/number.h"
#include "kernels/image/layout.h"

namespace voxloom::image {

enum class Operator : std::uint8_t { Add, Subtract, Multiply, Divide, Energy, Minimum, Maximum };
enum class Function : std::uint8_t { Abs, Square, Sqrt, Rectify, Log, Decibels };

/// Whether the result is one of the two operands.
constexpr bool picks(Operator operation) { return operation >= Operator::Minimum; }

struct Values {
  AnyPixels input;
  void* output;
  Index count;
};

/// The operand has the input's type, and so has the result of an operator that picks.
struct CombineImages : Values {
  Operator operation;
  const void* operand;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct CombineWithNumber : Values {
  Operator operation;
  Number operand;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

struct ApplyFunction : Values {
  Function function;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Any type, which it keeps, and which must hold each finite bound. NaN stays.
struct Clamp : Values {
  double lower;
  double upper;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Takes the minimum to `lower` and the maximum to `upper`. If the two are equal, all goes to `lower`.
struct Stretch : Values {
  Number minimum;
  Number maximum;
  double lower;
  double upper;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

/// Adds the amplitude times a uniform value in (0, 1), which depends on the seed, the stream and the index alone.
struct AddNoise : Values {
  double amplitude;
  std::uint64_t seed;
  std::uint32_t stream;

  void operator()(CpuExecutor& executor) const;
  void operator()(CudaExecutor& executor) const;
};

}  // namespace voxloom::image
