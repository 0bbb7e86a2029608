#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace voxloom {

/// Throws unless a file may be put there.
void requireFree(const std::filesystem::path& path, bool overwrite);

/// The message with the paths of staged files as they will be.
std::string withoutStaging(std::string message);

/// An empty folder beside files that are to be written, so that moving them out of it is atomic. What is left in it
/// goes when it does or, if the process is killed, when this machine next writes beside it.
class Staging {
 public:
  /// The files share a folder, which is made if need be.
  Staging(std::vector<std::filesystem::path> files, bool overwrite);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// For a process that is about to end while other threads still write. None can move into place afterwards.
  static void abandonAll();

  /// The files, and any others that they point to.
  void moveIntoPlace() const;

 private:
  std::vector<std::filesystem::path> files_;
  bool overwrite_;
  std::filesystem::path folder_;
};

}  // namespace voxloom
