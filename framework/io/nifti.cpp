#include <nifti1_io.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "framework/data/image_ops.h"
#include "framework/data/packed.h"
#include "framework/io/formats.h"
#include "framework/io/gzip.h"
#include "framework/io/losses.h"
#include "framework/io/nifti_geometry.h"
#include "framework/io/raw_parts.h"
#include "framework/io/two_files.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

constexpr int headerBytes = sizeof(nifti_1_header);
constexpr int secondVersionHeaderBytes = 540;
/// In the order of PixelType.
constexpr std::array<short, 10> datatypes{DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                                          DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};

struct Header {
  nifti_1_header fields;
  bool swapped;
};

Header readHeader(ByteReader& reader) {
  Header header{};
  reader.read(std::as_writable_bytes(std::span(&header.fields, 1)));
  const int stated = header.fields.sizeof_hdr;
  header.swapped = stated != headerBytes;
  if (header.swapped) {
    swap_nifti_header(&header.fields, 1);
  }
  if (stated == secondVersionHeaderBytes || header.fields.sizeof_hdr == secondVersionHeaderBytes) {
    throw Error("it is NIfTI-2, which is not supported; convert it to NIfTI-1 or NRRD");
  }
  if (header.fields.sizeof_hdr != headerBytes || NIFTI_VERSION(header.fields) != 1) {
    throw Error("it is not a NIfTI-1 file");
  }
  return header;
}

/// The fifth axis is counted into the fourth, as it lies in the file.
ImageInfo layoutOf(const nifti_1_header& header) {
  const int rank = header.dim[0];
  if (rank < 1 || rank > 7 || std::any_of(&header.dim[1], &header.dim[1] + rank, [](short n) { return n < 1; })) {
    throw Error("its header gives no valid size");
  }
  const auto length = [&](int axis) -> Index { return axis <= rank ? header.dim[axis] : 1; };
  if (length(6) * length(7) > 1) {
    throw Error("it has more than five axes");
  }
  ImageInfo info{.axes = length(4) > 1 ? 4 : std::clamp(rank, 2, 3),
                 .size = {length(1), length(2), length(3), length(4) * length(5)}};
  if (header.datatype == DT_RGB24 || header.datatype == DT_RGBA32) {
    info.type = PixelType::UInt8;
    info.components = header.datatype == DT_RGB24 ? 3 : 4;
    info.display = Display::Colour;
  } else if (const auto* found = std::ranges::find(datatypes, header.datatype); found != datatypes.end()) {
    info.type = static_cast<PixelType>(found - datatypes.begin());
  } else {
    throw Error(std::format("its pixel type, {}, is not supported", nifti_datatype_string(header.datatype)));
  }
  return info;
}

Image scaled(CpuExecutor& cpu, const Image& stored, double slope, double intercept) {
  if (slope == 0 || !std::isfinite(slope + intercept) || (slope == 1 && intercept == 0) ||
      stored.info().components > 1) {
    return stored;
  }
  const auto scaleAs = [&]<class T>(T) {
    Image image = converted(cpu, stored, pixelTypeOf<T>());
    const std::span<T> values = image.writeOnHost<T>();
    cpu.parallelFor(std::ssize(values), 1 << 18, [&](Index begin, Index end) {
      for (T& value : values.subspan(begin, end - begin)) {
        value = static_cast<T>(value * slope + intercept);
      }
    });
    return image;
  };
  const bool fitsFloat = sizeOf(stored.info().type) <= 2 || stored.info().type == PixelType::Float32;
  return fitsFloat ? scaleAs(float{}) : scaleAs(double{});
}

Image withFifthAxisAsComponents(CpuExecutor& cpu, const Image& image, int length) {
  // Seen as one tall volume for each component, it is an ordinary move of the fourth axis.
  ImageInfo tall = image.info();
  tall.size = {tall.size[0], tall.size[1], tall.size[2] * tall.size[3] / length, length};
  ImageInfo result = image.info();
  result.components *= length;
  result.size[3] /= length;
  return volumesAsComponents(cpu, image.describedAs(tall)).describedAs(result);
}

