#include "framework/graph/engine.h"

#include <algorithm>
#include <chrono>
#include <future>

#include "framework/filter/each_item.h"
#include "framework/filter/fitting.h"
#include "framework/graph/fallback.h"
#include "framework/graph/packed_reading.h"
#include "framework/graph/part_reading.h"
#include "framework/graph/stream.h"
#include "framework/io/files.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

std::string stampsOfFilesRead(const Step& step) {
  std::string stamps;
  for (const ParameterSpec& parameter : step.filter->parameters) {
    if (parameter.kind == ParameterSpec::Kind::InputPath) {
      stamps += stampOf(std::get<std::string>(step.parameters.at(parameter.name)));
    }
  }
  return stamps;
}

double secondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

PortNames smallOutputs(const Step& step, const Ports& inputs) {
  constexpr Index fewVolumes = 12;
  constexpr std::size_t fewBytes = 64 << 20;
  PortNames names;
  for (const OutputPort& port : step.filter->outputs) {
    const ImageInfo shape = port.shape ? port.shape(inputs, step.parameters) : ImageInfo();
    if (shape.volumes() <= fewVolumes || shape.bytes() <= fewBytes) {
      names.insert(port.name);
    }
  }
  return names;
}

}  // namespace

int RunSettings::cores() const { return threads > 0 ? threads : CpuExecutor().threads(); }

class Engine::Run {
 public:
  Run(Engine& engine, const Goal& goal, const RunSettings& settings, RunObserver& observer)
      : engine_(engine), goal_(goal), settings_(settings), observer_(observer), cpu_(settings.threads) {
    if (settings.device && settings.device->isCuda()) {
      // It takes 0.4 s, which is about as long as reading the input.
      cudaStart_ = std::async(std::launch::async, [index = settings.device->index] { Executor::cuda(index); });
    }
  }

