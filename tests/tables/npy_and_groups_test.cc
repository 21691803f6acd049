#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>
#include <numeric>

#include "service/tables/groups.h"
#include "tests/tables/read_table.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The bytes that numpy.save writes.
template <typename T>
std::string Npy(std::string_view type, std::string_view shape, const std::vector<T>& values,
                std::string_view fortran_order = "False") {
  const std::string header = std::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}",
                                         type, fortran_order, shape);
  return std::string("\x93NUMPY\1\0v\0", 10) + std::format("{:<117}\n", header) +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

TEST(Npy, PassesFloatsOnAsFloats) {
  const std::string bytes = Npy<float>("<f4", "2, 3", {1, 2, 3, 4, NAN, 6.5});
  for (const Contents& read : {Read(bytes), ReadThroughPipe(bytes)}) {
    EXPECT_THAT(read.channels, ElementsAre("0", "1", "2"));
    EXPECT_THAT(read.values, ElementsAre(1, 2, 3, 4, kGap, 6.5));
    EXPECT_TRUE(read.floats);
  }
}

TEST(Npy, ReadsOtherTypesAndOneDimension) {
  EXPECT_THAT(Read(Npy<double>("<f8", "2,", {0.1, -2})).values, ElementsAre(0.1, -2));
  EXPECT_THAT(Read(Npy<int64_t>("<i8", "2,", {-1, 1LL << 40})).values, ElementsAre(-1, 0x1p40));
  EXPECT_THAT(Read(Npy<uint8_t>("|u1", "2,", {0, 255})).values, ElementsAre(0, 255));
  EXPECT_THAT(Read(Npy<uint8_t>(">i2", "2,", {1, 2, 255, 254})).values, ElementsAre(258, -2));
  EXPECT_THAT(Read(Npy<uint8_t>(">f4", "1,", {0x3f, 0xc0, 0, 0})).values, ElementsAre(1.5));
}

TEST(Npy, TurnsFortranOrderIntoRows) {
  // More than is transposed at a time.
  constexpr size_t kRows = 2100;
  constexpr size_t kColumns = 1001;
  std::vector<double> by_rows(kRows * kColumns);
  std::iota(by_rows.begin(), by_rows.end(), 0);
  std::vector<double> by_columns(by_rows.size());
  for (size_t i = 0; i < by_rows.size(); ++i) {
    by_columns[i % kColumns * kRows + i / kColumns] = by_rows[i];
  }
  EXPECT_TRUE(ReadThroughPipe(Npy("<f8", "2100, 1001", by_columns, "True")).values == by_rows);
}

TEST(Npy, RefusesWhatItCannotRead) {
  const std::vector<float> four = {1, 2, 3, 4};
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Npy("<f4", "3, 2", four), "holds 2 of its 3 rows"},
      {Npy("<f4", "3, 2", four, "True"), "cut short"},
      {Npy("<f4", "1, 2", four), "more data follows"},
      {Npy("<f4", "2, 2", four).substr(0, 40), "header"},
      {Npy("<f4", "1, 2, 2", four), "rows by channels"},
      {Npy("<f4", "", four), "rows by channels"},
      {Npy("<f4", "2, 0", four), "0 columns"},
      {Npy("<f4", "2, 100001", four), "transposed"},
      {Npy("<f4", "9999999999999999999, 2", four), "too large"},
      {Npy("<c8", "2,", four), "\"<c8\""},
      {Npy("|O", "2,", four), "\"|O\""},
  };
  for (const auto& [bytes, cause] : cases) EXPECT_THAT(Read(bytes).error, HasSubstr(cause));
}

absl::StatusOr<Groups> GroupsOfABC(std::string_view text) {
  Scratch scratch;
  v1::StreamConfig config;
  for (const char* name : {"a", "b", "c"}) config.add_channels()->set_name(name);
  return ReadGroups(scratch.Write(text), config, "");
}

TEST(Groups, ReadsOrdinaryForms) {
  for (const char* text : {
           "channel,group\na,plant/pump\nc,\"Oil, Gas\"\n",
           "c,\"Oil, Gas\"\nb,\na,plant/pump",
           "\xef\xbb\xbfSectors\r\n\r\nGroup;Channel\r\nplant/pump;A\r\nOil, Gas;c\r\n",
       }) {
    auto groups = GroupsOfABC(text);
    ASSERT_TRUE(groups.ok()) << groups.status();
    EXPECT_EQ(groups->channels[0].group(), "plant/pump") << text;
    EXPECT_EQ(groups->channels[1].group(), "") << text;
    EXPECT_EQ(groups->channels[2].group(), "Oil, Gas") << text;
    EXPECT_THAT(groups->unknown_channels, testing::IsEmpty());
  }
}

TEST(Groups, ReadsRulesForEachChannel) {
  for (const char* text : {
           "channel,group,transform,direction,min_shift\na,,log-return,down,0.5\nb,,,both,\n",
           "Min Shift;Channel;Direction;Transform\n0,5;a;DOWN;Log Return\n;b\n",
       }) {
    const auto groups = GroupsOfABC(text);
    ASSERT_TRUE(groups.ok()) << groups.status();
    EXPECT_EQ(
        groups->channels.at(0).ShortDebugString(),
        "name: \"a\" transform: TRANSFORM_LOG_RETURN direction: DIRECTION_DOWN min_shift: 0.5");
    EXPECT_EQ(groups->channels.at(1).ShortDebugString(), "name: \"b\"");
  }
  for (const auto& [text, cause] : {std::pair{"channel,transform\na,log\n", "line 2: a transform"},
                                    {"channel,direction\na,left\n", "up, down or both"},
                                    {"channel,min_shift\na,-1\n", "from 0 up"},
                                    {"channel,min_shift\na,5%\n", "the channel's units"},
                                    {"channel;min_shift\na;1,000\n", "decimals or thousands"}}) {
    EXPECT_THAT(GroupsOfABC(text).status().ToString(), HasSubstr(cause));
  }
}

TEST(Groups, ReadsOverlappingSets) {
  const auto groups = GroupsOfABC("channel,Sets\na,oil | large\nb,\n");
  ASSERT_TRUE(groups.ok()) << groups.status();
  EXPECT_THAT(groups->channels.at(0).sets(), ElementsAre("oil", "large"));
  EXPECT_EQ(groups->channels.at(1).sets_size(), 0);
}

TEST(Groups, ReportsWhatDoesNotFit) {
  EXPECT_THAT(GroupsOfABC("a,x\nz,x\n")->unknown_channels, ElementsAre("z"));
  EXPECT_THAT(GroupsOfABC("a,x\na,y\n").status().ToString(), HasSubstr("line 2"));
  EXPECT_THAT(GroupsOfABC("y,x\nz,x\n").status().ToString(), HasSubstr("none gives a group"));
}

}  // namespace
}  // namespace lockstep
