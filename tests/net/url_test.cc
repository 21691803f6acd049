#include "service/net/url.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Url, EncodesAsPublishedSubjectsAndLinksExpect) {
  EXPECT_EQ(UrlEncoded("aZ9-_.!~*'() /+>%é"), "aZ9-_.!~*'()%20%2F%2B%3E%25%C3%A9");
}

TEST(Url, DecodesEscapesAndLeavesTheRest) {
  EXPECT_EQ(UrlDecoded("%C3%a9%u00e9+%%41%4g%u12%2"), "éé+%A%4g%u12%2");
}

TEST(Url, SplitsAQuery) {
  EXPECT_THAT(QueryParameters("/rows?b=x+y%2B&&a=1&a=2&a=1&c&d=e=f"),
              ElementsAre(Pair("a", "1"), Pair("a", "2"), Pair("b", "x y+"), Pair("c", ""),
                          Pair("d", "e=f")));
  EXPECT_THAT(QueryParameters("/rows"), ElementsAre());
}

}  // namespace
}  // namespace lockstep
