#include "framework/graph/engine.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <future>

#include "framework/filter/execute.h"
#include "framework/io/files.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;

std::string stampOf(const fs::path& path) {
  std::error_code missing;
  return std::format("{} {};", fs::last_write_time(path, missing).time_since_epoch().count(),
                     fs::file_size(path, missing));
}

std::string stampsOfFilesRead(const Step& step) {
  std::string stamps;
  for (const ParameterSpec& parameter : step.filter->parameters) {
    if (parameter.kind == ParameterSpec::Kind::InputPath) {
      stamps += stampOf(std::get<std::string>(step.parameters.at(parameter.name)));
    }
  }
  return stamps;
}

}  // namespace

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
      for (const auto& [port, source] : step.node->inputs) {
        ++usesLeft_[source];
      }
    }
    for (const Address& output : goal_.outputs) {
      ++usesLeft_[output];
    }
    for (const Step& step : steps) {
      if (!step.filter->inputs.empty() || !step.filter->hostOnly) {
        awaitCuda();
      }
      try {
        const Ports outputs = outputsOf(step);
        for (const std::string& port : step.wanted) {
          results_[{.node = step.node->name, .name = port}] = outputs.at(port);
        }
      } catch (...) {
        rethrowFrom(*step.node);
      }
    }
    awaitCuda();
    return std::move(results_);
  }

 private:
  void awaitCuda() {
    if (cudaStart_.valid()) {
      cudaStart_.get();
    }
  }

  DataPtr take(const Address& output) {
    DataPtr data = results_.at(output);
    if (--usesLeft_.at(output) == 0) {
      results_.erase(output);
    }
    return data;
  }

  DataPtr readCompanion(const fs::path& path, const std::string& type) {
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
    Ports inputs;
    for (const auto& [port, source] : step.node->inputs) {
      inputs[port] = take(source);
      step.filter->requireAccepts(port, inputs[port]->type());
    }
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
    PortNames wanted = step.wanted;
    Ports kept;
    if (const auto memo = engine_.memos_.find(step.node->name); memo != engine_.memos_.end()) {
      if (memo->second.cause == cause) {
        // What is already there keeps its identity, so that the nodes it feeds stay current too.
        kept = memo->second.outputs;
        std::erase_if(wanted, [&](const std::string& port) { return kept.contains(port); });
        if (wanted.empty()) {
          return kept;
        }
      } else {
        engine_.memos_.erase(memo);
      }
    }
    kept.merge(compute(step, cause.inputs, wanted));
    if (settings_.memoise && !kept.empty()) {
      engine_.memos_[step.node->name] = {.cause = std::move(cause), .outputs = kept};
    }
    return kept;
  }

  Ports compute(const Step& step, const Ports& inputs, const PortNames& wanted) {
    checkInputs(*step.filter, inputs);
    const DeviceChoice choice = chooseDevice(settings_.device, *step.filter, inputs, step.parameters, cpu_.threads());
    const Context context{.executor = choice.device.isCuda() ? Executor::cuda(choice.device.index) : cpu_,
                          .observer = observer_,
                          .seed = settings_.seed,
                          .overwrite = goal_.overwrite};
    observer_.onNodeStart(step, choice);
    const auto start = std::chrono::steady_clock::now();
    Ports outputs = execute(*step.filter, inputs, step.parameters, wanted, context);
    observer_.onNodeDone(step, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return outputs;
  }

  Engine& engine_;
  const Goal& goal_;
  const RunSettings& settings_;
  RunObserver& observer_;
  CpuExecutor cpu_;
  std::future<void> cudaStart_;
  std::map<Address, DataPtr> results_;
  std::map<Address, int> usesLeft_;
};

std::map<Address, DataPtr> Engine::run(const Pipeline& pipeline, const Goal& goal, const RunSettings& settings,
                                       RunObserver& observer) {
  const std::vector<Step> steps = plan(registry_, pipeline, goal);
  std::erase_if(memos_,
                [&](const auto& memo) { return std::ranges::count(pipeline.nodes, memo.first, &Node::name) == 0; });
  return Run(*this, goal, settings, observer).through(steps);
}

}  // namespace voxloom
