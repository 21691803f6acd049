// Several workers, as their clients and operators meet them.

#include <filesystem>
#include <format>

#include "service/store/jetstream/jetstream_store.h"
#include "tests/cluster/fixture.h"

namespace lockstep {
namespace {

using enum absl::StatusCode;
using testing::HasSubstr;

std::string StreamNumber(size_t number) { return std::format("plant/{:04}", number); }

TEST(Cluster, AnyWorkerAnswersAnyCall) {
  TestCluster cluster(1, 3);
  ASSERT_TRUE(cluster.Settle());
  size_t turn = 0;
  const auto next = [&] { return Client(cluster.workers[turn++ % 3].address()); };
  const EventfulStream rows;
  const std::string name = "a name. with * > and ü";
  ASSERT_EQ(next().CreateStream(name, rows.config()).status(), absl::OkStatus());
  for (int round = 0; round < 3; ++round)
    EXPECT_THAT(next().CreateStream(name, rows.config()), Fails(kAlreadyExists, ""));
  std::vector<Watch> watches;
  for (int round = 0; round < 3; ++round) {
    watches.push_back(next().StartWatch(name));
    watches.push_back(next().StartWatch(""));
  }
  for (size_t round = 0; round < 3; ++round)
    SendBatches(next(), name, rows, 20 * round, 20 * round + 20);
  for (Watch& watch : watches) {
    for (const v1::AlarmEvent& event : rows.Unbroken(60))
      ASSERT_EQ(Essence(watch.Next().value().event()), Essence(event));
  }
  for (int round = 0; round < 3; ++round) ExpectUnbrokenAlarms(next(), name, rows, 60);
  for (const ServerProcess& worker : cluster.workers) {
    const Client client(worker.address());
    EXPECT_EQ(client.GetAlarmRows(name, 1).value().channels(0).values_size(),
              128 + client.GetAlarm(name, 1).value().closed_row() + 1 -
                  client.GetAlarm(name, 1).value().opened_row());
    EXPECT_EQ(client.Acknowledge(name, 1, worker.address()).value().acknowledgement().note(),
              worker.address());
    EXPECT_THAT(client.GetStatus("absent"), Fails(kNotFound, "there is no stream"));
    EXPECT_THAT(client.GetStatus(""), Fails(kInvalidArgument, ""));
    Ingest narrow = client.StartIngest(name, {3});
    narrow.Send(RowsOf(std::vector(3, 1.0))).IgnoreError();
    EXPECT_THAT(narrow.Finish(), Fails(kInvalidArgument, ""));
    EXPECT_EQ(client.SelectSignals(std::vector{0.1, 9.0, -0.3}).value().coordinates_size(), 3);
    EXPECT_THAT(
        Program({"curl", "--silent", "--noproxy", "*", "--json", R"({"stream": ")" + name + "\"}",
                 "http://" + worker.HttpAddress() + "/v1/GetStatus"})
            .Finish()
            .out,
        HasSubstr(R"("rows":"600")"));
  }
  ASSERT_EQ(next().DeleteStream(name), absl::OkStatus());
  while (watches[0].Next().ok()) {
  }
  EXPECT_THAT(watches[0].Next(), Fails(kNotFound, "was deleted"));
  ASSERT_EQ(next().CreateStream(name, rows.config()).status(), absl::OkStatus());
  EXPECT_EQ(next().GetStatus(name).value().rows(), 0);
}

TEST(Cluster, StreamsSpreadAndMoveAsWorkersJoinAndLeave) {
  constexpr size_t kStreams = 1100;  // more than one listing
  TestCluster cluster(1, 1);
  const Client first(cluster.workers[0].address());
  for (size_t i = 0; i < kStreams; ++i)
    ASSERT_TRUE(first.CreateStream(StreamNumber(i), StandardConfig(2)).ok());
  const auto expect_all = [&](const ServerProcess& worker) {
    const auto streams = Client(worker.address()).ListStreams().value();
    ASSERT_EQ(streams.size(), kStreams);
    for (size_t i = 0; i < kStreams; ++i) ASSERT_EQ(streams[i].name(), StreamNumber(i));
  };
  expect_all(cluster.AddWorker());
  expect_all(cluster.AddWorker());
  ASSERT_TRUE(cluster.Settle());
  for (const ServerProcess& worker : cluster.workers)
    EXPECT_NEAR(Metric(worker, "lockstep_streams{"), kStreams / 3.0, kStreams / 12.0);
  EXPECT_EQ(cluster.workers[1].Stop(), 0);
  EXPECT_EQ(cluster.workers[2].Stop(), 0);
  expect_all(cluster.workers[0]);
  EXPECT_EQ(Metric(cluster.workers[0], "lockstep_streams{"), kStreams);
  EXPECT_THAT(cluster.workers[0].Log(), testing::Not(HasSubstr("has ended")));
}

TEST(Cluster, AnIngestAndAWatchOutlastRollingRestarts) {
  TestCluster cluster(1, 2);
  const EventfulStream rows = EventfulStream().WithStandardBaseline();
  const Client client(cluster.Addresses());
  ASSERT_TRUE(client.CreateStream("s", rows.config()).ok());
  Watch watch = client.StartWatch("");
  std::atomic<size_t> events = 0;
  std::jthread watcher([&] {
    for (auto next = watch.Next(); next.ok(); next = watch.Next())
      EXPECT_EQ(next->event().revision(), ++events);
  });
  size_t batches = 0;
  std::jthread sender([&](const std::stop_token& stop) {
    Ingest ingest = client.StartIngest("s", {.width = rows.width(), .sequence = 0});
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      ASSERT_EQ(ingest.Send(rows.Batch(batches++)), absl::OkStatus());
      ASSERT_EQ(ingest.Flush().status(), absl::OkStatus());
    }
  });
  for (int restart = 0; restart < Crashes() / 2; ++restart) {
    EXPECT_EQ(cluster.workers[restart % 2].Stop(), 0);
    cluster.workers[restart % 2].Start();
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }
  sender = {};
  ExpectUnbrokenAlarms(client, "s", rows, batches);
  EXPECT_TRUE(
      Eventually([&, expected = rows.Unbroken(batches).size()] { return events == expected; }));
  watch.Cancel();
}

