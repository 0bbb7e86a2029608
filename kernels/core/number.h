#pragma once

namespace voxloom {

/// A kernel's argument that the host knows, or that an earlier kernel left on the device.
struct Number {
  double value = 0;
  /// It stands in for `value` unless it is null.
  const double* onDevice = nullptr;
};

}  // namespace voxloom
