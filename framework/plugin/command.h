#pragma once

#include <functional>
#include <string>
#include <vector>

#include "framework/filter/call.h"
#include "framework/filter/device_choice.h"

namespace voxloom {

class Registry;

/// Tells the user how a command is getting on.
class CommandObserver : public Observer {
 public:
  /// Progress is that of this stage, until it is done.
  virtual void onStageStart(const std::string& /*label*/) {}
  virtual void onStageDone() {}
  /// Worth knowing, but no cause for doubt.
  virtual void onNote(const std::string& /*message*/) {}
};

struct CommandCall {
  const Registry& registry;
  /// The words after the command's name, without the options that every command takes.
  std::vector<std::string> arguments;
  DeviceRequest device;
  Resources resources;
  /// 0 for all.
  int threads = 0;
  std::uint64_t seed = defaultSeed;
  bool force = false;
  CommandObserver& observer;
};

/// `voxloom NAME ...`, for work whose arguments or files do not follow a filter's pattern.
struct Command {
  std::string name;
  /// Such as "DIR [OPTIONS]".
  std::string arguments;
  std::string title;
  std::string help;
  std::function<void(const CommandCall&)> run;
};

}  // namespace voxloom
