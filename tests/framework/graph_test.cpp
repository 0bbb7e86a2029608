#include "framework/data/image_ops.h"
#include "framework/graph/engine.h"
#include "framework/graph/pipeline_file.h"
#include "framework/host.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view diamond = R"({
  "format": 1,
  "nodes": {
    "save": {"filter": "io.write", "inputs": {"input": "masked.output"}, "parameters": {"path": "out/masked.nrrd"}},
    "masked": {"filter": "image.mask", "inputs": {"input": "blur.output", "mask": "bright.output"}},
    "bright": {"filter": "image.threshold", "inputs": {"input": "blur.output"}, "parameters": {"lower": 0.5}},
    "blur": {"filter": "image.gaussian", "inputs": {"input": "read.output"}},
    "read": {"filter": "io.read", "parameters": {"path": "in.nrrd"}},
    "unused": {"filter": "image.gaussian", "inputs": {"input": "read.output"}}
  }
})";

class Trace : public RunObserver {
 public:
  void onNodeStart(const Step& step, const DeviceChoice& /*choice*/) override { started.push_back(step.node->name); }
  [[nodiscard]] bool wantsCancel() const override { return !started.empty() && started.back() == cancelAt; }

  std::vector<std::string> started;
  std::string cancelAt;
};

class Graph : public testing::Test {
 protected:
  Graph() : pipeline(loadPipeline(folder.write("pipeline.json", diamond))) {
    save(noise({.size = {20, 10, 1, 1}}), folder / "in.nrrd");
  }

  /// The nodes that ran.
  std::vector<std::string> pull(const std::vector<std::string>& outputs, const std::string& cancelAt = "") {
    Goal goal{.sinks = outputs.empty()};
    std::ranges::transform(outputs, std::back_inserter(goal.outputs), Address::parse);
    Trace trace;
    trace.cancelAt = cancelAt;
    results = engine.run(pipeline, goal, settings, trace);
    return trace.started;
  }

  TemporaryFolder folder;
  Pipeline pipeline;
  Engine engine{defaultRegistry()};
  RunSettings settings;
  std::map<Address, DataPtr> results;
};

TEST_F(Graph, RunsOnlyWhatIsNeededOnceAndInOrder) {
  EXPECT_THAT(pull({}), ElementsAre("read", "blur", "bright", "masked", "save"));
  EXPECT_EQ(loadImage(folder / "out/masked.nrrd").info().sizeText(), "20 x 10");
}

TEST_F(Graph, AChangeRerunsOnlyWhatDependsOnIt) {
  pull({"masked.output"});
  EXPECT_THAT(pull({"masked.output"}), IsEmpty());
  pipeline.node("blur").parameters["sigma"] = "1.0";  // the default, spelled out
  EXPECT_THAT(pull({"masked.output"}), IsEmpty());
  pipeline.node("bright").parameters["lower"] = 0.4;
  EXPECT_THAT(pull({"masked.output"}), ElementsAre("bright", "masked"));
  pipeline.node("masked").inputs["input"] = Address::parse("read.output");
  EXPECT_THAT(pull({"masked.output"}), ElementsAre("masked"));
  save(noise({.size = {21, 10, 1, 1}}), folder / "in.nrrd");
  EXPECT_THAT(pull({"bright.output"}), ElementsAre("read", "blur", "bright"));
}

TEST_F(Graph, WithoutMemoisingNothingIsKept) {
  settings.memoise = false;
  pull({"bright.output"});
  EXPECT_EQ(results.size(), 1);
  EXPECT_EQ(results.begin()->second.use_count(), 1);
  EXPECT_THAT(pull({"blur.output"}), ElementsAre("read", "blur"));
}

TEST_F(Graph, AskingForAnotherOutputKeepsTheFirstCurrentAndASeedDoesNot) {
  pipeline.nodes.push_back({.name = "scan", .filter = "diffusion.phantom"});
  pipeline.node("blur").inputs["input"] = Address::parse("scan.dwi");
  pull({"blur.output"});
  EXPECT_THAT(pull({"blur.output", "scan.mask"}), ElementsAre("scan"));
  ++settings.seed;
  EXPECT_THAT(pull({"blur.output"}), ElementsAre("scan", "blur"));
}

