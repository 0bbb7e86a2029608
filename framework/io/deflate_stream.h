#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <vector>

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's name

namespace voxloom {

/// ISA-L takes no const pointers, even for input.
inline std::uint8_t* forIsal(const void* bytes) { return static_cast<std::uint8_t*>(const_cast<void*>(bytes)); }

/// ISA-L's decoder at a place in a file. Offsets count from the file's start.
class DeflateStream {
 public:
  /// How far back the format can refer.
  static constexpr std::size_t windowBytes = 32768;

  explicit DeflateStream(const std::filesystem::path& path);
  DeflateStream(const DeflateStream&) = delete;
  DeflateStream& operator=(const DeflateStream&) = delete;
  ~DeflateStream();

  /// Fewer at the file's end. They hold until the next call, and the decoder must then be started again.
  std::span<const std::byte> peek(std::uint64_t offset, std::size_t count);

  /// After the gzip header there. False if it is not one.
  bool startAtMember(std::uint64_t offset);
  /// As if all before were zeros.
  void startAtBlock(std::uint64_t bit);

  /// Fills `bytes`, unless the stream ends or fails or would need input from `until` on. Returns how many it made.
  std::size_t inflate(std::span<std::byte> bytes, std::uint64_t until);

  [[nodiscard]] bool hasFailed() const { return hasFailed_; }
  [[nodiscard]] bool hasEnded() const;
  /// Up to where the decoder has been given input.
  [[nodiscard]] std::uint64_t fed() const { return fed_; }
  /// The first bit that it has not used.
  [[nodiscard]] std::uint64_t bit() const;
  [[nodiscard]] bool isBetweenBlocks() const;

 private:
  bool feed(std::uint64_t until);

  std::ifstream file_;
  std::uint64_t fileBytes_;
  std::vector<std::byte> buffer_;
  std::uint64_t bufferStart_ = 0;
  std::uint64_t fed_ = 0;
  bool hasFailed_ = false;
  std::unique_ptr<inflate_state> state_;
};

}  // namespace voxloom
