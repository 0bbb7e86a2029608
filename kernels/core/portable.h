#pragma once

// Kernel sources are compiled twice, as C++ and as CUDA. Formulas see the difference only through these macros.
//
// VOXLOOM_KERNEL    code that runs inside a launch: on the GPU in the CUDA pass, on the CPU in the other
// VOXLOOM_ANYWHERE  code that the host also calls in the CUDA pass
// VOXLOOM_BACKEND   an inline namespace for what differs, so that the linker never merges the two bodies
// VOXLOOM_UNROLL    before a loop whose arrays must stay in a GPU's registers
// VOXLOOM_UNROLL_ALL  before one of fixed length that must unroll on the CPU too, for its registers or constants
// VOXLOOM_ROLLED    before a long loop body, to spare the instruction cache
#ifdef __CUDACC__
#define VOXLOOM_KERNEL __device__ __forceinline__
#define VOXLOOM_ANYWHERE __host__ __device__ __forceinline__
#define VOXLOOM_BACKEND cuda_backend
#define VOXLOOM_UNROLL _Pragma("unroll")
#define VOXLOOM_UNROLL_ALL _Pragma("unroll")
#define VOXLOOM_ROLLED _Pragma("unroll 1")
#else
#define VOXLOOM_KERNEL [[gnu::always_inline]] inline
#define VOXLOOM_ANYWHERE inline
#define VOXLOOM_BACKEND cpu_backend
#define VOXLOOM_UNROLL
#define VOXLOOM_UNROLL_ALL _Pragma("GCC unroll 64")
#define VOXLOOM_ROLLED _Pragma("GCC unroll 1")
#endif

#include <cstdint>

namespace voxloom {

/// Counts and offsets of pixels, which may exceed 2^32.
using Index = std::int64_t;

template <class T>
VOXLOOM_ANYWHERE constexpr T divideUp(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
VOXLOOM_ANYWHERE constexpr T roundUp(T value, T multiple) {
  return divideUp(value, multiple) * multiple;
}

/// In 32 bits where they do, which is several times faster.
VOXLOOM_ANYWHERE Index quotient(Index value, Index divisor) {
  return ((value | divisor) >> 32) == 0 ? static_cast<std::uint32_t>(value) / static_cast<std::uint32_t>(divisor)
                                        : value / divisor;
}

}  // namespace voxloom