TEST_F(Graph, AFileFoundBesideAnInputIsWatchedToo) {
  pipeline.nodes.push_back({.name = "scan", .filter = "diffusion.phantom"});
  pull({"scan.dwi", "scan.bvals", "scan.bvecs"});
  for (const auto& [port, file] : {std::pair{"dwi", "in.nrrd"}, {"bvals", "in.bval"}, {"bvecs", "in.bvec"}}) {
    save(*results.at({.node = "scan", .name = port}), folder / file);
  }
  pipeline.nodes.push_back(
      {.name = "fit", .filter = "diffusion.tensor", .inputs = {{"dwi", Address::parse("blur.output")}}});
  EXPECT_THAT(pull({"fit.fa"}), ElementsAre("read", "blur", "fit"));
  EXPECT_THAT(pull({"fit.fa"}), IsEmpty());
  folder.write("in.bval", "5" + contentsOf(folder / "in.bval").substr(1) + "\n");
  EXPECT_THAT(pull({"fit.fa"}), ElementsAre("fit"));
}

TEST_F(Graph, ACancelledNodeIsNotCurrentAndNothingIsWritten) {
  EXPECT_THROW(pull({}, "bright"), Cancelled);
  EXPECT_THAT(folder.names(), ElementsAre("in.nrrd", "pipeline.json"));
  EXPECT_THAT(pull({}), ElementsAre("bright", "masked", "save"));
}

TEST_F(Graph, PixelsStayOnTheGpuBetweenNodes) {
  REQUIRE_GPU();
  settings.device = Device::cuda();
  pull({"blur.output", "bright.output", "masked.output"});
  for (const auto& [address, data] : results) {
    EXPECT_FALSE(dataAs<Image>(data)->isOn(Device::cpu())) << address.text();
  }
}

TEST_F(Graph, MistakesAreFoundBeforeAnythingRuns) {
  fs::remove(folder / "in.nrrd");  // so that running would give another error
  const Pipeline sound = pipeline;
  const auto expectRefused = [&](const std::string& text) {
    EXPECT_ERROR(pull({}), text);
    pipeline = sound;
  };
  pipeline.node("blur").inputs["input"] = Address::parse("masked.output");
  expectRefused("in a circle: masked, blur");
  pipeline.node("blur").inputs["input"] = Address::parse("raed.output");
  expectRefused("blur: there is no node 'raed'. Did you mean 'read'?");
  pipeline.node("masked").inputs["mask"] = Address::parse("bright.mask");
  expectRefused("in node 'bright' there is no output 'mask'");
  pipeline.node("masked").inputs.erase("mask");
  expectRefused("masked: the input 'mask' is missing");
  pipeline.node("blur").parameters["sigma"] = -1;
  expectRefused("blur: 'sigma' is '-1'");
  pipeline.node("blur").filter = "absent.filter";
  expectRefused("blur: there is no filter 'absent.filter'");
  pipeline.nodes.push_back({.name = "scan", .filter = "diffusion.phantom"});
  pipeline.node("blur").inputs["input"] = Address::parse("scan.bvals");
  expectRefused("takes image, not bvals");
  pipeline.node("save").parameters["path"] = "out.doc";
  expectRefused("does not end in that of a format");
  pipeline.node("save").parameters["path"] = "pipeline.json";
  expectRefused("exists already; --force");
  pipeline.nodes.push_back({.name = "again",
                            .filter = "io.write",
                            .parameters = {{"path", "./out/masked.nrrd"}},
                            .inputs = {{"input", Address::parse("blur.output")}}});
  expectRefused("named for two outputs");
}

TEST(PipelineFile, KeepsEverythingEvenOfAMissingPlugin) {
  const Pipeline pipeline{
      .title = "Zelle \"µ\"",
      .description = "two\nlines",
      .nodes =
          {{.name = "z.last",
            .filter = "absent.filter",
            .parameters = {{"a", 0.1}, {"b", 7}, {"c", true}, {"d", "=1+1"}, {"e", std::vector{1.5, -2.0}}, {"f", {}}},
            .inputs = {{"in", Address::parse("a.first.out")}},
            .view = R"({"x":3,"y":[1,2]})"},
           {.name = "a.first", .filter = "io.read"}},
      .view = R"({"layout":"three slices"})"};
  EXPECT_EQ(parsePipeline(formatPipeline(pipeline)), pipeline);
}

