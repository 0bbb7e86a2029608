#pragma once

#include <filesystem>
#include <memory>

namespace voxloom::diffusion {

/// OUTPUT.partial, where a run of bedpostx keeps its batches and builds its results. One run at a time holds it.
class WorkFolder {
 public:
  /// Throws if the output has files that would be replaced, and may not be. It changes nothing yet.
  WorkFolder(std::filesystem::path output, bool overwrite, bool writesNodifBrain);

  /// Makes the folder, with the output's permissions and group if that is there already.
  void open();

  [[nodiscard]] std::filesystem::path batches() const { return path_ / "batches"; }
  /// Empty at first.
  [[nodiscard]] std::filesystem::path results() const { return path_ / "results"; }

  /// Puts the results in the output's place, and removes the work folder. Files of the old output that are not
  /// bedpostx's own, such as registrations, move over.
  void swapIn();

 private:
  [[nodiscard]] bool isReplaced(const std::filesystem::path& name) const;
  void check() const;
  /// Empties and removes the old folder.
  void moveOthersFiles(const std::filesystem::path& old) const;

  std::filesystem::path output_;
  std::filesystem::path path_;
  bool overwrite_;
  bool writesNodifBrain_;
  std::shared_ptr<std::FILE> lock_;
};

}  // namespace voxloom::diffusion
