#include "service/server/http/http_routes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <google/protobuf/struct.pb.h>

#include <algorithm>
#include <array>
#include <utility>

#include "service/base/invalid.h"
#include "service/base/json.h"
#include "service/base/quoting.h"
#include "service/net/url.h"
#include "service/server/address.h"
#include "service/server/api.h"
#include "service/server/metrics.h"
#include "service/server/upload.h"
#include "service/server/write_request.h"
#include "web/files.h"

namespace lockstep {
namespace {

constexpr std::string_view kApiPath = "/v1/";
constexpr size_t kUploadThreads = 8;
// A page can send these to another site without that site's leave, so no route takes them.
constexpr auto kFormTypes = std::to_array<std::string_view>(
    {"", "application/x-www-form-urlencoded", "multipart/form-data", "text/plain"});

// As in google/rpc/code.proto.
unsigned HttpStatus(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
      return 409;
    case kResourceExhausted:
      return 429;
    case kUnavailable:
      return 503;
    default:
      return 500;
  }
}

HttpRoutes::Handler Always(HttpResponse response) {
  return [response = std::move(response)](const std::string&, const HttpRoutes::Respond& respond) {
    respond(response);
  };
}

// Probes need no token, so they learn nothing but yes or no.
HttpRoutes::Handler Probe(bool well) {
  return Always(well ? HttpResponse{.body = "{}\n"}
                     : HttpError(absl::UnavailableError("not ready")));
}

std::string MediaType(const HttpHead& head) {
  return absl::AsciiStrToLower(head.content_type.substr(0, head.content_type.find(';')));
}

const Method& MethodNamed(const std::string& name) {
  return *LockstepService().FindMethodByName(name);
}

void AnswerJson(Api& api, const Method& method, Caller caller, const std::string& body,
                const HttpRoutes::Respond& respond) {
  Call call{std::move(caller), NewRequest(method), body.size(),
            [&api, respond](const absl::Status& status, const Message* response) {
              if (!status.ok()) return respond(HttpError(status));
              // Writing JSON is too slow for the store's thread.
              const std::shared_ptr<Message> copy(response->New());
              copy->CopyFrom(*response);
              api.side_workers().Post([copy, respond] { respond({.body = ToJson(*copy) + '\n'}); });
            }};
  absl::Status status = api.limiter().CheckMemoryToParse(body.size());
  if (status.ok()) status = FromJson(body.empty() ? "{}" : body, *call.request);
  status.ok() ? api.Answer(method, std::move(call)) : respond(HttpError(status));
}

}  // namespace

HttpResponse HttpError(const absl::Status& error) {
  google::protobuf::Struct json;
  (*json.mutable_fields())["code"].set_string_value(absl::StatusCodeToString(error.code()));
  (*json.mutable_fields())["message"].set_string_value(AsUtf8(std::string(error.message())));
  return {HttpStatus(error.code()), ToJson(json) + '\n'};
}

HttpRoutes::HttpRoutes(Api& api, std::vector<std::string> host_names, MetricSources metric_sources)
    : api_(api),
      host_names_(std::move(host_names)),
      metric_sources_(std::make_shared<MetricSources>(std::move(metric_sources))),
      uploads_(std::make_shared<Workers>(kUploadThreads)),
      scrapes_(std::make_shared<Workers>(1)) {}

// A browser says where a page's request comes from.
absl::Status HttpRoutes::CheckNotFromElsewhere(const HttpHead& head) const {
  const bool own_origin =
      head.origin.empty() || head.origin == "https://" + head.host ||
      (!api_.access().always_needs_token() && head.origin == "http://" + head.host);
  if (own_origin && head.fetch_site != "cross-site" && head.fetch_site != "same-site")
    return absl::OkStatus();
  return absl::PermissionDeniedError("the request comes from a page of another site");
}

// A page can pass for one of ours by having its own domain name resolve to this server, but it
// cannot do so under an IP address or localhost.
absl::Status HttpRoutes::CheckHost(const HttpHead& head) const {
  const Address address = Address::Parse(head.host).value_or(Address{head.host});
  const auto is_named = [&](const std::string& name) {
    return absl::EqualsIgnoreCase(name, address.host);
  };
  if (api_.access().always_needs_token() || address.IsNumeric() || is_named("localhost") ||
      std::ranges::any_of(host_names_, is_named)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      "the server does not answer under that host name (see --http-host)");
}

bool HttpRoutes::IsPublic(const HttpHead& head) {
  return head.method == "GET" && !head.target.starts_with("/metrics");
}

