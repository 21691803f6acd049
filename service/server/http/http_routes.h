// What the server answers over HTTP, and to whom.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "service/server/auth/local_user.h"

namespace lockstep {

class Api;
struct MetricSources;
class Workers;

inline constexpr char kRemoteWritePath[] = "/api/v1/write";

// A request before its body. A header that is absent is empty.
struct HttpHead {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string content_type;
  std::string authorization;
  Endpoints ends;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string type = "application/json";
};

HttpResponse HttpError(const absl::Status& error);

class HttpRoutes {
 public:
  using Respond = std::function<void(HttpResponse)>;
  // Returns at once, and responds on any thread.
  using Handler = std::function<void(std::string body, Respond)>;

  // `host_names` are those besides localhost that a server without TLS answers under.
  HttpRoutes(Api& api, std::vector<std::string> host_names, MetricSources metric_sources);

  // Whether it is for the page or a probe, which anyone may ask for.
  static bool IsPublic(const HttpHead& head);
  // A request is refused here, so the body of one that may not be made is never read.
  absl::StatusOr<Handler> Route(const HttpHead& head) const;

 private:
  absl::Status CheckHost(const HttpHead& head) const;
  absl::Status CheckNotFromElsewhere(const HttpHead& head) const;
  absl::StatusOr<Handler> Metrics(const HttpHead& head) const;
  absl::StatusOr<Handler> Rows(const HttpHead& head) const;
  absl::StatusOr<Handler> RemoteWrite(const HttpHead& head) const;
  absl::StatusOr<Handler> ApiCall(const HttpHead& head, const std::string& name) const;

  Api& api_;
  std::vector<std::string> host_names_;
  std::shared_ptr<const MetricSources> metric_sources_;
  // These wait for streams, so each has threads of its own.
  std::shared_ptr<Workers> uploads_;
  std::shared_ptr<Workers> scrapes_;
};

}  // namespace lockstep
