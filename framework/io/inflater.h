#pragma once

// Inflates any gzip file on many cores. A thread guesses where a block starts in its stretch of the file, and decodes
// from there without knowing the 32 KiB before. Its output is wrong at first, but the errors die out. The reader, which
// does know them, decodes the same stretch until it has stood between two blocks at that very bit and the two outputs
// have agreed for 32 KiB. From there on they cannot differ, so it takes over the rest. A bad guess costs only time.

#include <deque>
#include <future>

#include "framework/io/deflate_stream.h"

namespace voxloom {

class Inflater {
 public:
  explicit Inflater(const std::filesystem::path& path);

  /// Returns 0 after the last member. Throws if the file is damaged or cut short.
  std::size_t readSome(std::span<std::byte> bytes);

  /// How many bytes have come from other threads.
  [[nodiscard]] std::size_t bytesTakenOver() const { return bytesTakenOver_; }

 private:
  static constexpr std::size_t stretchBytes = 4 << 20;

  struct Guess {
    std::uint64_t bit = 0;
    /// Null if it found no block.
    std::unique_ptr<DeflateStream> stream;
    std::shared_ptr<void> memory;
    /// What has not been compared or handed out yet.
    std::span<const std::byte> output;
  };

  /// Of the stretch that comes next.
  enum class Phase : std::uint8_t { Approaching, SeekingBlock, Comparing, TakingOver };

  static Guess guessIn(const std::filesystem::path& path, std::uint64_t start);

  /// These return how many bytes they made, and may move on to another phase.
  std::size_t approach(std::span<std::byte> bytes);
  std::size_t seekBlock(std::span<std::byte> bytes);
  std::size_t compare(std::span<std::byte> bytes);
  std::size_t takeOver(std::span<std::byte> bytes);

  std::size_t inflate(std::span<std::byte> bytes, std::uint64_t until);
  void endStretch(bool wasGuessed);
  void keepThreadsBusy();
  /// Checks the trailer. False if no member follows.
  bool endMember();

  std::filesystem::path path_;
  std::uint64_t fileBytes_;
  std::unique_ptr<DeflateStream> stream_;
  std::uint32_t checksum_ = 0;
  std::uint32_t length_ = 0;
  bool isDone_ = false;

  std::size_t threads_;
  Phase phase_ = Phase::Approaching;
  std::uint64_t stretchStart_ = stretchBytes;
  /// For that stretch and those after it.
  std::deque<std::future<Guess>> guesses_;
  Guess guess_;
  std::size_t agreed_ = 0;
  int missesInRow_ = 0;
  std::size_t bytesTakenOver_ = 0;
};

}  // namespace voxloom
