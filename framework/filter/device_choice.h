#pragma once

#include <optional>
#include <string>

#include "framework/filter/filter_spec.h"

namespace voxloom {

/// A device, or nothing for "auto".
using DeviceRequest = std::optional<Device>;

/// Reads "auto", "cpu", "cuda" or "cuda:N".
DeviceRequest parseDevice(std::string_view text);

/// What a run may use, beside its device.
struct Resources {
  /// Further devices of the same kind, which share tiles with it. One may be named twice.
  std::vector<Device> partners;
  /// The most bytes on each device; 0 for what is free.
  std::size_t memory = 0;
};

/// Also reads a list of GPUs. Gives the first, and its partners.
std::pair<DeviceRequest, std::vector<Device>> parseDevices(std::string_view text);

/// Reads such as "512M", "1.5 GiB" or "1000000". The units are powers of 1024.
std::size_t parseBytes(std::string_view text);

struct DeviceChoice {
  Device device;
  /// Why, if the choice was automatic.
  std::string reason;

  [[nodiscard]] std::string text() const { return device.name() + (reason.empty() ? "" : " (" + reason + ")"); }
};

/// Roughly, on one core.
double expectedSeconds(const FilterSpec& filter, const Ports& inputs, const Parameters& parameters);

/// Left to choose, it takes the GPU when there is one and the work repays starting it and moving the data. Only then
/// does it ask how long one item takes on the CPU.
DeviceChoice chooseDevice(DeviceRequest request, const FilterSpec& filter, const Ports& inputs,
                          const std::function<double()>& secondsOnCpu, Index items = 1);

}  // namespace voxloom
