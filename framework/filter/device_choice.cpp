#include "framework/filter/device_choice.h"

#include <format>

#include "framework/filter/parameter.h"

namespace voxloom {
namespace {

constexpr double secondsToStartCuda = 0.4;
constexpr double secondsToLaunch = 1e-4;
constexpr double secondsPerByteThereAndBack = 2e-10;
constexpr double usualSecondsPerValue = 1e-9;

}  // namespace

DeviceRequest parseDevice(std::string_view text) {
  if (text == "auto") {
    return std::nullopt;
  }
  if (text == "cpu" || text == "cuda") {
    return text == "cpu" ? Device::cpu() : Device::cuda();
  }
  if (text.starts_with("cuda:")) {
    const ParameterSpec index{
        .name = "the N of cuda:N", .kind = ParameterSpec::Kind::Integer, .limits = {.minimum = 0, .maximum = 999}};
    return Device::cuda(static_cast<int>(std::get<std::int64_t>(index.checked(std::string(text.substr(5))))));
  }
  throw UsageError(std::format("the device is '{}', but must be auto, cpu, cuda or cuda:N", text));
}

double expectedSeconds(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters) {
  if (filter.cost) {
    return filter.cost(inputs, filter.resolve(parameters));
  }
  double values = 0;
  for (const auto& [name, data] : inputs) {
    if (const auto* image = dataAs<Image>(data)) {
      values += static_cast<double>(image->info().values());
    }
  }
  return values * usualSecondsPerValue;
}

DeviceChoice chooseDevice(DeviceRequest request, const FilterSpec& filter, const Ports& inputs,
                          const std::function<double()>& secondsOnCpu, Index items) {
  if (filter.hostOnly || request) {
    return {.device = filter.hostOnly ? Device::cpu() : *request};
  }
  double bytes = 0;
  for (const auto& [name, data] : inputs) {
    if (const auto* image = dataAs<Image>(data)) {
      if (image->isOn(Device::cuda())) {
        return {.device = Device::cuda(), .reason = "its input is there"};
      }
      bytes += static_cast<double>(image->info().bytes());
    }
  }

  const double overhead = (Executor::cudaIsStarted() ? 0 : secondsToStartCuda / static_cast<double>(items)) +
                          secondsToLaunch + bytes * secondsPerByteThereAndBack;
  if (secondsOnCpu() < overhead) {
    return {.device = Device::cpu(), .reason = "too little work for a GPU"};
  }
  if (surveyGpus().gpus.empty()) {
    return {.device = Device::cpu(), .reason = "no GPU"};
  }
  try {
    return {.device = Executor::cuda().device(), .reason = "enough work for the GPU"};
  } catch (const Error& error) {
    return {.device = Device::cpu(), .reason = error.what()};
  }
}

}  // namespace voxloom
