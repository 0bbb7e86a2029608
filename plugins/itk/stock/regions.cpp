// Filters that find or mend regions.

#include <itkConfidenceConnectedImageFilter.h>
#include <itkConnectedThresholdImageFilter.h>
#include <itkGeodesicActiveContourLevelSetImageFilter.h>
#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>
#include <itkGrayscaleFillholeImageFilter.h>
#include <itkMorphologicalWatershedImageFilter.h>

#include "plugins/itk/stock/channels.h"

namespace voxloom::stock {
namespace {

template <unsigned Axes>
Image basinsOf(Call& call, const Image& relief, const WatershedParams& params) {
  using Labels = itk::Image<std::uint32_t, Axes>;
  StockRunner runner(call);
  const Magnifier magnifier(call, relief);
  if (call.inputs().contains("markers")) {
    const auto filter = runner.make<itk::MorphologicalWatershedFromMarkersImageFilter<Floats<Axes>, Labels>>();
    requireSameVoxels(call.inputs().info("markers"), "markers", call.inputs().info("input"), "input");
    requireOneChannel(call, "markers");
    const Image markers = reorderedLike(call.executor(), call.inputs().image("markers"), call.inputs().info("input"));
    filter->SetInput(toItk<Floats<Axes>>(magnifier.up(relief)));
    filter->SetMarkerImage(toItk<Labels>(markers.describedAs(relief.info().withType(PixelType::UInt32))));
    filter->SetMarkWatershedLine(params.lines);
    return runner.finish(filter);
  }
  const auto filter = runner.make<itk::MorphologicalWatershedImageFilter<Floats<Axes>, Labels>>();
  filter->SetInput(toItk<Floats<Axes>>(magnifier.up(relief)));
  filter->SetLevel(magnifier.up(params.depth.value_or(contrastOf(call, relief) / 20)));
  filter->SetMarkWatershedLine(params.lines);
  return runner.finish(filter);
}

template <unsigned Axes>
void addSeeds(auto& filter, const Table& seeds, const ImageInfo& info) {
  if (seeds.rows() == 0) {
    throw Error("there are no seeds");
  }
  for (std::size_t row = 0; row < seeds.rows(); ++row) {
    itk::Index<Axes> seed{};
    for (unsigned axis = 0; axis < Axes; ++axis) {
      const double place = std::round(seeds.numbers(std::array{"x", "y", "z"}.at(axis))[row]);
      if (!(place >= 0 && place < static_cast<double>(info.size.at(axis)))) {
        throw Error(std::format("the seed in row {} is outside the image", row + 1));
      }
      seed[axis] = static_cast<Index>(place);
    }
    filter.AddSeed(seed);
  }
  filter.SetReplaceValue(255);
}

/// Near 1 where the image is flat, and near 0 on its edges.
template <unsigned Axes>
Image speedOf(Call& call, StockRunner& runner, const Image& image, double sigma, double edge) {
  const auto gradient = runner.make<itk::GradientMagnitudeRecursiveGaussianImageFilter<Floats<Axes>>>();
  gradient->SetInput(toItk<Floats<Axes>>(image));
  gradient->SetSigma(sigma);
  gradient->Update();
  Image speed = fromItk(gradient->GetOutput());
  const double halfSpeedAt = std::max(edge * finiteRange(call.executor(), speed).highest, 1e-30);
  for (float& value : speed.writeOnHost<float>()) {
    value = static_cast<float>(1 / (1 + std::pow(value / halfSpeedAt, 2)));
  }
  return speed;
}

template <unsigned Axes>
Image evolved(Call& call, const LevelSetParams& params) {
  const Image image = inPixelUnits(oneChannel(call, "input"));
  const double sigma = sigmaInPixels(call, params.sigma, 1);
  Image start(image.info());
  std::ranges::transform(call.inputs().image("start").readOnHost<std::uint8_t>(), start.writeOnHost<float>().begin(),
                         [](std::uint8_t inside) { return inside == 0 ? 0.5F : -0.5F; });
  if (isConstant(start.readOnHost<float>())) {
    throw Error("'start' has no outline: it is empty, or covers the whole image");
  }
  StockRunner runner(call);
  const auto filter = runner.make<itk::GeodesicActiveContourLevelSetImageFilter<Floats<Axes>, Floats<Axes>>>();
  filter->SetInput(toItk<Floats<Axes>>(start));
  filter->SetFeatureImage(toItk<Floats<Axes>>(speedOf<Axes>(call, runner, image, sigma, params.edge)));
  filter->SetPropagationScaling(static_cast<float>(params.pressure));
  filter->SetCurvatureScaling(static_cast<float>(params.smoothness));
  filter->SetAdvectionScaling(4);
  filter->SetMaximumRMSError(0.002);
  filter->SetNumberOfIterations(params.iterations);
  Image level = runner.finish(filter);
  std::ranges::for_each(level.writeOnHost<float>(), [](float& value) { value = -value; });
  return asMask(call.executor(), level);
}

}  // namespace

void run(Call& call, const FillParams&) {
  forEachChannel(call, [&]<unsigned Axes>(StockRunner& runner, Floats<Axes>* input, Index) {
    const Magnifier magnifier(call, fromItk(input));
    const auto filter = runner.make<itk::GrayscaleFillholeImageFilter<Floats<Axes>, Floats<Axes>>>();
    filter->SetInput(toItk<Floats<Axes>>(magnifier.up(fromItk(input))));
    return magnifier.down(runner.finish(filter));
  });
}

void run(Call& call, const WatershedParams& params) {
  const Image relief = inPixelUnits(oneChannel(call, "input"));
  setOutput(call, "output",
            withAxesOf(relief.info(), [&]<unsigned Axes>() { return basinsOf<Axes>(call, relief, params); }));
}

void run(Call& call, const GrowParams& params) {
  requireOneChannel(call, "input");
  forEachChannel(call, [&]<unsigned Axes>(StockRunner& runner, Floats<Axes>* input, Index) {
    const auto grow = [&](const auto& filter) {
      filter->SetInput(input);
      addSeeds<Axes>(*filter, call.inputs().get<Table>("seeds"), call.inputs().info("input"));
      return runner.finish(filter);
    };
    if (!params.lower && !params.upper) {
      const auto filter = runner.make<itk::ConfidenceConnectedImageFilter<Floats<Axes>, Bytes<Axes>>>();
      filter->SetMultiplier(params.deviations);
      filter->SetInitialNeighborhoodRadius(2);
      return grow(filter);
    }
    const auto filter = runner.make<itk::ConnectedThresholdImageFilter<Floats<Axes>, Bytes<Axes>>>();
    filter->SetLower(static_cast<float>(params.lower.value_or(-INFINITY)));
    filter->SetUpper(static_cast<float>(params.upper.value_or(INFINITY)));
    return grow(filter);
  });
}

void run(Call& call, const LevelSetParams& params) {
  setOutput(call, "output",
            withAxesOf(call.inputs().info("input"), [&]<unsigned Axes>() { return evolved<Axes>(call, params); }));
}

}  // namespace voxloom::stock
