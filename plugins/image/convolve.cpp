#include <cmath>
#include <format>
#include <numeric>

#include "kernels/image/convolution.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

enum class Along : std::uint8_t { AsGiven, X, Y, Z, Xy, Xyz };
constexpr std::array<std::string_view, 6> axesAlong{"as-given", "x", "y", "z", "xy", "xyz"};

struct Params {
  Border border = Border::Replicate;
  Along along = Along::AsGiven;
  std::vector<double> x{1};
  std::vector<double> y{1};
  std::vector<double> z{1};
};

InputPort kernelPort() {
  return {.name = "kernel", .help = "An image of weights, of one component and volume", .staysWhole = true};
}

Stencil stencilOf(const Ports& inputs) {
  constexpr Index mostWeights = 1 << 22;
  const ImageInfo& info = inputs.info("kernel");
  if (info.values() != info.voxels() || info.values() > mostWeights) {
    throw Error(
        std::format("'kernel' is {} with {} components, but must have one component, one volume and at most {} "
                    "weights",
                    info.sizeText(), info.components, mostWeights));
  }
  std::vector<double> weights = inputs.image("kernel").readOnHost().visit(
      [&](const auto* values) { return std::vector<double>(values, values + info.values()); });
  if (const auto bad = std::ranges::find_if_not(weights, [](double each) { return std::isfinite(each); });
      bad != weights.end()) {
    throw Error(std::format("'kernel' holds {}, but its weights must be finite", *bad));
  }
  return {.weights = std::move(weights),
          .size = info.region().size,
          .anchor = {info.size[0] / 2, info.size[1] / 2, info.size[2] / 2}};
}

std::vector<Stencil> passesOfKernel(const Ports& inputs, const Params& params) {
  const Stencil whole = stencilOf(inputs);
  if (params.along == Along::AsGiven) {
    return {whole};
  }
  if (std::ranges::max(whole.size) != std::ssize(whole.weights)) {
    throw Error(std::format("'kernel' is {}, but with 'along' it must be a single row or column",
                            inputs.info("kernel").sizeText()));
  }
  std::vector<Stencil> passes;
  for (const char axis : axesAlong.at(static_cast<std::size_t>(params.along))) {
    passes.push_back(Stencil::along(axis - 'x', whole.weights));
  }
  return passes;
}

std::vector<Stencil> passesOfTaps(const Params& params) {
  std::vector<Stencil> passes;
  for (int axis = 0; const std::vector<double>& taps : {params.x, params.y, params.z}) {
    if (taps != std::vector<double>{1} || (axis == 2 && passes.empty())) {
      passes.push_back(Stencil::along(axis, taps));
    }
    ++axis;
  }
  return passes;
}

bool sumsToZero(const Stencil& stencil) {
  const auto magnitude = [](double sum, double weight) { return sum + std::abs(weight); };
  return std::abs(std::accumulate(stencil.weights.begin(), stencil.weights.end(), 0.0)) <
         1e-6 * std::accumulate(stencil.weights.begin(), stencil.weights.end(), 0.0, magnitude);
}

void convolve(Call& call, const std::vector<Stencil>& passes, Border border) {
  if (border == Border::Clean && std::ranges::any_of(passes, sumsToZero)) {
    call.warn("the weights sum to 0, so the border 'clean' gives 0 near the edge; 'replicate' or 'mean' suits them");
  }
  Executor& executor = call.executor();
  const Image input = inRealType(call, "input");
  executor.run(
      Convolve{input.read(executor), call.allocate("output").write(executor), layoutOf(input.info()), passes, border});
}

Vector3<Index> haloOfKernel(const Ports& inputs, const Params& params) {
  const Vector3<Index> size = inputs.info("kernel").region().size;
  if (params.along == Along::AsGiven) {
    return {size[0] / 2, size[1] / 2, size[2] / 2};
  }
  Vector3<Index> halo{};
  for (const char axis : axesAlong.at(static_cast<std::size_t>(params.along))) {
    halo.at(axis - 'x') = std::ranges::max(size) / 2;
  }
  return halo;
}

