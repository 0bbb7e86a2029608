#include "framework/graph/stream.h"

#include <algorithm>
#include <future>
#include <ranges>

#include "framework/data/image_ops.h"
#include "framework/filter/fitting.h"
#include "framework/graph/fallback.h"
#include "framework/graph/packed_reading.h"
#include "framework/graph/part_reading.h"
#include "framework/io/in_parts.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

/// Of one image of a band. With a wide halo it grows, so that less is computed twice.
constexpr std::size_t usualBandBytes = 32 << 20;
constexpr std::size_t mostBandBytes = 128 << 20;
/// About so many such images are in memory at a time.
constexpr std::size_t imagesAtOnce = 8;

bool isWriter(const Step& step) { return step.filter->id == writeFilter; }
std::filesystem::path pathOf(const Step& step) { return toText(step.parameters.at("path")); }

/// The nodes that these feed, directly or not, and they themselves.
std::set<std::string> fedBy(std::set<std::string> nodes, const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (std::ranges::any_of(step.inputs, [&](const auto& input) { return nodes.contains(input.second.node); })) {
      nodes.insert(step.node->name);
    }
  }
  return nodes;
}

bool feedsOnlyLocalSteps(const Step& reader, const std::vector<Step>& steps, const Goal& goal) {
  const std::set<std::string> fed = fedBy({reader.node->name}, steps);
  const auto isLocal = [&](const Step& step) {
    const auto hasShape = [&](const std::string& port) { return static_cast<bool>(step.filter->output(port).shape); };
    return &step == &reader || !fed.contains(step.node->name) || isWriter(step) ||
           (step.filter->halo && !step.wanted.empty() && std::ranges::all_of(step.wanted, hasShape));
  };
  return std::ranges::all_of(steps, isLocal) &&
         std::ranges::none_of(goal.outputs, [&](const Address& output) { return fed.contains(output.node); });
}

/// The first band stands for all, and a mask usually leaves out most of that one.
double secondsOfFullBand(const Step& step, Ports inputs) {
  inputs.erase(step.filter->packsBy);
  return expectedSeconds(*step.filter, inputs, step.parameters);
}

/// A band's progress says little of the whole.
class BandObserver : public Observer {
 public:
  BandObserver(Observer& outer, TileWarnings& warnings) : outer_(outer), warnings_(warnings) {}

  void onWarning(const std::string& message) override {
    if (const std::optional<std::string> text = warnings_.firstOfKind(message)) {
      outer_.onWarning(*text);
    }
  }
  void onIdle(const std::string& why) override { warnings_.noteIdle(why); }
  [[nodiscard]] bool wantsCancel() const override { return outer_.wantsCancel(); }

 private:
  Observer& outer_;
  TileWarnings& warnings_;
};

}  // namespace

Stream::Stream(const Registry& registry, const std::vector<Step>& steps, const Goal& goal, const RunSettings& settings,
               RunObserver& observer)
    : registry_(registry), goal_(goal), settings_(settings), observer_(observer) {
  std::map<std::string, PartReader> readers;
  std::set<std::string> names;
  for (const Step& step : steps) {
    if (!settings.memoise && !goal.part && step.filter->id == readFilter &&
        packingConsumerOf(registry, step, steps) == nullptr && feedsOnlyLocalSteps(step, steps, goal)) {
      if (LargeFile file = inNode(step, [&] { return openLarge(registry, step, settings); }); file.parts.read) {
        readers.emplace(step.node->name, std::move(file.parts));
        std::ranges::move(file.warnings, std::back_inserter(warnings_));
        names.insert(step.node->name);
      }
    }
  }
  names = fedBy(names, steps);
  for (const Step& step : steps) {
    if (names.contains(step.node->name)) {
      stages_.push_back({.step = &step, .reader = readers[step.node->name]});
    }
  }
}

bool Stream::has(const Step& step) const { return std::ranges::count(stages_, &step, &Stage::step) > 0; }

bool Stream::isStaged(const Address& output) const { return headers_.contains(output); }

