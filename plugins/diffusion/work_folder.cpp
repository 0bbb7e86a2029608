#include "plugins/diffusion/work_folder.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <format>

#include "plugins/diffusion/bedpostx_files.h"

namespace voxloom::diffusion {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> namesIn(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names.push_back(entry.path().filename());
  }
  return names;
}

[[noreturn]] void refuse(const fs::path& path) {
  throw Error(std::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

/// Empties and removes the old folder.
void moveOthersFiles(const fs::path& old, const fs::path& output) {
  std::vector<fs::path> names = namesIn(old);
  if (fs::is_symlink(old / "xfms") && fs::is_directory(old / "xfms")) {
    fs::copy_file(output / "xfms/eye.mat", old / "xfms/eye.mat", fs::copy_options::skip_existing);
    fs::remove_all(output / "xfms");
  } else if (fs::is_directory(old / "xfms")) {
    std::erase(names, "xfms");
    std::ranges::transform(namesIn(old / "xfms"), std::back_inserter(names),
                           [](const fs::path& name) { return "xfms" / name; });
  }
  for (const fs::path& name : names) {
    if (isOfBedpostx(name)) {
      fs::remove_all(old / name);
    } else {
      fs::rename(old / name, output / name);
    }
  }
  fs::remove(old / "xfms");
  fs::remove(old);
}

}  // namespace

void WorkFolder::check(const fs::path& output, bool overwrite) {
  if (fs::exists(output) && !fs::is_directory(output)) {
    throw Error(std::format("{} is in the way, and is not a folder", output.string()));
  }
  for (const fs::path& folder : {output.parent_path(), output}) {
    if (fs::exists(folder) && access(folder.c_str(), W_OK | X_OK) != 0) {
      refuse(output);
    }
  }
  const auto isResult = [](const fs::path& name) {
    return isOfBedpostx(name) && name.string().find("samples") != std::string::npos;
  };
  if (!overwrite && fs::exists(output) &&
      (fs::exists(output / "xfms/eye.mat") || std::ranges::any_of(namesIn(output), isResult))) {
    throw Error(std::format("{} has results already; --force replaces them", output.string()));
  }
}

WorkFolder::WorkFolder(fs::path output) : output_(std::move(output)), path_(output_.string() + ".partial") {
  fs::create_directories(path_);
  std::FILE* file = std::fopen((path_ / "lock").c_str(), "we");
  if (file == nullptr) {
    refuse(path_);
  }
  lock_.reset(file, [](std::FILE* open) { std::ignore = std::fclose(open); });
  // Some clusters' file systems have no locks, which must not stop a run.
  if (flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(std::format("another bedpostx is at work in {}", path_.string()));
  }
  fs::remove_all(results());
  fs::create_directory(results());
}

void WorkFolder::swapIn(bool overwrite) {
  check(output_, overwrite);
  if (fs::exists(output_)) {
    // Not inside the work folder, where a later run would clear it if this one were killed now.
    std::string old = output_.string() + ".old-XXXXXX";
    if (mkdtemp(old.data()) == nullptr) {
      refuse(old);
    }
    fs::rename(output_, old);
    fs::rename(results(), output_);
    moveOthersFiles(old, output_);
  } else {
    fs::rename(results(), output_);
  }
  fs::remove_all(batches());
  fs::remove(path_ / "lock");
  lock_.reset();
  std::error_code notEmpty;
  fs::remove(path_, notEmpty);
}

}  // namespace voxloom::diffusion
