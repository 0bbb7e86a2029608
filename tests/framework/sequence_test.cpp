#include "framework/data/image_ops.h"
#include "framework/filter/each_item.h"
#include "framework/host.h"
#include "framework/io/files.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Folders : public testing::Test {
 protected:
  Folders() {
    save(imageOf({.type = PixelType::UInt8, .size = {2, 1, 1, 1}}, {10, 0}), folder / "in/shot10.png");
    save(imageOf({.type = PixelType::UInt8, .size = {2, 1, 1, 1}}, {0, 2}), folder / "in/shot2.BMP");
  }

  [[nodiscard]] Finished voxloom(const std::string& arguments) const {
    return shell(folder.path(), "voxloom --quiet " + arguments);
  }

  [[nodiscard]] Table table(const fs::path& name) const { return *dataAs<Table>(load(folder / name)); }

  TemporaryFolder folder;
};

TEST_F(Folders, FilesComeInTheOrderOfTheirNumbersAndOthersAreNamed) {
  folder.write("in/notes.doc", "text");
  folder.write("in/.hidden.png", "not a picture");
  const Finished done = voxloom("convert in all.nrrd");
  EXPECT_THAT(done.error, HasSubstr("1 file(s) hold no image and are left out: notes.doc"));
  EXPECT_EQ(loadImage(folder / "all.nrrd").info().sizeText(), "2 x 1 x 1 x 2");
  EXPECT_THAT(valuesOf(loadImage(folder / "all.nrrd")), ElementsAre(0, 2, 10, 0));
  EXPECT_EQ(voxloom("convert in all.tif").status, 0);
  EXPECT_EQ(loadImage(folder / "all.tif").info().sizeText(), "2 x 1 x 1 x 2");
  EXPECT_THAT(valuesOf(loadImage(folder / "all.tif")), ElementsAre(0, 2, 10, 0));
  EXPECT_THAT(voxloom("info in --json").out, HasSubstr(R"("items":2)"));
  fs::create_directory(folder / "empty");
  EXPECT_THAT(voxloom("info empty").error, HasSubstr("without any file"));
}

TEST_F(Folders, AFilterRunsOnEachFileAndEachGetsAResultOfItsName) {
  save(noise({.size = {5, 4, 1, 1}}), folder / "in/shot2.nrrd");
  EXPECT_THAT(voxloom("image.threshold --input in --lower 5 --output one.nrrd").error, HasSubstr("Put {} in"));
  EXPECT_EQ(voxloom("image.threshold --input in --lower 5 --output out/{}-mask.mhd").status, 0);
  EXPECT_THAT(valuesOf(loadImage(folder / "out/shot10-mask.mhd")), ElementsAre(255, 0));
  EXPECT_THAT(valuesOf(loadImage(folder / "out/shot2.BMP-mask.mhd")), ElementsAre(0, 0));
  EXPECT_EQ(loadImage(folder / "out/shot2.nrrd-mask.mhd").info().sizeText(), "5 x 4");
  EXPECT_EQ(voxloom("image.threshold --input in --output out/{}-mask.mhd --force").status, 0);
}

TEST_F(Folders, NothingIsWrittenIfOneFileFailsOrExists) {
  folder.write("out/shot10.png", "mine");
  EXPECT_THAT(voxloom("convert in out/{}.png").error, HasSubstr("shot10.png exists already"));
  folder.write("in/shot11.png", "broken");
  EXPECT_THAT(voxloom("convert in out/{}.png --force").error, HasSubstr("cannot read in/shot11.png"));
  EXPECT_EQ(contentsOf(folder / "out/shot10.png"), "mine");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "out"), {}), 1);
}

TEST_F(Folders, AFileThatChangesBeforeItsTurnIsAnError) {
  const DataPtr files = load(folder / "in");
  folder.write("in/shot10.png", "another");
  EXPECT_ERROR(std::ignore = dataAs<Sequence>(files)->item(1, [](const std::string&) {}), "has changed since");
}

