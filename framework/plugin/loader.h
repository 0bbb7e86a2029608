#pragma once

#include <filesystem>
#include <vector>

#include "framework/plugin/registry.h"

namespace voxloom {

/// The folder that holds bin, lib and share, in an installed tree or a build.
std::filesystem::path installFolder();

std::filesystem::path usersPluginFolder();
std::filesystem::path builtInPluginFolder();

/// In order: the absolute folders on VOXLOOM_PLUGIN_PATH, the user's data folder, and the one beside the program.
/// The working folder is never searched.
std::vector<std::filesystem::path> pluginFolders();

/// An `extern "C"` function of a library that is opened only now, so that what it links costs no start its time.
/// `library` is relative to the folder of the plugin that holds `inPlugin`.
void* entryOfPart(const void* inPlugin, const std::filesystem::path& library, const char* name);

/// A format whose reader and writer lie in such a part, which defines `void voxloomCompleteFormat(FileFormat&)`.
FileFormat loadedOnFirstUse(const FileFormat& format, const void* inPlugin, const std::filesystem::path& library);

/// The first plugin of an id wins; one that cannot load is listed in the registry with its reason, and nothing is ever
/// unloaded.
void loadPlugin(Registry& registry, const std::filesystem::path& path);
/// Every *.so in the folders.
void loadPlugins(Registry& registry, const std::vector<std::filesystem::path>& folders);

}  // namespace voxloom
