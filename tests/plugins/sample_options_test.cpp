// The sampler beyond its defaults, on simulated data with known truth.

#include <cmath>

#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

constexpr Matrix3<double> strongDeviation{{{0.08, 0.15, 0}, {-0.03, 0.1, 0.02}, {0.12, -0.04, 0.06}}};

Tissue twoFibres() { return {.spread = 0.0005, .fibres = {{0.4, directionOf(1, 0.3)}, {0.25, directionOf(1.3, 1.9)}}}; }

class SampleOptions : public DeviceTest {
 protected:
  void sample(const Ports& inputs, Parameters parameters) {
    parameters.insert({"fibres", 2});
    maps = run("diffusion.sample", inputs, parameters,
               {"mean-fractions", "dyads", "fractions", "theta", "dispersion", "mean-s0", "mean-d", "mean-d-std",
                "mean-f0", "mean-tau", "mean-r", "predicted", "residuals"});
  }

  [[nodiscard]] double usual(const std::string& port, std::size_t volume = 0) const {
    return median(column(voxelsOf(maps.image(port)), volume));
  }

  [[nodiscard]] double usualAngle(const Tissue& truth, std::size_t fibre) const {
    std::vector<double> angles;
    for (const std::vector<double>& voxel : voxelsOf(maps.image("dyads"))) {
      angles.push_back(angleBetween(directionIn(voxel, fibre), truth.fibres[fibre].direction));
    }
    return median(angles);
  }

  void expectTruth(const Tissue& truth, double share = 0.04) const {
    EXPECT_NEAR(usual("mean-d"), truth.diffusivity, share * truth.diffusivity);
    for (std::size_t k = 0; k < truth.fibres.size(); ++k) {
      EXPECT_NEAR(usual("mean-fractions", k), truth.fibres[k].fraction, share / 2) << "fibre " << k;
      EXPECT_LT(usualAngle(truth, k), 50 * share) << "fibre " << k;
    }
  }

  Ports maps;
};
ON_EACH_DEVICE(SampleOptions);

TEST_P(SampleOptions, Model3FindsTheRadialRatio) {
  Tissue truth = twoFibres();
  truth.diffusivity = 0.0008;
  truth.radialRatio = 0.17;
  const Ports inputs = simulate(std::vector(31, truth), 2);
  sample(inputs, {{"model", 3}, {"burn-in", 3000}});
  expectTruth(truth);
  EXPECT_NEAR(usual("mean-r"), 0.17, 0.01);
  EXPECT_NEAR(usual("mean-d-std"), truth.spread, 1e-4);
  sample(inputs, {{"model", 2}});
  EXPECT_LT(usual("mean-fractions"), 0.35) << "sticks cannot fit these fibres";
}

TEST_P(SampleOptions, WithoutFibresTheRatioFollowsItsPrior) {
  const Ports water = simulate(std::vector(61, Tissue{.diffusivity = 0.003}), 30);
  const Parameters model3{{"model", 3}, {"ard", "all"}, {"r-mean", 0.2}, {"r-deviation", 0.3}};
  sample(water, model3);
  EXPECT_NEAR(usual("mean-r"), 0.2, 0.02) << "the middle of 0 and twice the mean";
  Parameters withArd = model3;
  withArd["r-ard-weight"] = 1;
  sample(water, withArd);
  EXPECT_LT(usual("mean-r"), 0.05);
  sample(simulate(std::vector(61, Tissue{.diffusivity = 0.001}), 30), withArd);
  EXPECT_NEAR(usual("mean-r"), 0.2, 0.02) << "tissue keeps the Gaussian prior";
}

TEST_P(SampleOptions, RicianNoiseRemovesTheBiasOfItsFloor) {
  const Tissue truth{.diffusivity = 0.0015, .fibres = {{0.5, directionOf(1, 0.3)}}};
  const Ports inputs = simulate(std::vector(201, truth), 80, 30, true);
  sample(inputs, {{"model", 1}, {"fibres", 1}, {"noise", "rician"}});
  EXPECT_NEAR(usual("mean-d"), truth.diffusivity, 3e-5);
  EXPECT_NEAR(usual("mean-fractions"), 0.5, 0.01);
  EXPECT_NEAR(1 / std::sqrt(usual("mean-tau")), 80, 2);
  sample(inputs, {{"model", 1}, {"fibres", 1}});
  EXPECT_LT(usual("mean-d"), truth.diffusivity - 1e-4) << "Gaussian noise takes the floor for signal";
}

