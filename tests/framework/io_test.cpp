#include <nifti1_io.h>
#include <zlib.h>

#include <clocale>
#include <cstring>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "framework/host.h"
#include "framework/io/files.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Oblique and left-handed.
ImageInfo obliqueVolume() {
  return {.axes = 3,
          .size = {7, 5, 3, 1},
          .geometry = {.spacing = {0.5, 1.25, 3},
                       .origin = {10, -20, 30},
                       .direction = {{{0.6, 0.8, 0}, {0.8, -0.6, 0}, {0, 0, 1}}},
                       .unit = "mm",
                       .located = true}};
}

class Files : public testing::Test {
 protected:
  /// A NIfTI file of the image, with its header and bytes changed.
  fs::path editedNifti(const Image& image, const std::function<void(nifti_1_header&, std::string&)>& edit) {
    save(image, folder / "plain.nii");
    std::string bytes = contentsOf(folder / "plain.nii");
    nifti_1_header header{};
    std::memcpy(&header, bytes.data(), sizeof header);
    edit(header, bytes);
    std::memcpy(bytes.data(), &header, sizeof header);
    return folder.write("edited.nii", bytes);
  }

  static std::string warningsOnReading(const fs::path& file) {
    std::string warnings;
    readData(defaultRegistry(), file, anyType, [&](const std::string& warning) { warnings += warning; });
    return warnings;
  }

  TemporaryFolder folder;
};

TEST_F(Files, ScientificFormatsKeepValuesAndGeometry) {
  for (const char* name : {"a.nii", "a.nii.gz", "A.NII.GZ", "a.nrrd", "a.nhdr", "a.mha", "b.mhd", "Größe.NRRD", "c.MHA",
                           "d.Mhd", "e.NHDR"}) {
    for (const PixelType type : {PixelType::UInt8, PixelType::Int8, PixelType::Int16, PixelType::UInt32,
                                 PixelType::Int64, PixelType::Float64}) {
      for (const auto& [components, volumes] : {std::pair{1, 1}, {1, 4}, {3, 1}, {2, 3}}) {
        SCOPED_TRACE(testing::Message() << name << " " << nameOf(type) << " " << components << " " << volumes);
        ImageInfo info = obliqueVolume().map(type, volumes);
        info.components = components;
        const Image image = noise(info);
        EXPECT_EQ(save(image, folder / name), "");
        const Image back = loadImage(folder / name);
        ASSERT_TRUE(sameBytes(back, image));
        ASSERT_TRUE(back.info().geometry.located);
        ASSERT_EQ(gridMismatch(back.info(), info), std::nullopt);
      }
    }
  }
}

TEST_F(Files, NanAndInfinitySurvive) {
  const Image image = imageOf({.size = {2, 2, 1, 1}}, {NAN, infinity, -infinity, 1});
  for (const char* name : {"a.nii.gz", "a.nrrd", "a.mha", "a.tif", "a.vtk", "a.mrc", "a.npy"}) {
    save(image, folder / name);
    EXPECT_EQ(largestDifference(valuesOf(loadImage(folder / name)), valuesOf(image)), 0) << name;
  }
}

TEST_F(Files, AFileCutShortIsAnError) {
  for (const char* name :
       {"a.nii", "a.nii.gz", "a.nrrd", "a.mha", "a.png", "a.tif", "a.jpg", "a.bmp", "a.vtk", "a.mrc", "a.npy"}) {
    save(noise({.type = PixelType::UInt8, .size = {200, 200, 1, 1}}), folder / name);
    fs::resize_file(folder / name, fs::file_size(folder / name) * 2 / 3);
    EXPECT_ERROR(load(folder / name), name) << name;
    fs::resize_file(folder / name, 0);
    EXPECT_ERROR(load(folder / name), name) << name;
  }
}

