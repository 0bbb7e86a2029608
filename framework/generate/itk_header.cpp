#include <algorithm>
#include <format>
#include <ranges>

#include "framework/data/text.h"
#include "framework/generate/generate.h"

namespace voxloom {
namespace {

using Kind = ParameterSpec::Kind;

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

/// "z-source" becomes "ZSource".
std::string camelCase(std::string_view name) {
  std::string camel;
  bool startsWord = true;
  for (const char letter : name) {
    const bool isLower = letter >= 'a' && letter <= 'z';
    const bool isKept = isLower || isDigit(letter) || (letter >= 'A' && letter <= 'Z');
    if (isKept) {
      camel += startsWord && isLower ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    startsWord = !isKept;
  }
  return camel;
}

std::string comment(std::string_view indent, std::string_view text) {
  return std::format("{}/// {}\n", indent, join(split(text, " \r\n\\"), " "));
}

std::string enumOf(const std::string& name, const std::vector<std::string>& choices) {
  return std::format("  enum class {} {{ {} }};\n", name, join(choices, ", ", [&](const std::string& choice) {
                       const std::string camel = camelCase(choice);
                       return camel.empty() || isDigit(camel.front()) ? name + camel : camel;
                     }));
}

/// What the setter takes, and what a Value holds.
std::pair<std::string, std::string> typesOf(Kind kind) {
  switch (kind) {
    case Kind::Flag:
      return {"bool", "bool"};
    case Kind::Integer:
      return {"std::int64_t", "std::int64_t"};
    case Kind::Real:
      return {"double", "double"};
    case Kind::List:
    case Kind::Box:
      return {"const NumberList&", "std::vector<double>"};
    case Kind::InputPath:
    case Kind::OutputPath:
      return {"const std::filesystem::path&", "std::string"};
    case Kind::Choice:
    case Kind::Text:
      break;
  }
  return {"const std::string&", "std::string"};
}

std::string membersOf(const ParameterSpec& parameter) {
  const std::string name = camelCase(parameter.name);
  std::string text = "\n" + comment("  ", parameter.description());
  if (parameter.kind == Kind::Choice) {
    return text + enumOf(name + "Enum", parameter.choices) +
           std::format(
               R"(  void Set{0}({0}Enum choice) {{ this->SetParameter("{1}", nameOf(this->filter().parameter("{1}"), choice)); }}
  {0}Enum Get{0}() const {{ return choiceOf<{0}Enum>(this->filter().parameter("{1}"), this->GetParameter("{1}")); }}
)",
               name, parameter.name);
  }
  const auto [taken, held] = typesOf(parameter.kind);
  const bool mayBeUnset = parameter.defaultValue == Value() || !parameter.limits.word.empty();
  text += std::format(R"(  void Set{0}({2} value) {{ this->SetParameter("{1}", valueOf(value)); }}
  auto Get{0}() const {{ return {4}<{3}>(this->GetParameter("{1}")); }}
)",
                      name, parameter.name, taken, held, mayBeUnset ? "optionalOf" : "std::get");
  if (parameter.kind == Kind::Flag) {
    text += std::format("  void {0}On() {{ Set{0}(true); }}\n  void {0}Off() {{ Set{0}(false); }}\n", name);
  }
  if (parameter.optional) {
    text += std::format("  void Unset{}() {{ this->SetParameter(\"{}\", {{}}); }}\n", name, parameter.name);
  }
  if (!parameter.limits.word.empty()) {
    text += std::format(
        "  void Set{}To{}() {{ this->SetParameter(\"{}\", this->filter().parameter(\"{}\").limits.word); }}\n", name,
        camelCase(parameter.limits.word), parameter.name, parameter.name);
  }
  return text;
}

std::string setterOf(const InputPort& port) {
  constexpr std::string_view forImages = R"(  void Set{}(const auto& image) {{ this->SetNamedInput("{}", image); }}
)";
  constexpr std::string_view forData = R"(  void Set{}(const DataSource& source) {{ source.feed(*this, "{}"); }}
)";
  return "\n" + comment("  ", port.help + ".") +
         (port.type == Image::typeName ? std::format(forImages, camelCase(port.name), port.name)
                                       : std::format(forData, camelCase(port.name), port.name));
}

std::string getterOf(const OutputPort& port) {
  constexpr std::string_view forImages = R"(  template <class TImage = TOutputImage>
  TImage* Get{}Output() {{ return this->template GetNamedOutput<TImage>("{}"); }}
)";
  constexpr std::string_view forData = R"(  ItkData* Get{}Output() {{ return this->GetDataOutput("{}"); }}
)";
  const std::string name = port.name == "output" ? "" : camelCase(port.name);
  return "\n" + comment("  ", port.help + ".") +
         (port.type == Image::typeName ? std::format(forImages, name, port.name)
                                       : std::format(forData, name, port.name));
}

std::string newOf(const FilterSpec& filter, const std::vector<std::string>& images) {
  if (images.size() < 2) {
    return std::format("  static Pointer New() {{ return Superclass::template make<Self>(\"{}\"); }}\n", filter.id);
  }
  return enumOf("Output", images) + std::format(R"(  /// `primary` is the image that GetOutput() gives.
  static Pointer New(Output primary = Output::{}) {{
    return Superclass::template make<Self>("{}", std::array{{"{}"}}.at(static_cast<std::size_t>(primary)));
  }}
)",
                                                camelCase(images.front()), filter.id, join(images, "\", \""));
}

std::string classOf(const FilterSpec& filter) {
  std::vector<std::string> images;
  for (const OutputPort& port : filter.outputs) {
    if (port.type == Image::typeName) {
      images.push_back(port.name);
    }
  }
  const auto firstImage = std::ranges::find(filter.inputs, Image::typeName, &InputPort::type);
  const bool mapsImages = !images.empty() && firstImage != filter.inputs.end() && !firstImage->optional;
  std::string head;
  std::string base = "ItkProcess";
  if (mapsImages) {
    head = "template <class TInputImage, class TOutputImage = TInputImage>\n";
    base = "ItkFilter<TInputImage, TOutputImage>";
  } else if (!images.empty()) {
    head = "template <class TOutputImage>\n";
    base = "ItkSource<TOutputImage>";
  }
  std::string text = comment("", filter.title + ". " + filter.help) + std::format(R"({0}class {1} : public {2} {{
 public:
  using Self = {1};
  using Superclass = {2};
  using Pointer = itk::SmartPointer<Self>;
  using ConstPointer = itk::SmartPointer<const Self>;
  using Superclass::Superclass;

{3}  const char* GetNameOfClass() const override {{ return "{1}"; }}
)",
                                                                                  head, itkClassOf(filter), base,
                                                                                  newOf(filter, images));
  // ITK's own SetInput and GetOutput serve the first images.
  for (const InputPort& port : filter.inputs) {
    text += mapsImages && port.name == "input" && &port == &*firstImage ? "" : setterOf(port);
  }
  for (const OutputPort& port : filter.outputs) {
    text += port.name == "output" && !images.empty() ? "" : getterOf(port);
  }
  return text + join(filter.parameters, "", membersOf) + "};\n";
}

}  // namespace

std::string itkClassOf(const FilterSpec& filter) { return camelCase(filter.id) + "Filter"; }

std::string itkHeader(const Registry& registry) {
  return std::format(R"(// Made by voxloom_generate from the plugin's declarations.

#pragma once

#include "framework/itk/typed.h"

namespace voxloom {{

{}
}}  // namespace voxloom
)",
                     join(std::views::values(registry.filters()), "\n", classOf));
}

}  // namespace voxloom