bool Stream::describe(Stage& stage, const std::map<Address, DataPtr>& others, const Complete& complete) {
  const Step& step = *stage.step;
  const FilterSpec& filter = *step.filter;
  if (stage.reader.read) {
    headers_[outputOf(step)] = share(headerOf(stage.reader));
    return std::exchange(whole_, stage.reader.whole) == stage.reader.whole || &stage == &stages_.front();
  }
  stage.inputs = step.given;
  for (const auto& [port, source] : step.inputs) {
    stage.inputs[port] = isStaged(source) ? headers_.at(source) : unpacked(others.at(source));
  }
  if (isWriter(step)) {
    return true;
  }
  const std::string& first = filter.inputs.front().name;
  const auto isSequence = [](const auto& input) { return dataAs<Sequence>(input.second) != nullptr; };
  if (!step.inputs.contains(first) || !isStaged(step.inputs.at(first)) ||
      std::ranges::any_of(stage.inputs, isSequence)) {
    return false;
  }
  stage.inputs = complete(step, stage.inputs);
  checkInputs(filter, stage.inputs);
  const ImageInfo grid = stage.inputs.info(first);
  for (auto& [port, data] : stage.inputs) {
    const bool comesInBands = step.inputs.contains(port) && isStaged(step.inputs.at(port));
    if (filter.input(port).staysWhole) {
      if (comesInBands) {
        return false;
      }
      continue;
    }
    if (filter.input(port).isMask && !comesInBands) {
      CpuExecutor cpu;
      data = share(reorderedLike(cpu, *dataAs<Image>(data), grid));
    }
    if (const auto* image = dataAs<Image>(data);
        image != nullptr && (gridMismatch(image->info(), grid) || image->info().start != grid.start)) {
      return false;
    }
  }
  for (const std::string& port : step.wanted) {
    headers_[{.node = step.node->name, .name = port}] =
        share(Image(filter.output(port).shape(stage.inputs, step.parameters)));
  }
  stage.halo = filter.halo(stage.inputs, step.parameters);
  return true;
}

std::vector<Region> Stream::bands() {
  Cutting cutting{.image = whole_.size, .firstAxis = 1};
  for (const Stage& stage : stages_ | std::views::reverse) {
    for (Stage& earlier : stages_) {
      const bool feeds =
          std::ranges::count(stage.step->inputs | std::views::values, earlier.step->node->name, &Address::node) > 0;
      for (int axis = 0; feeds && axis < 3; ++axis) {
        earlier.margin[axis] = std::max(earlier.margin[axis], stage.margin[axis] + stage.halo[axis]);
        cutting.halo[axis] = std::max(cutting.halo[axis], earlier.margin[axis]);
      }
    }
  }
  std::size_t voxelBytes = 1;
  for (const auto& [address, data] : headers_) {
    const ImageInfo& info = dataAs<Image>(data)->info();
    voxelBytes = std::max(voxelBytes, std::max(sizeOf(info.type), sizeof(float)) * info.components * info.volumes());
  }
  const std::size_t memory = settings_.resources.memory;
  const std::size_t most = memory == 0 ? mostBandBytes : std::min(mostBandBytes, memory / imagesAtOnce);
  for (std::size_t bytes = std::min(usualBandBytes, most);; bytes *= 2) {
    const std::vector<Region> all = cutting.tilesOf(whole_, static_cast<Index>(bytes / voxelBytes));
    if (2 * bytes > most || 4 * cutting.voxelsNeeded(all.front().size) < 5 * all.front().voxels()) {
      return all;
    }
  }
}

Stream::Band Stream::read(const Region& band) const {
  Band parts;
  for (const Stage& stage : stages_) {
    if (stage.reader.read) {
      parts[outputOf(*stage.step)] =
          share(inNode(*stage.step, [&] { return stage.reader.read(band.grownBy(stage.margin).within(whole_)); }));
    }
  }
  return parts;
}

void Stream::compute(Stage& stage, const Region& band, Band& made, Index count) {
  const Step& step = *stage.step;
  const Region region = band.grownBy(stage.margin).within(whole_);
  CpuExecutor cpu(settings_.threads);
  Ports inputs = stage.inputs;
  for (auto& [port, data] : inputs) {
    if (const auto link = step.inputs.find(port); link != step.inputs.end() && isStaged(link->second)) {
      data = made.at(link->second);
    }
    if (const auto* image = dataAs<Image>(data); image != nullptr && !step.filter->input(port).staysWhole) {
      data = share(cropped(cpu, *image, region.grownBy(stage.halo).within(whole_)));
    }
  }
  if (!stage.choice) {
    // Once, since devices may round differently.
    stage.choice = chooseDevice(
        settings_.device, *step.filter, inputs, [&] { return secondsOfFullBand(step, inputs) / settings_.cores(); },
        count);
    observer_.onNodeStart(step, *stage.choice);
    observer_.onNodeDeferred(step, count);
  }
  BandObserver observer(observer_, stage.warnings);
  const Device device = stage.choice->device;
  const auto computeOn = [&](Executor& executor, const Resources& resources) {
    return executeFitting(*step.filter, inputs, step.parameters, step.wanted,
                          {.executor = executor, .observer = observer, .seed = settings_.seed, .resources = resources},
                          region);
  };
  Ports outputs;
  try {
    outputs = stage.hasMoved ? computeOn(cpu, {}) : computeOn(Executor::of(device, cpu), settings_.resources);
  } catch (const OutOfMemory& shortage) {
    if (std::exchange(stage.hasMoved, true) || !movesToCpu(step, device, shortage, settings_, observer_)) {
      throw;
    }
    observer_.onNodeDeferred(step, count);
    outputs = computeOn(cpu, {});
  }
  for (const auto& [port, data] : outputs) {
    made[{.node = step.node->name, .name = port}] = data;
  }
}

