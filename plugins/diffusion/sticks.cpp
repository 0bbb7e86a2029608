#include "plugins/diffusion/voxelwise.h"

namespace voxloom::diffusion {
namespace {

enum class Start : std::uint8_t { Single, Constrained, Both };
enum class Precision : std::uint8_t { Float, Double };

struct Params {
  SticksModel model = SticksModel::Constrained;
  int fibres = 2;
  bool f0 = false;
  bool keepF0 = false;
  Start start = Start::Both;
  Precision precision = Precision::Float;

  [[nodiscard]] bool multi() const { return model == SticksModel::Multi; }
  [[nodiscard]] bool fromBoth() const { return multi() && start == Start::Both; }
  [[nodiscard]] Voxelwise::SticksRecipe recipe(SticksModel first) const {
    return {.first = multi() ? first : model,
            .thenMulti = multi(),
            .fibres = fibres,
            .withF0 = f0,
            .dropImplausibleF0 = !keepF0};
  }
  [[nodiscard]] double secondsPerVoxel(Index measurements) const {
    return sticksSeconds(measurements, fibres) * (multi() ? 3 : 1) * (fromBoth() ? 2 : 1) *
           (precision == Precision::Double ? 3 : 1);
  }
};

auto mapOf(Index (*volumes)(const Ports&, const Params&), Display display = Display::Intensity) {
  return [=](const Ports& inputs, const Params& params) {
    return mapOfDwi(inputs, volumes(inputs, params), display)
        .withType(params.precision == Precision::Double ? PixelType::Float64 : PixelType::Float32);
  };
}

Index parameterCount(const Ports& /*inputs*/, const Params& params) {
  return 2 + 3 * params.fibres + (params.multi() ? 1 : 0) + (params.f0 ? 1 : 0);
}

template <int PerFibre>
Index forEachFibre(const Ports& /*inputs*/, const Params& params) {
  return Index{PerFibre} * params.fibres;
}

Index forEachMeasurement(const Ports& inputs, const Params& /*params*/) { return measurementCount(inputs); }

Index one(const Ports& /*inputs*/, const Params& /*params*/) { return 1; }

template <class T>
void fit(Call& call, const Params& params) {
  Voxelwise voxels(call);
  WriteSticksMaps<T> maps{.protocol = voxels.protocol(),
                          .fibres = params.fibres,
                          .hasSpread = params.multi(),
                          .hasF0 = params.f0,
                          .parameters = voxels.map<T>("parameters"),
                          .fractions = voxels.map<T>("fractions"),
                          .dyads = voxels.map<T>("dyads"),
                          .predicted = voxels.map<T>("predicted"),
                          .residuals = voxels.map<T>("residuals"),
                          .rss = voxels.map<T>("rss"),
                          .bic = voxels.map<T>("bic"),
                          .fanning = voxels.map<T>("fanning")};
  const SticksModel first = params.start == Start::Single ? SticksModel::Single : SticksModel::Constrained;
  voxels.forEachBatch<T>(params.secondsPerVoxel(voxels.protocol()->count()), 0, [&](const VoxelBatch<T>& batch) {
    const Buffer<SticksFit<T>> fits = voxels.fitSticks(batch, params.recipe(first));
    if (params.fromBoth()) {
      const Buffer<SticksFit<T>> rivals = voxels.fitSticks(batch, params.recipe(SticksModel::Single));
      call.executor().run(KeepBetterFit<T>{.count = batch.count, .fits = fits.data(), .rivals = rivals.data()});
    }
    maps.batch = batch;
    maps.fits = fits.data();
    call.executor().run(maps);
  });
}

}  // namespace

FilterSpec declareSticks() {
  const auto port = [](std::string name, std::string help, double tolerance) {
    return OutputPort{.name = std::move(name), .help = std::move(help), .agreement = Agreement::statistical(tolerance)};
  };
  return voxelwiseFilter<Params>("diffusion.sticks", "Ball and sticks, least squares")
      .help(
          "Fits a ball and one stick for each fibre by Levenberg's method, starting from the tensor. The models are "
          "FSL's PVM_single, PVM_single_c (constrained) and PVM_multi. Minima are local, so compare fits by their RSS. "
          "Fibres are sorted by fraction; angles are in radians, in the frame of the bvecs.")
      .cite("Behrens et al. 2007, NeuroImage 34")
      .cite("Jbabdi et al. 2012, Magn Reson Med 68")
      .output(port("fractions", "Each fibre's fraction", 0.1), mapOf(forEachFibre<1>))
      .output({.name = "dyads",
               .help = "Each fibre's direction, in three volumes",
               .agreement = Agreement::statistical(0.1),
               .weights = "fractions"},
              mapOf(forEachFibre<3>, Display::FibreDirections))
      .output(
          port(
              "parameters",
              "Volumes: S0, d, for multi the deviation of d, then f, theta and phi of each fibre, then f0 if asked for",
              0.1),
          mapOf(parameterCount))

      .output(
          {.name = "predicted", .help = "The fitted signal", .agreement = Agreement::statistical(0.01), .fits = "dwi"},
          mapOf(forEachMeasurement))
      .output(port("residuals", "Measured minus predicted", 0.05), mapOf(forEachMeasurement, Display::Diverging))
      .output(port("rss", "The sum of the squared residuals", 0.01), mapOf(one))
      .output(port("bic", "The Bayesian information criterion; lower is better", 0.01), mapOf(one))
      .output(
          port("fanning", "For each fibre, the angle about it, 0 to pi, in which its direction is least certain", 0.1),
          mapOf(forEachFibre<1>))
      .choice(&Params::model, "model",
              "One diffusivity with free fractions, one with fractions that add up to at most 1, or a distribution of "
              "diffusivities",
              {"single", "constrained", "multi"})
      .parameter(&Params::fibres, "fibres", "Sticks in each voxel; up to 3 are fastest",
                 {.minimum = 1, .maximum = mostFibres})
      .parameter(&Params::f0, "f0",
                 "Also fit a fraction that does not decay. Where that gives f1 < 0.05, d > 0.007 or f0 > 0.4, the "
                 "voxel is fitted again without, and its f0 is 0")
      .parameter(&Params::keepF0, "keep-f0", "With f0, keep it in every voxel")
      .choice(&Params::start, "start", "The fit from which multi starts; both keeps the better result in each voxel",
              {"single", "constrained", "both"})
      .choice(&Params::precision, "precision", "The precision of the fit and of the outputs", {"float", "double"})
      .cost([](const Ports& inputs, const Params& params) {
        return voxelsInMask(inputs) * params.secondsPerVoxel(measurementCount(inputs));
      })
      .run([](Call& call, const Params& params) {
        (params.precision == Precision::Double ? fit<double> : fit<float>)(call, params);
      });
}

}  // namespace voxloom::diffusion
