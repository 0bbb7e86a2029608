#pragma once

// FitSticks for any precision. Each precision has a source file of its own, so that they compile side by side.

#include "kernels/diffusion/sticks_problem.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

template <class T, class Fibres>
struct FitVoxel {
  using Problem = SticksProblem<T, Fibres>;
  static constexpr T trace = T(0.001);

  FitSticks<T> job;
  ProtocolView<T> protocol;
  Fibres fibres;

  /// From the fibre at which the running sum reaches one, fractions become a trace.
  VOXLOOM_KERNEL void repair(SticksFit<T>& fit, T sum) const {
    for (int k = 0; k < fibres; ++k) {
      sum += fit.sticks[k].fraction;
      if (sum >= 1) {
        fit.sticks[k].fraction = trace;
      }
    }
  }

  VOXLOOM_KERNEL static void point(Stick<T>& stick, const Vector3<T>& direction) {
    stick.theta = std::atan2(lanes::sqrt(squared(direction[0]) + squared(direction[1])), direction[2]);
    stick.phi = std::atan2(direction[1], direction[0]);
  }

  /// Each fraction is half the one before, or less if they would reach one.
  VOXLOOM_KERNEL void guessFractions(SticksFit<T>& fit, T anisotropy) const {
    T fraction = anisotropy < 1 ? anisotropy : T(0.95);
    T sum = 0;
    for (int k = 0; k < fibres; ++k) {
      while (sum + fraction >= 1 && fraction > 0) {
        fraction /= 2;
      }
      fit.sticks[k].fraction = fraction;
      sum += fraction;
      fraction /= 2;
    }
  }

  /// With all else fixed the signal is linear in the fractions.
  template <class Team>
  VOXLOOM_KERNEL void solveFractions(const Team& team, const T* signal, SticksFit<T>& fit) const {
    using V = Team::Lanes;
    const auto attenuation = Attenuation<T>::exponential(fit.diffusivity);
    std::array<Vector3<T>, Fibres::capacity> directions;
    for (int k = 0; k < fibres; ++k) {
      directions[k] = Orientation<T>::of(fit.sticks[k].theta, fit.sticks[k].phi).vector();
    }
    NormalEquations<V, Fibres> equations(fibres);
    for (int i = 0; i < protocol.count; i += Team::width) {
      const V ball = attenuation(team.load(protocol.b + i));
      const Vector3<V> gradient = loadGradient(team, protocol.gradient, i);
      std::array<V, Fibres::capacity> row;
      for (int k = 0; k < fibres; ++k) {
        row[k] = (attenuation(squared(project(gradient, directions[k]))) - ball) * fit.s0;
      }
      equations.add(row, lanes::fma(ball, -fit.s0, team.load(signal + i)));
    }
    const auto total = equations.summedOver(team);
    std::array<T, Fibres::capacity> fractions;
    // Fibres beyond the third start in one direction, and the slight damping shares their fraction out.
    const bool solved = total.solve(T(1e-5) * total.smallestUsedDiagonal(), fractions);
    fractions[0] -= fit.f0;
    for (int k = 0; k < fibres; ++k) {
      fit.sticks[k].fraction = solved && std::isfinite(fractions[k]) ? lanes::abs(fractions[k]) : trace;
    }
    repair(fit, 0);
  }

  template <class Team>
  VOXLOOM_KERNEL SticksFit<T> startFromTensor(const Team& team, const Problem& problem, const TensorFit& tensor) const {
    SticksFit<T> fit{};
    fit.s0 = static_cast<T>(tensor.s0);
    fit.f0 = problem.withF0 ? trace : 0;
    for (int k = 0; k < fibres; ++k) {
      const Vector3<double>& axis = tensor.eigenvectors[lanes::min(k, 2)];
      point(fit.sticks[k], {static_cast<T>(axis[0]), static_cast<T>(axis[1]), static_cast<T>(axis[2])});
    }
    if (job.model == SticksModel::Single) {
      fit.diffusivity = static_cast<T>(tensor.meanDiffusivity > 0 ? 2 * tensor.meanDiffusivity : 0.001);
      guessFractions(fit, static_cast<T>(tensor.anisotropy));
    } else {
      fit.diffusivity = static_cast<T>(tensor.eigenvalues[0] > 0 ? tensor.eigenvalues[0] : 0.002);
      solveFractions(team, problem.signal, fit);
    }
    return fit;
  }

  VOXLOOM_KERNEL void finish(const Problem& problem, const Problem::Vector& x, SticksFit<T>& fit) const {
    const VoxelModel<T, Fibres> voxel = problem.decode(x).voxel;
    fit.s0 = voxel.s0;
    fit.diffusivity = voxel.attenuation.mean();
    fit.spread = lanes::sqrt(voxel.attenuation.mean() * voxel.attenuation.scale());
    fit.f0 = voxel.mixture.f0;
    fit.includesF0 = problem.withF0;
    VOXLOOM_UNROLL
    for (int k = 0; k < fibres; ++k) {
      Stick<T> stick{.fraction = voxel.mixture.fractions[k], .theta = 0, .phi = 0};
      point(stick, voxel.orientations[k].vector());
      int place = k;
      for (; place > 0 && fit.sticks[place - 1].fraction < stick.fraction; --place) {
        fit.sticks[place] = fit.sticks[place - 1];
      }
      if (job.model == SticksModel::Multi && stick.fraction == 0) {
        stick.fraction = trace;
      }
      fit.sticks[place] = stick;
    }
    if (job.model != SticksModel::Constrained) {
      repair(fit, fit.f0);
    }
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    const bool active = job.f0 != NoiseFloor::WhereDropped || !job.fits[item].includesF0;
    if (!team.any(active)) {
      return;
    }
    const Problem problem{.protocol = protocol,
                          .signal = job.batch.signals + item * protocol.padded,
                          .model = job.model,
                          .fibres = fibres,
                          .withF0 = job.f0 == NoiseFloor::With};
    auto x = problem.encode(job.model == SticksModel::Multi ? job.fits[item]
                                                            : startFromTensor(team, problem, job.tensors[item]));
    levenberg(team, problem, x, active);
    SticksFit<T> fit{};
    finish(problem, x, fit);
    if (active && team.leads()) {
      job.fits[item] = fit;
    }
  }
};

}  // namespace VOXLOOM_BACKEND

template <class T>
void FitSticks<T>::operator()(Backend& executor) const {
  withCount<3, mostFibres>(fibres, [&]<class Fibres>(Fibres count) {
    forEachTeam<TeamShape<T, 8>>(executor, batch.count, {}, FitVoxel<T, Fibres>{*this, protocol->view<T>(), count});
  });
}

}  // namespace voxloom::diffusion
