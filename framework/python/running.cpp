// Runs pipelines without the GIL, and stops them when a signal's handler raises.

#include <algorithm>
#include <chrono>
#include <mutex>
#include <ranges>

#include "framework/data/image_ops.h"
#include "framework/graph/engine.h"
#include "framework/graph/pipeline_file.h"
#include "framework/host.h"
#include "framework/python/bindings.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/foreign.h"

namespace voxloom::python {
namespace {

using Clock = std::chrono::steady_clock;
using Addressed = std::map<std::string, Held>;

class PythonObserver : public RunObserver {
 public:
  void onWarning(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    warnings_.push_back(message);
  }

  /// Taking the GIL from a busy thread costs 5 ms, so it looks only now and then.
  [[nodiscard]] bool wantsCancel() const override {
    if (std::this_thread::get_id() == caller_ && released_ && !isStopped_ &&
        Clock::now() - looked_ > std::chrono::milliseconds(100)) {
      released_->withGil(
          [&] { raised_ = PyErr_CheckSignals() == 0 ? nullptr : std::make_exception_ptr(nb::python_error()); });
      looked_ = Clock::now();
      isStopped_ = raised_ != nullptr;
    }
    return isStopped_;
  }

  /// Gives the result, and the warnings.
  template <class Work>
  auto watch(const Work& work) {
    try {
      released_.emplace();
      auto result = work();
      released_.reset();
      if (!isStopped_) {
        return std::pair(std::move(result), std::move(warnings_));
      }
    } catch (...) {
      released_.reset();
      if (!isStopped_) {
        throw;
      }
    }
    std::rethrow_exception(raised_);
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::optional<WithoutGil> released_;
  mutable Clock::time_point looked_ = Clock::now();
  mutable std::exception_ptr raised_;
  mutable std::atomic<bool> isStopped_ = false;
};

bool isImage(const DataPtr& data) { return dataAs<Image>(data) != nullptr; }
bool isSequence(const DataPtr& data) { return dataAs<Sequence>(data) != nullptr; }
bool isOnGpu(const DataPtr& data) { return isImage(data) && dataAs<Image>(data)->gpu() != nullptr; }

DataPtr copyOf(const DataPtr& data) {
  const auto* image = dataAs<Image>(data);
  CpuExecutor cpu;
  return image == nullptr ? data : share(copied(image->gpu() == nullptr ? cpu : *image->gpu(), *image));
}

/// A filter may hand on its input, but an array that Python gets must be its own.
Held holdApart(const DataPtr& data, std::vector<DataPtr>& others) {
  const auto* image = dataAs<Image>(data);
  const bool isShared = image != nullptr && std::ranges::any_of(others, [&](const DataPtr& other) {
                          return dataAs<Image>(other) != nullptr && dataAs<Image>(other)->sharesMemoryWith(*image);
                        });
  others.push_back(data);
  return hold(isShared ? copyOf(data) : data);
}

auto run(Pipeline pipeline, const std::map<std::string, Value>& values, const Addressed& given,
         const std::vector<std::string>& outputs, const RunSettings& settings, bool overwrite) {
  for (const auto& [text, value] : values) {
    const Address address = Address::parse(text);
    pipeline.node(address.node).parameters[address.name] = value;
  }
  Goal goal{.sinks = outputs.empty(), .overwrite = overwrite};
  std::ranges::transform(outputs, std::back_inserter(goal.outputs), Address::parse);
  std::vector<DataPtr> others;
  for (const auto& [address, held] : given) {
    goal.given[Address::parse(address)] = others.emplace_back(lend(held));
  }
  PythonObserver observer;
  return observer.watch([&] {
    const auto keeper = std::ranges::any_of(others, isOnGpu) ? std::make_unique<CurrentGpuKeeper>() : nullptr;
    std::map<Address, DataPtr> made = Engine(defaultRegistry()).run(pipeline, goal, settings, observer);
    if (std::ranges::any_of(std::views::values(made), isSequence) && std::ranges::any_of(others, isImage)) {
      // Items are computed later, when the caller may have changed its arrays.
      std::ranges::for_each(std::views::values(goal.given), [](DataPtr& data) { data = copyOf(data); });
      made = Engine(defaultRegistry()).run(pipeline, goal, settings, observer);
    }
    std::vector<Held> results;
    std::ranges::transform(goal.outputs, std::back_inserter(results),
                           [&](const Address& output) { return holdApart(made.at(output), others); });
    return results;
  });
}

RunSettings settingsOf(std::string_view device, const std::optional<std::string>& memory, int threads,
                       std::optional<std::uint64_t> seed) {
  RunSettings settings{.threads = threads, .seed = seed.value_or(defaultSeed), .memoise = false};
  std::tie(settings.device, settings.resources.partners) = parseDevices(device);
  settings.resources.memory = memory ? parseBytes(*memory) : 0;
  return settings;
}

}  // namespace

void bindRunning(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Pipeline>(module, "Pipeline")
      .def(nb::new_([](const std::string& filter) { return Pipeline{.nodes = {{.name = filter, .filter = filter}}}; }))
      .def_static("load", loadPipeline)
      .def("filter_of", [](const Pipeline& pipeline, const std::string& node) { return pipeline.node(node).filter; })
      .def("nodes", [](const Pipeline& pipeline) {
        const auto names = std::views::transform(pipeline.nodes, &Node::name);
        return std::vector(names.begin(), names.end());
      });
  module.def(
      "run",
      [](const Pipeline& pipeline, const std::map<std::string, Value>& values, const Addressed& given,
         const std::vector<std::string>& outputs, std::string_view device, const std::optional<std::string>& memory,
         int threads, std::optional<std::uint64_t> seed, bool force) {
        return run(pipeline, values, given, outputs, settingsOf(device, memory, threads, seed), force);
      },
      "pipeline"_a, "values"_a, "given"_a, "outputs"_a, "device"_a, "memory"_a.none(), "threads"_a, "seed"_a.none(),
      "force"_a);
  module.def("item", [](const Held& held, Index index) {
    PythonObserver observer;
    return observer.watch([&] {
      std::vector<DataPtr> kept{dataAs<Sequence>(held.data)->item(index, observer)};
      return holdApart(DataPtr(kept.front()), kept);
    });
  });
}

}  // namespace voxloom::python
