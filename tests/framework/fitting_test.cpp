#include "framework/filter/fitting.h"

#include <sys/mman.h>

#include <format>
#include <thread>

#include "framework/data/image_ops.h"
#include "framework/filter/declare.h"
#include "framework/filter/tiles.h"
#include "framework/graph/engine.h"
#include "framework/host.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

class Fitting : public DeviceTest {
 protected:
  void TearDown() override {
    if (!IsSkipped()) {
      executor().setBudget(0);
    }
  }

  Ports within(const Resources& resources, const FilterSpec& filter, const Ports& inputs,
               const Parameters& parameters = {}, const PortNames& wanted = {"output"}) {
    return executeFitting(filter, inputs, parameters, wanted,
                          {.executor = executor(), .observer = recorder, .resources = resources});
  }

  void expectAsWhole(std::size_t memory, std::string_view id, const Ports& inputs, const Parameters& parameters,
                     const PortNames& wanted = {"output"}) {
    const Ports whole = run(id, inputs, parameters, wanted);
    leaveGpus(whole);
    leaveGpus(inputs);
    const Ports tiled = within({.memory = memory}, defaultRegistry().filter(id), inputs, parameters, wanted);
    executor().setBudget(0);
    for (const std::string& port : wanted) {
      EXPECT_GT(whole.info(port).bytes(), memory / 16) << id;
      EXPECT_TRUE(sameBytes(tiled.image(port), whole.image(port))) << id << ' ' << port;
      EXPECT_EQ(tiled.info(port).region(), whole.info(port).region()) << id;
      EXPECT_EQ(tiled.info(port).geometry, whole.info(port).geometry) << id;
    }
  }

  /// It copies its input, and calls `during` for each tile.
  static FilterSpec probe(const std::function<void(Call&)>& during) {
    struct None {};
    return Filter<None>("test.probe", "Probe")
        .input({.name = "input"})
        .output({.name = "output"}, like("input"))
        .pointwise()
        .run([during](Call& call, const None&) {
          during(call);
          Image output = call.allocate("output");
          place(call.executor(), call.inputs().image("input"), output);
        });
  }

  Image picture = noise({.size = {301, 203, 1, 1}});
};

ON_EACH_DEVICE(Fitting);

TEST_P(Fitting, TilesUnderABudgetGiveTheWholesBytes) {
  const Image volume = noise({.type = PixelType::Int16,
                              .components = 2,
                              .axes = 4,
                              .size = {61, 47, 33, 2},
                              .geometry = {.spacing = {1, 1, 2}}});
  expectAsWhole(200 << 10, "image.gaussian", {{"input", share(picture)}}, {{"sigma", 2.5}});
  expectAsWhole(4 << 20, "image.gaussian", {{"input", share(noise({.size = {1500, 1100, 1, 1}}))}}, {{"sigma", 9}});
  expectAsWhole(1 << 20, "image.median", {{"input", share(volume)}}, {});
  expectAsWhole(50 << 10, "image.arithmetic", {{"input", share(picture)}, {"operand", share(picture)}}, {});

  Ports scan = run("diffusion.phantom", {}, {{"size", "24,22,9"}}, {"dwi", "bvals", "bvecs", "mask"});
  expectAsWhole(1 << 20, "diffusion.tensor", scan, {}, {"tensor"});
}