TEST_P(SampleOptions, TheRicianPosteriorsWidthIsCalibrated) {
  const Tissue truth{.fibres = {{0.5, directionOf(1, 0.3)}}};
  sample(simulate(std::vector(400, truth), 50, 30, true), {{"model", 1}, {"fibres", 1}, {"noise", "rician"}});
  std::vector<double> squaredScores;
  for (std::vector<double> samples : voxelsOf(maps.image("fractions"))) {
    const double centre = mean(samples);
    std::ranges::for_each(samples, [&](double& value) { value = std::pow(value - centre, 2); });
    squaredScores.push_back(std::pow(centre - 0.5, 2) / mean(samples));
  }
  EXPECT_NEAR(mean(squaredScores), 1.05, 0.2);
}

TEST_P(SampleOptions, F0IsFoundAndItsArdSwitchesItOff) {
  Tissue truth = twoFibres();
  truth.spread = 0;
  truth.f0 = 0.12;
  sample(simulate(std::vector(31, truth), 10), {{"model", 1}, {"f0", "ard"}});
  expectTruth(truth);
  EXPECT_NEAR(usual("mean-f0"), 0.12, 0.005);

  truth.f0 = 0;
  const Ports without = simulate(std::vector(61, truth), 30);
  sample(without, {{"model", 1}, {"f0", "flat"}});
  EXPECT_GT(usual("mean-f0"), 0.003);
  sample(without, {{"model", 1}, {"f0", "ard"}});
  EXPECT_LT(usual("mean-f0"), 0.001);
}

TEST_P(SampleOptions, ArdAppliesToTheFibresNamed) {
  const Ports ball = simulate(std::vector(101, Tissue{}), 50);
  const auto fractions = [&](const char* ard) {
    sample(ball, {{"model", 1}, {"ard", ard}});
    return std::array{usual("mean-fractions", 0), usual("mean-fractions", 1)};
  };
  EXPECT_THAT(fractions("none"), testing::Each(testing::Gt(0.008)));
  EXPECT_THAT(fractions("secondary"), testing::ElementsAre(testing::Gt(0.008), testing::Lt(0.002)));
  EXPECT_THAT(fractions("all"), testing::Each(testing::Lt(0.002)));
}

TEST_P(SampleOptions, EveryFitUndoesGradientNonLinearity) {
  std::vector tissues(22, twoFibres());
  for (std::size_t voxel = 0; voxel < tissues.size(); voxel += 3) {
    tissues[voxel].deviation = strongDeviation;
    tissues[voxel + (voxel + 1 < tissues.size() ? 1 : 0)].deviation = strongDeviation;
  }
  Ports inputs = simulate(tissues, 3);
  sample(inputs, {});
  EXPECT_GT(usualAngle(twoFibres(), 0), 3);
  EXPECT_GT(usual("mean-d"), 0.0014);

  inputs["grad-dev"] = share(deviationsOf(tissues));
  sample(inputs, {});
  expectTruth(twoFibres(), 0.02);
  EXPECT_THAT(valuesOf(maps.image("mean-d")), testing::Each(testing::DoubleNear(0.0012, 6e-5)));
  const Ports fit = run("diffusion.sticks", inputs, {{"model", "multi"}}, {"rss"});
  EXPECT_THAT(valuesOf(fit.image("rss")), testing::Each(testing::Lt(1.5 * 93 * 9)));

  inputs["grad-dev"] = share(noise({.axes = 4, .size = {22, 1, 1, 6}}));
  EXPECT_ERROR(sample(inputs, {}), "'grad-dev' has 6 value(s) in each voxel, but needs 9");
}

