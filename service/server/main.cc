// lockstepd: the Lockstep server.
#include <malloc.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <string>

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

int Serve(const std::string& listen) {
  StopSignal stop;
  const auto server = Server::Start(listen);
  if (!server.ok()) {
    spdlog::error(std::string(server.status().message()));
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
  std::string listen = "127.0.0.1:7557";
  app.add_option("--listen", listen,
                 "Where to serve gRPC. Port 0 picks a free one. There is no authentication: "
                 "whoever reaches the address can read and change every stream.")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  spdlog::set_default_logger(spdlog::stderr_color_mt("lockstepd"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  KeepMessageBuffers();
  return Serve(listen);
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
