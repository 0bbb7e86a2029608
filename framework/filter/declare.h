#pragma once

#include <algorithm>
#include <concepts>
#include <filesystem>
#include <limits>
#include <type_traits>

#include "framework/filter/call.h"

namespace voxloom {

/// Declares a filter whose parameters are the members of Params, with their initial values as defaults. The command
/// line, help, graph node, ITK filter and contract test all follow from it.
template <class Params>
class Filter {
 public:
  template <class Result>
  using TypedQuery = std::function<Result(const Ports& inputs, const Params& params)>;

  Filter(std::string id, std::string title) {
    spec_.id = std::move(id);
    spec_.title = std::move(title);
  }

  Filter& help(std::string text) {
    spec_.help = std::move(text);
    return *this;
  }

  Filter& cite(std::string reference) {
    spec_.citations.push_back(std::move(reference));
    return *this;
  }

  Filter& input(InputPort port) {
    spec_.inputs.push_back(std::move(port));
    return *this;
  }

  /// An image.
  Filter& output(OutputPort port, TypedQuery<ImageInfo> shape) {
    port.shape = untyped(std::move(shape));
    return output(std::move(port));
  }

  /// Data of the port's type.
  Filter& output(OutputPort port) {
    spec_.outputs.push_back(std::move(port));
    return *this;
  }

  /// A bool, int, double, std::string or std::vector<double>. In a std::optional it may stay unset.
  template <class Member>
  Filter& parameter(Member Params::* member, const std::string& name, const std::string& help,
                    const Limits& limits = {}) {
    add({.name = name, .help = help, .limits = limits},
        [member](Params& params, const Value& value) { assign(params.*member, value); });
    describe(spec_.parameters.back(), Params{}.*member);
    return *this;
  }

  /// An enum whose values count from zero, named in that order.
  template <class Enum>
    requires std::is_enum_v<Enum>
  Filter& choice(Enum Params::* member, const std::string& name, const std::string& help,
                 const std::vector<std::string>& names) {
    return add({.name = name,
                .help = help,
                .kind = ParameterSpec::Kind::Choice,
                .defaultValue = names.at(static_cast<std::size_t>(Params{}.*member)),
                .choices = names},
               [member, names](Params& params, const Value& value) {
                 params.*member =
                     static_cast<Enum>(std::ranges::find(names, std::get<std::string>(value)) - names.begin());
               });
  }

  /// Pixels of the first input, which a viewer lets the user draw. It may stay unset, and may reach outside the image.
  Filter& box(std::optional<Region> Params::* member, const std::string& name, const std::string& help) {
    return add({.name = name, .help = help, .kind = ParameterSpec::Kind::Box, .optional = true},
               [member](Params& params, const Value& value) {
                 if (const auto* corners = std::get_if<std::vector<double>>(&value)) {
                   params.*member = Region::ofBox(*corners);
                 }
               });
  }

  /// A file that the filter reads or writes. In a pipeline it is relative to the pipeline's file.
  Filter& path(std::filesystem::path Params::* member, const std::string& name, const std::string& help,
               ParameterSpec::Kind kind) {
    return add({.name = name, .help = help, .kind = kind},
               [member](Params& params, const Value& value) { params.*member = std::get<std::string>(value); });
  }

  Filter& halo(TypedQuery<Vector3<Index>> pixels) {
    spec_.halo = untyped(std::move(pixels));
    return *this;
  }

  /// Each output voxel depends on the same input voxel alone.
  Filter& pointwise() {
    return halo([](const Ports&, const Params&) { return Vector3<Index>{}; });
  }

  /// Pointwise, and every output is an image that is 0 outside that mask. It may then get its images packed by the
  /// mask, in place of the mask, and nothing else of them need be read or kept; see packed.h.
  Filter& pointwiseWithin(std::string mask) {
    spec_.packsBy = std::move(mask);
    return pointwise();
  }

  /// It makes any part of its images from whole inputs. `Call::allocate` then gives that part.
  Filter& makesParts() {
    spec_.makesParts = true;
    return *this;
  }

