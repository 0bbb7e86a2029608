#include "kernels/core/statistics.h"

#include <cmath>

#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

struct Params {};

struct Quantity {
  const char* port;
  const char* help;
  double Statistics::* member;
  /// Sums depend on the order of adding.
  bool summed = false;
};

constexpr std::array quantities{
    Quantity{"minimum", "The smallest value", &Statistics::minimum},
    Quantity{"maximum", "The largest value", &Statistics::maximum},
    Quantity{"sum", "The sum", &Statistics::sum, true},
    Quantity{"mean", "The mean", &Statistics::mean, true},
    Quantity{"deviation", "The standard deviation, dividing by the count", &Statistics::deviation, true},
    Quantity{"minimum-index", "Where the minimum first occurs, counting values in memory", &Statistics::minimumAt},
    Quantity{"maximum-index", "Where the maximum first occurs, counting values in memory", &Statistics::maximumAt}};

Table tableOf(const Statistics& found, const ImageInfo& info) {
  std::vector<Table::Column> columns{{"count", Table::Numbers{found.count}}};
  for (const Quantity& quantity : quantities) {
    std::string name = quantity.port;
    std::ranges::replace(name, '-', '_');
    columns.push_back({name, Table::Numbers{found.*quantity.member}});
  }
  for (const auto& [prefix, index] : {std::pair{"minimum_", found.minimumAt}, {"maximum_", found.maximumAt}}) {
    double rest = std::floor(index / info.components);
    for (int axis = 0; axis < 3; ++axis) {
      const auto length = static_cast<double>(info.size[axis]);
      columns.push_back({std::string(prefix) + "xyz" [axis],
                         Table::Numbers { std::fmod(rest, length) + static_cast<double>(info.start[axis]) }});
      rest = std::floor(rest / length);
    }
  }
  return Table(columns);
}

void run(Call& call, const Params& /*params*/) {
  Executor& executor = call.executor();
  const Image& input = call.inputs().image("input");
  requireFitsDouble(executor, input, "input");
  const bool withPositions = call.wants("table") || call.wants("minimum-index") || call.wants("maximum-index");
  const Buffer<Statistics> found =
      executor.run(FindStatistics{input.read(executor), input.info().values(), withPositions});
  for (const Quantity& quantity : quantities) {
    if (call.wants(quantity.port)) {
      executor.run(ConvertPixels{.input = {&(found.data()->*quantity.member), PixelType::Float64},
                                 .output = call.write<double>(quantity.port),
                                 .outputType = PixelType::Float64,
                                 .count = 1});
    }
  }
  if (call.wants("table")) {
    call.setOutput("table", share(tableOf(executor.download(found).front(), input.info())));
  }
}

/// Whole numbers, whose sums are the same in any order.
Example example(const Vector3<Index>& size) {
  Image image({.type = PixelType::UInt8, .axes = 3, .size = {size[0], size[1], size[2], 1}});
  std::ranges::generate(image.writeOnHost<std::uint8_t>(), [i = 0]() mutable { return ++i * 37 % 251; });
  return {.inputs = {{"input", share(image)}}};
}

}  // namespace

FilterSpec declareStatistics() {
  Filter<Params> filter("image.statistics", "Statistics");
  filter
      .help(
          "Summarises the finite values of all components and volumes, in double precision. Each number also comes "
          "as an image of one pixel, which stays on the GPU for image.scalar-arithmetic or image.normalise.")
      .input(anyImage())
      .output({.name = "table",
               .help = "One row: the count, each number below, and the x, y and z of both extremes",
               .type = std::string(Table::typeName)})
      .example(example);
  for (const Quantity& quantity : quantities) {
    filter.output(
        {.name = quantity.port,
         .help = quantity.help,
         .agreement = quantity.summed ? Agreement::within(1e-12) : Agreement{}},
        [](const Ports&, const Params&) { return ImageInfo{.type = PixelType::Float64, .size = {1, 1, 1, 1}}; });
  }
  return filter.run(run);
}

}  // namespace voxloom::image
