// NumPy's .npy, with the axes [z,] y, x [, channel].

#include <algorithm>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/formats.h"
#include "framework/io/gzip.h"
#include "framework/io/losses.h"
#include "framework/io/npy_axes.h"
#include "framework/io/raw_parts.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "\x93NUMPY";
/// In the order of PixelType.
constexpr std::array<std::string_view, 10> typeCodes{"u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"};

/// Also gives where the pixels begin.
std::pair<std::string, std::size_t> readHeader(ByteReader& reader) {
  std::array<char, 8> start{};
  reader.read(std::as_writable_bytes(std::span(start)));
  if (std::string_view(start.data(), magic.size()) != magic) {
    throw Error("it is not a NumPy array");
  }
  std::uint32_t length = 0;
  const std::size_t lengthBytes = start[6] == 1 ? 2 : 4;
  reader.read(std::as_writable_bytes(std::span(&length, 1)).first(lengthBytes));
  if (length > 1 << 16) {
    throw Error("its header is too long for an array of numbers");
  }
  std::string header(length, ' ');
  reader.read(std::as_writable_bytes(std::span(header)));
  return {header, start.size() + lengthBytes + length};
}

/// What follows the key in the header's dictionary.
std::string_view valueOf(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

/// z, y, x and channels.
std::array<Index, 4> shapeIn(std::string_view header) {
  const std::string_view tuple = valueOf(header, "shape");
  std::vector<Index> shape;
  double values = 1;
  for (const std::string_view field : split(tuple.substr(0, tuple.find(')')), "(, L")) {
    const double length = parseNumber(field).value_or(0);
    values *= length;
    if (!(length >= 1 && values < 0x1p48)) {
      throw Error("it is empty, or its header gives no valid shape");
    }
    shape.push_back(static_cast<Index>(length));
  }
  if (!axesOfArray(shape).ends_with('c')) {
    shape.push_back(1);
  }
  std::array<Index, 4> padded{1, 1, 1, 1};
  std::ranges::copy_backward(shape, padded.end());
  return padded;
}

Image transposed(const Image& image) {
  const auto& [x, y, z, volumes] = image.info().size;
  const Index channels = image.info().components;
  Image result(image.info());
  CpuExecutor().run(CopyBlock{.input = image.readOnHost().data,
                              .inputStrides = {z * y * x, z * y, z, 1, 0},
                              .output = result.writeOnHost(),
                              .outputStrides = {1, channels, channels * x, channels * x * y, 0},
                              .size = {channels, x, y, z, 1},
                              .type = image.info().type});
  return result;
}

Image fromHalves(const Image& halves) {
  Image result(halves.info().withType(PixelType::Float32));
  std::ranges::transform(halves.readOnHost<std::uint16_t>(), result.writeOnHost<float>().begin(),
                         [](std::uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); });
  return result;
}

struct Array {
  /// Of the pixels as they lie in the file.
  ImageInfo info;
  std::string code;
  bool isBigEndian;
  bool isFortran;
  std::size_t offset;

  [[nodiscard]] Image finished(Image image) const {
    const std::span bytes(static_cast<std::byte*>(image.writeOnHost()), image.info().bytes());
    for (std::size_t first = 0; isBigEndian && first < bytes.size(); first += sizeOf(info.type)) {
      std::ranges::reverse(bytes.subspan(first, sizeOf(info.type)));
    }
    if (code == "b1") {
      std::ranges::replace(bytes, std::byte{1}, std::byte{255});
      image = image.describedAs(image.info().shownAs(Display::Mask));
    }
    image = isFortran ? transposed(image) : image;
    return code == "f2" ? fromHalves(image) : image;
  }
};

Array arrayIn(ByteReader& reader) {
  const auto [header, offset] = readHeader(reader);
  const std::string_view descriptor = valueOf(header, "descr");
  const std::string_view code = descriptor.size() > 4 && descriptor[4] == descriptor[0] ? descriptor.substr(2, 2) : "";
  const auto* found = std::ranges::find(typeCodes, code == "f2" ? "u2" : code);
  if (found == typeCodes.end() && code != "b1") {
    throw Error(std::format("its type, {}, is not one of real numbers",
                            descriptor.substr(0, std::min<std::size_t>(descriptor.find(','), 40))));
  }
  const auto [z, y, x, channels] = shapeIn(header);
  const ImageInfo info{.type = code == "b1" ? PixelType::UInt8 : static_cast<PixelType>(found - typeCodes.begin()),
                       .components = static_cast<int>(channels),
                       .axes = z > 1 ? 3 : 2,
                       .size = {x, y, z, 1},
                       .display = displayOfArray(channels)};
  if (static_cast<double>(info.bytes()) > reader.mostBytes()) {
    throw Error(std::format("it is cut short: {} values do not fit in it. Copy or download it again", info.sizeText()));
  }
  return {info, std::string(code), descriptor[1] == '>', valueOf(header, "fortran_order").starts_with("True"), offset};
}

DataPtr readNpy(const fs::path& path, const Warn& /*warn*/) {
  ByteReader reader(path);
  const Array array = arrayIn(reader);
  Image image(array.info);
  reader.read({static_cast<std::byte*>(image.writeOnHost()), array.info.bytes()});
  return share(array.finished(image));
}

PartReader openNpyParts(const fs::path& path, const Warn& /*warn*/) {
  ByteReader reader(path);
  const Array array = arrayIn(reader);
  if (array.isFortran || isGzip(path)) {
    return {};
  }
  return changing(rawReader(path, array.offset, array.info),
                  [array](const Image& part) { return array.finished(part); });
}

PartWriter createNpyParts(const ImageInfo& whole, const fs::path& path, const Warn& warn) {
  if (whole.volumes() > 1 && whole.components > 1) {
    throw Error("an array has one axis for volumes or for channels, and this has both; use .nrrd");
  }
  warnOfLosses(whole, "NumPy", noGeometry, warn);
  ImageInfo info = whole;
  info.components *= static_cast<int>(std::exchange(info.size[3], 1));
  // An axis of length 1 stays where leaving it out would make the array read as another shape.
  const bool hasChannels = info.components > 1 || (info.size[2] > 1 && info.size[0] <= mostChannelsOfPicture);
  const bool hasSlices = info.size[2] > 1 || info.components > mostChannelsOfPicture;
  std::string header =
      std::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}, {}{}), }}",
                  typeCodes.at(static_cast<std::size_t>(info.type)), hasSlices ? std::format("{}, ", info.size[2]) : "",
                  info.size[1], info.size[0], hasChannels ? std::format(", {}", info.components) : "");
  header = std::format("{}\x01{:c}{:c}{:c}{:<117}\n", magic, 0, 118, 0, header);
  writeTextFile(path, header);
  return changing(rawWriter(path, header.size(), info), [](const Image& part) {
    CpuExecutor cpu;
    return volumesAsComponents(cpu, part);
  });
}

void writeNpy(const Data& data, const fs::path& path, const Warn& warn) {
  const auto& image = static_cast<const Image&>(data);
  const PartWriter writer = createNpyParts(image.info(), path, warn);
  writer.put(image);
  writer.finish();
}

}  // namespace

FileFormat npyFormat() {
  return {.name = "NumPy",
          .type = std::string(Image::typeName),
          .endings = {".npy"},
          .read = readNpy,
          .write = writeNpy,
          .openParts = openNpyParts,
          .createParts = createNpyParts};
}

}  // namespace voxloom
