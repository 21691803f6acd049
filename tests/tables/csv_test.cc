// CSV as people save it: layout, numbers, times and the order of rows.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <format>
#include <numeric>
#include <random>

#include "service/tables/csv/records.h"
#include "tests/tables/read_table.h"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kDay = 86'400 * kSecond;
// From `date -ud 2024-03-14 +%s`.
constexpr int64_t kMarch14 = 1'710'374'400 * kSecond;

std::vector<double> Counting(size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// A row for each step, whose value is the step and whose time is that many `step` after `start`.
std::string Series(const std::vector<double>& steps, const std::string& format = "%F %T",
                   std::chrono::minutes step = 1min, int64_t start = kMarch14,
                   std::string_view zone = "UTC") {
  std::string text = "time,x\n";
  for (const double i : steps) {
    const std::chrono::zoned_seconds time(
        zone, std::chrono::floor<std::chrono::seconds>(FromNanos(start)) + step * std::lround(i));
    text += std::format(std::dynamic_format("{:" + format + "},{:.0f}\n"), time, i);
  }
  return text;
}

TEST(Csv, OrdinaryFormsReadAsTheCleanFile) {
  for (const char* text : {
           "time,a,b\n2024-03-14,1.5,-2\n2024-03-15,2500.25,4\n",
           "time,a,b\r\n2024-03-14,1.5,-2\r\n2024-03-15,2500.25,4",
           "time,a,b\r2024-03-14,1.5,-2\r2024-03-15,2500.25,4\r",
           "\xef\xbb\xbf\"time\",a,b\n\"2024-03-14\",1.5,-2\n2024-03-15,\"2,500.25\",\"4\"",
           "time;a;b\n14.03.2024;1,5;-2\n15.03.2024;2.500,25;4\n",
           "sep=;\ntime;a;b\n2024-03-14;1.5;-2\n2024-03-15;2'500.25;4\n",
           "time\ta\tb\n2024-03-14\t1,5\t\u22122\n2024-03-15\t2\u00a0500,25\t+4\n",
           "time | a | b\n2024-03-14 | $1.50 | ($2)\n2024-03-15 | $2,500.25 | 4%\n",
           "time,a,b\n2024-03-14,\"1,5\",-2\n2024-03-15,\"2500,25\",4\n",
           "time,a,b,\n2024-03-14,1.5,-2,\n2024-03-15,2.50025e3,4,\n",
           "time,a,b\n2024-03-14,1.5,-2,\n2024-03-15,2500.25,4,\n",
           "\ntime,a,b\n\n2024-03-14,1.5,-2\n,,\n2024-03-15,2500.25,4\n\n \n",
           "Report; plant 7\n2024-04-01\n\ntime,a,b\n2024-03-14,1.5,-2\n2024-03-15,2500.25,4\n",
           "Report,,\nDate,2024-04-01,\ntime,a,b\n2024-03-14,1.5,-2\n2024-03-15,2500.25,4\n",
           "TOA5,Station,CR1000\nTIMESTAMP,a,b\nTS,V,%\n2024-03-14,1.5,-2\n2024-03-15,2500.25,4\n",
           "time,a,b\n,-,-\n2024-03-14,1.5,-2\n2024-03-15,2500.25,4\n",
           "time,a,b\n2024-03-15,2500.25,4\n2024-03-14,1.5,-2\n",
           "a,note,b,Date\n1.5,\"x, \"\"y\"\"\nz\",-2,2024-03-14\n2500.25,ok,4,2024-03-15\n",
           ",time,a,b\n0,2024-03-14,1.5,-2\n1,2024-03-15,2500.25,4\n",
           ",a,b\n2024-03-14,1.5,-2\n2024-03-15,2500.25,4\n",
           "Date,Time,a,b\n14/03/2024,00:00,1.5,-2\n15/03/2024,00:00,2500.25,4\n",
           "time,a,b\n2024-03-14,1.5,-2\ntime,a,b\n2024-03-15,2500.25,4\n",
           "time,a,b\n1710374400,1.5,-2\n1710460800,2500.25,4\n",
           "time,a,b\n1710374400000,1.5,-2\n1710460800000,2500.25,4\n",
           "ts,a,b\n1710374400000000,1.5,-2\n1710460800000000,2500.25,4\n",
           "date,a,b\n20240314,1.5,-2\n20240315,2500.25,4\n",
           "date,a,b\n45365,1.5,-2\n45366,2500.25,4\n",
       }) {
    SCOPED_TRACE(text);
    const Contents read = Read(text);
    EXPECT_EQ(read.error, "");
    EXPECT_THAT(read.channels, ElementsAre("a", "b"));
    EXPECT_THAT(read.times, ElementsAre(kMarch14, kMarch14 + kDay));
    EXPECT_THAT(read.values, ElementsAre(1.5, -2, 2500.25, 4));
  }
}

TEST(Csv, FaultsAndDoubtsNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"time,a\n", "no rows below line 1"},
      {"time,a\n1,2\n2,3\n3,oops\n", "line 4, column 2 (\"a\"): \"oops\" is not a number"},
      {"time,a\n2024-03-14,oops\n2024-03-15,1\n2024-03-16,1\n", "line 2, column 2"},
      {"time,a,b\noops,1,2\n2,1,2\n3,1,2\n", "line 2, column 1"},
      {"time,a,b\n1,2,3\n2,3,4\n3,4\n", "line 4 has 2 cells"},
      {"time,a\n1,2\n2,3\n3,4,5\n", "line 4 has 3 cells"},
      {"time,a\n1,2\n2,3\n,4\n", "line 4, column 1 (\"time\"): the time is missing"},
      {"time,a\n1,2\n2,3\n3,\"4\n4,5\n", "line 4 opens a quote"},
      {"time,a\n2024-02-28,1\n2024-02-29,1\n2024-02-30,1\n", "no such day as \"2024-02-30\""},
      {"time,a\nsoon,1\nlater,2\n", "\"soon\" is not a date"},
      {"time,a\n03/04/2024,1\n04/04/2024,2\n", "--date-order"},
      {"time,a\n24/03/14,1\n24/03/15,2\n", "--date-order"},
      {"time;a\n1;1,234\n2;2,345\n", "--decimal"},
      {"time\ta\n1\t1.234\n2\t987\n", "--decimal"},
      {"time;a\n1;1,5\n2;2,5\n3;3.5\n", "--decimal"},
      {"time,a\n45365.5,1\n45365.75,2\n", "--time-unit"},
      {"time,T \xb0"
       "C\n1,2\n2,3\n",
       "--encoding"},
      {"time,a\n1,1\n1,2\n2,3\n2,4\n", "--time-column none"},
      {"name,kind\nx,y\nz,w\n", "no column of numbers"},
      {"\x1f\x8b\x08", "gzip data is cut short"},
      {std::string("\1\0\2\0", 4), "not CSV"},
      {"a,b\n1,2\n3,4\n" + std::string(kMaxRecordBytes + 1, '1'), "line 4 is longer than"},
      {std::string(kMaxRecordCells + 1, ',') + "1", "line 1 has more than"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(Read(text).error, HasSubstr(cause)) << text.substr(0, 100);
  }
}