TEST_F(Files, DamagedCompressedDataAreAnError) {
  save(noise(obliqueVolume()), folder / "a.nii.gz");
  std::string bytes = contentsOf(folder / "a.nii.gz");
  bytes[bytes.size() - 6] ^= 1;  // in the checksum
  EXPECT_ERROR(load(folder.write("a.nii.gz", bytes)), "damaged");
}

TEST_F(Files, AHeaderThatClaimsTerabytesIsRefused) {
  const auto inflate = [](nifti_1_header& header, std::string&) {
    header.dim[1] = header.dim[2] = header.dim[3] = 30000;
  };
  EXPECT_ERROR(load(editedNifti(noise(obliqueVolume()), inflate)), "cut short");
}

TEST_F(Files, PlainZlibReadsOurGzipAsOneStreamAndWeReadItsMembers) {
  const Image image = noise({.axes = 3, .size = {200, 200, 21, 1}});
  save(image, folder / "a.nii");
  save(image, folder / "a.nii.gz");
  const std::string plain = contentsOf(folder / "a.nii");
  std::string compressed = contentsOf(folder / "a.nii.gz");
  std::string inflated(plain.size(), 0);
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  stream.next_out = reinterpret_cast<Bytef*>(inflated.data());
  stream.avail_out = inflated.size();
  ASSERT_EQ(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  inflateEnd(&stream);
  EXPECT_TRUE(inflated == plain);

  ASSERT_EQ(shell(folder.path(), "{ head -c 1001 a.nii | gzip; tail -c +1002 a.nii | gzip; } >members.nii.gz").status,
            0);
  EXPECT_TRUE(sameBytes(loadImage(folder / "members.nii.gz"), image));
}

TEST_F(Files, NiftiScalingAndByteOrderAreApplied) {
  const Image image = imageOf({.type = PixelType::Int16, .size = {2, 1, 1, 1}}, {258, -3});
  const fs::path file = editedNifti(image, [](nifti_1_header& header, std::string& bytes) {
    header.scl_slope = 0.5;
    header.scl_inter = 1;
    swap_nifti_header(&header, 1);
    nifti_swap_2bytes(2, &bytes[352]);
  });
  EXPECT_THAT(valuesOf(loadImage(file)), ElementsAre(130, -0.5));
}

TEST_F(Files, ANiftiPairReadsByEitherName) {
  const Image image = noise(obliqueVolume());
  const std::string bytes = contentsOf(editedNifti(image, [](nifti_1_header& header, std::string&) {
    header.magic[1] = 'i';
    header.vox_offset = 0;
  }));
  EXPECT_ERROR(load(folder.write("pair.hdr", bytes.substr(0, 348))), "pair.img, is missing");
  EXPECT_TRUE(sameBytes(loadImage(folder.write("pair.img", bytes.substr(352))), image));
  EXPECT_TRUE(sameBytes(loadImage(folder / "pair.hdr"), image));
}

TEST_F(Files, OddNiftiGeometryOpensWithAWarning) {
  const Image image = noise(obliqueVolume());
  EXPECT_EQ(warningsOnReading(editedNifti(image, [](nifti_1_header&, std::string&) {})), "");
  EXPECT_THAT(
      warningsOnReading(editedNifti(image, [](nifti_1_header& header, std::string&) { header.srow_x[2] += 0.003F; })),
      HasSubstr("sheared"));
  EXPECT_THAT(
      warningsOnReading(editedNifti(image, [](nifti_1_header& header, std::string&) { header.qoffset_x += 5; })),
      HasSubstr("disagree"));
  const Image byQform =
      loadImage(editedNifti(image, [](nifti_1_header& header, std::string&) { header.sform_code = 0; }));
  EXPECT_EQ(gridMismatch(byQform.info(), image.info()), std::nullopt);
}

TEST_F(Files, AMapKeepsItsSourcesQformAndSformButNotItsDescription) {
  const fs::path source = editedNifti(noise(obliqueVolume()), [](nifti_1_header& header, std::string&) {
    header.qoffset_x += 0.125F;
    header.sform_code = NIFTI_XFORM_MNI_152;
    std::ranges::copy("Doe, Jane", std::begin(header.descrip));
  });
  save(noise(loadImage(source).info().map(PixelType::UInt8, 3)), folder / "map.nii");
  const auto forms = [](const fs::path& file) { return contentsOf(file).substr(252, 76); };
  EXPECT_EQ(forms(folder / "map.nii"), forms(source));
  EXPECT_THAT(contentsOf(folder / "map.nii"), testing::Not(HasSubstr("Doe")));
}

TEST_F(Files, PicturesKeepWholeNumbersAndHavePixelsOfOne) {
  for (const char* name : {"a.png", "a.tif", "a.bmp"}) {
    for (const int components : {1, 3}) {
      const Image image = noise({.type = PixelType::UInt8, .components = components, .size = {9, 4, 1, 1}});
      EXPECT_EQ(save(image, folder / name), "");
      EXPECT_TRUE(sameBytes(loadImage(folder / name), image)) << name << components;
      EXPECT_EQ(loadImage(folder / name).info().geometry, Geometry{});
    }
  }
}

TEST_F(Files, ALossySaveSaysWhatItLostAndNeverDropsSlices) {
  ImageInfo info{.size = {3, 1, 1, 1}};
  EXPECT_THAT(save(imageOf(info, {-1, 0.5, 1}), folder / "a.png"), HasSubstr("0 for -1 and 255 for 1"));
  EXPECT_THAT(valuesOf(loadImage(folder / "a.png")), ElementsAre(0, 191, 255));
  info.range = {0, 1};
  save(imageOf(info, {0.2, 0.4, 2}), folder / "a.png");
  EXPECT_THAT(valuesOf(loadImage(folder / "a.png")), ElementsAre(51, 102, 255));
  EXPECT_THAT(save(noise(obliqueVolume()), folder / "a.tif"), HasSubstr("keeps no origin or orientation"));
  EXPECT_THAT(save(noise(obliqueVolume()), folder / "a.npy"), HasSubstr("keeps no spacing"));
  EXPECT_ERROR(save(noise(obliqueVolume()), folder / "a.png"), "PNG cannot hold 7 x 5 x 3");
  EXPECT_ERROR(save(noise({.components = 2, .size = {3, 3, 1, 1}}), folder / "a.jpg"), "JPEG cannot hold");
  EXPECT_ERROR(save(noise({.size = {40000, 1, 1, 1}}), folder / "a.nii"), "at most 32767");
}

// NOLINTBEGIN(concurrency-mt-unsafe)
TEST_F(Files, NumbersAreTheSameUnderAGermanLocale) {
  folder.write("numbers", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  folder.write("letters",
               "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n");
  shell(folder.path(), "localedef -c -i ./numbers -f ./letters ./commas");
  const Image image = noise(
      {.axes = 3, .size = {4, 3, 2, 1}, .geometry = {.spacing = {2.5, 1250.5, 0.25}, .unit = "mm", .located = true}});
  for (const std::string ending : {".nrrd", ".mha", ".vtk", ".tif", ".ome.tif", ".fits"}) {
    save(image, folder / ("plain" + ending));
    setenv("LOCPATH", folder.path().c_str(), 1);
    ASSERT_NE(std::setlocale(LC_NUMERIC, "commas"), nullptr);
    EXPECT_EQ(std::to_string(2.5), "2,500000");
    EXPECT_EQ(loadImage(folder / ("plain" + ending)).info().geometry.spacing, image.info().geometry.spacing) << ending;
    save(image, folder / ("german" + ending));
    std::ignore = std::setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
    EXPECT_EQ(contentsOf(folder / ("german" + ending)), contentsOf(folder / ("plain" + ending)));
  }
}
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(Files, AUnitCannotAddFieldsToAHeader) {
  const Image image =
      noise({.size = {4, 3, 1, 1},
             .geometry = {.spacing = {2, 2, 1}, .unit = "a'\"<\nspacing=9\nsizes: 1 1\nNDims = 1\n", .located = true}});
  for (const char* name : {"a.nrrd", "a.mha", "a.tif", "a.ome.tif", "a.fits"}) {
    save(image, folder / name);
    EXPECT_TRUE(sameBytes(loadImage(folder / name), image)) << name;
    EXPECT_THAT(loadImage(folder / name).info().geometry.spacing, ElementsAre(2, 2, 1)) << name;
  }
}

TEST_F(Files, TheSpacingsUnitSurvives) {
  const Image image = noise({.axes = 3, .size = {4, 3, 2, 1}, .geometry = {.spacing = {0.65, 0.5, 2}, .unit = "um"}});
  for (const char* name : {"a.nrrd", "a.nhdr", "a.mha", "a.nii", "Ünï 細胞.TIF", "a.OME.tiff"}) {
    EXPECT_EQ(save(image, folder / name), "") << name;
    EXPECT_EQ(loadImage(folder / name).info().geometry.unit, "um") << name;
    EXPECT_NEAR(loadImage(folder / name).info().geometry.spacing[0], 0.65, 1e-7) << name;
  }
  EXPECT_THAT(save(image, folder / "a.vtk"), HasSubstr("keeps no unit"));
  const fs::path others = folder.write(
      "b.nrrd",
      "NRRD0005\ntype: uchar\ndimension: 2\nspace dimension: 2\nsizes: 1 1\nspace directions: (2,0) (0,2)\n"
      "space units: \"microns\" \"microns\"\nencoding: ascii\n\n7\n");
  EXPECT_EQ(loadImage(others).info().geometry.unit, "um");
}

TEST_F(Files, AJpegIsTurnedAsItsExifSays) {
  std::vector<double> values(std::size_t{16} * 8);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = i % 16 < 8 ? 0 : 255;
  }
  save(imageOf({.type = PixelType::UInt8, .size = {16, 8, 1, 1}}, values), folder / "a.jpg");
  using namespace std::string_literals;
  for (const std::string& tags : {"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0"s,
                                  "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s}) {
    const Image turned = loadImage(
        folder.write("b.jpg", contentsOf(folder / "a.jpg").insert(2, "\xff\xe1\0\x22"s + "Exif\0\0"s + tags)));
    EXPECT_EQ(turned.info().sizeText(), "8 x 16");
    EXPECT_EQ(valuesOf(turned).front(), 0) << "the left is now the top";
    EXPECT_EQ(valuesOf(turned).back(), 255);
  }
}

TEST_F(Files, NumPyArraysHaveTheirChannelsLast) {
  const auto array = [&](const std::string& type, const char* fortran, const std::string& shape,
                         const std::string& bytes) {
    const std::string header =
        std::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, fortran, shape);
    return loadImage(
        folder.write("a.npy", std::format("\x93NUMPY\x01{:c}{:c}{:c}{}{}", 0, header.size(), 0, header, bytes)));
  };
  using namespace std::string_literals;
  EXPECT_EQ(array("|u1", "False", "1, 2, 3", "abcdef").info().components, 3);
  EXPECT_EQ(array("|u1", "False", "2, 1, 5", "abcdefghij").info().sizeText(), "5 x 1 x 2");
  EXPECT_THAT(valuesOf(array("|u1", "True", "2, 3", "\1\2\3\4\5\6")), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(valuesOf(array(">i2", "False", "2,", "\1\2\xff\xfe")), ElementsAre(258, -2));
  EXPECT_THAT(valuesOf(array("<f2", "False", "1, 1", "\0\xc1"s)), ElementsAre(-2.5));
  EXPECT_THAT(valuesOf(array("|b1", "False", "2,", "\0\1"s)), ElementsAre(0, 255));
  EXPECT_ERROR(array("<c16", "False", "1,", ""), "'<c16', is not one of real numbers");
  EXPECT_ERROR(array("<f8", "False", "99999, 99999", ""), "cut short");
  for (const ImageInfo& info :
       {ImageInfo{.axes = 3, .size = {3, 4, 2, 1}}, ImageInfo{.components = 7, .size = {6, 4, 1, 1}},
        ImageInfo{.type = PixelType::Int64, .components = 2, .axes = 3, .size = {6, 4, 3, 1}}}) {
    const Image image = noise(info);
    save(image, folder / "b.npy");
    EXPECT_TRUE(sameBytes(loadImage(folder / "b.npy"), image));
    EXPECT_EQ(loadImage(folder / "b.npy").info().size, info.size);
  }
}

TEST_F(Files, AWrittenOnlyFormatAndAPipeAreRefusedAsSuch) {
  EXPECT_ERROR(load(folder.write("a.reg", "image\n")), "can only be written");
  save(noise({.size = {2, 2, 1, 1}}), folder / "a.nrrd");
  EXPECT_THAT(shell(folder.path(), "voxloom image.statistics --input a.nrrd --table -").error,
              HasSubstr("name a file"));
}

TEST_F(Files, GridsAreComparedInOneUnit) {
  const auto grid = [](double spacing, const char* unit) {
    return ImageInfo{.size = {5, 5, 1, 1},
                     .geometry = {.spacing = {spacing, spacing, 1}, .unit = unit, .located = true}};
  };
  EXPECT_EQ(gridMismatch(grid(500, "um"), grid(0.5, "mm")), std::nullopt);
  EXPECT_EQ(gridMismatch(grid(2, ""), grid(2, "mm")), std::nullopt);
  EXPECT_THAT(gridMismatch(grid(1, "um"), grid(1, "mm")).value_or(""), HasSubstr("spacing"));
}

TEST_F(Files, APictureGoesThroughNrrdInSilenceAndAFalseJpegIsNamed) {
  save(noise({.type = PixelType::UInt8, .size = {3, 2, 1, 1}}), folder / "a.nrrd");
  EXPECT_EQ(save(loadImage(folder / "a.nrrd"), folder / "a.png"), "");
  fs::rename(folder / "a.png", folder / "a.jpg");
  EXPECT_ERROR(load(folder / "a.jpg"), "does not start as a JPEG");
}

TEST_F(Files, ReadersTakeAChannelASpacingAndAValueForNoData) {
  save(imageOf({.type = PixelType::Int16, .components = 2, .size = {3, 1, 1, 1}}, {1, 10, 2, -99, 3, 30}),
       folder / "a.nrrd");
  const auto voxloom = [&](const std::string& arguments) {
    return shell(folder.path(), "voxloom --quiet --force " + arguments).error;
  };
  EXPECT_EQ(voxloom("convert a.nrrd b.nrrd --channel 1 --nodata -99 --spacing 0.5,2"), "");
  const Image image = loadImage(folder / "b.nrrd");
  EXPECT_EQ(largestDifference(valuesOf(image), {10, NAN, 30}), 0);
  EXPECT_THAT(image.info().geometry.spacing, ElementsAre(0.5, 2, 1));
  save(imageOf({.type = PixelType::UInt8, .size = {3, 1, 1, 1}}, {1, 0, 1}), folder / "mask.nrrd");
  EXPECT_EQ(voxloom("image.mask --input a.nrrd --mask mask.nrrd --channel 1 --spacing 3 --output b.nrrd"), "");
  EXPECT_THAT(valuesOf(loadImage(folder / "b.nrrd")), ElementsAre(10, 0, 30));
  EXPECT_THAT(voxloom("convert a.nrrd b.nrrd --channel 2"), HasSubstr("'channel' is 2, but the image has 2"));
}

TEST_F(Files, RunningOutOfSpaceAnywhereInAFileIsAnErrorThatLeavesTheOldOne) {
  save(noise({.type = PixelType::UInt8, .size = {300, 200, 1, 1}}), folder / "in.png");
  for (const std::string ending :
       {"nii", "nii.gz", "nrrd", "mha", "vtk", "mrc", "tif", "png", "jpg", "bmp", "npy", "fits", "mkv"}) {
    const std::string command = "voxloom convert in.png --force out." + ending;
    ASSERT_EQ(shell(folder.path(), command).status, 0);
    for (const std::uintmax_t limit : {std::uintmax_t{5000}, fs::file_size(folder / ("out." + ending)) - 1}) {
      folder.write("out." + ending, "old");
      EXPECT_EQ(shell(folder.path(), std::format("prlimit --fsize={} {}", limit, command)).status, 1)
          << ending << limit;
      EXPECT_TRUE(contentsOf(folder / ("out." + ending)) == "old") << ending << limit;
    }
    fs::remove(folder / ("out." + ending));
    EXPECT_THAT(folder.names(), ElementsAre("in.png"));
  }
}

TEST_F(Files, ASignalEndsEvenAReaderThatDoesNotListen) {
  // A header whose data file never delivers.
  folder.write("a.nhdr", "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: raw\ndata file: pipe\n");
  for (const char* signal : {"INT", "TERM"}) {
    const Finished finished = shell(
        folder.path(),
        std::format("rm -f pipe; mkfifo pipe; timeout --preserve-status -s {} -k 20 1 voxloom convert a.nhdr b.nii",
                    signal));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.error, HasSubstr("cancelled"));
  }
}

TEST_F(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const fs::path file = folder.write("a.nii", "old");
  const auto failing = [](const fs::path& staged) {
    writeTextFile(staged, "half");
    throw Error("disk full");
  };
  EXPECT_ERROR(writeWhole(file, true, failing), "a.nii: disk full");
  EXPECT_EQ(contentsOf(file), "old");
  EXPECT_THAT(folder.names(), ElementsAre("a.nii"));
}

TEST_F(Files, ADataFileBesideAHeaderIsNotReplacedUnasked) {
  folder.write("a.raw", "someone's");
  EXPECT_ERROR(writeData(defaultRegistry(), noise(obliqueVolume()), folder / "a.mhd", false, {}), "the name a.raw");
  EXPECT_THAT(folder.names(), ElementsAre("a.raw"));
}

TEST_F(Files, ForceDoesNotReplaceTheDataFileOfAnotherHeader) {
  const Image first = noise({.size = {4, 3, 1, 1}});
  save(first, folder / "pair.mhd");
  EXPECT_ERROR(writeData(defaultRegistry(), noise({.size = {2, 2, 1, 1}}), folder / "pair.nhdr", true, {}),
               "the name pair.raw");
  EXPECT_TRUE(sameBytes(loadImage(folder / "pair.mhd"), first));
}

TEST_F(Files, APartOfANiftiStaysInItsNamedSpace) {
  constexpr std::size_t units = 123;
  constexpr std::size_t sformCode = 254;
  save(noise(obliqueVolume()), folder / "a.nii");
  std::string bytes = contentsOf(folder / "a.nii");
  bytes[units] = 2 + 16;  // mm and ms
  bytes[sformCode] = 4;   // MNI
  save(cropped(executorOf("cpu"), loadImage(folder.write("mni.nii", bytes)), {.start = {1, 1, 1}, .size = {1, 1, 1}}),
       folder / "part.nii");
  EXPECT_EQ(contentsOf(folder / "part.nii")[units], bytes[units]);
  EXPECT_EQ(contentsOf(folder / "part.nii")[sformCode], 4);
}

TEST_F(Files, ALargeNiftiComesBackWholeOrNotAtAll) {
  const Image large = noise({.size = {2111, 1777, 1, 1}});
  for (const char* name : {"large.nii", "large.nii.gz"}) {
    save(large, folder / name);
    EXPECT_TRUE(sameBytes(loadImage(folder / name), large)) << name;
    fs::resize_file(folder / name, fs::file_size(folder / name) - 100);
    EXPECT_ERROR(loadImage(folder / name), "cut short");
  }
}

}  // namespace
}  // namespace voxloom::test
