#include <Eigen/QR>

#include "plugins/diffusion/measurements.h"
#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

enum class Method : std::uint8_t { Ordinary, Weighted };

struct Params {
  Method method = Method::Ordinary;
  std::optional<double> largestB;
  bool fitsKurtosis = false;
};

auto mapOf(Index volumes, Display display = Display::Intensity, std::optional<std::array<double, 2>> range = {}) {
  return [=](const Ports& inputs, const Params&) { return mapOfDwi(inputs, volumes, display, range); };
}

ImageInfo forEachMeasurement(const Ports& inputs, const Params& /*params*/) {
  return mapOfDwi(inputs, measurementCount(inputs));
}

Index confoundCount(const Ports& inputs) {
  return inputs.contains("confounds") ? static_cast<Index>(inputs.get<Confounds>("confounds").columns()) : 0;
}

/// Whether the fit can tell the kurtosis term and the confounds from the tensor, S0 and each other.
bool areIndependent(const std::vector<Measurement>& measurements, bool withKurtosis, Index confounds) {
  Eigen::MatrixXd design(measurements.size(), 7 + confounds + (withKurtosis ? 1 : 0));
  Index row = 0;
  for (const auto& [volume, b, g, regressors] : measurements) {
    std::vector<double> entries{
        b * g[0] * g[0], b * g[0] * g[1], b * g[0] * g[2], b * g[1] * g[1], b * g[1] * g[2], b * g[2] * g[2], 1};
    entries.insert(entries.end(), regressors.begin(), regressors.begin() + confounds);
    entries.push_back(b * b);
    design.row(row++) = Eigen::Map<Eigen::RowVectorXd>(entries.data(), design.cols());
  }
  design.colwise().normalize();
  // One real shell scatters by a percent, which must not pass for two.
  return design.allFinite() &&
         Eigen::ColPivHouseholderQR<Eigen::MatrixXd>(design).setThreshold(withKurtosis ? 0.01 : 1e-5).isInjective();
}

void checkExtras(const Ports& inputs, const Params& params) {
  const Index confounds = confoundCount(inputs);
  if (confounds >= mostExtras) {
    throw Error(std::format("'confounds' has {} columns, but may have at most {}", confounds, mostExtras - 1));
  }
  const std::vector<Measurement> measurements = measurementsUpTo(inputs, params.largestB);
  if (params.fitsKurtosis && !areIndependent(measurements, true, 0)) {
    throw Error("a kurtosis needs b0s and at least two shells, but 'bvals' has fewer");
  }
  if (confounds > 0 && !areIndependent(measurements, params.fitsKurtosis, confounds)) {
    throw Error("a column of 'confounds' is constant or not finite, or follows from the others and the gradients");
  }
}

template <class T>
void fit(Call& call, const Params& params) {
  Voxelwise voxels(call, params.largestB);
  checkExtras(call.inputs(), params);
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
                       .sse = voxels.map<float>("sse"),
                       .kurtosis = voxels.map<float>("kurtosis"),
                       .effects = voxels.map<float>("confound-effects"),
                       .confounds = everyVolume.confounds(),
                       .predicted = voxels.map<float>("predicted"),
                       .residuals = voxels.map<float>("residuals"),
                       .bValues = voxels.map<float>("b-values")};
  const auto wantsAny = [&](std::initializer_list<const char*> ports) {
    return std::ranges::any_of(ports, [&](const char* port) { return call.wants(port); });
  };
  const FitTensors<T> options{
      .weighted = params.method == Method::Weighted,
      .withEigensystem = wantsAny({"eigenvalues", "v1", "v2", "v3", "colour-fa", "predicted", "residuals"}),
      .withKurtosis = params.fitsKurtosis,
      .withSse = call.wants("sse")};
  Executor& executor = call.executor();
  voxels.forEachBatch<T>(tensorSeconds(voxels.protocol()->count()), 0, [&](const VoxelBatch<T>& batch) {
    const Buffer<TensorFit> fits = voxels.fitTensors(batch, options);
    const Protocol measurements = wantsAny({"predicted", "residuals", "b-values"})
                                      ? voxels.bent(everyVolume, batch.count, batch.voxels)
                                      : everyVolume;
    const Buffer<float> signals =
        executor.allocate<float>(call.wants("residuals") ? batch.count * everyVolume.padded() : 0);
    if (call.wants("residuals")) {
      executor.run(GatherSignals<float>{voxels.image(), &everyVolume, {batch.count, batch.voxels, signals.data()}});
    }
    maps.count = batch.count;
    maps.voxels = batch.voxels;
    maps.fits = fits.data();
    maps.measurements = measurements.view<double>();
    maps.signals = signals.data();
    executor.run(maps);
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
      .input({.name = "confounds",
              .help = "Regressors of no interest, with a line for each volume",
              .type = std::string(Confounds::typeName),
              .optional = true})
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
              forEachMeasurement)
      .output({.name = "residuals", .help = "Measured minus predicted", .agreement = Agreement::within(1e-5)},
              [](const Ports& inputs, const Params&) {
                return mapOfDwi(inputs, measurementCount(inputs), Display::Diverging);
              })
      .output(port("sse", "The sum of the squared residuals of the logarithms"), mapOf(1))
      .output(port("kurtosis", "With fit-kurtosis, the mean kurtosis; else 0"), mapOf(1))
      .output(port("confound-effects", "For each confound, what the signal's logarithm loses by a unit of it"),
              [](const Ports& inputs, const Params&) {
                return mapOfDwi(inputs, std::max<Index>(confoundCount(inputs), 1), Display::Diverging);
              })
      .output(port("b-values", "Each voxel's b-values, which differ by grad-dev"), forEachMeasurement)
      .parameter(&Params::fitsKurtosis, "fit-kurtosis", "Also fit a term in b², which needs two shells")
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
