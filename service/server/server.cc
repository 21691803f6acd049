#include "service/server/server.h"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include "service/server/api.h"
#include "service/server/grpc_server.h"
#include "service/server/http_server.h"
#include "service/stats/invalid.h"

namespace lockstep {
namespace {

struct Addresses {
  Address grpc;
  std::optional<Address> http;

  bool AreLoopback() const { return grpc.IsLoopback() && (!http || http->IsLoopback()); }
};

absl::StatusOr<Addresses> AddressesOf(const v1::ServerSettings& settings) {
  const auto grpc =
      Address::Parse(settings.listen().empty() ? "127.0.0.1:7557" : settings.listen());
  if (!grpc.ok()) return grpc.status();
  if (settings.http() == "off") return Addresses{*grpc};
  if (settings.http().empty()) {
    return Addresses{
        *grpc, Address{grpc->host, static_cast<uint16_t>(grpc->port == 0 ? 0 : grpc->port + 1)}};
  }
  const auto http = Address::Parse(settings.http());
  if (!http.ok()) return http.status();
  return Addresses{*grpc, *http};
}

absl::StatusOr<std::filesystem::path> DataDirectory(const v1::ServerSettings& settings) {
  if (!settings.data_dir().empty()) return settings.data_dir();
  for (const auto& [variable, rest] :
       {std::pair("XDG_STATE_HOME", "/lockstep"), {"HOME", "/.local/state/lockstep"}}) {
    if (const char* base = std::getenv(variable); base != nullptr && *base == '/')
      return base + std::string(rest);
  }
  return Invalid("there is no home directory, so give --data-dir");
}

absl::StatusOr<bool> IsSecure(const v1::SecuritySettings& security, const Addresses& addresses) {
  const bool asked = security.secure() ||
                     !(security.tls_cert() + security.tls_key() + security.client_ca()).empty();
  if (!security.insecure()) return asked || !addresses.AreLoopback();
  if (asked)
    return Invalid("--insecure does not go with --secure, --tls-cert, --tls-key or --client-ca");
  if (!addresses.AreLoopback())
    spdlog::warn("--insecure: whoever reaches this server can read and change every stream");
  return false;
}

// Also sets `tls`, if the server is to be secure.
absl::StatusOr<std::unique_ptr<Api>> OpenApi(const ServerOptions& options, bool secure,
                                             std::optional<TlsKeys>& tls) {
  const auto limits = CompleteLimits(options.limits);
  if (!limits.ok()) return limits.status();
  const auto directory = DataDirectory(options.settings);
  if (!directory.ok()) return directory.status();
  auto store = Store::Open({*directory, limits->min_free_disk_mib() << 20});
  if (!store.ok()) return store.status();
  spdlog::info("keeping streams in {}", directory->string());

  absl::StatusOr<std::unique_ptr<Access>> access = std::make_unique<Access>();
  if (secure) {
    const auto keys = LoadTlsKeys(options.security, *directory / "keys");
    if (!keys.ok()) return keys.status();
    tls = *keys;
    access = Access::Open(*directory / "keys", keys->trust);
  }
  if (!access.ok()) return access.status();
  auto api = std::make_unique<Api>(*std::move(store), *std::move(access), *limits);
  if (absl::Status status = api->registry().Recover(); !status.ok()) return status;
  return api;
}

}  // namespace

Server::Server() = default;
Server::~Server() = default;

std::string Server::address() const { return grpc_->address().Text(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  const absl::StatusOr<Addresses> addresses = AddressesOf(options.settings);
  if (!addresses.ok()) return addresses.status();
  const absl::StatusOr<bool> secure = IsSecure(options.security, *addresses);
  if (!secure.ok()) return secure.status();
  std::optional<TlsKeys> tls;
  auto api = OpenApi(options, *secure, tls);
  if (!api.ok()) return api.status();
  std::unique_ptr<Server> server(new Server);
  server->api_ = *std::move(api);

  auto grpc = GrpcServer::Start(*server->api_, addresses->grpc, tls);
  if (!grpc.ok()) return grpc.status();
  server->grpc_ = *std::move(grpc);
  const std::optional<Address>& http_address = addresses->http;
  if (!http_address) return server;
  const auto& names = options.security.http_host();
  auto http = HttpServer::Start({*server->api_, {names.begin(), names.end()}},
                                server->api_->limiter(), *http_address, tls);
  if (!http.ok()) return http.status();
  server->http_ = *std::move(http);
  spdlog::info("serving {}://{}", tls ? "https" : "http", server->http_->address().Text());
  return server;
}

}  // namespace lockstep
