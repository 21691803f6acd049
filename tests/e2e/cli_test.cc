// The `lockstep` program, alone and against the real server.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <format>
#include <random>

#include "lockstep/v1/server.pb.h"
#include "lockstep/v1/service.pb.h"
#include "service/options/settings.h"
#include "tests/support/program.h"
#include "tests/support/server_process.h"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

ProgramResult Lockstep(const Words& arguments, const std::string& input_path = "/dev/null") {
  return Program(Words{LOCKSTEP_PATH} + arguments, input_path).Finish();
}

template <typename Message>
std::vector<Message> ParseLines(const ProgramResult& outcome) {
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  std::vector<Message> messages;
  for (const std::string& line : Words(absl::StrSplit(outcome.out, '\n', absl::SkipEmpty()))) {
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(line, &messages.emplace_back()).ok());
  }
  return messages;
}

// Rows `first` to `end` of six noisy channels a minute apart, of which b and c jump in rows 400 to
// 449. `columns` picks and orders the channels.
std::string Plant(int first = 0, int end = 700, const std::string& columns = "abcdef") {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::string text = "time";
  for (const char name : columns) text += std::format(",{}", name);
  for (int row = 0; row < end; ++row) {
    std::vector<double> values(6);
    for (double& value : values) value = 20 + normal(random);
    if (row >= 400 && row < 450) values[1] += 8, values[2] += 8;
    if (row < first) continue;
    text += std::format("\n2024-03-04 {:02}:{:02}", row / 60, row % 60);
    for (const char name : columns) text += std::format(",{:.4f}", values[name - 'a']);
  }
  return text + "\n";
}

class Cli : public testing::Test {
 protected:
  Scratch scratch_;
  std::string plant_ = scratch_.Write(Plant());
};

TEST_F(Cli, ScanFindsThePlantedEvent) {
  const Words scan = {"scan", "-", "--json", "--false-alarm-every", "1y"};
  const auto alarms = ParseLines<v1::Alarm>(Lockstep(scan, plant_));
  ASSERT_EQ(alarms.size(), 1);
  EXPECT_THAT(alarms[0].opened_row(), AllOf(testing::Ge(400), testing::Lt(410)));
  EXPECT_GE(alarms[0].closed_row(), 450);
  Words names;
  for (const v1::NamedChannel& channel : alarms[0].channels()) names.push_back(channel.name());
  EXPECT_THAT(names, IsSupersetOf({"b", "c"}));
}

TEST_F(Cli, ScanChecksAGridAgainstTheFilesChannels) {
  const std::string file = scratch_.Write("a,b,c,d\n5,0,1,6\n0,1,0,0\n");
  EXPECT_EQ(Lockstep({"scan", file, "--grid", "2x2"}).exit_code, 0);
  EXPECT_THAT(Lockstep({"scan", file, "--grid", "2x3"}).err,
              HasSubstr("6 cells, but the stream has 4"));
}

TEST_F(Cli, TestTakesAColumnOrEachRowAsAVector) {
  const std::string column = scratch_.Write("time,x\n1,0.1\n2,6\n3,7\n4,-1\n");
  const Words local_sum = {"--test", "local-sum", "--k", "2"};
  EXPECT_THAT(Lockstep(Words{"test", column} + local_sum).out,
              AllOf(HasSubstr("Rejected"), HasSubstr("84.5"), HasSubstr("1-2")));
  const Words rows = {"test", scratch_.Write("a,b,c,d\n5,0,1,6\n0,1,0,0\n"), "--json"};
  const auto results = ParseLines<v1::TestResult>(Lockstep(rows + local_sum));
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(results[0].set(), testing::ElementsAre(0, 3));
  EXPECT_FALSE(results[1].reject());
  const auto first_set = [&](const Words& flags) {
    return ParseLines<v1::TestResult>(Lockstep(rows + local_sum + flags)).at(0).set();
  };
  EXPECT_THAT(first_set({"--no-wrap"}), testing::ElementsAre(2, 3));
  EXPECT_THAT(first_set({"--shape", "2x2", "--sides", "2x1"}), testing::ElementsAre(0, 2));
  EXPECT_THAT(first_set({"--sets", scratch_.Write("# pairs\n1 2\n\n0;1\r\n")}),
              testing::ElementsAre(0, 1));
  EXPECT_THAT(Lockstep(rows + local_sum + Words{"--column", "e"}).err, HasSubstr("\"a\", \"b\""));
  EXPECT_EQ(Lockstep({"select", column, "--tau", "count", "--signals", "1"}).exit_code, 2);
}

