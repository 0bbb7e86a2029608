#pragma once

// Small text helpers. None depends on the locale.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace voxloom {

template <class Range, class Show = std::identity>
std::string join(const Range& items, std::string_view separator, const Show& show = {}) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text.append(before).append(std::invoke(show, item));
    before = separator;
  }
  return text;
}

/// Splits at any of the separators, and drops empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string_view trim(std::string_view text);
std::string lowerCase(std::string_view text);

/// Nothing unless the whole text is a number; "nan" and "inf" count.
std::optional<double> parseNumber(std::string_view text);

/// The same for a text with a decimal comma, and nothing for one without.
std::optional<double> parseCommaNumber(std::string text);

/// With as many digits as parse back exactly, and whole numbers without an exponent.
std::string numberText(double number);
/// True of "1,000", whose mark may as well be the decimal one.
bool mayGroupThousands(std::string_view number, char mark = ',');
bool isUtf8(std::string_view text);

/// Whether the first may be a slip for the second.
bool isNearMiss(std::string_view name, const std::string& known);
/// "Did you mean 'x'?" if one of the names is close, else the list of them.
std::string suggest(std::string_view name, const std::vector<std::string>& names);

/// The file's text, without a UTF-8 byte order mark. Refuses files over the limit, and UTF-16.
std::string readTextFile(const std::filesystem::path& path, std::size_t mostBytes);
void writeTextFile(const std::filesystem::path& path, std::string_view text);

}  // namespace voxloom
