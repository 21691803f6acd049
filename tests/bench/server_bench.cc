// A real lockstepd on loopback, beside a gRPC server that only sums, the Monitor alone, and fsync.
//
//   server_bench [ingest|latency|streams]...
#include <fcntl.h>
#include <grpcpp/grpcpp.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <format>
#include <functional>
#include <numeric>
#include <print>
#include <thread>

#include "client/cpp/client.h"
#include "lockstep/v1/service.grpc.pb.h"
#include "service/monitor/monitor.h"
#include "tests/bench/load.h"
#include "tests/support/server_process.h"

namespace lockstep {
namespace {

// It answers each batch that asks for a sync, and the end of the call.
class SummingService final : public v1::Lockstep::Service {
  grpc::Status Ingest(grpc::ServerContext* /*context*/,
                      grpc::ServerReaderWriter<v1::Ack, v1::PushRequest>* call) override {
    double sum = 0;
    v1::Ack ack;
    for (v1::PushRequest request; call->Read(&request);) {
      const std::string& bytes = request.batch().packed().doubles();
      const std::span values(reinterpret_cast<const double*>(bytes.data()),
                             bytes.size() / sizeof(double));
      sum += std::reduce(values.begin(), values.end());
      if (request.sync()) call->Write(ack);
    }
    ack.set_rows(sum > 0 ? 1 : 0);
    call->Write(ack);
    return grpc::Status::OK;
  }
};

// Returns its address. It has a process of its own, as lockstepd has, since gRPC's threads poll
// for every call in a process. Call it before any other use of gRPC.
std::string StartSummingServer() {
  std::array<int, 2> ends{};
  int port = 0;
  if (pipe(ends.data()) == 0 && fork() == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    SummingService service;
    const auto server =
        grpc::ServerBuilder()
            .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
            .RegisterService(&service)
            .BuildAndStart();
    if (server && write(ends[1], &port, sizeof(port)) > 0) server->Wait();
    _exit(1);
  }
  close(ends[1]);
  if (read(ends[0], &port, sizeof(port)) <= 0) throw std::runtime_error("no bare server started");
  close(ends[0]);
  return std::format("127.0.0.1:{}", port);
}

class BareCall {
 public:
  explicit BareCall(const std::string& address) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = v1::Lockstep::NewStub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
    call_ = stub_->Ingest(&context_);
  }

  void Send(std::span<const double> values, bool await_answer = false) {
    request_.set_sync(await_answer);
    request_.mutable_batch()->mutable_packed()->mutable_doubles()->assign(
        reinterpret_cast<const char*>(values.data()), values.size_bytes());
    call_->Write(request_);
    if (await_answer) call_->Read(&ack_);
  }

  void Finish() {
    call_->WritesDone();
    call_->Read(&ack_);
    call_->Finish();
  }

 private:
  std::unique_ptr<v1::Lockstep::Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::PushRequest, v1::Ack>> call_;
  v1::PushRequest request_;
  v1::Ack ack_;
};

class AppendFile {
 public:
  AppendFile() : file_(open(scratch_.Write("").c_str(), O_WRONLY | O_APPEND)) {}
  ~AppendFile() { close(file_); }

  void Append(std::span<const double> values, bool sync) const {
    if (write(file_, values.data(), values.size_bytes()) < 0)
      throw std::runtime_error("cannot write");
    if (sync) fsync(file_);
  }

 private:
  Scratch scratch_;
  int file_;
};

Monitor MatureMonitor(Noise<double>& noise, size_t channels) {
  Monitor monitor = Monitor::Create(ConfigOf(channels)).value();
  monitor.Apply(Rows{noise.Next(kYoungRows * channels)});
  return monitor;
}

// All rates are in batches a second.
double BareRate(const std::string& address, Noise<double>& noise, size_t values) {
  BareCall call(address);
  return StepsPerSecond(kSeconds, [&] { call.Send(noise.Next(values)); }, [&] { call.Finish(); });
}

double EngineRate(Noise<double>& noise, size_t channels, size_t rows) {
  Monitor monitor = MatureMonitor(noise, channels);
  return StepsPerSecond(kSeconds / 2, [&] { monitor.Apply(Rows{noise.Next(rows * channels)}); });
}

// With a sync after every `group` batches.
double AppendRate(Noise<double>& noise, size_t values, size_t group) {
  const AppendFile file;
  size_t count = 0;
  return StepsPerSecond(kSeconds / 2,
                        [&] { file.Append(noise.Next(values), ++count % group == 0); });
}

double ServerRate(Noise<double>& noise, size_t channels, size_t rows, v1::Log log) {
  const ServerProcess server;
  return IngestRate(Client(server.address()), noise, channels, rows, log);
}

void Ingests(const std::string& bare_address) {
  constexpr size_t kChannels = 1024;
  Noise<double> noise(kChannels);
  constexpr size_t kSyncedValues = size_t{1} << 19;
  for (const size_t rows : {8, 128}) {
    const double millions = static_cast<double>(rows * kChannels) / 1e6;
    const double bare = millions * BareRate(bare_address, noise, rows * kChannels);
    const double engine = millions * EngineRate(noise, kChannels, rows);
    const double disk =
        millions * AppendRate(noise, rows * kChannels, kSyncedValues / (rows * kChannels));
    const double off = millions * ServerRate(noise, kChannels, rows, v1::LOG_OFF);
    const double on = millions * ServerRate(noise, kChannels, rows, v1::LOG_ON);
    const double both = 1 / (1 / bare + 1 / engine);
    std::print(
        "{} KB batches: bare {:.0f}M doubles/s, engine {:.0f}M, append with fsync {:.0f}M; log off "
        "{:.0f}M ({:.0f}%), log on {:.0f}M ({:.0f}%)\n",
        rows * 8, bare, engine, disk, off, 100 * off / both, on, 100 * on / std::min(both, disk));
  }
  noise = Noise<double>(128);
  const double bare = BareRate(bare_address, noise, 128);
  const double off = ServerRate(noise, 128, 1, v1::LOG_OFF);
  std::print(
      "one row of 128 a message: bare {:.0f} a second, log off {:.0f} ({:.0f}%), log on {:.0f}\n",
      bare, off, 100 * off / bare, ServerRate(noise, 128, 1, v1::LOG_ON));
}

// Times from an idle start, with threads asleep and caches cold, as a real alarm finds them.
class IdleTimer {
 public:
  void Time(const std::function<void()>& work) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto start = Clock::now();
    work();
    seconds_.push_back(SecondsSince(start));
  }

