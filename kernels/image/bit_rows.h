#pragma once

// A mask packed into words, so that a few instructions find where the runs of many pixels start and end. Include this
// in a kernel's source.

#include <bit>
#include <cstring>

#include "kernels/core/launch.h"
#include "kernels/core/vector3.h"

namespace voxloom::image {
inline namespace VOXLOOM_BACKEND {

using Word = std::conditional_t<onGpu, std::uint32_t, std::uint64_t>;
inline constexpr int wordBits = 8 * sizeof(Word);

VOXLOOM_ANYWHERE int countBits(Word word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

/// -1 if there is none.
VOXLOOM_ANYWHERE int highestBit(Word word) {
#ifdef __CUDA_ARCH__
  return wordBits - 1 - __clz(static_cast<int>(word));
#else
  return wordBits - 1 - std::countl_zero(word);
#endif
}

/// `wordBits` if there is none.
VOXLOOM_ANYWHERE int lowestBit(Word word) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(__brev(word)));
#else
  return std::countr_zero(word);
#endif
}

/// From bit 0 to this one.
VOXLOOM_ANYWHERE Word bitsUpTo(int bit) { return ~Word{0} >> (wordBits - 1 - bit); }

/// The lowest bit is the leftmost pixel. Beyond a row's ends there is background.
struct alignas(2 * sizeof(Word)) Bits {
  Word here;
  /// Each pixel's left neighbour.
  Word left;

  [[nodiscard]] VOXLOOM_ANYWHERE Word runStarts() const { return here & ~left; }
};

/// Each row starts a word.
struct BitRows {
  Bits* words;
  Index width;
  Index rows;
  Index wordsPerRow;

  [[nodiscard]] VOXLOOM_ANYWHERE Index count() const { return rows * wordsPerRow; }
};

namespace detail {

struct Pack {
  const std::uint8_t* mask;
  BitRows packed;

  /// A bit for each of eight bytes that is not zero.
  VOXLOOM_KERNEL static Word packEight(const std::uint8_t* from) {
    constexpr std::uint64_t lowSeven = 0x7f7f7f7f7f7f7f7f;
    constexpr std::uint64_t gatherTopBits = 0x0002040810204081;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, from, sizeof(bytes));
    return static_cast<Word>(((((bytes & lowSeven) + lowSeven) | bytes) & ~lowSeven) * gatherTopBits >> 56);
  }

  VOXLOOM_KERNEL void operator()(Index word) const {
    const Index row = word / packed.wordsPerRow;
    const Index x = (word - row * packed.wordsPerRow) * wordBits;
    const std::uint8_t* from = mask + row * packed.width + x;
    const auto pixels = static_cast<int>(lanes::min(packed.width - x, wordBits));
    Word here = 0;
    VOXLOOM_UNROLL_ALL
    for (int bit = 0; bit < wordBits; bit += 8) {
      here |= bit + 8 <= pixels ? packEight(from + bit) << bit : 0;
    }
    for (int bit = pixels / 8 * 8; bit < pixels; ++bit) {
      here |= Word{from[bit] != 0} << bit;
    }
    packed.words[word] = {.here = here, .left = here << 1 | Word{x > 0 && from[-1] != 0}};
  }
};

template <class T, class StretchAt>
struct Unpack {
  static constexpr int rowsTogether = 8;

  BitRows packed;
  T* output;
  StretchAt stretchAt;

  /// The CPU takes a word, one stretch at a time. It writes whole batches, and the next stretch mends the excess.
  VOXLOOM_KERNEL void operator()(Index word) const {
    constexpr int batch = 16;
    const Index row = word / packed.wordsPerRow;
    const Index x = (word - row * packed.wordsPerRow) * wordBits;
    const auto pixels = static_cast<int>(lanes::min(packed.width - x, wordBits));
    const Index offset = row * packed.width + x;
    std::array<T, wordBits + batch> values;
    Word ends = (packed.words[word].here ^ packed.words[word].left) & ~Word{1};
    for (int first = 0; first < pixels; first = lowestBit(ends), ends &= ends - 1) {
      const auto valueAt = stretchAt(word, first);
      for (int bit = first; bit < lanes::min(lowestBit(ends), pixels); bit += batch) {
        VOXLOOM_ROLLED
        for (int i = 0; i < batch; ++i) {
          values[bit + i] = valueAt(bit + i);
        }
      }
    }
    std::memcpy(output + offset, values.data(), pixels * sizeof(T));
  }

  /// A GPU's thread takes a column of several rows, whose loads overlap.
  template <class V>
  VOXLOOM_KERNEL void at(Index group, Index x) const {
    const auto bit = static_cast<int>(x % wordBits);
    std::array<T, rowsTogether> values;
    VOXLOOM_UNROLL
    for (int i = 0; i < rowsTogether; ++i) {
      const Index row = lanes::min(group * rowsTogether + i, packed.rows - 1);
      values[i] = stretchAt(row * packed.wordsPerRow + x / wordBits, bit)(bit);
    }
    VOXLOOM_UNROLL
    for (int i = 0; i < rowsTogether; ++i) {
      if (const Index row = group * rowsTogether + i; row < packed.rows) {
        output[row * packed.width + x] = values[i];
      }
    }
  }
};

}  // namespace detail

/// Words in one task of the CPU.
inline constexpr Index wordsPerTask = 1024;

struct PackedMask {
  BitRows rows;
  Buffer<Bits> memory;
};

/// All but zero is set.
inline PackedMask pack(Backend& executor, const std::uint8_t* mask, const Vector3<Index>& size) {
  BitRows rows{.width = size[0], .rows = size[1] * size[2], .wordsPerRow = divideUp<Index>(size[0], wordBits)};
  const Buffer<Bits> memory = executor.allocate<Bits>(rows.count());
  rows.words = memory.data();
  forEach(executor, rows.count(), detail::Pack{mask, rows}, wordsPerTask);
  return {rows, memory};
}

/// Fills an image on the mask's grid. A stretch is a word's neighbouring pixels that are all set or all clear, and
/// `stretchAt(word, bit)` gives a function from any bit of that bit's stretch to its value.
template <class T, class StretchAt>
void unpack(Backend& executor, const BitRows& packed, T* output, const StretchAt& stretchAt) {
  const detail::Unpack<T, StretchAt> body{packed, output, stretchAt};
  if constexpr (onGpu) {
    forEachInRows<T>(executor, divideUp<Index>(packed.rows, body.rowsTogether), packed.width, body);
  } else {
    forEach(executor, packed.count(), body, wordsPerTask);
  }
}

}  // namespace VOXLOOM_BACKEND
}  // namespace voxloom::image
