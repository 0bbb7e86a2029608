#include <limits>

#include "framework/data/image_ops.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;

using ImageOps = DeviceTest;
ON_EACH_DEVICE(ImageOps);

TEST_P(ImageOps, ConvertingToIntegersRoundsAndSaturates) {
  const Image reals = imageOf({.size = {7, 1, 1, 1}}, {-1e30, -1.6, 0.4, 2.6, 300, infinity, NAN});
  EXPECT_THAT(valuesOf(converted(executor(), reals, PixelType::UInt8)), ElementsAre(0, 0, 0, 3, 255, 255, 0));
  EXPECT_THAT(valuesOf(converted(executor(), reals, PixelType::Int32)),
              ElementsAre(-0x1p31, -2, 0, 3, 300, 0x1p31 - 1, 0));
  const Image wholes = imageOf({.type = PixelType::Int32, .size = {3, 1, 1, 1}}, {-5, 7, 70000});
  EXPECT_THAT(valuesOf(converted(executor(), wholes, PixelType::UInt16)), ElementsAre(0, 7, 65535));
}

TEST_P(ImageOps, AMaskIsWhatLiesAboveZero) {
  EXPECT_THAT(valuesOf(asMask(executor(), imageOf({.size = {4, 1, 1, 1}}, {-1, 0, 0.004, NAN}))),
              ElementsAre(0, 0, 255, 0));
}

TEST_P(ImageOps, CropsKeepComponentsVolumesAndIndices) {
  const Image whole = noise({.components = 2, .axes = 4, .size = {5, 4, 3, 2}, .start = {10, 20, 30}});
  const Image part = cropped(executor(), whole, {.start = {11, 22, 31}, .size = {3, 2, 2}});
  EXPECT_EQ(part.info().start, (Vector3<Index>{11, 22, 31}));
  EXPECT_EQ(valuesOf(part).front(), valuesOf(whole)[((1 * 4 + 2) * 5 + 1) * 2UL]);
  EXPECT_EQ(valuesOf(part).back(), valuesOf(whole)[(((3 + 2) * 4 + 3) * 5 + 3) * 2 + 1]);
  EXPECT_ERROR(cropped(executor(), whole, {.start = {9, 20, 30}, .size = {1, 1, 1}}), "outside");
}

TEST_P(ImageOps, VolumesBecomeComponentsAndBack) {
  const Image planar = imageOf({.axes = 4, .size = {2, 1, 1, 3}}, {1, 2, 3, 4, 5, 6});
  const Image interleaved = volumesAsComponents(executor(), planar);
  EXPECT_THAT(valuesOf(interleaved), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_TRUE(sameBytes(componentsAsVolumes(executor(), interleaved), planar));
}

TEST_P(ImageOps, TheRangeLeavesOutWhatIsNotFinite) {
  const ValueRange range = finiteRange(executor(), imageOf({.size = {5, 1, 1, 1}}, {NAN, 4, -infinity, -2, infinity}));
  EXPECT_EQ(range.lowest, -2);
  EXPECT_EQ(range.highest, 4);
}

TEST(Residency, ReadingKeepsOtherCopiesAndWritingDropsThem) {
  REQUIRE_GPU();
  Image image = imageOf({.size = {2, 1, 1, 1}}, {1, 2});
  std::ignore = image.read(Executor::cuda());
  EXPECT_TRUE(image.isOn(Device::cpu()) && image.isOn(Device::cuda()));
  image.writeOnHost<float>()[0] = 5;
  EXPECT_FALSE(image.isOn(Device::cuda()));
  Executor::cuda().zeroBytes(image.write<float>(Executor::cuda()) + 1, sizeof(float));
  EXPECT_FALSE(image.isOn(Device::cpu()));
  EXPECT_THAT(valuesOf(image), ElementsAre(5, 0));
}

TEST(Image, MisuseIsAnError) {
  const ImageInfo info{.size = {2, 2, 1, 1}};
  EXPECT_ERROR(std::ignore = Image(info).readOnHost(), "before its pixels were written");
  EXPECT_ERROR(std::ignore = noise(info).readOnHost<double>(), "float32 was used as float64");
}

TEST(Grid, RoundingIsTheSameSpaceAndHalfAVoxelIsNot) {
  const ImageInfo image{.axes = 3, .size = {90, 90, 60, 1}, .geometry = {.spacing = {2, 2, 2}, .located = true}};
  ImageInfo mask = image;
  mask.geometry.origin[0] = 2e-5;
  EXPECT_EQ(gridMismatch(mask, image), std::nullopt);
  mask.geometry.origin[0] = 1;
  EXPECT_THAT(gridMismatch(mask, image), testing::Optional(testing::HasSubstr("origin differs, by 0.5 voxels")));
  mask.geometry = image.geometry;
  mask.geometry.direction[0][0] = -1;
  EXPECT_THAT(gridMismatch(mask, image), testing::Optional(testing::HasSubstr("orientation")));
  mask.geometry.located = false;
  EXPECT_EQ(gridMismatch(mask, image), std::nullopt);
}

}  // namespace
}  // namespace voxloom::test
