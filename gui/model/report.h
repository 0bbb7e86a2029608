#pragma once

#include <QImage>
#include <string>
#include <vector>

#include "framework/filter/ports.h"
#include "framework/graph/pipeline.h"

namespace voxloom::gui {

/// A digest of all in a pipeline that a node's results depend on. Names and places are not part of it.
using Recipe = std::size_t;
std::map<std::string, Recipe> recipesOf(const Pipeline& pipeline);

/// How a node stands.
struct Report {
  enum class State : std::uint8_t {
    Queued,
    Running,
    Done,
    /// It is slow, writes files or was cancelled, and runs only when the user says so.
    Waiting,
    /// A node that feeds it has no result.
    Blocked,
    Failed,
  };

  State state = State::Queued;
  Recipe recipe = 0;
  double progress = 0;
  /// While it runs or is queued: that was expected to take a while, or has by now.
  bool isSlow = false;
  /// As measured when done; as expected when waiting.
  double seconds = 0;
  std::string device;
  /// Why it failed, waits or is blocked.
  std::string message;
  std::vector<std::string> warnings;

  /// The last that it gave. Unless it is done, the remark says what they are.
  Ports outputs;
  /// Those of them that are one item of a sequence, as a whole.
  Ports sequences;
  std::string remark;
  QImage thumbnail;

  /// In a few words.
  [[nodiscard]] std::string summary() const;
};

}  // namespace voxloom::gui
