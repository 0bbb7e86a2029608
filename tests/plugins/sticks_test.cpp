#include <Eigen/Dense>
#include <numbers>

#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

class Sticks : public DeviceTest {
 protected:
  Voxels fit(const Ports& inputs, const std::string& output, const Parameters& parameters) {
    return voxelsOf(run("diffusion.sticks", inputs, parameters, {output}).image(output),
                    inputs.contains("mask") ? &inputs.image("mask") : nullptr);
  }

  /// Both sides are judged by the plain model, at the parameters that they give.
  void expectAsGoodAs(const std::string& scan, const fs::path& mask, const fs::path& reference, Parameters parameters,
                      int count) {
    const Ports inputs = loadScan(scan, mask);
    const Scheme scheme(inputs);
    const Voxels measured = voxelsOf(inputs.image("dwi"), &inputs.image("mask"));
    const auto rssOf = [&](const Voxels& fits) {
      std::vector<double> rss(fits.size());
      std::ranges::transform(fits, measured, rss.begin(), [&](const auto& voxel, const auto& y) {
        return scheme.rss(Tissue::fromParameters({voxel.begin(), voxel.begin() + count}, count % 3 == 0), y);
      });
      return rss;
    };
    const std::vector<double> theirs = rssOf(voxelsOf(loadImage(scanFolder(scan) / reference), &inputs.image("mask")));
    for (const char* precision : {"float", "double"}) {
      SCOPED_TRACE(testing::Message() << scan << " " << reference << " " << precision);
      parameters["precision"] = precision;
      const std::vector<double> ours = rssOf(fit(inputs, "parameters", parameters));
      std::vector<double> close(ours.size());
      std::ranges::transform(ours, theirs, close.begin(), [](double a, double b) { return a <= 1.01 * b ? 1 : 0; });
      EXPECT_GE(mean(close), 0.95);
      EXPECT_LE(median(ours), median(theirs) * (1 + 1e-6));  // at the same minimum they differ by float's rounding
    }
  }

  static Tissue crossing(double spread = 0, double f0 = 0) {
    return {.spread = spread,
            .f0 = f0,
            .fibres = {{.fraction = 0.4, .direction = directionOf(1, 2)},
                       {.fraction = 0.2, .direction = directionOf(2, 0.9)}}};
  }
};
ON_EACH_DEVICE(Sticks);

TEST_P(Sticks, RssIsAsLowAsAnIndependentFits) {
  REQUIRE_DATA();
  for (const char* scan : {"single65", "multi102"}) {
    const fs::path mask = "ref_spec/slice_mask.nii.gz";
    expectAsGoodAs(scan, mask, "ref_spec/pvm_single_k2.nii.gz", {{"model", "single"}}, 8);
    expectAsGoodAs(scan, mask, "ref_spec/pvm_single_c_k2.nii.gz", {{"model", "constrained"}}, 8);
    expectAsGoodAs(scan, mask, "ref_spec/pvm_multi_k2.nii.gz", {{"model", "multi"}}, 9);
  }
}

TEST_P(Sticks, RssIsAsLowAsThatOfFslsKernels) {
  REQUIRE_DATA();
  for (const char* scan : {"single65", "multi102"}) {
    const fs::path mask = "nodif_brain_mask.nii.gz";
    expectAsGoodAs(scan, mask, "ref_bedpostx_gpu/model1/pvm_single_k3.nii.gz", {{"model", "single"}, {"fibres", 3}},
                   11);
    expectAsGoodAs(scan, mask, "ref_bedpostx_gpu/model2/pvm_multi_k3.nii.gz", {{"model", "multi"}, {"fibres", 3}}, 12);
  }
}

