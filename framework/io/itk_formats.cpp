// Each ImageIO class is made by name. ITK's factories would load every format, HDF5 and DICOM included, at start.

#include <itkBMPImageIO.h>
#include <itkJPEGImageIO.h>
#include <itkMRCImageIO.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>
#include <itkVTKImageIO.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <fstream>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/cut_short.h"
#include "framework/io/formats.h"
#include "framework/io/gzip.h"
#include "framework/io/itk_reading.h"
#include "framework/io/losses.h"
#include "framework/io/orientation.h"
#include "framework/io/pictures.h"
#include "framework/io/text_headers.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;
using Component = itk::IOComponentEnum;

/// What a format can hold.
struct Capacity {
  int axes = 4;
  /// These two are empty for any.
  std::vector<int> components;
  std::vector<PixelType> types;
  KeptGeometry keeps;
};

/// In the order of PixelType.
constexpr std::array componentTypes{Component::UCHAR, Component::CHAR,  Component::USHORT, Component::SHORT,
                                    Component::UINT,  Component::INT,   Component::ULONG,  Component::LONG,
                                    Component::FLOAT, Component::DOUBLE};

PixelType pixelTypeIn(const itk::ImageIOBase& io) {
  if (io.GetComponentType() == Component::LONGLONG || io.GetComponentType() == Component::ULONGLONG) {
    return io.GetComponentType() == Component::LONGLONG ? PixelType::Int64 : PixelType::UInt64;
  }
  const auto* found = std::ranges::find(componentTypes, io.GetComponentType());
  if (found == componentTypes.end()) {
    throw Error("its pixel type is not supported");
  }
  return static_cast<PixelType>(found - componentTypes.begin());
}

void select(itk::ImageIOBase& io, const Region& region) {
  itk::ImageIORegion selected(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
    selected.SetIndex(axis, axis < 3 ? region.start[axis] : 0);
    selected.SetSize(axis, axis < 3 ? region.size[axis] : io.GetDimensions(axis));
  }
  io.SetIORegion(selected);
}

/// ITK writes neither NRRD's nor MetaImage's own field for the unit, but keeps any other.
constexpr const char* unitKey = "spacing_unit";

std::string unitIn(const itk::ImageIOBase& io) {
  std::string unit;
  if (itk::ExposeMetaData(io.GetMetaDataDictionary(), unitKey, unit) ||
      itk::ExposeMetaData(io.GetMetaDataDictionary(), "ITK_VoxelUnits", unit)) {
    return unit == "?" ? "" : std::string(trim(unit));
  }
  if (io.GetNameOfClass() == std::string_view("NrrdImageIO")) {
    unit = unitOfNrrd(io.GetFileName());
  }
  return unit.starts_with("micro") ? "um" : unit;
}

Geometry geometryIn(const itk::ImageIOBase& io, const Capacity& capacity) {
  Geometry geometry;
  if (!capacity.keeps.spacing) {
    return geometry;  // print resolution is not spacing
  }
  const unsigned spatial = std::min(io.GetNumberOfDimensions(), 3U);
  for (unsigned axis = 0; axis < spatial; ++axis) {
    const double spacing = io.GetSpacing(axis);
    geometry.spacing[axis] = std::isnormal(spacing) ? std::abs(spacing) : 1;
    geometry.origin[axis] = io.GetOrigin(axis);
    for (unsigned row = 0; row < spatial; ++row) {
      geometry.direction[row][axis] = io.GetDirection(axis).at(row) * (spacing < 0 ? -1 : 1);
    }
  }
  geometry.volumeSpacing = io.GetNumberOfDimensions() > 3 ? io.GetSpacing(3) : 1;
  geometry.unit = capacity.keeps.unit ? unitIn(io) : "";
  geometry.located = capacity.keeps.orientation;
  return geometry;
}

