#pragma once

// What a batch has written, in a small file for each output, so that processes on many machines need no lock.

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "framework/io/staging.h"

namespace voxloom::batch {

class Ledger {
 public:
  explicit Ledger(std::filesystem::path state) : state_(std::move(state)) {}

  /// Whether it was made for this cause, and neither it nor any file that was found beside an input has changed since.
  [[nodiscard]] bool isCurrent(const std::filesystem::path& output, const std::string& cause) const;

  /// Throws if the file is there, unless it is that output or belongs to it, and is as the batch left it.
  void requireOwn(const std::filesystem::path& output, const std::filesystem::path& file) const;

  /// Call it before the files move into place. The old ones then still count as the batch's own.
  void record(const std::filesystem::path& output, const Staging& staged, const std::string& cause,
              const std::set<std::filesystem::path>& found) const;

  /// An item is known by its first output.
  void setFailure(const std::filesystem::path& output, const std::optional<std::string>& message) const;
  [[nodiscard]] std::optional<std::string> failureOf(const std::filesystem::path& output) const;

 private:
  [[nodiscard]] std::filesystem::path fileFor(const std::filesystem::path& output, const char* kind) const;

  std::filesystem::path state_;
};

}  // namespace voxloom::batch
