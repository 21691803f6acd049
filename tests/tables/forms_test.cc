// Long form, JSON, gzip and growing files, each against the same data as a wide CSV file.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <format>
#include <numeric>
#include <random>

#include "tests/tables/read_table.h"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kWide[] = "time,a,b\n1,1.5,2\n2,,4\n3,5,6\n";

void ExpectSame(const Contents& read, const Contents& clean) {
  EXPECT_EQ(read.error, "");
  EXPECT_EQ(read.channels, clean.channels);
  EXPECT_TRUE(read.times == clean.times);
  EXPECT_TRUE(read.values == clean.values);
}

struct KeptPreview final : Preview {
  bool IsReady() const override { return true; }
  void Show(const std::vector<std::string>& channels, const Rows& rows) override {
    const auto values = std::get<std::span<const double>>(rows.values);
    shown.channels = channels;
    shown.values.insert(shown.values.end(), values.begin(), values.end());
    shown.times.insert(shown.times.end(), rows.times.begin(), rows.times.end());
  }
  void Withdraw() override { withdrawn = true; }

  Contents shown;
  bool withdrawn = false;
};

std::string ManyLongLines() {
  std::string text = "time,name,value\n";
  for (int i = 0; i < 15'000; ++i) text += std::format("{},{},{}\n", i / 3, "abc"[i % 3], i);
  return text;
}

TEST(LongFormPreview, ShowsTheFirstRowsThatTheTableGives) {
  for (const Duration interval : {0s, 7s}) {
    KeptPreview preview;
    Contents read = Read(ManyLongLines(), {.interval = interval, .preview = &preview});
    ExpectSame(read, Read(ManyLongLines(), {.interval = interval}));
    EXPECT_FALSE(preview.withdrawn);
    ASSERT_GT(preview.shown.times.size(), read.times.size() / 2);
    read.times.resize(preview.shown.times.size());
    read.values.resize(preview.shown.values.size());
    ExpectSame(preview.shown, read);
  }
}

TEST(LongFormPreview, IsWithdrawnByANewChannelOrAnEarlierTime) {
  for (const char* last_line : {"5000,d,1\n", "-1,a,1\n"}) {
    KeptPreview preview;
    const std::string text = ManyLongLines() + last_line;
    ExpectSame(Read(text, {.preview = &preview}), Read(text));
    EXPECT_TRUE(preview.withdrawn) << last_line;
  }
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
           "time,tag,v,u\n3,a,5,V\n3,b,6,V\n2,b,4,V\n2,a,NA,V\n1,a,1.5,V\n1,b,2,V\n1,b,2,V\n",
           lines,
           "\xef\xbb\xbf" + std::string(R"([ {"time": 1,
                "a": 1.5, "b": 2}, {"time": 2, "a": null, "b": 4}, {"time":3,"a":5,"b":6}])"),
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
           {R"({"data": [{"a":1,"b":1,"c":1},{"a":1,"b":1,"c":1},{"a":1,"b":1,"c":1}]})",
            "an object per row"},
       }) {
    EXPECT_THAT(Read(text).error, HasSubstr(cause)) << text.substr(0, 80);
  }
}

