#pragma once

// Reading and writing any data through the registry's formats. Errors and warnings name the file.

#include <filesystem>

#include "framework/plugin/registry.h"

namespace voxloom {

/// `type` may be anyType, to go by the file's name alone. A folder gives a Sequence of its files.
DataPtr readData(const Registry& registry, const std::filesystem::path& path, std::string_view type, const Warn& warn);

/// An image, packed as `choose` says; see packed.h. What `choose` throws is passed on as it is.
Image readPacked(const Registry& registry, const std::filesystem::path& path, const ChoosePacking& choose,
                 const Warn& warn);

/// Files of one folder, of which all appear or none.
void writeTogether(const Registry& registry, const std::map<std::filesystem::path, DataPtr>& files, bool overwrite,
                   Observer& observer);

/// The file appears whole or not at all, and missing folders are made. If its name has {}, a Sequence gives a file for
/// each item, with the item's name or number in that place.
void writeData(const Registry& registry, const Data& data, const std::filesystem::path& path, bool overwrite,
               const Warn& warn);

/// The file and the part of a path such as image.fits[SCI]. A file that really has such a name comes first.
std::pair<std::filesystem::path, std::string> splitPart(const std::filesystem::path& path);

/// Text that changes when the file does, or its other half, or any file of the folder.
std::string stampOf(const std::filesystem::path& path);
std::string stampOfOne(const std::filesystem::path& file);

/// Throws what writeData would, as far as that can be known before the data exist.
void checkWritable(const Registry& registry, const std::filesystem::path& path, std::string_view type, bool overwrite);

/// Calls `write` with a path of the same name in an empty folder, then moves all that it wrote next to `path`.
void writeWhole(const std::filesystem::path& path, bool overwrite,
                const std::function<void(const std::filesystem::path&)>& write);

/// The file beside another input's that serves for a port declared with `beside`. Nothing if there is none and the
/// port is optional.
std::optional<std::filesystem::path> findBeside(const Registry& registry, const InputPort& port, const Ports& inputs);

}  // namespace voxloom
