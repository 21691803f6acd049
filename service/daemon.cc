#include "service/daemon.h"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <format>
#include <optional>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"

#include "service/base/new_file.h"
#include "service/base/time.h"
#include "service/cluster/cluster.h"
#include "service/options/settings.h"
#include "service/server/api.h"
#include "service/server/declared_streams.h"
#include "service/server/grpc/grpc_server.h"
#include "service/server/http/http_server.h"
#include "service/server/source_thread.h"
#include "service/sources/source.h"
#include "service/store/disk/disk_store.h"
#include "service/targets.h"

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

std::string PageUrl(const v1::ServerSettings& settings, const Addresses& addresses, bool secure) {
  const std::optional<Address>& http = addresses.http;
  if (!settings.page_url().empty() || !http || !http->IsLoopback() || http->port == 0)
    return settings.page_url();
  return std::format("{}://{}/", secure ? "https" : "http", http->Text());
}

// What a reload cannot change.
std::string FixedPart(ServerOptions options) {
  options.settings.clear_page_url();
  return options.settings.DebugString() + options.security.DebugString() +
         options.limits.DebugString() + options.cluster.DebugString();
}

// Side by side.
void StopAll(std::vector<std::jthread>& threads) {
  for (std::jthread& thread : threads) thread.request_stop();
  threads.clear();
}

absl::Status CheckCluster(const v1::ClusterSettings& cluster) {
  if (!cluster.nats().empty()) return Cluster::Check(cluster);
  const std::vector<std::string> given = GivenFields(cluster);
  return given.empty() ? absl::OkStatus() : Invalid("{} needs --nats", FlagName(given.front()));
}

}  // namespace

// What the options come to, with their defaults.
struct Server::Plan {
  Addresses addresses;
  v1::Limits limits;
  bool secure;

  // Once the Api is open.
  std::filesystem::path directory;
  std::optional<TlsKeys> tls;
};

absl::StatusOr<Server::Plan> Server::CheckedPlan(const ServerOptions& options) {
  const absl::StatusOr<Addresses> addresses = AddressesOf(options.settings);
  if (!addresses.ok()) return addresses.status();
  const absl::StatusOr<v1::Limits> limits = CompleteLimits(options.limits);
  if (!limits.ok()) return limits.status();
  const absl::StatusOr<bool> secure = IsSecure(options.security, *addresses);
  if (!secure.ok()) return secure.status();
  absl::Status status = CheckCluster(options.cluster);
  const v1::SecuritySettings& security = options.security;
  for (const auto& [key, path] : {std::pair("tls_cert", security.tls_cert()),
                                  {"tls_key", security.tls_key()},
                                  {"client_ca", security.client_ca()}}) {
    if (const absl::Status read = path.empty() ? absl::OkStatus() : ReadWholeFile(path).status();
        !read.ok())
      status.Update(ErrorAt(key, read));
  }
  if (const std::string& url = options.settings.page_url(); !url.empty()) {
    if (const absl::Status opened = HttpClient::Open({url}).status(); !opened.ok())
      status.Update(ErrorAt("page_url", opened));
  }
  const Limiter limiter(*limits);
  status.Update(limiter.CheckStreams(options.streams.size()));
  for (const Declaration& declared : options.streams)
    status.Update(limiter.CheckStream(declared.name(), declared.stream.config()));
  if (!status.ok()) return status;
  return Plan{*addresses, *limits, *secure};
}

Server::Server() = default;
Server::~Server() {
  if (cluster_) cluster_->BeginToLeave();
  StopAll(sources_);
  grpc_.reset();
  http_.reset();
  if (cluster_) cluster_->Leave();
  targets_.reset();
}

absl::Status Server::Check(const ServerOptions& options) { return CheckedPlan(options).status(); }

