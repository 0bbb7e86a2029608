#include "plugins/fits/cfitsio/cards.h"

#include <fnmatch.h>

#include <format>

#include "framework/data/text.h"
#include "plugins/fits/cfitsio/file.h"

namespace voxloom::fits {
namespace {

std::string keyOf(const std::string& card) { return std::string(trim(std::string_view(card).substr(0, 8))); }

}  // namespace

std::string Cards::value(std::string_view key) const {
  for (std::size_t index = 0; index < size(); ++index) {
    if (std::string card = (*this)[index]; keyOf(card) == key) {
      std::array<char, FLEN_CARD> found{};
      call(fits_parse_value, card.data(), found.data(), nullptr);
      const std::string_view text = found.data();
      return std::string(trim(text.starts_with('\'') ? text.substr(1, text.size() - 2) : text));
    }
  }
  return "";
}

std::optional<double> Cards::number(std::string_view key) const {
  std::string text = value(key);
  std::ranges::replace(text, 'D', 'E');
  return parseNumber(text);
}

Cards Cards::take(std::string_view patterns) {
  const std::vector<std::string_view> pieces = split(patterns, " ");
  const std::vector<std::string> each(pieces.begin(), pieces.end());
  std::string taken;
  std::string kept;
  for (std::size_t index = 0; index < size(); ++index) {
    const std::string key = keyOf((*this)[index]);
    const auto matches = [&](const std::string& pattern) { return fnmatch(pattern.c_str(), key.c_str(), 0) == 0; };
    (std::ranges::any_of(each, matches) ? taken : kept) += (*this)[index];
  }
  text_ = std::move(kept);
  return Cards(std::move(taken));
}

void Cards::inherit(const Cards& parent) {
  std::string inherited;
  bool isNew = true;
  for (std::size_t index = 0; index < parent.size(); ++index) {
    if (const std::string card = parent[index]; keyOf(card) != "CONTINUE") {
      isNew = card[8] != '=' || value(keyOf(card)).empty();
    }
    inherited += isNew ? parent[index] : "";
  }
  text_.insert(0, inherited);
}

void Cards::put(const std::string& key, const std::string& value) {
  take(key);
  text_ += std::format("{:<80.80}", std::format("{:<8}= {}", key, value));
}

void Cards::set(const std::string& key, double number) {
  std::string text = std::format("{:>#20}", number);
  std::ranges::replace(text, 'e', 'E');
  put(key, text);
}

void Cards::set(const std::string& key, std::string_view text) {
  std::string plain(text.substr(0, 60));
  std::ranges::replace_if(plain, [](char letter) { return letter < ' ' || letter > '~' || letter == '\''; }, '_');
  put(key, std::format("'{:<8}'", plain));
}

}  // namespace voxloom::fits
