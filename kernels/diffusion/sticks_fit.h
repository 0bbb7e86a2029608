#pragma once

// FitSticks for any precision. Each precision has a source file of its own, so that they compile side by side.

#include "kernels/core/levenberg.h"
#include "kernels/diffusion/sticks_problem.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

template <class T, class Fibres>
struct SticksProblems {
  FitSticks<T> job;
  ProtocolView<T> protocol;
  Fibres fibres;

  [[nodiscard]] VOXLOOM_ANYWHERE bool skips(Index item) const {
    return job.f0 == NoiseFloor::WhereDropped && job.fits[item].includesF0;
  }

  [[nodiscard]] VOXLOOM_ANYWHERE SticksProblem<T, Fibres> at(Index item) const {
    return {.protocol = protocol.of(item),
            .signal = job.batch.signals + item * protocol.padded,
            .model = job.model,
            .fibres = fibres,
            .withF0 = job.f0 == NoiseFloor::With,
            .radialRatio = job.radialRatio};
  }
};

/// Starting and finishing take little time, so they are compiled once for any number of fibres.
using AnyFibres = AtMost<mostFibres>;
template <class T>
using AnyProblem = SticksProblem<T, AnyFibres>;

template <class T>
inline constexpr auto trace = static_cast<T>(0.001);

/// From the fibre at which the running sum reaches one, fractions become a trace. Says whether any did.
template <class T>
VOXLOOM_KERNEL bool repair(SticksFit<T>& fit, int fibres, T sum) {
  for (int k = 0; k < fibres; ++k) {
    sum += fit.sticks[k].fraction;
    if (sum >= 1) {
      fit.sticks[k].fraction = trace<T>;
    }
  }
  return sum >= 1;
}

template <class T>
VOXLOOM_KERNEL void point(Stick<T>& stick, const Vector3<T>& direction) {
  stick.theta = std::atan2(lanes::sqrt(squared(direction[0]) + squared(direction[1])), direction[2]);
  stick.phi = std::atan2(direction[1], direction[0]);
}

template <class T>
struct StartSearch : SticksProblems<T, AnyFibres> {
  using SticksProblems<T, AnyFibres>::job, SticksProblems<T, AnyFibres>::fibres;

  AnyProblem<T>::Vector* x;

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
  VOXLOOM_KERNEL void solveFractions(const Team& team, const AnyProblem<T>& problem, SticksFit<T>& fit) const {
    using V = Team::Lanes;
    const ProtocolView<T>& rows = problem.protocol;
    const auto attenuation = Attenuation<T>::exponential(fit.diffusivity);
    std::array<Vector3<T>, mostFibres> directions;
    for (int k = 0; k < fibres; ++k) {
      directions[k] = Orientation<T>::of(fit.sticks[k].theta, fit.sticks[k].phi).vector();
    }
    NormalEquations<V, AnyFibres> equations(fibres);
    for (int i = 0; i < rows.count; i += Team::width) {
      const V ball = attenuation(team.load(rows.b + i));
      const Vector3<V> gradient = loadGradient(team, rows.gradient, i);
      std::array<V, mostFibres> row;
      for (int k = 0; k < fibres; ++k) {
        row[k] = (attenuation(squared(project(gradient, directions[k]))) - ball) * fit.s0;
      }
      equations.add(row, lanes::fma(ball, -fit.s0, team.load(problem.signal + i)));
    }
    const auto total = equations.summedOver(team);
    std::array<T, mostFibres> fractions;
    // Fibres beyond the third start in one direction, and the slight damping shares their fraction out.
    const bool solved = total.solve(T(1e-5) * total.smallestUsedDiagonal(), fractions);
    fractions[0] -= fit.f0;
    for (int k = 0; k < fibres; ++k) {
      fit.sticks[k].fraction = solved && std::isfinite(fractions[k]) ? lanes::abs(fractions[k]) : trace<T>;
    }
    repair(fit, fibres, T{0});
  }

  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL SticksFit<T> startFromTensor(const Team& team, const AnyProblem<T>& problem,
                                                            const TensorFit& tensor) const {
    SticksFit<T> fit{};
    fit.s0 = static_cast<T>(tensor.s0);
    fit.f0 = problem.withF0 ? trace<T> : 0;
    for (int k = 0; k < fibres; ++k) {
      const Vector3<double>& axis = tensor.eigenvectors[lanes::min(k, 2)];
      point(fit.sticks[k], {static_cast<T>(axis[0]), static_cast<T>(axis[1]), static_cast<T>(axis[2])});
    }
    if (job.model == SticksModel::Single) {
      fit.diffusivity = static_cast<T>(tensor.meanDiffusivity > 0 ? 2 * tensor.meanDiffusivity : 0.001);
      guessFractions(fit, static_cast<T>(tensor.anisotropy));
    } else {
      fit.diffusivity = static_cast<T>(tensor.eigenvalues[0] > 0 ? tensor.eigenvalues[0] : 0.002);
      solveFractions(team, problem, fit);
    }
    return fit;
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    const AnyProblem<T> problem = this->at(item);
    const SticksFit<T> start =
        job.model == SticksModel::Multi ? job.fits[item] : startFromTensor(team, problem, job.tensors[item]);
    if (team.leads()) {
      x[item] = problem.encode(start);
    }
  }
};

