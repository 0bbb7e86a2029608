#include "framework/io/files.h"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "framework/data/packed.h"
#include "framework/data/text.h"
#include "framework/io/file_errors.h"
#include "framework/io/folders.h"
#include "framework/io/format_choice.h"
#include "framework/io/staging.h"
#include "framework/io/two_files.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

/// `write` gets an empty folder, and may add files that those point to.
void writeAllOrNone(const std::vector<fs::path>& files, bool overwrite,
                    const std::function<void(const fs::path&)>& write) {
  Staging staging(files, overwrite);
  write(staging.folder());
  staging.moveIntoPlace();
}

DataPtr read(const Registry& registry, const fs::path& path, std::string_view type, const ChoosePacking& choose,
             const Warn& warn) {
  const fs::path file = splitPart(path).first;
  if (!fs::is_regular_file(file) && !fs::is_directory(file)) {
    throw Error(fs::exists(path) ? "it is not a file" : "there is no such file");
  }
  const FileFormat* found = formatToRead(registry, file, type);
  if (found == nullptr) {
    return share(readFolder(registry, path, type, warn));
  }
  const FileFormat& format = *found;
  if (file != path && !format.hasParts) {
    throw Error(std::format("a {} file has no parts to name in brackets", format.name));
  }
  const bool packsItself = choose && format.readPacked;
  DataPtr data = packsItself ? format.readPacked(path, choose, warn) : format.read(path, warn);
  if (const auto* image = dataAs<Image>(data)) {
    const PackingPtr packing = choose && !packsItself ? choose(image->info()) : nullptr;
    const Image kept = packing == nullptr ? *image : packed(*image, packing);
    ImageInfo info = kept.info();
    info.source = file;
    return share(kept.describedAs(info));
  }
  return data;
}

void writeAs(const FileFormat& format, const Data& data, const fs::path& path, const Warn& warn) {
  noticingFullDisk([&] {
    if (data.type() == Image::typeName && !format.writesPacked) {
      format.write(unpacked(static_cast<const Image&>(data)), path, warn);
    } else {
      format.write(data, path, warn);
    }
  });
}

Warn withoutRepeats(Warn warn) {
  return [warn = std::move(warn), said = std::make_shared<std::set<std::string>>()](const std::string& message) {
    if (said->insert(message).second) {
      warn(message);
    }
  };
}

}  // namespace

std::pair<fs::path, std::string> splitPart(const fs::path& path) {
  const std::string name = path.filename().string();
  const std::size_t open = name.rfind('[');
  std::error_code missing;
  if (!name.ends_with(']') || open == std::string::npos || fs::exists(path, missing)) {
    return {path, ""};
  }
  return {path.parent_path() / name.substr(0, open), name.substr(open + 1, name.size() - open - 2)};
}

std::string stampOfOne(const fs::path& file) {
  std::error_code missing;
  return std::format("{} {};", fs::last_write_time(file, missing).time_since_epoch().count(),
                     fs::file_size(file, missing));
}

std::string stampOf(const fs::path& path) {
  const fs::path file = splitPart(path).first;
  std::error_code missing;
  std::string stamp = stampOfOne(file);
  for (const fs::directory_entry& entry : fs::directory_iterator(file, missing)) {
    stamp += entry.is_regular_file(missing) ? stampOfOne(entry.path()) : "";
  }
  if (const std::optional<fs::path> other = otherFileOf(file)) {
    stamp += stampOfOne(*other);
  }
  return stamp;
}

DataPtr readData(const Registry& registry, const fs::path& path, std::string_view type, const Warn& warn) {
  return naming("read", path, [&] { return read(registry, path, type, nullptr, naming(path, warn)); });
}

Image readPacked(const Registry& registry, const fs::path& path, const ChoosePacking& choose, const Warn& warn) {
  std::exception_ptr objection;
  const ChoosePacking noting = [&](const ImageInfo& info) {
    try {
      return choose(info);
    } catch (const Error&) {
      objection = std::current_exception();
      throw;
    }
  };
  try {
    return naming("read", path, [&] {
      const DataPtr data = read(registry, path, Image::typeName, noting, naming(path, warn));
      if (dataAs<Image>(data) == nullptr) {
        throw Error("it is not one image");
      }
      return *dataAs<Image>(data);
    });
  } catch (const Error&) {
    std::rethrow_exception(objection == nullptr ? std::current_exception() : objection);
  }
}

