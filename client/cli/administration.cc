// The commands about the whole server: `backup`, `grant`, `tokens` and `revoke`.
#include <filesystem>
#include <format>
#include <memory>

#include "client/cli/server_command.h"
#include "client/cli/wording.h"
#include "service/base/json.h"
#include "service/base/message.h"
#include "service/base/new_file.h"

namespace lockstep {
namespace {

struct Administration : Target {
  std::string path;
  std::string name;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::vector<std::string> prefixes;
};

absl::Status Backup(const Client& client, const Administration& options) {
  const std::filesystem::path folder = options.path;
  std::filesystem::create_directories(folder);
  if (!std::filesystem::is_empty(folder)) {
    return Invalid("{} is not empty; a backup needs a folder of its own", options.path);
  }
  NewFile file(folder / "lockstep.db");
  absl::Status status = client.Backup([&](std::string_view bytes) { return file.Append(bytes); });
  if (status.ok()) status = file.Commit();
  if (status.ok())
    Tell(
        "saved every stream; to restore, give lockstepd a copy of the folder as --data-dir, or "
        "for a cluster the folder as --restore");
  return status;
}

absl::Status Grant(const Client& client, const Administration& options) {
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

absl::Status ListTokens(const Client& client, const Administration& options) {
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

absl::Status Revoke(const Client& client, const Administration& options) {
  return Report(client.RevokeToken(options.name), options,
                [](const v1::Token& token) { return std::format("Revoked {}.", token.name()); });
}

Flag NameFlag(Administration& options) {
  return {"NAME", "", "The token's name.", StoreIn(options.name), Flag::Use::kRequired};
}

}  // namespace

Command BackupCommand() {
  const auto options = std::make_shared<Administration>();
  return ConnectedCommand("backup", "Save every stream of a running server.", options, Backup,
                          {{"DIR", "", "A new or empty folder on this machine.",
                            StoreIn(options->path), Flag::Use::kRequired}});
}

Command GrantCommand() {
  const auto options = std::make_shared<Administration>();
  const auto set_role = [&role = options->role](const std::string& text) {
    const absl::StatusOr<size_t> choice = ParseChoice(text, {"read", "write", "admin"});
    if (choice.ok()) role = static_cast<v1::Role>(v1::ROLE_READ + *choice);
    return choice.status();
  };
  return ConnectedCommand(
      "grant", "Issue a token.", options, Grant,
      {NameFlag(*options),
       {"--role", "read|write|admin", "What it may do.", set_role, Flag::Use::kRequired},
       ListFlag("--prefix", "TEXT",
                "It reaches only streams whose names begin so. May be repeated.",
                options->prefixes),
       {"--out", "FILE", "The new file for its credentials.", StoreIn(options->path),
        Flag::Use::kRequired}});
}

Command TokensCommand() {
  const auto options = std::make_shared<Administration>();
  return ConnectedCommand("tokens", "List the tokens.", options, ListTokens,
                          {JsonFlag(options->json)});
}

Command RevokeCommand() {
  const auto options = std::make_shared<Administration>();
  return ConnectedCommand("revoke", "Revoke a token.", options, Revoke,
                          {NameFlag(*options), JsonFlag(options->json)});
}

}  // namespace lockstep
