#include "framework/data/packed.h"

#include "framework/host.h"
#include "framework/io/files.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

TEST(Packed, OnlyTheMasksVoxelsAreReadAndWrittenInEveryKindOfFile) {
  // Volumes that straddle the chunks in which files are read and written, with pixels that do too.
  for (const ImageInfo& info :
       {ImageInfo{.axes = 4, .size = {101, 53, 61, 3}},
        ImageInfo{.type = PixelType::UInt8, .components = 3, .size = {701, 600, 1, 1}, .display = Display::Colour},
        ImageInfo{.type = PixelType::Int16, .components = 5, .axes = 3, .size = {7, 5, 3, 1}}}) {
    std::vector<double> inside(info.voxels());
    for (Index voxel = 4; voxel < info.voxels() - 9; ++voxel) {
      inside[voxel] = voxel % 23 < 17 ? 0.5 : -1;
    }
    const PackingPtr packing = std::make_shared<Packing>(imageOf(info.map(PixelType::Float32), inside), info);
    std::vector<double> values(info.values());
    std::vector<double> kept;
    std::vector<double> masked(values.size());
    for (Index i = 0; i < info.values(); ++i) {
      values[i] = static_cast<double>(1 + i % 251);
      if (inside[i / info.components % info.voxels()] > 0) {
        masked[i] = kept.emplace_back(values[i]);
      }
    }
    for (const std::string name : {"a.nii", "a.nii.gz", "a.hdr", "b.img.gz", "a.nrrd"}) {
      SCOPED_TRACE(info.sizeText() + " " + name);
      const TemporaryFolder each;
      save(imageOf(info, values), each / name);
      const Image image = readPacked(
          defaultRegistry(), each / name, [&](const ImageInfo&) { return PackingPtr(packing); },
          [](const std::string&) {});
      EXPECT_EQ(largestDifference(valuesOf(image), kept), 0);
      save(image, each / ("masked-" + name));
      EXPECT_EQ(largestDifference(valuesOf(loadImage(each / ("masked-" + name))), masked), 0);
    }
  }
}

TEST(Packed, ResultsThatGoOnToOtherFiltersAreWholeAgain) {
  const TemporaryFolder folder;
  folder.write("p.json", R"({"format": 1, "nodes": {
    "dwi": {"filter": "io.read", "parameters": {"path": "s.nii.gz"}},
    "mask": {"filter": "io.read", "parameters": {"path": "mask.nii"}},
    "tensor": {"filter": "diffusion.tensor", "inputs": {"dwi": "dwi.output", "mask": "mask.output"}},
    "smooth": {"filter": "image.gaussian", "inputs": {"input": "tensor.fa"}},
    "a": {"filter": "io.write", "inputs": {"input": "smooth.output"}, "parameters": {"path": "packed.nii"}}}})");
  const Finished finished = shell(
      folder.path(),
      "voxloom diffusion.phantom --dwi s.nii.gz --bvals s.bval --bvecs s.bvec --mask mask.nii && voxloom run p.json && "
      "voxloom diffusion.tensor --dwi s.nii.gz --fa all.nii && voxloom image.mask --input all.nii --mask mask.nii "
      "--output fa.nii && "
      "voxloom image.gaussian --input fa.nii --output whole.nii");
  ASSERT_EQ(finished.status, 0) << finished.error;
  EXPECT_TRUE(contentsOf(folder / "packed.nii") == contentsOf(folder / "whole.nii"));
}

}  // namespace
}  // namespace voxloom::test