  std::map<Address, DataPtr> through(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      for (const auto& [port, source] : step.inputs) {
        ++usesLeft_[source];
      }
    }
    for (const Address& output : goal_.outputs) {
      ++usesLeft_[output];
    }
    Stream stream(engine_.registry_, steps, goal_, settings_, observer_);
    const auto waits = [&](const Step& step) { return stream.has(step) || step.filter->outputs.empty(); };
    for (const Step& step : steps) {
      if (!waits(step)) {
        perform(step, steps);
      }
    }
    const bool isStreamed =
        stream.run(results_, [&](const Step& step, Ports inputs) { return withCompanions(step, std::move(inputs)); });
    for (const Step& step : steps) {
      if (waits(step) && !(isStreamed && stream.has(step))) {
        perform(step, steps);
      }
    }
    awaitCuda();
    return std::move(results_);
  }

 private:
  void perform(const Step& step, const std::vector<Step>& steps) {
    const Step* consumer = packingConsumerOf(engine_.registry_, step, steps);
    if (consumer != nullptr && servesOneStep(step)) {
      putOff_[consumer] = &step;
      return;
    }
    if (const Step* user = partUserOf(step, steps);
        user != nullptr && servesOneStep(step) && readPartFor(*user, step)) {
      return;
    }
    if (putOff_.contains(&step)) {
      readFor(step);
    }
    if (!step.filter->inputs.empty() || !step.filter->hostOnly) {
      awaitCuda();
    }
    inNode(step, [&] {
      const Ports outputs = outputsOf(step);
      for (const std::string& port : step.wanted) {
        results_[{.node = step.node->name, .name = port}] = outputs.at(port);
      }
    });
  }

  [[nodiscard]] bool servesOneStep(const Step& reader) const {
    return !settings_.memoise && !goal_.part && usesLeft_.at(outputOf(reader)) == 1;
  }

  /// Returns false, having done nothing, if the file is to be read whole.
  bool readPartFor(const Step& user, const Step& reader) {
    const auto start = std::chrono::steady_clock::now();
    const LargeFile file = inNode(reader, [&] { return openLarge(engine_.registry_, reader, settings_); });
    if (!file.parts.read) {
      return false;
    }
    const Image header = inNode(reader, [&] { return headerOf(file.parts); });
    const Ports inputs{{user.inputs.begin()->first, share(header)}};
    const ImageInfo part =
        header.info().withRegion(inNode(user, [&] { return user.filter->partUsed(inputs, user.parameters); }));
    observer_.onNodeStart(reader, {});
    std::ranges::for_each(file.warnings, [&](const std::string& text) { observer_.onWarning(text); });
    results_[outputOf(reader)] = share(inNode(reader, [&] { return readPart(file.parts, part, observer_); }));
    observer_.onNodeDone(reader, secondsSince(start));
    return true;
  }

  void awaitCuda() {
    if (cudaStart_.valid()) {
      cudaStart_.get();
    }
  }

  void readFor(const Step& consumer) {
    const Step& reader = *putOff_.at(&consumer);
    Ports others = consumer.given;
    for (const auto& [port, source] : consumer.inputs) {
      if (source != outputOf(reader)) {
        others[port] = unpacked(results_.at(source));
      }
    }
    inNode(reader, [&] {
      observer_.onNodeStart(reader, {});
      const auto start = std::chrono::steady_clock::now();
      results_[outputOf(reader)] = share(readPacked(
          engine_.registry_, toText(reader.parameters.at("path")),
          [&](const ImageInfo& grid) { return packingFor(*consumer.filter, others, grid); },
          [&](const std::string& text) { observer_.onWarning(text); }));
      observer_.onNodeDone(reader, secondsSince(start));
    });
  }

  DataPtr take(const Address& output) {
    DataPtr data = results_.at(output);
    if (--usesLeft_.at(output) == 0) {
      results_.erase(output);
    }
    return data;
  }

  DataPtr readCompanion(const fs::path& path, const std::string& type) {
    observer_.onFileUsed(path);
    Companion& companion = engine_.companions_[{path, type}];
    if (const std::string stamp = stampOf(path); companion.stamp != stamp) {
      observer_.onFileFound(path);
      companion = {.stamp = stamp, .data = readData(engine_.registry_, path, type, [&](const std::string& text) {
                                     observer_.onWarning(text);
                                   })};
    }
    return companion.data;
  }

  Ports inputsOf(const Step& step) {
    Ports inputs = step.given;
    for (const auto& [port, source] : step.inputs) {
      const bool staysPacked =
          step.filter->id == writeFilter || (putOff_.contains(&step) && source == outputOf(*putOff_.at(&step)));
      inputs[port] = staysPacked ? take(source) : unpacked(take(source));
    }
    for (const auto& [port, data] : inputs) {
      step.filter->requireAccepts(port, itemTypeOf(*data));
    }
    inputs = withCompanions(step, std::move(inputs));
    return putOff_.contains(&step) ? packedAlike(*step.filter, std::move(inputs)) : inputs;
  }

  Ports withCompanions(const Step& step, Ports inputs) {
    for (const InputPort& port : step.filter->inputs) {
      if (!port.beside.empty() && !inputs.contains(port.name)) {
        if (const std::optional<fs::path> path = findBeside(engine_.registry_, port, inputs)) {
          inputs[port.name] = readCompanion(*path, port.type);
        }
      }
    }
    return inputs;
  }

  Ports outputsOf(const Step& step) {
    Cause cause{.filter = step.filter,
                .parameters = step.parameters,
                .inputs = inputsOf(step),
                .fileStamps = stampsOfFilesRead(step),
                .seed = settings_.seed,
                .device = step.filter->hostOnly ? DeviceRequest() : settings_.device};
    if (goal_.part && std::ranges::count(goal_.outputs, step.node->name, &Address::node) > 0) {
      return compute(step, cause.inputs, step.wanted, goal_.part);
    }
    // What is already there keeps its identity, so that the nodes it feeds stay current too.
    Ports kept = keptFor(step.node->name, cause);
    PortNames wanted = step.wanted;
    std::erase_if(wanted, [&](const std::string& port) { return kept.contains(port); });
    if (kept.empty() || !wanted.empty()) {
      kept.merge(compute(step, cause.inputs, wanted, std::nullopt));
    }
    if (settings_.memoise && !kept.empty()) {
      engine_.memos_[step.node->name] = {.cause = std::move(cause), .outputs = kept};
    }
    return kept;
  }

  [[nodiscard]] Ports keptFor(const std::string& node, const Cause& cause) const {
    const auto fits = [&](const auto& memo) { return memo.second.cause == cause; };
    auto memo = engine_.memos_.find(node);
    if (memo == engine_.memos_.end() || !fits(*memo)) {
      memo = std::ranges::find_if(engine_.memos_, fits);
    }
    return memo == engine_.memos_.end() ? Ports() : memo->second.outputs;
  }

  Ports compute(const Step& step, const Ports& given, PortNames wanted, const std::optional<Region>& part) {
    const FilterSpec& filter = *step.filter;
    const Sequence::Layout* items = layoutOfItems(filter, given);
    const Ports inputs = items == nullptr ? given : inputsOfItem(filter, given, 0, observer_);
    checkInputs(filter, inputs);
    if (part && (!filter.runsOnTiles() || items != nullptr)) {
      throw UsageError("it needs whole images, so it cannot run on a part");
    }
    std::optional<double> cost;  // which may take a pass over a mask
    const auto secondsOn = [&](double cores) {
      cost = cost ? *cost : expectedSeconds(filter, inputs, step.parameters);
      return *cost / cores;
    };
    const DeviceChoice choice = chooseDevice(
        settings_.device, filter, inputs, [&] { return secondsOn(settings_.cores()); },
        settings_.repeats * (items == nullptr ? 1 : items->count));
    const Context context{.executor = Executor::of(choice.device, cpu_),
                          .observer = observer_,
                          .seed = settings_.seed,
                          .overwrite = goal_.overwrite,
                          .resources = settings_.resources,
                          .makeRoom = [this] { return moveResultsToHost(); },
                          .targets = targetsOf(step)};
    if (!part && settings_.generousAfterSeconds) {
      const double seconds = secondsOn(context.executor.coreEquivalents());
      observer_.onNodeDue(step, seconds);
      if (items == nullptr && seconds > *settings_.generousAfterSeconds) {
        wanted.merge(smallOutputs(step, inputs));
      }
    }
    observer_.onNodeStart(step, choice);
    if (items != nullptr) {
      observer_.onNodeDeferred(step, items->count);
      return executeOnEachItem(filter, given, step.parameters, wanted, choice.device, settings_.threads, settings_.seed,
                               settings_.resources);
    }
    const auto start = std::chrono::steady_clock::now();
    Ports outputs;
    try {
      outputs = executeFitting(filter, inputs, step.parameters, wanted, context, part);
    } catch (const OutOfMemory& shortage) {
      if (!movesToCpu(step, choice.device, shortage, settings_, observer_)) {
        throw;
      }
      outputs = executeFitting(
          filter, inputs, step.parameters, wanted,
          {.executor = cpu_, .observer = observer_, .seed = context.seed, .overwrite = context.overwrite}, part);
    }
    observer_.onNodeDone(step, secondsSince(start));
    return outputs;
  }

  [[nodiscard]] Ports targetsOf(const Step& step) const {
    Ports targets;
    for (const auto& [address, memory] : goal_.targets) {
      if (address.node == step.node->name) {
        targets[address.name] = memory;
      }
    }
    return targets;
  }

  /// Returns whether a GPU had any.
  bool moveResultsToHost() {
    bool hasMoved = false;
    for (const auto& [node, memo] : engine_.memos_) {
      hasMoved = leaveGpus(memo.cause.inputs) || hasMoved;
      hasMoved = leaveGpus(memo.outputs) || hasMoved;
    }
    for (const auto& [address, data] : results_) {
      hasMoved = leaveGpus({{address.name, data}}) || hasMoved;
    }
    return hasMoved;
  }

  Engine& engine_;
  const Goal& goal_;
  const RunSettings& settings_;
  RunObserver& observer_;
  CpuExecutor cpu_;
  std::future<void> cudaStart_;
  std::map<Address, DataPtr> results_;
  std::map<Address, int> usesLeft_;
  /// For each step that packs its first input, the reader that waits for its mask.
  std::map<const Step*, const Step*> putOff_;
};

std::map<Address, DataPtr> Engine::run(const Pipeline& pipeline, const Goal& goal, const RunSettings& settings,
                                       RunObserver& observer) {
  const std::vector<Step> steps = plan(registry_, pipeline, goal);
  Goal actual = goal;
  for (Address& output : actual.outputs) {
    output = pastBypasses(registry_, pipeline, output);
  }
  const std::map<Address, DataPtr> made = Run(*this, actual, settings, observer).through(steps);
  std::map<Address, DataPtr> results;
  for (std::size_t i = 0; i < goal.outputs.size(); ++i) {
    results[goal.outputs[i]] = unpacked(made.at(actual.outputs[i]));
  }
  return results;
}

void Engine::forgetAllBut(const Pipeline& pipeline) {
  std::erase_if(memos_,
                [&](const auto& memo) { return std::ranges::count(pipeline.nodes, memo.first, &Node::name) == 0; });
}

}  // namespace voxloom