TEST(Csv, OptionsSettleDoubts) {
  EXPECT_THAT(Read("time,a\n03/04/2024,1\n", {.date_order = DateOrder::kMonthFirst}).times,
              ElementsAre(kMarch14 - 10 * kDay));
  EXPECT_THAT(Read("a;b\n1,234;2\n", {.decimal_mark = ','}).values, ElementsAre(1.234, 2));
  EXPECT_THAT(Read("a;b\n1,234;2\n", {.decimal_mark = '.'}).values, ElementsAre(1234, 2));
  EXPECT_THAT(Read("time,a\n45365.5,1\n", {.time_unit = TimeUnit::kSpreadsheetDays}).times,
              ElementsAre(kMarch14 + kDay / 2));
  EXPECT_THAT(Read("a b\n1 2\n", {.separator = ' '}).values, ElementsAre(1, 2));
  EXPECT_THAT(Read("17,18\n1,2\n", {.header_line = 1}).channels, ElementsAre("17", "18"));
  EXPECT_THAT(Read("a,step\n5,1\n", {.time_column = "Step"}).times, ElementsAre(kSecond));
  EXPECT_THAT(Read("time,a\n1,2\n", {.time_column = "none"}).values, ElementsAre(1, 2));
  EXPECT_THAT(Read("a,b\n1,2\n", {.ignored_columns = {"a"}}).channels, ElementsAre("b"));
  EXPECT_THAT(Read("a,b\n1,2\n", {.ignored_columns = {"c"}}).error, HasSubstr("\"c\""));
  EXPECT_THAT(Read("a,b\nBad,-200\n1,2\n", {.missing_spellings = {"Bad", "-200"}}).values,
              ElementsAre(kGap, kGap, 1, 2));
  EXPECT_THAT(Read("\xb0,b\n1,2\n", {.encoding = "windows-1252"}).channels, ElementsAre("°", "b"));
}

