#include "framework/filter/parameter.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

using Kind = ParameterSpec::Kind;

std::optional<double> numberWithin(std::string_view text, const Limits& limits, bool whole) {
  const std::optional<double> number = parseNumber(text);
  constexpr double largestWhole = 0x1p53;
  if (!number || !std::isfinite(*number) || *number < limits.minimum.value_or(*number) ||
      *number > limits.maximum.value_or(*number)) {
    return std::nullopt;
  }
  return !whole || (*number == std::round(*number) && std::abs(*number) <= largestWhole) ? number : std::nullopt;
}

Value parseList(std::string_view text, const Limits& limits) {
  std::vector<double> numbers;
  for (const auto piece : std::views::split(text, ',')) {
    const std::optional<double> number = numberWithin({piece.begin(), piece.end()}, limits, limits.wholeNumbers);
    if (!number) {
      return {};
    }
    numbers.push_back(*number);
  }
  return numbers.size() >= limits.fewest && numbers.size() <= limits.most ? Value(numbers) : Value();
}

Value parseBox(std::string_view text) {
  constexpr double farthest = 1e12;
  const Value list = parseList(text, {.minimum = -farthest, .maximum = farthest, .wholeNumbers = true});
  const auto* corners = std::get_if<std::vector<double>>(&list);
  if (corners == nullptr || (corners->size() != 4 && corners->size() != 6)) {
    return {};
  }
  const auto second = corners->begin() + std::ssize(*corners) / 2;
  return std::equal(corners->begin(), second, second, std::less()) ? list : Value();
}

/// Unset if the text is not acceptable.
Value parse(const ParameterSpec& spec, const std::string& text) {
  const std::string word = lowerCase(trim(text));
  switch (spec.kind) {
    case Kind::Flag:
      if (word == "true" || word == "1" || word == "false" || word == "0") {
        return word == "true" || word == "1";
      }
      return {};
    case Kind::Integer:
    case Kind::Real:
      if (const std::optional<double> number = numberWithin(text, spec.limits, spec.kind == Kind::Integer)) {
        return spec.kind == Kind::Integer ? Value(static_cast<std::int64_t>(*number)) : Value(*number);
      }
      return !word.empty() && word == spec.limits.word ? Value(word) : Value();
    case Kind::List:
      return parseList(text, spec.limits);
    case Kind::Box:
      return parseBox(text);
    case Kind::Choice: {
      const auto choice = std::ranges::find(spec.choices, word, lowerCase);
      return choice == spec.choices.end() ? Value() : Value(*choice);
    }
    case Kind::InputPath:
    case Kind::OutputPath:
      return text.empty() || text.find('\0') != std::string::npos ? Value() : Value(text);
    case Kind::Text:
      break;
  }
  return text;
}

std::string limitsText(const Limits& limits) {
  if (limits.minimum && limits.maximum) {
    return std::format(" from {} to {}", numberText(*limits.minimum), numberText(*limits.maximum));
  }
  if (limits.minimum) {
    return std::format(" of at least {}", numberText(*limits.minimum));
  }
  return limits.maximum ? std::format(" of at most {}", numberText(*limits.maximum)) : "";
}

}  // namespace

std::string toText(const Value& value) {
  struct Show {
    std::string operator()(std::monostate /*unset*/) const { return "not set"; }
    std::string operator()(bool flag) const { return flag ? "true" : "false"; }
    std::string operator()(std::int64_t number) const { return std::to_string(number); }
    std::string operator()(double number) const { return numberText(number); }
    std::string operator()(const std::string& text) const { return text; }
    std::string operator()(const std::vector<double>& numbers) const { return join(numbers, ",", numberText); }
  };
  return std::visit(Show{}, value);
}

std::string ParameterSpec::accepts() const {
  switch (kind) {
    case Kind::Flag:
      return "true or false";
    case Kind::Integer:
      return "a whole number" + limitsText(limits);
    case Kind::Real:
      return "a number" + limitsText(limits) + (limits.word.empty() ? "" : ", or " + limits.word);
    case Kind::List:
      return std::format("{} {}numbers{}, with commas between",
                         limits.fewest == limits.most ? std::to_string(limits.most)
                                                      : std::format("{} to {}", limits.fewest, limits.most),
                         limits.wholeNumbers ? "whole " : "", limitsText(limits));
    case Kind::Box:
      return "x0,y0,x1,y1 or x0,y0,z0,x1,y1,z1 in whole pixels, the second corner beyond the first and left out";
    case Kind::Choice:
      return "one of " + join(choices, ", ");
    case Kind::InputPath:
    case Kind::OutputPath:
      return "a file's path";
    case Kind::Text:
      break;
  }
  return "text";
}

std::string ParameterSpec::description() const {
  if (kind == Kind::Flag && defaultValue == Value(false)) {
    return help + ".";
  }
  const bool required = !optional && std::holds_alternative<std::monostate>(defaultValue);
  return std::format("{}{}. It takes {}; {}.", help, limits.unit.empty() ? "" : ", in " + limits.unit, accepts(),
                     required ? "required" : "by default " + toText(defaultValue));
}

Value ParameterSpec::checked(const Value& value) const {
  if (std::holds_alternative<std::monostate>(value)) {
    if (!optional && std::holds_alternative<std::monostate>(defaultValue)) {
      throw UsageError(std::format("'{}' is not set; give {}", name, accepts()));
    }
    return defaultValue;
  }
  // Numbers print so that they parse back exactly, so one path serves values and text alike.
  const std::string text = toText(value);
  Value parsed = parse(*this, text);
  if (std::holds_alternative<std::monostate>(parsed)) {
    throw UsageError(std::format("'{}' is '{}', but must be {}", name, text, accepts()));
  }
  return parsed;
}

}  // namespace voxloom
