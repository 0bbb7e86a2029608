#include "plugins/diffusion/fsl_flags.h"

#include <algorithm>
#include <format>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom::diffusion {
namespace {

const Flag& flagNamed(const std::vector<Flag>& flags, const std::string& name) {
  std::vector<std::string> known;
  for (const Flag& flag : flags) {
    if (std::ranges::count(flag.names, name) > 0) {
      return flag;
    }
    known.insert(known.end(), flag.names.begin(), flag.names.end());
  }
  // Any two letters are alike.
  throw UsageError(std::format("the flag '{}' is not supported. {}", name,
                               name.size() > 2 ? suggest(name, known) : "--help lists those that are"));
}

}  // namespace

GivenFlags parseFlags(const std::vector<Flag>& flags, const std::vector<std::string>& arguments) {
  GivenFlags given;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (!word->starts_with('-')) {
      given.words.push_back(*word);
      continue;
    }
    const std::size_t equals = word->find('=');
    const std::string name = word->substr(0, equals);
    const Flag& flag = flagNamed(flags, name);
    std::string& value = given.values[flag.names.front()];
    if (flag.value.empty()) {
      if (equals != std::string::npos) {
        throw UsageError(std::format("'{}' takes no value", name));
      }
      continue;
    }
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else {
      value = word + 1 == arguments.end() ? "" : *++word;
    }
    if (value.empty()) {
      throw UsageError(std::format("'{}' needs a value: {} {}", name, name, flag.value));
    }
  }
  return given;
}

std::string helpOf(const std::vector<Flag>& flags) {
  return join(flags, "", [](const Flag& flag) {
    return std::format("  {:<33} {}\n", join(flag.names, ", ") + " " + flag.value, flag.help);
  });
}

}  // namespace voxloom::diffusion