TEST(Csv, ReadsUtf16ByItsMark) {
  const std::u16string text = u"\ufeff°C\tb\r\n1\t2\r\n";
  const Contents read = Read({reinterpret_cast<const char*>(text.data()), 2 * text.size()});
  EXPECT_THAT(read.channels, ElementsAre("°C", "b"));
  EXPECT_THAT(read.values, ElementsAre(1, 2));
}

TEST(Csv, MissingValuesStayMissingAndAnEmptyColumnIsAChannel) {
  const Contents read = Read("a,b,c\nNaN,,\nN/A,.,\nnull,#N/A,\n1,-,\n");
  EXPECT_THAT(read.channels, ElementsAre("a", "b", "c"));
  std::vector<double> expected(12, kGap);
  expected[9] = 1;
  EXPECT_EQ(read.values, expected);
}

TEST(Csv, NamesColumns) {
  EXPECT_THAT(Read("a,a,a (2)\n1,2,3\n").channels, ElementsAre("a", "a (3)", "a (2)"));
  EXPECT_THAT(Read("time,77,78\n2024-03-14,1,2\n").channels, ElementsAre("77", "78"));
  EXPECT_THAT(Read("Price,Close,Close\nTicker,A,B\nDate,,\n2024-03-14,1,2\n").channels,
              ElementsAre("Close A", "Close B"));
  EXPECT_THAT(Read("0,1\n5,6\n7,8\n").values, ElementsAre(5, 6, 7, 8));
  const Contents bare = Read("5,6\n7,8\n");
  EXPECT_THAT(bare.channels, ElementsAre("0", "1"));
  EXPECT_THAT(bare.values, ElementsAre(5, 6, 7, 8));
}

TEST(Csv, SaysWhatItLeftOut) {
  const Contents read = Read("T,site,b\n20,x,1\n21,y,2\n19,z,3\n22,x,4\n");
  EXPECT_THAT(read.channels, ElementsAre("T", "b"));
  EXPECT_THAT(read.times, IsEmpty());
  EXPECT_THAT(read.notes, AllOf(HasSubstr("text: \"site\""), HasSubstr("no column of dates")));
}

TEST(Csv, ReadsWhatWasWrittenAcrossBuffersAndPipes) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> values;
  std::string text = "a,b,c\n";
  for (int i = 0; i < 30'000; ++i) {
    values.push_back(normal(random) * std::pow(10, i % 41 - 20));
    text += std::format(i % 7 == 0 ? std::dynamic_format("\"{}\"{}") : std::dynamic_format("{}{}"),
                        values.back(), i % 3 == 2 ? "\r\n" : ",");
  }
  EXPECT_EQ(Read(text).values, values);
  EXPECT_EQ(ReadThroughPipe(text).values, values);
}

