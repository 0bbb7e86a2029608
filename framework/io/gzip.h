#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <vector>

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's name

namespace voxloom {

/// Reads a file from its start, through gzip if it begins like a gzip file.
class ByteReader {
 public:
  explicit ByteReader(const std::filesystem::path& path);
  ByteReader(const ByteReader&) = delete;
  ByteReader& operator=(const ByteReader&) = delete;
  ~ByteReader();

  /// An upper bound, for refusing a header's claim before any memory is set aside for it.
  [[nodiscard]] double mostBytes() const;

  /// These throw if the file ends first.
  void read(std::span<std::byte> bytes);
  void skip(std::size_t count);

  /// Verifies the checksum that follows the data.
  void finish();

 private:
  std::size_t readSome(std::span<std::byte> bytes);
  std::size_t readOnAllCores(std::span<std::byte> bytes);
  std::size_t inflateSome(std::span<std::byte> bytes);

  std::filesystem::path path_;
  std::ifstream file_;
  std::uintmax_t fileBytes_;
  std::vector<char> compressed_;
  std::unique_ptr<inflate_state> inflater_;
};

/// Writes the pieces one after another. With `compress` it uses every core to make one ordinary gzip stream.
void writeBytes(const std::filesystem::path& path, const std::vector<std::span<const std::byte>>& pieces,
                bool compress);

}  // namespace voxloom
