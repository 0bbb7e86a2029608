#include <numeric>

#include "framework/data/sky.h"
#include "tests/plugins/fits_files.h"
#include "tests/plugins/lensing_support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

class Fits : public testing::Test {
 protected:
  void writeSky(const std::string& name, const std::string& cards) {
    std::vector<float> values(1200);
    std::iota(values.begin(), values.end(), 0);
    folder.write(name, fitsUnit("SIMPLE=T BITPIX=-32 " + cards, values));
  }

  std::string voxloom(const std::string& arguments) {
    return shell(folder.path(), "voxloom --quiet --force " + arguments).error;
  }

  void expectAt(const std::string& name, const Vector3<Index>& pixel, SkyPoint expected) {
    const ImageInfo info = loadImage(folder / name).info();
    ASSERT_TRUE(isOnSky(info)) << name;
    const SkyPoint found = info.chart->toSky(info.geometry.worldOf(pixel));
    EXPECT_NEAR(found.ra, expected.ra, 1e-9) << name;
    EXPECT_NEAR(found.dec, expected.dec, 1e-9) << name;
  }

  double keyword(const std::string& name, const std::string& key) {
    const std::string text = contentsOf(folder / name);
    return std::stod(text.substr(text.find(std::format("{:<8}=", key)) + 9, 30));
  }

  TemporaryFolder folder;
};

TEST_F(Fits, EveryTypeAndAnyGeometrySurvive) {
  const Geometry geometry{.spacing = {0.5, 2, 3},
                          .origin = {4, -5, 6},
                          .direction = {{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}},
                          .unit = "mm",
                          .volumeSpacing = 2.5,
                          .located = true};
  for (int type = 0; type < 10; ++type) {
    const Image image =
        imageOf({.type = static_cast<PixelType>(type), .axes = 4, .size = {2, 1, 2, 2}, .geometry = geometry},
                {-1e30, 1e30, 0.5, 1, -3, 100, type > 7 ? NAN : 0, type > 7 ? infinity : 0});
    const fs::path file = folder / std::format("a (1) [{}].{}", type, type % 2 == 0 ? "FITS" : "fits.gz");
    EXPECT_EQ(save(image, file), "");
    EXPECT_TRUE(sameBytes(loadImage(file), image)) << type;
    EXPECT_EQ(loadImage(file).info().geometry, geometry);
  }
  EXPECT_EQ(shell(folder.path(), "gzip -t *.gz").status, 0);
}

TEST_F(Fits, ExtensionsScalingBlanksAndCompressionAreRead) {
  const std::string extension = "XTENSION='IMAGE' BITPIX=16 NAXIS=2 NAXIS1=3 NAXIS2=1 PCOUNT=0 GCOUNT=1 ";
  folder.write(
      "a.fits",
      fitsUnit("SIMPLE=T BITPIX=8 NAXIS=0 EXTEND=T EXPTIME=7", std::vector<char>()) +
          fitsUnit(extension + "EXTNAME='SCI' BSCALE=0.5 BZERO=10 BLANK=-9", std::vector<std::int16_t>{2, -9, 4}) +
          fitsUnit(extension + "EXTNAME='DQ' BZERO=32768", std::vector<std::int16_t>{-32768, 0, 32767}));
  ASSERT_EQ(shell(folder.path(), "fpack a.fits").status, 0);
  for (const std::string name : {"a.fits", "a.fits.fz"}) {
    EXPECT_EQ(largestDifference(valuesOf(loadImage(folder / name)), {11, NAN, 12}), 0) << name;
    for (const char* part : {"[dq]", "[2]", "[DQ, 1]"}) {
      EXPECT_THAT(valuesOf(loadImage(folder / (name + part))), testing::ElementsAre(0, 32768, 65535)) << name << part;
    }
  }
  voxloom("convert a.fits one.fits");
  EXPECT_EQ(keyword("one.fits", "EXPTIME"), 7);
  EXPECT_THAT(voxloom("info a.fits"), HasSubstr("1 (SCI), 2 (DQ)"));
  EXPECT_ERROR(load(folder / "a.fits[WHT]"), "no image 'WHT'");
}

TEST_F(Fits, AFileThatIsCutShortOrClaimsTooMuchIsAnError) {
  writeSky("a.fits", turnedSky);
  for (const std::size_t length : {0, 100, 2880, 5000, 7000}) {
    EXPECT_ERROR(load(folder.write("cut.fits", contentsOf(folder / "a.fits").substr(0, length))), "cut short")
        << length;
  }
  writeSky("huge.fits", "NAXIS=2 NAXIS1=900000 NAXIS2=900000");
  EXPECT_ERROR(load(folder / "huge.fits"), "cut short");
}

