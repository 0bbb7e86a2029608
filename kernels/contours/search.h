#pragma once

// The region snake. Even and odd nodes share no edge, so each half tries its eight moves at once, against sums that are
// frozen for that phase. What happens does not depend on the number of threads.

#include "kernels/contours/groups.h"
#include "kernels/contours/snake.h"

namespace voxloom::contours {
inline namespace VOXLOOM_BACKEND {

template <class Threads>
class Search {
 public:
  VOXLOOM_KERNEL Search(const Threads& group, const Cumulated& table, const Criterion& criterion, SnakeMemory memory,
                        const Progress& progress)
      : group_(group), table_(table), criterion_(criterion), memory_(memory), now_(progress) {}

  [[nodiscard]] VOXLOOM_KERNEL const Progress& progress() const { return now_; }
  [[nodiscard]] VOXLOOM_KERNEL Edge edgeAt(int index) const {
    // Most edges end at the next node, whose place can be fetched at once.
    const Point next = node(index + 1).at;
    return {node(index).at, after(index) == index + 1 ? next : node(after(index)).at};
  }

  /// While growing it moves nodes, splits long edges and halves the step. Then it removes nodes that do not pay.
  VOXLOOM_KERNEL void runRound() {
    constexpr int mostRounds = 64;
    if (now_.stage == Stage::Starting) {
      clear();
    }
    const int before = now_.count;
    const bool prunes = now_.stage == Stage::Pruning;
    // One loop holds every kind of step, so that each is compiled once.
    Task task = firstTask();
    for (int done = 0, idle = 0; task != Task::None;) {
      if (task == Task::Count) {
        recount();
        task = now_.stage == Stage::Starting || prunes ? Task::Move : Task::None;
        now_.stage = std::max(now_.stage, Stage::Growing);
        if (criterion_.ofTwo(now_.target, now_.all) == Criterion::impossible) {
          now_.stage = Stage::Impossible;
          return;
        }
      } else if (task == Task::Rebuild) {
        rebuild(prunes);
        task = Task::Count;
      } else if (idle = phase(task == Task::Prune) ? 0 : idle + 1; task == Task::Prune) {
        task = Task::Rebuild;
        idle = 0;
      } else if (idle == 2 || ++done == 2 * mostSweeps()) {
        task = prunes ? Task::None : Task::Rebuild;
      }
    }
    conclude(before, prunes);
    now_.stage = ++now_.rounds >= mostRounds && !now_.isOver() ? Stage::OutOfRounds : now_.stage;
  }

 private:
  enum class Task : std::uint8_t { Count, Move, Prune, Rebuild, None };
  static constexpr int options = SnakeMemory::options;

  [[nodiscard]] VOXLOOM_KERNEL Task firstTask() const {
    if (now_.stage == Stage::Pruning) {
      return Task::Prune;
    }
    return now_.stage == Stage::Starting ? Task::Count : Task::Move;
  }

  [[nodiscard]] VOXLOOM_KERNEL int mostSweeps() const {
    if (now_.stage == Stage::Pruning) {
      return 4;
    }
    if (now_.rounds == 0) {
      return 32;
    }
    // Finer steps follow, which can make up for it.
    return now_.step > 16 ? 4 : 12;
  }

  VOXLOOM_KERNEL void conclude(int countBefore, bool pruned) {
    constexpr int mostGrowing = 48;
    const int change = now_.count > countBefore ? now_.count - countBefore : countBefore - now_.count;
    const bool isCalm = (pruned ? 16 : 32) * change < countBefore;
    const bool wasFinest = now_.step == 1;
    now_.step = (now_.step + 1) / 2;
    now_.hasNewStep = !wasFinest;
    if (!pruned) {
      now_.stage = wasFinest && (isCalm || now_.rounds >= mostGrowing) ? Stage::Pruning : now_.stage;
      return;
    }
    // Each round prunes one parity.
    if (isCalm && now_.wasCalm && wasFinest) {
      now_.stage = now_.isPolishing ? Stage::Settled : Stage::Pruning;
      // The few nodes that are left have better places than single steps can reach.
      now_.step = lanes::min(lanes::max(now_.longestEdge / 2, 1), 8);
      now_.isPolishing = now_.hasNewStep = true;
    }
    now_.wasCalm = isCalm;
  }

  [[nodiscard]] VOXLOOM_KERNEL Node& node(int index) const { return memory_.nodes(now_.side)[index]; }
  [[nodiscard]] VOXLOOM_KERNEL int after(int index) const {
    return index + 1 == node(index).ringStart + node(index).ringSize ? node(index).ringStart : index + 1;
  }
  [[nodiscard]] VOXLOOM_KERNEL int before(int index) const {
    return index == node(index).ringStart ? index + node(index).ringSize - 1 : index - 1;
  }

  /// How many threads may share each of that many items.
  [[nodiscard]] VOXLOOM_KERNEL int sharersOf(int items, Index most) const {
    return static_cast<int>(lanes::max(lanes::min(Index{group_.size() / items}, most), 1));
  }

  VOXLOOM_KERNEL void clear() const {
    group_.each(memory_.capacity / 2 * options, [&](int i) { memory_.trials()[i] = {}; });
  }

  /// Two take turns, so that one is cleared only after all threads have read it. Call this before a step that leaves it
  /// alone.
  VOXLOOM_KERNEL Tally& freshTally() {
    Tally& tally = memory_.tallies()[++now_.phases % 2];
    if (group_.leads()) {
      tally = {};
    }
    return tally;
  }

  VOXLOOM_KERNEL void recount() {
    Tally& tally = freshTally();
    group_.each(0, [](int) {});
    // The last edge is the window's right side, which gives the sums of all pixels.
    const int sharers = sharersOf(now_.count + 1, table_.size.y / 8);
    group_.each((now_.count + 1) * sharers, [&](int item) {
      const int index = item / sharers;
      const bool isSide = index == now_.count;
      const Edge edge = isSide ? Edge{{table_.size.x, 0}, table_.size} : edgeAt(index);
      if (!isSide || now_.stage == Stage::Starting) {
        table_.sumAlong(edge, item % sharers, sharers, [&](int i, std::uint64_t amount) {
          group_.add((isSide ? tally.all : tally.sums).values[i], amount);
        });
      }
      if (!isSide && item % sharers == 0) {
        group_.add(tally.counts[0], index == node(index).ringStart ? 1 : 0);
        group_.add(tally.counts[1], edge.across());
        group_.add(tally.counts[2], edge.down());
      }
    });
    now_.all = now_.stage == Stage::Starting ? tally.all : now_.all;
    now_.plain = criterion_.ofOne(now_.all);
    now_.target = tally.sums;
    now_.description = {tally.counts[0], now_.count, tally.counts[1], tally.counts[2]};
  }

  [[nodiscard]] VOXLOOM_KERNEL bool takesPart(int index, bool prunes) const {
    if (index >= now_.count) {
      return false;
    }
    const Node& own = node(index);
    const int place = index - own.ringStart;
    if (prunes && own.ringSize < 8) {
      return own.ringSize > 4 && place / 2 == now_.rounds / 2 % ((own.ringSize + 1) / 2);
    }
    // The ends of an odd ring are neighbours of one parity, and take turns.
    const bool waits = own.ringSize % 2 == 1 && place == (now_.turns / 2 % 2 == 0 ? 0 : own.ringSize - 1);
    return !waits && (prunes || !own.isQuiet);
  }

  /// Option 0 leaves the node where it is. When pruning, option 1 puts it on its neighbour.
  [[nodiscard]] VOXLOOM_KERNEL Point placeOf(int index, int option, bool prunes) const {
    if (prunes) {
      return node(option == 0 ? index : before(index)).at;
    }
    const int cell = (option + 4) % options;
    const Point at = node(index).at;
    return {lanes::min(lanes::max(at.x + (cell % 3 - 1) * now_.step, 0), table_.size.x),
            lanes::min(lanes::max(at.y + (cell / 3 - 1) * now_.step, 0), table_.size.y)};
  }

  /// True if any node wished a change that matters.
  VOXLOOM_KERNEL bool phase(bool prunes) {
    Tally& tally = freshTally();
    const int parity = (prunes ? now_.rounds : now_.turns) % 2;
    const int slots = (now_.count + 1) / 2;
    const int tried = prunes ? 2 : options;
    const int sharers = sharersOf(2 * slots * tried, now_.description.down / now_.count + 1);
    const int paths = onGpu ? 2 : 1;
    group_.each(
        slots * tried * paths * sharers,
        [&](int item) {
          const int trial = item / (paths * sharers);
          const int index = trial / tried * 2 + parity;
          if (takesPart(index, prunes)) {
            const Point via = placeOf(index, trial % tried, prunes);
            Sums& sums = memory_.trials()[trial];
            for (int half = item / sharers % paths; half < 2; half += paths) {
              table_.sumAlong(half == 0 ? Edge{node(before(index)).at, via} : Edge{via, node(after(index)).at},
                              item % sharers, sharers,
                              [&](int i, std::uint64_t amount) { group_.add(sums.values[i], amount); });
            }
          }
        },
        now_.description.down * tried);

    group_.each(slots * tried, [&](int trial) { weigh(trial, trial / tried * 2 + parity, trial % tried, prunes); });
    const double cost = criterion_.ofTwo(now_.target, now_.all);
    // Among a large target's many nodes, noise would always keep some moving.
    const double notable = lanes::min(4e-6 * (now_.plain - cost), 8.0);
    group_.each(slots, [&](int slot) { choose(slot, 2 * slot + parity, prunes, cost, notable); });
    checkCrossings(slots, 2, parity);
    group_.each(slots, [&](int slot) { grant(memory_.changes()[slot], 2 * slot + parity, prunes, tally); });
    ++now_.turns;
    if (tally.counts[2] > 0) {
      const double joint = criterion_.ofTwo(now_.target + tally.sums, now_.all) +
                           criterion_.tension * static_cast<double>(tally.counts[0]) / 1024;
      const bool pays = prunes ? joint < Criterion::impossible : joint < cost || tally.counts[2] == 1;
      now_.target = now_.target + (pays ? tally.sums : keepOnlyFirst(slots, parity));
    }
    return tally.counts[1] > 0;
  }

  [[nodiscard]] VOXLOOM_KERNEL double lengthGained(int index, Point via) const {
    const auto through = [&](Point at) {
      return Edge{node(before(index)).at, at}.length() + Edge{at, node(after(index)).at}.length();
    };
    return through(via) - through(node(index).at);
  }

  VOXLOOM_KERNEL void weigh(int trial, int index, int option, bool prunes) const {
    if (option == 0 || !takesPart(index, prunes)) {
      return;
    }
    const Point via = placeOf(index, option, prunes);
    const bool isOpen = prunes || ((node(index).barred >> (option - 1) & 1) == 0 &&
                                   !foldsBack(via, node(before(index)).at, node(after(index)).at));
    const Sums target = now_.target - memory_.trials()[trial - option] + memory_.trials()[trial];
    memory_.costs()[trial] = isOpen ? criterion_.ofTwo(target, now_.all) + criterion_.tension * lengthGained(index, via)
                                    : Criterion::impossible;
  }

  VOXLOOM_KERNEL void choose(int slot, int index, bool prunes, double cost, double notable) const {
    Change& change = memory_.changes()[slot];
    change.option = change.blocked = 0;
    if (!takesPart(index, prunes)) {
      return;
    }
    const int tried = prunes ? 2 : options;
    Sums* const trials = memory_.trials() + Index{slot} * tried;
    const Point from = node(before(index)).at;
    const Point to = node(after(index)).at;
    // Rounding must not let a node go back and forth.
    double best = cost + (prunes ? now_.description.ofNode() : -1e-6 - 1e-14 * std::abs(cost));
    int chosen = 0;
    VOXLOOM_UNROLL_ALL
    for (int option = 1; option < options; ++option) {
      if (const double own = memory_.costs()[slot * tried + lanes::min(option, tried - 1)]; own < best) {
        best = own;
        chosen = option;
      }
    }
    const Point via = placeOf(index, chosen, prunes);
    change = {from,
              node(index).at,
              via,
              to,
              chosen,
              0,
              cost - best > notable,
              lengthGained(index, via),
              trials[chosen] - trials[0]};
    node(index).isQuiet = chosen == 0;
    for (int option = 0; option < tried; ++option) {
      trials[option] = {};
    }
  }

  [[nodiscard]] VOXLOOM_KERNEL static bool crosses(const Change& change, Edge edge) {
    if (change.via == change.from) {
      const bool touchesEnd = edge.from == change.to || edge.to == change.to;
      return !(edge.from == edge.to) &&
             clash(touchesEnd ? Edge{change.to, change.from} : Edge{change.from, change.to}, edge);
    }
    return !(edge.from == edge.to) && (clash({change.from, change.via}, edge) || clash({change.to, change.via}, edge));
  }

  [[nodiscard]] VOXLOOM_KERNEL static bool sweepsOver(const Change& change, Point point) {
    return !(point == change.from) && !(point == change.to) &&
           (passesRight({change.from, change.old}, point) != passesRight({change.old, change.to}, point)) !=
               (passesRight({change.from, change.via}, point) != passesRight({change.via, change.to}, point));
  }

  [[nodiscard]] VOXLOOM_KERNEL static bool conflicts(const Change& own, const Bounds& reach, const Change& earlier) {
    return reach.touches(Bounds(earlier.from).with(earlier.old).with(earlier.via).with(earlier.to)) &&
           (crosses(own, {earlier.from, earlier.via}) || crosses(own, {earlier.via, earlier.to}) ||
            sweepsOver(own, earlier.via) || sweepsOver(earlier, own.via));
  }

  /// Change `slot` is that of node `slot * stride + parity`. One is blocked by the polygon as it is and by earlier
  /// wishes, so any of the rest may be granted.
  VOXLOOM_KERNEL void checkCrossings(int slots, int stride, int parity) const {
    const int sharers = sharersOf(slots, now_.count);
    group_.each(slots * sharers, [&](int item) {
      const int slot = item / sharers;
      if (memory_.changes()[slot].option == 0) {
        return;
      }
      const Change& own = memory_.changes()[slot];
      const int index = slot * stride + parity;
      const int replaced = stride == 1 ? index : before(index);
      const Bounds reach = Bounds(own.from).with(own.old).with(own.via).with(own.to);
      int blocked = 0;
      for (int other = item % sharers; other < now_.count; other += sharers) {
        const bool hasEarlier = other < slot && memory_.changes()[other].option != 0;
        if (const Edge edge = edgeAt(other);
            other != index && other != replaced && reach.touches(Bounds(edge.from).with(edge.to))) {
          blocked |= crosses(own, edge) || sweepsOver(own, edge.from) ? 2 : 0;
        }
        blocked |= hasEarlier && conflicts(own, reach, memory_.changes()[other]) ? 1 : 0;
      }
      if (blocked != 0) {
        atomics::Shared<int>(memory_.changes()[slot].blocked).fetch_or(blocked, atomics::relaxed);
      }
    });
  }

  VOXLOOM_KERNEL void grant(const Change& change, int index, bool prunes, Tally& tally) const {
    if (change.option == 0) {
      return;
    }
    group_.add(tally.counts[1], change.matters ? 1 : 0);
    if (change.blocked != 0) {
      node(index).barred |= change.blocked > 1 ? 1 << (change.option - 1) : 0;
      return;
    }
    group_.add(tally.counts[0], static_cast<Index>(change.lengthGained * 1024));
    group_.add(tally.counts[2], 1);
    for (int i = 0; i <= 2 * criterion_.channels; ++i) {
      group_.add(tally.sums.values[i], change.gained.values[i]);
    }
    node(index).isRemoved = prunes;
    node(index).at = prunes ? change.old : change.via;
    for (const int woken : {before(index), index, after(index)}) {
      node(woken).isQuiet = false;
      node(woken).barred = 0;
    }
  }

  /// For changes that each pay, but not together. Gives the first one's sums.
  [[nodiscard]] VOXLOOM_KERNEL Sums keepOnlyFirst(int slots, int parity) const {
    const auto isGranted = [&](int slot) {
      return memory_.changes()[slot].option != 0 && memory_.changes()[slot].blocked == 0;
    };
    int first = 0;
    while (!isGranted(first)) {
      ++first;
    }
    const Sums gained = memory_.changes()[first].gained;
    group_.each(slots, [&](int slot) {
      if (slot > first && isGranted(slot)) {
        node(2 * slot + parity).at = memory_.changes()[slot].old;
        node(2 * slot + parity).isRemoved = false;
      }
    });
    return gained;
  }

  /// Copies the nodes to the other side, without those that were removed or with one more in each long edge.
  VOXLOOM_KERNEL void rebuild(bool pruned) {
    const bool splits = !pruned && 2 * now_.count <= memory_.capacity;
    group_.each(now_.count, [&](int index) {
      const Edge edge = edgeAt(index);
      const bool isLong = splits && lanes::max(edge.across(), edge.down()) > now_.longestEdge;
      const Point middle{(edge.from.x + edge.to.x) / 2, (edge.from.y + edge.to.y) / 2};
      memory_.changes()[index] = {edge.from, edge.from, middle, edge.to, isLong ? 1 : 0};
    });
    if (splits) {
      checkCrossings(now_.count, 1, 0);
    }
    const auto gains = [&](int index) {
      return memory_.changes()[index].option != 0 && memory_.changes()[index].blocked == 0;
    };
    int* const places = memory_.places();
    const int sharers = sharersOf(now_.count + 1, 32);
    group_.each(now_.count + 1, [&](int index) { places[index] = 0; });
    group_.each((now_.count + 1) * sharers, [&](int item) {
      const int index = item / sharers;
      // One thread goes on from the place before.
      const bool goesOn = !onGpu && index > 0;
      int count = goesOn ? places[index - 1] : 0;
      for (int other = goesOn ? index - 1 : item % sharers; other < index; other += sharers) {
        count += static_cast<int>(!node(other).isRemoved) + static_cast<int>(gains(other));
      }
      group_.add(places[index], count);
    });
    const int count = places[now_.count];
    group_.each(now_.count, [&](int index) {
      const Node own = node(index);
      Node* const copy = memory_.nodes(1 - now_.side) + places[index];
      const int start = places[own.ringStart];
      for (int made = 0; made < places[index + 1] - places[index]; ++made) {
        copy[made] = {made == 0 ? own.at : memory_.changes()[index].via, start,
                      places[own.ringStart + own.ringSize] - start, 0, pruned && own.isQuiet && !now_.hasNewStep};
      }
    });
    now_.side = 1 - now_.side;
    now_.count = count;
  }

  const Threads& group_;
  const Cumulated& table_;
  const Criterion& criterion_;
  SnakeMemory memory_;
  Progress now_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::contours
