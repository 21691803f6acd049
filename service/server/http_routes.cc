#include "service/server/http_routes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <google/protobuf/struct.pb.h>

#include <algorithm>
#include <utility>

#include "service/ingest/json.h"
#include "service/monitor/refusal.h"
#include "service/server/address.h"
#include "service/server/api.h"

namespace lockstep {
namespace {

constexpr std::string_view kApiPath = "/v1/";
// From JSON to a message, as for a list of empty ticks.
constexpr size_t kLargestGrowth = 32;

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

// Probes need no token, so they learn nothing but yes or no.
HttpRoutes::Handler Probe(bool well) {
  return [well](const std::string&, const HttpRoutes::Respond& respond) {
    respond(well ? HttpResponse{.body = "{}\n"} : HttpError(absl::UnavailableError("not ready")));
  };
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
  absl::Status status;
  if (body.size() > kSmallRequestBytes)
    status = api.limiter().CheckMemory(body.size() * kLargestGrowth);
  if (status.ok()) status = FromJson(body.empty() ? "{}" : body, *call.request);
  status.ok() ? api.Answer(method, std::move(call)) : respond(HttpError(status));
}

}  // namespace

HttpResponse HttpError(const absl::Status& error) {
  google::protobuf::Struct json;
  (*json.mutable_fields())["code"].set_string_value(absl::StatusCodeToString(error.code()));
  (*json.mutable_fields())["message"].set_string_value(std::string(error.message()));
  return {HttpStatus(error.code()), ToJson(json) + '\n'};
}

// A browser says where a page's request comes from. A page can also pass for one of ours by having
// its own domain name resolve to this server, but it cannot do so under an IP address or localhost.
absl::Status HttpRoutes::CheckNotFromElsewhere(const HttpHead& head) const {
  const bool tokens = api_.access().needs_tokens();
  const bool own_origin = head.origin.empty() || head.origin == "https://" + head.host ||
                          (!tokens && head.origin == "http://" + head.host);
  if (!own_origin || head.fetch_site == "cross-site" || head.fetch_site == "same-site") {
    return absl::PermissionDeniedError("the request comes from a page of another site");
  }
  const Address address = Address::Parse(head.host).value_or(Address{head.host});
  const auto is_named = [&](const std::string& name) {
    return absl::EqualsIgnoreCase(name, address.host);
  };
  if (tokens || address.IsNumeric() || is_named("localhost") ||
      std::ranges::any_of(host_names_, is_named)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      "the server does not answer under that host name (see --http-host)");
}

absl::StatusOr<HttpRoutes::Handler> HttpRoutes::Route(const HttpHead& head) const {
  if (absl::Status status = CheckNotFromElsewhere(head); !status.ok()) return status;
  const std::string path = head.target.substr(0, head.target.find('?'));
  if (head.method == "GET" && path == "/healthz") return Probe(true);
  if (head.method == "GET" && path == "/readyz") {
    return Probe(!api_.registry().recovering() && api_.store().CheckWritable().ok());
  }
  const Method* method = path.starts_with(kApiPath)
                             ? LockstepService().FindMethodByName(path.substr(kApiPath.size()))
                             : nullptr;
  if (method == nullptr || !IsUnary(*method)) {
    return absl::NotFoundError(
        "there is no such route; calls are POST /v1/NAME, such as /v1/ListStreams");
  }
  absl::StatusOr<Caller> caller = api_.access().Admit(head.authorization, *method);
  if (!caller.ok()) return caller.status();
  // No page can send this type to another site without that site's leave.
  const std::string type =
      absl::AsciiStrToLower(head.content_type.substr(0, head.content_type.find(';')));
  if (head.method != "POST" || type != "application/json") {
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
