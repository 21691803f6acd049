#include "service/base/endpoint.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <httplib.h>

#include <format>
#include <regex>

#include "service/base/file.h"
#include "service/base/message.h"

namespace lockstep {

std::string UrlEncoded(const std::string& text) {
  return httplib::detail::encode_query_param(text);
}

std::string UrlDecoded(const std::string& text) { return httplib::detail::decode_url(text, false); }

std::multimap<std::string, std::string> QueryParameters(const std::string& target) {
  httplib::Params parameters;
  if (const size_t mark = target.find('?'); mark != std::string::npos)
    httplib::detail::parse_query_text(target.substr(mark + 1), parameters);
  return parameters;
}

absl::StatusOr<Endpoint> Endpoint::Open(const EndpointOptions& options) {
  constexpr size_t kMaxUrlBytes = 4096;
  const std::regex form(
      R"((https?://)(?:([^:@/]*):([^/]*)@)?((?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?)(/[^?#\s]*)?(\?[^#\s]*)?)");
  std::smatch parts;
  if (options.url.size() > kMaxUrlBytes || !std::regex_match(options.url, parts, form)) {
    return Invalid("expected a URL such as http://localhost:9090");
  }
  Endpoint endpoint;
  endpoint.host_ = parts[4];
  endpoint.path_ = parts[5];
  endpoint.query_ = parts[6];
  endpoint.client_ = std::make_shared<httplib::Client>(parts.str(1) + endpoint.host_);
  httplib::Client& client = *endpoint.client_;
  client.set_url_encode(false);
  client.set_connection_timeout(std::chrono::seconds(5));
  client.set_read_timeout(options.timeout);
  client.set_write_timeout(options.timeout);
  if (parts[2].matched) {
    client.set_basic_auth(httplib::detail::decode_url(parts[2], false),
                          httplib::detail::decode_url(parts[3], false));
  }
  if (!options.token_file.empty()) {
    const absl::StatusOr<std::string> token = ReadWholeFile(options.token_file);
    if (!token.ok()) return token.status();
    client.set_bearer_token_auth(std::string(absl::StripAsciiWhitespace(*token)));
  }
  if (!options.ca_file.empty()) {
    if (absl::Status status = ReadWholeFile(options.ca_file).status(); !status.ok()) return status;
    client.set_ca_cert_path(options.ca_file);
  }
  return endpoint;
}

absl::StatusOr<EndpointReply> Endpoint::Post(const std::string& path, const std::string& body,
                                             const std::string& type) {
  const std::string whole =
      path.empty() ? path_ : std::string(absl::StripSuffix(path_, "/")) + path;
  httplib::Result result = client_->Post((whole.empty() ? "/" : whole) + query_, body, type);
  if (result) return EndpointReply{result->status, std::move(result->body)};
  return absl::UnavailableError(
      std::format("no answer from {} ({} error)", host_, httplib::to_string(result.error())));
}

absl::StatusOr<EndpointReply> Endpoint::PostForm(
    const std::string& path, const std::vector<std::pair<std::string, std::string>>& fields) {
  return Post(path, httplib::detail::params_to_query_str({fields.begin(), fields.end()}),
              "application/x-www-form-urlencoded");
}

void Endpoint::Interrupt() { client_->stop(); }

}  // namespace lockstep