TEST(Cluster, AWorkerThatWaitsForItsBrokersStopsWhenToldTo) {
  Brokers brokers(1);
  brokers.Stop(0);
  Program worker({LOCKSTEPD_PATH, "--nats", brokers.Urls()});
  ASSERT_TRUE(worker.WaitFor("waiting for a broker"));
  worker.Signal(SIGTERM);
  EXPECT_EQ(worker.Finish().exit_code, 0);
}

TEST(Cluster, TakesBatchesAndSnapshotsLargerThanAMessage) {
  TestCluster cluster(1, 2);
  const Client client(cluster.Addresses());
  TestStream stream(900, 2000, 1);
  stream.Shift({700, 900}, {5, 9}, 8);
  ASSERT_TRUE(client.CreateStream("wide", stream.config).ok());
  ASSERT_EQ(client.Push("wide", {2000}, stream.Slice({0, 800})).status(), absl::OkStatus());
  cluster.workers[0].Stop(SIGKILL);
  EXPECT_EQ(cluster.workers[1].Stop(), 0);
  const Client other(cluster.AddWorker().address());
  ASSERT_EQ(other.Push("wide", {2000}, stream.Slice({800, 900})).value().rows(), 900);
  const auto expected = LatestAlarms(Monitor::Create(stream.config)->Apply(stream.Slice({0, 900})));
  const auto bytes = &v1::Alarm::SerializeAsString;
  ASSERT_FALSE(expected.empty());
  EXPECT_TRUE(
      std::ranges::equal(other.ListAlarms("wide").value().alarms(), expected, {}, bytes, bytes));
}

// A new owner takes a round trip for each message of the log.
TEST(Cluster, KeepsTheLogOfASlowStreamShort) {
  TestCluster cluster(1, 1);
  const Client client(cluster.Addresses());
  const TestStream stream(150, 16, 1);
  ASSERT_TRUE(client.CreateStream("s", stream.config).ok());
  for (size_t row = 0; row < 150; ++row)
    ASSERT_TRUE(client.Push("s", {16}, stream.Slice({row, row + 1})).ok());
  const std::shared_ptr<jetstream::Broker> broker =
      jetstream::Broker::Connect(SettingsFor(cluster.brokers)).value();
  const jetstream::JetStreamStore store(
      broker, jetstream::Topology::Open(*broker, SettingsFor(cluster.brokers)).value(), "");
  EXPECT_TRUE(Eventually([&] {
    const absl::StatusOr<StoredStream> stored = store.Load("s", WithAlarmRows::kNo);
    return stored.ok() && stored->log.size() < 50;
  }));
}