  double MedianMicroseconds() const { return 1e6 * Quantile(seconds_, 0.5); }

 private:
  std::vector<double> seconds_;
};

struct WatchedStream {
  WatchedStream(Noise<double>& noise, size_t channels, v1::Log log)
      : ingest(StartMature(client, noise, ConfigOf(channels), log)) {}

  void TimeAlarm(std::span<const double> alarming, std::span<const double> calming) {
    Watch watch = client.StartWatch("s");
    timer.Time([&] {
      Check(ingest.Send({alarming}));
      while (watch.Next().value().event().kind() != v1::AlarmEvent::KIND_OPENED) {
      }
    });
    Check(ingest.Send({calming}));
    Check(ingest.Flush().status());
    // The snapshot that these rows cause must not fall into the next timing.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }

  const ServerProcess server;
  const Client client{server.address()};
  Ingest ingest;
  IdleTimer timer;
};

// The server takes turns with the three things that it cannot do without.
void Latency(const std::string& bare_address, Noise<double>& noise) {
  constexpr size_t kChannels = 1024;
  WatchedStream log_off(noise, kChannels, v1::LOG_OFF);
  WatchedStream log_on(noise, kChannels, v1::LOG_ON);
  BareCall bare(bare_address);
  Monitor monitor = MatureMonitor(noise, kChannels);
  const AppendFile file;
  IdleTimer round_trip;
  IdleTimer engine;
  IdleTimer disk;
  for (size_t alarm = 0; alarm < 31; ++alarm) {
    std::vector<double> alarming(kChannels);
    std::ranges::copy(noise.Next(kChannels), alarming.begin());
    std::fill_n(&alarming[alarm * 20], 4, 1000);
    const std::span<const double> row = alarming;
    const std::span<const double> calming = noise.Next(500 * kChannels);
    log_off.TimeAlarm(row, calming);
    log_on.TimeAlarm(row, calming);
    bare.Send(row, true);
    round_trip.Time([&] { bare.Send(row, true); });
    disk.Time([&] { file.Append(row, true); });
    engine.Time([&] { monitor.Apply(Rows{row}); });
    monitor.Apply(Rows{calming});
  }
  bare.Finish();
  std::print(
      "row to watcher, 1,024 channels, medians after 20 ms idle: {:.0f} µs with the log off, "
      "{:.0f} "
      "µs with it on; a bare round trip {:.0f} µs, the engine {:.0f} µs, an fsync {:.0f} µs\n",
      log_off.timer.MedianMicroseconds(), log_on.timer.MedianMicroseconds(),
      round_trip.MedianMicroseconds(), engine.MedianMicroseconds(), disk.MedianMicroseconds());
}

void ManyStreams(Noise<double>& noise) {
  constexpr size_t kStreams = 10'000;
  constexpr size_t kTimedSeconds = 10;
  const ServerProcess server;
  const Client client(server.address());
  std::vector<Ingest> ingests = StartMany({client}, noise, kStreams);

  std::vector<double> waits;
  std::jthread asker([&](const std::stop_token& stop) {
    for (const Client own(server.address()); !stop.stop_requested();
         std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      const auto start = Clock::now();
      own.GetStatus(std::to_string(waits.size() * 37 % kStreams)).IgnoreError();
      waits.push_back(1e3 * SecondsSince(start));
    }
  });
  const double cpu_before = CpuSeconds(server.pid());
  const double seconds = SendARowASecond(ingests, noise, kTimedSeconds);
  const double cores = (CpuSeconds(server.pid()) - cpu_before) / seconds;
  asker = {};
  std::print(
      "10,000 streams of 16, a row each per {:.2f} s: {:.2f} cores, {:.2f} GB; status {:.1f} ms at "
      "p99\n",
      seconds / kTimedSeconds, cores, ResidentMegabytes(server.pid()) / 1e3, Quantile(waits, 0.99));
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
  const std::string bare_address = lockstep::StartSummingServer();
  lockstep::Noise<double> noise;
  if (wanted("ingest")) lockstep::Ingests(bare_address);
  if (wanted("latency")) lockstep::Latency(bare_address, noise);
  if (wanted("streams")) lockstep::ManyStreams(noise);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "server_bench: %s\n", error.what());
  return 1;
}