TEST_P(Fitting, TilesShrinkUntilTheFiltersOwnNeedsFit) {
  std::size_t largest = 0;
  const FilterSpec greedy = probe([&](Call& call) {
    const std::size_t bytes = 20 * call.inputs().info("input").bytes();
    std::ignore = call.executor().allocateBytes(bytes);
    largest = std::max(largest, bytes);
    call.warn(std::format("it took {} bytes", bytes));
  });
  EXPECT_TRUE(sameBytes(within({.memory = 600'000}, greedy, {{"input", share(picture)}}).image("output"), picture));
  EXPECT_THAT(largest, testing::AllOf(testing::Le(600'000), testing::Gt(150'000)));
  EXPECT_THAT(recorder.warnings, testing::MatchesRegex("in a part of the image, it took [0-9]+ bytes\n"));
}

TEST_P(Fitting, WhatCannotBeSplitStatesItsNeed) {
  const Ports inputs{{"input", share(picture)}};
  EXPECT_ERROR(within({.memory = 100 << 10}, defaultRegistry().filter("image.normalise"), inputs),
               "it cannot work in tiles, and it needs at least 238.7 KiB on " + executor().device().name() +
                   ", and --memory allows 100 KiB");
  EXPECT_ERROR(within({.memory = 10 << 10}, defaultRegistry().filter("image.gaussian"), inputs, {{"sigma", 30}}),
               "even for a small tile it needs at least");
  EXPECT_ERROR(within({.memory = 10 << 10}, defaultRegistry().filter("image.arithmetic"),
                      {{"input", share(picture)}, {"operand", share(noise({.size = {302, 203, 1, 1}}))}}),
               "not on the grid");
}

TEST_P(Fitting, ADeviceNamedTwiceWorksOnTwoTilesAtOnce) {
  std::atomic<int> started = 0;
  std::atomic<bool> hasMet = false;
  const FilterSpec meeting = probe([&](Call& /*call*/) {
    const bool isFirst = ++started == 1;
    for (int wait = 0; isFirst && started == 1 && wait < 10000; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    hasMet = hasMet || (isFirst && started > 1);
  });
  const Resources twice{.partners = {executor().device()}};
  EXPECT_TRUE(sameBytes(within(twice, meeting, {{"input", share(picture)}}).image("output"), picture));
  EXPECT_TRUE(hasMet);
  const FilterSpec failing = probe([](Call& call) {
    if (call.inputs().info("input").start != Vector3<Index>{}) {
      throw Error("a later tile fails");
    }
  });
  EXPECT_ERROR(within(twice, failing, {{"input", share(picture)}}), "a later tile fails");
}

TEST_P(Fitting, ATileThatFitsOnlyAloneIsDoneAlone) {
  std::atomic<int> attempts = 0;
  const FilterSpec crowded = probe([&](Call& /*call*/) {
    if (++attempts <= 2) {
      throw OutOfMemory("the other thread has it");
    }
  });
  const Image pair = noise({.size = {2, 1, 1, 1}});
  EXPECT_TRUE(
      sameBytes(within({.partners = {executor().device()}}, crowded, {{"input", share(pair)}}).image("output"), pair));
}

TEST_P(Fitting, ACancelReachesTheTiles) {
  class Canceller : public Observer {
    [[nodiscard]] bool wantsCancel() const override { return true; }
  } canceller;
  const FilterSpec endless = probe([](Call& call) {
    for (;;) {
      call.progress(0);
    }
  });
  EXPECT_THROW(executeFitting(endless, {{"input", share(picture)}}, {}, {"output"},
                              {.executor = executor(), .observer = canceller, .resources = {.memory = 50'000}}),
               Cancelled);
}

TEST_P(Fitting, ImagesOfOverFourGigapixelsHaveTheirLastPixel) {
  // Pages that are only read take no memory.
  const ImageInfo info{.type = PixelType::UInt8, .size = {70000, 62000, 1, 1}};
  void* const pages =
      mmap(nullptr, info.bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  Image image(info, std::shared_ptr<void>(pages, [&](void* mapped) { munmap(mapped, info.bytes()); }));
  image.writeOnHost<std::uint8_t>().back() = 9;
  const Ports inputs{{"input", share(image)}};
  EXPECT_THAT(valuesOf(run("image.crop", inputs, {{"box", "69998,61999,70000,62000"}}, {"output"}).image("output")),
              testing::ElementsAre(0, 9));
  EXPECT_EQ(finiteRange(executor(), image).highest, 9);
}

TEST(Tiles, CoverEachVoxelOnceAndStopShrinkingAtTheHalo) {
  const Region region{.start = {3, -2, 5}, .size = {50, 31, 7}};
  for (const Index most : {1, 100, 3000, 20000}) {
    std::set<Vector3<Index>> starts;
    Index voxels = 0;
    for (const Region& tile : Cutting{.image = region.size, .halo = {4, 4, 0}}.tilesOf(region, most)) {
      EXPECT_EQ(tile.within(region), tile);
      EXPECT_TRUE(starts.insert(tile.start).second);
      voxels += tile.voxels();
    }
    EXPECT_EQ(voxels, region.voxels());
    EXPECT_LE(std::ssize(starts), region.voxels() / 8) << most;
  }
}

TEST(Resources, AreReadAsUsersTypeThem) {
  for (const char* text : {"1.5G", "1536 MiB", "1.5gb", "1610612736"}) {
    EXPECT_EQ(parseBytes(text), 1610612736) << text;
  }
  for (const char* text : {"", "2", "-1G", "G", "2 gigs", "1,5G", "nan"}) {
    EXPECT_ERROR(parseBytes(text), "such as 512M") << text;
  }
  EXPECT_EQ(parseDevices("cuda:1,cuda:0"), std::pair(DeviceRequest(Device::cuda(1)), std::vector{Device::cuda(0)}));
  EXPECT_ERROR(parseDevices("cuda:0,cpu"), "only GPUs can share work");
}

class Budget : public testing::Test {
 protected:
  class Trace : public RunObserver {
   public:
    void onNodeStart(const Step& step, const DeviceChoice& choice) override {
      log += std::format("{} on {}\n", step.node->name, choice.device.name());
    }
    void onWarning(const std::string& message) override { log += message + "\n"; }

    std::string log;
  };

  Budget() { save(noise({.size = {512, 512, 1, 1}}), folder / "in.nrrd"); }

  Image pull(const std::string& node) {
    return *dataAs<Image>(engine.run(pipeline, {.outputs = {{node, "output"}}}, settings, trace).begin()->second);
  }

  TemporaryFolder folder;
  Pipeline pipeline{
      .nodes = {{.name = "read", .filter = "io.read", .parameters = {{"path", (folder / "in.nrrd").string()}}},
                {.name = "a", .filter = "image.function", .inputs = {{"input", {"read", "output"}}}},
                {.name = "b", .filter = "image.function", .inputs = {{"input", {"a", "output"}}}},
                {.name = "whole", .filter = "image.normalise", .inputs = {{"input", {"b", "output"}}}}}};
  Engine engine{defaultRegistry()};
  RunSettings settings;
  Trace trace;
};

TEST_F(Budget, LeftToChooseANodeThatDoesNotFitMovesToTheCpuAndSaysSo) {
  settings.resources.memory = 300 << 10;
  EXPECT_EQ(std::ranges::max(valuesOf(pull("whole"))), 1);
  EXPECT_THAT(trace.log, HasSubstr("whole runs on the CPU, in the host's whole memory: it cannot work in tiles"));
  settings.device = Device::cpu();
  EXPECT_ERROR(pull("whole"), "whole: it cannot work in tiles, and it needs at least 1 MiB");
}

TEST_F(Budget, KeptResultsLeaveTheGpuBeforeAnythingIsTiledAndStayCurrent) {
  REQUIRE_GPU();
  settings = {.device = Device::cuda(), .resources = {.memory = 2600 << 10}};
  const Image first = pull("a");
  EXPECT_TRUE(first.isOn(Device::cuda()));
  EXPECT_TRUE(pull("whole").isOn(Device::cuda()));
  EXPECT_FALSE(first.isOn(Device::cuda()));
  trace.log.clear();
  EXPECT_TRUE(sameBytes(pull("a"), first));
  EXPECT_EQ(trace.log, "");
  EXPECT_NO_THROW(Executor::cuda().allocateBytes(8 << 20)) << "the budget ends with its run";
}

}  // namespace
}  // namespace voxloom::test
