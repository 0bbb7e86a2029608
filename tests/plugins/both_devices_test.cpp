// A GPU has faster ways for the interior of an image, which those of most tests are too small to have.

#include "framework/filter/execute.h"
#include "framework/host.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

struct Use {
  std::string filter;
  Parameters parameters;
};

Image firstOutputOn(const char* device, const FilterSpec& filter, const Ports& inputs, const Parameters& parameters) {
  const std::string& port = filter.outputs.front().name;
  Observer silent;
  return execute(filter, inputs, parameters, {port}, {executorOf(device), silent}).image(port);
}

void expectSameBytes(const Use& use, const Ports& inputs) {
  const FilterSpec& filter = defaultRegistry().filter("image." + use.filter);
  EXPECT_TRUE(sameBytes(firstOutputOn("cuda", filter, inputs, use.parameters),
                        firstOutputOn("cpu", filter, inputs, use.parameters)))
      << use.filter << " of " << inputs.info(filter.inputs.front().name).sizeText();
}

std::vector<ImageInfo> grids() {
  return {{.axes = 3, .size = {131, 53, 29, 1}},
          {.size = {1411, 83, 1, 1}},
          {.components = 3, .size = {701, 57, 1, 1}},
          {.type = PixelType::Float64, .axes = 3, .size = {99, 41, 35, 1}}};
}

TEST(GaussianOnBothDevices, EveryRadiusAndTileEdgeGivesTheSameBits) {
  REQUIRE_GPU();
  const Ports inputs{{"input", share(noise({.axes = 3, .size = {263, 71, 37, 1}}))}};
  for (int radius = 0; radius <= 21; ++radius) {
    SCOPED_TRACE(radius);
    expectSameBytes({"gaussian", {{"sigma", radius / 4.0 - (radius > 0 ? 0.01 : 0)}}}, inputs);
  }
}

TEST(InteriorsOnBothDevices, FiltersOfOneImageGiveTheSameBits) {
  REQUIRE_GPU();
  const std::vector<Use> uses{{"gaussian", {{"sigma", 4.0}}},
                              {"gaussian", {{"sigma", 11.0}}},
                              {"gradient-magnitude", {}},
                              {"median", {{"radius", "1"}}},
                              {"median", {{"radius", "2"}}},
                              {"median", {{"radius", "3,1,1"}}},
                              {"lee", {{"radius", "1"}, {"looks", 3.3}}},
                              {"lee", {{"radius", "2"}, {"looks", 3.3}}},
                              {"lee", {{"radius", "4"}, {"looks", 3.3}}},
                              {"morphology", {{"operation", "close"}}},
                              {"morphology", {{"radius", "4"}}},
                              {"morphology", {{"radius", "7"}, {"shape", "box"}}},
                              {"max-pool", {}},
                              {"max-pool", {{"window", "4"}, {"step", "3"}}},
                              {"rescale", {{"size", "811,77"}}},
                              {"separable", {{"x", "1,2,4"}, {"y", "3,1"}, {"z", "2,1,1,5"}, {"border", "mean"}}}};
  for (const ImageInfo& info : grids()) {
    for (const Use& use : uses) {
      expectSameBytes(use, {{"input", share(noise(info))}});
    }
  }
}

TEST(InteriorsOnBothDevices, FiltersOfTwoImagesGiveTheSameBits) {
  REQUIRE_GPU();
  for (const ImageInfo& info : grids()) {
    const DataPtr input = share(noise(info));
    expectSameBytes({"convolve-hmax", {}},
                    {{"input", input}, {"kernel", share(noise({.axes = 3, .size = {5, 4, 2, 1}}))}});
    std::vector<double> signs = valuesOf(noise(info, 2));
    std::ranges::for_each(signs, [middle = signs.front()](double& value) { value -= middle; });
    expectSameBytes({"paste", {{"at", "3,-5"}, {"overlay", true}}},
                    {{"input", input}, {"patch", share(imageOf(info, signs))}});
  }
}

TEST(InteriorsOnBothDevices, EveryTypeGivesTheSameBits) {
  REQUIRE_GPU();
  const std::vector<Use> uses{{"project", {{"axis", "y"}}},
                              {"project", {{"axis", "y"}, {"statistic", "sum"}}},
                              {"project", {{"axis", "x"}, {"statistic", "sum"}}},
                              {"clamp", {{"lower", 20}, {"upper", 70}}},
                              {"morphology", {{"operation", "open"}, {"radius", "1"}}},
                              {"morphology", {{"operation", "open"}, {"radius", "2"}, {"shape", "box"}}}};
  const ImageInfo info{.type = PixelType::UInt8, .size = {71, 613, 1, 1}};
  const std::vector<double> values = valuesOf(noise(info));
  for (std::size_t type = 0; type < pixelTypeNames.size(); ++type) {
    SCOPED_TRACE(pixelTypeNames.at(type));
    for (const Use& use : uses) {
      expectSameBytes(use, {{"input", share(imageOf(info.withType(static_cast<PixelType>(type)), values))}});
    }
  }
}

TEST(InteriorsOnBothDevices, IttiAgreesOnAFullFrame) {
  REQUIRE_GPU();
  const FilterSpec& filter = defaultRegistry().filter("saliency.itti");
  for (const auto& [components, preset] : {std::pair{3, "classic"}, {4, "gpu"}}) {
    const ImageInfo frame{.type = PixelType::UInt8, .components = components, .size = {1920, 1080, 1, 1}};
    const auto on = [&](const char* device) {
      return valuesOf(firstOutputOn(device, filter, {{"image", share(noise(frame))}}, {{"preset", preset}}));
    };
    EXPECT_LE(largestDifference(on("cuda"), on("cpu")), filter.outputs.front().agreement.tolerance) << preset;
  }
}

TEST(InteriorsOnBothDevices, DistancesReachAlongWideRows) {
  REQUIRE_GPU();
  const ImageInfo info{.type = PixelType::UInt8, .size = {2711, 3, 1, 1}};
  std::vector<double> values(info.values(), 1);
  values[64] = values[1300] = values[1301] = values[2710 + 2 * 2711] = 0;
  expectSameBytes({"distance", {}}, {{"input", share(imageOf(info, values))}});
}

}  // namespace
}  // namespace voxloom::test
