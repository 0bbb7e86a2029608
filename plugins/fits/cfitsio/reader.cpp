#include <cmath>
#include <format>
#include <fstream>

#include "framework/data/text.h"
#include "framework/io/files.h"
#include "framework/io/gzip.h"
#include "plugins/fits/cfitsio/file.h"
#include "plugins/fits/cfitsio/inflated.h"
#include "plugins/fits/cfitsio/placement.h"

namespace voxloom::fits {
namespace {

struct Extension {
  int number;
  std::string name;
  std::string version;

  [[nodiscard]] std::string label() const {
    return name.empty() ? std::to_string(number) : std::format("{} ({})", number, name);
  }
};

Cards headerOf(fitsfile* file) {
  char* text = nullptr;
  int count = 0;
  call(fits_convert_hdr2str, file, 0, nullptr, 0, &text, &count);
  const std::unique_ptr<char, decltype(&std::free)> owned(text, &std::free);
  return Cards(text);
}

/// Those that hold an image.
std::vector<Extension> extensionsOf(fitsfile* file) {
  int count = 0;
  call(fits_get_num_hdus, file, &count);
  std::vector<Extension> found;
  for (int number = 0; number < count; ++number) {
    int kind = 0;
    int axes = 0;
    call(fits_movabs_hdu, file, number + 1, &kind);
    if (kind == IMAGE_HDU) {
      call(fits_get_img_dim, file, &axes);
    }
    if (axes > 0) {
      const Cards header = headerOf(file);
      found.push_back({number, header.value("EXTNAME"), numberText(header.number("EXTVER").value_or(1))});
    }
  }
  return found;
}

void moveTo(fitsfile* file, const std::string& part, const Warn& warn) {
  const std::vector<Extension> all = extensionsOf(file);
  if (all.empty()) {
    throw Error("it holds no image, or is cut short; FITS tables are not read");
  }
  const std::string wanted = lowerCase(join(split(part, ","), ",", trim));
  const auto chosen = std::ranges::find_if(all, [&](const Extension& each) {
    const std::string name = lowerCase(each.name);
    return wanted.empty() || wanted == std::to_string(each.number) || wanted == name ||
           wanted == name + "," + each.version;
  });
  if (chosen == all.end()) {
    throw Error(std::format("it has no image '{}', but only: {}", part, join(all, ", ", &Extension::label)));
  }
  if (wanted.empty() && all.size() > 1) {
    warn(std::format("the first of its images {} is read; name another like image.fits[{}]",
                     join(all, ", ", &Extension::label), all[1].number));
  }
  call(fits_movabs_hdu, file, chosen->number + 1, nullptr);
}

ImageInfo shapeOf(fitsfile* file, const Cards& header) {
  std::array<LONGLONG, 999> sides{};
  int axes = 0;
  int stored = 0;
  call(fits_get_img_paramll, file, static_cast<int>(sides.size()), &stored, &axes, sides.data());
  ImageInfo info{.axes = std::clamp(axes, 2, 4), .size = {1, 1, 1, 1}};
  std::copy_n(sides.begin(), std::min(axes, 4), info.size.begin());
  if (std::any_of(sides.begin() + 4, sides.end(), [](LONGLONG side) { return side > 1; })) {
    throw Error(std::format("its image has {} axes, but at most four can be read", axes));
  }
  // Before memory is set aside for what the header claims.
  int ignored = 0;
  double bytes = std::abs(stored) / 8.0 / (fits_is_compressed_image(file, &ignored) != 0 ? 1e4 : 1);
  std::ranges::for_each(info.size, [&](Index side) { bytes *= static_cast<double>(side); });
  if (bytes == 0 || bytes > static_cast<double>(file->Fptr->logfilesize)) {
    throw Error(std::format("its header gives a size of {}, but the file is empty or cut short", info.sizeText()));
  }
  // CFITSIO knows the offsets of all unsigned types but this one.
  const bool isUnsigned64 = stored == LONGLONG_IMG && header.number("BZERO") == 0x1p63;
  call(fits_get_img_equivtype, file, &stored);
  stored = isUnsigned64 ? ULONGLONG_IMG : stored;
  info.type = std::ranges::find(typeCodes, stored, &TypeCodes::stored)->type;
  return info;
}

/// CFITSIO keeps pointers to all of these.
struct Source {
  explicit Source(const std::filesystem::path& path) : bytes(isGzip(path) ? inflated(path) : "") {
    fitsfile* opened = nullptr;
    if (!bytes.empty()) {
      call(fits_open_memfile, &opened, "", READONLY, &memory, &size, 0, nullptr);
    } else if (std::ifstream(path).get() == 'S') {
      call(fits_open_diskfile, &opened, std::filesystem::absolute(path).c_str(), READONLY);
    } else {
      throw Error("it is cut short, or is no FITS file");  // CFITSIO would unpack other kinds of archive
    }
    file.reset(opened);
  }

  std::string bytes;
  void* memory = bytes.data();
  std::size_t size = bytes.size();
  File file;
};

Image readPart(fitsfile* file, const ImageInfo& whole, const Region& region, bool marksUndefined) {
  Image image(whole.withRegion(region));
  auto* const pixels = static_cast<std::byte*>(image.writeOnHost());
  float floatNan = NAN;
  double doubleNan = NAN;
  void* undefined = whole.type == PixelType::Float32 ? static_cast<void*>(&floatNan) : &doubleNan;
  forEachPlane(image.info(), whole, [&](Index inPart, Index inWhole, Index count) {
    int ignored = 0;
    call(fits_read_img, file, codesOf(whole.type).held, inWhole + 1, count, marksUndefined ? undefined : nullptr,
         pixels + inPart * sizeOf(whole.type), &ignored);
  });
  return image;
}

}  // namespace

PartReader openFits(const std::filesystem::path& path, const Warn& warn) {
  const auto [name, part] = splitPart(path);
  const auto source = std::make_shared<Source>(name);
  fitsfile* const opened = source->file.get();
  const Cards primary = headerOf(opened);
  moveTo(opened, part, warn);
  Cards header = headerOf(opened);
  ImageInfo info = shapeOf(opened, header);
  const bool hasBlanks = header.number("BLANK") && header.number("BITPIX") > 0;
  if (hasBlanks && info.type < PixelType::Float32) {
    info.type = sizeOf(info.type) > 2 ? PixelType::Float64 : PixelType::Float32;
  }
  // An empty primary header describes the observation, for all its extensions.
  if (primary.number("NAXIS") == 0) {
    header.inherit(primary);
  }
  header.take(
      "SIMPLE BITPIX NAXIS* EXTEND NEXTEND XTENSION [PG]COUNT BSCALE BZERO BLANK DATAMIN DATAMAX EXTNAME EXTVER "
      "INHERIT "
      "CHECKSUM DATASUM END");
  readPlacement(header, info, warn);
  info.metadata[std::string(fitsCardsKey)] = header.text();

  // Asking for undefined pixels would turn plain floats' infinities into NaN.
  int ignored = 0;
  const bool marksUndefined =
      info.type >= PixelType::Float32 && (hasBlanks || fits_is_compressed_image(opened, &ignored) != 0);
  return {.whole = info.region(), .valuesPerVoxel = info.volumes(), .read = [=](const Region& region) {
            return readPart(source->file.get(), info, region, marksUndefined);
          }};
}

}  // namespace voxloom::fits
