// FFmpeg's own program makes the files, and tells what is in ours.

#include <format>

#include "framework/data/image_ops.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

class Video : public testing::Test {
 protected:
  void ffmpeg(const std::string& arguments) const {
    const Finished done = shell(folder.path(), "ffmpeg -v error -y " + arguments);
    ASSERT_EQ(done.status, 0) << done.error;
  }

  void make(const std::string& options, const std::string& size = "96x64") const {
    ffmpeg(std::format("-f lavfi -i testsrc2=size={}:rate=30:duration=2 {}", size, options));
  }

  /// As RGB.
  [[nodiscard]] std::vector<double> decoded(const std::string& name) const {
    const std::string siting = shell(folder.path(),
                                     "ffprobe -v error -select_streams v -read_intervals %+#9 -show_entries "
                                     "frame=chroma_location -of default=nw=1:nk=1 " +
                                         name)
                                   .out;
    ffmpeg(
        std::format("-i {} -fps_mode passthrough -vf scale=flags=bilinear+accurate_rnd+full_chroma_int{} -pix_fmt "
                    "rgb24 -f rawvideo all.raw",
                    name, siting.starts_with("left") ? ":in_chroma_loc=left" : ""));
    const std::string bytes = contentsOf(folder / "all.raw");
    std::vector<double> values(bytes.size());
    std::ranges::transform(bytes, values.begin(), [](char byte) { return static_cast<unsigned char>(byte); });
    return values;
  }

  [[nodiscard]] Sequence open(const std::string& name) const { return *dataAs<Sequence>(load(folder / name)); }
  static Image frameOf(const Sequence& video, Index index) { return *dataAs<Image>(video.item(index, Warn())); }
  static Image whole(const Sequence& video) { return *dataAs<Image>(gathered(video, {})); }
  [[nodiscard]] Finished voxloom(const std::string& arguments) const {
    return shell(folder.path(), "voxloom --quiet " + arguments);
  }

  TemporaryFolder folder;
};

TEST_F(Video, FramesInAnyOrderAreFfmpegsOwn) {
  for (const std::string options :
       {"-c:v libopenh264 -g 7 a.mp4", "-c:v mpeg4 -g 9 -bf 2 -colorspace bt709 b.mov", "-c:v mpeg4 -g 9 -bf 2 c.avi",
        "-c:v libvpx-vp9 -g 8 d.webm", "-c:v mpeg2video -g 6 -bf 2 e.ts", "-c:v mpeg1video -g 6 -bf 2 f.mpg",
        "-c:v mjpeg g.MKV", "h.gif", "i.y4m", "-f lavfi -i sine=duration=4 -c:v mpeg4 j.mkv"}) {
    SCOPED_TRACE(options);
    make(options);
    const std::string name = options.substr(options.rfind(' ') + 1);
    const std::vector<double> expected = decoded(name);
    const Sequence video = open(name);
    ASSERT_EQ(video.layout().count, 60);
    EXPECT_NEAR(video.layout().framesPerSecond, 30, name == "h.gif" ? 4 : 1e-6);
    for (const Index index : {0, 1, 40, 41, 17, 16, 59, 8, 7, 30, 0}) {
      const auto first = expected.begin() + index * 96 * 64 * 3;
      EXPECT_LE(largestDifference(valuesOf(frameOf(video, index)), {first, first + Index{96} * 64 * 3}), 2) << index;
    }
  }
}

TEST_F(Video, ATrimmedOrTurnedFileShowsWhatAPlayerDoes) {
  // With full colour, since FFmpeg's program turns a frame before it enlarges the colour planes.
  make("-c:v libvpx-vp9 -pix_fmt yuv444p -g 12 plain.mp4");
  for (const std::string options :
       {"-ss 0.55", "-display_rotation 90", "-display_rotation 180", "-display_rotation 270", "-display_hflip"}) {
    ffmpeg(options + " -i plain.mp4 -c copy other.mp4");
    EXPECT_LE(largestDifference(valuesOf(whole(open("other.mp4"))), decoded("other.mp4")), 2) << options;
  }
}

