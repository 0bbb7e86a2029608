#pragma once

#include <tiffio.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace voxloom {

/// A file that is open in libtiff, at one of its pages.
class TiffFile {
 public:
  /// The mode is libtiff's.
  TiffFile(const std::filesystem::path& path, const char* mode);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  [[nodiscard]] TIFF* get() const { return file_.get(); }

  /// Throws, with libtiff's reason, unless the condition holds and libtiff has met no error.
  void require(bool condition) const;

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  /// For tags that libtiff may not know. Empty if the page has none of that type.
  template <class T>
  [[nodiscard]] std::vector<T> array(std::uint32_t tag, TIFFDataType type) const {
    const auto [values, count] = rawArray(tag, type);
    return {static_cast<const T*>(values), static_cast<const T*>(values) + count};
  }
  [[nodiscard]] std::string text(std::uint32_t tag) const;

  template <class T>
  void setArray(std::uint32_t tag, TIFFDataType type, const std::vector<T>& values) {
    setRawArray(tag, type, values.data(), values.size());
  }
  void setText(std::uint32_t tag, const std::string& text);

 private:
  [[nodiscard]] std::pair<const void*, std::size_t> rawArray(std::uint32_t tag, TIFFDataType type) const;
  void setRawArray(std::uint32_t tag, TIFFDataType type, const void* values, std::size_t count);

  bool isForWriting_;
  std::string problem_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> file_{nullptr, TIFFClose};
};

}  // namespace voxloom