void writeTogether(const Registry& registry, const std::map<fs::path, DataPtr>& files, bool overwrite,
                   Observer& observer) {
  const auto names = std::views::keys(files);
  const Warn warn = [&](const std::string& message) { observer.onWarning(message); };
  naming("write into", fs::absolute(names.front()).parent_path(), [&] {
    writeAllOrNone({names.begin(), names.end()}, overwrite, [&](const fs::path& folder) {
      double done = 0;
      for (const auto& [path, data] : files) {
        writeAs(*matchFormat(registry, path, data->type(), true).format, *data, folder / path.filename(),
                naming(path, warn));
        observer.onProgress(++done / static_cast<double>(files.size()));
        if (observer.wantsCancel()) {
          throw Cancelled();
        }
      }
    });
  });
}

void writeWhole(const fs::path& path, bool overwrite, const std::function<void(const fs::path&)>& write) {
  naming("write", path,
         [&] { writeAllOrNone({path}, overwrite, [&](const fs::path& folder) { write(folder / path.filename()); }); });
}

void writeData(const Registry& registry, const Data& data, const fs::path& path, bool overwrite, const Warn& warn) {
  naming("write", path, [&] {
    const FileFormat& format = *matchFormat(registry, path, itemTypeOf(data), true).format;
    const auto* sequence = data.type() == Sequence::typeName ? static_cast<const Sequence*>(&data) : nullptr;
    const std::vector<fs::path> each =
        sequence == nullptr ? std::vector<fs::path>() : filesOfItems(path, sequence->layout());
    if (data.type() == Image::typeName) {
      warnOfDataInHeader(registry, static_cast<const Image&>(data).info().source, naming(path, warn));
    }
    const Warn warnOnce = withoutRepeats(naming(path, warn));
    writeAllOrNone(each.empty() ? std::vector{path} : each, overwrite, [&](const fs::path& folder) {
      for (Index index = 0; index < std::ssize(each); ++index) {
        writeAs(format, *sequence->item(index, warn), folder / each[index].filename(), warnOnce);
      }
      if (each.empty()) {
        const DataPtr whole = sequence == nullptr || format.holdsSequences ? nullptr : gathered(*sequence, warn);
        writeAs(format, whole == nullptr ? data : *whole, folder / path.filename(), warnOnce);
      }
    });
  });
}

void checkWritable(const Registry& registry, const fs::path& path, std::string_view type, bool overwrite) {
  naming("write", path, [&] {
    requireFree(path, overwrite);
    if (type != anyType) {
      matchFormat(registry, path, type, true);
    }
    fs::path folder = fs::absolute(path).parent_path();
    while (!fs::exists(folder)) {
      folder = folder.parent_path();
    }
    if (!fs::is_directory(folder) || access(folder.c_str(), W_OK | X_OK) != 0) {
      throw Error(std::format("{} is not a folder that may be written to", folder.string()));
    }
  });
}

std::optional<fs::path> findBeside(const Registry& registry, const InputPort& port, const Ports& inputs) {
  const fs::path source = inputs.contains(port.beside) ? inputs.info(port.beside).source : fs::path();
  std::vector<std::string> tried;
  if (!source.empty()) {
    const std::string stem = stemOf(registry, source);
    std::vector<fs::path> places;
    for (const FileFormat& format : registry.formats()) {
      if (format.type == port.type && format.placesBeside) {
        std::ranges::move(format.placesBeside(source, stem), std::back_inserter(places));
      }
    }
    // A file named after the image comes before one that serves its whole folder.
    std::ranges::stable_partition(places,
                                  [&](const fs::path& place) { return place.string().starts_with(stem + "."); });
    for (const fs::path& place : places) {
      if (fs::is_regular_file(place)) {
        return place;
      }
      tried.push_back(place.filename().string());
    }
  }
  if (port.optional) {
    return std::nullopt;
  }
  throw UsageError(std::format(
      "the input '{}' is missing{}. Name its file", port.name,
      tried.empty() ? "" : std::format(", and beside {} there is none of {}", source.string(), join(tried, ", "))));
}

}  // namespace voxloom