TEST_P(Sticks, EveryModelFindsTheTruthInCleanData) {
  for (const std::string model : {"single", "constrained", "multi"}) {
    for (const double f0 : {0.0, 0.1}) {
      for (const auto& [precision, tolerance] : {std::pair{"float", 1e-3}, {"double", 1e-8}}) {
        SCOPED_TRACE(testing::Message() << model << " " << f0 << " " << precision);
        const Tissue truth = crossing(model == "multi" ? 0.0006 : 0, f0);
        const Voxels result =
            fit(simulate({truth}, 0), "parameters", {{"model", model}, {"f0", f0 > 0}, {"precision", precision}});
        const Tissue found = Tissue::fromParameters(result.front(), model == "multi");
        EXPECT_NEAR(found.s0 / truth.s0, 1, tolerance);
        EXPECT_NEAR(found.diffusivity / truth.diffusivity, 1, tolerance);
        EXPECT_NEAR(found.spread, truth.spread, tolerance * truth.diffusivity);
        EXPECT_NEAR(found.f0, f0, tolerance);
        for (std::size_t k = 0; k < 2; ++k) {
          EXPECT_NEAR(found.fibres.at(k).fraction, truth.fibres[k].fraction, tolerance);
          EXPECT_LT(angleBetween(found.fibres[k].direction, truth.fibres[k].direction), 60 * tolerance);
        }
      }
    }
  }
}

TEST_P(Sticks, AnyNumberOfFibresFitsOneInEitherPrecision) {
  const Tissue truth{.fibres = {{.fraction = 0.6, .direction = directionOf(1, 2)}}};
  const Ports inputs = simulate({truth}, 0);
  for (const int fibres : {1, 2, 3, 4}) {
    for (const char* precision : {"float", "double"}) {
      const Voxels predicted = fit(inputs, "predicted", {{"fibres", fibres}, {"precision", precision}});
      EXPECT_LT(largestDifference(predicted.front(), valuesOf(inputs.image("dwi"))), 2e-3 * truth.s0)
          << fibres << " " << precision;
    }
  }
}

TEST_P(Sticks, FourFibresTakeTheGeneralPath) {
  Tissue truth;
  for (const double fraction : {0.25, 0.2, 0.15, 0.1}) {
    const auto k = static_cast<double>(truth.fibres.size());
    truth.fibres.push_back({.fraction = fraction, .direction = directionOf(0.955, k * std::numbers::pi / 2)});
  }
  const Tissue found = Tissue::fromParameters(
      fit(simulate({truth}, 0), "parameters", {{"fibres", 4}, {"model", "single"}}).front(), false);
  for (std::size_t k = 0; k < 4; ++k) {
    EXPECT_NEAR(found.fibres.at(k).fraction, truth.fibres[k].fraction, 1e-3);
    EXPECT_LT(angleBetween(found.fibres[k].direction, truth.fibres[k].direction), 0.1);
  }
}

TEST_P(Sticks, ResidualsRssAndBicFollowEachVoxelsOwnF0) {
  const Ports inputs =
      simulate({crossing(0, 0.1), {.f0 = 0.5, .fibres = {{.fraction = 0.2, .direction = {1, 0, 0}}}}}, 10);
  const Scheme scheme(inputs);
  const Voxels measured = voxelsOf(inputs.image("dwi"));
  for (const std::string model : {"single", "constrained", "multi"}) {
    SCOPED_TRACE(model);
    const Ports maps = run("diffusion.sticks", inputs, {{"model", model}, {"f0", true}},
                           {"parameters", "residuals", "rss", "bic", "dyads", "predicted", "fractions"});
    const Voxels parameters = voxelsOf(maps.image("parameters"));
    EXPECT_NEAR(parameters[0].back(), 0.1, 0.04);
    EXPECT_EQ(parameters[1].back(), 0) << "an f0 above 0.4 is dropped";
    for (std::size_t voxel = 0; voxel < 2; ++voxel) {
      const Tissue found = Tissue::fromParameters(parameters[voxel], model == "multi");
      std::vector<double> residuals = scheme.signalOf(found);
      EXPECT_LT(largestDifference(voxelsOf(maps.image("predicted"))[voxel], residuals), 1e-3);
      EXPECT_EQ(voxelsOf(maps.image("fractions"))[voxel][1], found.fibres[1].fraction);
      std::ranges::transform(measured[voxel], residuals, residuals.begin(), std::minus());
      const double rss = scheme.rss(found, measured[voxel]);
      const auto unknowns = static_cast<double>(parameters[voxel].size() - voxel);
      EXPECT_LT(largestDifference(voxelsOf(maps.image("residuals"))[voxel], residuals), 1e-3);
      EXPECT_NEAR(valuesOf(maps.image("rss"))[voxel] / rss, 1, 1e-5);
      EXPECT_NEAR(valuesOf(maps.image("bic"))[voxel], 93 * std::log(rss / 93) + unknowns * std::log(93), 1e-2);
      EXPECT_LT(angleBetween(directionIn(voxelsOf(maps.image("dyads"))[voxel], 1), found.fibres[1].direction), 1e-3);
    }
  }
  EXPECT_NEAR(fit(inputs, "parameters", {{"f0", true}, {"keep-f0", true}})[1].back(), 0.5, 0.03);
}

