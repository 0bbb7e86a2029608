#include "framework/filter/device_choice.h"

#include <cmath>
#include <format>

#include "framework/data/text.h"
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

std::pair<DeviceRequest, std::vector<Device>> parseDevices(std::string_view text) {
  const std::vector<std::string_view> names = split(text, ", ");
  if (names.size() < 2) {
    return {parseDevice(trim(text)), {}};
  }
  std::vector<Device> gpus;
  for (const std::string_view name : names) {
    if (!gpus.emplace_back(parseDevice(name).value_or(Device::cpu())).isCuda()) {
      throw UsageError(std::format("the devices are '{}', but only GPUs can share work, as in cuda:0,cuda:1", text));
    }
  }
  return {gpus.front(), {gpus.begin() + 1, gpus.end()}};
}

std::size_t parseBytes(std::string_view text) {
  const std::string given = lowerCase(trim(text));
  const std::size_t letter = std::min(given.find_first_of("bkmgt"), given.size());
  const std::string unit = letter == given.size() ? "b" : given.substr(letter);
  const double bytes = std::ldexp(parseNumber(trim(given.substr(0, letter))).value_or(0),
                                  10 * static_cast<int>(std::string_view("bkmgt").find(unit.front())));
  const bool isUnit = unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib";
  if (!isUnit || !(bytes >= 1024 && bytes < 0x1p60)) {
    throw UsageError(std::format("the memory is '{}', but must be a size of 1K or more, such as 512M or 1.5G", text));
  }
  return static_cast<std::size_t>(bytes);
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
      if (const Executor* gpu = image->gpu()) {
        return {.device = gpu->device(), .reason = "its input is there"};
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
