#include <gtest/gtest.h>

#include <string>

#include "service/base/quoting.h"
#include "service/base/wording.h"

namespace lockstep {
namespace {

TEST(Quoting, EscapesWhatATerminalWouldObeyOnce) {
  const std::string printable = Printable("é\x1b[2J\n\xff\\");
  EXPECT_EQ(printable, R"(é\x1b[2J\x0a\xff\)");
  EXPECT_EQ(Printable(printable), printable);
}

TEST(Quoting, ANameCannotEndItsQuotesOrItsLine) {
  EXPECT_EQ(Quoted("a\\\"\n\xff"), R"("a\\\"\n\xff")");
}

TEST(Quoting, AnExcerptIsShortAndUtf8WhereverItIsCut) {
  const std::string start(59, 'a');
  EXPECT_EQ(Excerpt(start + "é"), '"' + start + R"(\xc3...")");
}

TEST(Wording, RoundNumbersHaveNoExponent) {
  EXPECT_EQ(NumberText(100'000), "100000");
  EXPECT_EQ(NumberText(-0.0001), "-0.0001");
  EXPECT_EQ(NumberText(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(NumberText(1e16), "1e+16");
  EXPECT_EQ(NumberText(1.5e-5), "1.5e-05");
}

}  // namespace
}  // namespace lockstep
