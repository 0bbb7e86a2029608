#pragma once

// Levenberg's method on a batch of small non-linear least-squares problems.
//
// `problems.at(item)` is one problem. It gives size(), and rss(team, x) and normalEquations(team, x) summed over the
// team. Items for which `problems.skips(item)` are left alone.

#include "kernels/core/least_squares.h"

namespace voxloom {
inline namespace VOXLOOM_BACKEND {

template <class T>
struct Minima {
  Index count;
  /// [item][stride]: the start, and afterwards the minimum.
  T* x;
  Index stride;
  T* rss;
};

/// One search, a step at a time.
template <class T, class Vector>
struct LevenbergSearch {
  static constexpr int mostGoodSteps = 200;
  static constexpr T epsilon = std::numeric_limits<T>::epsilon();
  static constexpr T tolerance = std::max(T(1e-8), epsilon);
  static constexpr T largestDamping = T(5e19);

  Vector x{};
  T rss = 0;
  T damping = T(0.05);
  int goodSteps = 0;
  bool going = false;

  /// Tries one step from x, where the equations were formed, and says whether it was taken. Without `mine` the team
  /// only keeps its neighbours company.
  template <class Team, class Problem, class Equations>
  VOXLOOM_KERNEL bool tryStep(const Team& team, const Problem& problem, const Equations& equations, bool mine) {
    // Damping below this changes no bit, and after a bad step every decade of it would have to be climbed again.
    const T floored = lanes::max(damping, lanes::max(epsilon * equations.smallestUsedDiagonal(), T(1e-30)));
    Vector trial{};
    const bool solved = equations.solve(floored, trial);
    T promised = 0;
    VOXLOOM_UNROLL
    for (int i = 0; i < problem.size(); ++i) {
      promised = lanes::fma(trial[i], equations.right[i], promised);
      trial[i] += x[i];
    }
    const T trialRss = problem.rss(team, trial);
    const bool taken = mine && solved && trialRss < rss;
    if (taken) {
      going = rss - trialRss > tolerance * rss && ++goodSteps < mostGoodSteps;
      x = trial;
      rss = trialRss;
      damping = floored * T(0.1);
    } else if (mine) {
      damping = floored * 10;
      const bool nothingToGain = solved && promised <= tolerance * rss;
      going = !nothingToGain && damping <= largestDamping;
    }
    return taken;
  }
};

/// Searches take anything from 10 to 400 steps, so each team draws its next item from a queue as soon as it is free.
template <class T, class Problems>
struct LevenbergWorker {
  Problems problems;
  Minima<T> minima;
  Index* queue;

  using Equations = NormalEquations<T, decltype(problems.at(0).size())>;
  using Search = LevenbergSearch<T, typename Equations::Vector>;

  /// Gives every idle team a new search, as long as there are any.
  template <class Team>
  VOXLOOM_KERNEL void refill(const Team& team, Search& search, Index& item, bool& drained) const {
    while (team.any(!search.going && !drained)) {
      const bool idle = !search.going && !drained;
      const Index next = team.takeNumber(queue, idle);
      drained = drained || (idle && next >= minima.count);
      if (idle && !drained && !problems.skips(next)) {
        item = next;
        search = {.going = true};
        VOXLOOM_UNROLL
        for (int i = 0; i < problems.at(item).size(); ++i) {
          search.x[i] = minima.x[item * minima.stride + i];
        }
      }
    }
  }

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index /*worker*/) const {
    // Good and bad steps mostly alternate. Two tries for each Jacobian keep the teams of a warp in phase.
    constexpr int triesPerJacobian = onGpu ? 2 : 100;
    Search search;
    Index item = 0;
    bool drained = false;
    for (refill(team, search, item, drained); team.any(search.going); refill(team, search, item, drained)) {
      const bool busy = search.going;
      const auto problem = problems.at(item);
      const Equations equations = problem.normalEquations(team, search.x);
      search.rss = search.goodSteps == 0 ? equations.squares : search.rss;
      bool waiting = busy;
      VOXLOOM_ROLLED
      for (int tries = 0; tries < triesPerJacobian && team.any(waiting); ++tries) {
        waiting = !search.tryStep(team, problem, equations, waiting) && waiting && search.going;
      }
      if (busy && !search.going && team.leads()) {
        minima.rss[item] = search.rss;
        VOXLOOM_UNROLL
        for (int i = 0; i < problem.size(); ++i) {
          minima.x[item * minima.stride + i] = search.x[i];
        }
      }
    }
  }
};

template <class Shape, class Problems>
void minimiseEach(Backend& executor, const Problems& problems, const Minima<typename Shape::Scalar>& minima) {
  const Buffer<Index> queue = executor.upload(std::vector<Index>{0});
  forEachTeam<Shape>(executor, std::min(minima.count, teamsAtOnce<Shape>(executor)), {},
                     LevenbergWorker<typename Shape::Scalar, Problems>{problems, minima, queue.data()});
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
