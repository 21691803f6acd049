// What a command of the `lockstep` program is. To add one, write a function that returns it,
// declare it here and list it in main.cc.
#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string>
#include <vector>

namespace lockstep {

struct Flag {
  enum class Use { kOptional, kRequired, kRepeated };

  // "--name", or "NAME" for an argument that is given by position.
  std::string name;
  // Stands for the value in the help. A "--name" without one is a switch.
  std::string value_name;
  std::string help;
  // Takes the text that the user gave; an error says what was expected.
  std::function<absl::Status(const std::string&)> set;
  Use use = Use::kOptional;
  // The title that the help lists it under.
  std::string heading = "Options";
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Flag> flags;
  // Owns whatever the flags write to.
  std::function<absl::Status()> run;

  void Add(const std::vector<Flag>& more) { flags.insert(flags.end(), more.begin(), more.end()); }
};

Command ScanCommand();
Command SendCommand();
Command StatusCommand();
Command AlarmsCommand();
Command WatchCommand();
Command ExplainCommand();
Command DecisionsCommand();
Command AckCommand();
Command SilenceCommand();
Command SilencesCommand();
Command UnsilenceCommand();
Command AcceptCommand();
Command UpdateCommand();
Command MaintenanceCommand();
Command DeleteCommand();
Command TestCommand();
Command SelectCommand();
Command PlanCommand();

}  // namespace lockstep
