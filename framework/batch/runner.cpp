#include "framework/batch/runner.h"

#include <algorithm>
#include <atomic>
#include <format>
#include <future>
#include <mutex>
#include <utility>

#include "framework/batch/job.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/host_memory.h"

namespace voxloom::batch {
namespace {

/// What the workers share.
class Crew {
 public:
  Crew(Observer& observer, std::size_t total, std::size_t workers)
      : observer_(observer), total_(total), tail_(4 * workers) {
    // With an item for each core, threads within items only get in each other's way, until few items are left.
    if (std::cmp_greater_equal(workers, CpuExecutor().threads()) && total > tail_) {
      oneThreadEach_.emplace(1);
    }
  }

  /// Nothing when all are taken.
  std::optional<std::size_t> take() {
    const std::size_t next = next_++;
    if (next + tail_ == total_) {
      oneThreadEach_.reset();
    }
    return next < total_ && !wantsCancel() ? std::optional(next) : std::nullopt;
  }

  /// The same words about a thousand files are shown for the first few.
  void warn(const Item& item, const std::string& message) {
    const std::size_t colon = message.rfind(": ");
    const std::scoped_lock lock(talking_);
    if (++repeats_[message.substr(colon == std::string::npos ? 0 : colon + 2)] <= mostRepeats) {
      observer_.onWarning(std::format("item {}: {}", item.name, message));
    }
  }

  void warnOfRepeats() const {
    for (const auto& [words, count] : repeats_) {
      if (count > mostRepeats) {
        observer_.onWarning(std::format("{} more time(s): {}", count - mostRepeats, words));
      }
    }
  }

  void finish(const Item& item, const std::optional<std::string>& failure) {
    const std::scoped_lock lock(talking_);
    if (failure) {
      observer_.onWarning(std::format("item {} failed: {}", item.name, *failure));
    }
    failed_ += failure ? 1 : 0;
    observer_.onProgress(static_cast<double>(++done_) / static_cast<double>(total_));
  }

  void stop() { isStopped_ = true; }
  [[nodiscard]] bool wantsCancel() const { return isStopped_ || observer_.wantsCancel(); }
  [[nodiscard]] std::size_t failed() const { return failed_; }
  [[nodiscard]] std::mutex& gpu() { return gpu_; }

 private:
  static constexpr std::size_t mostRepeats = 5;

  Observer& observer_;
  std::map<std::string, std::size_t> repeats_;
  std::size_t total_;
  std::size_t tail_;
  std::optional<ThreadLimit> oneThreadEach_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> isStopped_ = false;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
  std::mutex talking_;
  std::mutex gpu_;
};

/// One node at a time has the GPU, which would gain nothing from more and may lack the memory.
class ItemObserver : public RunObserver {
 public:
  ItemObserver(Crew& crew, const Item& item, Job::Seen& seen)
      : crew_(crew), item_(item), seen_(seen), gpu_(crew.gpu(), std::defer_lock) {}

  void onFileUsed(const std::filesystem::path& path) override { seen_.found.insert(path); }

  void onNodeStart(const Step& step, const DeviceChoice& choice) override {
    const bool isOnGpu = choice.device.isCuda();
    seen_.deviceByNode[step.node->name] = isOnGpu ? surveyGpus().gpus.at(choice.device.index).name : "cpu";
    if (isOnGpu != gpu_.owns_lock()) {
      isOnGpu ? gpu_.lock() : gpu_.unlock();
    }
  }

  void onNodeDone(const Step& /*step*/, double /*seconds*/) override {
    if (gpu_) {
      gpu_.unlock();
    }
  }

  void onWarning(const std::string& message) override { crew_.warn(item_, withoutStaging(message)); }
  [[nodiscard]] bool wantsCancel() const override { return crew_.wantsCancel(); }

 private:
  Crew& crew_;
  const Item& item_;
  Job::Seen& seen_;
  std::unique_lock<std::mutex> gpu_;
};

int jobsFor(const Registry& registry, const Batch& batch, const std::vector<std::size_t>& items,
            const RunSettings& settings) {
  // Files are compressed, and a pipeline holds several images of floats for each.
  constexpr std::uintmax_t growth = 32;
  const Ledger ledger(batch.state);
  std::uintmax_t largest = 1;
  for (const std::size_t index : items) {
    largest = std::max(largest, Job(registry, batch.items[index], ledger, settings.seed).inputBytes());
  }
  const std::uintmax_t most = settings.threads > 0 ? settings.threads : CpuExecutor().threads() + 1;
  return static_cast<int>(std::clamp<std::uintmax_t>(hostBytes() / 2 / growth / largest, 1, most));
}

/// As in a sweep, where a worker then keeps the steps that do not change.
bool shareInputs(const Item& first, const Item& second) {
  return std::ranges::any_of(
             first.pipeline.nodes,
             [&](const Node& node) { return node.filter == readFilter && second.pipeline.node(node.name) == node; }) ||
         std::ranges::count(first.pipeline.nodes, readFilter, &Node::filter) == 0;
}

}  // namespace

std::vector<std::size_t> pendingItems(const Registry& registry, const Batch& batch, std::uint64_t seed,
                                      std::size_t first, std::size_t step) {
  const Ledger ledger(batch.state);
  std::vector<std::size_t> pending;
  for (std::size_t index = first; index < batch.items.size(); index += step) {
    if (!Job(registry, batch.items[index], ledger, seed).isCurrent()) {
      pending.push_back(index);
    }
  }
  return pending;
}

std::size_t runItems(const Registry& registry, const Batch& batch, const std::vector<std::size_t>& items,
                     const BatchSettings& settings, Observer& observer) {
  RunSettings run = settings.run;
  run.repeats = std::max<Index>(std::ssize(items), 1);
  run.memoise = items.size() > 1 && shareInputs(batch.items[items[0]], batch.items[items[1]]);
  const Ledger ledger(batch.state);
  std::vector<std::future<void>> workers(
      std::min<std::size_t>(settings.jobs > 0 ? settings.jobs : jobsFor(registry, batch, items, run), items.size()));
  // Devices are chosen by all the cores, also while the crew holds each item to one.
  run.threads = CpuExecutor().threads();
  Crew crew(observer, items.size(), workers.size());
  const auto work = [&] {
    Engine engine(registry);
    Job::Seen seen;
    try {
      while (const std::optional<std::size_t> next = crew.take()) {
        const Item& item = batch.items[items[*next]];
        seen.found.clear();
        ItemObserver watcher(crew, item, seen);
        crew.finish(item, Job(registry, item, ledger, run.seed).run(run, engine, watcher, seen, settings.force));
      }
    } catch (...) {
      crew.stop();
      throw;
    }
  };
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  for (std::future<void>& worker : workers) {
    try {
      worker.get();
    } catch (const Cancelled&) {
      crew.stop();  // another worker may have the reason
    }
  }
  crew.warnOfRepeats();
  if (crew.wantsCancel()) {
    throw Cancelled();
  }
  return crew.failed();
}

}  // namespace voxloom::batch
