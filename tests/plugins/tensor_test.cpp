#include <Eigen/QR>

#include "plugins/diffusion/gradients.h"
#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

using diffusion::BValues;
using diffusion::BVectors;
using testing::HasSubstr;

class Tensor : public DeviceTest {
 protected:
  Image fit(const Ports& inputs, const std::string& output, const Parameters& parameters = {}) {
    return run("diffusion.tensor", inputs, parameters, {output}).image(output);
  }

  static Ports twoVoxels(double noise = 0) {
    const Tissue tissue{.fibres = {{.fraction = 0.5, .direction = directionOf(1, 2)}}};
    return simulate({tissue, tissue}, noise);
  }
};
ON_EACH_DEVICE(Tensor);

TEST_P(Tensor, FaEqualsFsls) {
  REQUIRE_DATA();
  EXPECT_LT(largestDifference(valuesOf(fit(loadScan("tractor13"), "fa")),
                              valuesOf(loadImage(scanFolder("tractor13") / "ref_fsl/dti_FA.nii.gz"))),
            1e-5);
}

TEST_P(Tensor, EveryMapMatchesAnIndependentFit) {
  REQUIRE_DATA();
  for (const std::string scan : {"single65", "multi102", "grid102"}) {
    const Ports inputs = loadScan(scan, scan == "grid102" ? "" : "nodif_brain_mask.nii.gz");
    for (const auto& [output, file] :
         {std::pair{"fa", "FA"}, {"md", "MD"}, {"mode", "MO"}, {"s0", "S0"}, {"tensor", "tensor"}}) {
      const std::vector<double> expected =
          valuesOf(loadImage(scanFolder(scan) / "ref_spec" / (std::string("dti_") + file + ".nii.gz")));
      EXPECT_LT(largestDifference(valuesOf(fit(inputs, output)), expected), 1e-5 * std::ranges::max(expected))
          << scan << " " << output;
    }
  }
}

TEST_P(Tensor, EigenvaluesAndVectorsRebuildTheTensor) {
  const Ports maps = run("diffusion.tensor", twoVoxels(20), {}, {"tensor", "eigenvalues", "v1", "v2", "v3"});
  const std::vector<double> values = voxelsOf(maps.image("eigenvalues")).front();
  EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
  std::vector<double> rebuilt(6);
  for (std::size_t i = 0; i < 3; ++i) {
    const auto [x, y, z] = directionIn(voxelsOf(maps.image("v" + std::to_string(i + 1))).front());
    std::ranges::transform(rebuilt, std::array{x * x, x * y, x * z, y * y, y * z, z * z}, rebuilt.begin(),
                           [&](double sum, double product) { return sum + values[i] * product; });
  }
  EXPECT_LT(largestDifference(rebuilt, voxelsOf(maps.image("tensor")).front()), 1e-9);
}

TEST_P(Tensor, EachOutputIsTheSameAloneAsWithAllOthers) {
  const PortNames all{"fa", "colour-fa", "md", "mode", "s0", "eigenvalues", "v1", "v2", "v3", "tensor", "predicted"};
  for (const auto& [port, together] : run("diffusion.tensor", twoVoxels(20), {}, all)) {
    EXPECT_TRUE(sameBytes(fit(twoVoxels(20), port), *dataAs<Image>(together))) << port;
  }
}

TEST_P(Tensor, ThePredictedSignalCoversEvenTheVolumesThatWereNotFitted) {
  const Ports inputs = twoVoxels(20);
  const Ports maps = run("diffusion.tensor", inputs, {{"max-b", 1000}}, {"tensor", "s0", "predicted"});
  const std::vector<double> d = voxelsOf(maps.image("tensor")).front();
  std::vector<double> expected = inputs.get<BValues>("bvals").values;
  std::ranges::transform(
      expected, inputs.get<BVectors>("bvecs").vectors, expected.begin(), [&](double b, const auto& g) {
        const auto [x, y, z] = g;
        const double along =
            d[0] * x * x + d[3] * y * y + d[5] * z * z + 2 * (d[1] * x * y + d[2] * x * z + d[4] * y * z);
        return valuesOf(maps.image("s0")).front() * std::exp(-b * along);
      });
  EXPECT_LT(largestDifference(voxelsOf(maps.image("predicted")).front(), expected), 1e-3);
}

// One scan's grid is left-handed and the other's is right-handed and oblique. A wrong flip costs some 40 degrees.
TEST_P(Tensor, ColourFaFollowsMrtrixsWorldDirections) {
  REQUIRE_DATA();
  for (const char* scan : {"single65", "multi102"}) {
    const Ports inputs = loadScan(scan);
    const Voxels colour = voxelsOf(fit(inputs, "colour-fa"), &inputs.image("mask"));
    const Voxels world =
        voxelsOf(loadImage(scanFolder(scan) / "ref_mrtrix/V1_world_RAS.nii.gz"), &inputs.image("mask"));
    const Voxels fa = voxelsOf(loadImage(scanFolder(scan) / "ref_mrtrix/FA.nii.gz"), &inputs.image("mask"));
    std::vector<double> errors;
    for (std::size_t voxel = 0; voxel < fa.size(); ++voxel) {
      for (std::size_t axis = 0; axis < 3 && fa[voxel][0] > 0.2; ++axis) {
        errors.push_back(std::abs(colour[voxel][axis] - std::abs(world[voxel][axis]) * fa[voxel][0]));
      }
    }
    EXPECT_LT(median(errors), 1e-4) << scan;
  }
}

