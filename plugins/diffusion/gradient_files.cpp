// FSL's bvals and bvecs files and MRtrix's tables, as scanners, converters and spreadsheets write them.

#include <cmath>

#include "framework/data/text.h"
#include "plugins/diffusion/exports.h"
#include "plugins/diffusion/filters.h"

namespace voxloom::diffusion {
namespace {

namespace fs = std::filesystem;
using Rows = std::vector<std::vector<double>>;

constexpr std::size_t mostBytes = 4 << 20;
constexpr std::string_view blanks = " \t;\"";

struct Line {
  int number;
  std::string_view text;
};

/// A spreadsheet's error cell, such as #N/A or #DIV/0!, is a bad value and no comment.
std::string_view withoutComment(std::string_view line) {
  const std::size_t hash = std::min(line.find('#'), line.size());
  const auto begins = [&](std::string_view error) { return line.substr(hash).starts_with(error); };
  const std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  return std::ranges::any_of(errors, begins) ? line : line.substr(0, hash);
}

std::vector<Line> linesWithData(std::string_view text) {
  const char newline = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find(newline));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::string_view data = trim(withoutComment(line));
    if (data.find_first_not_of(" \t;\",") != std::string_view::npos) {
      lines.push_back({.number = number, .text = data});
    }
  }
  return lines;
}

/// No gradient file ever has two columns, so commas that stand alone inside fields mark decimals.
bool hasDecimalCommas(const std::vector<Line>& lines) {
  std::vector<std::string_view> withCommas;
  for (const Line& line : lines) {
    for (const std::string_view field : split(line.text, blanks)) {
      if (field.starts_with(',') || field.ends_with(',') || std::ranges::count(field, ',') > 1) {
        return false;
      }
      if (field.find(',') != std::string_view::npos) {
        withCommas.push_back(field);
      }
    }
  }
  if (!withCommas.empty() &&
      std::ranges::all_of(withCommas, [](std::string_view word) { return mayGroupThousands(word); })) {
    throw Error(std::format("in '{}' the comma may mark decimals or thousands; write the numbers without commas",
                            withCommas.front()));
  }
  return true;
}

Rows readRows(const fs::path& path, bool areGradients = true) {
  const std::string text = readTextFile(path, mostBytes);
  const std::vector<Line> lines = linesWithData(text);
  const bool decimalCommas = hasDecimalCommas(lines);
  if (const std::string_view line = lines.empty() ? "" : lines.back().text;
      !areGradients && decimalCommas && split(line, blanks).size() == 1 && line.find(',') != std::string_view::npos) {
    throw Error(std::format("in '{}' the comma may mark decimals or columns; use points and blanks", line));
  }
  Rows rows;
  for (const Line& line : lines) {
    std::string plain(line.text);
    std::ranges::replace(plain, ',', decimalCommas ? '.' : ' ');
    std::vector<double>& row = rows.emplace_back();
    for (const std::string_view field : split(plain, blanks)) {
      const std::optional<double> value = parseNumber(field);
      if (!value || std::isinf(*value)) {
        throw Error(std::format(
            "line {} has '{}', which is not a number. The file must hold only numbers, and comments after #",
            line.number, field.substr(0, 40)));
      }
      row.push_back(*value);
    }
    if (row.size() != rows.front().size()) {
      throw Error(std::format("line {} has {} numbers, but line {} has {}", line.number, row.size(),
                              lines.front().number, rows.front().size()));
    }
  }
  if (rows.empty()) {
    throw Error("it holds no numbers");
  }
  return rows;
}

/// x, y, z and b on a line for each volume.
bool isMrtrixTable(const Rows& rows) { return rows.front().size() == 4 && rows.size() > 3; }

/// As in MRtrix, the vectors' squared lengths scale the b-values unless all are within 1% of 1.
BValues bValuesOfTable(const Rows& rows) {
  const auto scaleOf = [](const std::vector<double>& row) {
    const double square = row[0] * row[0] + row[1] * row[1] + row[2] * row[2];
    return square > 0 ? square : 1;
  };
  const bool areScaled =
      std::ranges::any_of(rows, [&](const auto& row) { return std::abs(std::log(scaleOf(row))) > 0.01; });
  BValues values({});
  for (const std::vector<double>& row : rows) {
    values.values.push_back(row[3] * (areScaled ? scaleOf(row) : 1));
    if (std::isinf(values.values.back())) {
      throw Error(std::format("the vector of volume {} is far too long", values.values.size()));
    }
  }
  return values;
}

BVectors bVectorsOfTable(const Rows& rows) {
  BVectors vectors({}, BVectors::Frame::World);
  for (const std::vector<double>& row : rows) {
    vectors.vectors.push_back(normalised(betweenLpsAndRas({row[0], row[1], row[2]})));
  }
  return vectors;
}

