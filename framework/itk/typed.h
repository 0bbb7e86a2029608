#pragma once

// What the generated classes, such as those of <voxloom/image.h>, are made of.

#include <ranges>

#include "framework/itk/filter.h"

namespace voxloom {

/// A list's value: one number, numbers in braces, or a range such as an itk::Size or an itk::Vector.
class NumberList {
 public:
  NumberList(double number) : numbers_{number} {}
  NumberList(std::initializer_list<double> numbers) : numbers_(numbers) {}

  template <std::ranges::input_range Range>
    requires std::is_arithmetic_v<std::ranges::range_value_t<Range>>
  NumberList(const Range& numbers) : numbers_(std::ranges::begin(numbers), std::ranges::end(numbers)) {}

  /// A box's corners.
  template <unsigned Axes>
  NumberList(const itk::ImageRegion<Axes>& region) : NumberList(region.GetIndex()) {
    std::ranges::copy(region.GetIndex() + region.GetSize(), std::back_inserter(numbers_));
  }

  [[nodiscard]] const std::vector<double>& all() const { return numbers_; }

 private:
  std::vector<double> numbers_;
};

/// An input that is not an image: another filter's output, data, or a file.
class DataSource {
 public:
  DataSource(const ItkData* output) : source_(output) {}
  DataSource(const ItkData::Pointer& output) : source_(output.GetPointer()) {}
  DataSource(DataPtr data) : source_(std::move(data)) {}
  DataSource(const std::derived_from<Data> auto& data) : source_(share(data)) {}
  DataSource(const std::filesystem::path& file) : source_(file) {}
  DataSource(const std::string& file) : source_(std::filesystem::path(file)) {}
  DataSource(const char* file) : source_(std::filesystem::path(file)) {}

  void feed(ItkBridge& filter, const std::string& port) const {
    if (const auto* file = std::get_if<std::filesystem::path>(&source_)) {
      filter.SetInputFile(port, *file);
    } else if (const auto* data = std::get_if<DataPtr>(&source_)) {
      filter.SetInputData(port, *data);
    } else {
      filter.SetInputData(port, std::get<const ItkData*>(source_));
    }
  }

 private:
  std::variant<const ItkData*, DataPtr, std::filesystem::path> source_;
};

template <class T>
Value valueOf(const T& typed) {
  if constexpr (std::same_as<T, NumberList>) {
    return typed.all();
  } else if constexpr (std::same_as<T, std::filesystem::path>) {
    return typed.string();
  } else {
    return typed;
  }
}

/// Nothing if it is not set, or is set to a word.
template <class T>
std::optional<T> optionalOf(const Value& value) {
  const T* typed = std::get_if<T>(&value);
  return typed == nullptr ? std::nullopt : std::optional(*typed);
}

/// A choice's enum counts its names from zero.
template <class Enum>
Value nameOf(const ParameterSpec& parameter, Enum choice) {
  return parameter.choices.at(static_cast<std::size_t>(choice));
}

template <class Enum>
Enum choiceOf(const ParameterSpec& parameter, const Value& name) {
  return static_cast<Enum>(std::ranges::find(parameter.choices, toText(name)) - parameter.choices.begin());
}

}  // namespace voxloom
