// `lockstep grant`: issues a token.
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/render/terminal.h"
#include "client/cli/server_command.h"
#include "service/base/invalid.h"
#include "service/base/json.h"
#include "service/base/new_file.h"

namespace lockstep::cli {
namespace {

struct GrantOptions : Target {
  std::string path;
  std::string name;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::vector<std::string> prefixes;
};

absl::Status Grant(const Client& client, const GrantOptions& options) {
  if (std::filesystem::exists(options.path)) return Invalid("{} already exists", options.path);
  // The secret is shown once, so the file must be known to be writable first.
  NewFile file(options.path);
  if (absl::Status status = file.Append(""); !status.ok()) return status;
  v1::Token token;
  token.set_name(options.name);
  token.set_role(options.role);
  token.mutable_prefixes()->Assign(options.prefixes.begin(), options.prefixes.end());
  const absl::StatusOr<v1::Credentials> credentials = client.CreateToken(token);
  if (!credentials.ok()) return credentials.status();
  absl::Status status = file.Append(ToJson(*credentials) + '\n');
  status.Update(file.Commit());
  if (status.ok()) Tell("wrote the credentials; use them with --credentials " + options.path);
  return status;
}

}  // namespace

Command GrantCommand() {
  const auto options = std::make_shared<GrantOptions>();
  const auto set_role = [&role = options->role](const std::string& text) {
    const absl::StatusOr<size_t> choice = ParseChoice(text, {"read", "write", "admin"});
    if (choice.ok()) role = static_cast<v1::Role>(v1::ROLE_READ + *choice);
    return choice.status();
  };
  return ConnectedCommand(
      "grant", "Issue a token.", options, Grant,
      {TokenNameFlag(options->name),
       {"--role", "read|write|admin", "What it may do.", set_role, Flag::Use::kRequired},
       ListFlag("--prefix", "TEXT",
                "It reaches only streams whose names begin so. May be repeated.",
                options->prefixes),
       {"--out", "FILE", "The new file for its credentials.", StoreIn(options->path),
        Flag::Use::kRequired}});
}

}  // namespace lockstep::cli
