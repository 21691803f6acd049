// lockstepd: the Lockstep server.
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <future>
#include <print>
#include <string>
#include <vector>

#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/cluster/restore.h"
#include "service/config_file.h"
#include "service/daemon.h"
#include "service/heap.h"
#include "service/logging.h"
#include "service/notify/notification.h"
#include "service/notify/recipient.h"
#include "service/options/flag_parser.h"
#include "service/streams/workers.h"

namespace lockstep {
namespace {

// Each connection is an open file, and the usual soft limit is 1,024.
void AllowManyConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// A worker may wait long for its brokers. It has nothing to store yet, so a signal ends it at once.
absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options, StopSignal& stop) {
  if (options.cluster.nats().empty()) return Server::Start(options);
  auto server = std::async(std::launch::async, Server::Start, std::cref(options));
  for (bool started = false; !started;) {
    started = server.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
    if (stop.WaitFor(std::chrono::milliseconds(1))) std::quick_exit(0);
  }
  return server.get();
}

using ReadOptions = std::function<absl::StatusOr<ServerOptions>()>;

void Reload(Server& server, const ReadOptions& read) {
  const absl::StatusOr<ServerOptions> options = read();
  const absl::Status status = options.ok() ? server.Reload(*options) : options.status();
  status.ok() ? spdlog::info("reloaded the config file")
              : spdlog::error("the config file was not reloaded, and nothing has changed: {}",
                              Printable(std::string(status.message())));
}

int Serve(const ServerOptions& options, const ReadOptions& read) {
  StopSignal stop;
  const std::jthread trimmer = TrimAfterBursts();
  const auto server = Start(options, stop);
  if (!server.ok()) {
    spdlog::error("{}", std::string(server.status().message()));
    return 1;
  }
  // Scripts read the address from this line, the only one on standard output.
  std::print("lockstepd {} listening on {}\n", LOCKSTEP_VERSION, (*server)->address());
  std::fflush(stdout);
  stop.Wait([&] { Reload(**server, read); });
  spdlog::info("shutting down");
  return 0;
}

int Check(const ServerOptions& options) {
  if (const absl::Status status = Server::Check(options); !status.ok())
    throw std::invalid_argument(std::string(status.message()));
  std::print("The options are sound, with {} and {}.\n", Counted(options.streams.size(), "stream"),
             Counted(options.targets.size(), "notification target"));
  return 0;
}

int SendTestPage(const ServerOptions& options, const std::string& name) {
  const auto target = std::ranges::find(options.targets, name, &v1::NotifyTarget::name);
  if (target == options.targets.end())
    throw std::invalid_argument("--config has no target named " + Quoted(name));
  const auto recipient = OpenHttpRecipient(*target);
  const v1::Notification page = MakeTestPage(*target);
  const absl::Status sent = recipient.ok() ? (*recipient)->Send({&page, 1}) : recipient.status();
  if (!sent.ok()) throw std::runtime_error(name + ": " + std::string(sent.message()));
  std::print("{} took the test page.\n", name);
  return 0;
}

int Restore(const ServerOptions& options, const std::string& backup) {
  if (options.cluster.nats().empty())
    throw std::invalid_argument(
        "--restore needs --nats; a single server takes a copy of the backup as --data-dir");
  const absl::Status checked = Server::Check(options);
  const absl::StatusOr<Restored> restored =
      checked.ok() ? RestoreToCluster(backup, options.cluster) : checked;
  if (!restored.ok()) throw std::runtime_error(std::string(restored.status().message()));
  for (const std::string& reason : restored->left_out) spdlog::error("stream {}", reason);
  std::print("Restored {}, and left out {}.\n", Counted(restored->streams, "stream"),
             restored->left_out.size());
  return restored->left_out.empty() ? 0 : 1;
}

int Main(int argc, char** argv) {
  CLI::App app("The Lockstep server: takes rows over gRPC and raises alarms.", "lockstepd");
  app.set_version_flag("--version", "lockstepd " LOCKSTEP_VERSION);
  app.formatter(std::make_shared<HelpFormatter>());
  ServerOptions given;
  std::string config_path;
  std::string backup;
  std::string test_target;
  bool check = false;
  std::vector<Flag> flags = ServerFlags(given);
  flags.insert(
      flags.begin(),
      {{"--config", "FILE",
        "A YAML file with any of these options, streams, and where to send pages. Flags "
        "overrule it.",
        StoreIn(config_path)},
       SwitchFlag("--check", "Check the options and the config file, and exit.", check),
       {"--test-page", "TARGET",
        "Send a test page to the target of that name in --config, and exit.", StoreIn(test_target)},
       {"--restore", "DIR", "Copy the streams of a backup into the cluster of --nats, and exit.",
        StoreIn(backup)}});
  for (const Flag& flag : flags) AddFlag(app, flag);
  CLI11_PARSE(app, argc, argv);

  const ReadOptions read = [&] {
    absl::StatusOr<ServerOptions> options =
        config_path.empty() ? ServerOptions() : ReadConfigFile(config_path);
    if (!options.ok()) return options;
    options->settings.MergeFrom(given.settings);
    options->security.MergeFrom(given.security);
    options->limits.MergeFrom(given.limits);
    options->cluster.MergeFrom(given.cluster);
    return options;
  };
  const absl::StatusOr<ServerOptions> options = read();
  if (!options.ok()) throw std::invalid_argument(std::string(options.status().message()));
  StartLogging(options->settings.log_format());
  if (check) return Check(*options);

  // A notification's target may hang up at any time.
  std::signal(SIGPIPE, SIG_IGN);
  if (!test_target.empty()) return SendTestPage(*options, test_target);
  KeepMessageBuffers();
  AllowManyConnections();
  // Streams and keys are for the server's own user only.
  umask(S_IRWXG | S_IRWXO);
  return backup.empty() ? Serve(*options, read) : Restore(*options, backup);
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
