#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "kernels/core/executor.h"

namespace voxloom {

class CpuExecutor final : public Executor {
 public:
  /// `One` asks kernels that can to leave SIMD out, so that benchmarks can show what it gains.
  enum class Lanes : std::uint8_t { All, One };

  /// With 0 threads it uses every core that the process may run on.
  explicit CpuExecutor(int threads = 0, Lanes lanes = Lanes::All);
  ~CpuExecutor() override;

  [[nodiscard]] int threads() const;
  [[nodiscard]] Lanes lanes() const { return lanes_; }

  /// Calls `work(begin, end)` on ranges that together cover [0, count), splitting none of `grain` or fewer items.
  void parallelFor(Index count, Index grain, const std::function<void(Index, Index)>& work);

  [[nodiscard]] Device device() const override { return Device::cpu(); }
  [[nodiscard]] double coreEquivalents() const override { return threads(); }
  void zeroBytes(void* memory, std::size_t bytes) override;
  void copyBytes(void* to, const void* from, std::size_t bytes) override;
  void uploadBytes(void* memory, const void* host, std::size_t bytes) override { copyBytes(memory, host, bytes); }
  void downloadBytes(void* host, const void* memory, std::size_t bytes) override { copyBytes(host, memory, bytes); }
  void synchronize() override {}

 private:
  std::shared_ptr<void> allocateUncounted(std::size_t bytes) override { return allocateHost(bytes); }

  struct Arena;
  std::unique_ptr<Arena> arena_;
  Lanes lanes_;
};

/// While one lives, no executor in the process uses more threads than this, a GPU's copying threads included.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);

 private:
  std::shared_ptr<void> control_;
};

}  // namespace voxloom
