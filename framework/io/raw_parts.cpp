#include "framework/io/raw_parts.h"

#include <cerrno>
#include <format>
#include <fstream>

#include "framework/data/image_ops.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

/// Calls `visit(bytesIntoPart, bytesIntoFile, length)` for each slice of a part, whose components are volumes unless
/// the order is interleaved.
template <class Visit>
void forEachPlane(const ImageInfo& part, const ImageInfo& whole, RawOrder order, const Visit& visit) {
  if (part.size[0] != whole.size[0] || part.type != whole.type || !whole.region().covers(part.region())) {
    throw Error("a part does not fit into its file");
  }
  const Index rowBytes = part.size[0] * static_cast<Index>(part.pixelBytes());
  const Index length = rowBytes * part.size[1];
  for (Index plane = 0; plane < part.volumes() * part.size[2]; ++plane) {
    const Index volume = plane / part.size[2];
    const Index z = plane % part.size[2] + part.start[2] - whole.start[2];
    const Index inFile =
        order == RawOrder::ComponentsInSlices
            ? (volume % whole.volumes() * whole.size[2] + z) * whole.components + volume / whole.volumes()
            : volume * whole.size[2] + z;
    visit(plane * length, (inFile * whole.size[1] + part.start[1] - whole.start[1]) * rowBytes, length);
  }
}

void requireGood(const std::ios& file) {
  if (!file) {
    throw Error(std::generic_category().message(errno));
  }
}

}  // namespace

PartReader rawReader(const std::filesystem::path& path, std::uint64_t offset, const ImageInfo& whole) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  requireGood(*file);
  const std::string shortage =
      std::format("it is cut short: {} values of {} do not fit in it. Copy or download it again", whole.sizeText(),
                  nameOf(whole.type));
  const std::uint64_t bytes = std::filesystem::file_size(path);
  if (bytes < offset || std::cmp_less((bytes - offset) / whole.pixelBytes() / whole.volumes(), whole.voxels())) {
    throw Error(shortage);
  }
  return {
      .whole = whole.region(), .valuesPerVoxel = whole.components * whole.volumes(), .read = [=](const Region& region) {
        Image part(whole.withRegion(region));
        auto* const pixels = static_cast<char*>(part.writeOnHost());
        forEachPlane(part.info(), whole, RawOrder::Interleaved, [&](Index inPart, Index inFile, Index length) {
          if (!file->seekg(static_cast<Index>(offset) + inFile).read(pixels + inPart, length)) {
            throw Error(shortage);
          }
        });
        return part;
      }};
}

PartWriter rawWriter(const std::filesystem::path& path, std::uint64_t offset, const ImageInfo& whole, RawOrder order) {
  const auto file = std::make_shared<std::fstream>(path, std::ios::binary | std::ios::in | std::ios::out);
  requireGood(*file);
  return {.put =
              [=](const Image& given) {
                CpuExecutor cpu;
                const Image part = order == RawOrder::Interleaved ? given : componentsAsVolumes(cpu, given);
                const auto* pixels = static_cast<const char*>(part.readOnHost().data);
                forEachPlane(part.info(), whole, order, [&](Index inPart, Index inFile, Index length) {
                  requireGood(file->seekp(static_cast<Index>(offset) + inFile).write(pixels + inPart, length));
                });
              },
          .finish =
              [file] {
                file->close();
                requireGood(*file);
              }};
}

PartReader changing(PartReader reader, std::function<Image(const Image&)> change) {
  if (reader.read) {
    reader.read = [read = std::move(reader.read), change = std::move(change)](const Region& region) {
      return change(read(region));
    };
  }
  return reader;
}

PartWriter changing(PartWriter writer, std::function<Image(const Image&)> change) {
  writer.put = [put = std::move(writer.put), change = std::move(change)](const Image& part) { put(change(part)); };
  return writer;
}

}  // namespace voxloom