// The positions are astropy's.
TEST_F(Fits, TheSkyStaysInPlaceThroughFilters) {
  const SkyPoint plain{110.8214374513, -73.4434298253};
  const std::string terms = " A_ORDER=2 B_ORDER=2 A_2_0=1E-3 B_1_1=-2E-3";
  writeSky("drizzled.fits", turnedSky + terms + " EXPTIME=12.5");
  expectAt("drizzled.fits", {39, 25, 0}, plain);
  EXPECT_EQ(voxloom("image.crop --input drizzled.fits --box 9,5,40,30 --output crop.fits"), "");
  EXPECT_EQ(voxloom("image.decimate --input crop.fits --factor 3,2 --output few.fits"), "");
  expectAt("few.fits", {10, 10, 0}, plain);
  EXPECT_EQ(keyword("few.fits", "EXPTIME"), 12.5);

  std::string distorted = turnedSky + terms;
  for (std::size_t at = 0; (at = distorted.find("TAN'", at)) != std::string::npos;) {
    distorted.replace(at, 4, "TAN-SIP'");
  }
  writeSky("sip.fits", distorted);
  EXPECT_EQ(voxloom("image.crop --input sip.fits --box 9,5,40,30 --output crop.fits"), "");
  expectAt("crop.fits", {30, 20, 0}, {110.8208105786, -73.4435263237});
  EXPECT_THAT(voxloom("image.decimate --input sip.fits --factor 2 --output few.fits"), HasSubstr("SIP"));
  for (const std::string name : {"a.nii", "a.nrrd", "a.tif"}) {
    EXPECT_THAT(voxloom("convert sip.fits " + name), HasSubstr("no coordinates on the sky"));
  }
  EXPECT_EQ(skyText({110.826989, -0.454723}), "RA 07:23:18.477, Dec -00:27:17.00");
  EXPECT_EQ(skyText({359.9999999, 9.9999999}), "RA 00:00:00.000, Dec +10:00:00.00");
}

TEST_F(Fits, ScampsPolynomialIsApplied) {
  writeSky("a.fits", turnedSky + std::string(" PV1_0=1E-4 PV1_1=1.01 PV1_4=0.5 PV2_0=0. PV2_1=0.99 PV2_5=-0.7"));
  EXPECT_EQ(voxloom("image.crop --input a.fits --box 9,5,40,30 --output crop.fits"), "");
  expectAt("crop.fits", {30, 20, 0}, {110.8217131698, -73.4434843148});
}

TEST_F(Fits, OnlyImagesInOneFrameAreLaidOverEachOther) {
  const std::string galactic =
      "NAXIS=2 NAXIS1=40 NAXIS2=30 CTYPE1='GLON-TAN' CTYPE2='GLAT-TAN' CDELT1=-1E-4 CDELT2=1E-4 ";
  writeSky("a.fits", galactic + "CRVAL2=0.");
  writeSky("b.fits", galactic + "CRVAL2=2E-4");
  EXPECT_EQ(voxloom("image.resample --input a.fits --reference b.fits --output c.fits"), "");
  EXPECT_NEAR(valuesOf(loadImage(folder / "c.fits"))[45], 125, 1e-3);
  writeSky("icrs.fits", turnedSky);
  writeSky("old.fits", turnedSky + std::string(" EQUINOX=1950."));
  EXPECT_THAT(voxloom("image.resample --input a.fits --reference icrs.fits --output c.fits"),
              HasSubstr("GLON/GLAT, not ICRS"));
  EXPECT_THAT(voxloom("image.resample --input old.fits --reference icrs.fits --output c.fits"),
              HasSubstr("FK4 1950, not ICRS"));
}

TEST_F(Fits, AnImageCentredOnTheModelsReferenceIsStillATangentPlane) {
  Model model = *dataAs<Model>(mixedModel());
  model.reference = {110, -73};
  save(model, folder / "a.par");
  writeSky(
      "a.fits",
      "NAXIS=2 NAXIS1=40 NAXIS2=30 CTYPE1='RA---TAN' CTYPE2='DEC--TAN' CRVAL1=110. CRVAL2=-73. CRPIX1=1. CRPIX2=1. "
      "CDELT1=-4E-4 CDELT2=4E-4 BUNIT='Jy'");
  const ImageInfo info = loadImage(folder / "a.fits").info();
  const SkyPoint corner = info.chart->toSky(info.geometry.worldOf({39, 29, 0}));
  folder.write("point.csv", std::format("ra,dec\n{},{}\n", corner.ra, corner.dec));
  const std::string lens = " --model a.par --z-source 2 ";
  EXPECT_EQ(voxloom("lensing.maps" + lens + "--grid a.fits --deflection-x map.fits"), "");
  EXPECT_EQ(voxloom("lensing.evaluate" + lens + "--points point.csv --values values.csv"), "");
  EXPECT_NEAR(valuesOf(loadImage(folder / "map.fits")).back(),
              dataAs<Table>(load(folder / "values.csv"))->numbers("alpha_x")[0], 2e-4);
  EXPECT_EQ(voxloom("lensing.delens" + lens + "--image a.fits --size 20 --source source.fits"), "");
  EXPECT_THAT(contentsOf(folder / "source.fits"), HasSubstr("BUNIT   = 'Jy"));
}

