#include "plugins/diffusion/work_folder.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <format>

#include "plugins/diffusion/bedpostx_files.h"
#include "plugins/diffusion/fsl_images.h"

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

/// Only a member of the group may give it, so that part may fail.
void copyAccess(const fs::path& from, const fs::path& to) {
  if (struct stat status{}; stat(from.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    std::ignore = chown(to.c_str(), static_cast<uid_t>(-1), status.st_gid);
    std::error_code ofAnotherUser;
    fs::permissions(to, fs::status(from).permissions() | fs::perms::owner_all, ofAnotherUser);
  }
}

}  // namespace

WorkFolder::WorkFolder(fs::path output, bool overwrite, bool writesNodifBrain)
    : output_(std::move(output)),
      path_(output_.string() + ".partial"),
      overwrite_(overwrite),
      writesNodifBrain_(writesNodifBrain) {
  check();
}

bool WorkFolder::isReplaced(const fs::path& name) const {
  return isOfBedpostx(name) || (writesNodifBrain_ && std::ranges::count(filesOfImage("nodif_brain"), name) > 0);
}

void WorkFolder::check() const {
  if (fs::exists(fs::symlink_status(output_)) && !fs::is_directory(output_)) {
    throw Error(std::format("{} is in the way: it is {}", output_.string(),
                            fs::exists(output_) ? "not a folder" : "a link to nothing"));
  }
  for (const fs::path& folder : {output_.parent_path(), output_}) {
    if (fs::exists(folder) && access(folder.c_str(), W_OK | X_OK) != 0) {
      refuse(output_);
    }
  }
  if (overwrite_ || !fs::exists(output_)) {
    return;
  }
  std::vector<fs::path> names = namesIn(output_);
  names.emplace(names.begin(), "xfms/eye.mat");
  for (const fs::path& name : names) {
    if (isReplaced(name) && fs::exists(output_ / name) && !fs::is_empty(output_ / name)) {
      throw Error(
          std::format("{} has results already, such as {}; --force replaces them", output_.string(), name.string()));
    }
  }
}

void WorkFolder::moveOthersFiles(const fs::path& old) const {
  std::vector<fs::path> names = namesIn(old);
  if (fs::is_symlink(old / "xfms") && fs::is_directory(old / "xfms")) {
    fs::copy_file(output_ / "xfms/eye.mat", old / "xfms/eye.mat", fs::copy_options::skip_existing);
    fs::remove_all(output_ / "xfms");
  } else if (fs::is_directory(old / "xfms")) {
    std::erase(names, "xfms");
    std::ranges::transform(namesIn(old / "xfms"), std::back_inserter(names),
                           [](const fs::path& name) { return "xfms" / name; });
  }
  for (const fs::path& name : names) {
    if (isReplaced(name)) {
      fs::remove_all(old / name);
    } else {
      fs::rename(old / name, output_ / name);
    }
  }
  fs::remove(old / "xfms");
  fs::remove(old);
}

void WorkFolder::open() {
  fs::create_directories(path_);
  copyAccess(output_, path_);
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
  copyAccess(output_, results());
}

void WorkFolder::swapIn() {
  check();
  if (fs::exists(output_)) {
    // Not inside the work folder, where a later run would clear it if this one were killed now.
    std::string old = output_.string() + ".old-XXXXXX";
    if (mkdtemp(old.data()) == nullptr) {
      refuse(old);
    }
    copyAccess(output_ / "xfms", results() / "xfms");
    fs::rename(output_, old);
    fs::rename(results(), output_);
    moveOthersFiles(old);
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
