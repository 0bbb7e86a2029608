#pragma once

#include <fitsio.h>

#include <algorithm>

#include "framework/data/parts.h"

namespace voxloom::fits {

[[noreturn]] void throwFor(int status);

/// Calls a CFITSIO function, whose last argument is its status, and throws if that is bad.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  int status = 0;
  function(arguments..., &status);
  if (status != 0) {
    throwFor(status);
  }
}

struct Close {
  void operator()(fitsfile* file) const {
    int ignored = 0;
    fits_close_file(file, &ignored);
  }
};
using File = std::unique_ptr<fitsfile, Close>;

/// CFITSIO's names for a pixel type, in a file and in memory.
struct TypeCodes {
  PixelType type;
  int stored;
  int held;
};

inline constexpr std::array<TypeCodes, 10> typeCodes{{{PixelType::UInt8, BYTE_IMG, TBYTE},
                                                      {PixelType::Int8, SBYTE_IMG, TSBYTE},
                                                      {PixelType::UInt16, USHORT_IMG, TUSHORT},
                                                      {PixelType::Int16, SHORT_IMG, TSHORT},
                                                      {PixelType::UInt32, ULONG_IMG, TUINT},
                                                      {PixelType::Int32, LONG_IMG, TINT},
                                                      {PixelType::UInt64, ULONGLONG_IMG, TULONGLONG},
                                                      {PixelType::Int64, LONGLONG_IMG, TLONGLONG},
                                                      {PixelType::Float32, FLOAT_IMG, TFLOAT},
                                                      {PixelType::Float64, DOUBLE_IMG, TDOUBLE}}};

inline const TypeCodes& codesOf(PixelType type) { return *std::ranges::find(typeCodes, type, &TypeCodes::type); }

/// Calls `visit(valuesIntoPart, valuesIntoWhole, count)` for each slice of a part of whole rows.
void forEachPlane(const ImageInfo& part, const ImageInfo& whole, const std::function<void(Index, Index, Index)>& visit);

PartReader openFits(const std::filesystem::path& path, const Warn& warn);
/// Empty for a name that ends in .gz.
PartWriter createFits(const ImageInfo& info, const std::filesystem::path& path, const Warn& warn);
void writeFits(const Image& image, const std::filesystem::path& path, const Warn& warn);

}  // namespace voxloom::fits