std::string Server::address() const { return grpc_->address().Text(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  absl::StatusOr<Plan> plan = CheckedPlan(options);
  if (!plan.ok()) return plan.status();
  if (!plan->secure && !plan->addresses.AreLoopback())
    spdlog::warn("--insecure: whoever reaches this server can read and change every stream");
  std::unique_ptr<Server> server(new Server);
  server->started_with_ = options;
  Plan& own = *(server->plan_ = std::make_unique<Plan>(*std::move(plan)));
  absl::Status status = server->OpenApi(options, own);
  if (!status.ok()) return status;
  server->targets_ =
      std::make_unique<Targets>(*server->api_, server->cluster_.get(), own.directory);
  status = server->targets_->Replace(options.targets,
                                     PageUrl(options.settings, own.addresses, own.secure));
  if (status.ok())
    status = server->cluster_ ? server->cluster_->Join(*server->api_)
                              : server->api_->registry().Recover();
  if (status.ok()) status = server->FindIdentity(options);
  if (!status.ok()) return status;
  server->DeclareStreams(options);
  if (status = server->Listen(options, own); !status.ok()) return status;
  return server;
}

absl::Status Server::OpenApi(const ServerOptions& options, Plan& plan) {
  const auto directory = DataDirectory(options.settings);
  if (!directory.ok()) return directory.status();
  plan.directory = *directory;
  absl::StatusOr<std::unique_ptr<Store>> store;
  if (options.cluster.nats().empty()) {
    store = DiskStore::Open({plan.directory, plan.limits.min_free_disk_mib() << 20});
    if (!store.ok()) return store.status();
    spdlog::info("keeping streams in {}", plan.directory.string());
  } else {
    absl::StatusOr<std::unique_ptr<Cluster>> cluster =
        Cluster::Connect(options.cluster, plan.directory);
    if (!cluster.ok()) return cluster.status();
    cluster_ = *std::move(cluster);
    store = cluster_->TakeStore();
  }

  absl::StatusOr<std::unique_ptr<Access>> access = OpenAccess(options, plan);
  if (!access.ok()) return access.status();
  api_ = std::make_unique<Api>(*std::move(store), *std::move(access), plan.limits);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Access>> Server::OpenAccess(const ServerOptions& options,
                                                           Plan& plan) {
  if (options.security.insecure()) return std::make_unique<Access>();
  const std::filesystem::path folder = plan.directory / kKeysFolder;
  if (!plan.secure) {
    absl::StatusOr<TokenStore> tokens = cluster_ ? cluster_->OpenTokens() : TokenFile(folder);
    return tokens.ok() ? Access::OpenLocal(*std::move(tokens)) : tokens.status();
  }
  absl::StatusOr<std::unique_ptr<Access>> access;
  const auto open_keys = [&] {
    const auto keys = LoadTlsKeys(options.security, folder);
    if (!keys.ok()) return keys.status();
    plan.tls = *keys;
    access = Access::Open(folder, keys->trust);
    return access.status();
  };
  const absl::Status status = cluster_ ? cluster_->OpenKeys(open_keys) : open_keys();
  return status.ok() ? std::move(access) : status;
}

absl::Status Server::FindIdentity(const ServerOptions& options) {
  const auto is_mqtt = [](const Declaration& one) { return !one.mqtt.url.empty(); };
  if (cluster_) identity_ = cluster_->identity();
  if (!identity_.empty() || std::ranges::none_of(options.streams, is_mqtt)) return absl::OkStatus();
  const std::filesystem::path path = plan_->directory / "identity";
  if (!std::filesystem::exists(path)) {
    if (absl::Status status = WriteWholeFile(path, NewSecret()); !status.ok()) return status;
  }
  const absl::StatusOr<std::string> stored = ReadWholeFile(path);
  identity_ = stored.value_or("");
  return stored.status();
}

// Each source resumes where it was, so all are simply started again.
void Server::DeclareStreams(const ServerOptions& options) {
  StopAll(sources_);
  std::vector<Declarations::Shared> declarations;
  for (Declaration declared : options.streams) {
    NameMqttClient(identity_, declared);
    declarations.push_back(std::make_shared<Declaration>(std::move(declared)));
  }
  api_->declarations().Replace(declarations);
  for (const Declarations::Shared& declared : declarations) {
    Declare(*api_, *declared);
    if (SourceKind(*declared).empty()) continue;
    // It may have been there for remote write.
    api_->sources().Remove(declared->name());
    sources_.push_back(StartSource(*api_, declared));
  }
}

absl::Status Server::Reload(const ServerOptions& options) {
  absl::Status status = Check(options);
  for (const Declaration& declared : options.streams) status.Update(CheckDeclared(*api_, declared));
  if (status.ok()) status = FindIdentity(options);
  if (status.ok())
    status = targets_->Replace(options.targets,
                               PageUrl(options.settings, plan_->addresses, plan_->secure));
  if (!status.ok()) return status;
  DeclareStreams(options);
  if (FixedPart(options) != FixedPart(started_with_))
    spdlog::warn("keys other than streams, notify and page_url take effect at the next start");
  return absl::OkStatus();
}

absl::Status Server::Listen(const ServerOptions& options, const Plan& plan) {
  const GrpcServer::Starter start =
      cluster_ ? cluster_->Starter() : std::bind_front(StartCall, std::ref(*api_));
  auto grpc = GrpcServer::Start(*api_, {plan.addresses.grpc, plan.tls, start, !plan.secure});
  if (!grpc.ok()) return grpc.status();
  grpc_ = *std::move(grpc);
  const std::optional<Address>& http_address = plan.addresses.http;
  if (!http_address) return absl::OkStatus();
  MetricSources sources{std::bind_front(&Targets::notifiers, targets_.get())};
  if (cluster_) sources.cluster_metrics = std::bind_front(&Cluster::Metrics, cluster_.get());
  const auto& names = options.security.http_host();
  auto http = HttpServer::Start({*api_, {names.begin(), names.end()}, std::move(sources)},
                                api_->limiter(), *http_address, plan.tls);
  if (!http.ok()) return http.status();
  http_ = *std::move(http);
  spdlog::info("the live page is at {}://{}", plan.tls ? "https" : "http", http_->address().Text());
  return absl::OkStatus();
}

}  // namespace lockstep