TEST_P(Sticks, BicPrefersTheTrueNumberOfFibres) {
  const Ports inputs = simulate(std::vector(21, crossing()), 20);
  const auto bic = [&](int fibres) { return median(column(fit(inputs, "bic", {{"fibres", fibres}}), 0)); };
  EXPECT_LT(bic(2), bic(1));
  EXPECT_LT(bic(2), bic(3));
}

/// From a Hessian by finite differences.
double plainFanning(const Scheme& scheme, const Tissue& tissue, const std::vector<double>& measured,
                    std::size_t fibre) {
  const Eigen::Vector3d v(tissue.fibres[fibre].direction.data());
  const auto rss = [&](const Eigen::Vector3d& shift) {
    Tissue moved = tissue;
    Eigen::Map<Eigen::Vector3d>(moved.fibres[fibre].direction.data()) += 1e-4 * shift;
    return scheme.rss(moved, measured);
  };
  const Eigen::Matrix3d hessian = Eigen::Matrix3d::NullaryExpr([&](Eigen::Index i, Eigen::Index j) {
    const Eigen::Vector3d a = Eigen::Vector3d::Unit(i);
    const Eigen::Vector3d b = Eigen::Vector3d::Unit(j);
    return rss(a + b) - rss(a - b) - rss(b - a) + rss(-a - b);
  });
  Eigen::Matrix<double, 3, 2> plane;
  plane.col(1) = Eigen::Vector3d::UnitZ().cross(v).normalized();
  plane.col(0) = plane.col(1).cross(v);
  const Eigen::Vector2d widest =
      Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d>(plane.transpose() * hessian.inverse() * plane)
          .eigenvectors()
          .col(1);
  return std::atan2(-widest[0], widest[1]);
}

TEST_P(Sticks, FanningIsTheWidestAxisOfTheInverseHessian) {
  const Ports inputs = simulate(std::vector(5, crossing(0.0005)), 30, 8);
  const Voxels measured = voxelsOf(inputs.image("dwi"));
  for (const std::string model : {"constrained", "multi"}) {
    const Voxels parameters = fit(inputs, "parameters", {{"model", model}});
    const Voxels fanning = fit(inputs, "fanning", {{"model", model}});
    for (std::size_t voxel = 0; voxel < measured.size(); ++voxel) {
      for (std::size_t k = 0; k < 2; ++k) {
        const double expected = plainFanning(
            Scheme(inputs), Tissue::fromParameters(parameters[voxel], model == "multi"), measured[voxel], k);
        EXPECT_NEAR(std::sin(fanning[voxel][k] - expected), 0, 1e-3) << model;
        EXPECT_THAT(fanning[voxel][k], testing::AllOf(testing::Ge(0), testing::Le(3.1416)));
      }
    }
  }
}

}  // namespace
}  // namespace voxloom::test
