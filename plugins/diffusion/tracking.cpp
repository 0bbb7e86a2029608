#include "plugins/diffusion/tracking.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "framework/data/image_ops.h"
#include "framework/data/text.h"
#include "kernels/core/cpu_executor.h"
#include "plugins/diffusion/lines.h"

namespace voxloom::diffusion {
namespace {

constexpr std::size_t mostLabels = 4096;

/// In the grid's axis order, with any components as volumes.
Image inputOn(const ImageInfo& grid, const Call& call, const std::string& port, Index mostVolumes) {
  CpuExecutor cpu;
  const Image given = componentsAsVolumes(cpu, call.inputs().image(port));
  requireSameVoxels(given.info(), port, grid, "the fibres");
  if (given.info().volumes() > mostVolumes) {
    throw Error(std::format("'{}' has {} volumes, but may have at most {}", port, given.info().volumes(), mostVolumes));
  }
  return reorderedLike(cpu, given, grid);
}

/// Calls `mark(voxel, volume, isInside)` on all of a mask, if it is given. Returns its number of volumes.
template <class Mark>
int markBy(const ImageInfo& grid, const Call& call, const std::string& port, Index mostVolumes, const Mark& mark) {
  if (!call.inputs().contains(port)) {
    return 0;
  }
  CpuExecutor cpu;
  const Image mask = asMask(cpu, inputOn(grid, call, port, mostVolumes));
  const std::uint8_t* next = mask.readOnHost<std::uint8_t>().data();
  const auto volumes = static_cast<int>(mask.info().volumes());
  for (int volume = 0; volume < volumes; ++volume) {
    for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
      mark(voxel, volume, *next++ != 0);
    }
  }
  return volumes;
}

/// Returns the labels' values, in the order of their numbers in the terrain.
Table::Numbers markLabels(FibreField& field, const Call& call) {
  if (!call.inputs().contains("labels")) {
    return {};
  }
  CpuExecutor cpu;
  const Image image = converted(cpu, inputOn(field.grid(), call, "labels", 1), PixelType::Float64);
  const std::span<const double> values = image.readOnHost<double>();
  std::set<double> distinct;
  for (const double value : values) {
    if (value > 0 && (value != std::round(value) || (distinct.insert(value).second && distinct.size() > mostLabels))) {
      throw Error(
          std::format("'labels' must hold at most {} different whole numbers, but has {} too", mostLabels, value));
    }
  }
  Table::Numbers labels(distinct.begin(), distinct.end());
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
    field.terrain()[voxel].label =
        values[voxel] > 0 ? std::ranges::upper_bound(labels, values[voxel]) - labels.begin() : 0;
  }
  return labels;
}

Table matrixOf(const Table::Numbers& labels, const std::vector<std::uint32_t>& counts) {
  std::vector<Table::Column> columns{{"label", labels}};
  for (auto row = counts.begin(); const double label : labels) {
    columns.push_back({numberText(label), Table::Numbers(row, row + std::ssize(labels))});
    row += std::ssize(labels);
  }
  return Table(std::move(columns));
}

/// From three indices for each point. Fresh memory is slow to touch, so each column has a core.
Table tableOf(std::span<const float> indices, const std::vector<Index>& ends, const ImageInfo& grid) {
  std::array<Table::Numbers, 4> columns;
  const auto fill = [&](Table::Numbers& cells, int axis) {
    const Vector3<double>& along = grid.geometry.direction.at(axis);
    const Vector3<double>& spacing = grid.geometry.spacing;
    const Vector3<double> steps{along[0] * spacing[0], along[1] * spacing[1], along[2] * spacing[2]};
    const double origin = grid.geometry.worldOf(grid.start).at(axis);
    for (std::size_t i = 0; i < indices.size(); i += 3) {
      cells.push_back(origin + dot(steps, {indices[i], indices[i + 1], indices[i + 2]}));
    }
  };
  CpuExecutor().parallelFor(std::ssize(columns), 1, [&](Index begin, Index end) {
    for (Index column = begin; column < end; ++column) {
      Table::Numbers cells;
      cells.reserve(ends.back());
      for (std::size_t line = 1; column == 0 && line < ends.size(); ++line) {
        cells.resize(ends[line], static_cast<double>(line));
      }
      if (column > 0) {
        fill(cells, static_cast<int>(column - 1));
      }
      columns.at(column) = std::move(cells);
    }
  });
  return Lines::tableOf(std::move(columns));
}

/// The lines that are kept, of which so many are chosen for their points, evenly over their numbers.
class Tally {
 public:
  explicit Tally(Index mostChosen) : mostChosen_(mostChosen) {}

  void add(Index first, const std::vector<Halves>& batch) {
    for (Index number = first; const Halves halves : batch) {
      steps_ += halves.steps();
      kept_ += halves.steps() > 0 ? 1 : 0;
      if (halves.steps() > 0 && mostChosen_ > 0) {
        chosen_.emplace_back(number, halves);
      }
      ++number;
    }
    if (std::ssize(chosen_) > mostChosen_) {
      // Multiples of the golden ratio, modulo 1.
      std::ranges::nth_element(chosen_, chosen_.begin() + mostChosen_, {},
                               [](const Chosen& line) { return line.first * 0x9E3779B97F4A7C15U; });
      chosen_.resize(mostChosen_);
    }
  }

