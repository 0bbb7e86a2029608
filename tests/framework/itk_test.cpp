#include <itkAbsImageFilter.h>
#include <itkChangeInformationImageFilter.h>
#include <itkDiffusionTensor3D.h>
#include <itkImageFileReader.h>
#include <itkMedianImageFilter.h>
#include <itkNiftiImageIO.h>
#include <itkShiftScaleImageFilter.h>
#include <itkStreamingImageFilter.h>

#include "framework/itk/filter.h"
#include "tests/plugins/diffusion_reference.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using Volume = itk::Image<float, 3>;
using Mask = itk::Image<std::uint8_t, 3>;
using Series = itk::Image<float, 4>;
using Vectors = itk::VectorImage<float, 3>;

ImageInfo gridOf(Index width) {
  return {.axes = 3, .size = {width, 13, 11, 1}, .geometry = {.spacing = {1, 1.5, 2}, .origin = {3, 4, 5}}};
}

Volume::Pointer toItk(const Image& image) {
  const Volume::Pointer volume = Volume::New();
  ItkImageAccessTo<Volume>::get().setInformation(*volume, image.info());
  volume->SetBufferedRegion(volume->GetLargestPossibleRegion());
  volume->Allocate();
  std::ranges::copy(image.readOnHost<float>(), volume->GetBufferPointer());
  return volume;
}

template <class TImage>
Image fromItk(TImage* image) {
  return ItkImageAccessTo<TImage>::get().borrow(*image);
}

template <class TImage>
auto niftiReader(const fs::path& file) {
  auto reader = itk::ImageFileReader<TImage>::New();
  reader->SetImageIO(itk::NiftiImageIO::New());
  reader->SetFileName(file);
  return reader;
}

class Itk : public DeviceTest {
 protected:
  template <class TIn = Volume, class TOut = TIn>
  static auto filter(std::string_view id, const TIn* input, const Parameters& parameters = {}) {
    auto made = ItkFilter<TIn, TOut>::New(id);
    made->SetInput(input);
    made->SetDevice(GetParam());
    for (const auto& [name, value] : parameters) {
      made->SetParameter(name, value);
    }
    return made;
  }

  Image blurred(const Image& image) {
    return run("image.gaussian", {{"input", share(image)}}, {}, {"output"}).image("output");
  }

  static Image stockMedian(const Volume* input) {
    const auto median = itk::MedianImageFilter<Volume, Volume>::New();
    median->SetInput(input);
    median->Update();
    return fromItk(median->GetOutput());
  }

  Image source = noise(gridOf(17));
  Volume::Pointer volume = toItk(source);
};
ON_EACH_DEVICE(Itk);

TEST_P(Itk, StockFiltersOnEitherSideSeeCurrentPixels) {
  const auto scale = itk::ShiftScaleImageFilter<Volume, Volume>::New();
  scale->SetInput(volume);
  scale->SetScale(2);
  const auto first = filter("image.gaussian", scale->GetOutput());
  const auto second = filter("image.gaussian", first->GetOutput());
  const Image result = stockMedian(second->GetOutput());

  const Image once = blurred(fromItk(scale->GetOutput()));
  EXPECT_TRUE(sameBytes(result, stockMedian(toItk(blurred(once)))));
  EXPECT_EQ(first->GetOutput()->GetPixel({{0, 0, 0}}), valuesOf(once).front()) << "an intermediate image is valid too";
  EXPECT_EQ(second->GetOutput()->GetOrigin(), volume->GetOrigin());
  EXPECT_EQ(second->GetDeviceUsed(), executor().device());
}

TEST_P(Itk, AWriteToAnIntermediateImageIsSeenEvenWithoutModified) {
  const auto first = filter("image.gaussian", volume.GetPointer());
  first->Update();
  first->GetOutput()->FillBuffer(0);
  const auto second = filter("image.gaussian", first->GetOutput());
  second->Update();
  EXPECT_THAT(valuesOf(fromItk(second->GetOutput())), testing::Each(0));
}

