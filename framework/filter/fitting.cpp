#include "framework/filter/fitting.h"

#include <algorithm>
#include <deque>
#include <format>
#include <future>
#include <list>
#include <mutex>

#include "framework/data/image_ops.h"
#include "framework/filter/tiles.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

struct Work {
  const FilterSpec& filter;
  Ports inputs;
  Parameters parameters;
  const PortNames& wanted;

  [[nodiscard]] Ports on(const Context& context, const std::optional<Region>& region) const {
    return region ? executeRegion(filter, inputs, parameters, wanted, context, *region)
                  : execute(filter, inputs, parameters, wanted, context);
  }

  [[nodiscard]] ImageInfo shapeOf(const std::string& port) const {
    return filter.output(port).shape(inputs, parameters);
  }

  /// Images on other grids are left for the filter to refuse.
  [[nodiscard]] bool canBeCut() const {
    const auto isOnGrid = [&](const auto& input) {
      const auto* image = dataAs<Image>(input.second);
      const InputPort& port = filter.input(input.first);
      return image == nullptr || port.isMask || port.staysWhole ||
             !gridMismatch(image->info(), inputs.info(filter.inputs.front().name));
    };
    const auto hasShape = [&](const std::string& port) { return static_cast<bool>(filter.output(port).shape); };
    return !wanted.empty() && std::ranges::all_of(wanted, hasShape) &&
           (filter.makesParts || (filter.halo && std::ranges::all_of(inputs, isOnGrid)));
  }

  [[nodiscard]] Region whole() const {
    return filter.makesParts ? shapeOf(*wanted.begin()).region() : inputs.info(filter.inputs.front().name).region();
  }

  /// Of inputs and outputs. What the filter needs beside them shows only when it runs.
  [[nodiscard]] std::size_t bytesPerVoxel() const {
    std::size_t bytes = 0;
    for (const std::string& port : wanted) {
      const ImageInfo shape = shapeOf(port);
      bytes += shape.pixelBytes() * shape.volumes();
    }
    for (const auto& [port, data] : inputs) {
      if (const auto* image = dataAs<Image>(data);
          image != nullptr && !filter.makesParts && !filter.input(port).staysWhole) {
        bytes += image->info().pixelBytes() * image->info().volumes();
      }
    }
    return bytes;
  }
};

/// Each device takes tiles on a thread of its own. The caller's thread alone speaks to the caller's observer.
class Tiles : public Observer {
 public:
  Tiles(Work work, const Region& region, Index mostVoxels, const Context& context)
      : work_(std::move(work)),
        whole_(work_.whole()),
        region_(region),
        cutting_{
            .image = whole_.size,
            .halo = work_.filter.makesParts ? Vector3<Index>{} : work_.filter.halo(work_.inputs, work_.parameters)},
        context_(context),
        mostVoxels_(std::max(mostVoxels, region.voxels() >> 20)),
        waiting_{region} {
    work_.inputs = withMasksInOrder(work_.filter, work_.inputs, cpu_);
  }

  Ports runOn(const std::vector<Executor*>& executors) {
    shareAmong(executors);
    if (!waiting_.empty()) {
      shareAmong({executors.front()});
    }
    warnings_.tellIfAllIdle(tilesDone_, context_.observer);
    Ports results;
    for (const auto& [port, image] : joined_) {
      results[port] = share(image);
    }
    return results;
  }

  void onWarning(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    if (const std::optional<std::string> text = warnings_.firstOfKind(message)) {
      unsaid_.push_back(*text);
    }
  }

  void onIdle(const std::string& why) override {
    const std::scoped_lock lock(mutex_);
    warnings_.noteIdle(why);
  }

  [[nodiscard]] bool wantsCancel() const override { return isStopped_; }

