#include "kernels/diffusion/tensor.h"

#include <numbers>

#include "kernels/core/least_squares.h"
#include "kernels/core/symmetric_eigen.h"

namespace voxloom::diffusion {
namespace {

/// The tensor times the largest b, which keeps the equations well scaled, then -ln S0, then any extras.
template <class Size>
using Unknowns = std::array<double, Size::capacity>;

/// The scalar maps follow from the tensor's invariants, and need no eigenvalues.
VOXLOOM_KERNEL TensorFit describeTensor(const double* q, double largestB, double s0, bool withEigensystem) {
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

template <class Size>
struct Design {
  ProtocolView<double> protocol;
  double largestB;
  Size size;
  bool withKurtosis;

  [[nodiscard]] VOXLOOM_KERNEL Design of(Index item) const { return {protocol.of(item), largestB, size, withKurtosis}; }
  [[nodiscard]] VOXLOOM_KERNEL int firstConfound() const { return withKurtosis ? 8 : 7; }

  /// The rows of the measurements from i on, times `scale`.
  template <class Team, class V>
  [[nodiscard]] VOXLOOM_KERNEL std::array<V, Size::capacity> row(const Team& team, int i, V scale) const {
    const V gx = team.load(protocol.gradient[0] + i);
    const V gy = team.load(protocol.gradient[1] + i);
    const V gz = team.load(protocol.gradient[2] + i);
    const V once = scale * (1 / largestB);
    const V twice = once + once;
    std::array<V, Size::capacity> entries{
        once * gx * gx, twice * gx * gy, twice * gx * gz, once * gy * gy, twice * gy * gz, once * gz * gz, scale};
    if constexpr (Size::capacity > 7) {
      const V b = team.load(protocol.b + i) * (1 / largestB);
      entries[7] = b * b * scale * (-1.0 / 6);
      for (int unknown = firstConfound(); unknown < size; ++unknown) {
        entries[unknown] = team.load(protocol.confound(unknown - firstConfound()) + i) * scale;
      }
    }
    return entries;
  }

  /// `sample(i)` gives the weights and the targets of the measurements from i on.
  template <class Team, class Sample>
  [[nodiscard]] VOXLOOM_KERNEL Unknowns<Size> solve(const Team& team, const Sample& sample) const {
    using V = Team::Lanes;
    NormalEquations<V, Size> equations(size);
    for (int i = 0; i < protocol.count; i += Team::width) {
      const auto [weight, target] = sample(i);
      const V scale = weight * team.load(protocol.used + i);
      equations.add(row(team, i, scale), target * scale);
    }
    Unknowns<Size> q;
    return equations.summedOver(team).solve(0, q) ? q : Unknowns<Size>{};
  }

  /// Without the weights.
  template <class Team, class Sample>
  [[nodiscard]] VOXLOOM_KERNEL double squaredError(const Team& team, const Sample& sample,
                                                   const Unknowns<Size>& q) const {
    using V = Team::Lanes;
    V sum(0);
    for (int i = 0; i < protocol.count; i += Team::width) {
      const V used = team.load(protocol.used + i);
      const auto entries = row(team, i, used);
      V error = -sample(i)[1] * used;
      VOXLOOM_UNROLL
      for (int unknown = 0; unknown < size; ++unknown) {
        error = lanes::fma(entries[unknown], q[unknown], error);
      }
      sum = lanes::fma(error, error, sum);
    }
    return team.sum(sum);
  }
};

/// Without weights the fit is the same linear map in every voxel. Its column j is the fit of a lone 1 at j.
template <class Size>
struct InvertDesign {
  Design<Size> design;
  /// [unknown][padded]
  double* inverse;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index column) const {
    using V = Team::Lanes;
    const Unknowns<Size> q = design.solve(team, [&](int i) {
      return std::array{V(1), lanes::select(team.laneIndex() == static_cast<double>(column - i), V(1), 0)};
    });
    for (int unknown = 0; unknown < design.size && team.leads(); ++unknown) {
      inverse[Index{unknown} * design.protocol.padded + column] = q[unknown];
    }
  }
};

template <class T, class Size>
struct FitOne {
  Design<Size> designs;
  FitTensors<T> job;
  /// Null if each voxel has equations of its own.
  const double* inverse;

  /// With no floor, samples that have no logarithm count as 1.
  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL auto samplesOf(const T* signal, double floor) const {
    return [signal, floor, weighted = job.weighted](int i) {
      const auto y = Team::load(signal + i);
      return std::array{weighted ? lanes::select(y > 0, y, 1) : typename Team::Lanes(1),
                        lanes::fastLog2(lanes::select(y > floor, y, floor > 0 ? floor : 1)) * -std::numbers::ln2};
    };
  }