TEST_P(Itk, FiltersThatHandOnTheBufferWorkBetweenOurs) {
  const auto first = filter("image.mask", volume.GetPointer(), {{"outside", -1}});
  const auto bright = filter<Volume, Mask>("image.threshold", volume, {{"lower", 0.5}});
  first->SetNamedInput("mask", bright->GetOutput());
  const auto absolute = itk::AbsImageFilter<Volume, Volume>::New();
  absolute->SetInput(first->GetOutput());
  absolute->InPlaceOn();
  const auto change = itk::ChangeInformationImageFilter<Volume>::New();
  change->SetInput(absolute->GetOutput());
  change->SetOutputSpacing(itk::MakeFilled<Volume::SpacingType>(1));
  change->ChangeSpacingOn();
  const auto last = filter("image.gaussian", change->GetOutput());
  last->Update();

  std::vector<double> expected = valuesOf(source);
  std::ranges::replace_if(expected, [](double value) { return value < 0.5; }, 1);
  EXPECT_TRUE(
      sameBytes(fromItk(last->GetOutput()), blurred(imageOf({.axes = 3, .size = source.info().size}, expected))));
  EXPECT_TRUE(sameBytes(fromItk(volume.GetPointer()), source));
}

TEST_P(Itk, AMaskInAnotherAxisOrderStreamsToo) {
  ImageInfo grid = gridOf(9);
  grid.geometry.located = true;
  const Image image = noise(grid);
  ImageInfo upsideDown = grid;
  upsideDown.geometry.origin = grid.geometry.worldOf({0, 0, 10});
  upsideDown.geometry.direction[2][2] = -1;
  std::vector<double> topSlices(grid.voxels());
  std::fill_n(topSlices.begin(), 9 * 13 * 4, 1);
  const Volume::Pointer input = toItk(image);
  const Volume::Pointer mask = toItk(imageOf(upsideDown, topSlices));
  const auto masked = filter("image.mask", input.GetPointer());
  masked->SetNamedInput("mask", mask.GetPointer());
  const auto streamer = itk::StreamingImageFilter<Volume, Volume>::New();
  streamer->SetInput(masked->GetOutput());
  streamer->SetNumberOfStreamDivisions(3);
  streamer->Update();
  std::vector<double> expected = valuesOf(image);
  std::fill_n(expected.begin(), 9 * 13 * 7, 0);
  EXPECT_EQ(valuesOf(fromItk(streamer->GetOutput())), expected);
}

TEST_P(Itk, StreamingAsksForHalosAndEqualsTheWhole) {
  const auto scale = itk::ShiftScaleImageFilter<Volume, Volume>::New();
  scale->SetInput(volume);
  const auto blur = filter("image.gaussian", scale->GetOutput());
  const auto streamer = itk::StreamingImageFilter<Volume, Volume>::New();
  streamer->SetInput(blur->GetOutput());
  streamer->SetNumberOfStreamDivisions(4);
  streamer->Update();
  EXPECT_TRUE(sameBytes(fromItk(streamer->GetOutput()), blurred(source)));
  EXPECT_LT(scale->GetOutput()->GetBufferedRegion().GetSize(2), 11);
}

TEST_P(Itk, ReusedOnAnotherSizeItGivesThatSize) {
  const auto blur = filter("image.gaussian", volume.GetPointer());
  for (const Index width : {17, 40, 5}) {
    const Image input = noise(gridOf(width));
    blur->SetInput(toItk(input));
    blur->Update();
    EXPECT_TRUE(sameBytes(fromItk(blur->GetOutput()), blurred(input))) << width;
  }
}

TEST_P(Itk, RunsAgainOnlyAfterAChangeAndADisconnectedOutputStays) {
  const auto blur = filter("image.gaussian", volume.GetPointer(), {{"sigma", 1}});
  int runs = 0;
  blur->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) { ++runs; });
  blur->Update();
  blur->SetParameter("sigma", 1.0);
  blur->Update();
  EXPECT_EQ(runs, 1);
  const Volume::Pointer kept = blur->GetOutput();
  kept->DisconnectPipeline();
  blur->SetParameter("sigma", 0);
  blur->Update();
  EXPECT_TRUE(sameBytes(fromItk(blur->GetOutput()), source));
  EXPECT_TRUE(sameBytes(fromItk(kept.GetPointer()), blurred(source)));
}

