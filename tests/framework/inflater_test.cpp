#include "framework/io/inflater.h"

#include <zlib.h>

#include <random>

#include "framework/io/gzip.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

/// Rows like a scan's: 16-bit noise, floats, zeros, and bytes that do not compress.
std::string scanLike(std::size_t size) {
  std::mt19937 random(5);
  std::normal_distribution<float> normal(500, 40);
  std::string bytes;
  while (bytes.size() < size) {
    const std::size_t kind = bytes.size() / 3000000 % 5;
    for (int i = 0; i < 100; ++i) {
      const auto append = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof(value)); };
      if (kind == 2) {
        append(normal(random));
      } else if (kind == 3) {
        append(static_cast<std::uint32_t>(random()));
      } else {
        append(static_cast<std::int16_t>(normal(random)));
      }
    }
    bytes.append(kind == 4 ? 900 : 0, 0);
  }
  return bytes;
}

class Inflating : public testing::Test {
 protected:
  void append(std::string_view bytes, const char* mode) const {
    gzFile file = gzopen((folder / "a.gz").c_str(), mode);
    ASSERT_EQ(gzwrite(file, bytes.data(), bytes.size()), bytes.size());
    gzclose(file);
  }

  std::string inflated(std::size_t step) {
    Inflater inflater(folder / "a.gz");
    std::string bytes;
    std::vector<char> buffer(step);
    while (const std::size_t count = inflater.readSome(std::as_writable_bytes(std::span(buffer)))) {
      bytes.append(buffer.data(), count);
    }
    takenOver = inflater.bytesTakenOver();
    return bytes;
  }

  TemporaryFolder folder;
  std::string plain = scanLike(45000000);
  std::size_t takenOver = 0;
};

TEST_F(Inflating, AnyWritersStreamComesBackAndOtherThreadsDoMuchOfIt) {
  const std::size_t least = CpuExecutor().threads() > 1 ? plain.size() / 4 : 0;
  for (const char* mode : {"wb1", "wb4", "wb1h"}) {
    append(plain, mode);
    EXPECT_TRUE(inflated(1000003) == plain) << mode;
    EXPECT_GE(takenOver, least) << mode;
  }
  writeBytes(folder / "a.gz", {Piece(std::as_bytes(std::span(plain)))}, true);
  EXPECT_TRUE(inflated(777) == plain);
  EXPECT_GE(takenOver, least);
}

TEST_F(Inflating, StreamsThatDefeatGuessingComeBackToo) {
  append(plain, "wb1F");
  EXPECT_TRUE(inflated(1 << 20) == plain) << "fixed codes";

  // Stored as they are, its blocks look real but are not the file's.
  append(plain, "wb1");
  const std::string inner = contentsOf(folder / "a.gz");
  append(inner, "wb0");
  EXPECT_TRUE(inflated(1 << 20) == inner);
  EXPECT_EQ(takenOver, 0);

  // Each row repeats the start of the one before, so what a guess lacks never dies out.
  std::string rows = plain;
  for (std::size_t row = 1000; row + 1000 < rows.size(); row += 1000) {
    std::copy_n(&rows[row - 1000], 100, &rows[row]);
  }
  append(rows, "wb1");
  EXPECT_TRUE(inflated(1 << 20) == rows);

  for (const std::size_t member : {65280, 5000000}) {
    fs::remove(folder / "a.gz");
    for (std::size_t offset = 0; offset < plain.size(); offset += member) {
      append(std::string_view(plain).substr(offset, member), "ab1");
    }
    EXPECT_TRUE(inflated(1 << 20) == plain) << member;
  }
}

TEST_F(Inflating, DamageAnywhereIsAnError) {
  append(plain, "wb1");
  const std::string whole = contentsOf(folder / "a.gz");
  for (const std::size_t offset :
       {std::size_t{5}, std::size_t{4} << 20, std::size_t{10} << 20, whole.size() - 9, whole.size() - 2}) {
    folder.write("a.gz", whole.substr(0, offset));
    EXPECT_ERROR(inflated(1 << 20), "cut short") << offset;
  }
  for (const std::size_t offset : {std::size_t{4} << 20, std::size_t{10} << 20, whole.size() - 2}) {
    std::string damaged = whole;
    damaged[offset] ^= 4;
    folder.write("a.gz", damaged);
    EXPECT_ERROR(inflated(1 << 20), "damaged") << offset;
  }
}

}  // namespace
}  // namespace voxloom::test
