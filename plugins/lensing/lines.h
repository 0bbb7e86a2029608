#pragma once

// Lenstool's files are lines of words, with comments after #.

#include <filesystem>

#include "plugins/lensing/model.h"

namespace voxloom::lensing {

struct Line {
  int number;
  std::vector<std::string> words;
  /// The words after #, if nothing comes before it.
  std::vector<std::string> comment;

  /// Throws an Error that starts with the line's number.
  [[noreturn]] void fail(const std::string& reason) const;
  [[nodiscard]] const std::string& word(std::size_t index) const;
  [[nodiscard]] double value(std::size_t index = 1) const;
  /// From the words "3 RA DEC" in degrees, or "1 hh:mm:ss dd:mm:ss", after the first. Nothing for "0".
  [[nodiscard]] std::optional<SkyPoint> reference() const;

  /// Puts the line's number before the action's errors.
  void blame(const std::function<void()>& action) const;
};

/// Without the empty ones.
std::vector<Line> linesOf(std::string_view text);
std::vector<Line> readLines(const std::filesystem::path& path);

}  // namespace voxloom::lensing