double costOf(const Ports& inputs, std::size_t taps) {
  return static_cast<double>(inputs.info("input").values()) * (1e-9 + 4e-11 * static_cast<double>(taps));
}

double costOfKernel(const Ports& inputs, const Params& /*params*/) {
  return costOf(inputs, inputs.info("kernel").values());
}

Example withKernel(const Vector3<Index>& /*size*/) { return {.inputs = {{"kernel", exampleNoise({4, 11, 3})}}}; }

Filter<Params> convolutionFilter(const std::string& id, const std::string& title) {
  Filter<Params> filter(id, title);
  filter.input(anyImage())
      .output({.name = "output", .help = "The result, in floats"}, computed)
      .choice(
          &Params::border, "border",
          "Beyond the edge: the nearest pixel; 0; the image mirrored; nothing, with the result scaled by the sum of "
          "all weights over the sum of those used; or the mean of the window's pixels inside",
          {"replicate", "zero", "mirror", "clean", "mean"});
  return filter;
}

FilterSpec declareConvolve() {
  return convolutionFilter("image.convolve", "Convolve")
      .help(
          "Convolves each component and volume with a kernel of any size, which is flipped and counts in pixels. Of "
          "n weights along an axis the centre is number n / 2, from 0 and rounded down.")
      .input(kernelPort())
      .choice(&Params::along, "along",
              "Apply a single row of weights along these axes in turn, as image.separable does",
              {axesAlong.begin(), axesAlong.end()})
      .halo(haloOfKernel)
      .cost(costOfKernel)
      .example(withKernel)
      .run([](Call& call, const Params& params) {
        convolve(call, passesOfKernel(call.inputs(), params), params.border);
      });
}

FilterSpec declareSeparable() {
  return convolutionFilter("image.separable", "Separable convolution")
      .help(
          "Convolves each component and volume along x, y and z in turn. The weights are flipped, and of n the centre "
          "is number (n - 1) / 2, from 0 and rounded down.")
      .parameter(&Params::x, "x", "The weights along x")
      .parameter(&Params::y, "y", "The weights along y")
      .parameter(&Params::z, "z", "The weights along z")
      .halo([](const Ports&, const Params& params) {
        return Vector3<Index>{std::ssize(params.x) / 2, std::ssize(params.y) / 2, std::ssize(params.z) / 2};
      })
      .cost([](const Ports& inputs, const Params& params) {
        return 2 * costOf(inputs, params.x.size() + params.y.size() + params.z.size());
      })
      .example(exampleWith({{"x", "1,4,6,4,1"}, {"y", "0.3,0.1,2,0.7"}, {"z", "1,2,1"}, {"border", "mean"}}))
      .run([](Call& call, const Params& params) { convolve(call, passesOfTaps(params), params.border); });
}

FilterSpec declareConvolveHmax() {
  return Filter<Params>("image.convolve-hmax", "HMAX convolution")
      .help(
          "The magnitude of image.convolve with a border of zeros, divided by the root of the summed squares of the "
          "pixels under the kernel. Where those are all 0, it is 0.")
      .input(anyImage())
      .input(kernelPort())
      .output({.name = "output", .help = "The response, in floats"}, computed)
      .halo(haloOfKernel)
      .cost(costOfKernel)
      .example(withKernel)
      .run([](Call& call, const Params& /*params*/) {
        Executor& executor = call.executor();
        const Image input = inRealType(call, "input");
        executor.run(ConvolveHmax{input.read(executor), call.allocate("output").write(executor), layoutOf(input.info()),
                                  stencilOf(call.inputs())});
      });
}

}  // namespace

void addConvolutions(Plugin& plugin) {
  for (const auto declare : {declareConvolve, declareSeparable, declareConvolveHmax}) {
    plugin.add(declare());
  }
}

}  // namespace voxloom::image
