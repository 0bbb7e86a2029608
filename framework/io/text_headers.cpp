#include "framework/io/text_headers.h"

#include <NrrdIO.h>

#include <cstring>
#include <format>
#include <fstream>

#include "framework/data/text.h"
#include "framework/io/raw_parts.h"
#include "framework/io/two_files.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

struct NrrdHeader {
  explicit NrrdHeader(const fs::path& path) {
    nrrdIoStateSet(state.get(), nrrdIoStateSkipData, 1);
    nrrdIoStateSet(state.get(), nrrdIoStateKeepNrrdDataFileOpen, 1);
    isRead = nrrdLoad(fields.get(), path.c_str(), state.get()) == 0;
    data.reset(isRead ? state->dataFile : nullptr);
  }

  std::unique_ptr<Nrrd, decltype(&nrrdNuke)> fields{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> state{nrrdIoStateNew(), nrrdIoStateNix};
  /// At the first pixel; null if they lie in several files.
  std::unique_ptr<std::FILE, decltype(&airFclose)> data{nullptr, airFclose};
  bool isRead = false;
};

}  // namespace

std::string unitOfNrrd(const fs::path& path) {
  const NrrdHeader header(path);
  return header.isRead && header.fields->spaceUnits[0] != nullptr ? header.fields->spaceUnits[0] : "";
}

PartReader openNrrdParts(const fs::path& path, const ImageInfo& whole) {
  const NrrdHeader header(path);
  const Nrrd& fields = *header.fields;
  if (header.data == nullptr || header.state->encoding != nrrdEncodingRaw ||
      (sizeOf(whole.type) > 1 && header.state->endian != airEndianLittle) ||
      std::cmp_not_equal(nrrdElementNumber(&fields), whole.values())) {
    return {};
  }
  std::array<unsigned, NRRD_DIM_MAX> ranges{};
  const bool areComponentsFirst = nrrdRangeAxesGet(&fields, ranges.data()) == 0 || ranges[0] == 0;
  const std::optional<fs::path> file = header.state->dataFNArr->len == 0 ? path : otherFileOf(path);
  if (!areComponentsFirst || !file || header.state->dataFNFormat != nullptr) {
    return {};
  }
  return rawReader(*file, std::ftell(header.data.get()), whole);
}

PartWriter createBehindTextHeader(const ImageInfo& whole, const fs::path& path,
                                  const std::function<void(const Image&)>& write) {
  Image corner(whole.withRegion({.start = whole.start, .size = {1, 1, 1}}));
  std::memset(corner.writeOnHost(), 0, corner.info().bytes());
  write(corner);
  const std::optional<fs::path> dataFile = otherFileOf(path);
  std::string header(fs::file_size(path) - (dataFile ? 0 : corner.info().bytes()), 0);
  std::ifstream(path, std::ios::binary).read(header.data(), std::ssize(header));

  // The sizes end their line, after NRRD's count of components.
  const std::size_t end = header.find('\n', std::min(header.find("\nsizes:"), header.find("\nDimSize")) + 1);
  const auto textOf = [&](const ImageInfo& info) {
    return join(std::span(info.size).first(info.axes), " ", [](Index length) { return std::to_string(length); });
  };
  header.replace(end - textOf(corner.info()).size(), textOf(corner.info()).size(), textOf(whole));
  writeTextFile(path, header);
  return rawWriter(dataFile.value_or(path), dataFile ? 0 : header.size(), whole);
}

}  // namespace voxloom
