#include "framework/plugin/loader.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <format>
#include <fstream>

#include "framework/data/parts.h"
#include "framework/data/text.h"
#include "framework/plugin/manifest.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

template <class T>
T readAt(std::ifstream& file, std::uint64_t offset) {
  T value{};
  if (!file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&value), sizeof value)) {
    throw Error("it is cut short, or is not a shared library");
  }
  return value;
}

/// Section headers end the file, so this also catches a cut-off copy, on which dlopen would die with SIGBUS.
Manifest readManifest(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw Error("it cannot be opened");
  }
  const auto header = readAt<Elf64_Ehdr>(file, 0);
  if (std::memcmp(std::data(header.e_ident), ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Error("it is not a 64-bit shared library");
  }
  const auto section = [&](std::uint64_t index) {
    return readAt<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const Elf64_Off names = section(header.e_shstrndx).sh_offset;
  constexpr auto wanted = std::to_array(VOXLOOM_MANIFEST_SECTION);
  for (std::uint64_t index = header.e_shnum; index-- > 0;) {
    const Elf64_Shdr candidate = section(index);
    if (readAt<std::array<char, wanted.size()>>(file, names + candidate.sh_name) == wanted) {
      return readAt<Manifest>(file, candidate.sh_offset);
    }
  }
  throw Error("it is not a Voxloom plugin: it does not use VOXLOOM_PLUGIN");
}

std::string textOf(const Manifest::Field& field) { return {field.begin(), std::ranges::find(field, '\0')}; }

void requireSameAbi(const Manifest& plugin) {
  constexpr Manifest host = manifestOfThisBuild("");
  const auto describe = [](const Manifest& manifest) {
    return std::format("Voxloom {} (ABI {}, {}, {})", textOf(manifest.version), textOf(manifest.abi),
                       textOf(manifest.runtime), textOf(manifest.cuda));
  };
  if (plugin.abi != host.abi || plugin.runtime != host.runtime || plugin.cuda != host.cuda) {
    throw Error(std::format("it was built for {}, but this is {}. Rebuild it against this version", describe(plugin),
                            describe(host)));
  }
}

void* entryOf(const fs::path& path, const char* name) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, name);
  if (entry == nullptr) {
    throw Error(dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps it per thread
  }
  return entry;
}

fs::path folderOf(const void* inLibrary) {
  Dl_info library{};
  dladdr(inLibrary, &library);
  return fs::canonical(library.dli_fname).parent_path();
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set one
  return value == nullptr ? "" : value;
}

}  // namespace

fs::path installFolder() { return folderOf(reinterpret_cast<void*>(&installFolder)).parent_path(); }

void* entryOfPart(const void* inPlugin, const fs::path& library, const char* name) {
  return entryOf(folderOf(inPlugin) / library, name);
}

FileFormat loadedOnFirstUse(const FileFormat& format, const void* inPlugin, const fs::path& library) {
  const auto completed = [format, path = folderOf(inPlugin) / library] {
    FileFormat whole = format;
    reinterpret_cast<void (*)(FileFormat&)>(entryOf(path, "voxloomCompleteFormat"))(whole);
    return whole;
  };
  FileFormat deferred = format;
  deferred.read = [completed](const fs::path& file, const Warn& warn) { return completed().read(file, warn); };
  deferred.write = [completed](const Data& data, const fs::path& file, const Warn& warn) {
    completed().write(data, file, warn);
  };
  deferred.openParts = [completed](const fs::path& file, const Warn& warn) {
    const auto open = completed().openParts;
    return open ? open(file, warn) : PartReader();
  };
  deferred.createParts = [completed](const ImageInfo& whole, const fs::path& file, const Warn& warn) {
    const auto create = completed().createParts;
    return create ? create(whole, file, warn) : PartWriter();
  };
  return deferred;
}

fs::path usersPluginFolder() {
  const fs::path dataHome = variable("XDG_DATA_HOME");
  return (dataHome.is_absolute() ? dataHome : fs::path(variable("HOME")) / ".local/share") / "voxloom/plugins";
}

fs::path builtInPluginFolder() { return installFolder() / VOXLOOM_PLUGIN_FOLDER; }

std::vector<fs::path> pluginFolders() {
  const std::string searchPath = variable("VOXLOOM_PLUGIN_PATH");
  const std::vector<std::string_view> listed = split(searchPath, ":");
  std::vector<fs::path> folders(listed.begin(), listed.end());
  folders.insert(folders.end(), {usersPluginFolder(), builtInPluginFolder()});
  std::erase_if(folders, [](const fs::path& folder) { return !folder.is_absolute(); });
  return folders;
}

void loadPlugin(Registry& registry, const fs::path& path) {
  PluginStatus status{.id = path.stem().string(), .file = path};
  try {
    const Manifest manifest = readManifest(path);
    status.id = textOf(manifest.id);
    if (const PluginStatus* first = registry.loaded(status.id)) {
      if (std::error_code ignored; fs::equivalent(first->file, path, ignored)) {
        return;
      }
      throw Error(std::format("a plugin of the same id came first: {}",
                              first->file.empty() ? "the built-in one" : first->file.string()));
    }
    requireSameAbi(manifest);
    Plugin plugin;
    reinterpret_cast<void (*)(Plugin&)>(entryOf(path, "voxloomDescribePlugin"))(plugin);
    registry.add(status.id, std::move(plugin), path);
    return;
  } catch (const std::exception& error) {
    status.problem = error.what();
  } catch (...) {
    status.problem = "it threw something that is not a std::exception";
  }
  registry.reject(std::move(status));
}

void loadPlugins(Registry& registry, const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    std::vector<fs::path> files;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
      if (entry.path().extension() == ".so") {
        files.push_back(entry.path());
      }
    }
    std::ranges::sort(files);
    for (const fs::path& file : files) {
      loadPlugin(registry, file);
    }
  }
}

}  // namespace voxloom
