// What a command of the `lockstep` program is. To add one, give it a file in commands/ with a
// function that returns it, declare that here and list it in main.cc.
#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string>
#include <vector>

#include "service/options/flag.h"

namespace lockstep::cli {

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
Command EvidenceCommand();
Command DecisionsCommand();
Command AckCommand();
Command SilenceCommand();
Command SilencesCommand();
Command UnsilenceCommand();
Command AcceptCommand();
Command UpdateCommand();
Command MaintenanceCommand();
Command VerdictCommand();
Command VerdictsCommand();
Command DeleteCommand();
Command BackupCommand();
Command GrantCommand();
Command TokensCommand();
Command RevokeCommand();
Command TestCommand();
Command SelectCommand();
Command PlanCommand();

}  // namespace lockstep::cli
