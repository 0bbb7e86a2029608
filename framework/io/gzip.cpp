#include "framework/io/gzip.h"

#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <isa-l/igzip_lib.h>
#include <sys/mman.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <future>
#include <thread>

#include "framework/io/inflater.h"
#include "kernels/core/cpu_executor.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t chunkBytes = 1 << 20;
constexpr int firstGzipByte = 0x1f;

/// In steps, since the kernel holds a lock through each that other threads need.
void touchPages(const std::stop_token& stop, std::span<std::byte> bytes) {
  constexpr int populateForWriting = 23;  // MADV_POPULATE_WRITE, which older headers lack and older kernels refuse
  void* next = bytes.data();
  std::size_t left = bytes.size();
  while (!stop.stop_requested() && std::align(chunkBytes, 2 * chunkBytes, next, left) != nullptr) {
    madvise(next, 2 * chunkBytes, populateForWriting);
    next = static_cast<std::byte*>(next) + 2 * chunkBytes;
    left -= 2 * chunkBytes;
  }
}

/// A part of a piece, as it goes into the file.
struct Chunk {
  std::vector<std::byte> made;
  std::span<const std::byte> plain;
  std::vector<std::byte> deflated;
  std::uint32_t checksum = 0;

  void take(const Piece& piece, std::size_t offset) {
    const std::size_t length = std::min(chunkBytes, piece.size - offset);
    if (piece.make) {
      made.resize(length);
      piece.make(offset, made);
    }
    plain = {piece.make ? made.data() : piece.data + offset, length};
  }

  /// Into blocks that end on a byte boundary, so that chunks can simply follow each other.
  std::span<const std::byte> deflate(std::vector<std::uint8_t>& workspace) {
    deflated.resize(std::max(deflated.size(), plain.size() + plain.size() / 1000 + 1024));
    // ISA-L's output depends on the address of its state unless it has some history. So the first byte is stored as it
    // is.
    const std::array stored{std::byte{0}, std::byte{1}, std::byte{0}, std::byte{0xfe}, std::byte{0xff}, plain.front()};
    std::ranges::copy(stored, deflated.begin());
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_init(stream.get());
    stream->level = 1;
    stream->level_buf = workspace.data();
    stream->level_buf_size = workspace.size();
    stream->flush = FULL_FLUSH;
    stream->next_in = forIsal(plain.data() + 1);
    stream->avail_in = plain.size() - 1;
    stream->next_out = forIsal(deflated.data() + stored.size());
    stream->avail_out = deflated.size() - stored.size();
    if (isal_deflate_set_dict(stream.get(), forIsal(plain.data()), 1) != COMP_OK ||
        isal_deflate(stream.get()) != COMP_OK || stream->avail_out == 0) {
      throw Error("compression failed");
    }
    checksum = crc32_gzip_refl(0, forIsal(plain.data()), plain.size());
    return std::span(deflated).first(stored.size() + stream->total_out);
  }
};

template <class Range>
void put(std::ofstream& file, const Range& range) {
  const std::span bytes = std::as_bytes(std::span(range));
  if (!file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes))) {
    throw Error(std::generic_category().message(errno));
  }
}

struct Trailer {
  std::uint32_t checksum = 0;
  std::uint32_t length = 0;
};

/// In waves: all cores prepare the chunks of one while those of the last are written.
Trailer putChunks(std::ofstream& file, const std::vector<Piece>& pieces, bool compress) {
  std::vector<std::pair<const Piece*, std::size_t>> starts;
  for (const Piece& piece : pieces) {
    for (std::size_t offset = 0; offset < piece.size; offset += chunkBytes) {
      starts.emplace_back(&piece, offset);
    }
  }
  CpuExecutor cpu;
  const Index perWave = std::clamp(3 * cpu.threads(), 8, 64);
  std::vector<Chunk> chunks(2 * perWave);
  Trailer trailer;
  std::future<void> writing = std::async(std::launch::deferred, [] {});
  for (Index first = 0; first < std::ssize(starts); first += perWave) {
    const std::span wave =
        std::span(chunks).subspan(first % (2 * perWave), std::min(perWave, std::ssize(starts) - first));
    std::vector<std::span<const std::byte>> ready(wave.size());
    cpu.parallelFor(std::ssize(wave), 1, [&](Index begin, Index end) {
      std::vector<std::uint8_t> workspace(compress ? ISAL_DEF_LVL1_DEFAULT : 0);
      for (Index i = begin; i < end; ++i) {
        wave[i].take(*starts[first + i].first, starts[first + i].second);
        ready[i] = compress ? wave[i].deflate(workspace) : wave[i].plain;
      }
    });
    for (const Chunk& chunk : wave) {
      trailer.checksum = crc32_combine(trailer.checksum, chunk.checksum, std::ssize(chunk.plain));
      trailer.length += chunk.plain.size();
    }
    writing.get();
    writing = std::async(
        first + perWave < std::ssize(starts) ? std::launch::async : std::launch::deferred,
        [&file, ready] { std::ranges::for_each(ready, [&](std::span<const std::byte> bytes) { put(file, bytes); }); });
  }
  writing.get();
  return trailer;
}

}  // namespace

