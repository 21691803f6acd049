// lockstepd: the Lockstep server.
#include <malloc.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "service/ingest/flag_parser.h"
#include "service/ingest/settings.h"
#include "service/server/server.h"
#include "service/server/workers.h"

namespace lockstep {
namespace {

// By default glibc returns each large message's memory to the kernel, and faults it in again for
// the next.
void KeepMessageBuffers() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

// Each connection is an open file, and the usual soft limit is 1,024.
void AllowManyConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

int Serve(const ServerOptions& options) {
  StopSignal stop;
  const auto server = Server::Start(options);
  if (!server.ok()) {
    spdlog::error("{}", std::string(server.status().message()));
    return 1;
  }
  // Scripts read the address from this line, the only one on standard output.
  fmt::print("lockstepd {} listening on {}\n", LOCKSTEP_VERSION, (*server)->address());
  std::fflush(stdout);
  stop.Wait();
  spdlog::info("shutting down");
  return 0;
}

int Main(int argc, char** argv) {
  CLI::App app("The Lockstep server: takes rows over gRPC and raises alarms.", "lockstepd");
  app.set_version_flag("--version", "lockstepd " LOCKSTEP_VERSION);
  app.formatter(std::make_shared<HelpFormatter>());
  ServerOptions options;
  const std::vector<std::vector<Flag>> groups = {
      SettingsFlags(options.settings, "Options"),
      SettingsFlags(options.security, "Security (on by default, but for loopback)"),
      SettingsFlags(options.limits, "Limits")};
  for (const std::vector<Flag>& flags : groups) {
    for (const Flag& flag : flags) AddFlag(app, flag);
  }
  CLI11_PARSE(app, argc, argv);

  spdlog::set_default_logger(spdlog::stderr_color_mt("lockstepd"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  KeepMessageBuffers();
  AllowManyConnections();
  // Streams and keys are for the server's own user only.
  umask(S_IRWXG | S_IRWXO);
  return Serve(options);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  try {
    return lockstep::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lockstepd: %s\n", error.what());
    return 1;
  }
}
