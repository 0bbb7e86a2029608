#include <cmath>
#include <format>
#include <fstream>

#include "framework/data/image_ops.h"
#include "framework/graph/engine.h"
#include "framework/host.h"
#include "framework/io/in_parts.h"
#include "framework/io/no_data.h"
#include "framework/io/tiff_file.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;

class Streaming : public DeviceTest {
 protected:
  class Trace : public RunObserver {
   public:
    void onNodeDeferred(const Step& /*step*/, Index items) override { bands = items; }
    void onWarning(const std::string& message) override { warnings += message + "\n"; }
    void onProgress(double fraction) override { reached = fraction; }
    [[nodiscard]] bool wantsCancel() const override { return reached >= cancelAt; }

    Index bands = 0;
    std::string warnings;
    double reached = 0;
    double cancelAt = 2;
  };

  void TearDown() override {
    if (!IsSkipped()) {
      executor().setBudget(0);
    }
  }

  void read(const std::string& file, Parameters options = {}) {
    options["path"] = file;
    pipeline.nodes.push_back({.name = file, .filter = "io.read", .parameters = options});
  }

  /// The inputs are by the names of their nodes.
  void add(const std::string& name, const std::string& filter, const std::map<std::string, std::string>& inputs,
           const Parameters& parameters = {}) {
    Node& node = pipeline.nodes.emplace_back(Node{.name = name, .filter = filter, .parameters = parameters});
    for (const auto& [port, source] : inputs) {
      node.inputs[port] = {.node = source, .name = "output"};
    }
  }

  void write(const std::string& source, const std::string& file) {
    add("save " + file, "io.write", {{"input", source}}, {{"path", "out/" + file}});
  }

  void runWithin(std::size_t bytes) {
    pipeline.folder = folder.path();
    Engine(defaultRegistry())
        .run(pipeline, {.overwrite = true},
             {.device = executor().device(), .resources = {.memory = bytes}, .memoise = false}, trace);
  }

  std::map<std::string, std::string> takeOutputs() {
    std::map<std::string, std::string> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / "out")) {
      files[entry.path().filename().string()] = contentsOf(entry.path());
    }
    return files;
  }

  /// Returns how many bands there were.
  Index expectAsWhole() {
    runWithin(0);
    EXPECT_EQ(trace.bands, 0);
    const auto whole = takeOutputs();
    const std::string warnings = std::exchange(trace.warnings, "");
    fs::remove_all(folder / "out");
    runWithin(memory);
    const auto streamed = takeOutputs();
    EXPECT_EQ(streamed.size(), whole.size());
    for (const auto& [name, bytes] : whole) {
      EXPECT_TRUE(streamed.at(name) == bytes) << name << " from " << pipeline.nodes.front().name;
    }
    EXPECT_EQ(std::exchange(trace.warnings, "").size(), warnings.size());
    return std::exchange(trace.bands, 0);
  }

  void startOver() {
    pipeline = {};
    fs::remove_all(folder / "out");
  }

  static constexpr std::size_t memory = 400 << 10;
  TemporaryFolder folder;
  Pipeline pipeline;
  Trace trace;
};

ON_EACH_DEVICE(Streaming);

TEST_P(Streaming, EveryFormatAndShapeGivesTheWholesFile) {
  const Geometry geometry{.spacing = {0.5, 0.5, 1}, .unit = "mm"};
  for (const ImageInfo& info :
       {ImageInfo{.size = {211, 187, 1, 1}, .geometry = geometry},
        ImageInfo{.type = PixelType::UInt8, .components = 3, .size = {101, 301, 1, 1}, .display = Display::Colour},
        ImageInfo{.type = PixelType::Int16, .axes = 3, .size = {31, 90, 41, 1}, .geometry = geometry},
        ImageInfo{.components = 2, .axes = 4, .size = {17, 30, 19, 3}, .geometry = geometry}}) {
    for (const std::string ending :
         {".tif", ".nii", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd", ".npy", ".vtk", ".mrc", ".fits"}) {
      if ((info.axes == 4 && (ending == ".npy" || ending == ".vtk")) || (info.components > 1 && ending == ".mrc")) {
        continue;
      }
      SCOPED_TRACE(info.sizeText());
      const TemporaryFolder inputs;
      const std::string input = (inputs / ("in" + ending)).string();
      save(noise(info), input);
      startOver();
      read(input);
      add("median", "image.median", {{"input", input}});
      write("median", "median" + ending);
      write(input, "copy.nii.gz");
      EXPECT_GT(expectAsWhole(), 2) << ending;
    }
  }
}

TEST_P(Streaming, ChainsBranchAndTakeWholeImagesFromTheSide) {
  const ImageInfo info{.size = {150, 600, 1, 1}};
  save(noise(info), folder / "a.tif");
  save(noise(ImageInfo{.components = 2, .size = info.size}, 2), folder / "b.nrrd");
  save(run("image.threshold", {{"input", share(noise(info, 3))}}, {{"lower", 0.3}}, {"output"}).image("output"),
       folder / "mask.png");
  read("a.tif");
  read("b.nrrd", {{"channel", 1}});
  read("mask.png");
  add("blur", "image.gaussian", {{"input", "a.tif"}}, {{"sigma", 2}});
  add("median", "image.median", {{"input", "blur"}}, {{"radius", 2}});
  add("detail", "image.arithmetic", {{"input", "a.tif"}, {"operand", "median"}}, {{"operation", "subtract"}});
  add("sum", "image.arithmetic", {{"input", "detail"}, {"operand", "b.nrrd"}});
  add("masked", "image.mask", {{"input", "sum"}, {"mask", "mask.png"}});
  write("masked", "masked.ome.tif");
  write("blur", "blur.png");
  write("mask.png", "mask.nii");
  EXPECT_GT(expectAsWhole(), 4);

  add("small", "image.shrink", {{"input", "median"}}, {{"factor", 8}});
  write("small", "small.tif");
  EXPECT_EQ(expectAsWhole(), 0) << "a filter needs the whole";
}

TEST_P(Streaming, AKernelGoesWholeToEachBand) {
  save(noise({.size = {150, 600, 1, 1}}), folder / "a.tif");
  save(noise({.size = {4, 7, 1, 1}}, 2), folder / "kernel.nrrd");
  save(noise({.size = {6, 1, 1, 1}}, 3), folder / "row.nrrd");
  for (const char* name : {"a.tif", "kernel.nrrd", "row.nrrd"}) {
    read(name);
  }
  add("mean", "image.convolve", {{"input", "a.tif"}, {"kernel", "kernel.nrrd"}}, {{"border", "mean"}});
  add("rows", "image.convolve", {{"input", "mean"}, {"kernel", "row.nrrd"}}, {{"along", "xy"}, {"border", "mirror"}});
  add("hmax", "image.convolve-hmax", {{"input", "rows"}, {"kernel", "kernel.nrrd"}});
  write("hmax", "hmax.tif");
  EXPECT_GT(expectAsWhole(), 4);
}

TEST_P(Streaming, APartOfAFileGivesWhatTheWholeGives) {
  using List = std::vector<double>;
  const ImageInfo info{.components = 2,
                       .axes = 4,
                       .size = {37, 50, 19, 3},
                       .geometry = {.spacing = {0.3, 0.7, 2}, .origin = {1.1, -2, 3}, .unit = "mm", .located = true}};
  const std::vector<std::pair<std::string, Parameters>> uses{
      {"image.crop", {{"box", List{3, 7, 11, 13}}}},
      {"image.crop", {{"box", List{30, -4, 5, 41, 13, 11}}, {"pad", true}}},
      {"image.extract", {{"slice", 5}, {"axis", "x"}}},
      {"image.extract", {{"slice", 49}, {"axis", "y"}}},
      {"image.extract", {{"slice", 7}, {"volume", 2}}}};
  for (const std::string name : {"a.tif", "a.nii", "a.nrrd", "a.fits"}) {
    save(noise(info), folder / name);
    for (const auto& [filter, parameters] : uses) {
      startOver();
      read(name);
      add("part", filter, {{"input", name}}, parameters);
      write("part", "part" + fs::path(name).extension().string());
      expectAsWhole();
    }
  }
  pipeline.node("part").parameters["slice"] = 19;
  EXPECT_ERROR(runWithin(memory), "choose from 0 to 18");
}

TEST(PartOfAFile, ABoxIsCutFromAnImageLargerThanMemory) {
  const TemporaryFolder folder;
  constexpr Index side = 200'000;
  folder.write("a.nhdr", std::format("NRRD0004\ntype: uint8\ndimension: 2\nsizes: {0} {0}\nencoding: raw\n"
                                     "data file: a.raw\n",
                                     side));
  std::ofstream pixels(folder / "a.raw", std::ios::binary);
  pixels.seekp(side * side - 2).write("\7\11", 2).flush();  // all before it is a hole, which takes no room
  const Finished crop =
      shell(folder.path(),
            withMemoryCap(2000) +
                std::format("voxloom image.crop --device cpu --input a.nhdr --output b.nrrd --box {0},{0},{1},{1}",
                            side - 2, side));
  ASSERT_EQ(crop.status, 0) << crop.error;
  EXPECT_THAT(valuesOf(loadImage(folder / "b.nrrd")), ElementsAre(0, 0, 7, 9));
}

TEST(StreamingByChoice, AFilterWhoseHaloDoesNotFitGoesOnWithoutTheBudget) {
  const TemporaryFolder folder;
  save(noise({.size = {300, 900, 1, 1}}), folder / "a.tif");
  const std::string blur = "voxloom image.gaussian --input a.tif --sigma 20 ";
  const Finished finished =
      shell(folder.path(), blur + "--output b.tif --memory 100K && " + blur + "--output c.tif && cmp b.tif c.tif");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.error, testing::HasSubstr("runs on the CPU, in the host's whole memory"));
}

TEST(StreamingByChoice, BandsOutsideTheMaskNeitherWarnNorKeepTheWorkFromTheGpu) {
  const TemporaryFolder folder;
  shell(folder.path(),
        "voxloom diffusion.phantom --size 64,64,32 --dwi a.nrrd --bvals a.bval --bvecs a.bvec --mask all.nrrd");
  const ImageInfo grid = loadImage(folder / "all.nrrd").info();
  std::vector<double> inside(grid.voxels());
  save(imageOf(grid, inside), folder / "empty.nrrd");
  inside.back() = 1;
  save(imageOf(grid, inside), folder / "mask.nrrd");
  const Finished finished = shell(
      folder.path(), "voxloom diffusion.sticks --dwi a.nrrd --mask mask.nrrd --rss rss.nrrd --memory 16M --threads 1");
  ASSERT_EQ(finished.status, 0) << finished.error;
  EXPECT_THAT(finished.error, testing::ContainsRegex("no GPU|enough work for the GPU"));
  EXPECT_THAT(finished.error, testing::Not(testing::HasSubstr("warning")));
  shell(folder.path(), "voxloom convert a.nrrd a.nii.gz");
  // Whole, in bands, and in tiles.
  for (const std::string scan : {"a.nrrd", "a.nrrd --memory 16M", "a.nii.gz --memory 16M"}) {
    const std::string fit = "voxloom diffusion.tensor --force --fa fa.nrrd --dwi " + scan;
    EXPECT_THAT(shell(folder.path(), fit + " --mask empty.nrrd").error, testing::HasSubstr("warning: no voxel inside"));
    EXPECT_THAT(shell(folder.path(), fit + " --mask mask.nrrd").error, testing::Not(testing::HasSubstr("voxloom:")));
  }
}

