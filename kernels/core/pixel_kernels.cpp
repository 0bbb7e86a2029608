#include "kernels/core/pixel_kernels.h"

#include <bit>
#include <limits>
#include <tuple>
#include <utility>

#include "kernels/core/random.h"
#include "kernels/core/tally.h"

namespace voxloom {
namespace {

struct Convert {
  template <class From, class To>
  VOXLOOM_KERNEL void operator()(From value, To& result) const {
    constexpr To lowest = std::numeric_limits<To>::lowest();
    constexpr To highest = std::numeric_limits<To>::max();
    if constexpr (std::is_floating_point_v<To>) {
      result = static_cast<To>(value);
    } else if constexpr (std::is_floating_point_v<From>) {
      const From whole = lanes::round(std::isnan(value) ? From{0} : lanes::max(value, static_cast<From>(lowest)));
      result = whole >= static_cast<From>(highest) ? highest : static_cast<To>(whole);
    } else {
      const To limit = value > 0 ? highest : lowest;
      result = std::in_range<To>(value) ? static_cast<To>(value) : limit;
    }
  }
};

struct Positive {
  template <class T>
  VOXLOOM_KERNEL void operator()(T value, std::uint8_t& mark) const {
    mark = value > 0 ? 255 : 0;
  }
};

/// The largest unit that is copied.
struct alignas(onGpu ? 16 : 8) SixteenBytes {
  std::array<std::uint64_t, 2> words;
};

template <class Unit>
struct CopyLine {
  CopyBlock block;

  template <class Fill>
  VOXLOOM_KERNEL void operator()(const std::array<Index, 4>& line, const Fill& fill) const {
    const auto* from = static_cast<const Unit*>(block.input);
    auto* to = static_cast<Unit*>(block.output);
    VOXLOOM_UNROLL
    for (int axis = 1; axis < 5; ++axis) {
      from += line[axis - 1] * block.inputStrides[axis];
      to += line[axis - 1] * block.outputStrides[axis];
    }
    fill(to, block.outputStrides[0], [from, stride = block.inputStrides[0]](Index i) { return from[i * stride]; });
  }
};

/// Drops axes of length one, and joins those that follow on from each other.
CopyBlock withFewestAxes(const CopyBlock& block) {
  CopyBlock joined = block;
  joined.size.fill(1);
  int last = -1;
  for (int axis = 0; axis < 5; ++axis) {
    if (last >= 0 && block.inputStrides[axis] == joined.inputStrides[last] * joined.size[last] &&
        block.outputStrides[axis] == joined.outputStrides[last] * joined.size[last]) {
      joined.size[last] *= block.size[axis];
    } else if (block.size[axis] != 1) {
      joined.size[++last] = block.size[axis];
      joined.inputStrides[last] = block.inputStrides[axis];
      joined.outputStrides[last] = block.outputStrides[axis];
    }
  }
  return joined;
}

/// Recounts a block whose lines are contiguous in the widest unit that keeps them aligned. Returns the unit's bytes.
Index widen(CopyBlock& block) {
  const auto bytes = static_cast<Index>(sizeOf(block.type));
  if (block.inputStrides[0] != 1 || block.outputStrides[0] != 1) {
    return bytes;
  }
  Index unit = std::gcd(Index{sizeof(SixteenBytes)}, block.size[0] * bytes);
  unit = std::gcd(unit, std::gcd(std::bit_cast<Index>(block.input), std::bit_cast<Index>(block.output)));
  for (int axis = 1; axis < 5 && block.size[axis] > 1; ++axis) {
    unit = std::gcd(unit, std::gcd(block.inputStrides[axis], block.outputStrides[axis]) * bytes);
  }
  block.size[0] /= unit / bytes;
  for (int axis = 1; axis < 5; ++axis) {
    block.inputStrides[axis] /= unit / bytes;
    block.outputStrides[axis] /= unit / bytes;
  }
  return unit;
}

struct Uniform {
  std::uint64_t seed;

  VOXLOOM_KERNEL void operator()(Index i, float& value) const {
    value = RandomStream{.seed = seed, .place = static_cast<std::uint64_t>(i)}.uniforms(0, 0)[0];
  }
};

}  // namespace

void ConvertPixels::operator()(Backend& executor) const {
  input.visit([&](const auto* from) {
    withPixelType(outputType,
                  [&]<class To>(To) { forEachValue(executor, count, Convert{}, from, static_cast<To*>(output)); });
  });
}

void MarkPositive::operator()(Backend& executor) const {
  input.visit([&](const auto* from) { forEachValue(executor, count, Positive{}, from, output); });
}

void CopyBlock::operator()(Backend& executor) const {
  constexpr Index shortLine = 32;
  CopyBlock block = withFewestAxes(*this);
  const Index unit = widen(block);
  if (block.size[0] < std::min(shortLine, block.size[1])) {
    for (Axes* axes : {&block.size, &block.inputStrides, &block.outputStrides}) {
      std::swap((*axes)[0], (*axes)[1]);
    }
  }
  const auto copyAs = [&]<class Unit>(Unit) {
    if (sizeof(Unit) == unit) {
      fillLines(executor, block.size[0], {block.size[1], block.size[2], block.size[3], block.size[4]},
                CopyLine<Unit>{block});
    }
  };
  std::apply([&](auto... units) { (copyAs(units), ...); },
             std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, SixteenBytes>());
}

void FillUniform::operator()(Backend& executor) const {
  forEachValue(executor, count, Uniform{seed}, Indices{}, output);
}

Buffer<Statistics> FindStatistics::operator()(Backend& executor) const {
  using namespace tally;
  const Buffer<Statistics> result = executor.allocate<Statistics>(1);
  input.visit([&]<class T>(const T* values) {
    const Buffer<Sums<double>> parts = sumEachPart(executor, values, count);
    forEachCrew<Conclude<T>::threads>(executor, 1, 0,
                                      Conclude<T>{values, count, parts.data(), withPositions, result.data()});
  });
  return result;
}

ValueRange FindFiniteRange::operator()(Backend& executor) const {
  const Statistics found = executor.download(FindStatistics{input, count}(executor)).front();
  return found.count > 0 ? ValueRange{found.minimum, found.maximum} : ValueRange{tally::infinity, -tally::infinity};
}

}  // namespace voxloom
