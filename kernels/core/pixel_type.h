#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "kernels/core/portable.h"

namespace voxloom {

enum class PixelType : std::uint8_t { UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64, Float32, Float64 };

inline constexpr std::array<std::string_view, 10> pixelTypeNames{"uint8", "int8",   "uint16", "int16",   "uint32",
                                                                 "int32", "uint64", "int64",  "float32", "float64"};

constexpr std::string_view nameOf(PixelType type) { return pixelTypeNames.at(static_cast<std::size_t>(type)); }

template <class T>
  requires std::is_arithmetic_v<T>
consteval PixelType pixelTypeOf() {
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? PixelType::Float32 : PixelType::Float64;
  } else {
    constexpr int widthRank = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<PixelType>(2 * widthRank + (std::is_signed_v<T> ? 1 : 0));
  }
}

/// Calls `visit(T{})` with the C++ type of a pixel type.
template <class Visitor>
constexpr decltype(auto) withPixelType(PixelType type, const Visitor& visit) {
  // clang-format off
  switch (type) {
    case PixelType::UInt8: return visit(std::uint8_t{});
    case PixelType::Int8: return visit(std::int8_t{});
    case PixelType::UInt16: return visit(std::uint16_t{});
    case PixelType::Int16: return visit(std::int16_t{});
    case PixelType::UInt32: return visit(std::uint32_t{});
    case PixelType::Int32: return visit(std::int32_t{});
    case PixelType::UInt64: return visit(std::uint64_t{});
    case PixelType::Int64: return visit(std::int64_t{});
    case PixelType::Float32: return visit(float{});
    case PixelType::Float64: break;
  }
  // clang-format on
  return visit(double{});
}

constexpr std::size_t sizeOf(PixelType type) {
  return withPixelType(type, [](auto value) { return sizeof(value); });
}

/// Values whose type is known only at run time.
struct AnyPixels {
  const void* data = nullptr;
  PixelType type = PixelType::Float32;

  /// Calls `visit(const T*)`.
  template <class Visitor>
  decltype(auto) visit(const Visitor& visitor) const {  // NOLINT(modernize-use-nodiscard): it may return void
    return withPixelType(type, [&]<class T>(T) { return visitor(static_cast<const T*>(data)); });
  }
};

}  // namespace voxloom
