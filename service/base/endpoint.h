// An HTTP or HTTPS address that Lockstep calls.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace httplib {
class Client;
}

namespace lockstep {

struct EndpointOptions {
  // It may begin with user:password@.
  std::string url;
  // Holds a bearer token.
  std::string token_file;
  // The certificates to trust, in place of the system's.
  std::string ca_file;
  std::chrono::seconds timeout{10};
};

struct EndpointReply {
  int status = 0;
  std::string body;

  bool ok() const { return status / 100 == 2; }
};

// For a value in a query.
std::string UrlEncoded(const std::string& text);
std::string UrlDecoded(const std::string& text);
// The parameters after the ? of a request's target.
std::multimap<std::string, std::string> QueryParameters(const std::string& target);

// It follows no redirect and uses no proxy. A URL may hold a secret, so no error shows more of it
// than the host. Only Interrupt is thread-safe.
class Endpoint {
 public:
  static absl::StatusOr<Endpoint> Open(const EndpointOptions& options);

  const std::string& host() const { return host_; }
  // `path` goes after the URL's own. These fail with UNAVAILABLE if there is no reply.
  absl::StatusOr<EndpointReply> Post(const std::string& path, const std::string& body,
                                     const std::string& type);
  absl::StatusOr<EndpointReply> PostForm(
      const std::string& path, const std::vector<std::pair<std::string, std::string>>& fields);
  void Interrupt();

 private:
  Endpoint() = default;

  std::shared_ptr<httplib::Client> client_;
  std::string host_;
  std::string path_;
  std::string query_;
};

}  // namespace lockstep
