#include <cmath>

#include "framework/io/tiff_file.h"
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
    std::function<void(TiffFile&)> more;
  };

  Image written(const std::vector<Page>& pages, const char* mode = "w") {
    std::optional<TiffFile> open(std::in_place, path, mode);
    TIFF* file = open->get();
    for (Page page : pages) {
      page.tags.insert({{TIFFTAG_IMAGEWIDTH, page.width},
                        {TIFFTAG_IMAGELENGTH, page.height},
                        {TIFFTAG_BITSPERSAMPLE, 8},
                        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}});
      std::ranges::for_each(page.tags, [&](const auto& tag) { TIFFSetField(file, tag.first, tag.second); });
      if (page.more) {
        page.more(*open);
      }
      const bool tiled = TIFFIsTiled(file) != 0;
      const Index size = tiled ? TIFFTileSize(file) : TIFFStripSize(file);
      for (Index block = 0; block * size < std::ssize(page.bytes); ++block) {
        (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(file, block, &page.bytes[block * size], size);
      }
      TIFFWriteDirectory(file);
    }
    open.reset();
    return loadImage(path);
  }

  /// Pages of one pixel, which count from 0.
  Image described(const std::string& description, int count) {
    std::vector<Page> pages;
    pages.reserve(count);
    for (std::uint8_t value = 0; std::cmp_less(value, count); ++value) {
      pages.push_back({.width = 1, .height = 1, .bytes = {value}});
    }
    pages.front().more = [&](TiffFile& file) {
      file.setText(TIFFTAG_IMAGEDESCRIPTION, description);
      TIFFSetField(file.get(), TIFFTAG_XRESOLUTION, 2.0);
      TIFFSetField(file.get(), TIFFTAG_YRESOLUTION, 4.0);
    };
    return written(pages, "w8");
  }

  static constexpr std::uint32_t tiePointsTag = 33922;

  /// With the value 5 for no data.
  Image onMap(const std::vector<double>& ties, const std::vector<double>& scale, std::uint16_t rasterType = 1) {
    return written({{.more = [&](TiffFile& file) {
      file.setArray(tiePointsTag, TIFF_DOUBLE, ties);
      file.setArray(33550, TIFF_DOUBLE, scale);
      file.setArray<std::uint16_t>(34735, TIFF_SHORT,
                                   {1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, rasterType, 3072, 0, 1, system});
      file.setText(TIFFTAG_GDAL_NODATA, "5");
    }}});
  }

  [[nodiscard]] std::vector<double> tiesAfter(const std::string& arguments) const {
    EXPECT_EQ(shell(folder.path(), "voxloom --quiet --force " + arguments).error, "");
    return TiffFile(folder / "b.tif", "r").array<double>(tiePointsTag, TIFF_DOUBLE);
  }

  TemporaryFolder folder;
  fs::path path = folder / "a.tif";
  std::uint16_t system = 32633;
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

TEST_F(Tiff, ImageJAndOmeSayWhatThePagesAre) {
  const Image imageJ = described(
      "ImageJ=1.54f\nimages=12\nchannels=2\nslices=3\nframes=2\nunit=\\u00B5m\nspacing=2.5\nfinterval=7\n", 12);
  EXPECT_EQ(imageJ.info().sizeText(), "1 x 1 x 3 x 2");
  EXPECT_THAT(valuesOf(imageJ), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_EQ(imageJ.info().geometry, (Geometry{.spacing = {0.5, 0.25, 2.5}, .unit = "um", .volumeSpacing = 7}));

  const std::string ome = R"(<OME><Image><Pixels DimensionOrder='XYZTC' SizeC="2" SizeZ="3" SizeT="2"
      PhysicalSizeX="0.2" PhysicalSizeY="0.3" PhysicalSizeZ="1500" PhysicalSizeZUnit="nm"></Pixels></Image></OME>)";
  const Image other = described(ome, 12);
  EXPECT_THAT(valuesOf(other), ElementsAre(0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11));
  EXPECT_EQ(other.info().geometry, (Geometry{.spacing = {0.2, 0.3, 1.5}, .unit = "um"}));
  EXPECT_ERROR(described(ome, 6), "counts 12 planes, but it has 6");
  for (const char* name : {"b.tif", "b.ome.tif"}) {
    EXPECT_EQ(save(imageJ, folder / name), "");
    EXPECT_TRUE(sameBytes(loadImage(folder / name), imageJ));
    EXPECT_EQ(loadImage(folder / name).info().size, imageJ.info().size);
    EXPECT_EQ(loadImage(folder / name).info().geometry, imageJ.info().geometry);
  }
  for (const char* description : {"ImageJ=1.54f\nunit=inch\n", "a scan"}) {
    EXPECT_EQ(described(description, 2).info().geometry, Geometry()) << "print resolution is not spacing";
  }
}

