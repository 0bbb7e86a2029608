#include "kernels/core/executor.h"

#include <array>
#include <bit>
#include <cmath>
#include <format>

#include "kernels/core/error.h"

namespace voxloom {

std::shared_ptr<void> Executor::allocateBytes(std::size_t bytes) {
  const std::size_t budget = budget_;
  if (budget == 0) {
    return allocateUncounted(bytes);
  }
  struct Counted {
    Counted(std::shared_ptr<std::atomic<std::size_t>> counter, std::size_t size)
        : used(std::move(counter)), bytes(size), total(*used += size) {}
    Counted(const Counted&) = delete;
    Counted& operator=(const Counted&) = delete;
    ~Counted() { *used -= bytes; }

    std::shared_ptr<std::atomic<std::size_t>> used;
    std::size_t bytes;
    std::size_t total;
    std::shared_ptr<void> memory;
  };
  const auto counted = std::make_shared<Counted>(used_, bytes);
  if (counted->total > budget) {
    throw OutOfMemory(std::format("it needs at least {} on {}, and --memory allows {}", bytesText(counted->total),
                                  device().name(), bytesText(budget)));
  }
  counted->memory = allocateUncounted(bytes);
  return {counted, counted->memory.get()};
}

std::string bytesText(std::size_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int unit = (std::bit_width(bytes | 1) - 1) / 10;
  return std::format("{:.4g} {}", std::ldexp(static_cast<double>(bytes), -10 * unit), units.at(unit));
}

}  // namespace voxloom