TEST(Csv, DamagedFilesGiveWholeRowsInOrderOrAnError) {
  std::mt19937 random(2);
  const std::string alphabet = ",;\t\"\n\r.-/: 019aT#\xff";
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text =
        "Title\ntime,a,note,b\n,V,,A\n14/03/2024 10:00,1.5,x,2\n15/03/2024 10:00,,y,3\n";
    for (int edit = 0; edit <= trial % 8; ++edit) {
      text.replace(random() % text.size(), random() % 4, 1, alphabet[random() % alphabet.size()]);
    }
    const Contents read = Read(text);
    if (!read.error.empty()) continue;
    ASSERT_EQ(read.values.size() % read.channels.size(), 0) << text;
    ASSERT_TRUE(std::ranges::is_sorted(read.times)) << text;
  }
}

TEST(CsvTimes, ReadsTheUsualSpellings) {
  const int64_t expected = kMarch14 + (15 * 3600 + 30 * 60) * kSecond;
  for (const char* cell :
       {"2024-03-14T15:30:00Z", "2024-03-14 15:30", "2024/3/14 15:30:00.000", "14.3.24 15.30.00",
        "2024-03-14T16:30:00+01:00", "2024-03-14 10:00:00 -0530", "3/14/2024 3:30 PM",
        "14/03/2024, 15:30:00", "14-Mar-24 15:30", "MARCH 14th, 2024 3:30:00 pm",
        "Thu, 14 Mar 2024 15:30:00 GMT", "20240314T153000", "20240314153000", "1710430200.0",
        "1710430200000000000"}) {
    const Contents read = Read(std::format("time;a\n{};1\n", cell));
    EXPECT_THAT(read.times, ElementsAre(expected)) << cell << ": " << read.error;
  }
}

