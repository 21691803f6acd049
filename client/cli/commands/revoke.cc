// `lockstep revoke`: revokes a token.
#include <format>
#include <memory>
#include <string>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/server_command.h"

namespace lockstep::cli {
namespace {

struct RevokeOptions : Target {
  std::string name;
};

absl::Status Revoke(const Client& client, const RevokeOptions& options) {
  return Report(client.RevokeToken(options.name), options,
                [](const v1::Token& token) { return std::format("Revoked {}.", token.name()); });
}

}  // namespace

Command RevokeCommand() {
  const auto options = std::make_shared<RevokeOptions>();
  return ConnectedCommand("revoke", "Revoke a token.", options, Revoke,
                          {TokenNameFlag(options->name), JsonFlag(options->json)});
}

}  // namespace lockstep::cli