TEST(PipelineFile, ReadsAsWindowsEditorsSaveIt) {
  const TemporaryFolder folder;
  const fs::path file = folder.write(
      "p.json", "\xEF\xBB\xBF{\r\n// a note\r\n\"format\": 1.0, \"nodes\": {\"a\": {\"filter\": \"x.y\"}}}\r\n");
  EXPECT_EQ(loadPipeline(file).node("a").filter, "x.y");
}

TEST(PipelineFile, NamesWhatIsWrong) {
  EXPECT_ERROR(parsePipeline("{\n\"format\": 1,\n oops}"), "line 3");
  EXPECT_ERROR(parsePipeline(R"({"nodes": {}})"), "\"format\": 1");
  EXPECT_ERROR(parsePipeline(R"({"format": 2, "new": 0})"), "upgrade Voxloom");
  EXPECT_ERROR(parsePipeline(R"({"format": 1, "nodes": {"a": {"filter": "x"}, "a": {"filter": "y"}}})"),
               "\"a\" is given twice");
  EXPECT_ERROR(parsePipeline(R"({"format": 1, "nodes": {"a": {"filter": "x", "parameter": {}}}})"),
               "node 'a': there is no key 'parameter'. Did you mean 'parameters'?");
  EXPECT_ERROR(parsePipeline(R"({"format": 1, "nodes": {"a": {"filter": "x", "inputs": {"in": "b"}}}})"), "node.name");
  EXPECT_ERROR(parsePipeline(std::string(100000, '[')), "nested more than");
}

TEST_F(Graph, ABypassedNodePassesItsInputOnAndSurvivesTheFile) {
  pipeline.node("blur").bypassed = true;
  EXPECT_EQ(parsePipeline(formatPipeline(pipeline)).nodes, pipeline.nodes);
  EXPECT_THAT(pull({"bright.output", "blur.output", "read.output"}), ElementsAre("read", "bright"));
  EXPECT_EQ(results.at(Address::parse("blur.output")), results.at(Address::parse("read.output")));
  pipeline.node("save").bypassed = true;
  EXPECT_THAT(pull({}), IsEmpty());
  pipeline.node("blur").inputs["inptu"] = Address::parse("read.output");
  EXPECT_ERROR(pull({"bright.output"}), "blur: there is no input 'inptu'");
  pipeline.node("blur").inputs.erase("inptu");
  pipeline.node("read").bypassed = true;
  EXPECT_ERROR(pull({"bright.output"}), "'read' is bypassed, and has no linked");
}

TEST_F(Graph, ARenamedNodeKeepsItsResultUntilItIsForgotten) {
  pull({"unused.output"});
  pipeline.node("unused").name = "renamed";
  EXPECT_THAT(pull({"renamed.output"}), IsEmpty());
  engine.forgetAllBut({});
  EXPECT_THAT(pull({"renamed.output"}), ElementsAre("read", "renamed"));
}

TEST_F(Graph, APartEqualsThatOfTheWholeAndIsNotKept) {
  const Address output = Address::parse("blur.output");
  const Region part{.start = {3, 2, 0}, .size = {5, 4, 1}};
  Trace trace;
  const DataPtr made =
      engine.run(pipeline, {.outputs = {output}, .sinks = false, .part = part}, settings, trace)[output];
  EXPECT_THAT(pull({"blur.output"}), ElementsAre("blur"));
  EXPECT_TRUE(sameBytes(*dataAs<Image>(made), cropped(executorOf("cpu"), *dataAs<Image>(results.at(output)), part)));
}

TEST_F(Graph, ASlowNodeAlsoMakesItsSmallOutputs) {
  pipeline.nodes.push_back({.name = "scan", .filter = "diffusion.phantom"});
  settings.generousAfterSeconds = 0;
  pull({"scan.dwi"});
  EXPECT_THAT(pull({"scan.mask", "scan.bvals"}), IsEmpty());
}

}  // namespace
}  // namespace voxloom::test
