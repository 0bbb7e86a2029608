#include <cmath>

#include "kernels/image/neighbourhoods.h"
#include "plugins/image/components.h"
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

Vector3<int> radiusOf(const ImageInfo& info, const Params& params) {
  Vector3<int> radius{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t given = params.radius.size() == 1 ? 0 : axis;
    radius.at(axis) =
        given < params.radius.size() && (axis < 2 || info.size[2] > 1) ? static_cast<int>(params.radius[given]) : 0;
  }
  return radius;
}

/// Calls `pass(neighbourhoods, number)` in a type that holds each value exactly, and gives the input's type back.
template <class T, class Pass>
void rankIn(Call& call, const Params& params, const Pass& pass) {
  Executor& executor = call.executor();
  const ImageInfo& info = call.inputs().info("input");
  Image current = converted(executor, componentsAsVolumes(executor, call.inputs().image("input")), pixelTypeOf<T>());
  for (int number = 0; number < params.passes(); ++number) {
    Image next(current.info());
    pass(Neighbourhoods<T>{current.read<T>(executor), next.write<T>(executor), current.info().size,
                           radiusOf(info, params)},
         number);
    current = next;
  }
  call.setOutput("output", share(asComponentsOf(executor, converted(executor, current, info.type), info)));
}

template <class Pass>
void rank(Call& call, const Params& params, const Pass& pass) {
  const Image& input = call.inputs().image("input");
  const PixelType type = input.info().type;
  if (type == PixelType::Int64 || type == PixelType::UInt64) {
    if (const ValueRange range = finiteRange(call.executor(), input);
        std::max(-range.lowest, range.highest) >= 0x1p53) {
      throw Error("'input' has whole numbers beyond 2^53, which this filter cannot tell apart");
    }
  }
  sizeOf(type) <= 2 || type == PixelType::Float32 ? rankIn<float>(call, params, pass)
                                                  : rankIn<double>(call, params, pass);
}

Filter<Params> rankFilter(const std::string& id, const std::string& title, double largestRadius) {
  Filter<Params> filter(id, title);
  filter.input({.name = "input", .help = "Any image"})
      .output({.name = "output", .help = "An image of the same type"}, like("input"))
      .parameter(&Params::radius, "radius", "One for all axes, or one for each of x, y and z",
                 {.minimum = 0, .maximum = largestRadius, .unit = "pixels", .most = 3, .wholeNumbers = true})
      .halo([](const Ports& inputs, const Params& params) {
        const auto [x, y, z] = radiusOf(inputs.info("input"), params);
        const Index passes = params.passes();
        return Vector3<Index>{passes * x, passes * y, passes * z};
      });
  return filter;
}

double windowsOf(const Ports& inputs, const Params& params, bool separable) {
  const auto [x, y, z] = radiusOf(inputs.info("input"), params);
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
