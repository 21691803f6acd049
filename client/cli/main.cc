// The `lockstep` program. Only this file knows the flag parser.
#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/terminal.h"

namespace lockstep {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

// Lists each flag on a line of its own, with its description wrapped below.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_option(const CLI::Option* option, bool positional) const override {
    constexpr size_t kWidth = 80;
    const std::string indent(5, ' ');
    std::string text = "  " + make_option_name(option, positional);
    if (!option->get_type_name().empty()) text += " " + option->get_type_name();
    std::string line = indent;
    for (const absl::string_view word : absl::StrSplit(option->get_description(), ' ')) {
      if (line.size() + word.size() >= kWidth) text += "\n" + std::exchange(line, indent);
      line += " " + std::string(word);
    }
    return text + "\n" + line + "\n";
  }
};

void AddFlag(CLI::App& app, const Flag& flag) {
  const bool is_switch = flag.name.starts_with("--") && flag.value_name.empty();
  CLI::Option* option = is_switch ? app.add_flag(flag.name) : app.add_option(flag.name);
  option->description(flag.help)->type_name(flag.value_name)->group(flag.heading);
  option->required(flag.use == Flag::Use::kRequired);
  if (flag.use == Flag::Use::kRepeated) option->take_all();
  if (is_switch) option->disable_flag_override();
  option->each([&flag](const std::string& text) {
    const absl::Status status = flag.set(text);
    if (!status.ok()) throw CLI::ValidationError(std::string(status.message()));
  });
}

int Main(int argc, char** argv) {
  const std::vector<Command> commands = {ScanCommand(),      SendCommand(),        StatusCommand(),
                                         AlarmsCommand(),    WatchCommand(),       ExplainCommand(),
                                         DecisionsCommand(), AckCommand(),         SilenceCommand(),
                                         SilencesCommand(),  UnsilenceCommand(),   AcceptCommand(),
                                         UpdateCommand(),    MaintenanceCommand(), DeleteCommand(),
                                         TestCommand(),      SelectCommand(),      PlanCommand()};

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
}  // namespace lockstep

int main(int argc, char** argv) {
  try {
    return lockstep::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lockstep: %s\n", error.what());
    return lockstep::kFailed;
  }
}