  /// It uses only this part of its one input, so that no more of a large file need be read.
  Filter& usesPart(TypedQuery<Region> part) {
    spec_.partUsed = untyped(std::move(part));
    return *this;
  }

  Filter& memory(TypedQuery<Index> earlierItems) {
    spec_.memory = untyped(std::move(earlierItems));
    return *this;
  }

  Filter& cost(TypedQuery<double> secondsOnOneCore) {
    spec_.cost = untyped(std::move(secondsOnOneCore));
    return *this;
  }

  Filter& example(std::function<Example(const Vector3<Index>& size)> make) {
    spec_.example = std::move(make);
    return *this;
  }

  Filter& hostOnly() {
    spec_.hostOnly = true;
    return *this;
  }

  /// Ends the declaration.
  [[nodiscard]] FilterSpec run(std::function<void(Call&, const Params&)> body) {
    spec_.run = untyped(std::move(body));
    return std::move(spec_);
  }

 private:
  using Assign = std::function<void(Params&, const Value&)>;

  Filter& add(ParameterSpec spec, Assign assigner) {
    assigners_->emplace(spec.name, std::move(assigner));
    spec_.parameters.push_back(std::move(spec));
    return *this;
  }

  template <class Result, class First>
  [[nodiscard]] std::function<Result(First, const Parameters&)> untyped(
      std::function<Result(First, const Params&)> typed) const {
    return [assigners = assigners_, typed = std::move(typed)](First first, const Parameters& parameters) {
      Params params{};
      for (const auto& [name, assigner] : *assigners) {
        assigner(params, parameters.at(name));
      }
      return typed(first, params);
    };
  }

  template <class T>
  static void describe(ParameterSpec& spec, const T& initial) {
    using enum ParameterSpec::Kind;
    if constexpr (std::same_as<T, int>) {
      spec.kind = Integer;
      spec.limits.minimum = spec.limits.minimum.value_or(std::numeric_limits<int>::min());
      spec.limits.maximum = spec.limits.maximum.value_or(std::numeric_limits<int>::max());
    } else if constexpr (std::same_as<T, bool>) {
      spec.kind = Flag;
    } else if constexpr (std::same_as<T, double>) {
      spec.kind = Real;
    } else if constexpr (std::same_as<T, std::string>) {
      spec.kind = Text;
    } else {
      static_assert(std::same_as<T, std::vector<double>>, "a parameter cannot have this type");
      spec.kind = List;
    }
    spec.defaultValue = initial;
  }

  template <class T>
  static void describe(ParameterSpec& spec, const std::optional<T>& initial) {
    describe(spec, initial.value_or(T{}));
    spec.optional = true;
    if (!initial) {
      spec.defaultValue = std::monostate{};
    }
  }

  template <class T>
  static void assign(T& member, const Value& value) {
    member = static_cast<T>(std::get<std::conditional_t<std::same_as<T, int>, std::int64_t, T>>(value));
  }

  static void assign(double& member, const Value& value) {
    const double* number = std::get_if<double>(&value);
    member = number == nullptr ? std::numeric_limits<double>::quiet_NaN() : *number;
  }

  template <class T>
  static void assign(std::optional<T>& member, const Value& value) {
    if (!std::holds_alternative<std::monostate>(value)) {
      assign(member.emplace(), value);
    }
  }

  FilterSpec spec_;
  std::shared_ptr<std::map<std::string, Assign>> assigners_ = std::make_shared<std::map<std::string, Assign>>();
};

/// The shape of an output that is in every way like an input.
inline auto like(std::string port) {
  return [port = std::move(port)](const Ports& inputs, const auto& /*params*/) { return inputs.info(port); };
}

/// The same for a new quantity of that type, with the input's components and volumes.
inline auto like(std::string port, PixelType type) {
  return [port = std::move(port), type](const Ports& inputs, const auto& /*params*/) {
    const ImageInfo& input = inputs.info(port);
    return input.withType(type).shownAs(input.display == Display::Colour ? Display::Colour : Display::Intensity);
  };
}

}  // namespace voxloom
