#include "framework/data/packed.h"
#include "kernels/diffusion/sampler.h"
#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

enum class Noise : std::uint8_t { Gaussian, Rician };

struct Params {
  int fibres = 3;
  int model = 2;
  Ard ard = Ard::Secondary;
  double ardWeight = 1;
  Floor f0 = Floor::None;
  Noise noise = Noise::Gaussian;
  double ratioMean = 0.13;
  double ratioDeviation = 0.03;
  double ratioArdWeight = 0;
  int burnIn = 1000;
  int jumps = 1250;
  int sampleEvery = 25;
  int adaptEvery = 40;
  SticksModel start = SticksModel::Single;

  [[nodiscard]] ChainSettings chain() const {
    if (sampleEvery > jumps) {
      throw UsageError(
          std::format("'sample-every' is {} but 'jumps' only {}, which would keep no sample", sampleEvery, jumps));
    }
    return {.fibres = fibres,
            .model = model,
            .ard = ard,
            .ardWeight = static_cast<float>(ardWeight),
            .f0 = f0,
            .isRician = noise == Noise::Rician,
            .radial = {.mean = static_cast<float>(ratioMean),
                       .deviation = static_cast<float>(ratioDeviation),
                       .ardWeight = static_cast<float>(ratioArdWeight)},
            .burnIn = burnIn,
            .jumps = jumps,
            .sampleEvery = sampleEvery,
            .adaptEvery = adaptEvery};
  }

  [[nodiscard]] Voxelwise::SticksRecipe recipe() const {
    return {.first = start,
            .thenMulti = model > 1,
            .fibres = fibres,
            .withF0 = f0 != Floor::None,
            .dropImplausibleF0 = true,
            .radialRatio = model == 3 ? ratioMean : 0};
  }

  [[nodiscard]] double secondsPerVoxel(Index measurements) const {
    const double attenuations = static_cast<double>(measurements + 20) * (burnIn + jumps) * (4 * fibres + 2);
    return 2 * sticksSeconds(measurements, fibres) + (noise == Noise::Rician ? 12e-10 : 6e-10) * attenuations;
  }
};

ImageInfo samplesShape(const Ports& inputs, const Params& params) {
  return mapOfDwi(inputs, Index{params.fibres} * params.chain().samples());
}

auto forEachFibre(Index volumes, Display display, std::optional<std::array<double, 2>> range = {}) {
  return [=](const Ports& inputs, const Params& params) {
    return mapOfDwi(inputs, volumes * params.fibres, display, range);
  };
}

ImageInfo oneVolume(const Ports& inputs, const Params& /*params*/) { return mapOfDwi(inputs); }

/// Empty unless the image is packed.
Buffer<Index> placesOfPacked(Executor& executor, const ImageInfo& dwi) {
  const PackingPtr packing = packingOf(dwi);
  if (packing == nullptr) {
    return {};
  }
  const auto first = packing->voxels().begin() + dwi.start[0];
  return executor.upload(std::vector(first, first + dwi.voxels()));
}

void run(Call& call, const Params& params) {
  const ChainSettings settings = params.chain();
  Voxelwise voxels(call);
  WriteSampleMaps maps{.protocol = voxels.protocol(),
                       .settings = settings,
                       .theta = voxels.map<float>("theta"),
                       .phi = voxels.map<float>("phi"),
                       .fractions = voxels.map<float>("fractions"),
                       .meanFractions = voxels.map<float>("mean-fractions"),
                       .dyads = voxels.map<float>("dyads"),
                       .dispersion = voxels.map<float>("dispersion"),
                       .meanS0 = voxels.map<float>("mean-s0"),
                       .meanDiffusivity = voxels.map<float>("mean-d"),
                       .meanSpread = voxels.map<float>("mean-d-std"),
                       .meanF0 = voxels.map<float>("mean-f0"),
                       .meanPrecision = voxels.map<float>("mean-tau"),
                       .meanRadialRatio = voxels.map<float>("mean-r"),
                       .predicted = voxels.map<float>("predicted"),
                       .residuals = voxels.map<float>("residuals")};
  Executor& executor = call.executor();
  const ImageInfo grid = unpacked(call.inputs().info("dwi"));
  const Buffer<Index> places = placesOfPacked(executor, call.inputs().info("dwi"));
  const Index valuesPerVoxel = Index{settings.samples()} * settings.parameters();
  const auto sampleBatch = [&](const VoxelBatch<float>& measured) {
    VoxelBatch<float> batch = measured;
    const Buffer<float> raised =
        executor.allocate<float>(settings.isRician ? batch.count * voxels.protocol()->padded() : 0);
    if (settings.isRician) {
      batch.signals = raised.data();
      executor.run(RaiseToPositive{voxels.protocol(), measured, raised.data()});
    }
    const Buffer<SticksFit<float>> starts = voxels.fitSticks(batch, params.recipe());
    const Buffer<float> samples = executor.allocate<float>(batch.count * valuesPerVoxel);
    executor.run(SampleChains{
        .protocol = voxels.protocol(),
        .batch = batch,
        .starts = starts.data(),
        .settings = settings,
        .seed = call.context().seed,
        .place = {.start = grid.start, .width = grid.size[0], .height = grid.size[1], .unpacked = places.data()},
        .samples = samples.data()});
    maps.batch = measured;
    maps.samples = samples.data();
    executor.run(maps);
  };
  voxels.forEachBatch<float>(params.secondsPerVoxel(voxels.protocol()->count()), valuesPerVoxel * Index{sizeof(float)},
                             sampleBatch);
}

