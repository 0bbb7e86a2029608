#include "framework/io/inflater.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

constexpr std::size_t mostGuessedBytes = 32 << 20;
constexpr std::size_t longestBlock = 1 << 19;
constexpr int mostThreads = 12;
constexpr int mostMissesInRow = 4;

[[noreturn]] void refuseAsShort() { throw Error("it is cut short; copy or download it again"); }
[[noreturn]] void refuseAsDamaged() { throw Error("its compressed data are damaged; copy or download it again"); }

/// At least 57 of them.
std::uint64_t bitsAt(std::span<const std::byte> bytes, std::size_t bit) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[bit / 8], sizeof(word));
  return word >> bit % 8;
}

/// Whether a block with codes of its own, which is not the last, could start there (RFC 1951, 3.2.7).
bool mayStartBlock(std::span<const std::byte> bytes, std::size_t bit) {
  const std::uint64_t head = bitsAt(bytes, bit);
  if ((head & 7) != 4 || (head >> 3 & 31) > 29 || (head >> 8 & 31) > 29) {
    return false;
  }
  // The code for the other codes' lengths must be complete.
  std::uint64_t lengths = bitsAt(bytes, bit + 17);
  unsigned used = 0;
  for (std::uint64_t left = (head >> 13 & 15) + 4; left > 0; --left, lengths >>= 3) {
    used += 128 >> (lengths & 7) & 127;
  }
  return used == 128;
}

}  // namespace

Inflater::Guess Inflater::guessIn(const std::filesystem::path& path, std::uint64_t start) {
  Guess guess{.stream = std::make_unique<DeflateStream>(path), .memory = allocateHost(mostGuessedBytes)};
  const std::span room(static_cast<std::byte*>(guess.memory.get()), mostGuessedBytes);
  const std::span<const std::byte> peeked = guess.stream->peek(start, longestBlock);
  const std::vector bytes(peeked.begin(), peeked.end());
  for (std::size_t bit = 0; bit / 8 + 16 < bytes.size(); ++bit) {
    if (mayStartBlock(bytes, bit)) {
      guess.bit = 8 * start + bit;
      guess.stream->startAtBlock(guess.bit);
      guess.output = room.first(guess.stream->inflate(room, start + stretchBytes));
      // Chance does not pass for a stream that long, so a failure after it is for the reader to meet.
      if (guess.output.size() > 4 * DeflateStream::windowBytes) {
        return guess.stream->hasFailed() ? Guess() : std::move(guess);
      }
    }
  }
  return {};
}

Inflater::Inflater(const std::filesystem::path& path)
    : path_(path),
      fileBytes_(std::filesystem::file_size(path)),
      stream_(std::make_unique<DeflateStream>(path)),
      threads_(fileBytes_ > 2 * stretchBytes ? std::min(CpuExecutor().threads(), mostThreads) : 1) {
  if (!stream_->startAtMember(0)) {
    stream_->fed() == fileBytes_ ? refuseAsShort() : refuseAsDamaged();
  }
}

void Inflater::keepThreadsBusy() {
  // A reader that wants only the header starts none.
  const bool isWorthIt = threads_ > 1 && missesInRow_ < mostMissesInRow && length_ > DeflateStream::windowBytes;
  for (std::uint64_t start = stretchStart_ + guesses_.size() * stretchBytes;
       isWorthIt && guesses_.size() < threads_ && start + longestBlock < fileBytes_; start += stretchBytes) {
    guesses_.push_back(std::async(std::launch::async, guessIn, path_, start));
  }
}

void Inflater::endStretch(bool wasGuessed) {
  missesInRow_ = wasGuessed ? 0 : missesInRow_ + 1;
  guess_ = {};
  phase_ = Phase::Approaching;
}

std::size_t Inflater::inflate(std::span<std::byte> bytes, std::uint64_t until) {
  const std::size_t count = stream_->inflate(bytes, until);
  if (stream_->hasFailed()) {
    refuseAsDamaged();
  }
  // Short of `until`, only the file's end can have stopped it.
  if (count == 0 && !stream_->hasEnded() && stream_->fed() < until) {
    refuseAsShort();
  }
  return count;
}

std::size_t Inflater::approach(std::span<std::byte> bytes) {
  keepThreadsBusy();
  const std::size_t count = inflate(bytes.first(std::min<std::size_t>(bytes.size(), 1 << 18)), stretchStart_);
  if (count == 0 && !stream_->hasEnded()) {
    stretchStart_ += stretchBytes;
    if (!guesses_.empty()) {
      std::future<Guess> next = std::move(guesses_.front());
      guesses_.pop_front();
      guess_ = next.get();
      keepThreadsBusy();
      phase_ = Phase::SeekingBlock;
    }
  }
  return count;
}

std::size_t Inflater::seekBlock(std::span<std::byte> bytes) {
  const std::size_t count = inflate(bytes, divideUp<std::uint64_t>(guess_.bit, 8));
  if (count == 0 && !stream_->hasEnded()) {
    agreed_ = 0;
    phase_ = Phase::Comparing;
    if (guess_.stream == nullptr || !stream_->isBetweenBlocks() || stream_->bit() != guess_.bit) {
      endStretch(false);
    }
  }
  return count;
}

std::size_t Inflater::compare(std::span<std::byte> bytes) {
  bytes = bytes.first(std::min({bytes.size(), guess_.output.size(), DeflateStream::windowBytes}));
  const std::size_t count = inflate(bytes, stretchStart_);
  agreed_ = std::memcmp(bytes.data(), guess_.output.data(), count) == 0 ? agreed_ + count : 0;
  guess_.output = guess_.output.subspan(count);
  if (guess_.output.empty() || count == 0) {
    endStretch(false);
  } else if (agreed_ >= DeflateStream::windowBytes) {
    phase_ = Phase::TakingOver;
  }
  return count;
}

std::size_t Inflater::takeOver(std::span<std::byte> bytes) {
  const std::size_t count = std::min({bytes.size(), guess_.output.size(), std::size_t{1} << 18});
  std::memcpy(bytes.data(), guess_.output.data(), count);
  guess_.output = guess_.output.subspan(count);
  bytesTakenOver_ += count;
  if (guess_.output.empty()) {
    stream_ = std::move(guess_.stream);
    endStretch(true);
  }
  return count;
}

bool Inflater::endMember() {
  const auto end = divideUp<std::uint64_t>(stream_->bit(), 8);
  const std::array trailer{std::exchange(checksum_, 0), std::exchange(length_, 0)};
  const std::span<const std::byte> next = stream_->peek(end, sizeof(trailer) + 1);
  if (next.size() < sizeof(trailer)) {
    refuseAsShort();
  }
  if (std::memcmp(next.data(), trailer.data(), sizeof(trailer)) != 0) {
    refuseAsDamaged();
  }
  return next.size() > sizeof(trailer) && stream_->startAtMember(end + sizeof(trailer));
}

std::size_t Inflater::readSome(std::span<std::byte> bytes) {
  constexpr std::array phases{&Inflater::approach, &Inflater::seekBlock, &Inflater::compare, &Inflater::takeOver};
  std::size_t count = 0;
  while (count == 0 && !isDone_) {
    if (phase_ != Phase::TakingOver && stream_->hasEnded()) {
      isDone_ = !endMember();
    } else {
      count = (this->*phases.at(static_cast<std::size_t>(phase_)))(bytes);
    }
  }
  checksum_ = crc32_gzip_refl(checksum_, forIsal(bytes.data()), count);
  length_ += count;
  return count;
}

}  // namespace voxloom
