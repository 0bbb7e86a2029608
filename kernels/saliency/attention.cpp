#include "kernels/saliency/attention.h"

#include "kernels/saliency/normalise.h"

namespace voxloom::saliency {
namespace {

/// Of the last winner; inertia is 0 until there has been one.
struct Focus {
  float x;
  float y;
  float inertia;
};

/// One crew takes the frames in turn.
struct InTurn {
  CarryAttention job;
  Planes inhibition;
  Focus* lastFocus;
  /// By signed distance.
  const float* gaussian;
  float fading;

  template <class V>
  [[nodiscard]] VOXLOOM_KERNEL V around(Focus focus, int y, int x) const {
    return lanes::load<V>(gaussian + (x - static_cast<int>(focus.x))) * gaussian[y - static_cast<int>(focus.y)];
  }

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int /*item*/) const {
    const Plane inhibited(inhibition, 0);
    Focus focus = *lastFocus;
    for (Index frame = 0; frame < job.count; ++frame) {
      const auto planeOf = [&](float* maps) { return Plane({maps, job.width, job.height, job.count}, frame); };
      const Plane map = planeOf(job.maps);
      crew.each(job.height, job.width, [&]<class V>(V lanes, int y, int x) {
        const V held = around<V>(focus, y, x) * (job.inertia * focus.inertia);
        map.store(y, x, lanes::min(lanes::max(map(lanes, y, x) - inhibited(lanes, y, x) + held, 0.F), job.highest));
        if (job.inhibitionMaps != nullptr) {
          planeOf(job.inhibitionMaps).store(y, x, inhibited(lanes, y, x));
        }
        if (job.inertiaMaps != nullptr) {
          planeOf(job.inertiaMaps).store(y, x, held);
        }
      });
      const float peak = crew.range(job.height, job.width, map).highest;
      focus = peak > 0 ? movedTo(focus, firstCellOf(crew, map, peak)) : Focus{focus.x, focus.y, focus.inertia * fading};
      crew.each(job.height, job.width, [&]<class V>(V lanes, int y, int x) {
        const V fresh = around<V>(focus, y, x) * (peak > 0 ? job.inhibition : 0);
        inhibited.store(y, x, lanes::min(lanes::fma(inhibited(lanes, y, x), fading, fresh), 255.F));
      });
    }
    if (crew.leads()) {
      *lastFocus = focus;
    }
  }

  /// A map has at most 2^24 cells, which a float counts exactly.
  template <class Crew>
  [[nodiscard]] VOXLOOM_KERNEL int firstCellOf(const Crew& crew, Plane map, float value) const {
    const auto indexIfEqual = [&]<class V>(V lanes, int y, int cell) {
      return lanes::select(map(lanes, y, cell) == value, image::countFrom<V>(cell), 0x1p24F);
    };
    return static_cast<int>(crew.range(OneRow(), job.width * job.height, indexIfEqual).lowest);
  }

  [[nodiscard]] VOXLOOM_KERNEL Focus movedTo(Focus from, int cell) const {
    constexpr float jump = 5;
    const int row = cell / job.width;
    const auto x = static_cast<float>(cell - row * job.width);
    const auto y = static_cast<float>(row);
    const bool stays = from.inertia > 0 && (x - from.x) * (x - from.x) + (y - from.y) * (y - from.y) <= jump * jump;
    return {.x = x, .y = y, .inertia = stays ? from.inertia * fading : 1};
  }
};

}  // namespace

void CarryAttention::operator()(Backend& executor) const {
  const Index cells = Index{width} * height;
  if (state->size() == 0) {
    *state = executor.allocate<float>(cells + Index{sizeof(Focus) / sizeof(float)});
    executor.zeroBytes(state->data(), state->size() * sizeof(float));
  }
  const int reach = std::max(width, height);
  std::vector<float> gaussian;
  for (int distance = -reach; distance <= reach; ++distance) {
    gaussian.push_back(static_cast<float>(std::exp(-distance * distance / 32.0)));
  }
  Workspace space(executor);
  forEachCrew<mapThreads>(executor, 1, 0,
                          InTurn{*this,
                                 {state->data(), width, height, 1},
                                 reinterpret_cast<Focus*>(state->data() + cells),
                                 space.upload(gaussian) + reach,
                                 static_cast<float>(std::exp2(-1 / 6.5))});
}

}  // namespace voxloom::saliency