TEST(Cluster, RestoresASingleServersBackupAndGivesOneBack) {
  const EventfulStream rows;
  const auto back_up = [](const std::string& address, const Scratch& folder) {
    const ProgramResult outcome =
        Program({LOCKSTEP_PATH, "backup", folder.path(), "--server", address}).Finish();
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  };
  const Scratch backup;
  const ServerProcess single;
  for (const char* stream : {"a", "b", "taken"}) {
    ASSERT_TRUE(Client(single.address()).CreateStream(stream, rows.config()).ok());
    SendBatches(Client(single.address()), stream, rows, 0, 43);
  }
  back_up(single.address(), backup);

  TestCluster cluster(1, 2);
  const Client client(cluster.Addresses());
  ASSERT_TRUE(client.CreateStream("taken", StandardConfig()).ok());
  const ProgramResult restored =
      Program({LOCKSTEPD_PATH, "--nats", cluster.brokers.Urls(), "--restore", backup.path()})
          .Finish();
  EXPECT_EQ(restored.exit_code, 1);
  EXPECT_THAT(restored.out, HasSubstr("Restored 2 streams"));
  EXPECT_THAT(restored.err, HasSubstr(R"("taken" is already in the cluster)"));
  EXPECT_EQ(client.GetStatus("taken").value().rows(), 0);
  for (const char* stream : {"a", "b"}) {
    EXPECT_EQ(client.GetStatus(stream).value().open_alarm_ids_size(), 1);
    SendBatches(client, stream, rows, 43, 70);
    ExpectUnbrokenAlarms(client, stream, rows, 70);
  }

  const Scratch second;
  back_up(cluster.Addresses(), second);
  const ServerProcess again({"--data-dir", second.path()});
  SendBatches(Client(again.address()), "a", rows, 70, 90);
  ExpectUnbrokenAlarms(Client(again.address()), "a", rows, 90);
  EXPECT_EQ(Client(again.address()).GetAlarmRows("b", 1).value().DebugString(),
            Client(single.address()).GetAlarmRows("b", 1).value().DebugString());
}

void ExpectStreamsOfTheFixtures(const Client& client) {
  for (const char* stream : {"snapshot", "log"}) {
    EXPECT_EQ(client.GetStatus(stream).value().rows(), 430);
    EXPECT_EQ(client.GetAlarm(stream, 2).value().acknowledgement().note(), "seen");
    EXPECT_EQ(client.GetAlarmRows(stream, 1).value().times_size(), 193);
  }
}

TEST(Cluster, RestoresFormatVersion1BeforeAnyWorkerStarts) {
  TestCluster cluster(1, 0);
  const Scratch backup;
  std::filesystem::copy(SOURCE_DIR "/tests/store/fixtures/v1", backup.path());
  EXPECT_EQ(Program({LOCKSTEPD_PATH, "--nats", cluster.brokers.Urls(), "--restore", backup.path()})
                .Finish()
                .exit_code,
            0);
  ExpectStreamsOfTheFixtures(Client(cluster.AddWorker().address()));
}

// The fixture is a broker's folder, after that restore and a worker's run.
TEST(Cluster, OpensItsOwnFormatVersion1) {
  TestCluster cluster(1, 0);
  cluster.brokers.Stop(0);
  const std::string archive = SOURCE_DIR "/tests/cluster/fixtures/v1.tar.gz";
  ASSERT_EQ(Program({"tar", "--extract", "--no-same-owner", "--file", archive, "--directory",
                     cluster.brokers.Directory(0)})
                .Finish()
                .exit_code,
            0);
  cluster.brokers.Start(0);
  ExpectStreamsOfTheFixtures(Client(cluster.AddWorker().address()));
}

TEST(Cluster, SharesItsCertificateAndTokens) {
  TestCluster cluster(1, 0);
  const ServerProcess& one = cluster.AddWorker({"--secure"});
  const ServerProcess& other = cluster.AddWorker({"--secure"});
  EXPECT_THAT(ServerProcess({"--nats", cluster.brokers.Urls()}).Log(), HasSubstr("give --secure"));
  const v1::Credentials admin = ReadCredentials(other.directory() + "/keys/admin.json").value();
  const Client client(one.address(), {.credentials = admin});
  for (size_t i = 0; i < 8; ++i)
    ASSERT_TRUE(client.CreateStream(StreamNumber(i), StandardConfig()).ok());
  ASSERT_TRUE(client.CreateStream("secret", StandardConfig()).ok());

  v1::Token token;
  token.set_name("reader");
  token.set_role(v1::ROLE_READ);
  token.add_prefixes("plant/");
  const Client reader(other.address(), {.credentials = client.CreateToken(token).value()});
  EXPECT_EQ(reader.ListStreams().value().size(), 8);
  EXPECT_THAT(reader.GetStatus("secret"), Fails(kPermissionDenied, ""));
  EXPECT_THAT(reader.StartWatch("secret").Next(), Fails(kPermissionDenied, ""));
  EXPECT_THAT(reader.StartIngest(StreamNumber(0)).Finish(), Fails(kPermissionDenied, ""));
  Watch watch = reader.StartWatch("");
  const std::vector loud(kWidth, 50.0);
  for (const std::string& stream : {std::string("secret"), StreamNumber(0)})
    ASSERT_TRUE(client.Push(stream, {kWidth}, RowsOf(loud)).ok());
  EXPECT_EQ(watch.Next().value().stream(), StreamNumber(0));

  ASSERT_TRUE(client.RevokeToken("reader").ok());
  EXPECT_THAT(reader.ListStreams(), Fails(kUnauthenticated, ""));
  ASSERT_TRUE(client.Push(StreamNumber(1), {kWidth}, RowsOf(loud)).ok());
  EXPECT_THAT(watch.Next(), Fails(kUnauthenticated, "revoked"));
}

