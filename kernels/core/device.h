#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace voxloom {

struct Device {
  enum class Kind : std::uint8_t { Cpu, Cuda };

  Kind kind = Kind::Cpu;
  int index = 0;

  static Device cpu() { return {}; }
  static Device cuda(int index = 0) { return {.kind = Kind::Cuda, .index = index}; }

  [[nodiscard]] bool isCuda() const { return kind == Kind::Cuda; }
  /// "cpu" or "cuda:N".
  [[nodiscard]] std::string name() const { return isCuda() ? "cuda:" + std::to_string(index) : "cpu"; }

  bool operator==(const Device&) const = default;
};

struct Gpu {
  std::string name;
  std::size_t memoryBytes = 0;
  int major = 0;
  int minor = 0;
};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  std::string whyNone;
};

/// The first call starts the CUDA driver, which takes tenths of a second.
const GpuSurvey& surveyGpus();

}  // namespace voxloom