TEST_F(Video, MatroskaKeepsEveryValueAndTheRate) {
  for (const auto& [type, components, top] : {std::tuple{PixelType::UInt8, 3, 255},
                                              {PixelType::UInt8, 1, 255},
                                              {PixelType::UInt16, 1, 65535},
                                              {PixelType::UInt16, 3, 65535}}) {
    const ImageInfo info{.type = type, .components = components, .axes = 4, .size = {33, 17, 1, 3}};
    std::vector<double> values = valuesOf(noise(info.withType(PixelType::Float32)));
    std::ranges::for_each(values, [&](double& value) { value = std::round(value * top); });
    const std::string name = std::format("{}-{}.mkv", components, top);
    EXPECT_EQ(save(imageOf(info, values), folder / name), "");
    EXPECT_EQ(valuesOf(whole(open(name))), values) << name;
  }
  make("-r 24000/1001 film.mp4");
  EXPECT_EQ(voxloom("convert film.mp4 film.mkv").error, "");
  EXPECT_NEAR(open("film.mkv").layout().framesPerSecond, 23.976, 1e-3);
  EXPECT_EQ(decoded("film.mkv"), valuesOf(whole(open("film.mp4"))));
}

TEST_F(Video, LossyFormatsKeepTheColoursAndSayWhenTheyPad) {
  std::vector<double> values;
  for (int i = 0; i < 65 * 47 * 4; ++i) {
    values.insert(values.end(), {200, 60, 30});
  }
  const Image clip = imageOf({.type = PixelType::UInt8, .components = 3, .axes = 3, .size = {65, 47, 4, 1}}, values);
  for (const char* name : {"a.mp4", "a.mov", "a.m4v", "a.webm"}) {
    EXPECT_THAT(save(clip, folder / name), HasSubstr("even sides"));
    std::vector<double> seen = decoded(name);
    EXPECT_EQ(seen.size(), 66 * 48 * 4 * 3);
    for (std::size_t i = 0; i < seen.size(); ++i) {
      seen[i] = std::abs(seen[i] - values[i % 3]);
    }
    EXPECT_LE(mean(seen), 2) << name;
  }
}

TEST_F(Video, FloatsShareOneRange) {
  const Image clip = imageOf({.axes = 4, .size = {2, 1, 1, 2}}, {0, 1, 2, 5});
  EXPECT_THAT(save(clip, folder / "a.mkv"), HasSubstr("0 for 0 and 255 for 5"));
  EXPECT_THAT(valuesOf(whole(open("a.mkv"))), testing::ElementsAre(0, 51, 102, 255));
  save(imageOf({.type = PixelType::Int16, .axes = 4, .size = {2, 1, 1, 2}}, {0, 100, 200, 500}), folder / "b.mkv");
  EXPECT_THAT(valuesOf(whole(open("b.mkv"))), testing::ElementsAre(0, 51, 102, 255));
}

TEST_F(Video, SaliencyStreamsFromFileToFileAndSurvivesAChangeOfSize) {
  make("-c:v mpeg2video a.ts");
  make("-c:v mpeg2video b.ts", "128x80");
  EXPECT_EQ(voxloom("saliency.itti --image a.ts --map map.mp4 --scan peaks --fixations 1 --scan-path path.csv").status,
            0);
  EXPECT_EQ(open("map.mp4").layout().count, 60);
  EXPECT_EQ(dataAs<Table>(load(folder / "path.csv"))->numbers("frame").back(), 59);

  folder.write("both.ts", contentsOf(folder / "a.ts") + contentsOf(folder / "b.ts"));
  EXPECT_EQ(voxloom("saliency.itti --image both.ts --motion m/{}.nrrd").error, "");
  const Sequence motion = open("m");
  Index change = 0;
  while (frameOf(motion, change).info().size[0] == 6) {
    ++change;
  }
  EXPECT_GT(std::ranges::max(valuesOf(frameOf(motion, change - 1))), 0);
  EXPECT_EQ(std::ranges::max(valuesOf(frameOf(motion, change))), 0);
  EXPECT_THAT(voxloom("convert both.ts both.mkv").error, HasSubstr("must all be like the first"));
  EXPECT_FALSE(fs::exists(folder / "both.mkv"));
}

