#include <cmath>
#include <format>
#include <limits>

#include "kernels/image/point_pairs.h"
#include "plugins/image/toolbox.h"

namespace voxloom::image {
namespace {

enum class Shape : std::uint8_t { Sphere, Box, Cylinder };
enum class Test : std::uint8_t { Any, None };

struct Params {
  Shape shape = Shape::Sphere;
  std::vector<double> reach{1};
  Test test = Test::Any;
  Shape clearShape = Shape::Sphere;
  std::optional<std::vector<double>> clearReach;
};

Vicinity vicinityOf(Shape shape, const std::vector<double>& reach, std::string_view parameter) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double last = reach.back();
  const double second = reach.size() > 1 ? reach[1] : last;
  if (shape == Shape::Box) {
    const double deep = reach.size() == 2 ? infinity : last;
    return {.lowest = {-reach[0], -second, -deep}, .highest = {reach[0], second, deep}, .squaredRadius = infinity};
  }
  if (shape == Shape::Sphere && reach.size() > 1) {
    throw UsageError(std::format("'{}' has {} numbers, but a sphere takes one, its radius", parameter, reach.size()));
  }
  Vicinity vicinity{.lowest = {-infinity, -infinity, -infinity},
                    .highest = {infinity, infinity, infinity},
                    .squaredRadius = reach[0] * reach[0],
                    .isSphere = shape == Shape::Sphere};
  if (shape == Shape::Cylinder) {
    vicinity.lowest[2] = -last;
    vicinity.highest[2] = second;
  }
  return vicinity;
}

/// All x, then all y, then all z.
Buffer<double> uploadPoints(const Call& call, std::string_view port) {
  const auto& table = call.inputs().get<Table>(port);
  std::vector<double> coordinates;
  for (const std::string_view axis : {"x", "y", "z"}) {
    if (axis != "z" || table.find(axis) != nullptr) {
      std::ranges::copy(table.numbers(axis), std::back_inserter(coordinates));
    }
  }
  const auto bad = std::ranges::find_if_not(coordinates, [](double value) { return std::isfinite(value); });
  if (bad != coordinates.end()) {
    throw Error(std::format(
        "row {} of '{}' has an empty or infinite coordinate. Remove that row or, for points in a plane, the column z",
        (bad - coordinates.begin()) % table.rows() + 1, port));
  }
  coordinates.resize(3 * table.rows());
  return call.executor().upload(coordinates);
}

Points pointsIn(const Buffer<double>& coordinates, Index first, Index most) {
  const auto rows = static_cast<Index>(coordinates.size() / 3);
  const double* x = coordinates.data() + first;
  return {.axes = {x, x + rows, x + 2 * rows}, .count = std::min(most, rows - first)};
}

/// Progress runs from `done` for a `share` of the whole.
Table::Numbers countNear(const Call& call, const Vicinity& vicinity, double done, double share) {
  Executor& executor = call.executor();
  const auto points = static_cast<Index>(call.inputs().get<Table>("points").rows());
  const auto others = static_cast<Index>(call.inputs().get<Table>("others").rows());
  Table::Numbers totals(points);
  if (points == 0 || others == 0) {
    return totals;
  }
  const Buffer<double> pointsThere = uploadPoints(call, "points");
  const Buffer<double> othersThere = uploadPoints(call, "others");
  const auto cores = static_cast<Index>(executor.coreEquivalents());
  const Index slices = std::min(divideUp(cores * 512, points), others);
  const Index batch = divideUp(cores * 100'000'000, points);
  const Buffer<double> counts = executor.upload(std::vector<double>(slices * points));
  for (Index first = 0; first < others; first += batch) {
    call.progress(done + share * static_cast<double>(first) / static_cast<double>(others));
    executor.run(CountNear{pointsIn(pointsThere, 0, points), pointsIn(othersThere, first, batch), vicinity, slices,
                           counts.data()});
  }
  for (Index i = 0; const double count : executor.download(counts)) {
    totals[i++ % points] += count;
  }
  return totals;
}

Table rowsThatPass(std::vector<Table::Column> columns, const Table::Numbers& passes) {
  for (Table::Column& column : columns) {
    std::visit(
        [&]<class Cells>(Cells& cells) {
          Cells kept;
          for (std::size_t row = 0; row < cells.size(); ++row) {
            if (passes[row] != 0) {
              kept.push_back(cells[row]);
            }
          }
          cells = std::move(kept);
        },
        column.cells);
  }
  return Table(std::move(columns), Table::Shape::Points);
}

void run(Call& call, const Params& params) {
  const auto& points = call.inputs().get<Table>("points");
  if ((points.find("z") == nullptr) != (call.inputs().get<Table>("others").find("z") == nullptr)) {
    call.warn("only one of 'points' and 'others' has a column z, so the other's points lie at z = 0");
  }
  const double part = params.clearReach ? 0.5 : 1;
  const Table::Numbers near = countNear(call, vicinityOf(params.shape, params.reach, "reach"), 0, part);
  const Table::Numbers blocking =
      params.clearReach ? countNear(call, vicinityOf(params.clearShape, *params.clearReach, "clear-reach"), part, part)
                        : Table::Numbers(near.size());
  Table::Numbers passes(near.size());
  std::ranges::transform(near, blocking, passes.begin(), [&](double count, double inTheWay) {
    return (count > 0) == (params.test == Test::Any) && inTheWay == 0 ? 1 : 0;
  });
  std::vector<Table::Column> columns = points.columns();
  call.setOutput("kept", share(rowsThatPass(columns, passes)));
  for (Table::Column added : {Table::Column{"near", near}, {"blocking", blocking}, {"passes", passes}}) {
    std::erase_if(columns, [&](const Table::Column& column) { return column.name == added.name; });
    columns.push_back(std::move(added));
  }
  call.setOutput("counts", share(Table(std::move(columns), Table::Shape::Points)));
}

Example example(const Vector3<Index>& size) {
  const auto scattered = [&](std::uint64_t seed) {
    std::vector<Table::Column> columns;
    for (const char* axis : {"x", "y", "z"}) {
      const DataPtr noise = exampleNoise({size[0], size[1], 1}, 1, 3 * seed + columns.size());
      const std::span<const float> values = dataAs<Image>(noise)->readOnHost<float>();
      columns.push_back({axis, Table::Numbers(values.begin(), values.end())});
    }
    return share(Table(columns));
  };
  return {.inputs = {{"points", scattered(1)}, {"others", scattered(2)}},
          .parameters = {{"reach", 0.1}, {"clear-shape", "cylinder"}, {"clear-reach", "0.05,0.1,0"}}};
}

}  // namespace