 private:
  void shareAmong(const std::vector<Executor*>& executors) {
    std::vector<std::future<void>> workers;
    try {
      for (Executor* executor : executors) {
        workers.push_back(
            std::async(std::launch::async, &Tiles::serve, this, std::ref(*executor), executors.size() == 1));
      }
      for (const std::future<void>& worker : workers) {
        while (worker.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
          report();
        }
      }
      report();
    } catch (...) {
      isStopped_ = true;
      throw;
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

  void report() {
    std::unique_lock lock(mutex_);
    const std::vector<std::string> warnings = std::exchange(unsaid_, {});
    lock.unlock();
    std::ranges::for_each(warnings, [&](const std::string& text) { context_.observer.onWarning(text); });
    context_.observer.onProgress(static_cast<double>(voxelsDone_) / static_cast<double>(region_.voxels()));
    if (context_.observer.wantsCancel()) {
      throw Cancelled();
    }
  }

  void serve(Executor& executor, bool isAlone) {
    try {
      while (const std::optional<Region> tile = take()) {
        try {
          join(*tile, compute(*tile, executor));
        } catch (const OutOfMemory& shortage) {
          if (putBack(*tile)) {
            continue;
          }
          if (isAlone) {
            throw OutOfMemory(std::format("even for a small tile {}", shortage.what()));
          }
          return;  // another device may have more, or the same one once this thread has left it
        }
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = isStopped_.exchange(true) ? failure_ : std::current_exception();
    }
  }

  std::optional<Region> take() {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty() || isStopped_) {
      return std::nullopt;
    }
    const std::vector<Region> tiles = cutting_.tilesOf(waiting_.front(), mostVoxels_);
    waiting_.pop_front();
    waiting_.insert(waiting_.begin(), tiles.begin() + 1, tiles.end());
    return tiles.front();
  }

  /// Returns whether it will come back smaller.
  bool putBack(const Region& tile) {
    const Index fewer = cutting_.voxelsNeeded(tile.size) - 1;
    const std::scoped_lock lock(mutex_);
    mostVoxels_ = std::min(mostVoxels_, fewer * 3 / 4);
    waiting_.push_front(tile);
    return cutting_.tilesOf(tile, fewer).size() > 1;
  }

  Ports compute(const Region& tile, Executor& executor) {
    Work part = work_;
    if (!work_.filter.makesParts) {
      part.inputs = croppedInputs(work_.filter, work_.inputs, tile.grownBy(cutting_.halo).within(whole_), cpu_);
      for (auto& [port, data] : part.inputs) {
        if (const auto* image = dataAs<Image>(data)) {
          data = share(image->onHostOnly());  // so that no copy stays on the GPU
        }
      }
    }
    return part.on({.executor = executor, .observer = *this, .seed = context_.seed}, tile);
  }

  void join(const Region& tile, const Ports& outputs) {
    for (const auto& [port, data] : outputs) {
      const Image part = outputs.image(port).onHostOnly();
      std::unique_lock lock(mutex_);
      Image whole = joined_.try_emplace(port, part.info().withRegion(region_)).first->second;
      lock.unlock();
      place(cpu_, part, whole);
    }
    voxelsDone_ += tile.voxels();
    ++tilesDone_;
  }

  Work work_;
  Region whole_;
  Region region_;
  Cutting cutting_;
  const Context& context_;
  CpuExecutor cpu_;
  std::atomic<bool> isStopped_ = false;
  std::atomic<Index> voxelsDone_ = 0;
  std::atomic<Index> tilesDone_ = 0;

  std::mutex mutex_;
  Index mostVoxels_;
  std::deque<Region> waiting_;
  std::map<std::string, Image> joined_;
  TileWarnings warnings_;
  std::vector<std::string> unsaid_;
  std::exception_ptr failure_;
};

/// The context's executor and its partners, each under the budget.
class Budgeted {
 public:
  explicit Budgeted(const Context& context) {
    std::vector<Device> devices = context.resources.partners;
    devices.insert(devices.begin(), context.executor.device());
    for (const Device device : devices) {
      if (device.kind == devices.front().kind) {
        // A CPU's is made anew, so that the results of earlier filters do not count.
        all.push_back(device.isCuda() ? &Executor::cuda(device.index)
                                      : &cpus_.emplace_back(static_cast<int>(context.executor.coreEquivalents())));
        all.back()->setBudget(context.resources.memory);
      }
    }
  }

  Budgeted(const Budgeted&) = delete;
  Budgeted& operator=(const Budgeted&) = delete;

  /// A GPU's executor outlives the run.
  ~Budgeted() {
    std::ranges::for_each(all, [](Executor* executor) { executor->setBudget(0); });
  }

  std::vector<Executor*> all;

 private:
  std::list<CpuExecutor> cpus_;
};

Ports executeWhole(const Work& work, Executor& executor, const Context& given, const std::optional<Region>& region) {
  const Context context{.executor = executor,
                        .observer = given.observer,
                        .seed = given.seed,
                        .overwrite = given.overwrite,
                        .kept = given.kept,
                        .targets = given.targets};
  try {
    return work.on(context, region);
  } catch (const OutOfMemory&) {
    if (!executor.device().isCuda() || !given.makeRoom || !given.makeRoom()) {
      throw;
    }
  }
  return work.on(context, region);
}

}  // namespace

Ports executeFitting(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters,
                     const PortNames& wanted, const Context& context, const std::optional<Region>& region) {
  const Work work{filter, inputs, filter.resolve(parameters), wanted};
  const Device device = context.executor.device();
  const Resources& resources = context.resources;
  if (filter.hostOnly || (!device.isCuda() && resources.memory == 0 && resources.partners.empty())) {
    return work.on(context, region);
  }
  checkInputs(filter, inputs);
  const Budgeted executors(context);
  if (context.kept != nullptr || !work.canBeCut()) {
    try {
      return executeWhole(work, *executors.all.front(), context, region);
    } catch (const OutOfMemory& shortage) {
      throw OutOfMemory(std::format("it cannot work in tiles, and {}", shortage.what()));
    }
  }

  std::size_t capacity = device.isCuda() ? surveyGpus().gpus.at(device.index).memoryBytes : SIZE_MAX / 2;
  capacity = resources.memory == 0 ? capacity : std::min(capacity, resources.memory);
  const Region all = region.value_or(work.whole());
  const auto fitting = static_cast<Index>(capacity / work.bytesPerVoxel());
  if (executors.all.size() == 1 && work.whole().voxels() <= fitting) {
    try {
      return executeWhole(work, *executors.all.front(), context, region);
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): tiles need less
    }
  }
  if (device.isCuda() && context.makeRoom) {
    context.makeRoom();
  }
  leaveGpus(inputs);
  // Half of the memory is left for the filter's own use. With two tiles each, a faster device can take more.
  const Index tilesToShare = executors.all.size() == 1 ? 1 : 2 * std::ssize(executors.all);
  return Tiles(work, all, std::min(fitting / 2, divideUp(all.voxels(), tilesToShare)), context).runOn(executors.all);
}

bool leaveGpus(const Ports& ports) {
  return std::ranges::count_if(ports, [](const auto& port) {
           const auto* image = dataAs<Image>(port.second);
           return image != nullptr && image->leaveGpus();
         }) > 0;
}

}  // namespace voxloom
