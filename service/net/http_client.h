// Calls one HTTP or HTTPS address.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace lockstep {

struct HttpClientOptions {
  // It may begin with user:password@.
  std::string url;
  // Holds a bearer token. It is read for each call, since tokens are rotated.
  std::string token_file;
  // The certificates to trust, in place of the system's.
  std::string ca_file;
  // A call fails once no byte has moved for this long.
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
  size_t max_reply_bytes = size_t{1} << 30;
  // Each as "Name: value".
  std::vector<std::string> headers;
};

// Empty if no file is named.
absl::StatusOr<std::string> ReadToken(const std::string& token_file);

struct HttpReply {
  int status = 0;
  std::string body;

  bool ok() const { return status / 100 == 2; }
};

// It follows no redirect and uses no proxy. A URL may hold a secret, so no error shows more of it
// than the host. Only Interrupt is thread-safe.
class HttpClient {
 public:
  // Checks the options, and makes no call.
  static absl::StatusOr<HttpClient> Open(const HttpClientOptions& options);
  HttpClient(HttpClient&&) noexcept;
  ~HttpClient();

  const std::string& host() const;

  // `path` goes after the URL's own. These fail with UNAVAILABLE if there is no reply.
  absl::StatusOr<HttpReply> Post(const std::string& path, const std::string& body,
                                 const std::string& type);
  absl::StatusOr<HttpReply> PostForm(const std::string& path,
                                     const std::map<std::string, std::string>& fields);
  // Makes the call in hand fail at once, and all later ones.
  void Interrupt();

 private:
  struct Parts;

  explicit HttpClient(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace lockstep