void Stream::createWriters(const Band& first) {
  for (Stage& stage : stages_) {
    if (isWriter(*stage.step)) {
      const ImageInfo& part = dataAs<Image>(first.at(stage.step->inputs.at("input")))->info();
      stage.writer = inNode(*stage.step, [&] {
        return createParts(registry_, part.withRegion(whole_), pathOf(*stage.step), goal_.overwrite,
                           [this](const std::string& text) { observer_.onWarning(text); });
      });
    }
  }
}

void Stream::write(const Region& band, const Band& made) const {
  CpuExecutor cpu;
  for (const Stage& stage : stages_) {
    if (isWriter(*stage.step)) {
      inNode(*stage.step,
             [&] { stage.writer.put(cropped(cpu, *dataAs<Image>(made.at(stage.step->inputs.at("input"))), band)); });
    }
  }
}

void Stream::pass(const std::vector<Region>& all) {
  const auto isLastUse = [&](const Address& output, const Stage& stage) {
    return std::none_of(&stage + 1, &std::as_const(stages_).back() + 1, [&](const Stage& later) {
      return std::ranges::count(later.step->inputs | std::views::values, output) > 0;
    });
  };
  std::future<Band> reading = std::async(std::launch::deferred, [&] { return read(all.front()); });
  std::future<void> writing = std::async(std::launch::deferred, [] {});
  for (std::size_t number = 0; number < all.size(); ++number) {
    Band made = reading.get();
    if (number + 1 < all.size()) {
      reading = std::async(std::launch::async, [this, next = all[number + 1]] { return read(next); });
    }
    for (Stage& stage : stages_) {
      if (!stage.reader.read && !isWriter(*stage.step)) {
        inNode(*stage.step, [&] { compute(stage, all[number], made, std::ssize(all)); });
        std::erase_if(made, [&](const auto& output) { return isLastUse(output.first, stage); });
      }
    }
    if (number == 0) {
      createWriters(made);
      observer_.onNodeStart(*stages_.back().step, {});
    }
    for (auto& [address, data] : made) {
      data = share(dataAs<Image>(data)->onHostOnly());
    }
    writing.get();
    writing =
        std::async(std::launch::async, [this, band = all[number], parts = std::move(made)] { write(band, parts); });
    observer_.onProgress(static_cast<double>(number) / static_cast<double>(all.size()));
    if (observer_.wantsCancel()) {
      throw Cancelled();
    }
  }
  writing.get();
}

bool Stream::run(const std::map<Address, DataPtr>& others, const Complete& complete) {
  if (stages_.empty() || !std::ranges::all_of(stages_, [&](Stage& stage) {
        return inNode(*stage.step, [&] { return describe(stage, others, complete); });
      })) {
    return false;
  }
  std::ranges::for_each(warnings_, [&](const std::string& text) { observer_.onWarning(text); });
  for (const auto& [address, data] : others) {
    leaveGpus({{address.name, data}});
  }
  const std::vector<Region> all = bands();
  for (const Stage& stage : stages_) {
    if (stage.reader.read) {
      observer_.onNodeStart(*stage.step, {});
      observer_.onNodeDeferred(*stage.step, std::ssize(all));
    }
  }
  auto start = std::chrono::steady_clock::now();
  pass(all);
  for (const Stage& stage : stages_) {
    stage.warnings.tellIfAllIdle(std::ssize(all), observer_);
  }
  // The last writer has stood for the whole pass.
  for (const Stage& stage : stages_ | std::views::reverse) {
    if (isWriter(*stage.step)) {
      if (&stage != &stages_.back()) {
        observer_.onNodeStart(*stage.step, {});
      }
      inNode(*stage.step, stage.writer.finish);
      const auto now = std::chrono::steady_clock::now();
      observer_.onNodeDone(*stage.step, std::chrono::duration<double>(now - std::exchange(start, now)).count());
    }
  }
  return true;
}

}  // namespace voxloom
