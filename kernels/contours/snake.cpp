#include "kernels/contours/search.h"

namespace voxloom::contours {
namespace {

template <class Threads>
VOXLOOM_KERNEL void runRound(const Threads& group, const RunRound& job) {
  Search<Threads> search(group, job.table, job.criterion, job.memory, *job.memory.progress());
  search.runRound();
  if (group.leads()) {
    *job.memory.progress() = search.progress();
  }
}

#ifdef __CUDACC__
constexpr int blockThreads = 256;

__global__ void __launch_bounds__(blockThreads, 1) roundOfOneSnake(const __grid_constant__ RunRound job) {
  runRound(Group<cooperative_groups::grid_group>{cooperative_groups::this_grid()}, job);
}
#endif

struct ScoreColumn {
  ScoreRectangles job;
  const Sums* summed;
  ScoreRectangles::Best* best;

  VOXLOOM_KERNEL void operator()(Index item) const {
    const Index across = job.cells.x;
    const Index right = item % across + 1;
    const Index left = item / across % across;
    const Index top = item / (across * across);
    const auto band = [&](Index row) { return summed[row * (across + 1) + right] - summed[row * (across + 1) + left]; };
    const double plain = job.criterion.ofOne(job.all);
    ScoreRectangles::Best own{-1, 0};
    for (Index bottom = top + 1; bottom <= job.cells.y && left < right; ++bottom) {
      const double gain = plain - job.criterion.ofTwo(band(bottom) - band(top), job.all);
      own = gain > own.gain ? ScoreRectangles::Best{static_cast<float>(gain), static_cast<int>(bottom)} : own;
    }
    best[item] = own;
  }
};

}  // namespace

void RunRound::operator()(Backend& executor) const {
#ifdef __CUDACC__
  // Waiting for more blocks takes longer, which only a long outline repays.
  const int blocks = std::clamp((table.size.x + table.size.y) / 64, 4, executor.multiprocessors());
  RunRound job = *this;
  void* argument = &job;
  checkCuda(cudaLaunchCooperativeKernel(roundOfOneSnake, blocks, blockThreads, &argument, 0, executor.stream()),
            "starting a kernel");
#else
  runRound(Group{&executor}, *this);
#endif
}

std::vector<ScoreRectangles::Best> ScoreRectangles::operator()(Backend& executor) const {
  const Buffer<Sums> there = executor.upload(*summed);
  const Buffer<Best> best = executor.allocate<Best>(Index{cells.y} * cells.x * cells.x);
  forEach(executor, std::ssize(best), ScoreColumn{*this, there.data(), best.data()}, 256);
  return executor.download(best);
}

}  // namespace voxloom::contours