  [[nodiscard]] Index kept() const { return kept_; }
  [[nodiscard]] double meanSteps() const {
    return static_cast<double>(steps_) / static_cast<double>(std::max<Index>(kept_, 1));
  }

  [[nodiscard]] Table lines(Executor& executor, const Tracking& tracking, const ImageInfo& grid) {
    std::ranges::sort(chosen_, {}, &Chosen::first);
    std::vector<WriteLines::Line> places;
    std::vector<Index> ends{0};
    for (const auto& [number, halves] : chosen_) {
      places.push_back({.number = number, .middle = ends.back() + halves.backward});
      ends.push_back(ends.back() + halves.steps() + 1);
    }
    const Buffer<WriteLines::Line> placesThere = executor.upload(places);
    Image points({.components = 3, .size = {ends.back(), 1, 1, 1}});
    executor.run(WriteLines{tracking, std::ssize(places), placesThere.data(),
                            static_cast<Vector3<float>*>(points.write(executor))});
    return tableOf(points.readOnHost<float>(), ends, grid);
  }

 private:
  using Chosen = std::pair<Index, Halves>;

  Index mostChosen_;
  Index kept_ = 0;
  Index steps_ = 0;
  std::vector<Chosen> chosen_;
};

/// Returns the seeds.
std::vector<Index> markMasks(FibreField& field, const Call& call, int& waypoints) {
  std::vector<Terrain>& terrain = field.terrain();
  const auto flagging = [&](int flag) {
    return [&terrain, flag](Index voxel, int volume, bool isInside) {
      terrain[voxel].flags |= isInside ? flag << volume : 0;
    };
  };
  markBy(field.grid(), call, "mask", 1,
         [&](Index voxel, int, bool isInside) { terrain[voxel].slot |= isInside ? 0 : -1; });
  markBy(field.grid(), call, "exclude", 1, flagging(Terrain::excludes));
  markBy(field.grid(), call, "stop", 1, flagging(Terrain::stops));
  waypoints = markBy(field.grid(), call, "waypoints", Terrain::mostWaypoints, flagging(1));
  std::vector<Index> seeds;
  markBy(field.grid(), call, "seeds", 1, [&](Index voxel, int, bool isInside) {
    if (isInside) {
      seeds.push_back(voxel);
    }
  });
  return seeds;
}

}  // namespace

void trackThrough(FibreField& field, Call& call, FibreField::Rules rules, Index mostLines) {
  Executor& executor = call.executor();
  const Table::Numbers labels = markLabels(field, call);
  std::vector<Index> seeds = markMasks(field, call, rules.waypoints);
  const Tracking tracking = field.tracking(rules, std::move(seeds), call.context().seed);
  const Index total = tracking.seedCount * rules.linesPerSeed;
  if (std::cmp_greater(total, std::numeric_limits<std::uint32_t>::max())) {
    throw UsageError(std::format("{} lines from each of {} seeds are more than the 2^32 that can be counted",
                                 rules.linesPerSeed, tracking.seedCount));
  }

  const Buffer<std::uint32_t> connections = executor.allocate<std::uint32_t>(std::ssize(labels) * std::ssize(labels));
  executor.zeroBytes(connections.data(), connections.size() * sizeof(std::uint32_t));
  TraceLines job{.tracking = tracking,
                 .visits = call.wants("visits") ? call.write<std::uint32_t>("visits") : nullptr,
                 .connections = labels.empty() ? nullptr : connections.data(),
                 .labels = static_cast<int>(labels.size())};
  if (job.visits != nullptr) {
    executor.zeroBytes(job.visits, field.grid().voxels() * sizeof(std::uint32_t));
  }
  Tally tally(call.wants("lines") ? mostLines : 0);
  const auto perBatch = static_cast<Index>(4096 * executor.coreEquivalents());
  for (; job.first < total; job.first += perBatch) {
    job.count = std::min(perBatch, total - job.first);
    const Buffer<Halves> halves = executor.allocate<Halves>(job.count);
    job.halves = halves.data();
    executor.run(job);
    tally.add(job.first, executor.download(halves));
    call.progress(static_cast<double>(job.first + job.count) / static_cast<double>(total));
  }

  if (tally.kept() == 0) {
    call.warn(
        total == 0
            ? "no seed lies where there are fibres, so there are no lines"
            : std::format("none of the {} lines was kept: they miss a waypoint, meet an exclusion or are too short",
                          total));
  }
  if (call.wants("lines") && tally.kept() > mostLines) {
    call.warn(
        std::format("'lines' holds {} of the {} lines, from all over the seeds; --most-lines sets how many. The other "
                    "outputs count all",
                    mostLines, tally.kept()));
  }
  if (call.wants("connections") && labels.empty()) {
    call.warn("'connections' is empty, since there are no 'labels'");
  }
  const auto cell = [](auto value) { return Table::Numbers{static_cast<double>(value)}; };
  call.setOutput("summary", share(Table({{"seeds", cell(tracking.seedCount)},
                                         {"started", cell(total)},
                                         {"kept", cell(tally.kept())},
                                         {"mean_length", cell(tally.meanSteps() * rules.step)}})));
  call.setOutput("connections", share(matrixOf(labels, executor.download(connections))));
  call.setOutput("lines", share(tally.lines(executor, tracking, field.grid())));
}

}  // namespace voxloom::diffusion
