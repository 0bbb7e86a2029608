// A plugin for another version, which would end the process if any of its code ran.

#include <cstdlib>

#include "framework/plugin/manifest.h"

namespace {

[[gnu::used, gnu::section(VOXLOOM_MANIFEST_SECTION)]] constexpr voxloom::Manifest manifest{
    .id = {"outdated"}, .version = {"0.0.1"}, .abi = {"0123"}, .runtime = {"libstdc++"}, .cuda = {"CUDA 9"}};

[[gnu::constructor]] void crash() { std::abort(); }

}  // namespace
