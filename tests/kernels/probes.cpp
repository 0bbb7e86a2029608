#include "tests/kernels/probes.h"

#include "kernels/core/levenberg.h"
#include "kernels/core/random.h"
#include "kernels/core/reduce.h"
#include "kernels/core/symmetric_eigen.h"

namespace voxloom::test {
namespace {

struct Encrypt {
  ProbePhilox job;
  VOXLOOM_KERNEL void operator()(Index /*item*/) const { *job.result = philox(job.counter, job.key); }
};

struct Evaluate {
  ProbeFunction job;

  template <class V>
  VOXLOOM_KERNEL void at(Index /*row*/, Index column) const {
    const V x = lanes::load<V>(job.values + column);
    if (job.which == ProbeFunction::Which::Normal) {
      const auto uniforms = lanes::fromEachLane<V>([&](int lane) {
        return RandomStream{.seed = 7, .place = static_cast<std::uint64_t>(column + lane)}.uniforms(0, 0);
      });
      lanes::store(job.values + column, normalsFrom(uniforms[0], uniforms[1])[0]);
    } else {
      lanes::store(job.values + column,
                   job.which == ProbeFunction::Which::Exp2 ? lanes::fastExp2(x) : lanes::fastLog2(x));
    }
  }
};

struct Read {
  const int* values;
  VOXLOOM_ANYWHERE Index operator()(Index i) const { return values[i]; }
};

using Three = Exactly<3>;

template <class Team>
VOXLOOM_KERNEL Team::Lanes timeAt(const Team& team, int first) {
  return (team.laneIndex() + static_cast<double>(first)) / double{probeRows};
}

struct FitParabola {
  ProbeFit job;

  template <class Team>
  VOXLOOM_KERNEL void operator()(const Team& team, Index item) const {
    using V = Team::Lanes;
    NormalEquations<V, Three> equations({});
    for (int i = 0; i < probeRows; i += Team::width) {
      const V t = timeAt(team, i);
      equations.add({V(1), t, t * t}, team.load(job.y + item * probeRows + i));
    }
    Vector3<double> x{};
    if (equations.summedOver(team).solve(0, x) && team.leads()) {
      reinterpret_cast<Vector3<double>*>(job.x)[item] = x;
    }
  }
};

struct Decay {
  const double* y;

  VOXLOOM_ANYWHERE static Three size() { return {}; }

  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL NormalEquations<double, Three> normalEquations(const Team& team,
                                                                              const Vector3<double>& x) const {
    using V = Team::Lanes;
    NormalEquations<V, Three> equations({});
    for (int i = 0; i < probeRows; i += Team::width) {
      const V t = timeAt(team, i);
      const V decay = lanes::fastExp2(t * (-x[1] * std::numbers::log2e));
      equations.add({decay, t * decay * -x[0], V(1)}, team.load(y + i) - decay * x[0] - x[2]);
    }
    return equations.summedOver(team);
  }

  template <class Team>
  [[nodiscard]] VOXLOOM_KERNEL double rss(const Team& team, const Vector3<double>& x) const {
    return normalEquations(team, x).squares;
  }
};

struct Decays {
  const double* y;

  VOXLOOM_ANYWHERE static bool skips(Index item) { return item % 10 == 9; }
  [[nodiscard]] VOXLOOM_ANYWHERE Decay at(Index item) const { return {y + item * probeRows}; }
};

struct Diagonalise {
  ProbeEigen job;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Eigensystem system = symmetricEigensystem(job.matrices[item]);
    job.matrices[item] = system.vectors;
    job.values[item] = system.values;
  }
};

}  // namespace

void ProbePhilox::operator()(Backend& executor) const { forEach(executor, 1, Encrypt{*this}); }

void ProbeFunction::operator()(Backend& executor) const { forEachInRows<float>(executor, 1, count, Evaluate{*this}); }

Index ProbeSums::operator()(Backend& executor) const {
  exclusiveSum(executor, count, Read{values}, prefixSums);
  return executor.download(reduce(executor, count, Index{0}, Read{values}, std::plus<>())).front();
}

void ProbeFit::operator()(Backend& executor) const {
  using Shape = TeamShape<double, 8>;
  if (linear) {
    forEachTeam<Shape>(executor, count, {}, FitParabola{*this});
  } else {
    const Buffer<double> rss = executor.allocate<double>(count);
    minimiseEach<Shape>(executor, Decays{y}, {.count = count, .x = x, .stride = 3, .rss = rss.data()});
  }
}

void ProbeEigen::operator()(Backend& executor) const { forEach(executor, count, Diagonalise{*this}); }

}  // namespace voxloom::test
