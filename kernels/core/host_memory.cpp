#include "kernels/core/host_memory.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <deque>
#include <format>
#include <fstream>
#include <mutex>
#include <new>

#include "kernels/core/error.h"
#include "kernels/core/executor.h"

namespace voxloom {
namespace {

constexpr std::size_t hugePage = 2 << 20;

std::shared_ptr<void> allocateFresh(std::size_t bytes) {
  constexpr std::size_t cacheLine = 64;
  if (bytes < 2 * hugePage) {
    constexpr std::align_val_t alignment{cacheLine};
    return {::operator new(bytes, alignment), [](void* released) { ::operator delete(released, alignment); }};
  }
  // The system would promise more than it has, and kill the process when that is used.
  static const std::size_t most = hostBytes();
  static constinit std::atomic<std::size_t> held = 0;
  constexpr std::align_val_t alignment{hugePage};
  const std::size_t needed = held += bytes;
  void* memory = bytes > most || needed > most ? nullptr : ::operator new(bytes, alignment, std::nothrow);
  if (memory == nullptr) {
    held -= bytes;
    throw OutOfMemory(std::format("the host is out of memory: it needs at least {}", bytesText(needed)));
  }
  madvise(memory, bytes, MADV_HUGEPAGE);  // faulting in small pages costs more than most filters
  return {memory, [bytes](void* released) {
            ::operator delete(released, alignment);
            held -= bytes;
          }};
}

/// Keeps the blocks that were freed last. The system clears each fresh page, which takes as long as a simple filter.
class HostPool {
 public:
  std::shared_ptr<void> take(std::size_t bytes) {
    std::shared_ptr<void> block;
    std::unique_lock lock(mutex_);
    if (const auto found = std::ranges::find(free_, bytes, &Block::bytes); found != free_.end()) {
      block = std::move(found->memory);
      free_.erase(found);
      kept_ -= bytes;
    }
    lock.unlock();
    block = block == nullptr ? allocateFresh(bytes) : block;
    return {block.get(),
            [this, block, bytes](void*) mutable { giveBack({.memory = std::move(block), .bytes = bytes}); }};
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    free_.clear();
    kept_ = 0;
  }

  static constexpr std::size_t fewestBytes = 128 << 10;
  static constexpr std::size_t mostBytes = 256 << 20;

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::size_t bytes;
  };

  void giveBack(Block block) {
    const std::scoped_lock lock(mutex_);
    kept_ += block.bytes;
    free_.push_front(std::move(block));
    for (; kept_ > mostBytes; free_.pop_back()) {
      kept_ -= free_.back().bytes;
    }
  }

  std::mutex mutex_;
  /// The latest first.
  std::deque<Block> free_;
  std::size_t kept_ = 0;
};

}  // namespace

std::size_t hostBytes() {
  struct sysinfo machine{};
  sysinfo(&machine);
  std::size_t bytes = (machine.totalram + machine.totalswap) * machine.mem_unit;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // Control groups of version 2, or the memory's of version 1. Any group above may hold the limit.
    const bool isUnified = line.starts_with("0::");
    const std::size_t start = isUnified || line.find(":memory:") != std::string::npos ? line.find('/') : line.size();
    for (std::string group = line.substr(std::min(start, line.size())) + "/"; start < line.size() && !group.empty();) {
      group.resize(group.rfind('/'));
      std::size_t limit = 0;
      std::ifstream(isUnified ? std::format("/sys/fs/cgroup{}/memory.max", group)
                              : std::format("/sys/fs/cgroup/memory{}/memory.limit_in_bytes", group)) >>
          limit;
      bytes = limit == 0 ? bytes : std::min(bytes, limit);
    }
  }
  return bytes;
}

std::shared_ptr<void> allocateHost(std::size_t bytes) {
  static auto* const pool = new HostPool;  // never destroyed, since static images may outlive it
  try {
    return bytes >= HostPool::fewestBytes && bytes <= HostPool::mostBytes ? pool->take(bytes) : allocateFresh(bytes);
  } catch (const OutOfMemory&) {
    pool->clear();
    return allocateFresh(bytes);
  }
}

}  // namespace voxloom