// The counts reach every way of laying a voxel out on a GPU, and the last is beyond them all.
TEST_P(SampleOptions, AllWorkTogetherAtAnyNumberOfVolumesAndFibres) {
  for (const int directions : {12, 20, 23, 35, 47, 60, 95, 120, 170, 200}) {
    for (const int fibres : {2, 4}) {
      SCOPED_TRACE(testing::Message() << 3 * directions + 3 << " volumes, " << fibres << " fibres");
      Tissue truth = twoFibres();
      truth.diffusivity = 0.0008;
      truth.radialRatio = 0.13;
      if (fibres == 4) {
        truth.fibres = {{0.3, directionOf(0.955, 0)},
                        {0.2, directionOf(0.955, 1.57)},
                        {0.15, directionOf(0.955, 3.14)},
                        {0.1, directionOf(0.955, 4.71)}};
      }
      truth.f0 = 0.05;
      truth.deviation = strongDeviation;
      Ports inputs = simulate(std::vector(5, truth), 3, directions, true);
      inputs["grad-dev"] = share(deviationsOf(std::vector(5, truth)));
      sample(
          inputs,
          {{"fibres", fibres}, {"model", 3}, {"noise", "rician"}, {"f0", "flat"}, {"burn-in", 8000}, {"jumps", 200}});
      EXPECT_LT(usualAngle(truth, 0), 2);
      EXPECT_NEAR(usual("mean-s0"), 1000, 4);
      EXPECT_NEAR(usual("mean-f0"), 0.05, 0.02);
      EXPECT_NEAR(1 / std::sqrt(usual("mean-tau")), 3, 0.6);
      EXPECT_GT(usual("dispersion"), 1e-8) << "the chain moves";
    }
  }
}

TEST_P(SampleOptions, ThePredictionIsTheCleanSignalAndTheResidualsTheNoise) {
  Tissue truth = twoFibres();
  truth.radialRatio = 0.13;
  truth.f0 = 0.05;
  const Ports inputs = simulate({truth}, 4);
  sample(inputs, {{"model", 3}, {"f0", "flat"}});
  const std::vector<double> predicted = valuesOf(maps.image("predicted"));
  EXPECT_LT(Scheme(inputs).rss(truth, predicted), 93 * 2 * 2);
  std::vector<double> sums = valuesOf(maps.image("residuals"));
  std::ranges::transform(sums, predicted, sums.begin(), std::plus());
  EXPECT_LT(largestDifference(sums, valuesOf(inputs.image("dwi"))), 1e-3);
}

TEST_P(SampleOptions, AVoxelWithoutUsableSignalIsFiniteAndDisturbsNoOther) {
  const std::vector<std::function<double(std::size_t)>> signals{[](std::size_t) { return 0; },
                                                                [](std::size_t) { return -5; },
                                                                [](std::size_t) { return 7; },
                                                                [](std::size_t) { return 1e-40; },
                                                                [](std::size_t) { return 2e-12; },
                                                                [](std::size_t) { return 9e11; },
                                                                [](std::size_t) { return 1e30; },
                                                                [](std::size_t i) { return i == 0 ? 1000 : 0; },
                                                                [](std::size_t i) { return i == 40 ? 9e11 : -9e11; },
                                                                [](std::size_t i) { return i < 3 ? 0 : 500; },
                                                                [](std::size_t i) { return i % 3 == 0 ? 9e11 : 1e-30; },
                                                                [](std::size_t i) { return i == 7 ? NAN : 100; }};
  const std::size_t voxels = 2 * signals.size();
  const Ports clean = simulate(std::vector(voxels, twoFibres()), 30);
  Ports spoilt = clean;
  std::vector<double> values = valuesOf(clean.image("dwi"));
  for (std::size_t i = 1; i < values.size(); i += 2) {
    values[i] = signals[i % voxels / 2](i / voxels);
  }
  spoilt["dwi"] = share(imageOf(clean.info("dwi"), values));
  for (const Parameters& parameters :
       {Parameters{}, {{"model", 1}, {"start", "constrained"}}, {{"model", 3}, {"noise", "rician"}, {"f0", "ard"}}}) {
    sample(clean, parameters);
    const Ports expected = maps;
    sample(spoilt, parameters);
    for (const auto& [port, data] : maps) {
      const Voxels actual = voxelsOf(maps.image(port));
      const Voxels undisturbed = voxelsOf(expected.image(port));
      for (std::size_t voxel = 0; voxel < voxels; voxel += 2) {
        EXPECT_EQ(actual[voxel], undisturbed[voxel]) << port;
        EXPECT_TRUE(std::ranges::all_of(actual[voxel + 1], [](double value) { return std::isfinite(value); }))
            << port << " of signal " << voxel / 2;
      }
    }
  }
}

}  // namespace
}  // namespace voxloom::test