ImageInfo readHeader(itk::ImageIOBase& io, const fs::path& path, const Capacity& capacity) {
  // libjpeg would print a line of its own, and ITK hide the cause.
  if (std::ifstream file(path, std::ios::binary);
      io.GetNameOfClass() == std::string_view("JPEGImageIO") && (file.get() != 0xff || file.get() != 0xd8)) {
    throw Error("it does not start as a JPEG file does; it may be of another format than its name says");
  }
  io.SetFileName(path.string());
  io.ReadImageInformation();
  const int rank = static_cast<int>(io.GetNumberOfDimensions());
  const bool colour = io.GetPixelType() == itk::IOPixelEnum::RGB || io.GetPixelType() == itk::IOPixelEnum::RGBA;
  ImageInfo info{.type = pixelTypeIn(io),
                 .components = static_cast<int>(io.GetNumberOfComponents()),
                 .axes = std::clamp(rank, 2, 4),
                 .size = {1, 1, 1, 1},
                 .geometry = geometryIn(io, capacity),
                 .display = colour ? Display::Colour : Display::Intensity};
  auto bytes = static_cast<double>(info.bytes());
  for (int axis = 0; axis < rank; ++axis) {
    const auto length = static_cast<Index>(io.GetDimensions(axis));
    if (axis >= 4 && length > 1) {
      throw Error("it has more than four axes");
    }
    info.size.at(std::min(axis, 3)) *= length;
    bytes *= static_cast<double>(length);
  }
  if (rank == 0 || !(bytes > 0 && bytes < 0x1p48)) {
    throw Error("its header gives no valid size; it may be of another format than its name says");
  }
  if (isCutShort(io)) {
    throw Error("it is cut short; copy or download it again");
  }
  return info;
}

Image readPixels(itk::ImageIOBase& io, const ImageInfo& part) {
  Image image(part);
  select(io, part.region());
  io.Read(image.writeOnHost());
  return image;
}

Image read(itk::ImageIOBase& io, const fs::path& path, const Capacity& capacity) {
  return readPixels(io, readHeader(io, path, capacity));
}

/// A grey BMP file is stored with a palette, which ITK expands to three equal channels.
Image greyIfColourless(const Image& image) {
  if (image.info().components != 3) {
    return image;
  }
  const std::span<const std::uint8_t> colours = image.readOnHost<std::uint8_t>();
  Image grey(image.info().map(PixelType::UInt8));
  std::size_t next = 0;
  for (std::uint8_t& level : grey.writeOnHost<std::uint8_t>()) {
    level = colours[next];
    if (colours[next + 1] != level || colours[next + 2] != level) {
      return image;
    }
    next += 3;
  }
  return grey;
}

/// The image as the format can hold it. Losing pixels is an error, and losing anything else a warning.
Image fitted(Image image, const std::string& format, const Capacity& capacity, const Warn& warn) {
  CpuExecutor cpu;
  if (image.info().hasColoursAsVolumes() && capacity.axes < 4) {
    image = volumesAsComponents(cpu, image);
  }
  const ImageInfo info = image.info();
  if (std::any_of(info.size.begin() + capacity.axes, info.size.end(), [](Index length) { return length > 1; }) ||
      (!capacity.components.empty() && std::ranges::count(capacity.components, info.components) == 0)) {
    throw Error(std::format("{} cannot hold {} pixels of {} component(s); use .nrrd or .nii.gz", format,
                            info.sizeText(), info.components));
  }
  warnOfLosses(info, format, capacity.keeps, warn);
  const auto holds = [&](PixelType type) { return std::ranges::count(capacity.types, type) > 0; };
  if (capacity.types.empty() || holds(info.type)) {
    return image;
  }
  if (!holds(PixelType::Float32)) {
    return asEightBit(image, warn);
  }
  warn(std::format("{} cannot hold {}, so it is saved as float32", format, nameOf(info.type)));
  return converted(cpu, image, PixelType::Float32);
}

