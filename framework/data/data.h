#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace voxloom {

class Packing;
struct ImageInfo;
struct PartReader;
struct PartWriter;

/// Names and values, in the order in which `voxloom info` shows them.
using Summary = std::vector<std::pair<std::string, std::string>>;

/// Anything that flows between filters. It is never changed once a filter has returned it.
class Data {
 public:
  Data() = default;
  Data(const Data&) = default;
  Data(Data&&) = default;
  Data& operator=(const Data&) = default;
  Data& operator=(Data&&) = default;
  virtual ~Data() = default;

  [[nodiscard]] virtual std::string_view type() const = 0;
  [[nodiscard]] virtual Summary summary() const = 0;
};

using DataPtr = std::shared_ptr<const Data>;

/// The base of a data type, which names itself in `static constexpr std::string_view typeName`. Types are told apart
/// by that name, since C++ type identity does not reliably cross libraries.
template <class Self>
class DataOf : public Data {
 public:
  [[nodiscard]] std::string_view type() const final { return Self::typeName; }

 private:
  DataOf() = default;
  friend Self;
};

/// Null if the data is of another type.
template <class T>
const T* dataAs(const DataPtr& data) {
  return data != nullptr && data->type() == T::typeName ? static_cast<const T*>(data.get()) : nullptr;
}

template <class T>
DataPtr share(T data) {
  return std::make_shared<const T>(std::move(data));
}

using Warn = std::function<void(const std::string&)>;

/// Sees an image's header before its pixels are read, and gives the voxels to keep, or null for all.
using ChoosePacking = std::function<std::shared_ptr<const Packing>(const ImageInfo&)>;

/// How one data type is stored in one kind of file. Errors need not name the file; the caller adds that.
struct FileFormat {
  std::string name;
  std::string type;
  /// Lower-case endings of the file's name, such as ".nii.gz".
  std::vector<std::string> endings;
  /// Whether a port of this type reads it under any other name too, and writes it to .txt or no ending.
  bool takesAnyName = false;
  /// Whether it reads a Sequence of that type, and writes one as well as a single item.
  bool holdsSequences = false;
  /// Whether a path may name a part of a file, as in image.fits[SCI]. `read` then gets it like that.
  bool hasParts = false;
  /// Whether it is a folder of files, which a port of this type then reads under any name.
  bool isFolder = false;
  /// Whether `write` takes packed images too; see packed.h.
  bool writesPacked = false;
  /// Whether a folder, or a file whose name says nothing, is of this format by what it holds.
  std::function<bool(const std::filesystem::path&)> recognises;
  std::function<DataPtr(const std::filesystem::path&, const Warn&)> read;
  /// For a format that can read a packed image without holding the whole one.
  std::function<DataPtr(const std::filesystem::path&, const ChoosePacking&, const Warn&)> readPacked;
  /// It writes into an empty folder, and all that it leaves there is moved into place.
  std::function<void(const Data&, const std::filesystem::path&, const Warn&)> write;
  /// For images that need never be whole in memory; see parts.h. These give an empty result for a file that does not
  /// allow it, such as a compressed one.
  std::function<PartReader(const std::filesystem::path&, const Warn&)> openParts;
  std::function<PartWriter(const ImageInfo& whole, const std::filesystem::path&, const Warn&)> createParts;
  /// Where such a file may lie beside an image file, best first. `stem` is the image's path without its ending.
  std::function<std::vector<std::filesystem::path>(const std::filesystem::path& image,
                                                   const std::filesystem::path& stem)>
      placesBeside;
};

}  // namespace voxloom
