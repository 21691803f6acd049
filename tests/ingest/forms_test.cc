// Long form, JSON, gzip and growing files, each against the same data as a wide CSV file.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/ingest/read_table.h"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kSecond = 1'000'000'000;
constexpr char kWide[] = "time,a,b\n1,1.5,2\n2,,4\n3,5,6\n";

void ExpectSame(const Contents& read, const Contents& clean) {
  EXPECT_EQ(read.error, "");
  EXPECT_EQ(read.channels, clean.channels);
  EXPECT_TRUE(read.times == clean.times);
  EXPECT_TRUE(read.values == clean.values);
}

std::string Gzipped(const std::string& text) {
  Scratch scratch;
  const std::string path = scratch.Write("");
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return ReadFile(path);
}

TEST(Forms, ReadAsTheWideFile) {
  const std::string lines = R"({"time": 1, "a": 1.5, "b": 2}
{"b": "4", "time": 2, "a": NaN}

{"time": 3, "a": 5, "b": 6, "note": "x\n"})";
  for (const std::string& text : std::vector<std::string>{
           "time,name,value\n1,a,1.5\n1,b,2\n2,b,4\n3,a,5\n3,b,6\n",
           "time;v;what\n1;1,5;a\n3;5;a\n1;2;b\n2;4;b\n3;6;b\n",
           "what,v,time\na,1.5,1\nb,2,1\nb,4,2\na,5,3\nb,6,3\n",
           "time,sensor,value,unit\n3,a,5,V\n3,b,6,V\n2,b,4,V\n2,a,N/"
           "A,V\n1,a,1.5,V\n1,b,2,V\n1,b,2,V\n",
           lines,
           "\xef\xbb\xbf[\n {\"time\": 1,\n \"a\": 1.5, \"b\": 2},{\"time\": 2, \"a\": null, "
           "\"b\": 4},\n{\"time\":3,\"a\":5,\"b\":6}]",
           R"({"time":1,"tag":"a","v":1.5} {"time":1,"tag":"b","v":2} {"time":2,"tag":"b","v":4}
              {"time":3,"tag":"a","v":5} {"time":3,"tag":"b","v":6})",
           Gzipped(lines),
           Gzipped("time,a,b\n1,1.5,2\n2,") + Gzipped(",4\n3,5,6\n"),
       }) {
    SCOPED_TRACE(text);
    ExpectSame(Read(text), Read(kWide));
    ExpectSame(ReadThroughPipe(text), Read(kWide));
  }
}