absl::StatusOr<HttpRoutes::Handler> HttpRoutes::Route(const HttpHead& head) const {
  if (absl::Status status = CheckHost(head); !status.ok()) return status;
  const std::string path = head.target.substr(0, head.target.find('?'));
  const bool get = head.method == "GET";
  // The page holds no data, and a link from anywhere may lead to it.
  if (get && path == "/") return Always({200, web::LivePage(), "text/html; charset=utf-8"});
  if (absl::Status status = CheckNotFromElsewhere(head); !status.ok()) return status;
  if (get && path == "/live.js")
    return Always({200, web::LiveScript(), "text/javascript; charset=utf-8"});
  if (get && path == "/healthz") return Probe(true);
  if (get && path == "/readyz")
    return Probe(!api_.registry().recovering() && api_.store().CheckWritable().ok());
  if (get && path == "/metrics") return Metrics(head);
  if (path == "/v1/rows") return Rows(head);
  if (path == kRemoteWritePath) return RemoteWrite(head);
  return ApiCall(head, path.starts_with(kApiPath) ? path.substr(kApiPath.size()) : "");
}

absl::StatusOr<HttpRoutes::Handler> HttpRoutes::Metrics(const HttpHead& head) const {
  const absl::StatusOr<Caller> caller =
      api_.access().Admit({head.authorization, head.ends}, MethodNamed("ListStreams"));
  if (!caller.ok()) return caller.status();
  return [this, caller = *caller](const std::string&, const Respond& respond) {
    scrapes_->Post([this, caller, respond] {
      respond({200, MetricsText(api_, *caller, *metric_sources_),
               "text/plain; version=0.0.4; charset=utf-8"});
    });
  };
}

absl::StatusOr<HttpRoutes::Handler> HttpRoutes::Rows(const HttpHead& head) const {
  const absl::StatusOr<Caller> caller =
      api_.access().Admit({head.authorization, head.ends}, MethodNamed("Push"));
  if (!caller.ok()) return caller.status();
  const bool like_a_form = std::ranges::count(kFormTypes, MediaType(head)) > 0;
  if (head.method != "PUT" && (head.method != "POST" || like_a_form)) {
    return Invalid(
        "rows are a PUT, as from `curl -T FILE`, or a POST with a type such as `Content-Type: "
        "text/csv`");
  }
  return [this, caller = *caller, target = head.target](std::string body, const Respond& respond) {
    uploads_->Post([this, caller, target, body = std::move(body), respond]() mutable {
      const absl::StatusOr<v1::RowsTaken> taken =
          Upload(api_, caller, QueryParameters(target), std::move(body));
      respond(taken.ok() ? HttpResponse{.body = ToJson(*taken) + '\n'} : HttpError(taken.status()));
    });
  };
}

absl::StatusOr<HttpRoutes::Handler> HttpRoutes::RemoteWrite(const HttpHead& head) const {
  const absl::StatusOr<Caller> caller =
      api_.access().Admit({head.authorization, head.ends}, MethodNamed("Push"));
  if (!caller.ok()) return caller.status();
  if (head.method != "POST") return Invalid("remote write is a POST");
  // A sender of version 2 may try version 1 after this answer.
  if (MediaType(head) != "application/x-protobuf" || head.content_type.contains("write.v2")) {
    HttpResponse refusal = HttpError(
        Invalid("only remote write 1.0 is taken, with `Content-Type: application/x-protobuf`"));
    refusal.status = 415;
    return Always(refusal);
  }
  return [this, caller = *caller, target = head.target](std::string body, const Respond& respond) {
    uploads_->Post([this, caller, target, body = std::move(body), respond] {
      const absl::Status status = AnswerRemoteWrite(api_, caller, QueryParameters(target), body);
      respond(status.ok() ? HttpResponse{.status = 204} : HttpError(status));
    });
  };
}

absl::StatusOr<HttpRoutes::Handler> HttpRoutes::ApiCall(const HttpHead& head,
                                                        const std::string& name) const {
  const Method* method = LockstepService().FindMethodByName(name);
  if (method == nullptr || !IsUnary(*method)) {
    return absl::NotFoundError(
        "there is no such route; calls are POST /v1/NAME, such as /v1/ListStreams");
  }
  absl::StatusOr<Caller> caller = api_.access().Admit({head.authorization, head.ends}, *method);
  if (!caller.ok()) return caller.status();
  if (head.method != "POST" || MediaType(head) != "application/json") {
    return Invalid("a call is a POST with `Content-Type: application/json`");
  }
  return
      [&api = api_, method, caller = *std::move(caller)](std::string body, const Respond& respond) {
        api.side_workers().Post([&api, method, caller, body = std::move(body), respond] {
          AnswerJson(api, *method, caller, body, respond);
        });
      };
}

}  // namespace lockstep
