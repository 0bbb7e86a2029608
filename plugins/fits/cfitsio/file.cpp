#include "plugins/fits/cfitsio/file.h"

#include <format>

#include "kernels/core/error.h"

namespace voxloom::fits {

void throwFor(int status) {
  std::array<char, FLEN_STATUS> text{};
  fits_get_errstatus(status, text.data());
  fits_clear_errmsg();
  const bool endsEarly = status == END_OF_FILE || status == READ_ERROR || status == NO_END;
  throw Error(std::format("{}CFITSIO says: {}", endsEarly ? "it is cut short, or is no FITS file. " : "", text.data()));
}

}  // namespace voxloom::fits

extern "C" [[gnu::visibility("default")]] void voxloomCompleteFormat(voxloom::FileFormat& format) {
  using namespace voxloom;
  format.read = [](const std::filesystem::path& path, const Warn& warn) { return share(fits::readFits(path, warn)); };
  format.write = [](const Data& data, const std::filesystem::path& path, const Warn& warn) {
    fits::writeFits(static_cast<const Image&>(data), path, warn);
  };
}
