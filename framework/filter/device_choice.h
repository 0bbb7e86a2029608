#pragma once

#include <optional>
#include <string>

#include "framework/filter/filter_spec.h"

namespace voxloom {

/// A device, or nothing for "auto".
using DeviceRequest = std::optional<Device>;

/// Reads "auto", "cpu", "cuda" or "cuda:N".
DeviceRequest parseDevice(std::string_view text);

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
