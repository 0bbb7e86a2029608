// The generated classes, and the habits of ITK's users.

#include <itkRGBPixel.h>
#include <voxloom/contours.h>
#include <voxloom/diffusion.h>
#include <voxloom/image.h>
#include <voxloom/itk.h>
#include <voxloom/lensing.h>
#include <voxloom/saliency.h>

#include <future>

#include "framework/itk/stock.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using Volume = itk::Image<float, 3>;
using Series = itk::Image<float, 4>;
using Blur = ImageGaussianFilter<Volume>;

class ItkClasses : public DeviceTest {
 protected:
  template <class TFilter, class... Arguments>
  static TFilter::Pointer make(Arguments... arguments) {
    typename TFilter::Pointer filter = TFilter::New(arguments...);
    filter->SetDevice(GetParam());
    return filter;
  }

  Image blurred(const Image& image, double sigma) {
    return run("image.gaussian", {{"input", share(image)}}, {{"sigma", sigma}}, {"output"}).image("output");
  }

  Blur::Pointer blurOf(const Volume* input, double sigma) {
    Blur::Pointer blur = make<Blur>();
    blur->SetInput(input);
    blur->SetSigma(sigma);
    return blur;
  }

  Image source = noise({.axes = 3, .size = {17, 13, 11, 1}});
  Volume::Pointer volume = toItk<Volume>(copied(executorOf("cpu"), source));
};
ON_EACH_DEVICE(ItkClasses);

TEST_P(ItkClasses, ATableBesideAnImageCostsNothingUntilItIsAskedFor) {
  for (const bool asksFirst : {false, true}) {
    const auto parts = make<ImageComponentsFilter<Volume>>();
    int runs = 0;
    parts->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) { ++runs; });
    parts->SetInput(volume);
    if (asksFirst) {
      parts->GetMeasurementsOutput();
    }
    parts->Update();
    EXPECT_EQ(parts->GetMeasurementsOutput()->As<Table>().numbers("pixels").at(0), 17 * 13 * 11);
    parts->Update();
    EXPECT_EQ(runs, asksFirst ? 1 : 2);
  }
}

TEST_P(ItkClasses, TheSeedDecidesTheNoise) {
  const auto noisy = make<ImageNoiseFilter<Volume>>();
  noisy->SetInput(volume);
  for (const std::uint64_t seed : {7, 8}) {
    noisy->SetSeed(seed);
    noisy->Update();
    EXPECT_TRUE(sameBytes(fromItk(noisy->GetOutput()),
                          run("image.noise", {{"input", share(source)}}, {}, {"output"}, seed).image("output")));
  }
}

TEST_P(ItkClasses, ParametersAreTypedCheckedAndReadBack) {
  using Tensor = DiffusionTensorFilter<Series, Volume>;
  const auto tensor = Tensor::New();
  EXPECT_EQ(tensor->GetMethod(), Tensor::MethodEnum::Ols);
  tensor->SetMethod(Tensor::MethodEnum::Wls);
  EXPECT_EQ(tensor->GetMethod(), Tensor::MethodEnum::Wls);
  EXPECT_EQ(tensor->GetParameter("method"), Value("wls"));
  EXPECT_STREQ(tensor->GetNameOfClass(), "DiffusionTensorFilter");

  const auto maps = LensingMapsFilter<itk::Image<float, 2>>::New();
  EXPECT_EQ(maps->GetZSource(), std::nullopt);
  maps->SetZSource(2);
  EXPECT_EQ(maps->GetZSource(), 2);
  maps->SetZSourceToNormalised();
  EXPECT_EQ(maps->GetParameter("z-source"), Value("normalised"));
  maps->SetSize(itk::Size<2>{{30, 20}});
  EXPECT_EQ(toText(maps->GetParameter("size")), "30,20");
  EXPECT_THROW(maps->SetSize({0, 0}), itk::ExceptionObject);

  const auto snake = ContoursSnakeFilter<itk::Image<float, 2>>::New();
  snake->SetBox(itk::ImageRegion<2>({{1, 2}}, {{10, 20}}));
  EXPECT_THAT(snake->GetBox(), testing::Optional(testing::ElementsAre(1, 2, 11, 22)));
  snake->UnsetBox();
  EXPECT_EQ(snake->GetBox(), std::nullopt);
}

TEST_P(ItkClasses, DataFlowsBetweenFiltersAndFollowsChanges) {
  const auto scan = make<DiffusionPhantomFilter<Series>>();
  using Tensor = DiffusionTensorFilter<Series, Volume>;
  const auto fit = make<Tensor>(Tensor::Output::Md);
  fit->SetInput(scan->GetOutput());
  fit->SetBvals(scan->GetBvalsOutput());
  fit->SetBvecs(scan->GetBvecsOutput());
  const auto statistics = make<ImageStatisticsFilter<Volume>>();
  statistics->SetInput(fit->GetOutput());
  for (const int directions : {30, 20}) {
    scan->SetSize({9, 8, 3});
    scan->SetDirections(directions);
    const Ports phantom =
        run("diffusion.phantom", {}, {{"size", "9,8,3"}, {"directions", directions}}, {"dwi", "bvals", "bvecs"});
    const Ports expected = run("diffusion.tensor", phantom, {}, {"md", "fa"});
    statistics->GetTableOutput()->Update();
    EXPECT_NEAR(statistics->GetTableOutput()->As<Table>().numbers("mean").at(0), mean(valuesOf(expected.image("md"))),
                1e-9);
    EXPECT_TRUE(sameBytes(fromItk(fit->GetFaOutput()), expected.image("fa")))
        << "also when first asked for after Update";
  }
}

