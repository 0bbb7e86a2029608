#include <format>

#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

using Inputs = std::function<Ports(Executor&)>;

constexpr Index side = 8192;
const ImageInfo grey{.size = {side, side, 1, 1}};
const ImageInfo rgb{.components = 3, .size = {side, side, 1, 1}};
const ImageInfo odd{.size = {4099, 3001, 1, 1}};

Inputs noiseAt(const std::map<std::string, ImageInfo>& ports) {
  return [ports](Executor& executor) {
    Ports inputs;
    for (const auto& [port, info] : ports) {
      inputs[port] = share(converted(executor, noiseImage(executor, info, inputs.size() + 1), info.type));
    }
    return inputs;
  };
}

Benchmark caseOf(const std::string& filter, const std::string& which, const Parameters& parameters = {},
                 const Inputs& inputs = noiseAt({{"input", grey}}), const PortNames& outputs = {"output"}) {
  return {.name = std::format("image.{} {}", filter, which),
          .filter = "image." + filter,
          .parameters = parameters,
          .outputs = outputs,
          .inputs = inputs};
}

Benchmark convolution(const std::string& filter, Index width, const ImageInfo& image, const std::string& which,
                      const Parameters& parameters = {}) {
  const ImageInfo kernel{.axes = 3, .size = {width, width, image.size[2] > 1 ? width : 1, 1}};
  return caseOf(filter, std::format("{} wide{}", width, which), parameters, [=](Executor& executor) {
    Ports inputs = noiseAt({{"input", image}})(executor);
    inputs["kernel"] = exampleNoise(kernel.region().size);
    return inputs;
  });
}

}  // namespace

std::vector<Benchmark> toolboxBenchmarks() {
  const ImageInfo bytes = grey.withType(PixelType::UInt8);
  const ImageInfo scalar{.type = PixelType::Float64, .size = {1, 1, 1, 1}};
  const Inputs colour = noiseAt({{"input", rgb}});
  std::vector<Benchmark> cases{
      caseOf("threshold", "float32", {{"lower", 0.5}}),
      caseOf("mask", "float32", {}, noiseAt({{"input", grey}, {"mask", bytes}})),
      caseOf("arithmetic", "add two", {}, noiseAt({{"input", grey}, {"operand", grey}})),
      caseOf("arithmetic", "odd energy", {{"operation", "energy"}}, noiseAt({{"input", odd}, {"operand", odd}})),
      caseOf("arithmetic", "minimum of two uint8", {{"operation", "minimum"}},
             noiseAt({{"input", bytes}, {"operand", bytes}})),
      caseOf("scalar-arithmetic", "divide", {{"operation", "divide"}}, noiseAt({{"input", grey}, {"scalar", scalar}})),
      caseOf("function", "sqrt", {{"function", "sqrt"}}),
      caseOf("clamp", "float32", {{"lower", 0.5}}),
      caseOf("normalise", "float32"),
      caseOf("cast", "to uint8", {{"type", "uint8"}, {"warn", false}}),
      caseOf("cast", "from uint8", {}, noiseAt({{"input", bytes}})),
      caseOf("noise", "float32"),
      caseOf("statistics", "mean", {}, noiseAt({{"input", grey}}), {"mean"}),
      caseOf("statistics", "table of a volume", {}, noiseAt({{"input", {.axes = 3, .size = {640, 640, 640, 1}}}}),
             {"table"}),
      caseOf("statistics", "mean of RGB", {}, colour, {"mean"}),
      caseOf("statistics", "table", {}, noiseAt({{"input", grey}}), {"table"}),
      caseOf("luminance", "float32", {}, colour),
      caseOf("luminance", "uint8", {}, noiseAt({{"input", rgb.withType(PixelType::UInt8)}})),
      caseOf("vector-length", "of 3", {}, colour),
      caseOf("split", "float32", {}, colour, {"red", "green", "blue"}),
      caseOf("to-rgb", "float32"),
      caseOf("debayer", "uint8", {}, noiseAt({{"input", bytes}})),
      caseOf("decimate", "by 2"),
      caseOf("shrink", "by 2"),
      caseOf("shrink", "by 16", {{"factor", 16}}),
      caseOf("max-pool", "3 wide by 2", {{"window", 3}}),
      caseOf("rescale", "to 6000", {{"size", "6000,6000"}}),
      caseOf("shift", "whole", {{"by", "3,-5"}}),
      caseOf("shift", "fractional", {{"by", "3.5,-5.25"}}),
      caseOf("crop", "odd", {{"box", "1,1,8190,8190"}}),
      caseOf("fill", "all"),
      caseOf("opponents", "float32", {{"threshold", 0.1}}, colour, {"red-green", "blue-yellow"}),
      caseOf("low-pass", "5 taps"),
      caseOf("pyramid", "level 1"),
      caseOf("oriented", "energy"),
      caseOf("attenuate", "float32"),
      caseOf("centre-surround", "8 to 1", {},
             noiseAt({{"centre", grey}, {"surround", {.size = {side / 8, side / 8, 1, 1}}}})),
      caseOf("separable", "9 taps", {{"x", "1,2,3,4,5,4,3,2,1"}, {"y", "1,2,3,4,5,4,3,2,1"}}),
      convolution("convolve", 9, grey, ", clean", {{"border", "clean"}}),
      convolution("convolve", 9, odd, ", odd"),
      convolution("convolve", 5, {.axes = 3, .size = {400, 400, 400, 1}}, ", 3-D"),
      convolution("convolve-hmax", 9, grey, "")};
  for (const Index width : {3, 5, 9, 10, 15, 35}) {
    cases.push_back(convolution("convolve", width, grey, ""));
  }
  return cases;
}

}  // namespace voxloom::image
