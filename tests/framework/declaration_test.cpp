#include "framework/filter/declare.h"
#include "framework/filter/device_choice.h"
#include "framework/filter/execute.h"
#include "framework/plugin/registry.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

enum class Border : std::uint8_t { Zero, Repeat };

struct Params {
  int radius = 2;
  double gain = 0.5;
  bool invert = false;
  std::optional<double> limit;
  std::vector<double> field{0, 1};
  Border border = Border::Repeat;
};

Filter<Params> sample(const std::string& id = "test.sample") {
  Filter<Params> filter(id, "Sample");
  filter.parameter(&Params::radius, "radius", "", {.minimum = 1, .maximum = 15})
      .parameter(&Params::gain, "gain", "")
      .parameter(&Params::invert, "invert", "")
      .parameter(&Params::limit, "limit", "")
      .parameter(&Params::field, "field", "", {.fewest = 2, .most = 2})
      .choice(&Params::border, "border", "", {"zero", "repeat"});
  return filter;
}

void nothing(Call& /*call*/, const Params& /*params*/) {}

Ports runOnCpu(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
               const PortNames& wanted = {}) {
  Observer observer;
  return execute(filter, inputs, parameters, wanted, {.executor = executorOf("cpu"), .observer = observer});
}

Params received(const Parameters& parameters) {
  Params seen;
  runOnCpu(sample().run([&](Call&, const Params& params) { seen = params; }), {}, parameters);
  return seen;
}

TEST(Declaration, ValuesAndTextReachTheMembers) {
  const Params params = received({{"radius", "7"},
                                  {"gain", 1.0 / 3},
                                  {"invert", "true"},
                                  {"limit", 4},
                                  {"field", "-80, 8e1"},
                                  {"border", "Zero"}});
  EXPECT_EQ(params.radius, 7);
  EXPECT_EQ(params.gain, 1.0 / 3);
  EXPECT_TRUE(params.invert);
  EXPECT_EQ(params.limit, 4);
  EXPECT_EQ(params.field, (std::vector{-80.0, 80.0}));
  EXPECT_EQ(params.border, Border::Zero);
  EXPECT_EQ(received({}).limit, std::nullopt);
  EXPECT_EQ(received({}).border, Border::Repeat);
}

TEST(Declaration, ABadValueNamesItselfAndTheLimit) {
  EXPECT_ERROR(received({{"radius", 16}}), "'radius' is '16', but must be a whole number from 1 to 15");
  EXPECT_ERROR(received({{"radius", 2.5}}), "whole number");
  EXPECT_ERROR(received({{"gain", "1,5"}}), "'gain' is '1,5'");
  EXPECT_ERROR(received({{"gain", "nan"}}), "must be a number");
  EXPECT_ERROR(received({{"field", "1,,2"}}), "2 numbers");
  EXPECT_ERROR(received({{"border", "wrap"}}), "one of zero, repeat");
  EXPECT_ERROR(received({{"raduis", 1}}), "Did you mean 'radius'?");
}

TEST(Declaration, InputsArriveConvertedAndMasksAreChecked) {
  std::vector<PixelType> types;
  const FilterSpec filter = sample()
                                .input({.name = "image", .pixelType = PixelType::Float64})
                                .input({.name = "mask", .isMask = true})
                                .run([&](Call& call, const Params&) {
                                  types = {call.inputs().info("image").type, call.inputs().info("mask").type};
                                });
  const DataPtr image = share(noise({.size = {3, 2, 1, 1}}));
  runOnCpu(filter, {{"image", image}, {"mask", image}}, {});
  EXPECT_EQ(types, (std::vector{PixelType::Float64, PixelType::UInt8}));
  EXPECT_ERROR(runOnCpu(filter, {{"image", image}}, {}), "'mask' is missing");
  EXPECT_ERROR(runOnCpu(filter, {{"image", image}, {"mask", share(noise({.size = {2, 3, 1, 1}}))}}, {}),
               "its size is 2 x 3, not 3 x 2");
  EXPECT_ERROR(
      runOnCpu(filter, {{"image", image}, {"mask", share(noise({.components = 3, .size = {3, 2, 1, 1}}))}}, {}),
      "a mask has one");
}

TEST(Declaration, AForgottenOutputIsAnError) {
  const FilterSpec filter = sample().output({.name = "result", .type = "table"}).run(nothing);
  EXPECT_ERROR(runOnCpu(filter, {}, {}, {"result"}), "did not make its output 'result'");
}

TEST(Declaration, PreviewsReachTheObserver) {
  struct : Observer {
    void onPreview(const std::string& port, const DataPtr& data) override { seen[port] = data; }
    Ports seen;
  } viewer;
  const DataPtr draft = share(noise({.size = {1, 1, 1, 1}}));
  execute(sample().run([&](Call& call, const Params&) { call.preview("contour", draft); }), {}, {}, {},
          {.executor = executorOf("cpu"), .observer = viewer});
  EXPECT_EQ(viewer.seen.at("contour"), draft);
}

TEST(Registry, RefusesAWrongDeclarationWhole) {
  Registry registry;
  const auto add = [&](const FilterSpec& wrong) {
    registry.add("test", {.filters = {sample("test.good").run(nothing), wrong}});
  };
  EXPECT_ERROR(add(sample("other.sample").run(nothing)), "its id must be 'test.'");
  EXPECT_ERROR(add(sample("test.good").run(nothing)), "declared twice");
  EXPECT_ERROR(add(sample().input({.name = "radius"}).run(nothing)), "'radius' is used twice");
  EXPECT_ERROR(add(sample().input({.name = "seed"}).run(nothing)), "option of every command");
  EXPECT_ERROR(add(sample().output({.name = "output"}).run(nothing)), "has no shape");
  EXPECT_ERROR(add(sample().parameter(&Params::gain, "other", "", {.minimum = 1}).run(nothing)), "'other' is '0.5'");
  EXPECT_TRUE(registry.filters().empty());
}

TEST(DeviceChoice, AutoTakesTheGpuOnlyForWorkThatRepaysIt) {
  const auto choice = [](double seconds) {
    const FilterSpec filter = sample().cost([=](const Ports&, const Params&) { return seconds; }).run(nothing);
    return chooseDevice(parseDevice("auto"), filter, {}, [&] { return expectedSeconds(filter, {}, {}); });
  };
  EXPECT_EQ(choice(1e-5).device, Device::cpu());
  EXPECT_EQ(choice(60).device, surveyGpus().gpus.empty() ? Device::cpu() : Device::cuda());
  EXPECT_FALSE(choice(60).reason.empty());
  EXPECT_EQ(parseDevice("cuda:3"), Device::cuda(3));
  EXPECT_ERROR(parseDevice("gpu"), "auto, cpu, cuda or cuda:N");
}

}  // namespace
}  // namespace voxloom::test
