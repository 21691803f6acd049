// Real workers on real brokers.
#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <chrono>
#include <deque>
#include <thread>

#include "service/store/jetstream/broker.h"
#include "tests/server/fixture.h"
#include "tests/support/brokers.h"
#include "tests/support/eventful.h"

namespace lockstep {

template <typename Condition>
bool Eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

inline v1::ClusterSettings SettingsFor(const Brokers& brokers) {
  v1::ClusterSettings settings;
  settings.set_nats(brokers.Urls());
  return settings;
}

// The sum of the series whose lines begin so.
inline double Metric(const ServerProcess& worker, const std::string& name) {
  const ProgramResult scrape =
      Program({"curl", "--silent", "--noproxy", "*", "http://" + worker.HttpAddress() + "/metrics"})
          .Finish();
  double sum = 0;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(scrape.out, '\n'))) {
    double value = 0;
    if (line.starts_with(name) && absl::SimpleAtod(line.substr(line.rfind(' ')), &value))
      sum += value;
  }
  return sum;
}

struct TestCluster {
  TestCluster(size_t broker_count, size_t worker_count, const std::string& broker_config = "")
      : brokers(broker_count, broker_config) {
    while (workers.size() < worker_count) AddWorker();
  }
  TestCluster(const TestCluster&) = delete;
  TestCluster& operator=(const TestCluster&) = delete;

  ~TestCluster() {
    for (ServerProcess& worker : workers) worker.Stop(SIGKILL);
    if (!testing::Test::HasFailure()) return;
    for (const ServerProcess& worker : workers) Show(worker.address(), worker.Log(), ": alarm ");
    Show("brokers", brokers.Log(), "[INF]");
  }

  static void Show(const std::string& title, const std::string& log, const std::string& dull) {
    std::cerr << "--- " << title << "\n";
    for (const std::string& line : std::vector<std::string>(absl::StrSplit(log, '\n'))) {
      if (line.find(dull) == std::string::npos) std::cerr << line << "\n";
    }
  }

  ServerProcess& AddWorker(std::vector<std::string> flags = {}) {
    flags.insert(flags.end(), {"--nats", brokers.Urls()});
    ServerProcess& worker = workers.emplace_back(std::move(flags));
    EXPECT_NE(worker.address(), "") << worker.Log();
    return worker;
  }

  std::string Addresses() const {
    std::string addresses;
    for (const ServerProcess& worker : workers)
      addresses += (addresses.empty() ? "" : ",") + worker.address();
    return addresses;
  }

  // Until each worker serves its share.
  bool Settle() const {
    return Eventually([&] {
      double all = 0;
      for (const ServerProcess& worker : workers) {
        const double served = Metric(worker, "lockstep_cluster_partitions");
        if (served + 1 <= 256.0 / static_cast<double>(workers.size())) return false;
        all += served;
      }
      return all == 256;
    });
  }

  Brokers brokers;
  std::deque<ServerProcess> workers;
};

inline void SendBatches(const Client& client, const std::string& stream, const EventfulStream& rows,
                        size_t first, size_t end) {
  Ingest ingest = client.StartIngest(
      stream, {.width = rows.width(), .sequence = first * EventfulStream::kBatchRows});
  for (size_t batch = first; batch < end; ++batch)
    ASSERT_EQ(ingest.Send(rows.Batch(batch)), absl::OkStatus());
  ASSERT_EQ(ingest.Finish().status(), absl::OkStatus());
}

inline void ExpectUnbrokenAlarms(const Client& client, const std::string& stream,
                                 const EventfulStream& rows, size_t batches) {
  const std::vector<v1::Alarm> expected = LatestAlarms(rows.Unbroken(batches));
  const auto listed = client.ListAlarms(stream).value().alarms();
  const auto bytes = &v1::Alarm::SerializeAsString;
  EXPECT_FALSE(expected.empty()) << stream;
  EXPECT_TRUE(std::ranges::equal(listed, expected, {}, bytes, bytes)) << stream;
}

}  // namespace lockstep