TEST_F(Video, AGreyMapThatWasSavedAsVideoCanBeScoredAndPainted) {
  make("a.mkv");
  folder.write("seen.csv", "frame,x,y\n0,5,5\n59,9,9\n60,1,1\n");
  EXPECT_EQ(voxloom("saliency.spectral --image a.mkv --map map.mp4").status, 0);
  EXPECT_THAT(voxloom("saliency.score --map map.mp4 --fixations seen.csv --scores scores.csv").error,
              HasSubstr("1 row(s) of 'fixations' belong to no item"));
  EXPECT_EQ(dataAs<Table>(load(folder / "scores.csv"))->rows(), 60);
  EXPECT_EQ(voxloom("saliency.overlay --image a.mkv --map map.mp4 --output painted.mkv").status, 0);
  EXPECT_THAT(voxloom("saliency.overlay --image a.mkv --map a.mkv --output no.mkv").error, HasSubstr("in colour"));
  EXPECT_THAT(voxloom("saliency.itti --image a.mkv --raw-map raw.mp4").error, HasSubstr("at least 16 pixels"));
}

TEST_F(Video, AScanPathFitsTheClipAsAVideoAndAsAStack) {
  make("a.mkv");
  const Finished done = shell(folder.path(), R"(voxloom convert a.mkv a.nrrd
    for clip in mkv nrrd; do voxloom saliency.itti --image a.$clip --scan peaks --scan-path $clip.csv; done
    voxloom saliency.overlay --image a.mkv --points mkv.csv --output same.nrrd
    voxloom saliency.overlay --image a.mkv --points nrrd.csv --output one.nrrd
    voxloom saliency.overlay --image a.nrrd --points mkv.csv --output other.nrrd)");
  EXPECT_FALSE(sameBytes(loadImage(folder / "same.nrrd"), loadImage(folder / "a.nrrd"))) << done.error;
  EXPECT_TRUE(sameBytes(loadImage(folder / "one.nrrd"), loadImage(folder / "same.nrrd")));
  EXPECT_TRUE(sameBytes(loadImage(folder / "other.nrrd"), loadImage(folder / "same.nrrd")));
}

TEST_F(Video, AFileCutShortOrOfAnotherKindIsAnError) {
  for (const std::string options :
       {"a.mp4", "-movflags +faststart b.mp4", "-c:v ffv1 c.mkv", "-c:v ffv1 d.avi", "-c:v libopenh264 e.avi"}) {
    make(options, "320x240");
    const std::string name = options.substr(options.rfind(' ') + 1);
    const std::string bytes = contentsOf(folder / name);
    folder.write(name, bytes.substr(0, bytes.size() / 2));
    EXPECT_ERROR(whole(open(name)), "cut short") << name;
  }
  make("real.mkv");
  folder.write("list.mp4", "ffconcat version 1.0\nfile real.mkv\n");
  EXPECT_ERROR(std::ignore = open("list.mp4"), "no video of a known kind");
  ffmpeg("-f lavfi -i sine=duration=1 sound.mp4");
  EXPECT_ERROR(std::ignore = open("sound.mp4"), "no pictures");
}

TEST_F(Video, FfmpegIsLoadedOnlyForAVideo) {
  make("a.mp4");
  const auto loads = [&](const std::string& arguments) {
    return shell(folder.path(), "LD_DEBUG=files voxloom " + arguments).error.find("libavcodec") != std::string::npos;
  };
  EXPECT_FALSE(loads("list"));
  EXPECT_TRUE(loads("info a.mp4"));
}

}  // namespace
}  // namespace voxloom::test