Example example(const Vector3<Index>& size) {
  return {.inputs = smallPhantom(size).inputs,
          .parameters = {{"fibres", 2}, {"burn-in", 150}, {"jumps", 50}, {"sample-every", 10}}};
}

}  // namespace

FilterSpec declareSample() {
  const auto port = [](std::string name, std::string help, double tolerance) {
    return OutputPort{.name = std::move(name), .help = std::move(help), .agreement = Agreement::statistical(tolerance)};
  };
  constexpr double longestChain = 1e6;
  return voxelwiseFilter<Params>("diffusion.sample", "Ball and sticks, sampled")
      .help(
          "Samples each voxel's fibres by Markov chain Monte Carlo, with the model, priors and defaults of FSL's "
          "bedpostx. Automatic relevance determination (ARD) drives the fractions of unsupported fibres to 0. Fibres "
          "are sorted by mean fraction. Sample outputs hold all samples of fibre 1, then of fibre 2, and so on. Angles "
          "are in radians, in the frame of the bvecs.")
      .cite("Behrens et al. 2007, NeuroImage 34")
      .cite("Jbabdi et al. 2012, Magn Reson Med 68")
      .output(port("mean-fractions", "Each fibre's mean fraction", 0.1), forEachFibre(1, Display::Intensity, {{0, 1}}))
      .output({.name = "dyads",
               .help = "Each fibre's mean direction, in three volumes",
               .agreement = Agreement::statistical(0.15),
               .weights = "mean-fractions"},
              forEachFibre(3, Display::FibreDirections))
      .output(port("dispersion", "How widely each fibre's directions scatter, from 0 to 2/3", 0.2),
              forEachFibre(1, Display::Intensity, {{0, 2.0 / 3}}))
      .output(port("theta", "Samples of the polar angle", 0.15), samplesShape)
      .output(port("phi", "Samples of the azimuth", 0.15), samplesShape)
      .output(port("fractions", "Samples of the fraction", 0.15), samplesShape)
      .output(port("mean-s0", "The mean signal without diffusion weighting", 0.01), oneVolume)
      .output(port("mean-d", "The mean diffusivity, in mm²/s", 0.02), oneVolume)
      .output(port("mean-d-std", "The mean deviation of the diffusivity, in mm²/s; 0 in model 1", 0.1), oneVolume)
      .output(port("mean-f0", "The mean fraction that does not decay; 0 without f0", 0.1), oneVolume)
      .output(port("mean-tau", "The mean inverse variance of Rician noise; else 0", 0.1), oneVolume)
      .output(port("mean-r", "The mean ratio of radial to axial diffusivity in model 3; else 0", 0.1), oneVolume)
      .output({.name = "predicted",
               .help = "The mean of the samples' signals",
               .agreement = Agreement::statistical(0.01),
               .fits = "dwi"},
              [](const Ports& inputs, const Params&) { return mapOfDwi(inputs, measurementCount(inputs)); })
      .output(port("residuals", "Measured minus predicted", 0.05),
              [](const Ports& inputs, const Params&) {
                return mapOfDwi(inputs, measurementCount(inputs), Display::Diverging);
              })
      .parameter(&Params::fibres, "fibres", "Sticks in each voxel; up to 3 are fastest",
                 {.minimum = 1, .maximum = mostFibres})
      .parameter(&Params::model, "model",
                 "1 for one diffusivity, 2 for a gamma distribution of them, 3 for that in the ball and a narrow "
                 "tensor for each fibre",
                 {.minimum = 1, .maximum = 3})
      .choice(&Params::noise, "noise", "The law of the noise, whose level is unknown", {"gaussian", "rician"})
      .choice(&Params::f0, "f0", "The prior of a fraction that does not decay, if there is one",
              {"none", "flat", "ard"})
      .choice(&Params::ard, "ard", "The fibres that ARD applies to", {"secondary", "all", "none"})
      .parameter(&Params::ardWeight, "ard-weight", "More gives fewer secondary fibres, and 0 turns ARD off",
                 {.minimum = 0, .maximum = 1000})
      .parameter(&Params::ratioMean, "r-mean", "In model 3, the prior's mean of R, radial over axial diffusivity",
                 {.minimum = 0.001, .maximum = 1})
      .parameter(&Params::ratioDeviation, "r-deviation", "Its deviation", {.minimum = 1e-4, .maximum = 100})
      .parameter(&Params::ratioArdWeight, "r-ard-weight", "Above 0, R has ARD of this weight where d exceeds 0.0025",
                 {.minimum = 0, .maximum = 1000})
      .parameter(&Params::burnIn, "burn-in", "Jumps before sampling begins", {.minimum = 0, .maximum = longestChain})
      .parameter(&Params::jumps, "jumps", "Jumps while sampling", {.minimum = 1, .maximum = longestChain})
      .parameter(&Params::sampleEvery, "sample-every", "Jumps from one kept sample to the next",
                 {.minimum = 1, .maximum = longestChain})
      .parameter(&Params::adaptEvery, "adapt-every", "Jumps between adjustments of the step widths",
                 {.minimum = 1, .maximum = longestChain})
      .choice(&Params::start, "start",
              "The least-squares fit from which the chain starts, by way of multi in models 2 and 3",
              {"single", "constrained"})
      .cost([](const Ports& inputs, const Params& params) {
        return voxelsInMask(inputs) * params.secondsPerVoxel(measurementCount(inputs));
      })
      .example(example)
      .run(run);
}

}  // namespace voxloom::diffusion
