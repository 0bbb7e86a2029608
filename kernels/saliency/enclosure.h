#pragma once

// For every threshold at once, what a flood from the border cannot reach. The flood level of a pixel is the largest,
// over paths from the border, of the smallest level on the path; thresholds between that and its own level enclose it.

#include "kernels/core/crew.h"

namespace voxloom::saliency {
inline namespace VOXLOOM_BACKEND {

using Word = std::uint32_t;

/// As many words as V has lanes.
template <class V>
using Words = std::conditional_t<lanes::Single<V>, Word, lanes::Widest<Word>>;

/// Byte by byte.
template <bool Greater, class W>
VOXLOOM_KERNEL W outdoBytes(W a, W b) {
#ifdef __CUDACC__
  return Greater ? __vmaxu4(a, b) : __vminu4(a, b);
#else
  if constexpr (lanes::Single<W>) {
    return outdoBytes<Greater>(lanes::Widest<Word>(a), lanes::Widest<Word>(b)).get(0);
  } else {
    const auto first = xsimd::bitwise_cast<std::uint8_t>(a);
    const auto second = xsimd::bitwise_cast<std::uint8_t>(b);
    return xsimd::bitwise_cast<Word>(Greater ? xsimd::max(first, second) : xsimd::min(first, second));
  }
#endif
}

/// A crew takes a plane, whose words hold a level in each byte. The flood starts as the levels on the border and 0
/// inside, and is swept down, up, right and left, from the three neighbours behind.
template <int Longest>
struct Flood {
  static constexpr int threads = 512;
  static constexpr int lines = 16;
  static constexpr int pitch = Longest + 1;
  static constexpr int floats = 2 * (lines + 1) * pitch;
  /// Few paths in a photograph turn more often than two rounds allow; those that do count as closed.
  static constexpr int rounds = 2;

  const Word* levels;
  Word* floods;
  int width;
  int height;

  template <class Crew>
  VOXLOOM_KERNEL void operator()(const Crew& crew, int plane) const {
    for (int sweep = 0; sweep < 4 * rounds; ++sweep) {
      const bool sideways = sweep % 4 >= 2;
      const bool backwards = sweep % 2 == 1;
      const int count = sideways ? width : height;
      const int stride = sideways ? 1 : width;
      for (int done = 0; done + 2 < count; done += lines) {
        const Index first = Index{plane} * width * height + Index{backwards ? count - 1 - done : done} * stride;
        sweepPart(crew, first, backwards ? -stride : stride, lanes::min(lines, count - 2 - done), sideways);
      }
    }
  }

  /// The lines after that at `first`. They pass through the scratch, which also turns columns into rows.
  template <class Crew>
  VOXLOOM_KERNEL void sweepPart(const Crew& crew, Index first, int stride, int count, bool sideways) const {
    Word* const level = reinterpret_cast<Word*>(crew.scratch());
    Word* const flood = level + Index{lines + 1} * pitch;
    const int length = sideways ? height : width;
    const int outer = sideways ? length : count + 1;
    const int inner = sideways ? count + 1 : length;
    const Layout near = sideways ? Layout{1, pitch} : Layout{pitch, 1};
    const Layout far = sideways ? Layout{width, stride} : Layout{stride, 1};
    copy<2>(crew, outer, inner, {levels + first, floods + first}, far, {level, flood}, near);
    for (int line = 1; line <= count; ++line) {
      crew.fill(OneRow(), length - 2, [&]<class V>(V, int /*row*/, int along) {
        const int here = line * pitch + along + 1;
        const auto floodAt = [&](int offset) { return lanes::load<Words<V>>(flood + (here + offset)); };
        const auto behind =
            outdoBytes<true>(outdoBytes<true>(floodAt(-pitch - 1), floodAt(1 - pitch)), floodAt(-pitch));
        lanes::store(flood + here,
                     outdoBytes<false>(outdoBytes<true>(behind, floodAt(0)), lanes::load<Words<V>>(level + here)));
      });
    }
    copy<1>(crew, outer, inner, {flood}, near, {floods + first}, far);
  }

  /// Strides.
  struct Layout {
    int row;
    int column;
  };

  /// A GPU thread loads several rows before it stores one, so that it waits for memory once.
  template <int N, class Crew>
  VOXLOOM_KERNEL static void copy(const Crew& crew, int rows, int columns, std::array<const Word*, N> from,
                                  Layout source, std::array<Word*, N> to, Layout target) {
    constexpr int run = onGpu ? 9 : 1;
    const auto copyRun = [&]<class W>(W, int first, int column) {
      std::array<W, std::size_t{N} * run> words;
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < N * run; ++i) {
        words[i] =
            lanes::load<W>(from[i % N] + (lanes::min(first + i / N, rows - 1) * source.row + column * source.column));
      }
      VOXLOOM_UNROLL_ALL
      for (int i = 0; i < N * run; ++i) {
        lanes::store(to[i % N] + (lanes::min(first + i / N, rows - 1) * target.row + column * target.column), words[i]);
      }
    };
    crew.each(divideUp(rows, run), columns, [&]<class V>(V, int row, int column) {
      if constexpr (!lanes::Single<V>) {
        if (source.column == 1 && target.column == 1) {
          copyRun(Words<V>{}, row * run, column);
          return;
        }
      }
      for (int lane = 0; lane < lanes::width<V>; ++lane) {
        copyRun(Word{}, row * run, column + lane);
      }
    });
  }
};

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::saliency