TEST_F(Folders, FixationsAreMatchedByNameFromAFolderOrFromOneTable) {
  folder.write("seen/extra.csv", "x,y\n0,0\n");
  folder.write("seen/shot2.csv", "x,y\n1,0\n");
  EXPECT_THAT(voxloom("saliency.score --map in --fixations seen --scores a.csv").error,
              HasSubstr("no file named 'shot10'"));
  folder.write("seen/shot10.csv", "x,y\n1,0\n1,0\n");
  folder.write("named.csv", "name,x,y,width,height\nshot10.png,1,0,2,1\nshot2,1,0,2,1\nshot10,1,0,2,1\nelse,0,0,2,1\n");
  folder.write("numbered.csv", "frame,x,y\n1,1,0\n0,1,0\n1,1,0\n");
  for (const std::string fixations : {"seen", "named.csv", "numbered.csv"}) {
    ASSERT_EQ(
        voxloom("saliency.score --map in --others named.csv --scores a.csv --force --fixations " + fixations).error,
        fixations == "named.csv" ? "voxloom: warning: 1 row(s) of 'fixations' belong to no item, and are left out; the "
                                   "items go from shot2 to shot10\n"
                                 : "");
    const Table scores = table("a.csv");
    EXPECT_EQ(scores.find("name")->text(0), "shot2");
    EXPECT_THAT(scores.numbers("fixations"), ElementsAre(1, 2));
    EXPECT_THAT(scores.numbers("nss"), ElementsAre(1, -1));
    EXPECT_THAT(scores.numbers("shuffled_auc"), ElementsAre(testing::DoubleNear(2.0 / 3, 1e-6), 0.25));
  }
  EXPECT_THAT(voxloom("saliency.score --map in --fixations seen --others seen --scores b.csv").error,
              HasSubstr("must be one table"));
}

class Clips : public DeviceTest {
 protected:
  static Sequence clipOf(const std::vector<Image>& frames, double rate = 25) {
    return {"image", {.count = std::ssize(frames), .framesPerSecond = rate}, [=](Index index, Observer&) {
              return share(frames[index]);
            }};
  }

  static Sequence itti(const Sequence& clip, const std::string& output, const Parameters& parameters = {}) {
    return executeOnEachItem(defaultRegistry().filter("saliency.itti"), {{"image", share(clip)}}, parameters, {output},
                             executor().device(), 0, defaultSeed)
        .get<Sequence>(output);
  }

  Image frameOf(const Sequence& sequence, Index index) { return *dataAs<Image>(sequence.item(index, recorder)); }

  static Image picture(Index width, std::uint64_t seed) {
    return noise({.size = {width, 80, 1, 1}, .range = {{0, 1}}}, seed);
  }
};
ON_EACH_DEVICE(Clips);

TEST_P(Clips, FramesInAnyOrderEqualThoseOfTheWholeClip) {
  const Sequence clip = clipOf({picture(100, 1), picture(100, 2), picture(100, 3), picture(100, 4), picture(100, 5)});
  for (const Parameters& parameters : {Parameters{}, {{"inhibition", 1.0}, {"inertia", 0.5}}}) {
    const std::vector<double> whole =
        valuesOf(run("saliency.itti", {{"image", gathered(clip, {})}}, parameters, {"raw-map"}).image("raw-map"));
    const Sequence maps = itti(clip, "raw-map", parameters);
    for (const Index index : {3, 4, 0, 2, 2, 1, 4}) {
      EXPECT_THAT(valuesOf(frameOf(maps, index)), testing::ElementsAreArray(std::span(whole).subspan(30 * index, 30)))
          << index;
    }
  }
}

TEST_P(Clips, OneFrameEqualFramesAndAChangeOfSizeHaveNoMotion) {
  const auto motionIn = [&](const Sequence& clip, Index index, const Parameters& parameters = {}) {
    return std::ranges::max(valuesOf(frameOf(itti(clip, "motion", parameters), index))) +
           std::ranges::max(valuesOf(frameOf(itti(clip, "flicker", parameters), index)));
  };
  EXPECT_EQ(motionIn(clipOf({picture(100, 1)}), 0), 0);
  EXPECT_EQ(motionIn(clipOf({picture(100, 1), picture(100, 1)}), 1), 0);
  const Sequence changing = clipOf({picture(100, 1), picture(140, 2), picture(140, 3)});
  EXPECT_EQ(motionIn(changing, 1), 0);
  EXPECT_GT(motionIn(changing, 2), 0);
  const Sequence untimed = clipOf({picture(100, 1), picture(100, 2)}, 0);
  EXPECT_EQ(motionIn(untimed, 1), 0);
  EXPECT_GT(motionIn(untimed, 1, {{"frames", "clip"}}), 0);
  EXPECT_ERROR(motionIn(clipOf({picture(100, 1), picture(9, 1)}), 1), "saliency.itti on frame 1: 'image' is 9 x 80");
}

TEST_P(Clips, EachFrameIsReadOnceAndNoneIsHeld) {
  std::vector<std::weak_ptr<const Data>> made;
  const Sequence clip("image", {.count = 20, .framesPerSecond = 25}, [&](Index index, Observer&) {
    EXPECT_LE(std::ranges::count(made, false, &std::weak_ptr<const Data>::expired), 1);
    DataPtr frame = share(picture(100, index));
    made.emplace_back(frame);
    return frame;
  });
  const TemporaryFolder folder;
  save(itti(clip, "map"), folder / "{}.tif");
  EXPECT_EQ(made.size(), 20);
  EXPECT_EQ(folder.names().at(3), "03.tif");
}

}  // namespace
}  // namespace voxloom::test
