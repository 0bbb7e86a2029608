#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace voxloom {

/// A parameter's value; the first alternative means that it is not set.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<double>>;
using Parameters = std::map<std::string, Value, std::less<>>;

/// As a user would type it.
std::string toText(const Value& value);

/// The unit of lengths in an image's world. A slider's usual span for them counts in pixels.
inline constexpr const char* spacingUnit = "the spacing's unit";

/// What a declaration may say about a number, or about each number of a list.
struct Limits {
  std::optional<double> minimum;
  std::optional<double> maximum;
  std::string unit;
  /// For lists.
  std::size_t fewest = 1;
  std::size_t most = 1000;
  bool wholeNumbers = false;
  /// What a slider should span, where the limits are too wide for one.
  std::optional<std::array<double, 2>> usual;
  /// It is a value of this input's pixels, so a slider spans those.
  std::string valueOf;
  /// A word that may be given in place of a real number. The filter then gets NaN.
  std::string word;
};

struct ParameterSpec {
  enum class Kind : std::uint8_t { Flag, Integer, Real, List, Box, Choice, Text, InputPath, OutputPath };

  std::string name;
  std::string help;
  Kind kind = Kind::Real;
  Value defaultValue;
  Limits limits;
  std::vector<std::string> choices;
  /// Whether it may stay unset.
  bool optional = false;

  [[nodiscard]] bool isPath() const { return kind == Kind::InputPath || kind == Kind::OutputPath; }

  /// What it accepts, such as "a whole number from 1 to 8".
  [[nodiscard]] std::string accepts() const;

  /// Its help, unit, limits and default, as sentences.
  [[nodiscard]] std::string description() const;

  /// The value in this parameter's own alternative. Text is parsed. Throws a UsageError if it is not acceptable.
  [[nodiscard]] Value checked(const Value& value) const;
};

}  // namespace voxloom
