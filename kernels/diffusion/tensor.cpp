#include "kernels/diffusion/tensor.h"

#include <numbers>

#include "kernels/core/least_squares.h"
#include "kernels/core/symmetric_eigen.h"

namespace voxloom::diffusion {
namespace {

/// The tensor times the largest b, which keeps the equations well scaled, then -ln S0.
using Unknowns = std::array<double, 7>;

/// The scalar maps follow from the tensor's invariants, and need no eigenvalues.
VOXLOOM_KERNEL TensorFit describeTensor(const Unknowns& q, double largestB, double s0, bool withEigensystem) {
  TensorFit fit{};
  fit.s0 = s0;
  VOXLOOM_UNROLL
  for (int i = 0; i < 6; ++i) {
    fit.tensor[i] = q[i] / largestB;
  }
  const auto [xx, xy, xz, yy, yz, zz] = fit.tensor;
  const double mean = (xx + yy + zz) / 3;
  const Matrix3<double> deviation{{{xx - mean, xy, xz}, {xy, yy - mean, yz}, {xz, yz, zz - mean}}};
  const double spread =
      dot(deviation[0], deviation[0]) + dot(deviation[1], deviation[1]) + dot(deviation[2], deviation[2]);
  const double magnitude = spread + 3 * mean * mean;
  fit.meanDiffusivity = mean;
  if (magnitude > 1e-10 && spread > 0) {
    const double skew = 3 * std::sqrt(6.0) * determinant(deviation);
    fit.anisotropy = std::sqrt(1.5 * spread / magnitude);
    fit.mode = lanes::min(lanes::max(skew / (spread * std::sqrt(spread)), -1), 1);
  }
  if (withEigensystem) {
    const Eigensystem system = symmetricEigensystem({{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}}});
    fit.eigenvalues = system.values;
    fit.eigenvectors = system.vectors;
  }
  return fit;
}

struct Design {
  ProtocolView<double> protocol;
  double largestB;

  /// `sample(i)` gives the weights and the targets of the measurements from i on.
  template <class Team, class Sample>
  [[nodiscard]] VOXLOOM_KERNEL Unknowns solve(const Team& team, const Sample& sample) const {
    using V = Team::Lanes;
    NormalEquations<V, Exactly<7>> equations({});
    for (int i = 0; i < protocol.count; i += Team::width) {
      const auto [weight, target] = sample(i);
      const V scale = weight * team.load(protocol.used + i);
      const V gx = team.load(protocol.gradient[0] + i);
      const V gy = team.load(protocol.gradient[1] + i);
      const V gz = team.load(protocol.gradient[2] + i);
      const V once = scale * (1 / largestB);
      const V twice = once + once;
      equations.add(
          {once * gx * gx, twice * gx * gy, twice * gx * gz, once * gy * gy, twice * gy * gz, once * gz * gz, scale},
          target * scale);
    }
    Unknowns q;
    return equations.summedOver(team).solve(0, q) ? q : Unknowns{};
  }
};

/// Without weights the fit is the same linear map in every voxel. Its column j is the fit of a lone 1 at j.
struct InvertDesign {
  Design design;
  /// [unknown][padded]
  double* inverse;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index column) const {
    using V = Team::Lanes;
    const Unknowns q = design.solve(team, [&](int i) {
      return std::array{V(1), lanes::select(team.laneIndex() == static_cast<double>(column - i), V(1), 0)};
    });
    for (int unknown = 0; unknown < 7 && team.leads(); ++unknown) {
      inverse[Index{unknown} * design.protocol.padded + column] = q[unknown];
    }
  }
};

template <class T>
struct FitOne : Design {
  FitTensors<T> job;
  /// Null for the weighted fit.
  const double* inverse;

  /// With no floor, samples that have no logarithm count as 1.
  template <class Team>
  VOXLOOM_KERNEL Unknowns fit(const Team& team, const T* signal, double floor) const {
    using V = Team::Lanes;
    const auto sample = [&](int i) {
      const V y = team.load(signal + i);
      return std::array{lanes::select(y > 0, y, 1),
                        lanes::fastLog2(lanes::select(y > floor, y, floor > 0 ? floor : 1)) * -std::numbers::ln2};
    };
    if (inverse == nullptr) {
      return solve(team, sample);
    }
    std::array sums{V(0), V(0), V(0), V(0), V(0), V(0), V(0)};
    for (int i = 0; i < protocol.count; i += Team::width) {
      const V target = sample(i)[1];
      VOXLOOM_UNROLL
      for (int unknown = 0; unknown < 7; ++unknown) {
        sums[unknown] = lanes::fma(team.load(inverse + Index{unknown} * protocol.padded + i), target, sums[unknown]);
      }
    }
    Unknowns q;
    VOXLOOM_UNROLL
    for (int unknown = 0; unknown < 7; ++unknown) {
      q[unknown] = team.sum(sums[unknown]);
    }
    return q;
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    using V = Team::Lanes;
    const T* signal = job.batch.signals + item * protocol.padded;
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

    Unknowns q = fit(team, signal, 0);
    const double firstS0 = std::exp(-q[6]);
    const double floor = 0.01 * (q[6] <= -23 || firstS0 < mean ? peak : firstS0);
    if (team.any(smallest <= floor)) {
      q = fit(team, signal, floor);
    }
    if (team.leads()) {
      job.fits[item] = describeTensor(q, largestB, lanes::max(std::exp(-q[6]), mean), job.withEigensystem);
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
  using Shape = TeamShape<double, 4>;
  const Design design{protocol->view<double>(), protocol->largestB()};
  const Buffer<double> inverse = executor.allocate<double>(Index{7} * protocol->padded());
  if (!weighted) {
    forEachTeam<Shape>(executor, protocol->padded(), {}, InvertDesign{design, inverse.data()});
  }
  forEachTeam<Shape>(executor, batch.count, {}, FitOne<T>{design, *this, weighted ? nullptr : inverse.data()});
}

template void FitTensors<float>::operator()(Backend&) const;
template void FitTensors<double>::operator()(Backend&) const;

void WriteTensorMaps::operator()(Backend& executor) const { forEach(executor, count, WriteOne{*this}, 2048); }

}  // namespace voxloom::diffusion
