// Workers on three brokers on loopback, beside bare JetStream publishing.
//
//   cluster_bench [throughput|shares|subjects]...

#include <deque>
#include <print>

#include "service/store/jetstream/broker.h"
#include "service/store/jetstream/connect.h"
#include "tests/bench/load.h"
#include "tests/support/brokers.h"
#include "tests/support/server_process.h"

namespace lockstep {
namespace {

struct LocalCluster {
  explicit LocalCluster(size_t count) {
    settings.set_nats(brokers.Urls());
    while (workers.size() < count)
      clients.emplace_back(
          workers.emplace_back(std::vector<std::string>{"--nats", brokers.Urls()}).address());
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }

  ~LocalCluster() {
    for (ServerProcess& worker : workers) worker.Stop(SIGKILL);
  }

  // Of all workers, and of all brokers.
  std::pair<double, double> Total(double (*of)(pid_t)) const {
    std::pair<double, double> total;
    for (const ServerProcess& worker : workers) total.first += of(worker.pid());
    for (size_t i = 0; i < brokers.size(); ++i) total.second += of(brokers.program(i).pid());
    return total;
  }

  Brokers brokers{3};
  v1::ClusterSettings settings;
  std::deque<ServerProcess> workers;
  std::vector<Client> clients;
};

// Publishes with as much unacknowledged as an ingest may have, and returns the messages a second.
double PublishRate(
    const v1::ClusterSettings& settings, size_t bytes,
    const std::function<std::pair<std::string, std::string_view>()>& next,
    const std::function<void()>& finish = [] {}) {
  const jetstream::NatsConnection connection = jetstream::OpenConnection(settings).value();
  jsOptions options;
  jsOptions_Init(&options);
  options.PublishAsync.MaxPending =
      std::min<int64_t>(1024, static_cast<int64_t>((8 << 20) / bytes));
  options.PublishAsync.StallWait = options.Wait = 30'000;
  options.PublishAsync.ErrHandler = [](jsCtx*, jsPubAckErr*, void*) { std::abort(); };
  jsCtx* context = nullptr;
  natsConnection_JetStream(&context, connection.get(), &options);
  const jetstream::NatsPtr<jsCtx, jsCtx_Destroy> jetstream(context);
  return StepsPerSecond(
      kSeconds,
      [&] {
        const auto [subject, data] = next();
        if (js_PublishAsync(context, subject.c_str(), data.data(), static_cast<int>(data.size()),
                            nullptr) != NATS_OK)
          throw std::runtime_error("cannot publish");
      },
      [&] {
        js_PublishAsyncComplete(context, nullptr);
        finish();
      });
}

std::string_view BytesOf(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

void Throughput(Noise<double>& noise) {
  const LocalCluster cluster(1);
  Check(jetstream::Broker::Connect(cluster.settings).value()->Declare({"BARE", {"bare"}}, 3));
  for (const auto& [channels, rows] : {std::pair<size_t, size_t>(128, 1), {1024, 8}, {1024, 120}}) {
    const size_t values = channels * rows;
    const double bare = PublishRate(cluster.settings, values * sizeof(double),
                                    [&] { return std::pair("bare", BytesOf(noise.Next(values))); });
    const double worker = IngestRate(cluster.clients[0], noise, channels, rows, v1::LOG_ON);
    Check(cluster.clients[0].DeleteStream("s"));
    const double megabytes = static_cast<double>(values * sizeof(double)) / 1e6;
    std::print("{} KB batches: bare JetStream {:.0f} MB/s, one worker {:.0f} MB/s ({:.0f}%)\n",
               values / 128, bare * megabytes, worker * megabytes, 100 * worker / bare);
  }
}

// Puts the streams at every point between one snapshot and the next, as a long run would.
void Stagger(std::vector<Ingest>& ingests, Noise<double>& noise) {
  constexpr size_t kMessagesPerSnapshot = 40;
  for (size_t round = 0; round < kMessagesPerSnapshot; ++round) {
    const auto chosen = std::span(ingests).subspan(round * ingests.size() / kMessagesPerSnapshot);
    for (Ingest& ingest : chosen) Check(ingest.Send({noise.Next(kSmallStreamChannels)}));
    for (Ingest& ingest : chosen) Check(ingest.Flush().status());
  }
}

void Shares(Noise<double>& noise, size_t workers, size_t streams) {
  constexpr size_t kTimedSeconds = 10;
  LocalCluster cluster(workers);
  std::vector<Ingest> ingests = StartMany(cluster.clients, noise, streams);
  Stagger(ingests, noise);
  const auto before = cluster.Total(CpuSeconds);
  const double seconds = SendARowASecond(ingests, noise, kTimedSeconds);
  const auto after = cluster.Total(CpuSeconds);
  const auto memory = cluster.Total(ResidentMegabytes);
  const auto count = static_cast<double>(workers);
  std::print(
      "{} streams on {} workers, a row each per {:.2f} s: a worker {:.3f} cores and {:.0f} MB; the "
      "three brokers {:.2f} cores and {:.0f} MB",
      streams, workers, seconds / kTimedSeconds, (after.first - before.first) / seconds / count,
      memory.first / count, (after.second - before.second) / seconds, memory.second);
  ingests.clear();
  if (workers > 1) {
    cluster.workers.back().Stop(SIGKILL);
    const auto start = Clock::now();
    Check(cluster.clients[0].ListStreams().status());
    std::print("; all served {:.1f} s after a worker is killed", SecondsSince(start));
  }
  std::print("\n");
}

void Subjects(Noise<double>& noise, size_t streams) {
  const LocalCluster cluster(1);
  CreateStreams(cluster.clients[0], streams, kSmallStreamChannels);
  const auto broker = jetstream::Broker::Connect(cluster.settings).value();
  v1::Batch batch;
  batch.mutable_packed()->set_width(kSmallStreamChannels);
  std::string bytes;
  size_t sent = 0;
  const auto wait_for_inbox = [&] {
    while (broker->InfoOf("LOCKSTEP_INBOX").value().last_message != 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  const auto next = [&] {
    // A backlog would take far longer to work off than to publish.
    if (++sent % 2000 == 0) wait_for_inbox();
    batch.mutable_packed()->set_doubles(std::string(BytesOf(noise.Next(kSmallStreamChannels))));
    bytes = batch.SerializeAsString();
    return std::pair("lockstep.batch." + std::to_string(sent % streams), std::string_view(bytes));
  };
  std::print("one row a message on the subjects of {} streams: {:.0f} a second\n", streams,
             PublishRate(cluster.settings, 1, next, wait_for_inbox));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) try {
  const auto wanted = [&](std::string_view name) {
    return argc == 1 || std::count(argv + 1, argv + argc, name) > 0;
  };
  lockstep::Noise<double> noise;
  if (wanted("throughput")) lockstep::Throughput(noise);
  for (const auto& [workers, streams] :
       {std::pair(1, 500), {1, 2000}, {2, 1000}, {4, 2000}, {4, 500}}) {
    if (wanted("shares")) lockstep::Shares(noise, workers, streams);
  }
  for (const size_t streams : {1, 100}) {
    if (wanted("subjects")) lockstep::Subjects(noise, streams);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cluster_bench: %s\n", error.what());
  return 1;
}