void write(itk::ImageIOBase& io, const Image& image, const fs::path& path, const Capacity& capacity) {
  const ImageInfo& info = image.info();
  const Geometry geometry = capacity.keeps.spacing ? info.geometry : Geometry{};
  const Vector3<double> origin = geometry.worldOf(info.start);
  const int rank = std::min(info.axes, capacity.axes);
  io.SetNumberOfDimensions(rank);
  for (int axis = 0; axis < rank; ++axis) {
    std::vector<double> direction(rank);
    for (int row = 0; row < rank; ++row) {
      direction[row] = row < 3 && axis < 3 ? geometry.direction[row][axis] : static_cast<double>(row == axis);
    }
    io.SetDimensions(axis, info.size[axis]);
    io.SetSpacing(axis, axis < 3 ? geometry.spacing[axis] : geometry.volumeSpacing);
    io.SetOrigin(axis, axis < 3 ? origin[axis] : 0);
    io.SetDirection(axis, direction);
  }
  io.SetComponentType(componentTypes.at(static_cast<std::size_t>(info.type)));
  io.SetNumberOfComponents(info.components);
  io.SetPixelType(info.components == 1 ? itk::IOPixelEnum::SCALAR : itk::IOPixelEnum::VECTOR);
  if (info.display == Display::Colour && (info.components == 3 || info.components == 4)) {
    io.SetPixelType(info.components == 3 ? itk::IOPixelEnum::RGB : itk::IOPixelEnum::RGBA);
  }
  if (capacity.keeps.unit && !geometry.unit.empty()) {
    itk::EncapsulateMetaData(io.GetMetaDataDictionary(), unitKey, join(split(geometry.unit, "\r\n"), " "));
  }
  if (io.GetNameOfClass() == std::string_view("PNGImageIO")) {
    io.SetUseCompression(true);  // or it takes zlib's default level, which is several times slower
    io.SetCompressionLevel(2);
  }
  io.SetFileType(itk::IOFileEnum::Binary);
  // MetaIO would put an ending of its own in the place of one with capitals.
  const fs::path plain = fs::path(path).replace_extension(lowerCase(path.extension().string()));
  io.SetFileName(plain.string());
  select(io, {.size = info.region().size});
  io.Write(image.readOnHost().data);
  if (plain != path) {
    fs::rename(plain, path);
  }
}

/// After a failed write ITK's JPEG writer ends the process, so it writes into memory.
void writeThroughMemory(itk::ImageIOBase& io, const Image& image, const fs::path& path, const Capacity& capacity) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> memory(fdopen(memfd_create("picture", MFD_CLOEXEC), "w"),
                                                               std::fclose);
  if (memory == nullptr) {
    throw Error(std::generic_category().message(errno));
  }
  const fs::path name = std::format("/proc/self/fd/{}", fileno(memory.get()));
  write(io, image, name, capacity);
  std::vector<std::byte> bytes(fs::file_size(name));
  ByteReader(name).read(bytes);
  writeBytes(path, {Piece(bytes)}, false);
}

/// ITK's description begins with a class name and an address, which mean nothing to a user.
template <class Action>
auto withPlainErrors(const Action& action) {
  try {
    return action();
  } catch (const itk::ExceptionObject& error) {
    std::string_view text = error.GetDescription();
    if (const std::size_t address = text.find("): ");
        (text.starts_with("ITK ERROR") || text.starts_with("itk::ERROR")) && address != std::string_view::npos) {
      text.remove_prefix(address + 3);
    }
    if (text.starts_with("File cannot be read")) {
      throw Error("it is cut short or damaged, or its data file is missing");  // MetaIO gives a stale errno as reason
    }
    if (text.starts_with("Error while reading file") || text.starts_with("PNG critical error")) {
      throw Error("it is cut short or damaged");
    }
    throw Error(join(split(text, "\n"), " "));
  }
}

