#include <algorithm>
#include <chrono>
#include <format>
#include <iostream>

#include "framework/cli/commands.h"
#include "framework/cli/console.h"
#include "framework/data/text.h"
#include "framework/filter/execute.h"
#include "framework/io/files.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::cli {
namespace {

/// The median of at least three runs and half a second, after a warm-up. A run of over two seconds is timed once.
double medianSeconds(const std::function<void()>& work) {
  const auto time = [&] {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  if (const double first = time(); first > 2) {
    return first;
  }
  std::vector<double> times;
  double total = 0;
  while (times.size() < 3 || total < 0.5) {
    total += times.emplace_back(time());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Of the first input or, if that is no image, of the first output.
std::pair<std::string, Index> extentOf(const FilterSpec& filter, const Ports& inputs, const Benchmark& benchmark) {
  const auto* image = dataAs<Image>(inputs.at(filter.inputs.front().name));
  const Query<ImageInfo>& shape = filter.output(*benchmark.outputs.begin()).shape;
  if (image == nullptr && !shape) {
    return {"", 0};
  }
  const ImageInfo info = image != nullptr ? image->info() : shape(inputs, filter.resolve(benchmark.parameters));
  return {info.sizeText(), info.voxels()};
}

void runOne(const Registry& registry, const Benchmark& benchmark, const Ports& own, Executor& executor,
            const Options& options) {
  const FilterSpec& filter = registry.filter(benchmark.filter);
  Ports inputs = benchmark.inputs(executor);
  for (auto& [port, data] : inputs) {
    data = own.contains(port) ? own.at(port) : data;
  }
  Console console(true);
  const auto runOn = [&](Executor& where, const Ports& given) {
    return execute(filter, given, benchmark.parameters, benchmark.outputs,
                   {.executor = where, .observer = console, .seed = options.settings.seed});
  };
  const double resident = medianSeconds([&] { runOn(executor, inputs); });
  const auto [size, count] = extentOf(filter, inputs, benchmark);
  std::cout << std::format("{:<44}{:>24}{:>13.3f}{:>16}", benchmark.name, size, 1e3 * resident,
                           count == 0 ? "" : std::format("{:.0f}", static_cast<double>(count) / resident));
  if (executor.device().isCuda()) {
    std::cout << std::format(
        "{:>15.3f}", 1e3 * medianSeconds([&] { std::ignore = runOn(executor, inputs.onHostOnly()).onHostOnly(); }));
  } else if (benchmark.againstOneLane) {
    CpuExecutor oneLane(options.settings.threads, CpuExecutor::Lanes::One);
    std::cout << std::format("{:>14.1f}x", medianSeconds([&] { runOn(oneLane, inputs); }) / resident);
  }
  std::cout << '\n' << std::flush;
}

}  // namespace

void runBenchmarks(const Registry& registry, const std::string& pattern, const std::vector<std::string>& inputs,
                   const Options& options) {
  std::vector<Benchmark> chosen = registry.benchmarks();
  std::erase_if(chosen, [&](const Benchmark& benchmark) { return benchmark.name.find(pattern) == std::string::npos; });
  if (chosen.empty()) {
    throw UsageError(std::format("no benchmark has '{}' in its name. There are:\n  {}", pattern,
                                 join(registry.benchmarks(), "\n  ", &Benchmark::name)));
  }
  Ports own;
  for (const std::string& input : inputs) {
    const std::size_t equals = input.find('=');
    if (equals == std::string::npos) {
      throw UsageError(std::format("--input {}: it is not of the form PORT=FILE", input));
    }
    const InputPort& port = registry.filter(chosen.front().filter).input(input.substr(0, equals));
    own[port.name] = readData(registry, input.substr(equals + 1), port.type, printWarning);
  }
  const auto best = [] { return surveyGpus().gpus.empty() ? Device::cpu() : Device::cuda(); };
  const Device device = options.settings.device ? *options.settings.device : best();
  CpuExecutor cpu(options.settings.threads);
  Executor& executor = Executor::of(device, cpu);
  std::cout << std::format(
      "{}: {}\n", device.name(),
      device.isCuda() ? surveyGpus().gpus.at(device.index).name : std::format("{} threads", cpu.threads()));
  std::cout << std::format("{:<44}{:>24}{:>13}{:>16}{:>15}\n", "", "input", "resident ms", "voxels/s",
                           device.isCuda() ? "from host ms" : "over one lane");
  for (const Benchmark& benchmark : chosen) {
    runOne(registry, benchmark, own, executor, options);
  }
}

}  // namespace voxloom::cli
