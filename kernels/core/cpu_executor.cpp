#include "kernels/core/cpu_executor.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstring>
#include <future>

#include "kernels/core/error.h"

namespace voxloom {
namespace {

constexpr Index bytesPerTask = 512 << 10;

}  // namespace

struct CpuExecutor::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

CpuExecutor::CpuExecutor(int threads, Lanes lanes) : lanes_(lanes) {
  const auto allowed =
      static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  arena_ = std::make_unique<Arena>(threads > 0 ? std::min(threads, allowed) : allowed);
}

CpuExecutor::~CpuExecutor() = default;

int CpuExecutor::threads() const { return arena_->max_concurrency(); }

void CpuExecutor::parallelFor(Index count, Index grain, const std::function<void(Index, Index)>& work) {
  if (count <= 0) {
    return;
  }
  if (count <= grain) {
    work(0, count);
    return;
  }
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot see how TBB's library orders its tasks.
  std::future<void> second = std::async(std::launch::async, work, count / 2, count);
  work(0, count / 2);
  second.get();
  return;
#endif
  const tbb::blocked_range<Index> all(0, count, static_cast<std::size_t>(std::max<Index>(grain, 1)));
  arena_->execute([&] {
    // Isolated, so that a thread waiting here with a lock held never picks up an outer task that wants the lock.
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(all, [&](const auto& range) { work(range.begin(), range.end()); }); });
  });
}

void CpuExecutor::zeroBytes(void* memory, std::size_t bytes) {
  parallelFor(static_cast<Index>(bytes), bytesPerTask, [&](Index begin, Index end) {
    std::memset(static_cast<std::byte*>(memory) + begin, 0, static_cast<std::size_t>(end - begin));
  });
}

void CpuExecutor::copyBytes(void* to, const void* from, std::size_t bytes) {
  parallelFor(static_cast<Index>(bytes), bytesPerTask, [&](Index begin, Index end) {
    std::memcpy(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin,
                static_cast<std::size_t>(end - begin));
  });
}

CpuExecutor& Executor::asCpu() {
  if (device().isCuda()) {
    throw Error("this filter was built without CUDA; run it with --device cpu");
  }
  return dynamic_cast<CpuExecutor&>(*this);
}

ThreadLimit::ThreadLimit(int threads)
    : control_(std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                                     static_cast<std::size_t>(threads))) {}

}  // namespace voxloom
