#include "framework/io/in_parts.h"

#include "framework/data/image_ops.h"
#include "framework/io/file_errors.h"
#include "framework/io/files.h"
#include "framework/io/format_choice.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {

namespace fs = std::filesystem;

PartReader openParts(const Registry& registry, const fs::path& path, std::string_view type, const Warn& warn) {
  const FileFormat* format = findFormat(registry, path, type, false).format;
  std::error_code unusable;
  if (format == nullptr || !format->openParts || !fs::is_regular_file(path, unusable)) {
    return {};
  }
  PartReader reader = naming("read", path, [&] { return format->openParts(path, naming(path, warn)); });
  if (reader.read) {
    reader.read = [path, read = std::move(reader.read)](const Region& region) {
      const Image part = naming("read", path, [&] { return read(region); });
      ImageInfo info = part.info();
      info.source = path;
      return part.describedAs(info);
    };
  }
  return reader;
}

PartWriter createParts(const Registry& registry, const ImageInfo& whole, const fs::path& path, bool overwrite,
                       const Warn& warn) {
  const auto writing = [path](const auto& action) { naming("write", path, [&] { noticingFullDisk(action); }); };
  std::shared_ptr<Staging> staging;
  PartWriter writer;
  writing([&] {
    if (const FileFormat& format = *matchFormat(registry, path, Image::typeName, true).format; format.createParts) {
      staging = std::make_shared<Staging>(std::vector{path}, overwrite);
      writer = format.createParts(whole, staging->folder() / path.filename(), naming(path, warn));
    }
  });
  if (!writer.put) {
    Image joined(whole);
    naming("write", path, [&] { joined.writeOnHost(); });
    return {.put =
                [joined](const Image& part) mutable {
                  CpuExecutor cpu;
                  place(cpu, part, joined);
                },
            .finish = [=, &registry] { writeData(registry, joined, path, overwrite, warn); }};
  }
  warnOfDataInHeader(registry, whole.source, naming(path, warn));
  return {.put = [=](const Image& part) { writing([&] { writer.put(part); }); },
          .finish =
              [=] {
                writing(writer.finish);
                naming("write", path, [&] { staging->moveIntoPlace(); });
              }};
}

}  // namespace voxloom
