#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace voxloom {

class Inflater;

/// By its first bytes, whatever its name.
bool isGzip(const std::filesystem::path& path);

/// Reads a file from its start, through gzip if it begins like a gzip file.
class ByteReader {
 public:
  explicit ByteReader(const std::filesystem::path& path);
  ByteReader(const ByteReader&) = delete;
  ByteReader& operator=(const ByteReader&) = delete;
  ~ByteReader();

  /// An upper bound, for refusing a header's claim before any memory is set aside for it.
  [[nodiscard]] double mostBytes() const;

  /// Returns how many it has read, which is 0 only at the end.
  std::size_t readSome(std::span<std::byte> bytes);

  /// These throw if the file ends first.
  void read(std::span<std::byte> bytes);
  void skip(std::size_t count);

  /// Reads `count` blocks of `stride` bytes, and gives `visit` the bytes from `begin` to `end` of each, in parts, with
  /// their offsets from the first block's start. Of a plain file only those are read, on several threads at once; of a
  /// compressed one, `visit` gets all.
  void readFromEach(std::size_t count, std::size_t stride, std::size_t begin, std::size_t end,
                    const std::function<void(std::span<const std::byte> part, std::size_t offset)>& visit);

  /// Verifies the checksum that follows the data.
  void finish();

 private:
  std::size_t readOnAllCores(std::span<std::byte> bytes);

  std::filesystem::path path_;
  std::ifstream file_;
  std::uintmax_t fileBytes_;
  std::unique_ptr<Inflater> inflater_;
};

/// CRC-64, for telling whether data have changed.
std::uint64_t checksumOf(std::span<const std::byte> bytes);

/// Bytes to write, which lie in memory or are made as they are needed.
struct Piece {
  using Make = std::function<void(std::size_t offset, std::span<std::byte> part)>;

  explicit Piece(std::span<const std::byte> bytes) : data(bytes.data()), size(bytes.size()) {}
  /// Several threads may call it at once.
  Piece(std::size_t length, Make maker) : size(length), make(std::move(maker)) {}

  const std::byte* data = nullptr;
  std::size_t size;
  Make make;
};

/// Writes the pieces one after another. With `compress` it uses every core to make one ordinary gzip stream, and
/// writes each stretch of it while it compresses the next.
void writeBytes(const std::filesystem::path& path, const std::vector<Piece>& pieces, bool compress);

}  // namespace voxloom