TEST_P(ItkClasses, AFilterWithoutImagesIsAProcessObject) {
  const TemporaryFolder folder;
  const auto values = make<LensingEvaluateFilter>();
  values->SetModel(folder.write("sheet.par",
                                "cosmology\n H0 70\n omegaM 0.3\n omegaX 0.7\n end\npotential 1\n profile 1\n v_disp "
                                "1000\n z_lens 0.3\n end\nfinish\n"));
  values->SetPoints(Table({{"x", Table::Numbers{10}}, {"y", Table::Numbers{0}}}));
  EXPECT_THROW(std::ignore = values->GetValuesOutput()->As<Table>(), itk::ExceptionObject);
  values->Update();
  // 4 pi (sigma / c)², in arcseconds.
  EXPECT_NEAR(values->GetValuesOutput()->As<Table>().numbers("alpha_x").at(0), 28.84, 0.01);
}

TEST_P(ItkClasses, AGraftedImageIsFilledAndABufferKeepsItsPlace) {
  const Volume::Pointer mine = Volume::New();
  mine->SetRegions(volume->GetLargestPossibleRegion());
  mine->Allocate(true);
  const Blur::Pointer blur = blurOf(volume, 1);
  blur->GraftOutput(mine);
  for (const double sigma : {1.0, 2.0}) {
    blur->SetSigma(sigma);
    blur->Update();
    EXPECT_TRUE(sameBytes(fromItk(mine.GetPointer()), blurred(source, sigma)));
  }
}

TEST_P(ItkClasses, TheOutputMayBeGraftedOntoTheInputsBuffer) {
  const Blur::Pointer blur = blurOf(volume, 1);
  blur->GraftOutput(volume);
  blur->Update();
  EXPECT_TRUE(sameBytes(fromItk(volume.GetPointer()), blurred(source, 1)));
}

TEST_P(ItkClasses, AFilterThatChangesNothingStillHasABufferOfItsOwn) {
  const auto cast = make<ImageCastFilter<Volume>>();
  cast->SetInput(volume);
  cast->SetType(ImageCastFilter<Volume>::TypeEnum::Float32);
  cast->Update();
  cast->GetOutput()->FillBuffer(0);
  EXPECT_TRUE(sameBytes(fromItk(volume.GetPointer()), source));
}

TEST_P(ItkClasses, TheFourthAxisKeepsItsIndexAndOrigin) {
  const Series::Pointer series = Series::New();
  series->SetRegions(Series::RegionType({{0, 0, 0, 2}}, {{4, 4, 4, 3}}));
  series->SetOrigin(itk::MakePoint(0.0, 0.0, 0.0, 10.0));
  series->Allocate(true);
  series->SetPixel({{1, 1, 1, 2}}, 5);
  const auto blur = make<ImageGaussianFilter<Series>>();
  blur->SetInput(series);
  blur->SetSigma(0);
  blur->Update();
  EXPECT_EQ(blur->GetOutput()->GetBufferedRegion(), series->GetBufferedRegion());
  EXPECT_EQ(blur->GetOutput()->GetOrigin(), series->GetOrigin());
  EXPECT_EQ(blur->GetOutput()->GetPixel({{1, 1, 1, 2}}), 5);
}

TEST_P(ItkClasses, AnObserversOwnExceptionReachesTheCaller) {
  const Blur::Pointer blur = blurOf(volume, 1);
  blur->AddObserver(itk::ProgressEvent(), [](const itk::EventObject&) { throw itk::ProcessAborted(); });
  EXPECT_THROW(blur->Update(), itk::ProcessAborted);
}

TEST_P(ItkClasses, TheUsualPixelTypesWork) {
  const auto check = [&]<class Pixel>(Pixel, PixelType type, int components) {
    using Picture = itk::Image<Pixel, 2>;
    std::vector<double> values(9L * 7 * components);
    std::ranges::generate(values, [next = 0]() mutable { return (next += 37) % 101; });
    const Image image = imageOf({.type = type, .components = components, .size = {9, 7, 1, 1}}, values);
    const auto median = make<ImageMedianFilter<Picture>>();
    median->SetInput(toItk<Picture>(image));
    median->Update();
    EXPECT_EQ(valuesOf(fromItk(median->GetOutput())),
              valuesOf(run("image.median", {{"input", share(image)}}, {}, {"output"}).image("output")));
  };
  check(short{}, PixelType::Int16, 1);
  check(0UL, PixelType::UInt64, 1);
  check(0.0, PixelType::Float64, 1);
  check(itk::RGBPixel<unsigned char>(), PixelType::UInt8, 3);
}

TEST_P(ItkClasses, SeparatePipelinesRunOnSeparateThreads) {
  std::vector<std::future<Image>> results;
  for (int sigma = 1; sigma <= 4; ++sigma) {
    results.push_back(std::async(std::launch::async, [this, sigma] {
      const Volume::Pointer input = toItk<Volume>(source);
      const Blur::Pointer first = blurOf(input, sigma);
      const Blur::Pointer second = blurOf(first->GetOutput(), 1);
      first->ReleaseDataFlagOn();
      for (int round = 0; round < 20; ++round) {
        first->Modified();
        second->Update();
      }
      return fromItk(second->GetOutput());
    }));
  }
  for (int sigma = 1; sigma <= 4; ++sigma) {
    EXPECT_TRUE(sameBytes(results.at(sigma - 1).get(), blurred(blurred(source, sigma), 1)));
  }
}

}  // namespace
}  // namespace voxloom::test
