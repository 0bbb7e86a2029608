#include "framework/data/text.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <format>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <numeric>
#include <system_error>
#include <utility>

#include "kernels/core/error.h"

namespace voxloom {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::size_t distanceOf(std::string_view name, const std::string& known) {
  const std::string wanted = lowerCase(name.substr(0, 100));
  return known.ends_with("." + wanted) ? 0 : editDistance(wanted, known);
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = text.find_first_not_of(separators); begin != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, begin);
    pieces.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c; });
  return lower;
}

std::optional<double> parseNumber(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double value = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

std::string numberText(double number) {
  return number == std::round(number) && std::abs(number) < 1e15 ? std::format("{:.0f}", number)
                                                                 : std::format("{}", number);
}

std::optional<double> parseCommaNumber(std::string text) {
  const std::size_t comma = text.find(',');
  return comma == std::string::npos ? std::nullopt : parseNumber(text.replace(comma, 1, "."));
}

bool mayGroupThousands(std::string_view number, char mark) {
  number.remove_prefix(number.starts_with('-') ? 1 : 0);
  return number.size() >= 5 && number.size() <= 7 && number[number.size() - 4] == mark && number[0] >= '1' &&
         number[0] <= '9';
}

bool isUtf8(std::string_view text) {
  const auto dumped = [json = nlohmann::json(text)](auto onError) { return json.dump(-1, ' ', false, onError); };
  return dumped(nlohmann::json::error_handler_t::ignore) == dumped(nlohmann::json::error_handler_t::replace);
}

bool isNearMiss(std::string_view name, const std::string& known) {
  return distanceOf(name, known) <= std::min<std::size_t>(2, name.size() / 2);
}

std::string suggest(std::string_view name, const std::vector<std::string>& names) {
  if (names.empty()) {
    return "There are none";
  }
  const std::string& nearest =
      *std::ranges::min_element(names, {}, [&](const std::string& other) { return distanceOf(name, other); });
  if (isNearMiss(name, nearest)) {
    return std::format("Did you mean '{}'?", nearest);
  }
  return "There are: " + join(names, ", ");
}

std::string readTextFile(const std::filesystem::path& path, std::size_t mostBytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw Error(std::generic_category().message(errno));
  }
  std::error_code isPipe;  // which tells no size, so the limit holds while reading too
  const bool tooLarge = std::filesystem::file_size(path, isPipe) > mostBytes && !isPipe;
  std::string text;
  for (std::istreambuf_iterator<char> next(file), end; !tooLarge && next != end && text.size() <= mostBytes; ++next) {
    text.push_back(*next);
  }
  if (tooLarge || text.size() > mostBytes) {
    throw Error(std::format("it is larger than the limit of {} MiB for such a file", mostBytes >> 20));
  }
  if (text.find('\0') != std::string::npos) {
    throw Error("it is not plain text; if it is UTF-16, save it as UTF-8");
  }
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  return text.starts_with(byteOrderMark) ? text.substr(byteOrderMark.size()) : text;
}

void writeTextFile(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) {
    throw Error(std::generic_category().message(errno));
  }
}

}  // namespace voxloom
