#include "service/net/http_client.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <cstdlib>
#include <format>
#include <future>
#include <sstream>
#include <string>

#include "service/base/time.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace lockstep {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using enum absl::StatusCode;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr char kBody[] = "{the body}";
constexpr char kHello[] = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";

// Listens on loopback, and does only what the test tells it to.
class MockServer {
 public:
  explicit MockServer(const char* host = "127.0.0.1")
      : acceptor_(context_, {asio::ip::make_address(host), 0}) {}

  std::string Host() const { return (std::ostringstream() << acceptor_.local_endpoint()).str(); }

  // Waits for a request that ends in kBody, and returns it.
  std::string Answer(const std::string& reply) {
    std::string request;
    acceptor_.accept(socket_);
    asio::read_until(socket_, asio::dynamic_buffer(request), kBody);
    asio::write(socket_, asio::buffer(reply));
    return request;
  }

 private:
  asio::io_context context_;
  tcp::acceptor acceptor_;
  tcp::socket socket_{context_};
};

std::future<absl::StatusOr<HttpReply>> StartPost(HttpClient& client, const std::string& path = "") {
  return std::async(std::launch::async, &HttpClient::Post, &client, path, kBody, "text/plain");
}

TEST(HttpClient, TakesIpv6AddressesAndOnlyHttp) {
  EXPECT_EQ(HttpClient::Open({"http://[fd00::1]:9093"}).value().host(), "[fd00::1]:9093");
  for (const char* url : {"localhost:9090", "ftp://localhost", "file:///x", "http://[:::]",
                          "http://localhost:99999", "http://localhost/a b"})
    EXPECT_THAT(HttpClient::Open({url}), Fails(kInvalidArgument, "expected a URL")) << url;
}

TEST(HttpClient, PostsOverIpv6WithThePasswordOfItsUrl) {
  MockServer server("::1");
  HttpClient client = HttpClient::Open({"http://me:p%40ss@" + server.Host() + "/a/?k=v"}).value();
  auto reply = StartPost(client, "/b");
  EXPECT_THAT(server.Answer(kHello), AllOf(StartsWith("POST /a/b?k=v HTTP/1.1\r\n"),
                                           HasSubstr("Content-Type: text/plain\r\n"),
                                           HasSubstr("Authorization: Basic bWU6cEBzcw==\r\n")));
  EXPECT_EQ(reply.get().value().body, "hello");
}

TEST(HttpClient, SendsTheTokenOfAFile) {
  MockServer server;
  Scratch scratch;
  const std::string url = "http://" + server.Host();
  HttpClient client = HttpClient::Open({url, scratch.Write("secret\n")}).value();
  auto reply = StartPost(client);
  EXPECT_THAT(server.Answer(kHello), HasSubstr("Authorization: Bearer secret\r\n"));
  EXPECT_EQ(reply.get().value().status, 200);
  EXPECT_THAT(HttpClient::Open({url, scratch.Write("two\r\nlines")}),
              Fails(kInvalidArgument, "more than a token"));
}

TEST(HttpClient, FollowsNoRedirect) {
  MockServer server;
  const MockServer elsewhere;
  HttpClient client = HttpClient::Open({"http://" + server.Host()}).value();
  auto reply = StartPost(client);
  EXPECT_THAT(server.Answer(std::format(
                  "HTTP/1.1 307 Moved\r\nLocation: http://{}/\r\nContent-Length: 0\r\n\r\n",
                  elsewhere.Host())),
              Not(HasSubstr("Authorization")));
  EXPECT_EQ(reply.get().value().status, 307);
}

TEST(HttpClient, UsesNoProxyOfTheEnvironment) {
  MockServer server;
  // A request to a proxy would have the whole URL.
  setenv("http_proxy", server.Host().c_str(), 1);
  setenv("no_proxy", "", 1);
  unsetenv("NO_PROXY");
  HttpClient client = HttpClient::Open({"http://" + server.Host()}).value();
  auto reply = StartPost(client);
  EXPECT_THAT(server.Answer(kHello), StartsWith("POST / "));
  EXPECT_EQ(reply.get().value().status, 200);
}

TEST(HttpClient, GivesUpOnSilenceAndShowsNoSecret) {
  const MockServer server;
  HttpClient client =
      HttpClient::Open({.url = "http://me:secret@" + server.Host() + "/secret", .timeout = 50ms})
          .value();
  const absl::StatusOr<HttpReply> reply = StartPost(client).get();
  EXPECT_THAT(reply, Fails(kUnavailable, "Timeout"));
  EXPECT_THAT(reply.status().ToString(), Not(HasSubstr("secret")));
}

TEST(HttpClient, RefusesALongReply) {
  MockServer server;
  HttpClient client =
      HttpClient::Open({.url = "http://" + server.Host(), .max_reply_bytes = 4}).value();
  auto reply = StartPost(client);
  server.Answer(kHello);
  EXPECT_THAT(reply.get(), Fails(kUnavailable, "size exceeded"));
}

TEST(HttpClient, CanBeInterrupted) {
  MockServer server;
  HttpClient client = HttpClient::Open({"http://" + server.Host()}).value();
  auto reply = StartPost(client);
  server.Answer("");
  client.Interrupt();
  EXPECT_THAT(reply.get(), Fails(kUnavailable, "aborted"));
}

}  // namespace
}  // namespace lockstep
