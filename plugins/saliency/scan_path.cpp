#include "plugins/saliency/scan_path.h"

#include <Eigen/Core>

#include "kernels/saliency/itti.h"

namespace voxloom::saliency {
namespace {

constexpr double step = 1e-4;
/// It gives up when nothing has won for this many steps, as in a flat map.
constexpr int patience = 10'000;

/// Leaky integrate-and-fire units in SI units: a map unit and a competing unit for each cell, and one global inhibitor.
class Network {
 public:
  Network(std::span<const float> map, Index width, double focusRadius)
      : input_(Eigen::Map<const Eigen::ArrayXf>(map.data(), std::ssize(map)).cast<double>()),
        width_(width),
        sigma_(0.3 * focusRadius) {}

  /// The cell that wins next, or -1.
  Index nextWinner() {
    for (int waited = 0; waited < patience; ++waited) {
      if (const Index winner = advance(); winner >= 0) {
        return winner;
      }
    }
    return -1;
  }

  [[nodiscard]] double milliseconds() const { return steps_ / 10.0; }

 private:
  Index advance() {
    constexpr double threshold = 0.001;
    constexpr double rest = -0.02;
    ++steps_;
    map_ += step / 5e-8 * (1e-9 * input_ - (1e-7 + returnInhibition_) * map_);
    returnInhibition_ *= 0.9999;
    competing_ =
        (competing_ + step / 1e-9 * (5e-8 * map_ - 1e-8 * competing_ - inhibition_ * (competing_ - rest))).max(rest);
    global_ += step / 1e-9 * (-1e-8 * global_ - excitation_ * (global_ - 0.1));
    inhibition_ = global_ >= threshold ? 0.01 : 0;
    if (global_ >= threshold) {
      global_ = excitation_ = 0;
    }
    Index winner = -1;
    if (competing_.maxCoeff() >= threshold) {
      competing_.maxCoeff(&winner);
      competing_ = (competing_ >= threshold).select(0, competing_);
      // Cells that fire while the inhibitor charges are part of the same shift of attention.
      winner = excitation_ == 0 && inhibition_ == 0 ? winner : -1;
      excitation_ = inhibition_ == 0 ? 1e-7 : 0;
    }
    if (winner >= 0) {
      inhibitReturnTo(winner);
    }
    return winner;
  }

  void inhibitReturnTo(Index winner) {
    const double strength = 0.1 * map_[winner];
    for (Index cell = 0; cell < input_.size(); ++cell) {
      const Index across = cell % width_ - winner % width_;
      const Index down = cell / width_ - winner / width_;
      const double exponent = -static_cast<double>(across * across + down * down) / (2 * sigma_ * sigma_);
      returnInhibition_[cell] += strength * (std::exp(exponent) - 1e-4 * std::exp(exponent / 16));
    }
    // The limits keep Euler's steps stable.
    returnInhibition_ = returnInhibition_.min(5e-8 / step).max(-1e-7);
  }

  Eigen::ArrayXd input_;
  Index width_;
  double sigma_;
  Eigen::ArrayXd map_ = Eigen::ArrayXd::Zero(input_.size());
  Eigen::ArrayXd returnInhibition_ = map_;
  Eigen::ArrayXd competing_ = map_;
  double inhibition_ = 0.01;
  double global_ = 0;
  double excitation_ = 0;
  int steps_ = 0;
};

/// The highest cell, after those within a square around each earlier one have been blanked.
class Peaks {
 public:
  Peaks(std::span<const float> map, Index width) : map_(map.begin(), map.end()), width_(width) {}

  Index nextWinner() {
    constexpr Index reach = 72 / 2 / cellSide;
    const Index winner = std::ranges::max_element(map_) - map_.begin();
    if (map_[winner] <= 0) {
      return -1;
    }
    for (Index cell = 0; cell < std::ssize(map_); ++cell) {
      const Index apart =
          std::max(std::abs(cell % width_ - winner % width_), std::abs(cell / width_ - winner / width_));
      map_[cell] = apart <= reach ? 0 : map_[cell];
    }
    return winner;
  }

  [[nodiscard]] double milliseconds() const { return std::nan(""); }

 private:
  std::vector<float> map_;
  Index width_;
};

}  // namespace

Table scanPaths(const Call& call, const Image& rawMaps, const ImageInfo& pictures, Scan scan, int fixations) {
  const Index width = rawMaps.info().size[0];
  const Index cells = width * rawMaps.info().size[1];
  const double focusRadius = static_cast<double>(std::min(pictures.size[0], pictures.size[1])) / 12 / cellSide;
  const std::span<const float> maps = rawMaps.readOnHost<float>();
  std::array<Table::Numbers, 5> columns;
  const auto follow = [&](Index frame, auto network) {
    for (Index order = 1; order <= fixations; ++order) {
      const Index winner = network.nextWinner();
      if (winner < 0) {
        break;
      }
      const std::array row{frame, order, winner % width * cellSide, winner / width * cellSide};
      for (std::size_t column = 0; column < row.size(); ++column) {
        columns.at(column).push_back(static_cast<double>(row.at(column)));
      }
      columns[4].push_back(network.milliseconds());
      call.progress(1);
    }
  };
  for (Index frame = 0; frame * cells < std::ssize(maps); ++frame) {
    const std::span map = maps.subspan(frame * cells, cells);
    scan == Scan::Peaks ? follow(frame, Peaks(map, width)) : follow(frame, Network(map, width, focusRadius));
  }
  std::vector<Table::Column> named{
      {"object", columns[0]}, {"order", columns[1]}, {"x", columns[2]}, {"y", columns[3]}, {"time_ms", columns[4]}};
  if (std::ssize(maps) > cells) {
    named.insert(named.begin(), {"frame", columns[0]});  // as the frames of a video have it
  }
  return Table(named, Table::Shape::Lines);
}

}  // namespace voxloom::saliency
