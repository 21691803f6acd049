// A real lockstepd on loopback, beside a gRPC server that only sums, the Monitor alone, and fsync.
//
//   server_bench [ingest|latency|streams]...
#include <fcntl.h>
#include <fmt/core.h>
#include <grpcpp/grpcpp.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <numeric>
#include <thread>

#include "client/cpp/client.h"
#include "lockstep/v1/service.grpc.pb.h"
#include "service/monitor/monitor.h"
#include "tests/bench/timing.h"
#include "tests/support/server_process.h"

namespace lockstep {
namespace {

constexpr double kSeconds = 2;
constexpr size_t kYoungRows = 2400;

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

class SummingService final : public v1::Lockstep::Service {
  grpc::Status Ingest(grpc::ServerContext* /*context*/,
                      grpc::ServerReaderWriter<v1::Ack, v1::PushRequest>* call) override {
    double sum = 0;
    for (v1::PushRequest request; call->Read(&request);) {
      const std::string& bytes = request.batch().packed().doubles();
      const std::span values(reinterpret_cast<const double*>(bytes.data()),
                             bytes.size() / sizeof(double));
      sum += std::reduce(values.begin(), values.end());
    }
    v1::Ack ack;
    ack.set_rows(sum > 0 ? 1 : 0);
    call->Write(ack);
    return grpc::Status::OK;
  }
};

// All rates are in batches a second.
double BareRate(Noise<double>& noise, size_t values) {
  SummingService service;
  int port = 0;
  grpc::ServerBuilder builder;
  const auto server =
      builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
          .RegisterService(&service)
          .BuildAndStart();
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto stub = v1::Lockstep::NewStub(grpc::CreateCustomChannel(
      fmt::format("127.0.0.1:{}", port), grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  const auto call = stub->Ingest(&context);
  v1::PushRequest request;
  v1::Ack ack;
  return StepsPerSecond(
      kSeconds,
      [&] {
        request.mutable_batch()->mutable_packed()->mutable_doubles()->assign(
            reinterpret_cast<const char*>(noise.Next(values).data()), values * sizeof(double));
        call->Write(request);
      },
      [&] {
        call->WritesDone();
        call->Read(&ack);
        call->Finish();
      });
}

double EngineRate(Noise<double>& noise, size_t channels, size_t rows) {
  Monitor monitor = Monitor::Create(ConfigOf(channels)).value();
  monitor.Apply(Rows{noise.Next(kYoungRows * channels)});
  return StepsPerSecond(kSeconds / 2, [&] { monitor.Apply(Rows{noise.Next(rows * channels)}); });
}

// With a sync after every `group` batches.
double AppendRate(Noise<double>& noise, size_t values, size_t group) {
  Scratch scratch;
  const int file = open(scratch.Write("").c_str(), O_WRONLY | O_APPEND);
  size_t count = 0;
  const double rate = StepsPerSecond(kSeconds / 2, [&] {
    if (write(file, noise.Next(values).data(), values * sizeof(double)) < 0)
      throw std::runtime_error("cannot write");
    if (++count % group == 0) fsync(file);
  });
  close(file);
  return rate;
}

Ingest StartMature(const Client& client, Noise<double>& noise, const v1::StreamConfig& config,
                   v1::Log log) {
  v1::FeedSettings feed;
  feed.set_log(log);
  Check(client.CreateStream("s", config, feed).status());
  const size_t channels = config.channels_size();
  Ingest ingest = client.StartIngest("s", {channels});
  Check(ingest.Send({noise.Next(kYoungRows * channels)}));
  Check(ingest.Flush().status());
  return ingest;
}

double IngestRate(Noise<double>& noise, size_t channels, size_t rows, v1::Log log) {
  const ServerProcess server;
  Ingest ingest = StartMature(Client(server.address()), noise, ConfigOf(channels), log);
  return StepsPerSecond(
      kSeconds, [&] { Check(ingest.Send({noise.Next(rows * channels)})); },
      [&] { Check(ingest.Finish().status()); });
}

void Ingests(Noise<double>& noise) {
  constexpr size_t kChannels = 1024;
  constexpr size_t kSyncedValues = size_t{1} << 19;
  for (const size_t rows : {8, 128}) {
    const double millions = static_cast<double>(rows * kChannels) / 1e6;
    const double bare = millions * BareRate(noise, rows * kChannels);
    const double engine = millions * EngineRate(noise, kChannels, rows);
    const double disk =
        millions * AppendRate(noise, rows * kChannels, kSyncedValues / (rows * kChannels));
    const double off = millions * IngestRate(noise, kChannels, rows, v1::LOG_OFF);
    const double on = millions * IngestRate(noise, kChannels, rows, v1::LOG_ON);
    const double both = 1 / (1 / bare + 1 / engine);
    fmt::print(
        "{} KB batches: bare {:.0f}M doubles/s, engine {:.0f}M, append with fsync {:.0f}M; log off "
        "{:.0f}M ({:.0f}%), log on {:.0f}M ({:.0f}%)\n",
        rows * 8, bare, engine, disk, off, 100 * off / both, on, 100 * on / std::min(both, disk));
  }
  const double bare = BareRate(noise, 128);
  const double off = IngestRate(noise, 128, 1, v1::LOG_OFF);
  fmt::print(
      "one row of 128 a message: bare {:.0f} a second, log off {:.0f} ({:.0f}%), log on {:.0f}\n",
      bare, off, 100 * off / bare, IngestRate(noise, 128, 1, v1::LOG_ON));
}

// In microseconds. Each alarm is closed before the next.
double MedianLatency(Noise<double>& noise, v1::Log log) {
  constexpr size_t kChannels = 1024;
  const ServerProcess server;
  const Client client(server.address());
  Ingest ingest = StartMature(client, noise, ConfigOf(kChannels), log);
  std::vector<double> waits;
  for (size_t alarm = 0; alarm < 40; ++alarm) {
    Watch watch = client.StartWatch("s");
    std::vector<double> row(kChannels);
    std::ranges::copy(noise.Next(kChannels), row.begin());
    std::fill_n(&row[alarm * 20], 4, 1000);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto start = Clock::now();
    Check(ingest.Send({std::span<const double>(row)}));
    while (watch.Next().value().event().kind() != v1::AlarmEvent::KIND_OPENED) {
    }
    waits.push_back(1e6 * SecondsSince(start));
    Check(ingest.Send({noise.Next(2000 * kChannels)}));
    Check(ingest.Flush().status());
  }
  return Quantile(waits, 0.5);
}

void Latency(Noise<double>& noise) {
  fmt::print(
      "row to watcher, 1,024 channels: median {:.0f} µs with the log off, {:.0f} µs with it on; an "
      "fsync takes {:.0f} µs\n",
      MedianLatency(noise, v1::LOG_OFF), MedianLatency(noise, v1::LOG_ON),
      1e6 / AppendRate(noise, 1024, 1));
}

double ProcessField(const ServerProcess& server, int field) {
  std::ifstream file(fmt::format("/proc/{}/stat", server.pid()));
  std::string word;
  for (int i = 0; i < field; ++i) file >> word;
  return std::stod(word);
}

void ManyStreams(Noise<double>& noise) {
  constexpr size_t kStreams = 10'000;
  constexpr size_t kChannels = 16;
  constexpr size_t kTimedSeconds = 10;
  const ServerProcess server;
  const Client client(server.address());
  std::vector<Ingest> ingests;
  for (size_t i = 0; i < kStreams; ++i) {
    Check(client.CreateStream(std::to_string(i), ConfigOf(kChannels)).status());
    Check(ingests.emplace_back(client.StartIngest(std::to_string(i), {kChannels}))
              .Send({noise.Next(300 * kChannels)}));
  }
  for (Ingest& ingest : ingests) Check(ingest.Flush().status());

  std::vector<double> waits;
  std::jthread asker([&](const std::stop_token& stop) {
    for (const Client own(server.address()); !stop.stop_requested();
         std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      const auto start = Clock::now();
      own.GetStatus(std::to_string(waits.size() * 37 % kStreams)).IgnoreError();
      waits.push_back(1e3 * SecondsSince(start));
    }
  });
  const auto cpu = [&] {
    return (ProcessField(server, 14) + ProcessField(server, 15)) /
           static_cast<double>(sysconf(_SC_CLK_TCK));
  };
  const double cpu_before = cpu();
  const auto start = Clock::now();
  for (size_t i = 0; i < kStreams * kTimedSeconds; ++i) {
    if (i % 10 == 0)
      std::this_thread::sleep_until(start + i * std::chrono::microseconds(1'000'000 / kStreams));
    Check(ingests[i % kStreams].Send({noise.Next(kChannels)}));
  }
  const double seconds = SecondsSince(start);
  const double cores = (cpu() - cpu_before) / seconds;
  asker = {};
  fmt::print(
      "10,000 streams of 16, a row each per {:.2f} s: {:.2f} cores, {:.2f} GB; status {:.1f} ms at "
      "p99\n",
      seconds / kTimedSeconds, cores,
      ProcessField(server, 24) * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e9,
      Quantile(waits, 0.99));
  kill(server.pid(), SIGKILL);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) try {
  // As lockstepd has them.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  const auto wanted = [&](std::string_view name) {
    return argc == 1 || std::count(argv + 1, argv + argc, name) > 0;
  };
  lockstep::Noise<double> noise;
  if (wanted("ingest")) lockstep::Ingests(noise);
  if (wanted("latency")) lockstep::Latency(noise);
  if (wanted("streams")) lockstep::ManyStreams(noise);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "server_bench: %s\n", error.what());
  return 1;
}
