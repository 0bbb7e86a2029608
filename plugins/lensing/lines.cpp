#include "plugins/lensing/lines.h"

#include <cmath>
#include <format>

#include "kernels/core/error.h"

namespace voxloom::lensing {
namespace {

std::vector<std::string> wordsOf(std::string_view text) {
  const std::vector<std::string_view> words = split(text, " \t");
  return {words.begin(), words.end()};
}

}  // namespace

void Line::fail(const std::string& reason) const { throw Error(std::format("line {}: {}", number, reason)); }

const std::string& Line::word(std::size_t index) const {
  if (index >= words.size()) {
    fail(std::format("a value is missing after '{}'", join(words, " ")));
  }
  return words[index];
}

double Line::value(std::size_t index) const {
  const std::optional<double> parsed = parseNumber(word(index));
  if (!parsed || !std::isfinite(*parsed)) {
    fail(std::format("'{:.40}' is not a number{}", word(index),
                     word(index).find(',') == std::string::npos ? "" : "; write decimals with a point, and no commas"));
  }
  return *parsed;
}

std::optional<SkyPoint> Line::reference() const {
  const auto sexagesimal = [&](std::size_t index) {
    const std::vector<std::string_view> parts = split(word(index), ":");
    if (parts.size() != 3) {
      fail(std::format("'{}' is not of the form 12:34:56.7", word(index)));
    }
    const Line numbers{number, {parts.begin(), parts.end()}};
    return std::copysign(std::abs(numbers.value(0)) + numbers.value(1) / 60 + numbers.value(2) / 3600,
                         numbers.value(0));
  };
  if (value() == 0) {
    return std::nullopt;
  }
  if (value() != 1 && value() != 3) {
    fail(std::format("a reference of kind {} is not supported; 3 is degrees, and 1 is hh:mm:ss dd:mm:ss", word(1)));
  }
  const SkyPoint point = value() == 3 ? SkyPoint{value(2), value(3)} : SkyPoint{15 * sexagesimal(2), sexagesimal(3)};
  if (std::abs(point.dec) >= 90) {
    fail(std::format("the declination is {}, but must be between -90 and 90", point.dec));
  }
  return point;
}

void Line::blame(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Error& error) {
    fail(error.what());
  }
}

std::vector<Line> linesOf(std::string_view text) {
  constexpr std::size_t mostWords = 4'000'000;
  std::size_t words = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto isBlank = [](char letter) {
      return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
    };
    words += !isBlank(text[i]) && (i == 0 || isBlank(text[i - 1])) ? 1 : 0;
  }
  if (words > mostWords) {
    throw Error(std::format("it has more than the limit of {} words", mostWords));
  }
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(whole.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    const std::size_t hash = whole.find('#');
    Line line{number, wordsOf(whole.substr(0, hash))};
    if (line.words.empty() && hash != std::string_view::npos) {
      line.comment = wordsOf(whole.substr(hash + 1));
    }
    if (!line.words.empty() || !line.comment.empty()) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

std::vector<Line> readLines(const std::filesystem::path& path) { return linesOf(readTextFile(path, 64 << 20)); }

}  // namespace voxloom::lensing
