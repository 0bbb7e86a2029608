#include "kernels/diffusion/tensor.h"

#include <numbers>

#include "kernels/core/least_squares.h"
#include "kernels/core/symmetric_eigen.h"

namespace voxloom::diffusion {
namespace {

/// The tensor times the largest b, which keeps the equations well scaled, then -ln S0.
using Unknowns = std::array<double, 7>;

VOXLOOM_KERNEL TensorFit describeTensor(const Unknowns& q, double largestB, double s0) {
  TensorFit fit{};
  fit.s0 = s0;
  VOXLOOM_UNROLL
  for (int i = 0; i < 6; ++i) {
    fit.tensor[i] = q[i] / largestB;
  }
  const auto& d = fit.tensor;
  const Eigensystem system = symmetricEigensystem({{{d[0], d[1], d[2]}, {d[1], d[3], d[4]}, {d[2], d[4], d[5]}}});
  const Vector3<double>& values = system.values;
  const double mean = (values[0] + values[1] + values[2]) / 3;
  const Vector3<double> deviations{values[0] - mean, values[1] - mean, values[2] - mean};
  const double spread = dot(deviations, deviations);
  const double magnitude = dot(values, values);
  fit.eigenvalues = values;
  fit.eigenvectors = system.vectors;
  fit.meanDiffusivity = mean;
  if (magnitude > 1e-10 && spread > 0) {
    const double skew = 3 * std::sqrt(6.0) * deviations[0] * deviations[1] * deviations[2];
    fit.anisotropy = std::sqrt(1.5 * spread / magnitude);
    fit.mode = lanes::min(lanes::max(skew / (spread * std::sqrt(spread)), -1), 1);
  }
  return fit;
}

template <class T>
struct FitOne {
  ProtocolView<double> protocol;
  double largestB;
  VoxelBatch<T> batch;
  bool weighted;
  TensorFit* fits;

  /// With no floor, samples that have no logarithm count as 1.
  template <class Team>
  VOXLOOM_KERNEL Unknowns solve(const Team& team, const T* signal, double floor) const {
    using V = Team::Lanes;
    NormalEquations<V, Exactly<7>> equations({});
    for (int i = 0; i < protocol.count; i += Team::width) {
      const V y = team.load(signal + i);
      const V weight = weighted ? lanes::select(y > 0, y, 1) : V(1);
      const V scale = weight * team.load(protocol.used + i);
      const V gx = team.load(protocol.gradient[0] + i);
      const V gy = team.load(protocol.gradient[1] + i);
      const V gz = team.load(protocol.gradient[2] + i);
      const V once = scale * (1 / largestB);
      const V twice = once + once;
      const V logarithm = lanes::fastLog2(lanes::select(y > floor, y, floor > 0 ? floor : 1)) * std::numbers::ln2;
      equations.add(
          {once * gx * gx, twice * gx * gy, twice * gx * gz, once * gy * gy, twice * gy * gz, once * gz * gz, scale},
          -logarithm * scale);
    }
    Unknowns q;
    return equations.summedOver(team).solve(0, q) ? q : Unknowns{};
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    using V = Team::Lanes;
    const T* signal = batch.signals + item * protocol.padded;
    V total(0);
    V largest(0);
    V negatedSmallest(std::numeric_limits<double>::lowest());
    for (int i = 0; i < protocol.count; i += Team::width) {
      const V y = team.load(signal + i);
      total += y;
      largest = lanes::max(largest, lanes::abs(y));
      negatedSmallest =
          lanes::select(team.load(protocol.used + i) > 0, lanes::max(negatedSmallest, -y), negatedSmallest);
    }
    const double mean = team.sum(total) / protocol.count;
    const double peak = team.largest(largest);
    const double smallest = -team.largest(negatedSmallest);

    Unknowns q = solve(team, signal, 0);
    const double firstS0 = std::exp(-q[6]);
    const double floor = 0.01 * (q[6] <= -23 || firstS0 < mean ? peak : firstS0);
    if (team.any(smallest <= floor)) {
      q = solve(team, signal, floor);
    }
    if (team.leads()) {
      fits[item] = describeTensor(q, largestB, lanes::max(std::exp(-q[6]), mean));
    }
  }
};

struct WriteOne {
  WriteTensorMaps maps;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Index voxel = maps.voxels[item];
    const TensorFit& fit = maps.fits[item];
    maps.anisotropy.set(voxel, 0, fit.anisotropy);
    maps.meanDiffusivity.set(voxel, 0, fit.meanDiffusivity);
    maps.mode.set(voxel, 0, fit.mode);
    maps.s0.set(voxel, 0, fit.s0);
    maps.eigenvalues.setVector(voxel, 0, fit.eigenvalues);
    for (int i = 0; i < 6; ++i) {
      maps.tensor.set(voxel, i, fit.tensor[i]);
    }
    const Vector3<double> inWorld = multiply(maps.bvecToWorld, fit.eigenvectors[0]);
    VOXLOOM_UNROLL
    for (int i = 0; i < 3; ++i) {
      maps.eigenvectors[i].setVector(voxel, 0, fit.eigenvectors[i]);
      maps.colour.set(voxel, i, lanes::abs(inWorld[i]) * lanes::min(fit.anisotropy, 1));
    }
    for (int i = 0; maps.predicted.data != nullptr && i < maps.measurements.count; ++i) {
      const auto& [x, y, z] = maps.measurements.gradient;
      const Vector3<double> along = multiply(fit.eigenvectors, {x[i], y[i], z[i]});
      const double decay = dot(fit.eigenvalues, {along[0] * along[0], along[1] * along[1], along[2] * along[2]});
      maps.predicted.set(voxel, i, fit.s0 * std::exp(-decay));
    }
  }
};

}  // namespace

template <class T>
void FitTensors<T>::operator()(Backend& executor) const {
  forEachTeam<TeamShape<double, 4>>(executor, batch.count, {},
                                    FitOne<T>{protocol->view<double>(), protocol->largestB(), batch, weighted, fits});
}

template void FitTensors<float>::operator()(Backend&) const;
template void FitTensors<double>::operator()(Backend&) const;

void WriteTensorMaps::operator()(Backend& executor) const { forEach(executor, count, WriteOne{*this}, 2048); }

}  // namespace voxloom::diffusion
