#include <format>
#include <numbers>

#include "framework/filter/execute.h"
#include "framework/host.h"
#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

double shareAbove(const std::vector<double>& values, double limit) {
  return static_cast<double>(std::ranges::count_if(values, [&](double value) { return value > limit; })) /
         static_cast<double>(values.size());
}

class Sample : public DeviceTest {
 protected:
  /// The two figures are how well FSL's own kernels agree with themselves from one seed to another.
  void expectLikeFsl(const std::string& scan, int model, double seedCorrelation, double seedAngle) {
    const Ports inputs = loadScan(scan);
    const Image* mask = &inputs.image("mask");
    const Ports maps = run("diffusion.sample", inputs, {{"model", model}},
                           {"mean-fractions", "dyads", "dispersion", "mean-d", "mean-s0"});
    const auto theirs = [&](const std::string& name) {
      return voxelsOf(loadImage(scanFolder(scan) / std::format("ref_bedpostx_gpu/model{}/{}.nii.gz", model, name)),
                      mask);
    };
    const auto ours = [&](const std::string& port, std::size_t volume) {
      return column(voxelsOf(maps.image(port), mask), volume);
    };
    const std::vector<double> f1 = column(theirs("mean_f1samples"), 0);
    const std::vector<double> f2 = column(theirs("mean_f2samples"), 0);
    EXPECT_NEAR(mean(ours("mean-fractions", 0)), mean(f1), 0.006);
    EXPECT_NEAR(mean(ours("mean-fractions", 1)), mean(f2), 0.006);
    EXPECT_NEAR(shareAbove(ours("mean-fractions", 1), 0.05), shareAbove(f2, 0.05), 0.025);
    EXPECT_NEAR(shareAbove(ours("mean-fractions", 2), 0.05), shareAbove(column(theirs("mean_f3samples"), 0), 0.05),
                0.025);
    EXPECT_GE(correlation(ours("mean-fractions", 0), f1), seedCorrelation - 0.01);
    const auto usualRatio = [&](const std::string& port, const std::string& name) {
      std::vector<double> ratios = ours(port, 0);
      std::ranges::transform(ratios, column(theirs(name), 0), ratios.begin(), std::divides());
      return median(ratios);
    };
    EXPECT_NEAR(usualRatio("mean-d", "mean_dsamples"), 1, 0.01);
    EXPECT_NEAR(usualRatio("mean-s0", "mean_S0samples"), 1, 0.01);
    EXPECT_NEAR(usualRatio("dispersion", "dyads1_dispersion"), 1, 0.1);

    const Voxels dyads = voxelsOf(maps.image("dyads"), mask);
    const Voxels reference = theirs("dyads1");
    std::vector<double> angles;
    for (std::size_t voxel = 0; voxel < f1.size(); ++voxel) {
      if (f1[voxel] > 0.2) {
        angles.push_back(angleBetween(directionIn(dyads[voxel]), directionIn(reference[voxel])));
      }
    }
    EXPECT_LE(median(angles), 1.3 * seedAngle);
  }

  static void expectTruth(const Ports& maps, const Tissue& truth) {
    const Voxels dyads = voxelsOf(maps.image("dyads"));
    for (std::size_t k = 0; k < truth.fibres.size(); ++k) {
      std::vector<double> angles(dyads.size());
      std::ranges::transform(dyads, angles.begin(), [&](const auto& voxel) {
        return angleBetween(directionIn(voxel, k), truth.fibres[k].direction);
      });
      EXPECT_LT(median(angles), 2) << "fibre " << k;
      EXPECT_NEAR(median(column(voxelsOf(maps.image("mean-fractions")), k)), truth.fibres[k].fraction, 0.015)
          << "fibre " << k;
    }
  }

  /// As far apart as so many fibres can be, so that the start is not left in a local minimum.
  static Tissue tissueOf(int fibres) {
    Tissue tissue{.spread = 0.0005};
    for (int k = 0; k < fibres; ++k) {
      tissue.fibres.push_back({.fraction = 0.3 - 0.07 * k,
                               .direction = directionOf(0.955, 2 * std::numbers::pi * k / std::max(fibres, 3))});
    }
    return tissue;
  }
};
ON_EACH_DEVICE(Sample);

TEST_P(Sample, OneShellModel1IsLikeFsl) {
  REQUIRE_DATA();
  expectLikeFsl("single65", 1, 0.972, 1.9);
}

