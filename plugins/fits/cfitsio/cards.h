#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace voxloom::fits {

/// Lines of a header, of 80 characters each and with nothing between.
class Cards {
 public:
  static constexpr std::size_t length = 80;

  explicit Cards(std::string text = {}) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::size_t size() const { return text_.size() / length; }
  [[nodiscard]] std::string operator[](std::size_t index) const { return text_.substr(index * length, length); }

  /// Without quotes and blanks. Empty if there is no such key.
  [[nodiscard]] std::string value(std::string_view key) const;
  [[nodiscard]] std::optional<double> number(std::string_view key) const;

  /// Moves out those whose keys match one of the patterns, which are a shell's with blanks between.
  Cards take(std::string_view patterns);
  /// Adds the cards whose keys this lacks, and all commentary.
  void inherit(const Cards& parent);
  void set(const std::string& key, double number);
  void set(const std::string& key, std::string_view text);

 private:
  void put(const std::string& key, const std::string& value);

  std::string text_;
};

}  // namespace voxloom::fits
