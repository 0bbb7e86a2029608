#include "plugins/dicom/gdcm/slice.h"

#include <gdcmReader.h>
#include <gdcmTrace.h>
#include <itkGDCMImageIO.h>

#include <format>

#include "framework/data/text.h"
#include "framework/io/itk_reading.h"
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

  gdcm::Reader reader;
};

/// GDCM's own reasons name its source files.
Image pixelsOf(const std::filesystem::path& file) {
  try {
    return readThroughItk(*itk::GDCMImageIO::New(), file);
  } catch (const Error&) {
    throw Error(std::format("{} is cut short, or holds no image that GDCM can decode", file.filename().string()));
  }
}

/// GDCM fills what is missing of uncompressed pixels with zeros.
void requireWhole(const std::filesystem::path& file, const Header& header, const Image& image) {
  const gdcm::DataSet& data = header.reader.GetFile().GetDataSet();
  const gdcm::TransferSyntax& syntax = header.reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  const gdcm::ByteValue* bits = data.GetDataElement(gdcm::Tag(0x0028, 0x0100)).GetByteValue();
  if (bits == nullptr || bits->GetLength() != 2 || syntax.IsEncapsulated() || syntax.IsEncoded()) {
    return;
  }
  const bool isPalette = header.text(0x0028, 0x0004).starts_with("PALETTE");
  const Index samples =
      isPalette || header.text(0x0028, 0x0004).ends_with("422") ? image.info().voxels() : image.info().values();
  const Index needed = samples * static_cast<std::uint8_t>(*bits->GetPointer()) / 8;
  if (std::cmp_less(std::filesystem::file_size(file),
                    static_cast<Index>(header.reader.GetStreamCurrentPosition()) + needed)) {
    throw Error(std::format("{} is cut short; copy or download it again", file.filename().string()));
  }
}

}  // namespace

std::optional<std::pair<std::string, std::string>> seriesOf(const std::filesystem::path& file) {
  const Header header(file);
  const bool hasRows = header.reader.GetFile().GetDataSet().FindDataElement(gdcm::Tag(0x0028, 0x0010));
  return hasRows ? std::optional(std::pair{header.text(0x0020, 0x000e), header.text(0x0020, 0x0011)}) : std::nullopt;
}

Slice readSlice(const std::filesystem::path& file) {
  const Header header(file);
  Image image = pixelsOf(file);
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
          .instance = parseNumber(header.text(0x0020, 0x0013)).value_or(0),
          .isMosaic = header.text(0x0008, 0x0008).find("MOSAIC") != std::string::npos,
          .image = image.describedAs(info)};
}

}  // namespace voxloom::dicom
