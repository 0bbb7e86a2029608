#pragma once

// Launches for work that memory bounds. Include this in a kernel's source.
//
//   forEachValue(executor, count, f, streams...)   f(streams[i]...), with 16-byte accesses on a GPU
//   fillLines(executor, length, lines, f)          f(line, fill), for values gathered from anywhere
//
// A stream is a `const T*`, which is read, a `T*`, all of which f writes through a reference, a Number or Indices.

#include <cstring>
#include <numeric>

#include "kernels/core/launch.h"
#include "kernels/core/number.h"

namespace voxloom {
inline namespace VOXLOOM_BACKEND {

struct Indices {
  VOXLOOM_KERNEL Index operator[](Index i) const { return i; }
};

namespace streams {

struct Repeated {
  double value;

  VOXLOOM_KERNEL double operator[](Index /*i*/) const { return value; }
};

template <class Stream>
VOXLOOM_KERNEL Stream opened(Stream stream) {
  return stream;
}

VOXLOOM_KERNEL Repeated opened(Number number) { return {number.onDevice == nullptr ? number.value : *number.onDevice}; }

#ifdef __CUDACC__

inline constexpr int widestAccess = 16;

/// The fewest values that fill whole accesses.
template <class Stream>
inline constexpr int valuesInPack = widestAccess;
template <class T>
inline constexpr int valuesInPack<T*> = widestAccess / std::gcd(widestAccess, int{sizeof(T)});

/// A thread takes `depth` packs of `width` neighbouring values, and starts all their loads before it uses one.
template <class... Streams>
struct Packing {
  static constexpr int width = std::min({valuesInPack<Streams>...});
  static constexpr int depth = width >= 8 || (sizeof(std::remove_pointer_t<Streams>) + ...) > 16 ? 2 : 4;
  static constexpr int stride = width * entry::blockThreads;
  static constexpr int perBlock = stride * depth;
};

/// One thread's part of a stream.
template <class Shape, class Stream>
struct Held {
  Stream stream;
  Index first;

  VOXLOOM_KERNEL auto operator()(int pack, int lane) const { return stream[first + pack * Shape::stride + lane]; }
  VOXLOOM_KERNEL void store(int /*pack*/) const {}
};

template <class Shape, class T>
class Held<Shape, T*> {
 public:
  VOXLOOM_KERNEL Held(T* stream, Index first) : start_(stream + first) {
    if constexpr (std::is_const_v<T>) {
      VOXLOOM_UNROLL
      for (int pack = 0; pack < Shape::depth; ++pack) {
        const Words words = *reinterpret_cast<const Words*>(start_ + pack * Shape::stride);
        std::memcpy(&packs_[pack], &words, sizeof(words));
      }
    }
  }

  VOXLOOM_KERNEL T& operator()(int pack, int lane) { return packs_[pack][lane]; }

  VOXLOOM_KERNEL void store(int pack) const {
    if constexpr (!std::is_const_v<T>) {
      Words words;
      std::memcpy(&words, &packs_[pack], sizeof(words));
      *reinterpret_cast<Words*>(start_ + pack * Shape::stride) = words;
    }
  }

 private:
  using Pack = std::array<std::remove_const_t<T>, Shape::width>;
  static constexpr int alignment = std::gcd(widestAccess, int{sizeof(Pack)});
  using Word = std::conditional_t<alignment % 4 == 0, std::uint32_t, std::uint8_t>;
  struct alignas(alignment) Words {
    std::array<Word, sizeof(Pack) / sizeof(Word)> words;
  };

  T* start_;
  std::array<Pack, Shape::depth> packs_;
};

template <class Shape, class Body, class... Parts>
VOXLOOM_KERNEL void inPacks(const Body& body, Parts... parts) {
  VOXLOOM_UNROLL
  for (int pack = 0; pack < Shape::depth; ++pack) {
    VOXLOOM_UNROLL
    for (int lane = 0; lane < Shape::width; ++lane) {
      body(parts(pack, lane)...);
    }
    (parts.store(pack), ...);
  }
}

template <class Stream>
VOXLOOM_KERNEL bool isAligned(Stream stream) {
  if constexpr (std::is_pointer_v<Stream>) {
    return reinterpret_cast<std::uintptr_t>(stream) % widestAccess == 0;
  } else {
    return true;
  }
}

/// The threads of a block take the `Shape::perBlock` values from `first` on.
template <class Shape, class Body, class... Streams>
VOXLOOM_KERNEL void shareAmongBlock(Index first, Index count, const Body& body, Streams... streams) {
  const Index end = first + Shape::perBlock;
  if (end <= count && (isAligned(streams) && ...)) {
    inPacks<Shape>(body, Held<Shape, Streams>{streams, first + Index{threadIdx.x} * Shape::width}...);
  } else {
    VOXLOOM_ROLLED
    for (Index i = first + threadIdx.x; i < lanes::min(end, count); i += entry::blockThreads) {
      body(streams[i]...);
    }
  }
}

template <class Shape, class Body, class... Streams>
__global__ void __launch_bounds__(entry::blockThreads) eachValue(Index count, const Body body, Streams... streams) {
  shareAmongBlock<Shape>(Index{blockIdx.x} * Shape::perBlock, count, body, opened(streams)...);
}

#else

/// By value, since stores cannot then alias the body's members, and the loop vectorises.
template <class Body, class... Streams>
void oneByOne(Index begin, Index end, const Body body, Streams... streams) {
  for (Index i = begin; i < end; ++i) {
    body(streams[i]...);
  }
}

#endif

/// A CPU task, or a warp, takes a piece of a line, so that many values share the divisions that find it.
template <int Together, class Body>
struct LinePieces {
  static constexpr int workers = onGpu ? 32 : 1;
  static constexpr int usualLength = onGpu ? 512 : 4096;

  Body body;
  Index length;
  std::array<Index, 4> lines;

  /// The last takes a short rest too.
  [[nodiscard]] VOXLOOM_ANYWHERE Index pieces() const {
    return std::max<Index>((length + usualLength / 2) / usualLength, 1);
  }

  VOXLOOM_KERNEL static Index takeDigit(Index& rest, Index base) {
    const Index before = rest;
    rest = quotient(rest, base);
    return before - rest * base;
  }

  /// All loads start before the first store. Only the first `count` are in the line.
  template <int Batch, class T, class ValueAt>
  VOXLOOM_KERNEL static void fillBatch(T* to, Index stride, const ValueAt& valueAt, Index first, int count) {
    std::array<T, Batch> values;
    VOXLOOM_UNROLL
    for (int k = 0; k < Batch; ++k) {
      values[k] = valueAt(first + Index{k == 0 || k < count ? k : 0} * workers);
    }
    VOXLOOM_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (k == 0 || k < count) {
        to[(first + Index{k} * workers) * stride] = values[k];
      }
    }
  }

  VOXLOOM_KERNEL void operator()(Index task) const {
    Index rest = task / workers;
    std::array<Index, 4> line{takeDigit(rest, lines[0])};
    const Index piece = takeDigit(rest, pieces());
    line[1] = takeDigit(rest, lines[1]);
    line[2] = takeDigit(rest, lines[2]);
    line[3] = rest;
    const Index first = piece * usualLength + task % workers;
    const Index end = piece + 1 == pieces() ? length : (piece + 1) * usualLength;
    body(line, [first, end]<class T>(T* to, Index stride, const auto& valueAt) {
      constexpr int whole = onGpu ? Together : 1;
      constexpr int tail = divideUp(whole, 2);
      Index i = first;
      VOXLOOM_ROLLED
      for (; whole > 1 && i + Index{whole - 1} * workers < end; i += Index{whole} * workers) {
        fillBatch<whole>(to, stride, valueAt, i, whole);
      }
      VOXLOOM_ROLLED
      for (; i < end; i += Index{tail} * workers) {
        fillBatch<tail>(to, stride, valueAt, i, divideUp(static_cast<int>(end - i), workers));
      }
    });
  }
};

}  // namespace streams

template <class Body, class... Streams>
void forEachValue(Backend& executor, Index count, const Body& body, Streams... each) {
#ifdef __CUDACC__
  using Shape = streams::Packing<Streams...>;
  if (count > 0) {
    const auto blocks = static_cast<unsigned>(divideUp<Index>(count, Shape::perBlock));
    streams::eachValue<Shape><<<blocks, entry::blockThreads, 0, executor.stream()>>>(count, body, each...);
    checkLaunch();
  }
#else
  executor.parallelFor(count, itemsPerTask,
                       [&](Index begin, Index end) { streams::oneByOne(begin, end, body, streams::opened(each)...); });
#endif
}

/// `line` counts along the four axes of `lines`. Lines that differ only in the first run together, so they may
/// interleave in memory, as components do. The body calls `fill(to, stride, valueAt)`, which sets `to[i * stride]` to
/// `valueAt(i)` for its share of the `length` positions. A GPU's thread finds `Together` values at once, which should
/// be fewer if each takes many loads.
template <int Together = 8, class Body>
void fillLines(Backend& executor, Index length, const std::array<Index, 4>& lines, const Body& body) {
  const streams::LinePieces<Together, Body> each{body, length, lines};
  const Index pieces = length > 0 ? each.pieces() * lines[0] * lines[1] * lines[2] * lines[3] : 0;
  forEach(executor, pieces * each.workers, each, (1 << 15) / std::clamp<Index>(length, 1, each.usualLength));
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom
