#pragma once

#include "framework/data/text.h"
#include "framework/filter/declare.h"
#include "kernels/core/dispatch.h"

namespace tutorial {

using namespace voxloom;

struct Tones : DataOf<Tones> {
  static constexpr std::string_view typeName = "tones";
  std::vector<float> values;

  explicit Tones(std::vector<float> given) : values(std::move(given)) {}
  [[nodiscard]] Summary summary() const override { return {{"count", std::to_string(values.size())}}; }
};

inline DataPtr readTones(const std::filesystem::path& path, const Warn& /*warn*/) {
  const std::string text = readTextFile(path, 1 << 20);
  std::vector<float> values;
  for (const std::string_view word : split(text, " \t\r\n")) {
    const std::optional<double> number = parseNumber(word);
    if (!number) {
      throw Error("'" + std::string(word) + "' is not a number");
    }
    values.push_back(static_cast<float>(*number));
  }
  if (values.empty()) {
    throw Error("it has no numbers");
  }
  return share(Tones(values));
}

struct LookUp {
  const std::uint16_t* input;
  float* output;
  const float* tones;
  Index count;

  VOXLOOM_KERNEL void operator()(Index i) const { output[i] = tones[std::min<Index>(input[i], count - 1)]; }
};

struct NoParams {};

inline FilterSpec declareLookUp() {
  return Filter<NoParams>("tutorial.look-up", "Look up tones")
      .help("Gives 0 the first tone, 1 the second, and so on.")
      .input({.name = "input", .help = "Any image", .pixelType = PixelType::UInt16})
      .input({.name = "tones", .help = "A list of numbers", .type = std::string(Tones::typeName)})
      .output({.name = "output", .help = "The tones"}, like("input", PixelType::Float32))
      .pointwise()
      .example([](const Vector3<Index>&) { return Example{.inputs = {{"tones", share(Tones({5, 7}))}}}; })
      .run([](Call& call, const NoParams&) {
        const std::vector<float>& values = call.inputs().get<Tones>("tones").values;
        const Buffer<float> tones = call.executor().upload(values);
        forEach(
            call.executor(), call.inputs().info("input").values(),
            LookUp{call.read<std::uint16_t>("input"), call.write<float>("output"), tones.data(), std::ssize(values)});
      });
}

}  // namespace tutorial
