#include "framework/io/staging.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <format>
#include <fstream>
#include <mutex>
#include <set>

#include "kernels/core/error.h"

namespace voxloom {

namespace fs = std::filesystem;

namespace {

/// A folder's name goes on with its machine, its process and six random letters.
constexpr std::string_view nameStart = ".voxloom-";
constexpr std::size_t nameLength = nameStart.size() + 8 + 8 + 6;

/// The same for processes that can see each other.
const std::string& nameStartHere() {
  static const std::string start = [] {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code unknown;
    boot += fs::read_symlink("/proc/self/ns/pid", unknown).string();
    return std::format("{}{:08x}", nameStart, static_cast<std::uint32_t>(std::hash<std::string>()(boot)));
  }();
  return start;
}

/// Those of processes on this machine that were killed outright.
void removeAbandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    const std::string name = entry.path().filename().string();
    pid_t process = 0;
    if (name.size() == nameLength && name.starts_with(nameStartHere())) {
      std::from_chars(&name[nameStartHere().size()], &name[nameStartHere().size() + 8], process, 16);
    }
    if (process > 0 && kill(process, 0) != 0 && errno == ESRCH) {
      fs::remove_all(entry.path(), ignored);
    }
  }
}

struct LiveFolders {
  std::mutex mutex;
  std::set<fs::path> paths;
  /// The folders around them that have been cleared of abandoned ones.
  std::set<fs::path> cleared;
};

/// Never destroyed, since threads may outlive main.
LiveFolders& live() {
  static auto* const folders = new LiveFolders;
  return *folders;
}

}  // namespace

std::string withoutStaging(std::string message) {
  for (std::size_t start = 0; (start = message.find(nameStartHere())) != std::string::npos;) {
    message.erase(start, nameLength + 1);
  }
  return message;
}

void requireFree(const fs::path& path, bool overwrite) {
  const fs::file_status status = fs::status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw Error(std::format("{} is a folder or a device; name a file", path.filename().string()));
  }
  if (!overwrite && fs::exists(fs::symlink_status(path))) {
    throw Error(std::format("{} exists already; --force replaces it", path.filename().string()));
  }
}

Staging::Staging(std::vector<fs::path> files, bool overwrite) : files_(std::move(files)), overwrite_(overwrite) {
  for (const fs::path& file : files_) {
    requireFree(file, overwrite);
  }
  const fs::path parent = fs::absolute(files_.front()).parent_path();
  fs::create_directories(parent);
  std::string pattern = (parent / std::format("{}{:08x}XXXXXX", nameStartHere(), getpid())).string();
  const std::scoped_lock lock(live().mutex);
  if (!parent.filename().string().starts_with(nameStart) && live().cleared.insert(parent).second) {
    removeAbandoned(parent);
  }
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error(std::generic_category().message(errno));
  }
  folder_ = pattern;
  live().paths.insert(folder_);
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  const std::scoped_lock lock(live().mutex);
  live().paths.erase(folder_);
}

void Staging::abandonAll() {
  live().mutex.lock();
  for (const fs::path& folder : live().paths) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
}

void Staging::moveIntoPlace() const {
  std::set<fs::path> named;
  std::ranges::transform(files_, std::inserter(named, named.end()), &fs::path::filename);
  const fs::path parent = folder_.parent_path();
  std::vector<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
    const auto replacesItsHeader = [&](const fs::path& file) {
      const fs::path plain = file.extension() == ".gz" ? file.stem() : file;
      return names.back().string().starts_with(plain.stem().string() + ".") && fs::exists(file);
    };
    if (!named.contains(names.back()) && fs::exists(parent / names.back()) &&
        std::ranges::none_of(files_, replacesItsHeader)) {
      throw Error(std::format("it needs the name {}, which a file of other data has", names.back().string()));
    }
    requireFree(parent / names.back(), overwrite_);
  }
  // A header that points to a data file goes last.
  std::ranges::sort(names, {}, [&](const fs::path& name) { return named.contains(name); });
  const std::scoped_lock lock(live().mutex);
  for (const fs::path& name : names) {
    fs::rename(folder_ / name, parent / name);
  }
}

}  // namespace voxloom
