// `lockstep tokens`: lists the tokens.
#include <format>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"

namespace lockstep::cli {
namespace {

absl::Status ListTokens(const Client& client, const Target& options) {
  const absl::StatusOr<v1::ListTokensResponse> list = client.ListTokens();
  if (!list.ok()) return list.status();
  for (const v1::Token& token : list->tokens()) {
    const std::vector<std::string> prefixes(token.prefixes().begin(), token.prefixes().end());
    const std::string reach =
        prefixes.empty() ? "every stream" : "streams that begin with " + QuoteSome(prefixes);
    options.json ? PrintJson(token)
                 : PrintLine(std::format("{}: {}, {}", token.name(),
                                         Words(v1::Role_Name(token.role()), "ROLE_"), reach));
  }
  return absl::OkStatus();
}

}  // namespace

Command TokensCommand() {
  const auto options = std::make_shared<Target>();
  return ConnectedCommand("tokens", "List the tokens.", options, ListTokens,
                          {JsonFlag(options->json)});
}

}  // namespace lockstep::cli
