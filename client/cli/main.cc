// The `lockstep` program.
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/render/terminal.h"
#include "service/options/flag_parser.h"

namespace lockstep::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

int Main(int argc, char** argv) {
  const std::vector<Command> commands = {
      ScanCommand(),        SendCommand(),    StatusCommand(),   AlarmsCommand(),
      WatchCommand(),       ExplainCommand(), EvidenceCommand(), DecisionsCommand(),
      AckCommand(),         SilenceCommand(), SilencesCommand(), UnsilenceCommand(),
      AcceptCommand(),      VerdictCommand(), VerdictsCommand(), UpdateCommand(),
      MaintenanceCommand(), DeleteCommand(),  BackupCommand(),   GrantCommand(),
      TokensCommand(),      RevokeCommand(),  TestCommand(),     SelectCommand(),
      PlanCommand()};

  CLI::App app("Tells when channels start moving together, pile up or shift.", "lockstep");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    for (const Flag& flag : command.flags) AddFlag(parser, flag);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    Tell(std::string(error.what()) + " (see --help)");
    return kBadUsage;
  }

  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    absl::Status status = command.run();
    status.Update(FlushResults());
    if (status.ok()) return 0;
    Tell(std::string(status.message()));
    return kFailed;
  }
  std::fputs(app.help().c_str(), stderr);
  return kBadUsage;
}

}  // namespace
}  // namespace lockstep::cli

int main(int argc, char** argv) {
  try {
    return lockstep::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lockstep: %s\n", error.what());
    return lockstep::cli::kFailed;
  }
}