TEST(LongForm, InAnyOrderEqualsTheWideFile) {
  constexpr int kRows = 3000;
  std::string wide = "time,a,b,c\n";
  std::vector<std::string> lines;
  for (int row = 0; row < kRows; ++row) {
    wide += std::format("{0},{0},-{0},{0}.5\n", row);
    for (const char* form : {"{0},a,{0}\n", "{0},b,-{0}\n", "{0},c,{0}.5\n"})
      lines.push_back(std::format(std::dynamic_format(form), row));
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

// Lines with times of their own, and the same three names in turn or in runs.
Contents ReadUnsharedTimes(const std::string& header, const char* line, bool in_runs) {
  std::string text = header + "\n";
  for (int i = 0; i < 900; ++i)
    text += std::format(std::dynamic_format(line), i, in_runs ? i / 300 : i % 3) + "\n";
  return Read(text);
}

TEST(LongForm, IsToldFromAWideFileWithText) {
  EXPECT_THAT(ReadUnsharedTimes("time,sensor_id,value", "{},{},1.5", false).channels,
              ElementsAre("0", "1", "2"));
  EXPECT_THAT(ReadUnsharedTimes("time,unit,what,value", "{0},u{1},p{1},1", false).channels,
              ElementsAre("p0", "p1", "p2"));
  EXPECT_THAT(
      ReadUnsharedTimes("time,trade_id,symbol,price,size", "{0},{0},s{1},1,2", false).channels,
      ElementsAre("price s0", "size s0", "price s1", "size s1", "price s2", "size s2"));
  EXPECT_THAT(ReadUnsharedTimes("time,Batch ID,a,b", "{},b{},1,2", true).channels,
              ElementsAre("a", "b"));
  EXPECT_THAT(ReadUnsharedTimes("time,status,a", "{},s{},1", false).channels, ElementsAre("a"));
  EXPECT_THAT(ReadUnsharedTimes("time,signal,a,b", "{},s{},1,2", false).error,
              HasSubstr("--name-column none"));
  const std::string one = R"({"time": 1, "sensor": "a", "value": 2})";
  EXPECT_THAT(Read(one).channels, ElementsAre("a"));
  EXPECT_THAT(Read(one, {.known_channels = {"value"}}).channels, ElementsAre("value"));
}

TEST(LongForm, TakesValuesOfBadQualityAsMissing) {
  for (const char* text : {"time,tag,value,Quality\n1,a,5,Good\n2,a,0,Bad Input\n",
                           "time,tag,value,Quality\n1,a,5,192\n2,a,0,24\n"}) {
    EXPECT_THAT(Read(text).values, ElementsAre(5, kGap)) << text;
  }
}

TEST(LongForm, ReadsTheRepeatedAutumnHour) {
  std::string text = "time,name,value\n";
  for (const char* hour : {"00", "01", "02", "02", "03"})
    text += std::format("2023-10-29 {0}:00,a,1\n2023-10-29 {0}:00,b,2\n", hour);
  const Contents read = Read(text, {.timezone = "Europe/Paris"});
  ASSERT_EQ(read.times.size(), 5) << read.error;
  EXPECT_EQ(read.times[4] - read.times[0], 4 * 3600 * kSecond);
}

TEST(LongForm, GathersTicksIntoIntervals) {
  const std::string ticks = "time,symbol,price\n1,a,1\n9,a,3\n4,a,2\n7,b,4\n31,b,5\n";
  EXPECT_THAT(Read(ticks + "32,c,1\n").notes, HasSubstr("--interval"));
  const Contents read = Read(ticks, {.interval = 10s});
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

TEST(Json, AnArrayOfNumbersIsNotTakenForCsv) {
  for (const char* text :
       {"[21.5,40,1013]", "[1, 2, 3]\n[4, 5, 6]\n", "[[1,2,3],[4,5,6]]", "[\n  1,\n  2\n]"})
    EXPECT_THAT(Read(text).error, HasSubstr("names no channel")) << text;
  EXPECT_THAT(Read("[a],[b]\n1,2\n").channels, ElementsAre("[a]", "[b]"));
}

TEST(Json, ALateKeyIsAChannelInAFileAndAnErrorInAPipe) {
  std::string text;
  for (int i = 0; i < 30'000; ++i) text += "{\"a\": 1}\n";
  text += "{\"b\": 2}\n";
  EXPECT_THAT(Read(text).channels, ElementsAre("a", "b"));
  EXPECT_THAT(ReadThroughPipe(text).error, AllOf(HasSubstr("line 30001"), HasSubstr("\"b\"")));
}

class Follow : public testing::Test {
 protected:
  void Start(const std::string& text, TableOptions options = {}) {
    options.follow = true;
    path_ = scratch_.Write(text);
    table_ = OpenTable(path_, options).value();
  }

  // The values that have become ready.
  std::vector<double> After(const std::string& text, std::ios::openmode mode = std::ios::app) {
    std::ofstream(path_, mode) << text;
    std::vector<double> values;
    while (const std::optional<Rows> rows = table_->Next(1).value()) {
      for (const double value : std::get<0>(rows->values))
        values.push_back(std::isnan(value) ? kGap : value);
    }
    return values;
  }

  Scratch scratch_;
  std::string path_;
  std::unique_ptr<Table> table_;
};

TEST_F(Follow, GivesOnlyWholeLinesAndOutlastsBadOnes) {
  Start("time,a\n1,1\n2,2\n3,3");
  EXPECT_THAT(After(""), ElementsAre(1, 2));
  EXPECT_THAT(After("5\n4,Bad\nrestarted\n5,5,5\n"), ElementsAre(35, kGap));
  EXPECT_THAT(After(std::format("{},0\n", std::time(nullptr) + 40'000)), ElementsAre());
  EXPECT_THAT(After("6,6\n"), ElementsAre(6));
  EXPECT_THAT(table_->TakeNotes(), testing::Contains(HasSubstr("line 5, column 2")));

  Start("{\"time\":1,\"a\":1}\n{\"time\":2,\"a\":2");
  EXPECT_THAT(After(""), ElementsAre(1));
  EXPECT_THAT(After("5}\n{oops}\n{\"time\":3,\"a\":3,\"new\":1}\n"), ElementsAre(25, 3));
}

TEST_F(Follow, KeepsItsLayoutUntilTheHeaderChanges) {
  Start("time,a,b\n30/01/2024,1,1\n31/01/2024,2,2\n");
  EXPECT_THAT(After(""), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(After("time,a,b\n31/01/2024,2,2\n01/02/2024,3,3\n", std::ios::trunc),
              ElementsAre(3, 3));
  std::filesystem::rename(scratch_.Write("02/02/2024,4,4\n"), path_);
  EXPECT_THAT(After(""), ElementsAre(4, 4));
  EXPECT_THAT(After("time,b,a\n03/02/2024,5,6\n", std::ios::trunc), ElementsAre());
  EXPECT_FALSE(table_->growing());
}

TEST_F(Follow, MistakesNoDataForAHeaderAndNoHeaderForData) {
  Start("time,name,value\n1,uptime,1\n");
  EXPECT_THAT(After("2,uptime,\"2\n3,uptime,3\n4,uptime,4\n5,uptime,5\n"), ElementsAre(1, 3, 4, 5));
  EXPECT_THAT(After("Time,Value,Name\n", std::ios::trunc), ElementsAre());
  EXPECT_FALSE(table_->growing());
}

TEST_F(Follow, ReadsOnInALongerCopy) {
  Start("a\n1\n2\n");
  EXPECT_THAT(After(""), ElementsAre(1, 2));
  std::filesystem::rename(scratch_.Write("a\n1\n2\n3\n"), path_);
  EXPECT_THAT(After(""), ElementsAre(3));
}

TEST_F(Follow, GainsAChannelForANewNameInLongForm) {
  Start("time,name,value\n1,a,1\n");
  EXPECT_THAT(After(""), ElementsAre(1));
  EXPECT_THAT(After("2,b,3\n2,,9\n2,a,2\n"), ElementsAre(2, 3));
  EXPECT_THAT(table_->channels(), ElementsAre("a", "b"));
}

TEST_F(Follow, ExpectsTheStreamsChannelsInLongForm) {
  Start("time,name,value\n1,a,1\n", {.known_channels = {"a", "b"}});
  EXPECT_THAT(After(""), ElementsAre());
  EXPECT_THAT(After("1,b,2\n"), ElementsAre(1, 2));
}

}  // namespace
}  // namespace lockstep
