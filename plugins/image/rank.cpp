#include <cmath>

#include "kernels/image/exact_real.h"
#include "kernels/image/neighbourhoods.h"
#include "plugins/image/components.h"
#include "plugins/image/volume_filters.h"
#include "plugins/image/volume_rules.h"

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

/// Calls `pass(neighbourhoods, number)` in a type that holds each value exactly, and gives the input's type back.
template <class T, class Pass>
void rankIn(Call& call, const Params& params, const Pass& pass) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("input");
  Image current = converted(executor, componentsAsVolumes(executor, call.inputs().image("input")), pixelTypeOf<T>());
  for (int number = 0; number < params.passes(); ++number) {
    Image next(current.info());
    pass(Neighbourhoods<T>{current.read<T>(executor), next.write<T>(executor), current.info().size,
                           radiusOf(info, params.radius)},
         number);
    current = next;
  }
  call.setOutput("output", share(asComponentsOf(executor, converted(executor, current, info.type), info)));
}

template <class Pass>
void rank(Call& call, const Params& params, const Pass& pass) {
  const Image& input = call.inputs().image("input");
  requireExactAsReal(call.executor(), input);
  exactRealOf(input.info().type) == PixelType::Float32 ? rankIn<float>(call, params, pass)
                                                       : rankIn<double>(call, params, pass);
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

double windowsOf(const Ports& inputs, const Params& params, bool separable) {
  const auto [x, y, z] = radiusOf(inputs.info("input"), params.radius);
  return static_cast<double>(inputs.info("input").values()) *
         (separable ? 2 * (x + y + z) + 3 : (2 * x + 1) * (2 * y + 1) * (2 * z + 1));
}

}  // namespace

FilterSpec declareMedian() {
  return rankFilter("image.median", "Median", 30)
      .help(
          "Takes the median of a box around each pixel, in each component and volume. It removes specks and keeps "
          "edges. "
          "Beyond the edge the nearest pixel repeats, and NaN counts as infinity.")
      .cost([](const Ports& inputs, const Params& params) {
        const double windows = windowsOf(inputs, params, false);
        return windows * (windows <= 27 * static_cast<double>(inputs.info("input").values()) ? 2e-10 : 2e-9);
      })
      .run([](Call& call, const Params& params) {
        rank(call, params, [&]<class T>(const Neighbourhoods<T>& job, int) { call.executor().run(Median<T>{job}); });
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
      .choice(&Params::shape, "shape", "Of the neighbourhood; a large box is far faster than a large ball",
              {"ball", "box"})
      .cost([](const Ports& inputs, const Params& params) {
        return 1e-10 * params.passes() * windowsOf(inputs, params, params.shape == Shape::Box);
      })
      .example([](const Vector3<Index>& /*size*/) {
        return Example{.parameters = {{"operation", "close"}, {"radius", "2,1,1"}}};
      })
      .run([](Call& call, const Params& params) {
        const bool largestFirst = params.operation == Operation::Dilate || params.operation == Operation::Close;
        rank(call, params, [&]<class T>(const Neighbourhoods<T>& job, int number) {
          call.executor().run(Extreme<T>{job, largestFirst == (number == 0), params.shape == Shape::Ball});
        });
      });
}

}  // namespace voxloom::image
