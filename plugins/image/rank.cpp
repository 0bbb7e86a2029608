#include <cmath>

#include "kernels/image/extreme.h"
#include "kernels/image/neighbourhoods.h"
#include "plugins/image/components.h"
#include "plugins/image/operands.h"
#include "plugins/image/volume_filters.h"

namespace voxloom::image {
namespace {

enum class Operation : std::uint8_t { Dilate, Erode, Open, Close };
enum class Shape : std::uint8_t { Ball, Box };

struct Params {
  std::vector<double> radius{1};
  Operation operation = Operation::Dilate;
  Shape shape = Shape::Ball;

  [[nodiscard]] int passes() const { return operation >= Operation::Open ? 2 : 1; }
};

template <class T>
void takeMedians(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("input");
  const Image input =
      converted(executor, componentsAsVolumes(executor, call.inputs().image("input")), pixelTypeOf<T>());
  Image medians(input.info());
  executor.run(Median<T>{
      {input.read<T>(executor), medians.write<T>(executor), input.info().size, radiusOf(info, params.radius)}});
  call.setOutput("output", share(asComponentsOf(executor, converted(executor, medians, info.type), info)));
}

void morph(Call& call, const Params& params) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("input");
  Image image = inType(call, "input", info.type == PixelType::Int16 ? info.type : commonTypeFor(info.type));
  const bool largestFirst = params.operation == Operation::Dilate || params.operation == Operation::Close;
  for (int pass = 0; pass < params.passes(); ++pass) {
    Image next(image.info());
    executor.run(Extreme{.input = image.read(executor),
                         .output = next.write(executor),
                         .layout = layoutOf(info),
                         .radius = radiusOf(info, params.radius),
                         .largest = largestFirst == (pass == 0),
                         .round = params.shape == Shape::Ball});
    image = next;
  }
  call.setOutput("output", share(converted(executor, image, info.type).describedAs(info)));
}

Filter<Params> rankFilter(const std::string& id, const std::string& title, double largestRadius) {
  Filter<Params> filter(id, title);
  filter.input({.name = "input", .help = "Any image"})
      .output({.name = "output", .help = "An image of the same type"}, like("input"))
      .parameter(&Params::radius, "radius", radiusHelp, radiusUpTo(largestRadius))
      .halo([](const Ports& inputs, const Params& params) {
        const auto [x, y, z] = radiusOf(inputs.info("input"), params.radius);
        const Index passes = params.passes();
        return Vector3<Index>{passes * x, passes * y, passes * z};
      });
  return filter;
}

double costOfMedian(const Ports& inputs, const Params& params) {
  const auto [x, y, z] = radiusOf(inputs.info("input"), params.radius);
  const int window = (2 * x + 1) * (2 * y + 1) * (2 * z + 1);
  return static_cast<double>(inputs.info("input").values()) * window * (window <= 125 ? 2e-10 : 2e-9);
}

double costOfMorphology(const Ports& inputs, const Params& params) {
  const auto [x, y, z] = radiusOf(inputs.info("input"), params.radius);
  const double taps = params.shape == Shape::Box ? 20 : 10 * x + (2 * y + 1) * (2 * z + 1);
  return static_cast<double>(inputs.info("input").bytes()) * params.passes() * taps * 2e-11;
}

}  // namespace

FilterSpec declareMedian() {
  return rankFilter("image.median", "Median", 30)
      .help(
          "Takes the median of a box around each pixel, in each component and volume. It denoises, removes specks and "
          "keeps edges. "
          "Beyond the edge the nearest pixel repeats, and NaN counts as infinity.")
      .cost(costOfMedian)
      .run([](Call& call, const Params& params) {
        const Image& input = call.inputs().image("input");
        requireFitsDouble(call.executor(), input, "input");
        (exactRealOf(input.info().type) == PixelType::Float32 ? takeMedians<float> : takeMedians<double>)(call, params);
      });
}

FilterSpec declareMorphology() {
  return rankFilter("image.morphology", "Morphology", 200)
      .help(
          "Grows or shrinks what is bright, in masks and in grey images. Opening removes bright specks, and closing "
          "fills dark ones. "
          "Pixels beyond the edge, and NaN, are left out.")
      .choice(&Params::operation, "operation",
              "The largest value nearby, the smallest, the smallest and then the largest, or the reverse",
              {"dilate", "erode", "open", "close"})
      .choice(&Params::shape, "shape", "Of the neighbourhood; a large box is faster than a large ball", {"ball", "box"})
      .cost(costOfMorphology)
      .example([](const Vector3<Index>& /*size*/) {
        return Example{.parameters = {{"operation", "close"}, {"radius", "2,1,1"}}};
      })
      .run(morph);
}

}  // namespace voxloom::image