template <class T>
struct FinishSearch {
  SticksProblems<T, AnyFibres> problems;
  const AnyProblem<T>::Vector* x;
  const T* rss;

  VOXLOOM_KERNEL void operator()(Index item) const {
    if (problems.skips(item)) {
      return;
    }
    const AnyProblem<T> problem = problems.at(item);
    const VoxelModel<T, AnyFibres> voxel = problem.decode(x[item]).voxel;
    SticksFit<T> fit{.s0 = voxel.s0,
                     .diffusivity = voxel.attenuation.mean(),
                     .spread = lanes::sqrt(voxel.attenuation.mean() * voxel.attenuation.scale()),
                     .f0 = voxel.mixture.f0,
                     .rss = rss[item],
                     .includesF0 = problem.withF0,
                     .sticks = {}};
    for (int k = 0; k < problem.fibres; ++k) {
      Stick<T> stick{.fraction = voxel.mixture.fractions[k], .theta = 0, .phi = 0};
      point(stick, voxel.orientations[k].vector());
      if (problem.model == SticksModel::Multi && stick.fraction == 0) {
        stick.fraction = trace<T>;
      }
      int place = k;
      for (; place > 0 && fit.sticks[place - 1].fraction < stick.fraction; --place) {
        fit.sticks[place] = fit.sticks[place - 1];
      }
      fit.sticks[place] = stick;
    }
    if (problem.model != SticksModel::Constrained && repair(fit, problem.fibres, fit.f0)) {
      fit.rss = std::numeric_limits<T>::max();
    }
    problems.job.fits[item] = fit;
  }
};

}  // namespace VOXLOOM_BACKEND

template <class T>
void FitSticks<T>::operator()(Backend& executor) const {
  using Shape = TeamShape<T, 8>;
  using Vector = AnyProblem<T>::Vector;
  const SticksProblems<T, AnyFibres> problems{*this, protocol->view<T>(), {fibres}};
  const Buffer<Vector> x = executor.allocate<Vector>(batch.count);
  const Buffer<T> rss = executor.allocate<T>(batch.count);
  forEachTeam<Shape>(executor, batch.count, {}, StartSearch<T>{problems, x.data()});
  withCount<3, mostFibres>(fibres, [&]<class Fibres>(Fibres count) {
    minimiseEach<Shape>(executor, SticksProblems<T, Fibres>{*this, problems.protocol, count},
                        {.count = batch.count,
                         .x = reinterpret_cast<T*>(x.data()),
                         .stride = std::tuple_size_v<Vector>,
                         .rss = rss.data()});
  });
  forEach(executor, batch.count, FinishSearch<T>{problems, x.data(), rss.data()}, 256);
}

}  // namespace voxloom::diffusion
