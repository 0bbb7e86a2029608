#include <cmath>
#include <random>

#include "framework/host.h"
#include "framework/io/csv.h"
#include "tests/fuzz/properties.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

class Chance {
 public:
  explicit Chance(unsigned seed) : engine_(seed) {}

  /// The standard's distributions differ between libraries.
  std::size_t below(std::size_t limit) { return engine_() % limit; }

  std::string word() {
    static const std::vector<std::string> words{
        "\n", "\r",  "\t", " ",   ",",     ";",     ".",  "\"",  "'",    "#",      "-",
        "=",  "0",   "1",  "007", "1,000", "1e308", "-1", "nan", "inf",  "1e-320", "NA",
        "x",  "end", "µ",  "{",   "}",     "[",     "]",  ":",   "null", "# ",     "99999999999999999999"};
    return words[below(words.size())];
  }

  /// With a few pieces dropped, repeated or replaced.
  std::string mutated(std::string text) {
    for (std::size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
      const std::size_t at = below(text.size());
      const std::array pieces{std::string(), word(), word(), text.substr(below(text.size()), below(40))};
      text.replace(at, below(2) * below(6), pieces.at(below(pieces.size())));
    }
    return text;
  }

 private:
  std::mt19937 engine_;
};

class Parser : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(, Parser, testing::ValuesIn(parserNames), [](const auto& each) { return each.param; });

TEST_P(Parser, DamagedFilesAreRefusedOrComeBackTheSame) {
  const TemporaryFolder scratch;
  const std::vector formats(defaultRegistry().formats().begin(), defaultRegistry().formats().end());
  std::map<bool, int> outcomes;
  for (const fs::directory_entry& file : fs::directory_iterator(fs::path(VOXLOOM_SEEDS) / GetParam())) {
    const std::string seed = contentsOf(file.path());
    ASSERT_TRUE(checkParser(GetParam(), seed, formats, scratch.path())) << file.path();
    Chance chance(seed.size());
    for (int trial = 0; trial < 700; ++trial) {
      const std::string text = chance.mutated(seed);
      ASSERT_NO_THROW(++outcomes[checkParser(GetParam(), text, formats, scratch.path())]) << text;
    }
  }
  EXPECT_GT(outcomes[true], 30);
  EXPECT_GT(outcomes[false], 30);
}

TEST(Csv, AnyTextsAndNumbersComeBack) {
  Chance chance(5);
  for (int trial = 0; trial < 2000; ++trial) {
    Table::Texts texts{"text"};
    Table::Numbers numbers{0.5};
    for (std::size_t rows = chance.below(5); rows > 0; --rows) {
      texts.push_back(chance.word() + chance.word() + chance.word());
      numbers.push_back(
          std::ldexp(static_cast<double>(chance.below(1U << 31)) - 1e9, static_cast<int>(chance.below(200)) - 100));
    }
    const std::string saved = formatCsv(Table({{"label", texts}, {"value", numbers}}), trial % 2 == 0 ? ',' : '\t');
    const Table table = parseCsv(saved);
    ASSERT_EQ(std::get<Table::Texts>(table.columns().at(0).cells), texts) << saved;
    ASSERT_EQ(table.numbers("value"), numbers) << saved;
  }
}

}  // namespace
}  // namespace voxloom::test