  template <class Team, class Sample>
  [[nodiscard]] VOXLOOM_KERNEL Unknowns<Size> fit(const Team& team, const Design<Size>& design,
                                                  const Sample& sample) const {
    using V = Team::Lanes;
    if (inverse == nullptr) {
      return design.solve(team, sample);
    }
    std::array<V, Size::capacity> sums;
    sums.fill(V(0));
    for (int i = 0; i < design.protocol.count; i += Team::width) {
      const V target = sample(i)[1];
      VOXLOOM_UNROLL
      for (int unknown = 0; unknown < design.size; ++unknown) {
        sums[unknown] =
            lanes::fma(team.load(inverse + Index{unknown} * design.protocol.padded + i), target, sums[unknown]);
      }
    }
    Unknowns<Size> q{};
    VOXLOOM_UNROLL
    for (int unknown = 0; unknown < design.size; ++unknown) {
      q[unknown] = team.sum(sums[unknown]);
    }
    return q;
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    using V = Team::Lanes;
    const Design<Size> design = designs.of(item);
    const ProtocolView<double>& protocol = design.protocol;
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

    Unknowns<Size> q = fit(team, design, samplesOf<Team>(signal, 0));
    const double firstS0 = std::exp(-q[6]);
    const double floor = 0.01 * (q[6] <= -23 || firstS0 < mean ? peak : firstS0);
    const auto raised = samplesOf<Team>(signal, floor);
    if (team.any(smallest <= floor)) {
      q = fit(team, design, raised);
    }
    const double sse = job.withSse ? design.squaredError(team, raised, q) : 0;
    if (!team.leads()) {
      return;
    }
    const double s0 = lanes::min(lanes::max(std::exp(-q[6]), mean), 1e3 * strongestSignal);
    TensorFit result = describeTensor(q.data(), design.largestB, s0, job.withEigensystem);
    result.sse = static_cast<float>(sse);
    if constexpr (Size::capacity > 7) {
      result.kurtosisTerm = design.withKurtosis ? static_cast<float>(q[7] / (design.largestB * design.largestB)) : 0;
      for (int unknown = design.firstConfound(); unknown < design.size; ++unknown) {
        result.effects[unknown - design.firstConfound()] = static_cast<float>(q[unknown]);
      }
    }
    job.fits[item] = result;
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
    const double squaredMean = fit.meanDiffusivity * fit.meanDiffusivity;
    maps.sse.set(voxel, 0, fit.sse);
    maps.kurtosis.set(voxel, 0, squaredMean > 1e-20 ? fit.kurtosisTerm / squaredMean : 0);
    for (int i = 0; i < maps.confounds; ++i) {
      maps.effects.set(voxel, i, fit.effects[i]);
    }
    if (maps.predicted.data != nullptr || maps.residuals.data != nullptr || maps.bValues.data != nullptr) {
      writeEachVolume(item, fit);
    }
  }

  VOXLOOM_KERNEL void writeEachVolume(Index item, const TensorFit& fit) const {
    const Index voxel = maps.voxels[item];
    const ProtocolView<double> protocol = maps.measurements.of(item);
    const auto& [x, y, z] = protocol.gradient;
    for (int i = 0; i < protocol.count; ++i) {
      const Vector3<double> along = multiply(fit.eigenvectors, {x[i], y[i], z[i]});
      double decay = dot(fit.eigenvalues, {along[0] * along[0], along[1] * along[1], along[2] * along[2]}) -
                     fit.kurtosisTerm * protocol.b[i] * protocol.b[i] / 6;
      for (int which = 0; which < maps.confounds; ++which) {
        decay += fit.effects[which] * protocol.confound(which)[i];
      }
      const double predicted = lanes::min(fit.s0 * std::exp(-decay), double{std::numeric_limits<float>::max()});
      maps.predicted.set(voxel, i, predicted);
      maps.bValues.set(voxel, i, protocol.b[i]);
      if (maps.residuals.data != nullptr) {
        maps.residuals.set(voxel, i, maps.signals[item * protocol.padded + i] - predicted);
      }
    }
  }
};

}  // namespace

template <class T>
void FitTensors<T>::operator()(Backend& executor) const {
  using Shape = TeamShape<double, 4>;
  const auto fitWith = [&]<class Size>(Size size) {
    const Design<Size> design{protocol->view<double>(), protocol->largestB(), size, withKurtosis};
    const bool isShared = !weighted && design.protocol.voxelStride == 0;
    const Buffer<double> inverse = executor.allocate<double>(Index{Size::capacity} * protocol->padded());
    if (isShared) {
      forEachTeam<Shape>(executor, protocol->padded(), {}, InvertDesign<Size>{design, inverse.data()});
    }
    forEachTeam<Shape>(executor, batch.count, {}, FitOne<T, Size>{design, *this, isShared ? inverse.data() : nullptr});
  };
  if (const int extras = protocol->confounds() + (withKurtosis ? 1 : 0); extras > 0) {
    fitWith(AtMost<7 + mostExtras>{7 + extras});
  } else {
    fitWith(Exactly<7>{});
  }
}

template void FitTensors<float>::operator()(Backend&) const;
template void FitTensors<double>::operator()(Backend&) const;

void WriteTensorMaps::operator()(Backend& executor) const { forEach(executor, count, WriteOne{*this}, 2048); }

}  // namespace voxloom::diffusion
