#include "client/cli/connection.h"

#include <cstdlib>
#include <format>
#include <utility>

#include "client/cli/flags.h"
#include "client/cli/render/terminal.h"
#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/time.h"
#include "service/options/settings.h"

namespace lockstep::cli {
namespace {

std::string GivenOr(const std::string& given, const char* variable, const char* otherwise = "") {
  const char* value = std::getenv(variable);
  return !given.empty() ? given : value != nullptr && *value != 0 ? value : otherwise;
}

absl::StatusOr<v1::Credentials> CredentialsOf(const ConnectionOptions& options) {
  if (options.cert.empty() != options.key.empty()) return Invalid("--cert and --key go together");
  const std::string file = GivenOr(options.credentials, "LOCKSTEP_CREDENTIALS");
  absl::StatusOr<v1::Credentials> credentials =
      file.empty() ? v1::Credentials() : ReadCredentials(file);
  if (!credentials.ok()) return credentials;
  credentials->set_token(GivenOr(credentials->token(), "LOCKSTEP_TOKEN"));
  for (const auto& [path, pem] :
       {std::pair(options.ca, credentials->mutable_trusted_certificates()),
        {options.cert, credentials->mutable_client_certificate()},
        {options.key, credentials->mutable_client_key()}}) {
    if (path.empty()) continue;
    const absl::StatusOr<std::string> text = ReadWholeFile(path);
    if (!text.ok()) return text.status();
    *pem = *text;
  }
  return credentials;
}

}  // namespace

std::vector<Flag> ConnectionFlags(ConnectionOptions& options) {
  std::vector<Flag> flags = {
      {"--server", "HOST:PORT",
       std::format("Where lockstepd listens, or several workers with commas between them. "
                   "Default: $LOCKSTEP_SERVER, or {}.",
                   kDefaultServer),
       StoreIn(options.server)},
      {"--credentials", "FILE",
       "The server's keys/admin.json, or what `lockstep grant` wrote. Default: "
       "$LOCKSTEP_CREDENTIALS. A bare token may be given in $LOCKSTEP_TOKEN.",
       StoreIn(options.credentials)},
      {"--ca", "FILE",
       "The certificates to trust, in place of those in the credentials or the system's.",
       StoreIn(options.ca)},
      {"--cert", "FILE", "A client certificate, for a server that requires one.",
       StoreIn(options.cert)},
      {"--key", "FILE", "That certificate's key.", StoreIn(options.key)},
      {"--reconnect-for", "DURATION",
       "How long to keep trying a server that has gone away. Default: 10m.",
       [&options](const std::string& text) {
         google::protobuf::Duration length;
         absl::Status status = ParseDuration(text, length);
         options.client.reconnect_for =
             std::chrono::floor<std::chrono::milliseconds>(ToDuration(length));
         return status;
       }}};
  for (Flag& flag : flags) flag.heading = "Reaching the server";
  return flags;
}

absl::StatusOr<Client> Connect(const ConnectionOptions& options) {
  absl::StatusOr<v1::Credentials> credentials = CredentialsOf(options);
  if (!credentials.ok()) return credentials.status();
  ClientOptions client = options.client;
  client.credentials = *std::move(credentials);
  client.on_outage = [](const absl::Status& error) {
    Tell(std::string(error.message()) + "; trying again");
  };
  return Client(GivenOr(options.server, "LOCKSTEP_SERVER", kDefaultServer), std::move(client));
}

}  // namespace lockstep::cli
