// Files that claim or hide far more than they should are refused in little memory.

#include <unistd.h>
#include <zlib.h>

#include <format>

#include "tests/support/support.h"

namespace voxloom::test {
namespace {

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  all.reserve(text.size() * count);
  for (std::size_t i = 0; i < count; ++i) {
    all += text;
  }
  return all;
}

class FileLimits : public testing::Test {
 protected:
  [[nodiscard]] Finished capped(const std::string& arguments) const {
    return shell(folder.path(), withMemoryCap(500) + "voxloom --threads 2 " + arguments);
  }

  void expectRefusal(const std::string& arguments, const std::string& text) const {
    const Finished finished = capped(arguments);
    EXPECT_EQ(finished.status, 1) << arguments;
    EXPECT_THAT(finished.error, testing::HasSubstr(text)) << arguments;
  }

  /// Gzip members follow each other as one stream.
  std::string gzipped(const std::string& bytes) const {  // NOLINT(modernize-use-nodiscard)
    gzFile file = gzopen((folder / "member").c_str(), "wb9");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return contentsOf(folder / "member");
  }

  /// 8 GiB of that letter.
  [[nodiscard]] std::string bombOf(char letter) const { return repeated(gzipped(std::string(8 << 20, letter)), 1024); }

  TemporaryFolder folder;
};

TEST_F(FileLimits, AGzipBombIsNotInflated) {
  const std::string zeros = bombOf(0);
  for (const auto& [name, text] : {std::pair{"a.nii.gz", "not a NIfTI"},
                                   {"a.fits.gz", "no FITS file"},
                                   {"a.fits", "no FITS file"},
                                   {"a.npy", "not a NumPy"}}) {
    folder.write(name, zeros);
    expectRefusal(std::format("info {}", name), text);
  }
  folder.write("a.fits.gz", gzipped("SIMPLE  =") + bombOf(' '));
  expectRefusal("info a.fits.gz", "more than the limit of 144000 cards");

  for (const std::string name : {"b.nii", "b.fits"}) {
    save(noise({.size = {3, 2, 1, 1}}), folder / name);
    folder.write(name + ".gz", gzipped(contentsOf(folder / name)) + zeros);
    EXPECT_THAT(capped("info " + name + ".gz").out, testing::HasSubstr("3 x 2"))
        << "what follows the image is left alone";
  }
  folder.write("b.nrrd", "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 3 2\nencoding: gzip\n\n" + zeros);
  EXPECT_THAT(capped("info b.nrrd").out, testing::HasSubstr("3 x 2"));
}

TEST_F(FileLimits, AHeaderThatClaimsTerabytesIsRefused) {
  folder.write("a.nrrd",
               "NRRD0004\ntype: float\ndimension: 3\nsizes: 9000 9000 9000\nendian: little\nencoding: raw\n\nabcd");
  folder.write("b.nrrd",
               "NRRD0004\ntype: float\ndimension: 3\nsizes: 9000 9000 9000\nendian: little\nencoding: gzip\n\n" +
                   gzipped("abcd"));
  folder.write("a.mha", "NDims = 3\nDimSize = 9000 9000 9000\nElementType = MET_FLOAT\nElementDataFile = LOCAL\nabcd");
  folder.write("a.vtk",
               "# vtk DataFile Version 3.0\n\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS 9000 9000 9000\nPOINT_DATA "
               "1\nSCALARS s float 1\nLOOKUP_TABLE default\nabcd");
  for (const char* name : {"a.nrrd", "b.nrrd", "a.mha", "a.vtk"}) {
    expectRefusal(std::format("info {}", name), "cannot read");
    expectRefusal(std::format("convert {} c.nrrd", name), "cannot ");
    EXPECT_FALSE(fs::exists(folder / "c.nrrd"));
  }
}

TEST_F(FileLimits, TextWithTooManyPartsIsRefusedBeforeTheyAreStored) {
  folder.write("wide.csv", "x" + std::string(40 << 20, ','));
  expectRefusal("info wide.csv", "more than the limit of 33554432 cells");
  folder.write("long.csv", repeated("x\n", 34 << 20));
  expectRefusal("info long.csv", "more than the limit of 33554432 cells");
  folder.write("a.par", repeated("a ", 20 << 20));
  expectRefusal("info a.par", "more than the limit of 4000000 words");
  folder.write("b.par", repeated("potfile\nfilein 1 b.par\nend\n", 1000));
  expectRefusal("info b.par", "more than the limit of 32 potfiles");
  folder.write("a.bval", repeated("0 ", 3 << 20));
  expectRefusal("info a.bval", "limit");
}

TEST_F(FileLimits, APipelineCannotBeEndless) {
  const auto withView = [&](const std::string& view) {
    folder.write("p.json", R"({"format": 1, "nodes": {}, "view": )" + view + "}");
  };
  withView(std::string(1 << 20, '['));
  expectRefusal("run p.json", "nested more than 32 deep");
  withView("[" + repeated("{},", 4 << 20) + "{}]");
  expectRefusal("run p.json", "more than 20000 objects");
  std::string ring;
  for (int node = 0; node < 1999; ++node) {
    ring += std::format(R"("{}": {{"filter": "image.function", "inputs": {{"input": "{}.output"}}}},)", node,
                        (node + 1) % 1999);
  }
  folder.write(
      "p.json",
      R"({"format": 1, "nodes": {)" + ring +
          R"("w": {"filter": "io.write", "inputs": {"input": "0.output"}, "parameters": {"path": "a.nii"}}}})");
  expectRefusal("run p.json", "feed each other in a circle");
}

TEST_F(FileLimits, AReadOnlyFolderIsNamedBeforeAnyWork) {
  save(noise({.size = {3, 2, 1, 1}}), folder / "locked/a.nrrd");
  const std::string old = contentsOf(folder / "locked/a.nrrd");
  // Root may write anywhere, until it gives up that right.
  const std::string asUser = geteuid() == 0 ? "setpriv --bounding-set=-dac_override --inh-caps=-all " : "";
  const Finished finished =
      shell(folder.path(),
            "chmod a-w locked; " + asUser +
                "voxloom image.gaussian --input locked/a.nrrd --output locked/a.nrrd --force; chmod u+w locked");
  EXPECT_THAT(finished.error, testing::MatchesRegex("voxloom: --output: cannot write locked/a.nrrd: [^\n]*\n"));
  EXPECT_EQ(contentsOf(folder / "locked/a.nrrd"), old);
}

TEST_F(FileLimits, WhatAKilledProcessLeftGoesWithTheNextWrite) {
  save(noise({.size = {3, 2, 1, 1}}), folder / "a.nrrd");
  folder.write("p.json", R"({"format": 1, "nodes": {
      "r": {"filter": "io.read", "parameters": {"path": "a.nrrd"}},
      "big": {"filter": "image.rescale", "inputs": {"input": "r.output"}, "parameters": {"size": [6000, 6000]}},
      "w": {"filter": "io.write", "inputs": {"input": "big.output"}, "parameters": {"path": "out/b.png"}}}})");
  const Finished killed = shell(
      folder.path(), "voxloom run p.json & until ls -d out/.voxloom-*; do sleep 0.01; done; kill -9 $!; wait; ls out");
  EXPECT_THAT(killed.out, testing::MatchesRegex("out/.voxloom-[^\n]*\n")) << "no partial file has the final name";
  EXPECT_EQ(shell(folder.path(), "voxloom convert a.nrrd out/c.nrrd; ls -A out").out, "c.nrrd\n");
}

}  // namespace
}  // namespace voxloom::test