TEST_F(Cli, SelectGivesTheKnownFiguresOnTheProstateGenes) {
  const std::string path = Recording("more/prostate-z.csv");
  if (path.empty()) GTEST_SKIP() << kNoRecordings;
  const Words select = {"select", path, "--column", "z"};
  const auto mmle = ParseLines<v1::Selection>(Lockstep(select + Words{"--json"})).at(0);
  EXPECT_NEAR(mmle.tau(), 0.0626, 1e-4);
  EXPECT_EQ(mmle.selected_count(), 48);
  EXPECT_THAT(Lockstep(select + Words{"--tau", "count"}).out,
              HasSubstr("Selected 2 of 6,033 coordinates; Benjamini-Hochberg selects 59."));
}

TEST_F(Cli, PlanRanksTheTestsAndSimulatesAStream) {
  const Words plan = {"plan", "--n", "32", "--k", "8", "--json", "--rho"};
  const auto strong = ParseLines<v1::Plan>(Lockstep(plan + Words{"0.99"})).at(0);
  const auto weak = ParseLines<v1::Plan>(Lockstep(plan + Words{"0.3"})).at(0);
  ASSERT_EQ(strong.tests_size(), 5);
  EXPECT_THAT(strong.tests(0).test(), testing::AnyOf(v1::TEST_KIND_BAYES, v1::TEST_KIND_GLRT));
  EXPECT_LT(strong.tests(0).risk(), weak.risk_lower_bound());
  EXPECT_LT(weak.risk_lower_bound(), weak.tests(0).risk());
  EXPECT_EQ(weak.stream().detected_runs(), weak.stream().runs());
  EXPECT_LT(strong.stream().mean_rows(), weak.stream().mean_rows());
}

TEST_F(Cli, JsonHasProtoNamesAndNoClosedRowWhileOpen) {
  const ProgramResult scan =
      Lockstep({"scan", scratch_.Write(Plant(0, 430)), "--json", "--false-alarm-every", "1e6"});
  EXPECT_THAT(scan.out, AllOf(HasSubstr("\"onset_row\""), HasSubstr("\"groups\":[]"),
                              Not(HasSubstr("closed_row"))));
}

TEST_F(Cli, ScanSpeaksToPeopleInTheirZoneAndEscapesNames) {
  const std::string file = scratch_.Write(absl::StrReplaceAll(Plant(), {{",b", ",b\x1b[2J"}}));
  const std::string groups = scratch_.Write("b\x1b[2J,pump\nc,pump\n");
  const ProgramResult scan =
      Lockstep({"scan", file, "--groups", groups, "--timezone", "Europe/Paris"});
  EXPECT_THAT(scan.out, AllOf(HasSubstr("2024-03-04 06:40:00 CET (row 400)"), HasSubstr("pump"),
                              HasSubstr("b\\x1b[2J"), Not(HasSubstr("\x1b")),
                              HasSubstr("in 700 rows of 6 channels")));
}

