#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/gzip.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/fits/cfitsio/file.h"
#include "plugins/fits/cfitsio/placement.h"

namespace voxloom::fits {
namespace {

namespace fs = std::filesystem;

void writePlain(const Image& given, const fs::path& path, const Warn& warn) {
  CpuExecutor cpu;
  const Image image = componentsAsVolumes(cpu, given);
  const ImageInfo& info = image.info();
  std::vector<LONGLONG> sides(info.size.begin(), info.size.begin() + info.axes);
  if (given.info().components > 1) {
    warn("FITS has no components, so they are saved along a last axis");
    sides.erase(sides.begin() + 2, sides.begin() + (given.info().axes == 2 ? 3 : 2));
  }
  fitsfile* made = nullptr;
  call(fits_create_diskfile, &made, fs::absolute(path).c_str());
  File file(made);
  call(fits_create_imgll, made, codesOf(info.type).stored, static_cast<int>(sides.size()), sides.data());
  // CFITSIO starts with two comments, which would pile up with each save.
  call(fits_delete_key, made, "COMMENT");
  call(fits_delete_key, made, "COMMENT");

  const auto kept = info.metadata.find(fitsCardsKey);
  const Cards cards(placementOf(given.info(), warn).text() +
                    (kept == info.metadata.end() ? "" : std::any_cast<std::string>(kept->second)));
  for (std::size_t index = 0; index < cards.size(); ++index) {
    call(fits_write_record, made, cards[index].c_str());
  }
  // CFITSIO may swap bytes in the array that it is given.
  const auto* pixels = static_cast<const std::byte*>(image.readOnHost().data);
  const auto size = static_cast<Index>(sizeOf(info.type));
  constexpr Index perPiece = 1 << 18;
  std::vector<std::byte> piece;
  for (Index first = 0; first < info.values(); first += perPiece) {
    piece.assign(pixels + first * size, pixels + std::min(first + perPiece, info.values()) * size);
    call(fits_write_img, made, codesOf(info.type).held, first + 1, std::ssize(piece) / size, piece.data());
  }
  call(fits_close_file, file.release());
}

}  // namespace

void writeFits(const Image& image, const fs::path& path, const Warn& warn) {
  if (lowerCase(path.extension().string()) != ".gz") {
    writePlain(image, path, warn);
    return;
  }
  const fs::path plain = path.parent_path() / "plain";
  writePlain(image, plain, warn);
  std::vector<std::byte> bytes(fs::file_size(plain));
  ByteReader(plain).read(bytes);
  fs::remove(plain);
  writeBytes(path, {Piece(bytes)}, true);
}

}  // namespace voxloom::fits
