// The vector code that reads CSV, against plain code, on random text.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "service/base/numbers.h"
#include "service/tables/csv/records.h"
#include "service/tables/csv/short_decimals.h"
#include "service/tables/padding.h"
#include "tests/support/every_target.h"

namespace lockstep {
namespace {

class IngestKernels : public EveryTarget {
 protected:
  size_t Below(size_t limit) { return random_() % limit; }

  std::string Text(std::string_view alphabet, size_t size) {
    std::string text;
    while (text.size() < size) text += alphabet[Below(alphabet.size())];
    return text;
  }

  // With digits after the cell, which a reader that overran would take.
  static double ParseShort(const std::string& cell, char mark) {
    const std::string padded = cell + std::string(kPaddingBytes, '7');
    ShortDecimals decimals;
    decimals.Resize(1);
    decimals.Set(0, {padded.data(), cell.size()});
    return decimals.Parse(mark).front();
  }

  static void ExpectSameBits(const std::string& cell, char mark, double value) {
    double expected = 0;
    ASSERT_TRUE(ParseBareNumber(cell, mark, expected)) << cell;
    ASSERT_EQ(std::bit_cast<uint64_t>(value), std::bit_cast<uint64_t>(expected)) << cell;
  }

 private:
  std::mt19937 random_{1};
};
LOCKSTEP_ON_EVERY_TARGET(IngestKernels);

TEST_P(IngestKernels, ReadEveryShortDecimalExactly) {
  for (int i = 0; i < 20'000 && !HasFailure(); ++i) {
    const std::string_view digits = i % 10 == 0 ? "0" : "0123456789";
    const char mark = ".,"[Below(2)];
    std::string cell(Below(2), '-');
    cell += Text(digits, 1 + Below(7 - cell.size()));
    if (const size_t places = Below(9); places > 0) cell += mark + Text(digits, places);
    ExpectSameBits(cell, mark, ParseShort(cell, mark));
  }
}

TEST_P(IngestKernels, MisreadNoOtherCell) {
  for (int i = 0; i < 50'000 && !HasFailure(); ++i) {
    std::string cell = Text("0123456789", Below(20));
    for (size_t flaws = Below(4); flaws > 0 && !cell.empty(); --flaws)
      cell[Below(cell.size())] =
          Below(2) == 0 ? "..-,e/:"[Below(7)] : static_cast<char>(Below(256));
    if (const double value = ParseShort(cell, '.'); !std::isnan(value))
      ExpectSameBits(cell, '.', value);
  }
}

TEST_P(IngestKernels, SplitLinesOfEveryLength) {
  using Cells = std::vector<std::string>;
  for (int i = 0; i < 40; ++i) {
    const std::string alphabet = "\n\r ,," + std::string(Below(2) * Below(100), ',') +
                                 std::string(Below(2) * Below(1000), 'x') + "y";
    const std::string text = Text(alphabet, Below(12'000));
    Input input(text);
    RecordReader reader(input, {});
    uint64_t number = 0;
    for (const std::string& line : Cells(absl::StrSplit(text, '\n'))) {
      ++number;
      if (line.find_first_of("xy") == std::string::npos) continue;
      Cells cells = absl::StrSplit(line, ',');
      for (std::string& cell : cells) cell = std::string(TrimCell(cell));
      ASSERT_TRUE(reader.Next());
      ASSERT_EQ(reader.line(), number);
      ASSERT_EQ(Cells(reader.cells().begin(), reader.cells().end()), cells);
    }
    EXPECT_FALSE(reader.Next());
  }
}

}  // namespace
}  // namespace lockstep
