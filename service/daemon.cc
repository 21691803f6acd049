#include "service/daemon.h"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <format>
#include <optional>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/cluster/cluster.h"
#include "service/notify/notification.h"
#include "service/notify/notifier.h"
#include "service/options/settings.h"
#include "service/server/api.h"
#include "service/server/declared_streams.h"
#include "service/server/grpc/grpc_server.h"
#include "service/server/http/http_server.h"
#include "service/store/disk/disk_store.h"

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
  Time start_time = Now();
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
  for (const v1::CreateStreamRequest& stream : options.streams)
    status.Update(limiter.CheckStream(stream.stream(), stream.config()));
  if (!status.ok()) return status;
  return Plan{*addresses, *limits, *secure};
}

Server::Server() = default;
Server::~Server() {
  if (cluster_) cluster_->BeginToLeave();
  grpc_.reset();
  http_.reset();
  if (cluster_) cluster_->Leave();
  for (const auto& notifier : notifiers_) notifier->Stop();
}

absl::Status Server::Check(const ServerOptions& options) { return CheckedPlan(options).status(); }

std::string Server::address() const { return grpc_->address().Text(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  absl::StatusOr<Plan> plan = CheckedPlan(options);
  if (!plan.ok()) return plan.status();
  if (!plan->secure && !plan->addresses.AreLoopback())
    spdlog::warn("--insecure: whoever reaches this server can read and change every stream");
  std::unique_ptr<Server> server(new Server);
  absl::Status status = server->OpenApi(options, *plan);
  if (status.ok()) status = server->StartNotifiers(options, *plan);
  if (status.ok())
    status = server->cluster_ ? server->cluster_->Join(*server->api_)
                              : server->api_->registry().Recover();
  if (!status.ok()) return status;
  // One stream that cannot be as it is declared must not stop the watch on all the others.
  for (const v1::CreateStreamRequest& stream : options.streams) {
    if (const absl::Status declared = Declare(*server->api_, stream); !declared.ok()) {
      spdlog::error("stream {} is not as the config file declares: {}", Quoted(stream.stream()),
                    std::string(declared.message()));
    }
  }
  if (status = server->Listen(options, *plan); !status.ok()) return status;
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

absl::Status Server::StartNotifiers(const ServerOptions& options, const Plan& plan) {
  const auto start = [&](const v1::NotifyTarget& target,
                         absl::StatusOr<std::unique_ptr<Recipient>> recipient) {
    auto bookmarks = !recipient.ok() ? recipient.status()
                     : cluster_ ? cluster_->OpenBookmarks(target.name(), plan.start_time)
                                : OpenBookmarkFile(plan.directory, target.name(), plan.start_time);
    if (!bookmarks.ok()) return ErrorAt("notify " + target.name(), bookmarks.status());
    notifiers_.push_back(Notifier::Start(api_->registry(), api_->store(), target,
                                         *std::move(recipient), *std::move(bookmarks),
                                         PageUrl(options.settings, plan.addresses, plan.secure)));
    return absl::OkStatus();
  };
  for (const v1::NotifyTarget& target : options.targets) {
    if (absl::Status status = start(target, OpenHttpRecipient(target)); !status.ok()) return status;
  }
  if (!cluster_) return absl::OkStatus();
  v1::NotifyTarget subjects;
  // The config file allows no capitals, so the name is free.
  subjects.set_name("NATS");
  return start(subjects, cluster_->AlarmSubjects());
}

absl::Status Server::Listen(const ServerOptions& options, const Plan& plan) {
  const GrpcServer::Starter start =
      cluster_ ? cluster_->Starter() : std::bind_front(StartCall, std::ref(*api_));
  auto grpc = GrpcServer::Start(*api_, {plan.addresses.grpc, plan.tls, start, !plan.secure});
  if (!grpc.ok()) return grpc.status();
  grpc_ = *std::move(grpc);
  const std::optional<Address>& http_address = plan.addresses.http;
  if (!http_address) return absl::OkStatus();
  MetricSources sources{notifiers_};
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