TEST_F(Tiff, EveryTypeComesBack) {
  for (int type = 0; type <= static_cast<int>(PixelType::Float64); ++type) {
    const Image image =
        noise({.type = static_cast<PixelType>(type), .components = 2, .axes = 3, .size = {701, 500, 2, 1}});
    EXPECT_EQ(save(image, path), "");
    EXPECT_TRUE(sameBytes(loadImage(path), image)) << type;
  }
}

TEST_F(Tiff, AMapKeepsItsPlaceAndItsGapsThroughFilters) {
  EXPECT_THAT(onMap({1, 0, 0, 500030, 4000000, 0}, {30, 20, 0}, 2).info().geometry.origin,
              ElementsAre(500000, 4000000, 0));
  const Image map = onMap({1, 0, 0, 500030, 4000000, 0}, {30, 20, 0});
  EXPECT_THAT(map.info().geometry.worldOf({2, 1, 0}), ElementsAre(500075, 3999970, 0));
  EXPECT_EQ(map.info().geometry.unit, "m");
  EXPECT_EQ(largestDifference(valuesOf(map), {1, 2, 3, 4, NAN, 6}), 0);
  EXPECT_THAT(save(map, folder / "a.nrrd"), testing::HasSubstr("keeps no map projection"));

  EXPECT_THAT(tiesAfter("convert a.tif b.tif"), ElementsAre(0, 0, 0, 500000, 4000000, 0));
  EXPECT_EQ(TiffFile(folder / "b.tif", "r").text(TIFFTAG_GDAL_NODATA), "5");
  EXPECT_EQ(TiffFile(folder / "b.tif", "r").field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), 8);
  EXPECT_THAT(tiesAfter("image.crop --input a.tif --box 1,1,3,2 --output b.tif"),
              ElementsAre(0, 0, 0, 500030, 3999980, 0));
  EXPECT_EQ(TiffFile(folder / "b.tif", "r").array<std::uint16_t>(34735, TIFF_SHORT).back(), 32633);
  EXPECT_EQ(largestDifference(valuesOf(loadImage(folder / "b.tif")), {NAN, 6}), 0);
  std::ignore = tiesAfter("image.arithmetic --input a.tif --value 1 --output b.tif");
  EXPECT_EQ(largestDifference(valuesOf(loadImage(folder / "b.tif")), {2, 3, 4, 5, NAN, 7}), 0)
      << "a result of 5 is data";

  onMap({0, 0, 0, 10, 50, 0, 3, 2, 0, 11, 49, 7}, {});
  EXPECT_THAT(tiesAfter("image.crop --input a.tif --box 1,1,3,2 --output b.tif"),
              ElementsAre(-1, -1, 0, 10, 50, 0, 2, 1, 0, 11, 49, 7));
}

TEST_F(Tiff, WhatLiesOutsideAMapHasNoDataAndClassesAreNotBlended) {
  onMap({0, 0, 0, 500000, 4000000, 0}, {30, 20, 0});
  const auto after = [&](const std::string& arguments, const std::vector<double>& expected) {
    EXPECT_EQ(shell(folder.path(), "voxloom --force " + arguments + " --output b.tif").status, 0);
    EXPECT_EQ(largestDifference(valuesOf(loadImage(folder / "b.tif")), expected), 0) << arguments;
    return TiffFile(folder / "b.tif", "r").field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  };
  EXPECT_EQ(after("image.crop --input a.tif --box 0,0,2,1", {1, 2}), 8) << "with or without gaps, it keeps its type";
  EXPECT_EQ(after("image.cast --input a.tif --type float32", {1, 2, 3, 4, NAN, 6}), 32);
  EXPECT_EQ(after("image.crop --input a.tif --box 2,0,4,1 --pad", {3, NAN}), 8);
  after("image.shift --input a.tif --by=0.5,0", {NAN, 1.5, 2.5, NAN, NAN, NAN});
  save(imageOf({.type = PixelType::UInt8, .size = {3, 2, 1, 1}}, {0, 1, 1, 1, 1, 1}), folder / "mask.png");
  after("image.mask --input a.tif --mask mask.png", {NAN, 2, 3, 4, NAN, 6});
  fs::rename(path, folder / "classes.tif");
  onMap({0, 0, 0, 500020, 4000000, 0}, {30, 20, 0});
  after("image.resample --input classes.tif --reference a.tif", {2, 3, NAN, NAN, 6, NAN});
}

