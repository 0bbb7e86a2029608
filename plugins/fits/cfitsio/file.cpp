#include "plugins/fits/cfitsio/file.h"

#include <format>

#include "framework/io/gzip.h"
#include "kernels/core/error.h"

namespace voxloom::fits {

void throwFor(int status) {
  std::array<char, FLEN_STATUS> text{};
  fits_get_errstatus(status, text.data());
  fits_clear_errmsg();
  const bool endsEarly = status == END_OF_FILE || status == READ_ERROR || status == NO_END;
  throw Error(std::format("{}CFITSIO says: {}", endsEarly ? "it is cut short, or is no FITS file. " : "", text.data()));
}

void forEachPlane(const ImageInfo& part, const ImageInfo& whole,
                  const std::function<void(Index, Index, Index)>& visit) {
  const Index count = part.size[0] * part.size[1];
  for (Index plane = 0; plane < part.size[2] * part.volumes(); ++plane) {
    const Index slice = plane / part.size[2] * whole.size[2] + plane % part.size[2] + part.start[2] - whole.start[2];
    visit(plane * count, (slice * whole.size[1] + part.start[1] - whole.start[1]) * whole.size[0], count);
  }
}

}  // namespace voxloom::fits

extern "C" [[gnu::visibility("default")]] void voxloomCompleteFormat(voxloom::FileFormat& format) {
  using namespace voxloom;
  format.read = [](const std::filesystem::path& path, const Warn& warn) {
    const PartReader reader = fits::openFits(path, warn);
    return share(reader.read(reader.whole));
  };
  format.openParts = [](const std::filesystem::path& path, const Warn& warn) {
    return isGzip(path) ? PartReader() : fits::openFits(path, warn);
  };
  format.createParts = fits::createFits;
  format.write = [](const Data& data, const std::filesystem::path& path, const Warn& warn) {
    fits::writeFits(static_cast<const Image&>(data), path, warn);
  };
}