Image inOurByteOrder(const Header& header, Image image) {
  if (const std::size_t bytes = sizeOf(image.info().type); header.swapped && bytes > 1) {
    nifti_swap_Nbytes(image.info().values(), static_cast<int>(bytes), image.writeOnHost());
  }
  return image;
}

/// Before that, it is as it lies in the file.
Image finished(const Header& header, const Image& stored) {
  CpuExecutor cpu;
  const Image image = scaled(cpu, inOurByteOrder(header, stored), header.fields.scl_slope, header.fields.scl_inter);
  return header.fields.dim[0] >= 5 ? withFifthAxisAsComponents(cpu, image, header.fields.dim[5]) : image;
}

Image readVoxels(ByteReader& reader, const Header& header, const ImageInfo& info, double position,
                 const PackingPtr& packing) {
  const double offset = std::max<double>(header.fields.vox_offset, position);
  const double claimed = static_cast<double>(info.voxels()) *
                         static_cast<double>(info.volumes() * info.components * static_cast<Index>(sizeOf(info.type)));
  if (!(offset + claimed <= reader.mostBytes())) {
    throw Error(std::format("it is cut short: {} values of {} do not fit in it. Copy or download it again",
                            info.sizeText(), nameOf(info.type)));
  }
  reader.skip(static_cast<std::size_t>(offset - position));
  Image image(packing == nullptr ? info : packed(info, packing));
  auto* pixels = static_cast<std::byte*>(image.writeOnHost());
  if (const std::size_t pixelBytes = info.pixelBytes(); packing == nullptr) {
    reader.read({pixels, info.bytes()});
  } else if (!packing->voxels().empty()) {
    reader.readFromEach(
        info.volumes(), info.voxels() * pixelBytes, packing->voxels().front() * pixelBytes,
        (packing->voxels().back() + 1) * pixelBytes,
        [&](std::span<const std::byte> part, std::size_t at) { packing->pack(part, at, pixelBytes, pixels); });
  }
  reader.finish();
  return image;
}

DataPtr readPackedNifti(const fs::path& path, const ChoosePacking& choose, const Warn& warn) {
  const NiftiNames names(path);
  for (const fs::path& half : {names.header, names.pixels}) {
    if (!fs::exists(half)) {
      throw Error(std::format("its other half, {}, is missing", half.filename().string()));
    }
  }
  std::optional<ByteReader> reader(names.header);
  const Header header = readHeader(*reader);
  ImageInfo info = layoutOf(header.fields);
  readNiftiGeometry(header.fields, info, warn);
  if (names.isPair()) {
    reader.emplace(names.pixels);
  } else {
    reader->skip(4);
  }
  return share(finished(header, readVoxels(*reader, header, info, names.isPair() ? 0 : headerBytes + 4,
                                           choose ? choose(info) : nullptr)));
}

PartReader openNiftiParts(const fs::path& path, const Warn& warn) {
  const NiftiNames names(path);
  if (!fs::exists(names.header) || !fs::exists(names.pixels) || isGzip(names.pixels)) {
    return {};
  }
  ByteReader reader(names.header);
  const Header header = readHeader(reader);
  ImageInfo info = layoutOf(header.fields);
  readNiftiGeometry(header.fields, info, warn);
  const double offset = std::max<double>(header.fields.vox_offset, names.isPair() ? 0 : headerBytes + 4);
  return changing(rawReader(names.pixels, static_cast<std::uint64_t>(offset < 0x1p60 ? offset : 0x1p60), info),
                  [header](const Image& stored) { return finished(header, stored); });
}

Piece pixelsOf(const Image& image) {
  const auto* pixels = static_cast<const std::byte*>(image.readOnHost().data);
  const PackingPtr packing = packingOf(image.info());
  if (packing == nullptr) {
    return Piece({pixels, image.info().bytes()});
  }
  return {unpacked(image.info()).bytes(),
          [=, pixelBytes = image.info().pixelBytes()](std::size_t offset, std::span<std::byte> part) {
            packing->unpack(pixels, pixelBytes, offset, part);
          }};
}