TEST_P(Itk, AnAbortedFilterIsNotLeftCurrent) {
  const auto blur = filter("image.gaussian", volume.GetPointer());
  const auto observer =
      blur->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) { blur->AbortGenerateDataOn(); });
  EXPECT_THROW(blur->Update(), itk::ProcessAborted);
  blur->RemoveObserver(observer);
  blur->Update();
  EXPECT_TRUE(sameBytes(fromItk(blur->GetOutput()), blurred(source)));
}

TEST_P(Itk, ErrorsAreItkExceptions) {
  EXPECT_THROW(ItkFilter<Volume>::New("image.absent"), itk::ExceptionObject);
  EXPECT_THROW(filter("image.gaussian", volume.GetPointer(), {{"sigma", -1}}), itk::ExceptionObject);
  EXPECT_THROW(filter("image.mask", volume.GetPointer())->Update(), itk::ExceptionObject);
  EXPECT_ERROR(ItkSource<Volume>::New("diffusion.phantom")->Update(), "cannot hold");
}

TEST_P(Itk, VolumesComeAsAxesVectorsOrFixedArrays) {
  const auto scan = ItkSource<Vectors>::New("diffusion.phantom");
  scan->SetParameter("size", "9,8,3");
  scan->SetDevice(GetParam());
  scan->Update();
  const auto fit = filter<Vectors, Volume>("diffusion.tensor", scan->GetOutput());
  fit->SetInputData("bvals", scan->GetOutputData("bvals"));
  fit->SetInputData("bvecs", scan->GetOutputData("bvecs"));
  const auto* tensors = fit->GetNamedOutput<itk::Image<itk::DiffusionTensor3D<float>, 3>>("tensor");
  auto* directions = fit->GetNamedOutput<Series>("v1");
  directions->Update();

  const Ports expected =
      run("diffusion.tensor", run("diffusion.phantom", {}, {{"size", "9,8,3"}}, {"dwi", "bvals", "bvecs"}), {},
          {"fa", "v1"});
  EXPECT_TRUE(sameBytes(fromItk(fit->GetOutput()), expected.image("fa")));
  EXPECT_TRUE(sameBytes(fromItk(directions), expected.image("v1")));
  EXPECT_NEAR(tensors->GetPixel({{2, 3, 1}}).GetFractionalAnisotropy(), fit->GetOutput()->GetPixel({{2, 3, 1}}), 1e-5);
}

TEST_P(Itk, OurNiftiReaderPlacesImagesAsItksDoes) {
  REQUIRE_DATA();
  for (const char* scan : {"multi102", "single65", "tractor13"}) {
    const fs::path file = scanFolder(scan) / "data.nii.gz";
    const auto reader = niftiReader<Series>(file);
    reader->Update();
    EXPECT_EQ(gridMismatch(loadImage(file).info(), fromItk(reader->GetOutput()).info()), std::nullopt) << scan;
    EXPECT_EQ(largestDifference(valuesOf(loadImage(file)), valuesOf(fromItk(reader->GetOutput()))), 0) << scan;
  }
}

TEST_P(Itk, BothPluginsChainFromNiftiToFibreMaps) {
  REQUIRE_DATA();
  const auto dwi = niftiReader<Series>(scanFolder("multi102") / "data.nii.gz");
  const auto brain = niftiReader<Mask>(scanFolder("multi102") / "nodif_brain_mask.nii.gz");
  const auto masked = filter("image.mask", dwi->GetOutput());
  masked->SetNamedInput("mask", brain->GetOutput());
  const auto tensor = filter<Series, Volume>("diffusion.tensor", masked->GetOutput());
  const auto white = filter<Volume, Mask>("image.threshold", tensor->GetOutput(), {{"lower", 0.3}});
  const auto fibres = filter<Series, Series>("diffusion.sample", masked->GetOutput());
  fibres->SetNamedInput("mask", white->GetOutput());
  auto* dyads = fibres->GetNamedOutput<Series>("dyads");
  fibres->Update();
  expectFibresOfMulti102(fromItk(white->GetOutput()), fromItk(fibres->GetOutput()), fromItk(dyads));
}

}  // namespace
}  // namespace voxloom::test