TEST(Cluster, ItsPortForWorkersServesNobodyElse) {
  TestCluster cluster(1, 1);
  const std::string log = cluster.workers[0].Log();
  const size_t start = log.find("this one at ") + 12;
  const std::string address = log.substr(start, log.find('\n', start) - start);
  const ProgramResult outcome =
      Program({"curl", "--silent", "--include", "--insecure", "--http2", "--noproxy", "*", "--data",
               "", "--header", "content-type: application/grpc", "--header", "te: trailers",
               "https://" + address + "/lockstep.v1.Lockstep/ListStreams"})
          .Finish();
  EXPECT_THAT(outcome.out, HasSubstr("only for the workers"));
}

TEST(Cluster, LogsInToBrokersOverTls) {
  Scratch files;
  const auto certify = [&](const std::string& name) {
    const std::string path = files.path() + "/" + name;
    Program({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=DNS:localhost", "-keyout",
             path + ".key", "-out", path})
        .Finish();
    return path;
  };
  const std::string broker = certify("broker");
  const std::string worker = certify("worker");
  const Brokers brokers(
      1,
      std::format(R"(tls {{ cert_file: "{0}", key_file: "{0}.key", ca_file: "{1}", verify: true }}
                                         authorization {{ user: lockstep, password: sesame }})",
                  broker, worker));
  const auto flags = [&](const std::string& host, const std::string& trusted,
                         const std::string& password) {
    return std::vector<std::string>{"--nats",
                                    brokers.Urls("tls://" + host),
                                    "--nats-ca",
                                    trusted,
                                    "--nats-cert",
                                    worker,
                                    "--nats-key",
                                    worker + ".key",
                                    "--nats-user",
                                    "lockstep",
                                    "--nats-secret-file",
                                    files.Write(password + "\n")};
  };
  const ServerProcess admitted(flags("localhost", broker, "sesame"));
  ASSERT_NE(admitted.address(), "") << admitted.Log();
  EXPECT_TRUE(Client(admitted.address()).CreateStream("s", StandardConfig()).ok());
  for (const auto& [refused, cause] :
       {std::pair(flags("localhost", broker, "not-sesame"), "Authorization Violation"),
        {flags("localhost", worker, "sesame"), "SSL"},
        {flags("127.0.0.1", broker, "sesame"), "SSL"}}) {
    ServerProcess server(refused);
    EXPECT_EQ(server.Stop(), 1);
    EXPECT_THAT(server.Log(), testing::AllOf(HasSubstr(cause), testing::Not(HasSubstr("sesame"))));
  }
}

TEST(Cluster, SendsNoPasswordToABrokerWithoutTheTlsThatWasAskedFor) {
  const Brokers brokers(1);
  ServerProcess server({"--nats", brokers.Urls("tls://user:sesame@localhost")});
  EXPECT_EQ(server.Stop(), 1);
  EXPECT_THAT(server.Log(),
              testing::AllOf(HasSubstr("cannot connect"), testing::Not(HasSubstr("sesame"))));
}

TEST(Cluster, NamesTheFlagThatIsWrong) {
  for (auto [words, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--nats", "http://localhost"}, "--nats takes URLs"},
           {{"--nats-user", "a"}, "--nats-user needs --nats"},
           {{"--nats", "localhost", "--nats-cert", "a"}, "go together"},
           {{"--nats", "localhost", "--nats-credentials", "/absent"}, "--nats-credentials"},
           {{"--nats", "localhost", "--nats-shards", "0"}, "--nats-shards must be"},
           {{"--nats", "localhost", "--peer-listen", "localhost"}, "peer_listen"}}) {
    words.insert(words.begin(), {LOCKSTEPD_PATH, "--check"});
    EXPECT_THAT(Program(words).Finish().err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace lockstep
