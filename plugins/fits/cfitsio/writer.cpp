#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/gzip.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/fits/cfitsio/file.h"
#include "plugins/fits/cfitsio/placement.h"

namespace voxloom::fits {
namespace {

namespace fs = std::filesystem;

bool isCompressed(const fs::path& path) { return lowerCase(path.extension().string()) == ".gz"; }

void put(fitsfile* file, const ImageInfo& whole, const Image& given) {
  CpuExecutor cpu;
  const Image part = componentsAsVolumes(cpu, given);
  const auto* pixels = static_cast<const std::byte*>(part.readOnHost().data);
  const auto size = static_cast<Index>(sizeOf(whole.type));
  constexpr Index perPiece = 1 << 18;
  std::vector<std::byte> piece;  // CFITSIO may swap bytes in the array that it is given
  forEachPlane(part.info(), whole, [&](Index inPart, Index inWhole, Index count) {
    for (Index first = 0; first < count; first += perPiece) {
      piece.assign(pixels + (inPart + first) * size, pixels + (inPart + std::min(first + perPiece, count)) * size);
      call(fits_write_img, file, codesOf(whole.type).held, inWhole + first + 1, std::ssize(piece) / size, piece.data());
    }
  });
}

}  // namespace

PartWriter createFits(const ImageInfo& info, const fs::path& path, const Warn& warn) {
  if (isCompressed(path)) {
    return {};
  }
  std::vector<LONGLONG> sides(info.size.begin(), info.size.begin() + info.axes);
  if (info.components > 1) {
    warn("FITS has no components, so they are saved along a last axis");
    sides.resize(std::min(info.axes, 3));
    sides.push_back(info.volumes() * info.components);
  }
  fitsfile* made = nullptr;
  call(fits_create_diskfile, &made, fs::absolute(path).c_str());
  const auto file = std::make_shared<File>(made);
  call(fits_create_imgll, made, codesOf(info.type).stored, static_cast<int>(sides.size()), sides.data());
  // CFITSIO starts with two comments, which would pile up with each save.
  call(fits_delete_key, made, "COMMENT");
  call(fits_delete_key, made, "COMMENT");

  const auto kept = info.metadata.find(fitsCardsKey);
  const Cards cards(placementOf(info, warn).text() +
                    (kept == info.metadata.end() ? "" : std::any_cast<std::string>(kept->second)));
  for (std::size_t index = 0; index < cards.size(); ++index) {
    call(fits_write_record, made, cards[index].c_str());
  }
  return {.put = [file, info](const Image& part) { put(file->get(), info, part); },
          .finish = [file] { call(fits_close_file, file->release()); }};
}

void writeFits(const Image& image, const fs::path& path, const Warn& warn) {
  const fs::path plain = isCompressed(path) ? path.parent_path() / "plain" : path;
  const PartWriter writer = createFits(image.info(), plain, warn);
  writer.put(image);
  writer.finish();
  if (plain == path) {
    return;
  }
  std::vector<std::byte> bytes(fs::file_size(plain));
  ByteReader(plain).read(bytes);
  fs::remove(plain);
  writeBytes(path, {Piece(bytes)}, true);
}

}  // namespace voxloom::fits
