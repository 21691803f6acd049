// The loads that the benchmarks put on a server or a cluster, and what a process then uses.
#pragma once

#include <unistd.h>

#include <fstream>
#include <future>
#include <thread>

#include "client/cpp/client.h"
#include "tests/bench/timing.h"

namespace lockstep {

inline constexpr double kSeconds = 3;
inline constexpr size_t kYoungRows = 2400;
inline constexpr size_t kSmallStreamChannels = 16;

inline void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

inline double ProcessField(pid_t pid, int field) {
  std::ifstream file("/proc/" + std::to_string(pid) + "/stat");
  std::string word;
  for (int i = 0; i < field; ++i) file >> word;
  return std::stod(word);
}

inline double CpuSeconds(pid_t pid) {
  return (ProcessField(pid, 14) + ProcessField(pid, 15)) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

inline double ResidentMegabytes(pid_t pid) {
  return ProcessField(pid, 24) * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

inline Ingest StartMature(const Client& client, Noise<double>& noise,
                          const v1::StreamConfig& config, v1::Log log) {
  v1::FeedSettings feed;
  feed.set_log(log);
  Check(client.CreateStream("s", config, feed).status());
  const size_t channels = config.channels_size();
  Ingest ingest = client.StartIngest("s", {channels});
  Check(ingest.Send({noise.Next(kYoungRows * channels)}));
  Check(ingest.Flush().status());
  return ingest;
}

// In batches a second.
inline double IngestRate(const Client& client, Noise<double>& noise, size_t channels, size_t rows,
                         v1::Log log) {
  Ingest ingest = StartMature(client, noise, ConfigOf(channels), log);
  return StepsPerSecond(
      kSeconds, [&] { Check(ingest.Send({noise.Next(rows * channels)})); },
      [&] { Check(ingest.Finish().status()); });
}

// From many threads, so that they share commits.
inline void CreateStreams(const Client& client, size_t streams, size_t channels) {
  constexpr size_t kThreads = 50;
  std::vector<std::future<void>> creators;
  creators.reserve(kThreads);
  for (size_t first = 0; first < kThreads; ++first) {
    creators.push_back(std::async(std::launch::async, [&, first] {
      for (size_t i = first; i < streams; i += kThreads)
        Check(client.CreateStream(std::to_string(i), ConfigOf(channels)).status());
    }));
  }
  for (std::future<void>& creator : creators) creator.get();
}

// Small streams, named by their numbers and past their warm-up. The clients take turns.
inline std::vector<Ingest> StartMany(const std::vector<Client>& clients, Noise<double>& noise,
                                     size_t streams) {
  CreateStreams(clients[0], streams, kSmallStreamChannels);
  std::vector<Ingest> ingests;
  for (size_t i = 0; i < streams; ++i) {
    Ingest& ingest = ingests.emplace_back(
        clients[i % clients.size()].StartIngest(std::to_string(i), {kSmallStreamChannels}));
    // In batches too small to take a segment file and a sync each.
    for (int half = 0; half < 2; ++half)
      Check(ingest.Send({noise.Next(150 * kSmallStreamChannels)}));
  }
  for (Ingest& ingest : ingests) Check(ingest.Flush().status());
  return ingests;
}

// Returns the seconds that it really took.
inline double SendARowASecond(std::vector<Ingest>& ingests, Noise<double>& noise, size_t seconds) {
  const auto start = Clock::now();
  const auto spacing = std::chrono::nanoseconds(std::chrono::seconds(1)) / ingests.size();
  for (size_t i = 0; i < ingests.size() * seconds; ++i) {
    if (i % 10 == 0) std::this_thread::sleep_until(start + i * spacing);
    Check(ingests[i % ingests.size()].Send({noise.Next(kSmallStreamChannels)}));
  }
  return SecondsSince(start);
}

}  // namespace lockstep
