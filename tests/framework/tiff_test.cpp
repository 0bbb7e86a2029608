#include <tiffio.h>

#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;

class Tiff : public testing::Test {
 protected:
  struct Page {
    int width = 3;
    int height = 2;
    std::vector<std::uint8_t> bytes{1, 2, 3, 4, 5, 6};
    /// In place of those of an 8-bit grey page.
    std::map<int, int> tags;
  };

  Image written(const std::vector<Page>& pages) {
    TIFF* file = TIFFOpen(path.c_str(), "w");
    for (Page page : pages) {
      page.tags.insert({{TIFFTAG_IMAGEWIDTH, page.width},
                        {TIFFTAG_IMAGELENGTH, page.height},
                        {TIFFTAG_BITSPERSAMPLE, 8},
                        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}});
      std::ranges::for_each(page.tags, [&](const auto& tag) { TIFFSetField(file, tag.first, tag.second); });
      const bool tiled = TIFFIsTiled(file) != 0;
      const Index size = tiled ? TIFFTileSize(file) : TIFFStripSize(file);
      for (Index block = 0; block * size < std::ssize(page.bytes); ++block) {
        (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(file, block, &page.bytes[block * size], size);
      }
      TIFFWriteDirectory(file);
    }
    TIFFClose(file);
    return loadImage(path);
  }

  TemporaryFolder folder;
  fs::path path = folder / "a.tif";
};

TEST_F(Tiff, EveryOrientationComesUpright) {
  const std::vector<std::vector<double>> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                                 {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                                 {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const Image image = written({{.tags = {{TIFFTAG_ORIENTATION, orientation}}}});
    EXPECT_EQ(valuesOf(image), upright[orientation - 1]) << orientation;
    EXPECT_EQ(image.info().size[0], orientation <= 4 ? 3 : 2);
  }
}

TEST_F(Tiff, BitsPlanesAndTilesAreUnpacked) {
  EXPECT_THAT(valuesOf(written({{.bytes = {0b1010'0000, 0b0110'0000}, .tags = {{TIFFTAG_BITSPERSAMPLE, 1}}}})),
              ElementsAre(255, 0, 255, 0, 255, 255));
  EXPECT_THAT(valuesOf(written({{.height = 1, .tags = {{TIFFTAG_SAMPLESPERPIXEL, 2}}}})),
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(
      valuesOf(written(
          {{.height = 1, .tags = {{TIFFTAG_SAMPLESPERPIXEL, 2}, {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}}}})),
      ElementsAre(1, 4, 2, 5, 3, 6));
  std::vector<std::uint8_t> tiles(512, 7);
  tiles[256 + 16] = 9;
  const std::vector<double> values =
      valuesOf(written({{.width = 18, .bytes = tiles, .tags = {{TIFFTAG_TILEWIDTH, 16}, {TIFFTAG_TILELENGTH, 16}}}}));
  EXPECT_EQ(std::ranges::find(values, 9) - values.begin(), 18 + 16);
}

TEST_F(Tiff, PagesMustBeAlikeAndAllThere) {
  EXPECT_ERROR(written({{}, {.width = 2, .height = 3}}), "its page 2 differs");
  const Page thumbnail{.width = 1, .height = 1, .bytes = {0}, .tags = {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}}};
  EXPECT_EQ(written({{}, thumbnail, {}, {}}).info().sizeText(), "3 x 2 x 3");
  const std::string whole = contentsOf(path);
  for (std::size_t length = 1; length < whole.size() - 4; length += 7) {
    EXPECT_ERROR(loadImage(folder.write("cut.tif", whole.substr(0, length))), "cut short") << length;
  }
}

}  // namespace
}  // namespace voxloom::test