bool isGzip(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return file.get() == firstGzipByte && file.get() == 0x8b && file.get() == Z_DEFLATED;
}

ByteReader::ByteReader(const std::filesystem::path& path) : path_(path), file_(path, std::ios::binary) {
  if (!file_) {
    throw Error(std::generic_category().message(errno));
  }
  fileBytes_ = std::filesystem::file_size(path);
  if (isGzip(path)) {
    inflater_ = std::make_unique<Inflater>(path);
  }
}

ByteReader::~ByteReader() = default;

double ByteReader::mostBytes() const {
  constexpr double bestDeflateRatio = 1032;
  return static_cast<double>(fileBytes_) * (inflater_ ? bestDeflateRatio : 1);
}

std::size_t ByteReader::readSome(std::span<std::byte> bytes) {
  if (!inflater_ && bytes.size() > 8 * chunkBytes) {
    return readOnAllCores(bytes);
  }
  return inflater_ ? inflater_->readSome(bytes)
                   : file_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).gcount();
}

/// Clearing fresh memory and copying into it are both bound by one core.
std::size_t ByteReader::readOnAllCores(std::span<std::byte> bytes) {
  const Index start = file_.tellg();
  std::atomic<std::size_t> count = 0;
  CpuExecutor().parallelFor(std::ssize(bytes), 4 * chunkBytes, [&](Index begin, Index end) {
    std::ifstream own(path_, std::ios::binary);
    count += own.seekg(start + begin).read(reinterpret_cast<char*>(&bytes[begin]), end - begin).gcount();
  });
  file_.seekg(start + std::ssize(bytes));
  return count == bytes.size() ? bytes.size() : 0;
}

void ByteReader::read(std::span<std::byte> bytes) {
  // One thread hands out all that is inflated, so another clears the memory ahead of it.
  const std::jthread ahead =
      inflater_ && bytes.size() > 8 * chunkBytes ? std::jthread(touchPages, bytes) : std::jthread();
  while (!bytes.empty()) {
    const std::size_t count = readSome(bytes);
    if (count == 0) {
      throw Error("it is cut short; copy or download it again");
    }
    bytes = bytes.subspan(count);
  }
}

void ByteReader::skip(std::size_t count) {
  std::vector<std::byte> ignored(std::min(count, chunkBytes));
  for (; count > 0; count -= ignored.size()) {
    ignored.resize(std::min(count, ignored.size()));
    read(ignored);
  }
}

void ByteReader::readFromEach(std::size_t count, std::size_t stride, std::size_t begin, std::size_t end,
                              const std::function<void(std::span<const std::byte>, std::size_t)>& visit) {
  const auto readParts = [&](ByteReader& reader, std::vector<std::byte>& buffer, std::size_t from, std::size_t to) {
    for (std::size_t offset = from; offset < to; offset += buffer.size()) {
      const std::span part = std::span(buffer).first(std::min(buffer.size(), to - offset));
      reader.read(part);
      visit(part, offset);
    }
  };
  if (inflater_) {
    std::vector<std::byte> buffer(chunkBytes);
    readParts(*this, buffer, 0, count * stride);
    return;
  }
  const Index start = file_.tellg();
  CpuExecutor().parallelFor(static_cast<Index>(count), 1, [&](Index first, Index last) {
    ByteReader own(path_);
    std::vector<std::byte> buffer(std::min(chunkBytes / 4, end - begin));
    for (Index block = first; block < last; ++block) {
      own.file_.seekg(start + static_cast<Index>(block * stride + begin));
      readParts(own, buffer, block * stride + begin, block * stride + end);
    }
  });
  file_.seekg(start + static_cast<Index>(count * stride));
}

void ByteReader::finish() {
  // A little slack after the data is common; gigabytes of it are not worth inflating.
  std::array<std::byte, 4096> ignored{};
  for (int reads = 0; inflater_ && reads < 4096 && inflater_->readSome(ignored) > 0; ++reads) {
  }
}

std::uint64_t checksumOf(std::span<const std::byte> bytes) {
  return crc64_ecma_refl(0, forIsal(bytes.data()), bytes.size());
}

void writeBytes(const std::filesystem::path& path, const std::vector<Piece>& pieces, bool compress) {
  std::ofstream file(path, std::ios::binary);
  if (compress) {
    put(file, std::to_array<std::uint8_t>({firstGzipByte, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff}));
  }
  const Trailer trailer = putChunks(file, pieces, compress);
  if (compress) {
    put(file, std::to_array<std::uint8_t>({0x03, 0x00}));  // an empty final block
    put(file, std::array{trailer.checksum, trailer.length});
  }
  file.close();
  if (!file) {
    throw Error(std::generic_category().message(errno));
  }
}

}  // namespace voxloom