TEST_F(Cli, MistakesFailAndNameTheirCause) {
  const std::string timeless = scratch_.Write("a,b\n1,2\n");
  const std::vector<std::tuple<Words, int, std::string>> cases = {
      {{}, 2, "scan"},
      {{"scan"}, 2, "FILE"},
      {{"send", plant_}, 2, "--stream"},
      {{"scan", plant_, "--transform", "log"}, 2, "log-return"},
      {{"scan", plant_, "--warmup", "-3"}, 2, "whole number"},
      {{"scan", plant_, "--false-alarm-every", "3q"}, 2, "7d"},
      {{"scan", plant_, "--timezone", "Mars/Olympus"}, 1, "unknown timezone"},
      {{"scan", plant_ + ".gone"}, 1, ".gone: cannot open"},
      {{"scan", plant_, "--groups", timeless + ".gone"}, 1, ".gone: cannot open"},
      {{"scan", timeless, "--false-alarm-every", "1d"}, 1, "has no times"},
      {{"scan", timeless, "--json"}, 0, "during warm-up"},
  };
  for (const auto& [arguments, exit_code, cause] : cases) {
    SCOPED_TRACE(absl::StrJoin(arguments, " "));
    const ProgramResult outcome = Lockstep(arguments);
    EXPECT_EQ(outcome.exit_code, exit_code);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
}

// Checks the page's table of the flags that these messages give.
template <typename... Messages>
void ExpectTableOfFlags(const std::string& path, Messages... messages) {
  const bool keys = path.ends_with("notifications.md");
  std::string table = std::format("| {} | Meaning |\n|---|---|\n", keys ? "Key" : "Flag");
  for (const std::vector<Flag>& flags : {SettingsFlags(messages)...}) {
    for (const Flag& flag : flags) {
      const std::string name =
          keys ? absl::StrReplaceAll(flag.name.substr(2), {{"-", "_"}}) : flag.name;
      const std::string value = absl::StrReplaceAll(flag.value_name, {{"|", "\\|"}});
      table += std::format("| `{}{}` | {} |\n", name, value.empty() || keys ? "" : " " + value,
                           flag.help);
    }
  }
  std::string page = ReadFile(path);
  const size_t begin = page.find("-->\n", page.find("<!-- settings")) + 4;
  const size_t length = page.find("<!-- end -->", begin) - begin;
  if (std::getenv("LOCKSTEP_UPDATE_DOCS") != nullptr) {
    std::ofstream(path) << page.replace(begin, length, table);
    return;
  }
  EXPECT_EQ(page.substr(begin, length), table)
      << "To update the page: LOCKSTEP_UPDATE_DOCS=1 tests/run -R CliDocs";
}

TEST(CliDocs, TablesOfFlagsMatchTheProtos) {
  ExpectTableOfFlags(SOURCE_DIR "/docs/cli.md", v1::Settings(), v1::FeedSettings());
  ExpectTableOfFlags(SOURCE_DIR "/docs/server.md", v1::ServerSettings(), v1::SecuritySettings(),
                     v1::Limits());
  ExpectTableOfFlags(SOURCE_DIR "/docs/cluster.md", v1::ClusterSettings());
  ExpectTableOfFlags(SOURCE_DIR "/docs/notifications.md", v1::NotifyTarget());
}

TEST(Demo, ShowsAnAlarmAfterEachPlantedEvent) {
  const ProgramResult demo =
      Program({"/usr/bin/env", "DEMO_PAUSE=0",
               "LOCKSTEP_BIN=" + std::filesystem::path(LOCKSTEP_PATH).parent_path().string(),
               SOURCE_DIR "/deploy/demo"})
          .Finish();
  EXPECT_EQ(demo.exit_code, 0) << demo.err;
  EXPECT_THAT(demo.out, AllOf(HasSubstr("Alarm 3 opened"), testing::ContainsRegex("groups +Banks"),
                              testing::ContainsRegex("channels +[^\n]*TECH3")));
}

class CliWithServer : public Cli {
 protected:
  void SetUp() override { ASSERT_NE(server_.address(), "") << server_.Log(); }

  Words AtServer(const Words& arguments) const {
    return arguments + Words{"--server", server_.address()};
  }
  ProgramResult Ask(const Words& arguments) const { return Lockstep(AtServer(arguments)); }
  ProgramResult Send(const std::string& text, const Words& options = {}) {
    return Ask(Words{"send", scratch_.Write(text), "--stream", "s"} + options);
  }
  uint64_t RowsInStream() const {
    return ParseLines<v1::StreamStatus>(Ask({"status", "s", "--json"})).at(0).rows();
  }

  void ExpectSendEqualsScan(const Words& file_and_options) const {
    const ProgramResult scan = Lockstep(Words{"scan", "--json"} + file_and_options);
    EXPECT_NE(scan.out, "") << scan.err;
    for (const std::string rows : {"1", "7", "250", "1000000"}) {
      const ProgramResult send =
          Ask(Words{"send", "--stream", rows, "--batch-rows", rows} + file_and_options);
      EXPECT_EQ(send.exit_code, 0) << send.err;
      EXPECT_TRUE(Ask({"alarms", rows, "--json"}).out == scan.out) << "batches of " << rows;
    }
  }

  ServerProcess server_;
};

TEST_F(CliWithServer, SendEqualsScanAtAnyBatchSize) {
  const std::string disordered = Plant(0, 300) + Plant(310, 320) + Plant(290, 700);
  ExpectSendEqualsScan({scratch_.Write(disordered), "--warmup", "100"});
  EXPECT_THAT(Ask({"status", "7"}).out, HasSubstr("700 rows"));
}

Words Market() {
  return Words{Recording("market/sp500.csv"), "--groups", Recording("market/sectors.csv")} +
         Words{"--transform", "log-return", "--warmup", "250", "--false-alarm-every", "1000"};
}

TEST_F(CliWithServer, SendEqualsScanOnTheMarket) {
  if (Recording("market").empty()) GTEST_SKIP() << kNoRecordings;
  ExpectSendEqualsScan(Market());
}

TEST_F(CliWithServer, AlarmsShowTheGreatSellOffs) {
  if (Recording("market").empty()) GTEST_SKIP() << kNoRecordings;
  ASSERT_EQ(Ask(Words{"send", "--stream", "sp500"} + Market()).exit_code, 0);
  const auto alarms = ParseLines<v1::Alarm>(Ask({"alarms", "sp500", "--json"}));
  // The first rows of nine sell-offs, from February 2007 to February 2020.
  int caught = 0;
  for (const uint64_t start : {288, 392, 679, 1092, 1407, 2424, 2637, 3042, 3558}) {
    caught += static_cast<int>(std::ranges::any_of(alarms, [start](const v1::Alarm& alarm) {
      return alarm.opened_row() + 2 >= start && alarm.opened_row() <= start + 10;
    }));
  }
  EXPECT_GE(caught, 7);
  EXPECT_LE(alarms.size(), 45);
}

TEST_F(CliWithServer, SendingAgainSkipsOldRowsAndMatchesChannelsByName) {
  ASSERT_EQ(Send(Plant(0, 420), {"--timezone", "Asia/Tokyo"}).exit_code, 0);
  EXPECT_THAT(Send(Plant(300, 700, "fedcba"), {"--batch-rows", "50"}).err,
              HasSubstr("skipped 120 rows"));
  const auto acks = ParseLines<v1::Ack>(Send(Plant(), {"--json"}));
  EXPECT_EQ(acks.at(0).skipped_rows(), 700);
  EXPECT_EQ(acks.at(0).rows(), 700);
  EXPECT_EQ(Ask({"alarms", "s", "--json"}).out,
            Lockstep({"scan", plant_, "--json", "--timezone", "Asia/Tokyo"}).out);
}

TEST_F(CliWithServer, AChannelThatTheFileLacksIsMissing) {
  ASSERT_EQ(Send(Plant(0, 380)).exit_code, 0);
  EXPECT_THAT(Send(Plant(380, 700, "bcdef")).err, HasSubstr("lacks 1 channel"));
  const std::string rest =
      absl::StrReplaceAll(Plant(380, 700, "bcdef").substr(15), {{"\n", ",\n"}});
  const ProgramResult scan =
      Lockstep({"scan", scratch_.Write(Plant(0, 380, "bcdefa") + rest), "--json"});
  EXPECT_EQ(ParseLines<v1::Alarm>(Ask({"alarms", "s", "--json"})).at(0).opened_row(),
            ParseLines<v1::Alarm>(scan).at(0).opened_row());
  EXPECT_EQ(RowsInStream(), 700);
}

TEST_F(CliWithServer, SendRefusesWhatConflictsWithTheStream) {
  ASSERT_EQ(Send(Plant(0, 10, "abc"), {"--false-alarm-every", "7d"}).exit_code, 0);
  const std::string more = Plant(10, 20, "abc");
  EXPECT_THAT(Send(more, {"--transform", "diff"}).err, HasSubstr("--transform is none, not diff"));
  EXPECT_THAT(Send(more, {"--false-alarm-every", "500"}).err, HasSubstr("is 1w, not 500"));
  EXPECT_THAT(Send(more, {"--groups", scratch_.Write("a,x\n")}).err, HasSubstr("not in group"));
  EXPECT_THAT(Send(Plant(10, 20, "abcd")).err, HasSubstr("no channel for \"d\""));
  EXPECT_EQ(RowsInStream(), 10);
  EXPECT_EQ(Send(more, {"--false-alarm-every", "168h", "--warmup", "250"}).exit_code, 0);
  EXPECT_EQ(RowsInStream(), 20);
}

TEST_F(CliWithServer, AMendedFileCarriesOnWhereTheBadOneStopped) {
  const ProgramResult bad = Send(Plant(0, 300) + "2024-03-04 05:00,1,2\n", {"--batch-rows", "100"});
  EXPECT_EQ(bad.exit_code, 1);
  EXPECT_THAT(bad.err, AllOf(HasSubstr("line 302"), HasSubstr("took 200 rows")));
  ASSERT_EQ(Send(Plant()).exit_code, 0);
  EXPECT_EQ(Ask({"alarms", "s", "--json"}).out, Lockstep({"scan", plant_, "--json"}).out);
}

TEST_F(CliWithServer, StatusFollowsTheStream) {
  EXPECT_THAT(Ask({"status"}).out, HasSubstr("no streams"));
  Send(Plant(0, 100));
  EXPECT_THAT(Ask({"status", "s"}).out, HasSubstr("s: WARMING UP (40%)"));
  Send(Plant(0, 430));
  EXPECT_THAT(Ask({"status"}).out, testing::ContainsRegex("s +ALARM +430 +6"));
  EXPECT_EQ(ParseLines<v1::StreamStatus>(Ask({"status", "--json"})).at(0).state(), v1::STATE_ALARM);
  for (const std::string command : {"status", "alarms", "watch"}) {
    const ProgramResult unknown = Ask({command, "other"});
    EXPECT_EQ(unknown.exit_code, 1);
    EXPECT_THAT(unknown.err, HasSubstr("other"));
  }
}

TEST_F(CliWithServer, WatchShowsEventsLiveAndResumes) {
  Program live(AtServer({LOCKSTEP_PATH, "watch"}));
  ASSERT_TRUE(live.WaitFor("waiting"));
  Send(Plant());
  EXPECT_TRUE(live.WaitFor("[s] Alarm 1 opened"));
  EXPECT_TRUE(live.WaitFor("[s] Alarm 1 closed"));

  Program resumed(AtServer(
      {LOCKSTEP_PATH, "watch", "s", "--json", "--after-revision", "1", "--reconnect-for", "0s"}));
  ASSERT_TRUE(resumed.WaitFor("KIND_CLOSED"));
  server_.Stop();
  const ProgramResult outcome = resumed.Finish();
  EXPECT_THAT(outcome.out, testing::StartsWith(R"({"stream":"s","event":{"revision":"2",)"));
  EXPECT_EQ(outcome.exit_code, 1);
}

TEST_F(CliWithServer, ExplainsAnAlarmAsScanDoes) {
  const Words options = {"--false-alarm-every", "1y"};
  Send(Plant(), options);
  const std::string text = Ask({"explain", "s", "1"}).out;
  EXPECT_THAT(text,
              AllOf(HasSubstr("06:40:00 UTC (row 400)"), HasSubstr("of the stream's 6"),
                    HasSubstr("(threshold "),
                    testing::ContainsRegex("b: its mean value was 2[78][.0-9]* against (19|20)")));
  EXPECT_THAT(Lockstep(Words{"scan", plant_, "--explain"} + options).out,
              testing::StartsWith(text));
  EXPECT_THAT(Ask({"explain", "s", "9"}).err, HasSubstr("no alarm 9"));
  EXPECT_THAT(Ask({"status", "s"}).out,
              AllOf(HasSubstr("STALE (history)"), HasSubstr("observed one in 450 rows")));
}

TEST_F(CliWithServer, WatchShowsWhatPagesAndWhatPeopleDid) {
  Program all(AtServer({LOCKSTEP_PATH, "watch"}));
  Program pages(AtServer({LOCKSTEP_PATH, "watch", "--pages", "--reconnect-for", "0s"}));
  ASSERT_TRUE(all.WaitFor("waiting") && pages.WaitFor("waiting"));
  Send(Plant(0, 430), {"--false-alarm-every", "1y"});
  EXPECT_THAT(Ask({"decisions", "s"}).out, testing::ContainsRegex("yes +[0-9.]+ +b"));
  Ask({"ack", "s", "1", "--note", "seen\x1b[2J"});
  Ask({"silence", "s", "--for", "2h", "--note", "repairs"});
  EXPECT_THAT(Ask({"silences", "s"}).out, testing::ContainsRegex("whole stream until .*repairs"));
  Ask({"update", "s", "--stale-after", "1ms"});
  Ask({"unsilence", "s", "1"});
  EXPECT_EQ(Ask({"accept", "s"}).exit_code, 1);
  Ask({"accept", "s", "1"});
  for (const char* text : {" [history]", "(seen\\x1b[2J)", "stopped [silenced]", "Silence 1 ended",
                           "accepted as the new normal"}) {
    EXPECT_TRUE(all.WaitFor(text)) << text;
  }
  server_.Stop();
  EXPECT_THAT(pages.Finish().out, testing::MatchesRegex("[^\n]*stopped .PAGE.\n"));
}

TEST_F(CliWithServer, ChannelRulesWorkAlikeInScanSendAndUpdate) {
  const std::string rules = scratch_.Write("channel,direction,min_shift\nb,down,\nc,,20\n");
  const Words rare = {"--false-alarm-every", "1y"};
  const std::string rows = Plant(0, 700, "bc");
  const Words scan = Words{"scan", scratch_.Write(rows)} + rare;
  EXPECT_THAT(Lockstep(scan).out, HasSubstr("Alarm 1"));
  EXPECT_THAT(Lockstep(scan + Words{"--groups", rules}).out, testing::StartsWith("0 alarms"));
  Send(Plant(0, 300, "bc"), rare);
  EXPECT_THAT(Send(rows, {"--groups", rules}).err, HasSubstr("lockstep update"));
  EXPECT_THAT(Ask({"update", "s", "--groups", rules}).out, HasSubstr("Updated"));
  EXPECT_THAT(Send(rows, {"--groups", rules}).out, HasSubstr("0 new alarms"));
}

TEST_F(CliWithServer, UpdatesChannelsAndMaintenanceAndDeletes) {
  Send(Plant(0, 380, "abcde"), {"--timezone", "Asia/Tokyo", "--false-alarm-every", "1y"});
  Ask({"update", "s", "--add-channel", "f", "--retire-channel", "a", "--stale-after", "1h"});
  EXPECT_THAT(Ask({"status", "s"}).out, HasSubstr("f has 0 of the"));
  EXPECT_THAT(Ask({"maintenance", "s", "--from", "2024-03-04 06:40", "--until", "50m"}).out,
              HasSubstr("from 2024-03-04 06:40:00 JST until 2024-03-04 07:30:00 JST"));
  EXPECT_THAT(Ask({"maintenance", "s", "--from", "03/04/2024"}).err, HasSubstr("--from"));
  EXPECT_THAT(Send(Plant(380, 700, "bcdef")).out, HasSubstr("320 rows to s, with 0 new alarms"));
  EXPECT_THAT(Ask({"maintenance", "s", "--remove", "1"}).out, HasSubstr("0 maintenance periods"));
  const auto reset =
      ParseLines<v1::Stream>(Ask({"update", "s", "--reset", "stale-after", "--json"}));
  EXPECT_FALSE(reset.at(0).feed().has_stale_after());
  EXPECT_EQ(Ask({"delete", "s"}).exit_code, 0);
  EXPECT_THAT(Ask({"status"}).out, HasSubstr("no streams"));
}

TEST_F(CliWithServer, SendsTicksToAStreamWithAnInterval) {
  EXPECT_THAT(Send(Plant(0, 101), {"--interval", "10m"}).out, HasSubstr("Sent 606 ticks"));
  EXPECT_EQ(RowsInStream(), 9);
  EXPECT_THAT(Send(Plant(0, 120)).err, HasSubstr("dropped 540 late ticks"));
}

TEST_F(CliWithServer, SendAndScanAlikeReportSkippedRows) {
  const std::string file = scratch_.Write(Plant(0, 300) + "2024-03-04 04:59,1,2,3,4,5,6\n");
  const std::string report = Lockstep({"scan", file}).err;
  EXPECT_THAT(report, HasSubstr("skipped 1 row"));
  EXPECT_EQ(
      Ask({"send", file, "--stream", "s"}).err +
          "lockstep: judged only 50 rows, since the first 250 were the warm-up; see --warmup\n",
      report);
  EXPECT_EQ(RowsInStream(), 300);
}

}  // namespace
}  // namespace lockstep
