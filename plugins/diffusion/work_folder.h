#pragma once

#include <filesystem>
#include <memory>

namespace voxloom::diffusion {

/// OUTPUT.partial, where a run of bedpostx keeps its batches and builds its results. One run at a time holds it.
class WorkFolder {
 public:
  /// Throws if the output has results and may not be replaced. It changes nothing.
  static void check(const std::filesystem::path& output, bool overwrite);

  explicit WorkFolder(std::filesystem::path output);

  [[nodiscard]] std::filesystem::path batches() const { return path_ / "batches"; }
  /// Empty at first.
  [[nodiscard]] std::filesystem::path results() const { return path_ / "results"; }

  /// Puts the results in the output's place, and removes the work folder. Files of the old output that are not
  /// bedpostx's own, such as registrations, move over.
  void swapIn(bool overwrite);

 private:
  std::filesystem::path output_;
  std::filesystem::path path_;
  std::shared_ptr<std::FILE> lock_;
};

}  // namespace voxloom::diffusion
