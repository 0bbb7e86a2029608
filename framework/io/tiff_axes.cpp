#include "framework/io/tiff_axes.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <nlohmann/json.hpp>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

class Fields : public std::map<std::string, std::string, std::less<>> {
 public:
  [[nodiscard]] std::string text(std::string_view key, const std::string& otherwise) const {
    const auto found = find(key);
    return found == end() ? otherwise : found->second;
  }

  [[nodiscard]] double number(std::string_view key, double otherwise) const {
    const double value = parseNumber(text(key, "")).value_or(NAN);
    return std::isfinite(value) ? value : otherwise;
  }

  [[nodiscard]] double step(std::string_view key) const {
    return std::isnormal(number(key, 1)) ? std::abs(number(key, 1)) : 1;
  }

  [[nodiscard]] Index count(std::string_view key, Index otherwise = 1) const {
    const double value = number(key, static_cast<double>(otherwise));
    if (!(value >= 1 && value <= 1 << 20)) {
      throw Error(std::format("its description gives {} as {}", key, value));
    }
    return static_cast<Index>(value);
  }
};

std::string unitOf(const std::string& name) {
  for (const char* spelling :
       {"micron", "microns", "micrometer", "µm", "μm", "\\u00B5m", "\xb5m", "&#181;m", "&#xB5;m"}) {
    if (name == spelling) {
      return "um";
    }
  }
  return name == "pixel" || name == "pixels" ? "" : name;
}

/// Spacing has one unit, which is that along x.
double inUnit(double length, const std::string& from, const std::string& to) {
  const std::optional<double> ratio = unitRatio(from, to);
  if (!ratio) {
    throw Error(std::format("its axes have the units '{}' and '{}', which cannot be made one", to, from));
  }
  return *ratio < 1 ? length / std::round(1 / *ratio) : length * *ratio;  // exact for round numbers
}

TiffAxes ofImageJ(const TiffFile& file, const std::string& description, Index pages) {
  Fields fields;
  for (const std::string_view line : split(description, "\r\n")) {
    const std::size_t equals = std::min(line.find('='), line.size() - 1);
    fields[std::string(line.substr(0, equals))] = line.substr(equals + 1);
  }
  TiffAxes axes{.channels = fields.count("channels"), .frames = fields.count("frames")};
  axes.slices =
      fields.count("slices", std::max<Index>(fields.count("images", pages) / (axes.channels * axes.frames), 1));
  Geometry& geometry = axes.geometry;
  geometry.volumeSpacing = fields.step("finterval");
  // ImageJ takes inches from a picture's print resolution.
  if (const std::string unit = fields.text("unit", "inch"); unit != "inch") {
    geometry.unit = unitOf(unit);
    const auto across = [&](std::uint32_t tag) {
      const double resolution = file.field<float>(tag);
      return std::isnormal(resolution) ? parseNumber(std::format("{:.7g}", 1 / resolution)).value_or(1) : 1;
    };
    geometry.spacing = {across(TIFFTAG_XRESOLUTION),
                        inUnit(across(TIFFTAG_YRESOLUTION), unitOf(fields.text("yunit", unit)), geometry.unit),
                        inUnit(fields.step("spacing"), unitOf(fields.text("zunit", unit)), geometry.unit)};
  }
  for (int axis = 0; axis < 3; ++axis) {
    geometry.origin[axis] = 0 - fields.number(std::format("{}origin", "xyz"[axis]), 0) * geometry.spacing[axis];
  }
  return axes;
}

/// Those of the first image's element Pixels.
Fields attributesIn(std::string_view xml) {
  std::size_t start = std::min(xml.find("<Pixels"), xml.find(":Pixels"));
  std::string_view rest = xml.substr(std::min(start, xml.size()));
  rest = rest.substr(0, rest.find('>'));
  Fields fields;
  while ((start = rest.find_first_of("\"'")) != std::string_view::npos) {
    const std::vector<std::string_view> words = split(rest.substr(0, start), " \t\r\n=");
    const std::size_t end = std::min(rest.find(rest[start], start + 1), rest.size() - 1);
    fields[words.empty() ? "" : std::string(words.back())] = rest.substr(start + 1, end - start - 1);
    rest.remove_prefix(end + 1);
  }
  return fields;
}

TiffAxes ofOme(const TiffFile& file, const Fields& fields) {
  TiffAxes axes{.channels = std::max<Index>(
                    fields.count("SizeC") / std::max<int>(file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL), 1), 1),
                .slices = fields.count("SizeZ"),
                .frames = fields.count("SizeT"),
                .order = fields.text("DimensionOrder", "XYCZT"),
                .geometry = {.volumeSpacing = fields.step("TimeIncrement")}};
  if (!axes.order.starts_with("XY") || !std::ranges::is_permutation(axes.order, std::string_view("XYCZT"))) {
    throw Error(std::format("its DimensionOrder is '{}'", axes.order.substr(0, 20)));
  }
  axes.order.erase(0, 2);
  for (int axis = 0; axis < 3; ++axis) {
    if (const std::string key = std::format("PhysicalSize{}", "XYZ"[axis]); fields.contains(key)) {
      const std::string unit = unitOf(fields.text(key + "Unit", "um"));
      axes.geometry.unit = axis == 0 || axes.geometry.unit.empty() ? unit : axes.geometry.unit;
      axes.geometry.spacing[axis] = inUnit(fields.step(key), unit, axes.geometry.unit);
    }
  }
  return axes;
}

