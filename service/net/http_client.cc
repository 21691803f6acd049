#include "service/net/http_client.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>

#include <atomic>
#include <format>
#include <regex>
#include <utility>

#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/net/libcurl.h"
#include "service/net/url.h"

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMaxUrlBytes = 4096;
constexpr std::chrono::milliseconds kConnectTimeout{5000};
constexpr std::chrono::milliseconds kCheckEvery{100};

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// What libcurl's callbacks fill in during one call.
struct Transfer {
  static size_t OnData(char* data, size_t /*one*/, size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    if (transfer.body.size() + size > transfer.max_body_bytes) return 0;
    transfer.body.append(data, size);
    return size;
  }

  static int OnProgress(void* self, curl_off_t /*to_receive*/, curl_off_t received,
                        curl_off_t /*to_send*/, curl_off_t sent) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    if (std::exchange(transfer.bytes_moved, received + sent) != received + sent)
      transfer.last_moved = Clock::now();
    return 0;
  }

  size_t max_body_bytes;
  std::string body;
  curl_off_t bytes_moved = 0;
  Clock::time_point last_moved = Clock::now();
};

// Empty without a token.
absl::StatusOr<std::string> Bearer(const std::string& token_file) {
  absl::StatusOr<std::string> token = ReadToken(token_file);
  if (!token.ok() || token->empty()) return token;
  return "Bearer " + *token;
}

bool Parses(const Libcurl& curl, const std::string& url) {
  const Owned<CURLU> parsed(curl.url(), curl.url_cleanup);
  return curl.url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
}

}  // namespace

struct HttpClient::Parts {
  void Configure(CURL* call, Transfer& transfer) const;
  CURLcode Run(CURL* call, const Transfer& transfer) const;

  const Libcurl& curl;
  HttpClientOptions options;
  std::string scheme;
  std::string host;
  std::string path;
  std::string query;
  std::string basic_login;
  // Only through this can another thread end a wait.
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi{curl.multi_init(), curl.multi_cleanup};
  std::atomic<bool> interrupted = false;
};