PartReader openParts(const itk::ImageIOBase::Pointer& io, const fs::path& path, const Capacity& capacity) {
  const ImageInfo whole = withPlainErrors([&] { return readHeader(*io, path, capacity); });
  if (io->GetNameOfClass() == std::string_view("NrrdImageIO")) {
    return openNrrdParts(path, whole);
  }
  if (!io->CanStreamRead() || io->GetFileType() == itk::IOFileEnum::ASCII) {
    return {};
  }
  io->SetUseStreamedReading(true);
  return {.whole = whole.region(),
          .valuesPerVoxel = whole.components * whole.volumes(),
          .read = [io, whole](const Region& region) {
            return withPlainErrors([&] { return readPixels(*io, whole.withRegion(region)); });
          }};
}

template <class Io>
FileFormat formatOf(const std::string& name, const std::vector<std::string>& endings, const Capacity& capacity) {
  FileFormat format{.name = name,
                    .type = std::string(Image::typeName),
                    .endings = endings,
                    .read =
                        [capacity](const fs::path& path, const Warn&) {
                          return withPlainErrors([&] {
                            const typename Io::Pointer io = Io::New();
                            if constexpr (std::is_same_v<Io, itk::BMPImageIO>) {
                              return share(greyIfColourless(read(*io, path, capacity)));
                            }
                            return share(upright(read(*io, path, capacity),
                                                 std::is_same_v<Io, itk::JPEGImageIO> ? exifOrientationOf(path) : 1));
                          });
                        },
                    .write =
                        [name, capacity](const Data& data, const fs::path& path, const Warn& warn) {
                          withPlainErrors([&] {
                            (std::is_same_v<Io, itk::JPEGImageIO> ? writeThroughMemory : write)(
                                *Io::New(), fitted(static_cast<const Image&>(data), name, capacity, warn), path,
                                capacity);
                          });
                        }};
  if (capacity.axes > 2) {
    format.openParts = [capacity](const fs::path& path, const Warn&) { return openParts(Io::New(), path, capacity); };
  }
  if (capacity.axes > 3) {
    format.createParts = [write = format.write](const ImageInfo& whole, const fs::path& path, const Warn& warn) {
      return createBehindTextHeader(whole, path, [&](const Image& corner) { write(corner, path, warn); });
    };
  }
  return format;
}

}  // namespace

Image readThroughItk(itk::ImageIOBase& io, const fs::path& path) {
  return withPlainErrors([&] { return read(io, path, {}); });
}

std::vector<FileFormat> itkFormats() {
  using enum PixelType;
  const auto picture = [](std::vector<int> components, std::vector<PixelType> types) {
    return Capacity{.axes = 2, .components = std::move(components), .types = std::move(types), .keeps = noGeometry};
  };
  constexpr KeptGeometry lattice{.unit = false, .orientation = false};
  return {
      formatOf<itk::NrrdImageIO>("NRRD", {".nrrd", ".nhdr"}, {}),
      formatOf<itk::MetaImageIO>("MetaImage", {".mha", ".mhd"}, {}),
      formatOf<itk::VTKImageIO>("VTK", {".vtk"}, {.axes = 3, .components = {1, 2, 3, 4}, .keeps = lattice}),
      formatOf<itk::MRCImageIO>(
          "MRC", {".mrc"}, {.axes = 3, .components = {1}, .types = {UInt8, Int16, UInt16, Float32}, .keeps = lattice}),
      formatOf<itk::PNGImageIO>("PNG", {".png"}, picture({1, 2, 3, 4}, {UInt8, UInt16})),
      formatOf<itk::JPEGImageIO>("JPEG", {".jpg", ".jpeg"}, picture({1, 3}, {UInt8})),
      formatOf<itk::BMPImageIO>("BMP", {".bmp"}, picture({1, 3, 4}, {UInt8}))};
}

}  // namespace voxloom