FilterSpec declarePointsNear() {
  const std::string table(Table::typeName);
  const std::vector<std::string> shapes{"sphere", "box", "cylinder"};
  const Limits reaches{.minimum = 0, .most = 3};
  return Filter<Params>("image.points-near", "Points near points")
      .help(
          "Counts, for each point, the others that lie in a shape around it, its surface included. A point passes if "
          "there are any, or none, and if a second shape, where one is given, is empty.")
      .input({.name = "points", .help = "The columns x, y and perhaps z", .type = table})
      .input({.name = "others", .help = "The same; a point that is in both tables counts itself", .type = table})
      .output({.name = "counts", .help = "The points' rows, with the columns near, blocking and passes", .type = table})
      .output({.name = "kept", .help = "The rows that pass", .type = table})
      .choice(&Params::shape, "shape", "Around each point; a cylinder stands along z", shapes)
      .parameter(&Params::reach, "reach",
                 "A sphere's radius; a box's half sides along x, y and z; a cylinder's radius, height above and depth "
                 "below. One number stands for all",
                 reaches)
      .choice(&Params::test, "test", "How many others a point needs in order to pass", {"any", "none"})
      .choice(&Params::clearShape, "clear-shape", "Of the space that must be empty", shapes)
      .parameter(&Params::clearReach, "clear-reach", "Of that space, as for 'reach'; if not set, there is none",
                 reaches)
      .cost([](const Ports& inputs, const Params&) {
        return 1e-9 * static_cast<double>(inputs.get<Table>("points").rows() * inputs.get<Table>("others").rows());
      })
      .example(example)
      .run(run);
}

}  // namespace voxloom::image
