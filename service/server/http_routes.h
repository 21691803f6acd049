// What the server answers over HTTP, and to whom.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

namespace lockstep {

class Api;

// A request before its body. A header that is absent is empty.
struct HttpHead {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string content_type;
  std::string authorization;
};

// The body is JSON.
struct HttpResponse {
  unsigned status = 200;
  std::string body;
};

HttpResponse HttpError(const absl::Status& error);

class HttpRoutes {
 public:
  using Respond = std::function<void(HttpResponse)>;
  // Returns at once, and responds on any thread.
  using Handler = std::function<void(std::string body, Respond)>;

  // `host_names` are those besides localhost that a server without tokens answers under.
  HttpRoutes(Api& api, std::vector<std::string> host_names)
      : api_(api), host_names_(std::move(host_names)) {}

  // A request is refused here, so the body of one that may not be made is never read.
  absl::StatusOr<Handler> Route(const HttpHead& head) const;

 private:
  absl::Status CheckNotFromElsewhere(const HttpHead& head) const;

  Api& api_;
  std::vector<std::string> host_names_;
};

}  // namespace lockstep