TEST(CsvTimes, KeepsEveryDigit) {
  EXPECT_THAT(Read("time,a\n1710374400.123456789,1\n").times, ElementsAre(kMarch14 + 123456789));
  EXPECT_THAT(Read("time,a\n1710374400000000001,1\n").times, ElementsAre(kMarch14 + 1));
  EXPECT_THAT(Read("time,a\n-0.5,1\n2.032,1\n").times, ElementsAre(-kSecond / 2, 2'032'000'000));
  EXPECT_THAT(Read("Time (ms),a\n20,1\n").times, ElementsAre(20'000'000));
}

TEST(CsvTimes, OneLateDateSettlesTheOrder) {
  const int64_t march1 = kMarch14 - 13 * kDay;
  for (const char* format : {"%d/%m/%Y %R", "%m/%d/%Y %R", "%d/%m/%y %R"}) {
    const std::string text = Series(Counting(13 * 1440), format, 1min, march1);
    for (const Contents& read : {Read(text), ReadThroughPipe(text)}) {
      ASSERT_EQ(read.times.size(), 13 * 1440) << format << ": " << read.error;
      EXPECT_EQ(read.times.front(), march1);
    }
  }
}

TEST(CsvTimes, TheRepeatedAutumnHourNeedsTheZone) {
  // Each starts at 20:00 UTC on the evening before the clocks go back.
  for (const auto& [name, start] : {std::pair("Europe/Paris", 1'698'523'200 * kSecond),
                                    std::pair("America/Chicago", 1'699'128'000 * kSecond)}) {
    for (const int minutes : {1, 10, 30, 60}) {
      const std::vector<double> steps = Counting(24 * 60 / minutes);
      for (const auto& order : {steps, std::vector(steps.rbegin(), steps.rend())}) {
        SCOPED_TRACE(std::format("{}, every {} minutes, from {}", name, minutes, order.front()));
        const std::string text = Series(order, "%F %T", minutes * 1min, start, name);
        EXPECT_THAT(Read(text).error, HasSubstr("--timezone"));
        const Contents read = Read(text, {.timezone = name});
        ASSERT_EQ(read.values, steps);
        for (int64_t i = 0; const int64_t time : read.times) {
          ASSERT_EQ(time, start + i++ * minutes * 60 * kSecond);
        }
      }
    }
  }
}

TEST(CsvTimes, RefusesATimeThatTheZoneSkips) {
  EXPECT_THAT(Read("time,a\n2024-03-31 02:30,1\n", {.timezone = "Europe/Paris"}).error,
              HasSubstr("skip 2024-03-31T02:30"));
}

TEST(CsvOrder, TurnsALongFileRound) {
  const std::vector<double> steps = Counting(30'000);
  const std::string text = Series({steps.rbegin(), steps.rend()});
  EXPECT_EQ(Read(text).values, steps);
  EXPECT_EQ(ReadThroughPipe(text).values, steps);
}

TEST(CsvOrder, PutsMildDisorderRight) {
  std::vector<double> steps = Counting(1000);
  std::mt19937 random(3);
  for (int first = 100; first < 900; first += 100) {
    std::shuffle(&steps[first], &steps[first + 60], random);
  }
  const Contents read = Read(Series(steps));
  EXPECT_EQ(read.values, Counting(1000));
  EXPECT_THAT(read.notes, AllOf(HasSubstr("in time order"), testing::Not(HasSubstr("skipped"))));
}

TEST(CsvOrder, SkipsAndCountsTheRest) {
  std::vector<double> steps = Counting(1000);
  steps.insert(steps.begin() + 800, 1e8);    // In the year 2214.
  steps.insert(steps.begin() + 600, 5000);   // Days early, though not in the future.
  steps.insert(steps.begin() + 500, 100.5);  // Far too late.
  steps.insert(steps.begin() + 10, 9);
  const Contents read = Read(Series(steps));
  EXPECT_EQ(read.values, Counting(1000));
  EXPECT_EQ(read.notes,
            "found 1 channel: \"x\"; times from \"time\"\n"
            "skipped 1 row with a repeated time, first on line 12\n"
            "skipped 2 rows more than 64 rows out of time order, first on line 503\n"
            "skipped 1 row dated more than a day in the future, first on line 805\n");
}

TEST(CsvExports, HaveTheirShapes) {
  if (Recording("exports").empty()) GTEST_SKIP() << kNoRecordings;
  struct Export {
    std::string file;
    size_t rows;
    size_t channels;
    double first_value;
  };
  for (const Export& expected : std::vector<Export>{
           {"airquality_semicolon_decimal_comma.csv", 199, 13, 2.6},
           {"fred_DGS10_old_dot_missing.csv", 128, 1, 2.23},
           {"grafana_duplicate_headers_sparse.csv", 199, 63, kGap},
           {"skab_valve1_0_semicolon.csv", 199, 10, 0.0265878},
           {"influxdb_annotated.csv", 10, 1, 0.4801705303428872},
           {"long_vega_stocks.csv", 123, 2, 39.81},
           {"toa5_Station_Daily.dat", 57, 12, 13.04},
           {"yfinance_multilevel_CARR.csv", 197, 6, 11.295011520385742},
       }) {
    const Contents read = ReadPath(Recording("exports/" + expected.file));
    ASSERT_EQ(read.values.size(), expected.rows * expected.channels) << expected.file;
    EXPECT_EQ(read.values.front(), expected.first_value) << expected.file;
  }
  const Contents newest_first = ReadPath(Recording("exports/ecb_eurofxref-hist.csv"));
  EXPECT_EQ(newest_first.values.at(198 * 41), 1.0835);
}

}  // namespace
}  // namespace lockstep
