#include "service/server/server.h"

#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include "service/ingest/message.h"
#include "service/server/api.h"
#include "service/server/declared_streams.h"
#include "service/server/grpc_server.h"
#include "service/server/http_server.h"
#include "service/server/notifier.h"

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
  if (!grpc.ok()) return ErrorAt("listen", grpc.status());
  if (settings.http() == "off") return Addresses{*grpc};
  if (settings.http().empty()) {
    return Addresses{
        *grpc, Address{grpc->host, static_cast<uint16_t>(grpc->port == 0 ? 0 : grpc->port + 1)}};
  }
  const auto http = Address::Parse(settings.http());
  if (!http.ok()) return ErrorAt("http", http.status());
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
  return false;
}

// What the options come to, with their defaults.
struct Plan {
  Addresses addresses;
  v1::Limits limits;
  bool secure;
};

absl::StatusOr<Plan> CheckedPlan(const ServerOptions& options) {
  const absl::StatusOr<Addresses> addresses = AddressesOf(options.settings);
  if (!addresses.ok()) return addresses.status();
  const absl::StatusOr<v1::Limits> limits = CompleteLimits(options.limits);
  if (!limits.ok()) return limits.status();
  const absl::StatusOr<bool> secure = IsSecure(options.security, *addresses);
  if (!secure.ok()) return secure.status();
  absl::Status status;
  const v1::SecuritySettings& security = options.security;
  for (const auto& [key, path] : {std::pair("tls_cert", security.tls_cert()),
                                  {"tls_key", security.tls_key()},
                                  {"client_ca", security.client_ca()}}) {
    if (const absl::Status read = path.empty() ? absl::OkStatus() : ReadWholeFile(path).status();
        !read.ok())
      status.Update(ErrorAt(key, read));
  }
  if (const std::string& url = options.settings.page_url(); !url.empty()) {
    if (const absl::Status opened = Endpoint::Open({url}).status(); !opened.ok())
      status.Update(ErrorAt("page_url", opened));
  }
  const Limiter limiter(*limits);
  status.Update(limiter.CheckStreams(options.streams.size()));
  for (const v1::CreateStreamRequest& stream : options.streams)
    status.Update(limiter.CheckStream(stream.stream(), stream.config()));
  if (!status.ok()) return status;
  return Plan{*addresses, *limits, *secure};
}

std::string PageUrl(const v1::ServerSettings& settings, const Plan& plan) {
  const std::optional<Address>& http = plan.addresses.http;
  if (!settings.page_url().empty() || !http || !http->IsLoopback() || http->port == 0)
    return settings.page_url();
  return fmt::format("{}://{}/", plan.secure ? "https" : "http", http->Text());
}

// Also sets `tls`, if the server is to be secure.
absl::StatusOr<std::unique_ptr<Api>> OpenApi(const ServerOptions& options, const Plan& plan,
                                             std::optional<TlsKeys>& tls) {
  const auto directory = DataDirectory(options.settings);
  if (!directory.ok()) return directory.status();
  auto store = Store::Open({*directory, plan.limits.min_free_disk_mib() << 20});
  if (!store.ok()) return store.status();
  spdlog::info("keeping streams in {}", directory->string());

  absl::StatusOr<std::unique_ptr<Access>> access = std::make_unique<Access>();
  if (plan.secure) {
    const auto keys = LoadTlsKeys(options.security, *directory / "keys");
    if (!keys.ok()) return keys.status();
    tls = *keys;
    access = Access::Open(*directory / "keys", keys->trust);
  }
  if (!access.ok()) return access.status();
  auto api = std::make_unique<Api>(*std::move(store), *std::move(access), plan.limits);
  if (absl::Status status = api->registry().Recover(); !status.ok()) return status;
  return api;
}

}  // namespace

Server::Server() = default;
Server::~Server() {
  grpc_.reset();
  http_.reset();
  for (const auto& notifier : notifiers_) notifier->Stop();
}

absl::Status Server::Check(const ServerOptions& options) { return CheckedPlan(options).status(); }

std::string Server::address() const { return grpc_->address().Text(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  const absl::StatusOr<Plan> plan = CheckedPlan(options);
  if (!plan.ok()) return plan.status();
  const int64_t start_time = absl::GetCurrentTimeNanos();
  if (!plan->secure && !plan->addresses.AreLoopback())
    spdlog::warn("--insecure: whoever reaches this server can read and change every stream");
  std::optional<TlsKeys> tls;
  auto api = OpenApi(options, *plan, tls);
  if (!api.ok()) return api.status();
  std::unique_ptr<Server> server(new Server);
  server->api_ = *std::move(api);
  for (const v1::NotifyTarget& target : options.targets) {
    auto notifier =
        Notifier::Start(*server->api_, target, PageUrl(options.settings, *plan), start_time);
    if (!notifier.ok()) return ErrorAt("notify " + target.name(), notifier.status());
    server->notifiers_.push_back(*std::move(notifier));
  }
  // One stream that cannot be as it is declared must not stop the watch on all the others.
  for (const v1::CreateStreamRequest& stream : options.streams) {
    if (const absl::Status status = Declare(*server->api_, stream); !status.ok()) {
      spdlog::error("stream {} is not as the config file declares: {}", Quoted(stream.stream()),
                    std::string(status.message()));
    }
  }

  auto grpc = GrpcServer::Start(*server->api_, plan->addresses.grpc, tls);
  if (!grpc.ok()) return grpc.status();
  server->grpc_ = *std::move(grpc);
  const std::optional<Address>& http_address = plan->addresses.http;
  if (!http_address) return server;
  const auto& names = options.security.http_host();
  auto http = HttpServer::Start({*server->api_, {names.begin(), names.end()}, server->notifiers_},
                                server->api_->limiter(), *http_address, tls);
  if (!http.ok()) return http.status();
  server->http_ = *std::move(http);
  spdlog::info("the live page is at {}://{}", tls ? "https" : "http",
               server->http_->address().Text());
  return server;
}

}  // namespace lockstep
