#include "plugins/diffusion/measurements.h"
#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

enum class Method : std::uint8_t { Ordinary, Weighted };

struct Params {
  Method method = Method::Ordinary;
  std::optional<double> largestB;
};

auto mapOf(Index volumes, Display display = Display::Intensity, std::optional<std::array<double, 2>> range = {}) {
  return [=](const Ports& inputs, const Params&) { return mapOfDwi(inputs, volumes, display, range); };
}

template <class T>
void fit(Call& call, const Params& params) {
  Voxelwise voxels(call, params.largestB);
  const Protocol everyVolume(call.executor(), allMeasurements(call.inputs()));
  WriteTensorMaps maps{.bvecToWorld = call.inputs().info("dwi").geometry.fibresToWorld(),
                       .anisotropy = voxels.map<float>("fa"),
                       .meanDiffusivity = voxels.map<float>("md"),
                       .mode = voxels.map<float>("mode"),
                       .s0 = voxels.map<float>("s0"),
                       .tensor = voxels.map<float>("tensor"),
                       .eigenvalues = voxels.map<float>("eigenvalues"),
                       .eigenvectors = {voxels.map<float>("v1"), voxels.map<float>("v2"), voxels.map<float>("v3")},
                       .colour = voxels.map<float>("colour-fa"),
                       .predicted = voxels.map<float>("predicted"),
                       .measurements = everyVolume.view<double>()};
  const bool withEigensystem =
      std::ranges::any_of(std::array{"eigenvalues", "v1", "v2", "v3", "colour-fa", "predicted"},
                          [&](const char* port) { return call.wants(port); });
  voxels.forEachBatch<T>(tensorSeconds(voxels.protocol()->count()), 0, [&](const VoxelBatch<T>& batch) {
    const Buffer<TensorFit> fits = voxels.fitTensors(batch, params.method == Method::Weighted, withEigensystem);
    maps.count = batch.count;
    maps.voxels = batch.voxels;
    maps.fits = fits.data();
    call.executor().run(maps);
  });
}

}  // namespace

FilterSpec declareTensor() {
  const auto port = [](std::string name, std::string help, std::string weights = "") {
    return OutputPort{.name = std::move(name),
                      .help = std::move(help),
                      .agreement = Agreement::within(1e-6),
                      .weights = std::move(weights)};
  };
  return voxelwiseFilter<Params>("diffusion.tensor", "Diffusion tensor")
      .help(
          "Fits a tensor to the logarithm of the signal, as FSL's dtifit does. Eigenvalues are not clamped, so in "
          "noise FA can exceed 1. Vectors and the tensor are in the frame of the bvecs.")
      .cite("Basser, Mattiello and LeBihan 1994, J Magn Reson B 103")
      .output(port("fa", "Fractional anisotropy"), mapOf(1, Display::Intensity, {{0, 1}}))
      .output(port("colour-fa", "FA in red for left-right, green for front-back and blue for up-down"),
              mapOf(3, Display::Colour, {{0, 1}}))
      .output(port("md", "Mean diffusivity, in mm²/s"), mapOf(1))
      .output(port("mode", "Mode of anisotropy, from -1 (planar) to 1 (linear)"),
              mapOf(1, Display::Diverging, {{-1, 1}}))
      .output(port("s0", "The signal without diffusion weighting"), mapOf(1))
      .output(port("eigenvalues", "Three volumes, largest first, in mm²/s"), mapOf(3))
      .output(port("v1", "The first eigenvector", "fa"), mapOf(3, Display::FibreDirections))
      .output(port("v2", "The second eigenvector", "fa"), mapOf(3, Display::FibreDirections))
      .output(port("v3", "The third eigenvector", "fa"), mapOf(3, Display::FibreDirections))
      .output(port("tensor", "Six volumes: xx, xy, xz, yy, yz, zz, in mm²/s"), mapOf(6, Display::Diverging))

      .output({.name = "predicted",
               .help = "The tensor's signal in every volume",
               .agreement = Agreement::within(1e-6),
               .fits = "dwi"},
              [](const Ports& inputs, const Params&) { return mapOfDwi(inputs, measurementCount(inputs)); })
      .choice(&Params::method, "method", "Ordinary least squares, or weighted by the squared signal", {"ols", "wls"})
      .parameter(&Params::largestB, "max-b", "Use only the volumes up to this b, with 2% to spare",
                 {.minimum = 0, .unit = "s/mm²", .usual = {{0, 5000}}})
      .cost([](const Ports& inputs, const Params&) {
        return voxelsInMask(inputs) * tensorSeconds(measurementCount(inputs));
      })
      .run([](Call& call, const Params& params) {
        (call.inputs().info("dwi").type == PixelType::Float64 ? fit<double> : fit<float>)(call, params);
      });
}

}  // namespace voxloom::diffusion
