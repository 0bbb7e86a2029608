#include "kernels/contours/objects.h"

#include "kernels/contours/search.h"

namespace voxloom::contours {
namespace {

struct Job {
  Territory territory;
  int capacity;
  /// Its snake's memory, then its records, then a byte for each pixel.
  std::size_t offset;
  std::size_t recordsOffset;
};

struct FitOne {
  FitObjects all;
  const Job* jobs;
  std::byte* memory;
  std::uint8_t* pays;

  template <class Threads>
  VOXLOOM_KERNEL void operator()(const Threads& group, Index item) const {
    const Job job = jobs[item];
    const auto [owner, corner, size, start] = job.territory;
    const Cumulated table{
        all.levels, corner,     size, reinterpret_cast<Cumulated::Record*>(memory + job.recordsOffset),
        onGpu,      all.owners, owner};
    const SnakeMemory own{memory + job.offset, job.capacity};
    const int count = nodesInOval(start);
    group.each(size.y + count, [&](int i) {
      if (i < size.y) {
        table.cumulateRow(i);
      } else {
        own.nodes(0)[i - job.territory.size.y] = {nodeOfOval(job.territory.start, i - job.territory.size.y), 0, count};
      }
    });
    const int side = lanes::max(start.across(), start.down());
    Search<Threads> search(group, table, all.criterion, own,
                           {.count = count, .step = lanes::max(side / 12, 1), .longestEdge = longestEdgeFor(side) + 1});
    while (!search.progress().isOver()) {
      search.runRound();
    }
    const bool found = search.progress().stage != Stage::Impossible && gainOf(search.progress(), all.criterion) > 0;
    auto* const flips = reinterpret_cast<std::uint8_t*>(table.records + table.recordCount());
    group.each(found ? size.y : 0, [&](int y) { paintRow(search, table, flips + Index{y} * (table.size.x + 1), y); });
    if (group.leads()) {
      pays[item] = found ? 1 : 0;
    }
  }

  template <class Finished>
  VOXLOOM_KERNEL void paintRow(const Finished& search, const Cumulated& table, std::uint8_t* flips, int y) const {
    for (int x = 0; x <= table.size.x; ++x) {
      flips[x] = 0;
    }
    for (int index = 0; index < search.progress().count; ++index) {
      const Edge edge = search.edgeAt(index);
      if (const int skipped = y - lanes::min(edge.from.y, edge.to.y); skipped >= 0) {
        forEachCrossing(edge, skipped, table.size.y, [&](int, int x) { flips[x] ^= 1; });
      }
    }
    const Index first = (table.corner.y + y) * all.levels.pitch + table.corner.x;
    for (int x = 0, inside = 0; x < table.size.x; ++x) {
      inside ^= flips[x];
      if (inside != 0 && all.owners[first + x] == table.owner) {
        all.labels[first + x] = table.owner;
      }
    }
  }
};

#ifdef __CUDACC__
constexpr int blockThreads = 64;

__global__ void __launch_bounds__(blockThreads, 8) snakeOfEachBlock(const __grid_constant__ FitOne fit) {
  fit(Group<cooperative_groups::thread_block>{cooperative_groups::this_thread_block()}, blockIdx.x);
}
#endif

}  // namespace

std::vector<std::uint8_t> FitObjects::operator()(Backend& executor) const {
  constexpr std::size_t batchBytes = onGpu ? 512 << 20 : 8 << 20;
  const Buffer<std::uint8_t> pays = executor.allocate<std::uint8_t>(std::ssize(*territories));
  for (std::size_t first = 0; first < territories->size();) {
    std::vector<Job> jobs;
    std::size_t bytes = 0;
    while (first + jobs.size() < territories->size() && bytes < batchBytes) {
      const Territory& territory = (*territories)[first + jobs.size()];
      const int sides = territory.size.x + territory.size.y;
      const int capacity = 2 * std::min(8 + 4 * sides / longestEdgeFor(sides / 2), 2048);
      jobs.push_back({territory, capacity, bytes, bytes + SnakeMemory::bytesFor(capacity)});
      bytes = roundUp<std::size_t>(jobs.back().recordsOffset +
                                       Cumulated{levels, {}, territory.size}.recordCount() * sizeof(Cumulated::Record) +
                                       static_cast<std::size_t>(territory.size.x + 1) * territory.size.y,
                                   16);
    }
    const Buffer<Job> there = executor.upload(jobs);
    const Buffer<std::byte> memory = executor.allocate<std::byte>(static_cast<Index>(bytes));
    const FitOne fit{*this, there.data(), memory.data(), pays.data() + first};
#ifdef __CUDACC__
    snakeOfEachBlock<<<jobs.size(), blockThreads, 0, executor.stream()>>>(fit);
    checkLaunch();
#else
    forEach(executor, std::ssize(jobs), [&](Index item) { fit(Group{nullptr}, item); }, 1);
#endif
    first += jobs.size();
  }
  return executor.download(pays);
}

}  // namespace voxloom::contours