DataPtr readBValues(const fs::path& path, const Warn& /*warn*/) {
  const Rows rows = readRows(path);
  if (isMrtrixTable(rows)) {
    return share(bValuesOfTable(rows));
  }
  if (rows.size() > 1 && rows.front().size() > 1) {
    throw Error(
        std::format("it has {} lines of {} numbers, but b-values are one line or one column. Is it the bvecs file?",
                    rows.size(), rows.front().size()));
  }
  std::vector<double> values;
  for (const std::vector<double>& row : rows) {
    values.insert(values.end(), row.begin(), row.end());
  }
  return share(BValues(values));
}

DataPtr readBVectors(const fs::path& path, const Warn& /*warn*/) {
  const Rows rows = readRows(path);
  if (isMrtrixTable(rows)) {
    return share(bVectorsOfTable(rows));
  }
  const bool rowPerAxis = rows.size() == 3;
  if (!rowPerAxis && rows.front().size() != 3) {
    throw Error(std::format("it has {} line(s) of {} number(s), but vectors need three lines or three columns",
                            rows.size(), rows.front().size()));
  }
  std::vector<Vector3<double>> vectors(rowPerAxis ? rows.front().size() : rows.size());
  for (std::size_t volume = 0; volume < vectors.size(); ++volume) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      vectors[volume][axis] = rowPerAxis ? rows[axis][volume] : rows[volume][axis];
    }
  }
  return share(BVectors(vectors));
}

void writeBValues(const Data& data, const fs::path& path, const Warn& /*warn*/) {
  writeTextFile(
      path, join(static_cast<const BValues&>(data).values, " ", [](double b) { return std::format("{}", b); }) + "\n");
}

void writeBVectors(const Data& data, const fs::path& path, const Warn& /*warn*/) {
  if (static_cast<const BVectors&>(data).frame != BVectors::Frame::Fsl) {
    throw Error("the vectors are in the world's frame, and FSL's depends on the image. Use diffusion.convert");
  }
  std::string text;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    text += join(static_cast<const BVectors&>(data).vectors, " ",
                 [&](const Vector3<double>& v) { return std::format("{}", v[axis]); }) +
            "\n";
  }
  writeTextFile(path, text);
}

void writeMrtrixTable(const Data& data, const fs::path& path, const Warn& /*warn*/) {
  writeTextFile(path, join(static_cast<const GradientTable&>(data).measurements, "", [](const Measurement& each) {
                  const auto [x, y, z] = betweenLpsAndRas(each.direction);
                  return std::format("{} {} {} {}\n", x + 0.0, y + 0.0, z + 0.0, each.b);
                }));
}

/// `word` is "bval" or "bvec".
FileFormat fslFormat(const std::string& word, std::string_view type, decltype(FileFormat::read) read,
                     decltype(FileFormat::write) write) {
  const std::string plural = word + "s";
  return {.name = "FSL " + plural,
          .type = std::string(type),
          .endings = {"." + word, plural, plural + ".txt"},
          .takesAnyName = true,
          .read = std::move(read),
          .write = std::move(write),
          .placesBeside = [=](const fs::path& /*image*/, const fs::path& stem) {
            return std::vector<fs::path>{stem.string() + "." + word, stem.string() + "." + plural,
                                         stem.parent_path() / plural, stem.parent_path() / (plural + ".txt")};
          }};
}

FileFormat mrtrixFormat(std::string_view type, decltype(FileFormat::read) read) {
  return {.name = std::format("MRtrix {}", type),
          .type = std::string(type),
          .endings = {".b"},
          .read = std::move(read),
          .placesBeside = [](const fs::path& /*image*/, const fs::path& stem) {
            return std::vector<fs::path>{stem.string() + ".b"};
          }};
}

}  // namespace

std::vector<FileFormat> gradientFormats() {
  return {fslFormat("bval", BValues::typeName, readBValues, writeBValues),
          fslFormat("bvec", BVectors::typeName, readBVectors, writeBVectors),
          mrtrixFormat(BValues::typeName, readBValues),
          mrtrixFormat(BVectors::typeName, readBVectors),
          {.name = "MRtrix table",
           .type = std::string(GradientTable::typeName),
           .endings = {".b"},
           .takesAnyName = true,
           .write = writeMrtrixTable},
          {.name = "Confounds",
           .type = std::string(Confounds::typeName),
           .endings = {".cni"},
           .takesAnyName = true,
           .read = [](const fs::path& path, const Warn&) { return share(Confounds(readRows(path, false))); }}};
}

}  // namespace voxloom::diffusion
