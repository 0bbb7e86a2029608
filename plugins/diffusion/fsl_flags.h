#pragma once

// FSL's grammar: -k FILE, -model 2, --data=FILE and --data FILE.

#include <map>
#include <string>
#include <vector>

namespace voxloom::diffusion {

struct Flag {
  /// The first is the one that it is known by afterwards.
  std::vector<std::string> names;
  /// Such as "FILE"; empty for a switch.
  std::string value;
  std::string help;
};

struct GivenFlags {
  /// Of a flag that is repeated, the last.
  std::map<std::string, std::string, std::less<>> values;
  /// The words that belong to no flag.
  std::vector<std::string> words;

  [[nodiscard]] bool has(std::string_view flag) const { return values.contains(flag); }
};

/// Throws a UsageError for any other flag.
GivenFlags parseFlags(const std::vector<Flag>& flags, const std::vector<std::string>& arguments);

std::string helpOf(const std::vector<Flag>& flags);

}  // namespace voxloom::diffusion