TEST_P(Streaming, CompressedTilesAndStripsAreReadByRegion) {
  const Image image = noise({.type = PixelType::Float32, .size = {200, 300, 1, 1}});
  for (const bool tiled : {true, false}) {
    std::optional<TiffFile> file(std::in_place, folder / "a.tif", "w");
    for (const auto& [tag, value] : std::map<int, int>{{TIFFTAG_IMAGEWIDTH, 200},
                                                       {TIFFTAG_IMAGELENGTH, 300},
                                                       {TIFFTAG_BITSPERSAMPLE, 32},
                                                       {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
                                                       {TIFFTAG_COMPRESSION, COMPRESSION_LZW},
                                                       {tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_ROWSPERSTRIP, 48},
                                                       {tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 48}}) {
      TIFFSetField(file->get(), tag, value);
    }
    const Index width = tiled ? 48 : 200;
    for (Index block = 0; block < divideUp<Index>(200, width) * 7; ++block) {
      const Region place{
          .start = {block % divideUp<Index>(200, width) * width, block / divideUp<Index>(200, width) * 48, 0},
          .size = {width, 48, 1}};
      Image padded = noise(image.info().withRegion(place));
      CpuExecutor cpu;
      voxloom::place(cpu, cropped(cpu, image, place.within(image.info().region())), padded);
      (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(file->get(), block, padded.writeOnHost(), 4 * width * 48);
    }
    file.reset();
    EXPECT_TRUE(sameBytes(loadImage(folder / "a.tif"), image));
    startOver();
    read("a.tif");
    add("blur", "image.gaussian", {{"input", "a.tif"}});
    write("blur", "b.tif");
    EXPECT_GT(expectAsWhole(), 2);
  }
}

TEST_P(Streaming, TheLastBandDecidesWhetherNoDataKeepsItsOldType) {
  Image image = imageOf({.type = PixelType::Int16, .size = {100, 600, 1, 1}}, std::vector<double>(60000, 7));
  image.writeOnHost<std::int16_t>()[59000] = -99;
  image.writeOnHost<std::int16_t>().back() = 300;
  save(withNoDataAsNan(image, -99), folder / "a.tif");
  for (const auto& [upper, bits] : {std::pair{200.0, 16}, {200.5, 32}}) {
    startOver();
    read("a.tif");
    add("clamp", "image.clamp", {{"input", "a.tif"}}, {{"upper", upper}});
    write("clamp", "b.tif");
    EXPECT_GT(expectAsWhole(), 2);
    EXPECT_EQ(TiffFile(folder / "out/b.tif", "r").field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), bits);
    const std::vector<double> values = valuesOf(loadImage(folder / "out/b.tif"));
    EXPECT_EQ(largestDifference({values[0], values[59000], values.back()}, {7, NAN, upper}), 0);
  }
}

TEST_P(Streaming, AFailureOrACancelMidwayLeavesTheOldFileAndNothingElse) {
  for (const std::string input : {"a.mha", "a.nrrd", "a.nii", "a.npy"}) {
    save(noise({.size = {200, 400, 1, 1}}), folder / input);
    startOver();
    fs::create_directory(folder / "out");
    folder.write("out/b.tif", "old");
    read(input);
    write(input, "b.tif");
    trace.cancelAt = 0.5;
    trace.reached = 0;
    EXPECT_THROW(runWithin(memory), Cancelled);
    trace.cancelAt = 2;
    fs::resize_file(folder / input, fs::file_size(folder / input) - 100);
    EXPECT_ERROR(runWithin(memory), "cut short") << input;
    EXPECT_THAT(takeOutputs(), ElementsAre(testing::Pair("b.tif", "old")));
  }
}

TEST_P(Streaming, AFileCanReplaceItself) {
  const Image image = noise({.size = {200, 400, 1, 1}});
  save(image, folder / "out/a.tif");
  read("out/a.tif");
  add("blur", "image.gaussian", {{"input", "out/a.tif"}});
  write("blur", "a.tif");
  runWithin(memory);
  executor().setBudget(0);
  EXPECT_GT(trace.bands, 2);
  EXPECT_TRUE(sameBytes(loadImage(folder / "out/a.tif"),
                        run("image.gaussian", {{"input", share(image)}}, {}, {"output"}).image("output")));
}

/// Its other pixels are holes in the file, which take no room and read as 0.
void writeLastRows(const fs::path& path, const ImageInfo& whole, const std::vector<double>& lastRows) {
  const Index rows = std::ssize(lastRows) / whole.size[0];
  const PartWriter writer = createParts(defaultRegistry(), whole, path, false, [](const std::string&) {});
  writer.put(
      imageOf(whole.withRegion({.start = {0, whole.size[1] - rows, 0}, .size = {whole.size[0], rows, 1}}), lastRows));
  writer.finish();
}

std::vector<double> lastRowOf(const fs::path& path) {
  const PartReader reader = openParts(defaultRegistry(), path, anyType, [](const std::string&) {});
  return valuesOf(reader.read({.start = {0, reader.whole.size[1] - 1, 0}, .size = {reader.whole.size[0], 1, 1}}));
}

TEST(LargeFiles, PassInAFractionOfTheirSizeByDefault) {
  const TemporaryFolder folder;
  writeLastRows(folder / "a.tif", {.size = {16000, 12000, 1, 1}}, std::vector<double>(32000, 5));
  const Finished finished = shell(
      folder.path(),
      withMemoryCap(600) + "voxloom image.threshold --input a.tif --lower 4 --output b.tif --threads 2 --device cpu");
  ASSERT_EQ(finished.status, 0) << finished.error;
  EXPECT_EQ(lastRowOf(folder / "b.tif"), std::vector<double>(16000, 255));
}

TEST(LargeFiles, HaveTheirRowsBeyondFourGigapixels) {
  const TemporaryFolder folder;
  std::vector<double> row(70000, 3);
  row.back() = 9;
  for (const char* name : {"a.tif", "a.nrrd", "a.mha", "a.npy"}) {
    writeLastRows(folder / name, {.type = PixelType::UInt8, .size = {70000, 62000, 1, 1}}, row);
    EXPECT_EQ(lastRowOf(folder / name), row) << name;
  }
}

}  // namespace
}  // namespace voxloom::test