nifti_1_header headerFor(const ImageInfo& info, const NiftiNames& names, const Warn& warn) {
  warnOfLosses(info, "NIfTI", {.unit = info.geometry.unit == "m" || info.geometry.unit == "um"}, warn);
  const bool packedColour = info.display == Display::Colour && info.type == PixelType::UInt8 &&
                            (info.components == 3 || info.components == 4);
  const bool hasFifthAxis = info.components > 1 && !packedColour;
  if (std::max<Index>(std::ranges::max(info.size), info.components) > std::numeric_limits<short>::max()) {
    throw Error(
        std::format("NIfTI-1 holds at most 32767 pixels along an axis, and this is {}; use .nrrd", info.sizeText()));
  }

  nifti_1_header header{};
  header.sizeof_hdr = headerBytes;
  std::ranges::copy(names.isPair() ? "ni1" : "n+1", std::begin(header.magic));
  header.vox_offset = names.isPair() ? 0 : headerBytes + 4;
  header.scl_slope = 1;
  std::ranges::fill(header.dim, 1);
  std::ranges::fill(header.pixdim, 1.F);
  header.dim[0] = static_cast<short>(hasFifthAxis ? 5 : info.axes);
  std::ranges::copy(info.size, &header.dim[1]);
  header.datatype = datatypes.at(static_cast<std::size_t>(info.type));
  header.bitpix = static_cast<short>(8 * sizeOf(info.type) * (packedColour ? info.components : 1));
  if (packedColour) {
    header.datatype = info.components == 3 ? DT_RGB24 : DT_RGBA32;
  } else if (hasFifthAxis) {
    header.dim[5] = static_cast<short>(info.components);
    header.intent_code = NIFTI_INTENT_VECTOR;
  }
  writeNiftiGeometry(info, header);
  return header;
}

/// Returns where the pixels begin in their file.
std::uint64_t writeFiles(const nifti_1_header& header, const NiftiNames& names, const Piece& pixels) {
  constexpr std::array<std::byte, 4> noExtensions{};
  std::vector pieces{Piece(std::as_bytes(std::span(&header, 1))), Piece(noExtensions)};
  if (names.isPair()) {
    writeBytes(names.header, std::exchange(pieces, {}), names.isCompressed());
  }
  pieces.push_back(pixels);
  writeBytes(names.pixels, pieces, names.isCompressed());
  return static_cast<std::uint64_t>(header.vox_offset);
}

void writeNifti(const Data& data, const fs::path& path, const Warn& warn) {
  const auto& image = static_cast<const Image&>(data);
  const NiftiNames names(path);
  const nifti_1_header header = headerFor(unpacked(image.info()), names, warn);
  CpuExecutor cpu;
  const Image stored = header.dim[0] == 5 ? componentsAsVolumes(cpu, image) : image;
  writeFiles(header, names, pixelsOf(stored));
}

PartWriter createNiftiParts(const ImageInfo& whole, const fs::path& path, const Warn& warn) {
  const NiftiNames names(path);
  if (names.isCompressed()) {
    return {};
  }
  const nifti_1_header header = headerFor(whole, names, warn);
  return rawWriter(names.pixels, writeFiles(header, names, Piece(std::span<const std::byte>())), whole,
                   header.dim[0] == 5 ? RawOrder::ComponentsLast : RawOrder::Interleaved);
}

}  // namespace

std::vector<FileFormat> niftiFormats() {
  const auto format = [](std::string name, std::vector<std::string> endings) {
    return FileFormat{.name = std::move(name),
                      .type = std::string(Image::typeName),
                      .endings = std::move(endings),
                      .writesPacked = true,
                      .read = [](const fs::path& path, const Warn& warn) { return readPackedNifti(path, {}, warn); },
                      .readPacked = readPackedNifti,
                      .write = writeNifti,
                      .openParts = openNiftiParts,
                      .createParts = createNiftiParts};
  };
  return {format("NIfTI", {".nii", ".nii.gz"}), format("NIfTI pair", {".hdr", ".img", ".hdr.gz", ".img.gz"})};
}

}  // namespace voxloom