TEST_F(Tiff, MapsInDifferentSystemsAreNotLaidOverEachOther) {
  const Image west = onMap({0, 0, 0, 500000, 4000000, 0}, {30, 20, 0});
  fs::rename(path, folder / "west.tif");
  system = 32634;
  const Image east = onMap({0, 0, 0, 500000, 4000000, 0}, {30, 20, 0});
  EXPECT_THAT(gridMismatch(east.info(), west.info()),
              testing::Optional(testing::HasSubstr("EPSG:32634, not EPSG:32633")));
  EXPECT_THAT(shell(folder.path(), "voxloom image.resample --input west.tif --reference a.tif --output b.tif").error,
              testing::HasSubstr("not reprojected"));
  save(noise(east.info().withRegion({.size = {40, 40, 1}})), folder / "large.tif");
  shell(folder.path(), "voxloom contours.snake --image large.tif --box 9,9,30,30 --polygons p.geojson");
  EXPECT_THAT(contentsOf(folder / "p.geojson"), testing::HasSubstr("urn:ogc:def:crs:EPSG::32634"));
}

TEST_F(Tiff, AWorldFileAScaleTwelveBitsAndTifffilesAxesAreHeeded) {
  EXPECT_THAT(valuesOf(written(
                  {{.height = 1, .bytes = {0x12, 0x3f, 0xfe, 0x00, 0x10}, .tags = {{TIFFTAG_BITSPERSAMPLE, 12}}}})),
              ElementsAre(0x123, 0xffe, 1));
  const Image shaped = described(R"({"shape": [2, 3, 1, 1], "axes": "CZYX"})", 6);
  EXPECT_EQ(shaped.info().sizeText(), "1 x 1 x 3");
  EXPECT_THAT(valuesOf(shaped), ElementsAre(0, 3, 1, 4, 2, 5));
  folder.write("a.tfw", "30\r\n0\r\n0\r\n-20,5\r\n500015\r\n4000000\r\n");
  const Image map = written({{.more = [](TiffFile& file) {
    file.setText(TIFFTAG_GDAL_NODATA, "5");
    file.setText(TIFFTAG_GDAL_METADATA, R"(<GDALMetadata><Item name="OFFSET" sample="0" role="offset">-1</Item>
      <Item name="SCALE" sample="0" role="scale">0.5</Item></GDALMetadata>)");
  }}});
  EXPECT_THAT(map.info().geometry.worldOf({1, 1, 0}), ElementsAre(500045, 3999979.5, 0));
  EXPECT_EQ(largestDifference(valuesOf(map), {-0.5, 0, 0.5, 1, NAN, 2}), 0);
}

TEST_F(Tiff, TilesThatAMapLeavesOutHaveNoData) {
  const auto placed = [](TiffFile& file) {
    file.setArray<double>(tiePointsTag, TIFF_DOUBLE, {0, 0, 0, 10, 50, 0});
    file.setText(TIFFTAG_GDAL_NODATA, "5");
  };
  const std::vector<double> values = valuesOf(written({{.width = 17,
                                                        .height = 1,
                                                        .bytes = std::vector<std::uint8_t>(256, 7),
                                                        .tags = {{TIFFTAG_TILEWIDTH, 16}, {TIFFTAG_TILELENGTH, 16}},
                                                        .more = placed}}));
  EXPECT_EQ(largestDifference({values.at(15), values.at(16)}, {7, NAN}), 0);
}

TEST_F(Tiff, AnUnknownCodecAndALyingHeaderAreNamed) {
  written({{}});
  const auto withTag = [&](std::uint16_t tag, std::uint16_t value) {
    std::string bytes = contentsOf(path);
    const std::size_t entry =
        bytes.rfind(std::string{static_cast<char>(tag), static_cast<char>(tag >> 8), TIFF_SHORT, 0});
    return folder.write("b.tif",
                        bytes.replace(entry + 8, 2, {static_cast<char>(value), static_cast<char>(value >> 8)}));
  };
  EXPECT_ERROR(loadImage(withTag(TIFFTAG_COMPRESSION, 33005)), "33005 (JPEG 2000)");
  EXPECT_ERROR(loadImage(withTag(TIFFTAG_IMAGEWIDTH, 60000)), "cut short");
}

}  // namespace
}  // namespace voxloom::test