/// Python's tifffile, as in {"shape": [5, 3, 64, 64], "axes": "ZCYX"}. Pages that it does not account for are slices.
TiffAxes ofShape(const std::string& description, Index pages) {
  const bool mayBe = description.starts_with("{\"shape\"") && description.size() < 1 << 16;
  const nlohmann::json json = nlohmann::json::parse(mayBe ? description : "", nullptr, false);
  const bool hasAxes =
      json.is_object() && json.contains("axes") && json["axes"].is_string() && json["shape"].is_array();
  const std::string letters = hasAxes ? json["axes"].get<std::string>() : "";
  TiffAxes axes;
  const std::map<char, Index*> lengths{{'C', &axes.channels}, {'Z', &axes.slices}, {'T', &axes.frames}};
  for (std::size_t axis = 0; axis < std::min(letters.find('Y'), letters.size()); ++axis) {
    const nlohmann::json length = axis < json["shape"].size() ? json["shape"][axis] : nlohmann::json();
    if (!lengths.contains(letters[axis]) || !length.is_number_unsigned() || length > 1 << 20) {
      return {.slices = pages};
    }
    *lengths.at(letters[axis]) = length;
    std::erase(axes.order, letters[axis]);
    axes.order.insert(0, 1, letters[axis]);
  }
  return axes.pages() == pages ? axes : TiffAxes{.slices = pages};
}

}  // namespace

TiffAxes::Place TiffAxes::placeOf(Index page) const {
  std::map<char, Index> along{{'C', channels}, {'Z', slices}, {'T', frames}};
  for (const char axis : order) {
    const Index length = std::exchange(along.at(axis), page % along.at(axis));
    page /= length;
  }
  return {.channel = along.at('C'), .slice = along.at('T') * slices + along.at('Z')};
}

TiffAxes readAxes(const TiffFile& file, Index pages, const Warn& warn) {
  const std::string description = file.text(TIFFTAG_IMAGEDESCRIPTION);
  const Fields ome = description.find("OME") == std::string::npos ? Fields() : attributesIn(description);
  const bool isImageJ = description.starts_with("ImageJ=");
  if (ome.empty() && !isImageJ) {
    return ofShape(description, pages);
  }
  TiffAxes axes = isImageJ ? ofImageJ(file, description, pages) : ofOme(file, ome);
  // ImageJ gives a stack of over 4 GB one page, behind which the others' pixels follow.
  if (axes.pages() > pages && !(isImageJ && pages == 1)) {
    throw Error(std::format("its description counts {} planes, but it has {}: it is cut short, or one file of several",
                            axes.pages(), pages));
  }
  if (axes.pages() < pages) {
    warn(std::format("only its first image is read, which has {} of its {} pages", axes.pages(), pages));
  }
  return axes;
}

void describeForImageJ(TiffFile& file, const TiffAxes& axes) {
  const Geometry& geometry = axes.geometry;
  // With the key `images`, ImageJ would take the pages' pixels to follow each other without a gap.
  std::string text = std::format(
      "ImageJ=1.11a\nchannels={}\nslices={}\nframes={}\nhyperstack=true\nunit={}\nspacing={}\nfinterval={}\n",
      axes.channels, axes.slices, axes.frames,
      geometry.unit.empty() ? "pixel" : join(split(geometry.unit, "\r\n"), " "), geometry.spacing[2],
      geometry.volumeSpacing);
  for (int axis = 0; axis < 3; ++axis) {
    text += std::format("{}origin={}\n", "xyz"[axis], 0 - geometry.origin[axis] / geometry.spacing[axis]);
  }
  file.setText(TIFFTAG_IMAGEDESCRIPTION, text);
  TIFFSetField(file.get(), TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
  TIFFSetField(file.get(), TIFFTAG_XRESOLUTION, 1 / geometry.spacing[0]);
  TIFFSetField(file.get(), TIFFTAG_YRESOLUTION, 1 / geometry.spacing[1]);
}

void describeForOme(TiffFile& file, const TiffAxes& axes, const ImageInfo& info) {
  if (info.type == PixelType::Int64 || info.type == PixelType::UInt64) {
    throw Error("OME has no 64-bit integers; use .tif");
  }
  std::string unit = axes.geometry.unit == "um" ? "&#181;m" : axes.geometry.unit;
  if (axes.geometry.unit.empty() || axes.geometry.unit.find_first_of("<>&\"") != std::string::npos) {
    unit = "pixel";
  }
  std::string steps;
  for (int axis = 0; axis < 3; ++axis) {
    steps += std::format(R"( PhysicalSize{0}="{1}" PhysicalSize{0}Unit="{2}")", "XYZ"[axis],
                         axes.geometry.spacing[axis], unit);
  }
  std::string channels;
  for (Index channel = 0; channel < axes.channels; ++channel) {
    channels +=
        std::format(R"(<Channel ID="Channel:0:{}" SamplesPerPixel="{}"/>)", channel, info.components / axes.channels);
  }
  const std::string_view real = info.type == PixelType::Float32 ? "float" : "double";
  file.setText(
      TIFFTAG_IMAGEDESCRIPTION,
      std::format(
          R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
          R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="{}" SizeX="{}" SizeY="{}" )"
          R"(SizeC="{}" SizeZ="{}" SizeT="{}" TimeIncrement="{}"{}>{}<TiffData/></Pixels></Image></OME>)",
          nameOf(info.type).starts_with("float") ? real : nameOf(info.type), info.size[0], info.size[1],
          info.components, axes.slices, axes.frames, axes.geometry.volumeSpacing, steps, channels));
}

}  // namespace voxloom
