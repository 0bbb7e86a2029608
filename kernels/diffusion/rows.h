#pragma once

// A row holds one value for each measurement of a voxel, spread over a team's lanes in slots. These are the two
// places where a team can keep rows.

#include <array>

#include "kernels/core/count.h"
#include "kernels/core/launch.h"

namespace voxloom::diffusion {
inline namespace VOXLOOM_BACKEND {

template <class Team, int Slots>
class RowsInRegisters {
 public:
  using V = Team::Lanes;

  class Row {
   public:
    VOXLOOM_KERNEL V operator[](int slot) const { return values_[slot]; }
    VOXLOOM_KERNEL void set(int slot, V value) { values_[slot] = value; }

    /// Takes the other's values if `accept`; what the other holds afterwards is undefined.
    VOXLOOM_KERNEL void adoptIf(bool accept, Row& other) {
      VOXLOOM_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        values_[slot] = accept ? other.values_[slot] : values_[slot];
      }
    }

   private:
    std::array<V, Slots> values_;
  };
  using ConstantRow = Row;

  VOXLOOM_KERNEL RowsInRegisters(const Team& team, int /*count*/, int padded) : team_(team), padded_(padded) {}

  [[nodiscard]] VOXLOOM_KERNEL static Exactly<Slots> slots() { return {}; }
  VOXLOOM_KERNEL Row make() { return {}; }

  [[nodiscard]] VOXLOOM_KERNEL Row constant(const float* values) const {
    Row row;
    VOXLOOM_UNROLL
    for (int slot = 0; slot < Slots; ++slot) {
      row.set(slot, slot * Team::width < padded_ ? team_.load(values + slot * Team::width) : V(0));
    }
    return row;
  }

 private:
  Team team_;
  int padded_;
};

/// In the team's workspace, which needs `padded` scalars for each row made.
template <class Team>
class RowsInMemory {
 public:
  using V = Team::Lanes;

  template <class Value>
  struct RowOf {
    Value* values;

    VOXLOOM_KERNEL V operator[](int slot) const { return Team::load(values + slot * Team::width); }
    VOXLOOM_KERNEL void set(int slot, V value) { Team::store(values + slot * Team::width, value); }

    VOXLOOM_KERNEL void adoptIf(bool accept, RowOf& other) {
      Value* const mine = values;
      values = accept ? other.values : mine;
      other.values = accept ? mine : other.values;
    }
  };
  using Row = RowOf<float>;
  using ConstantRow = RowOf<const float>;

  VOXLOOM_KERNEL RowsInMemory(const Team& team, int count, int padded)
      : next_(team.workspace()), slots_(divideUp(count, Team::width)), padded_(padded) {}

  [[nodiscard]] VOXLOOM_KERNEL int slots() const { return slots_; }

  VOXLOOM_KERNEL Row make() {
    next_ += padded_;
    return {next_ - padded_};
  }

  [[nodiscard]] VOXLOOM_KERNEL static ConstantRow constant(const float* values) { return {values}; }

 private:
  float* next_;
  int slots_;
  int padded_;
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::diffusion
