#include "framework/host.h"
#include "framework/io/files.h"
#include "plugins/diffusion/gradients.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using diffusion::BValues;
using diffusion::BVectors;

class GradientFiles : public testing::Test {
 protected:
  std::vector<double> values(std::string_view text) {
    return dataAs<BValues>(load(folder.write("a.bval", text)))->values;
  }
  std::vector<Vector3<double>> vectors(std::string_view text) {
    return dataAs<BVectors>(load(folder.write("a.bvec", text)))->vectors;
  }

  TemporaryFolder folder;
};

TEST_F(GradientFiles, BValuesReadHoweverTheyAreSaved) {
  for (const char* text : {"0.5 1000 2000", "  0.5\t1000  2e3 \n\n", "0.5\r\n1000\r\n2000\r\n", "0.5\r1000\r2000",
                           "\uFEFF0.5,1000,2000", "0.5, 1000, +2000,", "0,5;1000;2000", "0,5\n1000\n2000",
                           R"("0.5","1000","2000")", "# command: mrinfo\n0.5 1000 2000 # s/mm2"}) {
    EXPECT_THAT(values(text), testing::ElementsAre(0.5, 1000, 2000)) << text;
  }
}

TEST_F(GradientFiles, VectorsReadInRowsOrColumns) {
  const std::vector<Vector3<double>> expected{{0, 0, 0}, {1, 0, 0}, {0, 0.6, -0.8}, {0, 1, 0}};
  for (const char* text : {"0 1 0 0\n-0.0 0 0.6 1\n0 0 -0.8 0\n", "0 0 0\n1 0 0\n0\t.6\t-8E-01\n0 1 0",
                           "0,0,0\n1,0,0\n0,0.6,-0.8\n0,1,0\n,,\n", "0;1,000;0;0\n0;0;0,600;1,000\n0;0;-0,800;0\n"}) {
    EXPECT_EQ(vectors(text), expected) << text;
  }
  EXPECT_TRUE(std::isnan(vectors("nan NaN -nan\n1 0 0").front()[2]));
}

TEST_F(GradientFiles, WhatIsUnclearIsAnErrorThatNamesIt) {
  EXPECT_ERROR(values("0 1,000 2,000"), "in '1,000' the comma may mark decimals or thousands");
  EXPECT_ERROR(values("\nbvals\n0\n1000"), "line 2 has 'bvals'");
  EXPECT_ERROR(values("0 1\n0 0\n0 0"), "Is it the bvecs file?");
  EXPECT_ERROR(values(" \n"), "no numbers");
  EXPECT_ERROR(values("0\n#N/A\n1000"), "line 2 has '#N/A'");
  EXPECT_ERROR(values(std::string_view("\xFF\xFE"
                                       "0\0 \0",
                                       6)),
               "UTF-16");
  EXPECT_ERROR(values(std::string(5 << 20, '1')), "limit of 4 MiB");
  EXPECT_ERROR(vectors("0 1 0 0\n0 0 1\n0 0 0 1"), "line 2 has 3 numbers, but line 1 has 4");
  EXPECT_ERROR(vectors("0 1000 1000 1000"), "three lines or three columns");
}

TEST_F(GradientFiles, WritingKeepsEveryDigit) {
  const BVectors written({{1.0 / 3, -2e-9, 0}, {0, 1, 0}});
  save(written, folder / "b.bvec");
  EXPECT_EQ(dataAs<BVectors>(load(folder / "b.bvec"))->vectors, written.vectors);
}

TEST_F(GradientFiles, TheImagesOwnComeBeforeTheFolders) {
  save(noise({.size = {1, 1, 1, 1}}), folder / "sub-01.run.2.nii.gz");
  const Ports inputs{{"dwi", load(folder / "sub-01.run.2.nii.gz")}};
  const auto found = [&] {
    return findBeside(defaultRegistry(), defaultRegistry().filter("diffusion.tensor").input("bvals"), inputs);
  };
  folder.write("sub-02.bval", "0");
  EXPECT_ERROR(found(), "there is none of sub-01.run.2.bval");
  for (const char* name : {"bvals.txt", "bvals", "sub-01.run.2.bvals", "sub-01.run.2.bval"}) {
    const fs::path file = folder.write(name, "0");
    EXPECT_EQ(found(), file);
  }
}

}  // namespace
}  // namespace voxloom::test