TEST_F(Fits, LensMapsHaveLenstoolsHeaderOrThatOfTheirGrid) {
  Model model = *dataAs<Model>(mixedModel());
  model.reference = {110.827, -73.4547};
  save(model, folder / "a.par");
  const std::string maps = "lensing.maps --model a.par --z-source 2 --precision double --tolerance 1e-6 ";
  EXPECT_EQ(voxloom(maps + "--field -60,40,-20,30 --size 201,51 --deflection-x own.fits"), "");
  for (const auto& [key, value] : {std::pair{"CRPIX1", 121.0},
                                   {"CRPIX2", 21},
                                   {"CDELT1", -0.5 / 3600},
                                   {"CDELT2", 1.0 / 3600},
                                   {"CRVAL2", -73.4547},
                                   {"ZSOURCE", 2}}) {
    EXPECT_NEAR(keyword("own.fits", key), value, 1e-12) << key;
  }
  EXPECT_EQ(voxloom(maps + "--grid own.fits --deflection-x again.fits"), "");
  EXPECT_LT(largestDifference(valuesOf(loadImage(folder / "own.fits")), valuesOf(loadImage(folder / "again.fits"))),
            1e-8);

  writeSky("sky.fits", turnedSky);
  folder.write("point.csv", "ra,dec\n110.8214374513,-73.4434298253\n");
  EXPECT_EQ(voxloom(maps + "--grid sky.fits --deflection-x on-sky.fits"), "");
  EXPECT_EQ(voxloom("lensing.evaluate --model a.par --z-source 2 --points point.csv --values values.csv"), "");
  const double expected = dataAs<Table>(load(folder / "values.csv"))->numbers("alpha_x")[0];
  EXPECT_NEAR(valuesOf(loadImage(folder / "on-sky.fits"))[25 * 40 + 39], expected, 1e-5);
  expectAt("on-sky.fits", {39, 25, 0}, {110.8214374513, -73.4434298253});
  EXPECT_EQ(voxloom(maps + "--field -30,30,20,60 --step 0.1 --deflection-x fine.fits"), "");
  EXPECT_EQ(voxloom("image.resample --input fine.fits --reference sky.fits --output resampled.fits"), "");
  EXPECT_NEAR(valuesOf(loadImage(folder / "resampled.fits"))[25 * 40 + 39], expected, 0.02);

  EXPECT_EQ(shell(folder.path(), "fitsverify -q own.fits on-sky.fits").status, 0);
  save(*mixedModel(), folder / "elsewhere.par");
  EXPECT_THAT(voxloom("lensing.maps --model elsewhere.par --z-source 2 --grid sky.fits --mass m.fits"),
              HasSubstr("degrees away"));
}

TEST_F(Fits, TablesBecomeDs9Regions) {
  const Numbers ra{1, 2, 2, 1, 5, 6};
  const Numbers dec{0, 0, 1, 0, 5, 6};
  save(Table({{"object", Numbers{1, 1, 1, 1, 2, 2}}, {"ra", ra}, {"dec", dec}}, Table::Shape::Lines), folder / "a.reg");
  EXPECT_THAT(
      contentsOf(folder / "a.reg"),
      testing::EndsWith("\nfk5\npolygon(1.000000000,0.000000000,2.000000000,0.000000000,2.000000000,1.000000000)\n"
                        "line(5.000000000,5.000000000,6.000000000,6.000000000)\n"));
  save(Table({{"id", Table::Texts{"a};\nbox"}}, {"x", Numbers{0}}, {"y", Numbers{4}}}), folder / "b.reg");
  EXPECT_THAT(contentsOf(folder / "b.reg"),
              testing::EndsWith("\nimage\npoint(1.000000000,5.000000000) # point=circle text={a___box}\n"));
}

}  // namespace
}  // namespace voxloom::test
