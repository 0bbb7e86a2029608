#include <format>

#include "framework/host.h"
#include "framework/io/files.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Dicom : public testing::Test {
 protected:
  /// Two by one pixels of CT, in the coronal plane.
  struct Slice {
    double y = 0;
    std::uint16_t value = 0;
    int instance = 1;
    int series = 3;
    std::string slope = "1";
    double x = -5;
    std::string photometric = "MONOCHROME2";
    bool isSigned = false;
  };

  /// Explicit VR, little endian (PS3.5, 7.1).
  void write(const std::string& name, const Slice& slice) const {
    const auto word = [](std::size_t value) {
      return std::string{static_cast<char>(value), static_cast<char>(value >> 8)};
    };
    const auto element = [&](int group, int number, const std::string& kind, std::string value) {
      value.append(value.size() % 2, kind == "UI" ? '\0' : ' ');
      const bool isLong = kind == "OW";
      return word(group) + word(number) + kind + (isLong ? word(0) : "") + word(value.size()) +
             (isLong ? word(0) : "") + value;
    };
    const std::string ct = "1.2.840.10008.5.1.4.1.1.2";
    const std::string meta =
        element(2, 2, "UI", ct) + element(2, 3, "UI", "1.2.3") + element(2, 0x10, "UI", "1.2.840.10008.1.2.1");
    fs::create_directories(folder / "s");
    folder.write(
        "s/" + name,
        std::string(128, 0) + "DICM" + element(2, 0, "UL", word(meta.size()) + word(0)) + meta +
            element(8, 0x16, "UI", ct) + element(8, 0x18, "UI", "1.2.3") + element(8, 0x60, "CS", "CT") +
            element(0x10, 0x10, "PN", "Doe^Jane") + element(0x20, 0xe, "UI", std::format("1.2.{}", slice.series)) +
            element(0x20, 0x11, "IS", std::to_string(slice.series)) +
            element(0x20, 0x13, "IS", std::to_string(slice.instance)) +
            element(0x20, 0x32, "DS", std::format("{}\\{}\\7", slice.x, slice.y)) +
            element(0x20, 0x37, "DS", R"(1\0\0\0\0\-1)") + element(0x28, 2, "US", word(1)) +
            element(0x28, 4, "CS", slice.photometric) + element(0x28, 0x10, "US", word(1)) +
            element(0x28, 0x11, "US", word(2)) + element(0x28, 0x30, "DS", R"(0.8\0.5)") +
            element(0x28, 0x100, "US", word(16)) + element(0x28, 0x101, "US", word(slice.isSigned ? 16 : 12)) +
            element(0x28, 0x102, "US", word(slice.isSigned ? 15 : 11)) +
            element(0x28, 0x103, "US", word(slice.isSigned ? 1 : 0)) + element(0x28, 0x1052, "DS", "-1000") +
            element(0x28, 0x1053, "DS", slice.slope) + element(0x7fe0, 0x10, "OW", word(slice.value) + word(0)));
  }

  Image read(const std::string& name = "s") {
    return *dataAs<Image>(
        readData(defaultRegistry(), folder / name, anyType, [&](const std::string& text) { warnings += text; }));
  }

  /// The first pixel of each slice.
  static std::vector<double> firstsOf(const Image& image) {
    std::vector<double> firsts;
    for (std::size_t i = 0; const double value : valuesOf(image)) {
      firsts.insert(firsts.end(), i++ % 2 == 0 ? 1 : 0, value + 1000);
    }
    return firsts;
  }

  TemporaryFolder folder;
  std::string warnings;
};

TEST_F(Dicom, ASeriesIsStackedByPlaceWhateverItsNamesAndNumbers) {
  write("IM1", {.y = 15, .value = 30, .instance = 1});
  write("IM2", {.y = 10, .value = 10, .instance = 3});
  write("IM3", {.y = 12.5, .value = 41, .instance = 2, .slope = "0.5"});
  folder.write("s/notes.txt", "text");
  const Image image = read();
  EXPECT_THAT(firstsOf(image), ElementsAre(10, 20.5, 30));
  EXPECT_THAT(image.info().geometry.worldOf({1, 1, 2}), ElementsAre(-4.5, 15, 6.2));
  EXPECT_THAT(warnings, HasSubstr("1 file(s) hold no DICOM image"));
  EXPECT_THAT(firstsOf(read("s/IM1")), ElementsAre(30));
  save(image, folder / "a.nrrd");
  EXPECT_THAT(contentsOf(folder / "a.nrrd"), testing::Not(HasSubstr("Doe")));
}

TEST_F(Dicom, AGapIsReportedAndNoSliceMoves) {
  for (const std::uint16_t y : {0, 1, 3, 4}) {
    write(std::format("{}.DCM", y), {.y = 1.0 * y, .value = static_cast<std::uint16_t>(10 * y * y)});
  }
  const Image image = read();
  EXPECT_THAT(warnings, HasSubstr("a gap of 2 mm after 1 mm"));
  EXPECT_THAT(firstsOf(image), ElementsAre(0, 10, 50, 90, 160));
  EXPECT_EQ(image.info().geometry.spacing[2], 1);
}

TEST_F(Dicom, RepeatsAreVolumesAndOneOfSeveralSeriesIsNamed) {
  for (std::uint16_t instance = 1; instance <= 4; ++instance) {
    write(std::to_string(5 - instance), {.y = 2.0 * ((instance - 1) % 2), .value = instance, .instance = instance});
  }
  write("scout", {.value = 9, .series = 1});
  EXPECT_ERROR(read(), "1 (1 files), 3 (4 files)");
  EXPECT_EQ(read("s[3]").info().sizeText(), "2 x 1 x 2 x 2");
  EXPECT_THAT(firstsOf(read("s[3]")), ElementsAre(1, 2, 3, 4));
  fs::remove(folder / "s/1");
  EXPECT_ERROR(read("s[3]"), "files are missing or doubled");
}

TEST_F(Dicom, HowItIsShownDoesNotChangeItsValues) {
  for (const bool isSigned : {false, true}) {
    write("a.dcm", {.value = 700, .slope = "2", .photometric = "MONOCHROME1", .isSigned = isSigned});
    EXPECT_THAT(valuesOf(read("s/a.dcm")), ElementsAre(400, -1000));
  }
}

TEST_F(Dicom, CopiesAreLeftOutAndASliceToOneSideIsRefused) {
  for (const int y : {0, 1, 2}) {
    write(std::format("{}", y), {.y = 1.0 * y});
    write(std::format("{} (copy)", y), {.y = 1.0 * y});
  }
  EXPECT_EQ(read().info().sizeText(), "2 x 1 x 3");
  EXPECT_THAT(warnings, HasSubstr("3 file(s) are copies"));
  fs::remove(folder / "s/1 (copy)");
  write("1", {.y = 1, .x = 15});
  EXPECT_ERROR(read(), "lies 20 mm to the side");
}

TEST_F(Dicom, AFileCutShortIsAnError) {
  write("a.dcm", {.value = 7});
  const std::string whole = contentsOf(folder / "s/a.dcm");
  for (std::size_t length = 0; length < whole.size(); length += length + 30 < whole.size() ? 7 : 1) {
    folder.write("cut.dcm", whole.substr(0, length));
    EXPECT_ERROR(read("cut.dcm"), "cut.dcm") << length;
  }
}

}  // namespace
}  // namespace voxloom::test
