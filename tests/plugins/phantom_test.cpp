#include <set>

#include "tests/plugins/diffusion_reference.h"

namespace voxloom::test {
namespace {

using Phantom = DeviceTest;
ON_EACH_DEVICE(Phantom);

TEST_P(Phantom, ItsSignalIsThatOfItsStatedFibres) {
  for (const char* layout : {"bundles", "random"}) {
    const Ports phantom = run("diffusion.phantom", {}, {{"size", "21,20,3"}, {"layout", layout}, {"snr", 0}},
                              {"dwi", "bvals", "bvecs", "mask", "fractions", "dyads"});
    const Scheme scheme(phantom);
    const auto inside = [&](const std::string& port) { return voxelsOf(phantom.image(port), &phantom.image("mask")); };
    const Voxels signals = inside("dwi");
    const Voxels fractions = inside("fractions");
    const Voxels dyads = inside("dyads");
    std::set<std::size_t> counts;
    for (std::size_t voxel = 0; voxel < signals.size(); ++voxel) {
      Tissue tissue{.spread = 0.0004};
      for (std::size_t k = 0; k < 3 && fractions[voxel][k] > 0; ++k) {
        tissue.fibres.push_back({.fraction = fractions[voxel][k], .direction = directionIn(dyads[voxel], k)});
      }
      counts.insert(tissue.fibres.size());
      ASSERT_LT(largestDifference(signals[voxel], scheme.signalOf(tissue)), 0.01);
    }
    EXPECT_THAT(counts, testing::IsSupersetOf({1, 2, 3})) << layout;
  }
}

TEST_P(Phantom, ItsNoiseIsRicianAtTheStatedLevel) {
  const Ports phantom = run("diffusion.phantom", {}, {{"snr", 20}}, {"dwi", "mask"});
  const std::vector<double> mask = valuesOf(phantom.image("mask"));
  const Voxels voxels = voxelsOf(phantom.image("dwi"));
  std::vector<double> background;
  for (std::size_t voxel = 0; voxel < mask.size(); ++voxel) {
    if (mask[voxel] == 0) {
      background.push_back(mean(voxels[voxel]));
    }
  }
  EXPECT_NEAR(mean(background), 50 * 1.2533, 0.3);  // the mean of a Rayleigh distribution
}

// Around the shape at which the kernel changes from the logarithm to its series, and far to either side.
TEST_P(Phantom, AttenuationIsAccurateAtEverySpread) {
  for (const double spread : {0.0, 1e-6, 5e-5, 1.05e-4, 1.07e-4, 2e-4, 0.005}) {
    const Ports phantom =
        run("diffusion.phantom", {},
            {{"size", "1,1,1"}, {"snr", 0}, {"spread", spread}, {"shells", "300,1000,2500,5000,30000"}},
            {"dwi", "bvals", "bvecs", "dyads"});
    const Tissue tissue{.spread = spread,
                        .fibres = {{.fraction = 0.6, .direction = directionIn(valuesOf(phantom.image("dyads")))}}};
    EXPECT_LT(largestDifference(valuesOf(phantom.image("dwi")), Scheme(phantom).signalOf(tissue)), 3e-5 * tissue.s0)
        << spread;
  }
}

}  // namespace
}  // namespace voxloom::test