TEST_P(Sample, OneShellModel2IsLikeFsl) {
  REQUIRE_DATA();
  expectLikeFsl("single65", 2, 0.967, 2.0);
}

TEST_P(Sample, ThreeShellsModel1IsLikeFsl) {
  REQUIRE_DATA();
  expectLikeFsl("multi102", 1, 0.989, 1.0);
}

TEST_P(Sample, ThreeShellsModel2IsLikeFsl) {
  REQUIRE_DATA();
  expectLikeFsl("multi102", 2, 0.991, 0.8);
}

TEST_P(Sample, OneFibreCorrelatesWithRealBedpostx) {
  REQUIRE_DATA();
  const Ports inputs = loadScan("tractor13");
  const auto inMask = [&](const Image& image) { return column(voxelsOf(image, &inputs.image("mask")), 0); };
  const Image ours =
      run("diffusion.sample", inputs, {{"model", 1}, {"fibres", 1}}, {"mean-fractions"}).image("mean-fractions");
  EXPECT_GE(correlation(inMask(ours), inMask(loadImage(scanFolder("tractor13") / "ref_fsl/mean_f1samples.nii.gz"))),
            0.99);
}

// The counts reach every way of laying a voxel out on a GPU, and the last is beyond them all.
TEST_P(Sample, FindsTheTruthAtAnyNumberOfVolumesAndFibres) {
  for (const int directions : {12, 20, 23, 35, 47, 60, 95, 120, 170, 200}) {
    for (const int fibres : {1, 2, 3, 4}) {
      SCOPED_TRACE(testing::Message() << 3 * directions + 3 << " volumes, " << fibres << " fibres");
      const Tissue truth = tissueOf(fibres);
      const Parameters parameters{{"fibres", fibres}, {"burn-in", 300}, {"jumps", 100}, {"sample-every", 10}};
      const Ports maps = run("diffusion.sample", simulate(std::vector(5, truth), 2, directions), parameters,
                             {"dyads", "mean-fractions", "mean-d-std", "dispersion"});
      expectTruth(maps, truth);
      EXPECT_NEAR(median(valuesOf(maps.image("mean-d-std"))), truth.spread, 5e-5);
      EXPECT_GT(median(valuesOf(maps.image("dispersion"))), 1e-7) << "the chain moves";
    }
  }
}

TEST_P(Sample, ThePosteriorsWidthIsCalibrated) {
  const Tissue truth = tissueOf(1);
  const Ports maps = run("diffusion.sample", simulate(std::vector(400, truth), 15), {{"fibres", 1}}, {"fractions"});
  std::vector<double> squaredScores;
  for (std::vector<double> samples : voxelsOf(maps.image("fractions"))) {
    const double centre = mean(samples);
    std::ranges::for_each(samples, [&](double& sample) { sample = std::pow(sample - centre, 2); });
    squaredScores.push_back(std::pow(centre - truth.fibres[0].fraction, 2) / mean(samples));
  }
  EXPECT_NEAR(mean(squaredScores), 1.05, 0.2);  // 50 samples add a little to 1
}

TEST_P(Sample, ArdSwitchesOffAFibreThatIsNotThere) {
  const Ports inputs = simulate(std::vector(21, tissueOf(1)), 30);
  const auto second = [&](double weight) {
    return median(
        column(voxelsOf(run("diffusion.sample", inputs, {{"fibres", 2}, {"ard-weight", weight}}, {"mean-fractions"})
                            .image("mean-fractions")),
               1));
  };
  EXPECT_LT(second(1), 0.003);
  EXPECT_GT(second(0), 0.015);
}

TEST_P(Sample, SummariesAreThoseOfTheSamples) {
  const Ports maps = run("diffusion.sample", simulate(std::vector(3, tissueOf(2)), 30), {{"jumps", 260}},
                         {"theta", "phi", "fractions", "mean-fractions", "dyads", "dispersion"});
  const auto last = [&](const std::string& port) { return voxelsOf(maps.image(port)).back(); };
  ASSERT_EQ(last("theta").size(), 30);
  EXPECT_TRUE(std::ranges::is_sorted(last("mean-fractions"), std::greater()));
  for (std::size_t k = 0; k < 3; ++k) {
    double fraction = 0;
    double alignment = 0;
    for (std::size_t i = 10 * k; i < 10 * k + 10; ++i) {
      fraction += last("fractions")[i] / 10;
      alignment += std::pow(dot(directionOf(last("theta")[i], last("phi")[i]), directionIn(last("dyads"), k)), 2) / 10;
    }
    EXPECT_NEAR(last("mean-fractions")[k], fraction, 1e-6);
    EXPECT_NEAR(last("dispersion")[k], 1 - alignment, 1e-5);
  }
}

