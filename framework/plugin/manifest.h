#pragma once

#include <array>
#include <string_view>
#include <version>

#include "framework/plugin/sdk_version.h"

namespace voxloom {

/// What a plugin says of itself. It lies in a section of the plugin's file, so the host checks it before any of the
/// plugin's code runs, static constructors included. This layout never changes.
struct Manifest {
  using Field = std::array<char, 64>;

  Field id;
  Field version;
  /// A digest of the SDK's headers.
  Field abi;
  /// The C++ library and its ABI.
  Field runtime;
  Field cuda;
};

consteval Manifest manifestOfThisBuild(std::string_view id) {
  const auto field = [](std::string_view text) {
    Manifest::Field letters{};
    text.copy(letters.data(), letters.size() - 1);
    return letters;
  };
#ifdef _LIBCPP_VERSION
  constexpr std::string_view runtime = "libc++";
#elif defined(_GLIBCXX_DEBUG)
  constexpr std::string_view runtime = "libstdc++ in debug mode";
#else
  constexpr std::string_view runtime = _GLIBCXX_USE_CXX11_ABI != 0 ? "libstdc++" : "libstdc++ with its old ABI";
#endif
  return {.id = field(id),
          .version = field(sdkVersion),
          .abi = field(sdkDigest),
          .runtime = field(runtime),
          .cuda = field(sdkCuda)};
}

}  // namespace voxloom

#define VOXLOOM_MANIFEST_SECTION ".voxloom_plugin"
