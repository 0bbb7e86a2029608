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

using Coordinates = std::vector<Vector3<double>>;

Coordinates coordinatesOf(const Call& call, std::string_view port) {
  const auto& table = call.inputs().get<Table>(port);
  Coordinates points(table.rows());
  for (int axis = 0; axis < (table.find("z") == nullptr ? 2 : 3); ++axis) {
    for (std::size_t row = 0; const double value : table.numbers(std::array{"x", "y", "z"}.at(axis))) {
      if (!std::isfinite(value)) {
        throw Error(
            std::format("row {} of '{}' has an empty or infinite coordinate. Remove that row or, for points in a "
                        "plane, the column z",
                        row + 1, port));
      }
      points[row++][axis] = value;
    }
  }
  return points;
}

/// A little farther along x or y than any other can lie and still be near, even after rounding.
double reachAlong(int axis, const Vicinity& vicinity, const Coordinates& points) {
  const auto size = [axis](const Vector3<double>& point) { return std::abs(point[axis]); };
  const double reach = std::min(vicinity.highest.at(axis), std::sqrt(vicinity.squaredRadius));
  return reach * 1.001 + 1e-12 * size(std::ranges::max(points, {}, size)) + 1e-150;
}

/// Points in the order of a search.
class Sorted {
 public:
  Sorted(Executor& executor, const Coordinates& points, double bandHeight) : keys_(points.size()) {
    for (std::size_t row = 0; row < points.size(); ++row) {
      keys_[row] = {std::floor(points[row][1] / bandHeight), points[row][0], row};
    }
    std::ranges::sort(keys_);
    std::vector<double> columns(4 * points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      for (std::size_t column = 0; column < 4; ++column) {
        columns[column * points.size() + i] = column < 3 ? points[rowAt(i)][column] : std::get<0>(keys_[i]);
      }
    }
    columns_ = executor.upload(columns);
  }

  [[nodiscard]] std::size_t rowAt(std::size_t place) const { return std::get<2>(keys_[place]); }

  [[nodiscard]] Points part(Index first, Index most) const {
    const Index rows = std::ssize(keys_);
    const double* x = columns_.data() + first;
    return {.axes = {x, x + rows, x + 2 * rows}, .bands = x + 3 * rows, .count = std::min(most, rows - first)};
  }

 private:
  /// The band, x and the row.
  std::vector<std::tuple<double, double, std::size_t>> keys_;
  Buffer<double> columns_;
};

/// Progress runs from `done` for a `share` of the whole.
Table::Numbers countNear(const Call& call, const Vicinity& vicinity, double done, double share) {
  Executor& executor = call.executor();
  Table::Numbers totals(call.inputs().get<Table>("points").rows());
  const auto others = static_cast<Index>(call.inputs().get<Table>("others").rows());
  if (totals.empty() || others == 0) {
    return totals;
  }
  const Coordinates points = coordinatesOf(call, "points");
  const double bandHeight = reachAlong(1, vicinity, points);
  const Sorted sortedPoints(executor, points, bandHeight);
  const Sorted sortedOthers(executor, coordinatesOf(call, "others"), bandHeight);
  const double reach = reachAlong(0, vicinity, points);
  const Index batch = divideUp(static_cast<Index>(executor.coreEquivalents()) * 400'000'000, others);
  const Buffer<double> counts = executor.allocate<double>(std::ssize(points));
  for (Index first = 0; first < std::ssize(points); first += batch) {
    call.progress(done + share * static_cast<double>(first) / static_cast<double>(points.size()));
    executor.run(CountNear{sortedPoints.part(first, batch), sortedOthers.part(0, others), vicinity, reach,
                           counts.data() + first});
  }
  for (std::size_t place = 0; const double count : executor.download(counts)) {
    totals[sortedPoints.rowAt(place++)] = count;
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
        return 1e-6 * static_cast<double>(inputs.get<Table>("points").rows() + inputs.get<Table>("others").rows());
      })
      .example(example)
      .run(run);
}

}  // namespace voxloom::image
