#include "plugins/dicom/gdcm/slice.h"

#include <gdcmReader.h>
#include <gdcmTrace.h>
#include <itkGDCMImageIO.h>

#include <cmath>
#include <cstring>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/io/itk_reading.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom::dicom {
namespace {

std::string textOf(const gdcm::DataSet& data, const gdcm::Tag& tag) {
  const gdcm::ByteValue* value = data.FindDataElement(tag) ? data.GetDataElement(tag).GetByteValue() : nullptr;
  const std::string padded = value == nullptr ? "" : std::string(value->GetPointer(), value->GetLength());
  return std::string(trim(padded.substr(0, padded.find('\0'))));
}

struct Header {
  explicit Header(const std::filesystem::path& file) {
    gdcm::Trace::ErrorOff();
    reader.SetFileName(file.c_str());
    const gdcm::Tag pixels(0x7fe0, 0x0010);
    if (!reader.ReadUpToTag(pixels, {pixels})) {
      throw Error(std::format("{} is cut short or damaged", file.filename().string()));
    }
  }

  [[nodiscard]] std::string text(std::uint16_t group, std::uint16_t element) const {
    return textOf(reader.GetFile().GetDataSet(), {group, element});
  }

  /// 0 unless it is one unsigned short.
  [[nodiscard]] int word(std::uint16_t group, std::uint16_t element) const {
    const gdcm::ByteValue* value =
        reader.GetFile().GetDataSet().GetDataElement(gdcm::Tag(group, element)).GetByteValue();
    std::uint16_t number = 0;
    if (value != nullptr && value->GetLength() == sizeof number) {
      std::memcpy(&number, value->GetPointer(), sizeof number);
    }
    return number;
  }

  [[nodiscard]] const gdcm::TransferSyntax& syntax() const {
    return reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  }

  gdcm::Reader reader;
};

/// GDCM's own reasons name its source files.
Image pixelsOf(const std::filesystem::path& file) {
  try {
    return readThroughItk(*itk::GDCMImageIO::New(), file);
  } catch (const std::exception&) {
    throw Error(std::format("{} is cut short, or holds no image that GDCM can decode", file.filename().string()));
  }
}

/// GDCM fills what is missing of uncompressed pixels with zeros.
void requireWhole(const std::filesystem::path& file, const Header& header, const Image& image) {
  if (header.syntax().IsEncapsulated() || header.syntax().IsEncoded()) {
    return;
  }
  const bool isPalette = header.text(0x0028, 0x0004).starts_with("PALETTE");
  const Index samples =
      isPalette || header.text(0x0028, 0x0004).ends_with("422") ? image.info().voxels() : image.info().values();
  const Index needed = samples * header.word(0x0028, 0x0100) / 8;
  if (std::cmp_less(std::filesystem::file_size(file),
                    static_cast<Index>(header.reader.GetStreamCurrentPosition()) + needed)) {
    throw Error(std::format("{} is cut short; copy or download it again", file.filename().string()));
  }
}

/// GDCM gets the order of these bytes wrong.
void requireDecodable(const std::filesystem::path& file, const Header& header) {
  const int bits = header.word(0x0028, 0x0100);
  const bool isDeepColour =
      header.syntax() == gdcm::TransferSyntax::RLELossless && header.word(0x0028, 0x0002) > 1 && bits > 8;
  if (isDeepColour || (header.syntax() == gdcm::TransferSyntax::ExplicitVRBigEndian && bits > 16)) {
    throw Error(
        std::format("{} has {} samples of {} bits, which are not supported; save it uncompressed and little-endian",
                    file.filename().string(), isDeepColour ? "run-length coded colour" : "big-endian", bits));
  }
}

Image onLine(const Image& image, double slope, double intercept, PixelType type) {
  CpuExecutor cpu;
  Image reals = converted(cpu, image, PixelType::Float64);
  std::ranges::for_each(reals.writeOnHost<double>(), [&](double& value) { value = value * slope + intercept; });
  return converted(cpu, reals, type);
}

/// ITK leaves out the scale of a dose. It also inverts the stored values of MONOCHROME1, which only says that low ones
/// are shown bright.
Image inModalityValues(const Header& header, const Image& image) {
  const std::optional<double> doseScale = parseNumber(header.text(0x3004, 0x000e));
  if (doseScale && image.info().type < PixelType::Float32) {
    return onLine(image, *doseScale, 0, PixelType::Float64);
  }
  if (header.text(0x0028, 0x0004) != "MONOCHROME1") {
    return image;
  }
  const double storedSum = header.word(0x0028, 0x0103) == 0 ? std::ldexp(1, header.word(0x0028, 0x0101)) - 1 : -1;
  return onLine(image, -1,
                storedSum * parseNumber(header.text(0x0028, 0x1053)).value_or(1) +
                    2 * parseNumber(header.text(0x0028, 0x1052)).value_or(0),
                image.info().type);
}

}  // namespace

std::optional<std::pair<std::string, std::string>> seriesOf(const std::filesystem::path& file) {
  const Header header(file);
  const bool hasRows = header.reader.GetFile().GetDataSet().FindDataElement(gdcm::Tag(0x0028, 0x0010));
  return hasRows ? std::optional(std::pair{header.text(0x0020, 0x000e), header.text(0x0020, 0x0011)}) : std::nullopt;
}

Slice readSlice(const std::filesystem::path& file) {
  const Header header(file);
  requireDecodable(file, header);
  const Image image = inModalityValues(header, pixelsOf(file));
  requireWhole(file, header, image);
  ImageInfo info = image.info();
  const bool hasFrames = info.size[2] > 1;
  info.axes = 3;
  info.geometry.located = hasFrames || !header.text(0x0020, 0x0032).empty();
  if (!info.geometry.located) {
    info.axes = 2;
  }
  info.geometry.unit = info.geometry.located || info.geometry.spacing != Geometry().spacing ? "mm" : "";
  return {.file = file,
          .id = header.text(0x0008, 0x0018),
          .location = parseNumber(header.text(0x0020, 0x1041)),
          .instance = parseNumber(header.text(0x0020, 0x0013)).value_or(0),
          .isMosaic = header.text(0x0008, 0x0008).find("MOSAIC") != std::string::npos,
          .image = image.describedAs(info)};
}

}  // namespace voxloom::dicom
