#include "framework/io/tiff_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <format>

#include "kernels/core/error.h"

namespace voxloom {
namespace {

int remember(TIFF* /*file*/, void* problem, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 200> text{};
  std::ignore = std::vsnprintf(text.data(), text.size(), format, arguments);
  *static_cast<std::string*>(problem) = text.data();
  return 1;
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path, const char* mode) : isForWriting_(*mode == 'w') {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), remember, &problem_);
  file_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
  require(file_ != nullptr);
}

void TiffFile::require(bool condition) const {
  if (!condition || !problem_.empty()) {
    throw Error(isForWriting_
                    ? std::format("{} ({})", std::generic_category().message(errno), problem_)
                    : std::format("it is cut short, damaged or of a kind that libtiff does not read ({})", problem_));
  }
}

std::pair<const void*, std::size_t> TiffFile::rawArray(std::uint32_t tag, TIFFDataType type) const {
  const TIFFField* known = TIFFFindField(get(), tag, type);
  const void* values = nullptr;
  if (known == nullptr) {
    return {};
  }
  if (TIFFFieldPassCount(known) == 0) {
    const bool isText = type == TIFF_ASCII && TIFFGetField(get(), tag, &values) != 0;
    return {values, isText ? std::strlen(static_cast<const char*>(values)) : 0};
  }
  const auto counted = [&](auto count) -> std::pair<const void*, std::size_t> {
    TIFFGetField(get(), tag, &count, &values);
    return {values, count};
  };
  return TIFFFieldSetGetCountSize(known) == 2 ? counted(std::uint16_t{0}) : counted(std::uint32_t{0});
}

std::string TiffFile::text(std::uint32_t tag) const {
  const std::vector<char> letters = array<char>(tag, TIFF_ASCII);
  return {letters.begin(), std::ranges::find(letters, 0)};
}

void TiffFile::setRawArray(std::uint32_t tag, TIFFDataType type, const void* values, std::size_t count) {
  if (count == 0) {
    return;
  }
  if (TIFFFindField(get(), tag, type) == nullptr) {
    const TIFFFieldInfo info{tag, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1, 1, const_cast<char*>("")};
    TIFFMergeFieldInfo(get(), &info, 1);
  }
  const bool isCounted = TIFFFieldPassCount(TIFFFindField(get(), tag, type)) != 0;
  require((isCounted ? TIFFSetField(get(), tag, static_cast<std::uint32_t>(count), values)
                     : TIFFSetField(get(), tag, values)) != 0);
}

void TiffFile::setText(std::uint32_t tag, const std::string& text) {
  setRawArray(tag, TIFF_ASCII, text.c_str(), text.empty() ? 0 : text.size() + 1);
}

}  // namespace voxloom