TEST_P(Tensor, WeightsAndTheLimitOnBMatchAPlainSolve) {
  const Ports inputs = twoVoxels(10);
  const Scheme scheme(inputs);
  const std::vector<double> y = voxelsOf(inputs.image("dwi")).front();
  for (const bool weighted : {false, true}) {
    Eigen::MatrixXd design(y.size(), 7);
    Eigen::VectorXd logarithms(y.size());
    for (int i = 0; i < std::ssize(y); ++i) {
      const auto [gx, gy, gz] = scheme.g[i];
      const double b = scheme.b[i];
      const double weight = (b <= 2000 ? 1 : 0) * (weighted ? y[i] : 1);
      design.row(i) << b * gx * gx, 2 * b * gx * gy, 2 * b * gx * gz, b * gy * gy, 2 * b * gy * gz, b * gz * gz, 1;
      design.row(i) *= weight;
      logarithms[i] = b <= 2000 ? -std::log(y[i]) * weight : 0;
    }
    const Eigen::VectorXd expected = design.householderQr().solve(logarithms);
    const Image tensor = fit(inputs, "tensor", {{"method", weighted ? "wls" : "ols"}, {"max-b", 1990}});
    EXPECT_LT(largestDifference(voxelsOf(tensor).front(), {expected.data(), expected.data() + 6}), 1e-9) << weighted;
  }
}

TEST_P(Tensor, OrdinaryLeastSquaresFindTheKurtosis) {
  Ports inputs = twoVoxels();
  std::vector<double> signal;
  for (const Scheme scheme(inputs); const double b : scheme.b) {
    signal.insert(signal.end(), 2, 900 * std::exp(-0.0008 * b + std::pow(0.0008 * b, 2) * 0.9 / 6));
  }
  inputs["dwi"] = share(imageOf(inputs.info("dwi"), signal));
  EXPECT_THAT(valuesOf(fit(inputs, "kurtosis", {{"fit-kurtosis", true}, {"method", "ols"}})),
              testing::Each(testing::DoubleNear(0.9, 1e-4)));
}

TEST_P(Tensor, AVoxelWithNanIsLeftAtZeroAndDisturbsNoOther) {
  Ports inputs = twoVoxels();
  const double clean = valuesOf(fit(inputs, "fa"))[1];
  std::vector<double> pixels = valuesOf(inputs.image("dwi"));
  pixels[20] = NAN;
  inputs["dwi"] = share(imageOf(inputs.info("dwi"), pixels));
  EXPECT_THAT(valuesOf(fit(inputs, "fa")), testing::ElementsAre(0, clean));
  EXPECT_THAT(recorder.warnings, HasSubstr("1 voxel(s) hold NaN"));
}

TEST_P(Tensor, ATableThatCannotWorkIsRefusedWithTheReason) {
  const Ports sound = twoVoxels();
  const auto withTable = [&](const std::function<void(std::vector<double>&, std::vector<Direction>&)>& edit) {
    Scheme scheme(sound);
    edit(scheme.b, scheme.g);
    return fit({{"dwi", sound.at("dwi")}, {"bvals", share(BValues(scheme.b))}, {"bvecs", share(BVectors(scheme.g))}},
               "fa");
  };
  EXPECT_ERROR(withTable([](auto& b, auto&) { b.pop_back(); }), "'dwi' has 93 volume(s), 'bvals' 92 values");
  EXPECT_ERROR(withTable([](auto& b, auto&) { std::ranges::fill(b, 3); }), "only b0s");
  EXPECT_ERROR(withTable([](auto& b, auto&) { b[4] = 1e9; }), "1e+09 for volume 4");
  EXPECT_ERROR(withTable([](auto&, auto& g) { std::ranges::for_each(g, [](Direction& v) { v[2] = 0; }); }),
               "fewer than six");
  EXPECT_ERROR(withTable([](auto&, auto& g) { g[5][0] = NAN; }), "no finite vector for volume 5");
  EXPECT_ERROR(withTable([](auto& b, auto& g) {
                 std::ranges::fill(b, 1000);
                 g[0] = g[1] = g[2] = {1, 0, 0};
               }),
               "one shell and no b0");
  EXPECT_ERROR(fit(sound, "fa", {{"max-b", 500}}), "only b0s");

  EXPECT_TRUE(sameBytes(withTable([](auto&, auto& g) { g[0] = {NAN, NAN, NAN}; }), fit(sound, "fa")));
  EXPECT_EQ(recorder.warnings, "");
  withTable([](auto&, auto& g) { g[5] = {}, g[6] = {0.5, 0, 0}; });
  EXPECT_THAT(recorder.warnings, testing::AllOf(HasSubstr("trace images"), HasSubstr("not of length 1")));
}

}  // namespace
}  // namespace voxloom::test