TEST(Forms, FaultsNameTheirPlace) {
  std::string damaged = Gzipped(kWide);
  damaged[damaged.size() - 6] ^= 1;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{\"a\": 1}\n{\"a\": 2}\n{\"a\": 3,}\n", "line 3: character 9"},
           {"{\"a\": 1}\n{\"a\": 2}\n{\"a\": \"x\"}\n", "line 3, key \"a\": \"x\" is not a number"},
           {"{\"a\": 1}\n{\"a\": 2", "line 2"},
           {"{\"a\": 1, \"a\": 2}\n", "comes twice"},
           {"{\"a\": 1}\n7\n", "line 2: expected a JSON object"},
           {"{\"a\":" + std::string(100'000, '['), "nested more than"},
           {"time,name,value\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n3,,5\n",
            "line 6, column 2 (\"name\"): the name is missing"},
           {"time,name,value\n1,a,1\n1,b,2\n2,a,3\n2,b,x\n", "line 5, column 3"},
           {"time,lane,value\n1,1,1\n1,2,2\n2,1,3\n2,2,4\n", "--name-column"},
           {damaged, "gzip data is damaged"},
       }) {
    EXPECT_THAT(Read(text).error, HasSubstr(cause)) << text.substr(0, 80);
  }
}

TEST(LongForm, InAnyOrderEqualsTheWideFile) {
  constexpr int kRows = 3000;
  std::string wide = "time,a,b,c\n";
  std::vector<std::string> lines;
  for (int row = 0; row < kRows; ++row) {
    wide += fmt::format("{0},{0},-{0},{0}.5\n", row);
    for (const char* form : {"{0},a,{0}\n", "{0},b,-{0}\n", "{0},c,{0}.5\n"})
      lines.push_back(fmt::format(fmt::runtime(form), row));
  }
  const auto expect_same = [&](const std::string& header) {
    ExpectSame(ReadThroughPipe(std::accumulate(lines.begin(), lines.end(), header)), Read(wide));
  };
  expect_same("time,what,value\n");
  std::ranges::stable_sort(lines, {},
                           [](const std::string& line) { return line[line.find(',') + 1]; });
  expect_same("time,what,value\n");
  std::swap(lines[1], lines[kRows]);
  std::swap(lines[2], lines[2 * size_t{kRows}]);
  std::shuffle(lines.begin() + 3, lines.end(), std::mt19937(1));
  expect_same("time,name,value\n");
}

TEST(LongForm, NamesChannelsByEveryColumnThatTellsThemApart) {
  EXPECT_THAT(Read("time,rack,what,value,quality\n1,r1,cpu,1,good\n1,r1,mem,2,good\n1,r2,cpu,3,"
                   "bad\n1,r2,mem,4,good\n")
                  .channels,
              ElementsAre("r1 cpu", "r1 mem", "r2 cpu", "r2 mem"));
  EXPECT_THAT(Read("date,ticker,open,close\n2024-03-04,A,1,2\n2024-03-04,B,3,4\n").channels,
              ElementsAre("open A", "close A", "open B", "close B"));
  EXPECT_THAT(Read("time,sensor_id,value\n1,7,1\n1,9,2\n2,7,3\n2,9,4\n").channels,
              ElementsAre("7", "9"));
  EXPECT_THAT(Read("time,lane,value\n1,1,1\n1,2,2\n", {.name_columns = {"lane"}}).channels,
              ElementsAre("1", "2"));
}

TEST(LongForm, IsNotSeenInAWideFileWithText) {
  for (const char* text :
       {"time,status,a\n1,on,1\n2,off,2\n3,on,3\n4,off,4\n", "time,device,a\n1,p,1\n2,p,2\n"}) {
    EXPECT_THAT(Read(text).channels, ElementsAre("a")) << text;
  }
}

TEST(LongForm, ReadsTheRepeatedAutumnHour) {
  std::string text = "time,name,value\n";
  for (const char* hour : {"00", "01", "02", "02", "03"})
    text += fmt::format("2023-10-29 {0}:00,a,1\n2023-10-29 {0}:00,b,2\n", hour);
  const Contents read = Read(text, {.timezone = "Europe/Paris"});
  ASSERT_EQ(read.times.size(), 5) << read.error;
  EXPECT_EQ(read.times[4] - read.times[0], 4 * 3600 * kSecond);
}

TEST(LongForm, GathersTicksIntoIntervals) {
  const std::string ticks = "time,symbol,price\n1,a,1\n9,a,3\n4,a,2\n7,b,4\n31,b,5\n";
  EXPECT_THAT(Read(ticks + "32,c,1\n").notes, HasSubstr("--interval"));
  const Contents read = Read(ticks, {.interval = 10 * kSecond});
  EXPECT_THAT(read.times, ElementsAre(0, 30 * kSecond));
  EXPECT_THAT(read.values, ElementsAre(3, 4, kGap, 5));
}

TEST(Json, FlattensAndKeepsEveryDigitOfATime) {
  const Contents read =
      Read(R"({"ts": 1710430200123456789, "cpu": {"user": 1e-3}, "load": [2, 3], "up": true})");
  EXPECT_THAT(read.channels, ElementsAre("cpu.user", "load.0", "load.1", "up"));
  EXPECT_THAT(read.values, ElementsAre(1e-3, 2, 3, 1));
  EXPECT_THAT(read.times, ElementsAre(1710430200123456789));
}

TEST(Json, ALateKeyIsAChannelInAFileAndAnErrorInAPipe) {
  std::string text;
  for (int i = 0; i < 30'000; ++i) text += "{\"a\": 1}\n";
  text += "{\"b\": 2}\n";
  EXPECT_THAT(Read(text).channels, ElementsAre("a", "b"));
  EXPECT_THAT(ReadThroughPipe(text).error, AllOf(HasSubstr("line 30001"), HasSubstr("\"b\"")));
}

TEST(Follow, GivesOnlyWholeLinesAndEndsWhenTheFileIsReplaced) {
  for (const auto& [start, rest] :
       {std::pair("time,a\n1,1\n2,2\n3,3", "5\n"),
        {"{\"time\":1,\"a\":1}\n{\"time\":2,\"a\":2}\n{\"time\":3,\"a\":3", "5}\n"}}) {
    Scratch scratch;
    const std::string path = scratch.Write(start);
    const auto table = OpenTable(path, {.follow = true}).value();
    const auto drain = [&] {
      std::vector<double> values;
      while (const std::optional<Rows> rows = table->Next(1).value())
        values.push_back(std::get<0>(rows->values)[0]);
      return values;
    };
    EXPECT_THAT(drain(), ElementsAre(1, 2));
    std::ofstream(path, std::ios::app) << rest;
    EXPECT_THAT(drain(), ElementsAre(35));
    EXPECT_TRUE(table->growing());
    std::filesystem::rename(scratch.Write("new"), path);
    EXPECT_THAT(drain(), ElementsAre());
    EXPECT_FALSE(table->growing());
  }
}

}  // namespace
}  // namespace lockstep