void HttpClient::Parts::Configure(CURL* call, Transfer& transfer) const {
  curl.easy_setopt(call, CURLOPT_PROTOCOLS_STR, "http,https");
  curl.easy_setopt(call, CURLOPT_FOLLOWLOCATION, 0L);
  curl.easy_setopt(call, CURLOPT_PROXY, "");
  curl.easy_setopt(call, CURLOPT_PATH_AS_IS, 1L);
  curl.easy_setopt(call, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  // libcurl would send a request again if a connection that it had kept turned out to be closed.
  curl.easy_setopt(call, CURLOPT_FORBID_REUSE, 1L);
  curl.easy_setopt(call, CURLOPT_NOSIGNAL, 1L);
  curl.easy_setopt(call, CURLOPT_USERAGENT, "lockstep");
  curl.easy_setopt(call, CURLOPT_CONNECTTIMEOUT_MS, long{kConnectTimeout.count()});
  if (!options.ca_file.empty()) {
    curl.easy_setopt(call, CURLOPT_CAINFO, options.ca_file.c_str());
    curl.easy_setopt(call, CURLOPT_CAPATH, nullptr);
  }
  curl.easy_setopt(call, CURLOPT_WRITEFUNCTION, &Transfer::OnData);
  curl.easy_setopt(call, CURLOPT_WRITEDATA, &transfer);
  curl.easy_setopt(call, CURLOPT_XFERINFOFUNCTION, &Transfer::OnProgress);
  curl.easy_setopt(call, CURLOPT_XFERINFODATA, &transfer);
  curl.easy_setopt(call, CURLOPT_NOPROGRESS, 0L);
}

CURLcode HttpClient::Parts::Run(CURL* call, const Transfer& transfer) const {
  curl.multi_add_handle(multi.get(), call);
  const absl::Cleanup remove = [&] { curl.multi_remove_handle(multi.get(), call); };
  for (int count = 0; !interrupted;) {
    if (curl.multi_perform(multi.get(), &count) != CURLM_OK) return CURLE_FAILED_INIT;
    if (const CURLMsg* done = curl.multi_info_read(multi.get(), &count)) {
      return done->data.result == CURLE_WRITE_ERROR ? CURLE_FILESIZE_EXCEEDED : done->data.result;
    }
    if (Clock::now() - transfer.last_moved > options.timeout) return CURLE_OPERATION_TIMEDOUT;
    curl.multi_poll(multi.get(), nullptr, 0, kCheckEvery.count(), nullptr);
  }
  return CURLE_ABORTED_BY_CALLBACK;
}

absl::StatusOr<std::string> ReadToken(const std::string& token_file) {
  if (token_file.empty()) return "";
  absl::StatusOr<std::string> token = ReadWholeFile(token_file);
  if (!token.ok()) return token;
  absl::StripAsciiWhitespace(&*token);
  if (Printable(*token) != *token) return Invalid("{} holds more than a token", token_file);
  return token;
}

absl::StatusOr<HttpClient> HttpClient::Open(const HttpClientOptions& options) {
  const absl::StatusOr<const Libcurl*> curl = Libcurl::Load();
  if (!curl.ok()) return curl.status();
  // libcurl alone would also take other schemes, and guess at a missing one.
  const std::regex form(
      R"((https?://)(?:([^:@/]*):([^/]*)@)?((?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?)(/[^?#\s]*)?(\?[^#\s]*)?)");
  std::smatch url;
  if (options.url.size() > kMaxUrlBytes || !std::regex_match(options.url, url, form) ||
      !Parses(**curl, url.str(1) + url.str(4))) {
    return Invalid("expected a URL such as http://localhost:9090");
  }
  for (const std::string& header : options.headers) {
    if (header.size() > kMaxUrlBytes ||
        !std::regex_match(header, std::regex(R"([\w-]+: *[!-~][ -~]*)")))
      return Invalid("expected a header such as \"X-Scope-OrgID: team\"");
  }
  auto parts = std::make_unique<Parts>(**curl, options, url[1], url[4], url[5], url[6]);
  if (absl::Status status = Bearer(options.token_file).status(); !status.ok()) return status;
  if (url[2].matched) {
    parts->basic_login =
        "Basic " + absl::Base64Escape(UrlDecoded(url.str(2)) + ":" + UrlDecoded(url.str(3)));
  }
  if (!options.ca_file.empty()) {
    if (absl::Status status = ReadWholeFile(options.ca_file).status(); !status.ok()) return status;
  }
  return HttpClient(std::move(parts));
}

HttpClient::HttpClient(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
HttpClient::HttpClient(HttpClient&&) noexcept = default;
HttpClient::~HttpClient() = default;

const std::string& HttpClient::host() const { return parts_->host; }

absl::StatusOr<HttpReply> HttpClient::Post(const std::string& path, const std::string& body,
                                           const std::string& type) {
  const Parts& parts = *parts_;
  const Libcurl& curl = parts.curl;
  const std::string whole_path =
      path.empty() ? parts.path : std::string(absl::StripSuffix(parts.path, "/")) + path;
  const std::string url = parts.scheme + parts.host + whole_path + parts.query;

  const absl::StatusOr<std::string> authorization =
      parts.basic_login.empty() ? Bearer(parts.options.token_file) : parts.basic_login;
  // The file may be in the middle of being replaced.
  if (!authorization.ok()) return absl::UnavailableError(authorization.status().message());

  // A header with no value is not sent. With Expect, a large body would wait to be asked for.
  Owned<curl_slist> headers(nullptr, curl.slist_free_all);
  for (const std::string& header :
       {"Content-Type: " + type, "Authorization: " + *authorization, std::string("Expect:")})
    headers.reset(curl.slist_append(headers.release(), header.c_str()));

  for (const std::string& header : parts.options.headers)
    headers.reset(curl.slist_append(headers.release(), header.c_str()));

  Transfer transfer{parts.options.max_reply_bytes};
  const Owned<CURL> call(curl.easy_init(), curl.easy_cleanup);
  parts.Configure(call.get(), transfer);
  curl.easy_setopt(call.get(), CURLOPT_URL, url.c_str());
  curl.easy_setopt(call.get(), CURLOPT_HTTPHEADER, headers.get());
  curl.easy_setopt(call.get(), CURLOPT_POSTFIELDS, body.data());
  curl.easy_setopt(call.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  if (const CURLcode result = parts.Run(call.get(), transfer); result != CURLE_OK) {
    return absl::UnavailableError(
        std::format("no answer from {} ({})", parts.host, curl.easy_strerror(result)));
  }
  long status = 0;
  curl.easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &status);
  return HttpReply{static_cast<int>(status), std::move(transfer.body)};
}

absl::StatusOr<HttpReply> HttpClient::PostForm(const std::string& path,
                                               const std::map<std::string, std::string>& fields) {
  std::string body;
  for (const auto& [name, value] : fields)
    body += std::format("{}{}={}", body.empty() ? "" : "&", UrlEncoded(name), UrlEncoded(value));
  return Post(path, body, "application/x-www-form-urlencoded");
}

void HttpClient::Interrupt() {
  parts_->interrupted = true;
  parts_->curl.multi_wakeup(parts_->multi.get());
}

}  // namespace lockstep
