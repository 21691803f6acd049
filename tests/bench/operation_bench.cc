// A real server over time.
//
//   operation_bench restart          kills a server with 1,000 streams, and times its return
//   operation_bench alarms           lists a million alarms, and one stream's full history
//   operation_bench growth           times few and many silences and maintenance periods
//   operation_bench soak [SECONDS]   prints memory and disk while streams and watchers come and go

#include <chrono>
#include <deque>
#include <filesystem>
#include <format>
#include <fstream>
#include <print>
#include <thread>

#include "client/cpp/client.h"
#include "lockstep/v1/saved.pb.h"
#include "service/store/disk/disk_store.h"
#include "tests/bench/timing.h"
#include "tests/support/eventful.h"
#include "tests/support/server_process.h"

namespace lockstep {
namespace {

std::string Usage(const ServerProcess& server) {
  uint64_t size = 0;
  uint64_t pages = 0;
  std::ifstream(std::format("/proc/{}/statm", server.pid())) >> size >> pages;
  uint64_t disk = 0;
  for (const auto& file : std::filesystem::directory_iterator(server.directory()))
    disk += file.file_size();
  return std::format("memory {} MiB, disk {} MiB", pages >> 8, disk >> 20);
}

void Feed(const Client& client, const std::string& stream, const EventfulStream& rows, size_t first,
          size_t count) {
  Ingest ingest = client.StartIngest(stream, {rows.width()});
  for (size_t i = first; i < first + count; ++i) ingest.Send(rows.Batch(i)).IgnoreError();
  ingest.Finish().value();
}

void Restart() {
  ServerProcess server;
  const EventfulStream rows(128);
  for (const Client client(server.address()); const int round : {0, 1}) {
    // The second round leaves logs of every length up to the one that causes a snapshot.
    for (size_t i = 0; i < 1000; ++i) {
      if (round == 0) client.CreateStream(std::to_string(i), rows.config()).value();
      Feed(client, std::to_string(i), rows, round == 0 ? 0 : 100, round == 0 ? 100 : i % 80);
    }
  }
  std::print("1,000 streams of 128 channels: {}\n", Usage(server));
  server.Stop(SIGKILL);
  const auto start = Clock::now();
  server.Start();
  const size_t streams = Client(server.address()).ListStreams().value().size();
  std::print("{} streams answered {:.2f} s after the restart\n", streams, SecondsSince(start));
}

// Raising a million alarms would take minutes, so one real alarm is stored over and over.
void StoreAlarms(const std::string& directory, size_t streams, uint64_t alarms) {
  const EventfulStream rows;
  const std::vector<v1::AlarmEvent> events = rows.Unbroken(50);
  v1::AlarmEvent event =
      *std::ranges::find(events, v1::AlarmEvent::KIND_CLOSED, &v1::AlarmEvent::kind);
  const std::unique_ptr<Store> store = DiskStore::Open({directory}).value();
  for (size_t i = 0; i < streams; ++i) {
    v1::LogEntry creation;
    creation.mutable_create()->set_stream(std::to_string(i));
    *creation.mutable_create()->mutable_config() = rows.config();
    std::vector<Record> records = {{Record::kLogEntry, 1, creation.SerializeAsString()}};
    for (uint64_t id = 1; id <= alarms; ++id) {
      event.set_revision(id);
      event.mutable_alarm()->set_id(id);
      records.push_back({Record::kEvent, id, event.SerializeAsString()});
    }
    store->Append(std::to_string(i), std::move(records));
  }
}

void ListAlarms(size_t streams, uint64_t alarms_each) {
  ServerProcess server;
  server.Stop();
  StoreAlarms(server.directory(), streams, alarms_each);
  auto start = Clock::now();
  server.Start();
  const Client client(server.address());
  client.ListStreams().value();
  const double recovery = SecondsSince(start);

  start = Clock::now();
  size_t listed = 0;
  for (size_t i = 0; i < streams; ++i)
    listed += client.ListAlarms(std::to_string(i)).value().alarms_size();
  const double listing = SecondsSince(start);
  const double gets = StepsPerSecond(0.2, [&] { client.GetAlarm("0", alarms_each - 100).value(); });
  std::print(
      "{} x {} alarms: {} kept and listed in {:.3f} s, {:.1f} µs each; getting one {:.0f} µs; "
      "restart {:.2f} s, {}\n",
      streams, alarms_each, listed, listing, 1e6 * listing / static_cast<double>(listed),
      1e6 / gets, recovery, Usage(server));
  server.Stop(SIGKILL);
}

void Alarms() {
  ListAlarms(1, 5000);
  // A history's bound on bytes is reached before its bound on alarms.
  ListAlarms(1, 100'000);
  ListAlarms(20, 50'000);
}

void Growth(int count) {
  const ServerProcess server;
  const Client client(server.address());
  const EventfulStream rows(1000);
  client.CreateStream("s", rows.config()).value();
  v1::CreateSilenceRequest silence;
  silence.set_stream("s");
  silence.mutable_duration()->set_seconds(3600);
  for (const v1::Channel& channel : rows.config().channels()) silence.add_channels(channel.name());
  auto start = Clock::now();
  for (int i = 0; i < count; ++i) client.CreateSilence(silence).value();
  std::print("{} silences of 1,000 names: {:.2f} s\n", count, SecondsSince(start));

  v1::UpdateStreamRequest update;
  update.set_stream("s");
  for (int i = 0; i < count; ++i) {
    v1::Maintenance& period = *update.add_add_maintenance();
    period.set_start_row(i);
    period.set_end_row(i + count);
    period.add_channels(rows.config().channels(i).name());
  }
  start = Clock::now();
  client.UpdateStream(update).value();
  Feed(client, "s", rows, 0, 2 * count / EventfulStream::kBatchRows);
  std::print("{} overlapping maintenance periods, and their rows: {:.2f} s\n", count,
             SecondsSince(start));
}

// One stream stays, and each of fifty others lives for a few seconds, half of them without a log.
void Soak(double seconds) {
  const ServerProcess server;
  const Client client(server.address());
  const EventfulStream rows(64);
  const EventfulStream narrow = EventfulStream(4).WithStandardBaseline();
  client.CreateStream("staying", narrow.config()).value();
  // Its history is filled to its bounds first, so that any growth is a leak.
  size_t batch = 0;
  for (; client.GetAlarm("staying", 1).ok() || batch == 0; batch += 20'000)
    Feed(client, "staying", narrow, batch, 20'000);
  std::deque<Watch> watches;
  const auto start = Clock::now();
  double next_report = 0;
  for (size_t step = 0; SecondsSince(start) < seconds; ++step) {
    Feed(client, "staying", narrow, batch + step * 40, 40);
    const std::string passing = std::format("passing {}", step);
    v1::FeedSettings feed;
    feed.set_log(step % 2 == 0 ? v1::LOG_ON : v1::LOG_OFF);
    client.CreateStream(passing, rows.config(), feed).value();
    // Only some watchers read what they are sent.
    watches.push_back(client.StartWatch(step % 3 == 0 ? "" : passing));
    Feed(client, passing, rows, 0, 45);
    if (step % 2 == 0) watches.back().Next().value();
    if (step >= 50) {
      client.DeleteStream(std::format("passing {}", step - 50)).IgnoreError();
      watches.pop_front();
    }
    std::this_thread::sleep_until(start + step * std::chrono::milliseconds(50));
    if (SecondsSince(start) < next_report) continue;
    std::print("{:4.0f} s, {} streams created: {}\n", SecondsSince(start), step, Usage(server));
    std::fflush(stdout);
    next_report += 30;
  }
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) try {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "restart") {
    lockstep::Restart();
  } else if (mode == "alarms") {
    lockstep::Alarms();
  } else if (mode == "growth") {
    for (const int count : {100, 1000}) lockstep::Growth(count);
  } else if (mode == "soak") {
    lockstep::Soak(argc > 2 ? std::stod(argv[2]) : 600);
  } else {
    throw std::invalid_argument("give restart, alarms, growth or soak [SECONDS]");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "operation_bench: %s\n", error.what());
  return 1;
}
