#pragma once

#include <vector>

#include "kernels/core/executor.h"
#include "kernels/core/vector3.h"

namespace voxloom::diffusion {

struct Measurement {
  /// Which volume of the image holds it.
  int volume = 0;
  /// In s/mm².
  double b = 0;
  /// Of length one, or zero.
  Vector3<double> direction{};
};

/// Measurements as arrays on a device, padded with zeros so that any team can load whole slots.
template <class T>
struct ProtocolView {
  int count;
  int padded;
  const T* b;
  /// sqrt(b) times the direction, so that b cos² is one squared dot product.
  Vector3<const T*> gradient;
  /// 1, and 0 in the padding.
  const T* used;
};

class Protocol {
 public:
  Protocol(Executor& executor, const std::vector<Measurement>& measurements);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int padded() const { return roundUp(count_, 32); }
  [[nodiscard]] double largestB() const { return largestB_; }
  [[nodiscard]] const int* volumes() const { return volumes_.data(); }

  template <class T>
  [[nodiscard]] ProtocolView<T> view() const {
    const T* rows = std::get<Buffer<T>>(rows_).data();
    const auto row = [&](Index index) { return rows + index * padded(); };
    return {.count = count_, .padded = padded(), .b = row(0), .gradient = {row(1), row(2), row(3)}, .used = row(4)};
  }

 private:
  int count_;
  double largestB_ = 0;
  Buffer<int> volumes_;
  std::tuple<Buffer<float>, Buffer<double>> rows_;
};

}  // namespace voxloom::diffusion