TEST_P(Sample, TheSeedMattersAndOneSampleIsEnough) {
  const Ports inputs = simulate({tissueOf(2)}, 30);
  const auto fractions = [&](std::uint64_t seed) {
    return run("diffusion.sample", inputs, {{"jumps", 25}}, {"fractions"}, seed).image("fractions");
  };
  EXPECT_EQ(fractions(1).info().volumes(), 3);
  EXPECT_FALSE(sameBytes(fractions(1), fractions(2)));
  EXPECT_ERROR(run("diffusion.sample", inputs, {{"jumps", 24}}, {"dyads"}), "would keep no sample");
}

TEST(SampleBatches, OneBatchPlusOneVoxelGivesEachTheResultItHasAlone) {
  // With chains this long, a batch on one thread is two voxels.
  CpuExecutor oneThread(1);
  Recorder recorder;
  Ports inputs = simulate(std::vector(3, Tissue{.fibres = {{0.5, {0, 0, 1}}}}), 30, 4);
  const auto fractions = [&](const std::vector<double>& mask) {
    inputs["mask"] = share(imageOf({.size = {3, 1, 1, 1}}, mask));
    return valuesOf(execute(defaultRegistry().filter("diffusion.sample"), inputs, {{"burn-in", 700000}},
                            {"mean-fractions"}, {.executor = oneThread, .observer = recorder})
                        .image("mean-fractions"));
  };
  const std::vector<double> all = fractions({1, 1, 1});
  EXPECT_THAT(std::vector(all.begin(), all.begin() + 3), testing::Each(testing::DoubleNear(0.5, 0.2)));
  EXPECT_EQ(fractions({0, 0, 1}).at(2), all.at(2));
}

TEST_P(Sample, TheOneLaneYardstickDoesTheSameWork) {
  CpuExecutor oneLane(0, CpuExecutor::Lanes::One);
  const Tissue truth = tissueOf(3);
  expectTruth(execute(defaultRegistry().filter("diffusion.sample"), simulate(std::vector(3, truth), 5), {},
                      {"dyads", "mean-fractions"}, {.executor = oneLane, .observer = recorder}),
              truth);
}

TEST_P(Sample, APipelineOfBothPluginsGoesFromNiftiToFibreMaps) {
  REQUIRE_DATA();
  const TemporaryFolder folder;
  folder.write("fibres.json", R"({"format": 1, "nodes": {
    "dwi": {"filter": "io.read", "parameters": {"path": "scan/data.nii.gz"}},
    "brain": {"filter": "io.read", "parameters": {"path": "scan/nodif_brain_mask.nii.gz"}},
    "masked": {"filter": "image.mask", "inputs": {"input": "dwi.output", "mask": "brain.output"}},
    "tensor": {"filter": "diffusion.tensor", "inputs": {"dwi": "masked.output"}},
    "white": {"filter": "image.threshold", "inputs": {"input": "tensor.fa"}, "parameters": {"lower": 0.3}},
    "fibres": {"filter": "diffusion.sample", "inputs": {"dwi": "masked.output", "mask": "white.output"}},
    "a": {"filter": "io.write", "inputs": {"input": "white.output"}, "parameters": {"path": "white.nii.gz"}},
    "b": {"filter": "io.write", "inputs": {"input": "fibres.mean-fractions"}, "parameters": {"path": "f.nii.gz"}},
    "c": {"filter": "io.write", "inputs": {"input": "fibres.dyads"}, "parameters": {"path": "dyads.nii.gz"}}}})");
  fs::create_directory_symlink(fs::absolute(scanFolder("multi102")), folder / "scan");
  const Finished finished = shell(folder.path(), "voxloom run fibres.json --device " + GetParam());
  ASSERT_EQ(finished.status, 0) << finished.error;
  EXPECT_THAT(finished.error, testing::HasSubstr("(diffusion.sample) on " + GetParam()));
  expectFibresOfMulti102(loadImage(folder / "white.nii.gz"), loadImage(folder / "f.nii.gz"),
                         loadImage(folder / "dyads.nii.gz"));
}

}  // namespace
}  // namespace voxloom::test
