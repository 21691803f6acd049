// Who is let in, over gRPC and HTTP, and how much they may ask for.
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include <filesystem>
#include <set>
#include <thread>

#include "tests/server/fixture.h"
#include "tests/support/program.h"

namespace lockstep {
namespace {

using enum absl::StatusCode;
using google::protobuf::MethodDescriptor;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Words = std::vector<std::string>;

ProgramResult Execute(Words words, const Words& more = {}) {
  words.insert(words.end(), more.begin(), more.end());
  return Program(words).Finish();
}

// The status code, a space and the body.
std::string Curl(const std::string& url, const Words& flags = {}) {
  const std::string out =
      Execute({"curl", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", url}, flags)
          .out;
  return out.substr(out.size() - 3) + " " + out.substr(0, out.size() - 3);
}

std::string Post(const std::string& url, const std::string& json, Words flags = {}) {
  flags.insert(flags.end(), {"--json", json});
  return Curl(url, flags);
}

class Secure : public testing::Test {
 protected:
  v1::Credentials Grant(const std::string& name, v1::Role role, const Words& prefixes = {}) {
    v1::Token token;
    token.set_name(name);
    token.set_role(role);
    token.mutable_prefixes()->Assign(prefixes.begin(), prefixes.end());
    return admin_.CreateToken(token).value();
  }

  Client As(const v1::Credentials& credentials) const {
    return Client(server_.address(), {.credentials = credentials, .reconnect_for = {}});
  }

  // Makes any kind of call about the stream "x", which does not exist or is not valid.
  absl::StatusCode OverGrpc(const MethodDescriptor& method, const std::string& token) {
    grpc::ClientContext context;
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
    const std::string path = "/lockstep.v1.Lockstep/" + method.name();
    using Bytes = grpc::ByteBuffer;
    const std::unique_ptr<grpc::ClientReaderWriter<Bytes, Bytes>> call(
        grpc::internal::ClientReaderWriterFactory<Bytes, Bytes>::Create(
            channel_.get(), {path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
    const grpc::Slice request(std::string(HasStream(method) ? "\x0a\x01x" : ""));
    call->WriteLast(Bytes(&request, 1), {});
    for (Bytes response; call->Read(&response);) {
    }
    return static_cast<absl::StatusCode>(call->Finish().error_code());
  }

  std::string OverHttp(const MethodDescriptor& method, const std::string& token) {
    Words flags = {"--cacert", keys_ + "certificate.pem"};
    if (!token.empty()) flags.insert(flags.end(), {"--oauth2-bearer", token});
    return Post("https://" + server_.HttpAddress() + "/v1/" + method.name(),
                HasStream(method) ? R"({"stream": "x"})" : "{}", flags)
        .substr(0, 3);
  }

  void ExpectVerdict(const MethodDescriptor& method, const std::string& token,
                     absl::StatusCode verdict) {
    const absl::StatusCode code = OverGrpc(method, token);
    EXPECT_EQ(code == kUnauthenticated || code == kPermissionDenied ? code : kOk, verdict)
        << method.name();
    if (method.client_streaming() || method.server_streaming()) return;
    const std::string status = OverHttp(method, token);
    EXPECT_NE(status, "000");
    EXPECT_EQ(status == "401"   ? kUnauthenticated
              : status == "403" ? kPermissionDenied
                                : kOk,
              verdict)
        << method.name();
  }

  static bool HasStream(const MethodDescriptor& method) {
    return method.input_type()->FindFieldByName("stream") != nullptr;
  }

  static grpc::ChannelArguments WithoutProxy() {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return arguments;
  }

  ServerProcess server_{{"--secure"}};
  std::string keys_ = server_.directory() + "/keys/";
  v1::Credentials credentials_ = ReadCredentials(keys_ + "admin.json").value();
  Client admin_ = As(credentials_);
  std::shared_ptr<grpc::Channel> channel_ = grpc::CreateCustomChannel(
      server_.address(), grpc::SslCredentials({credentials_.trusted_certificates()}),
      WithoutProxy());
};

TEST_F(Secure, EveryCallRefusesAMissingWrongOrUnderPrivilegedToken) {
  const std::set<std::string> reads = {
      "GetOverview",  "GetStream",  "ListStreams",  "GetStatus",   "GetDecisions",
      "ListAlarms",   "GetAlarm",   "GetAlarmRows", "WatchAlarms", "GetChannelRows",
      "ListSilences", "TestVector", "SelectSignals"};
  const std::set<std::string> whole_server = {"Backup", "CreateToken", "ListTokens", "RevokeToken"};
  const std::string reader = Grant("reader", v1::ROLE_READ).token();
  const std::string writer = Grant("writer", v1::ROLE_WRITE).token();
  const std::string elsewhere = Grant("elsewhere", v1::ROLE_ADMIN, {"y", "xx"}).token();
  const auto& service = *v1::Stream::descriptor()->file()->service(0);
  for (int i = 0; i < service.method_count(); ++i) {
    const MethodDescriptor& method = *service.method(i);
    const bool is_global = whole_server.contains(method.name());
    ExpectVerdict(method, "", kUnauthenticated);
    ExpectVerdict(method, credentials_.token() + "0", kUnauthenticated);
    ExpectVerdict(method, reader, reads.contains(method.name()) ? kOk : kPermissionDenied);
    ExpectVerdict(method, writer,
                  is_global || method.name() == "DeleteStream" ? kPermissionDenied : kOk);
    ExpectVerdict(method, elsewhere, is_global || HasStream(method) ? kPermissionDenied : kOk);
    ExpectVerdict(method, credentials_.token(), kOk);
  }
}

TEST_F(Secure, ATokenSeesOnlyItsStreamsUntilItIsRevoked) {
  const Client team = As(Grant("team", v1::ROLE_WRITE, {"team/"}));
  Watch watch = team.StartWatch("");
  const std::vector<double> loud(kWidth, 50);
  for (const char* stream : {"other", "team/a", "team/b"})
    ASSERT_TRUE(admin_.CreateStream(stream, StandardConfig()).ok());
  for (const char* stream : {"other", "team/a"})
    ASSERT_TRUE(admin_.Push(stream, {kWidth}, RowsOf(loud)).ok());
  EXPECT_EQ(watch.Next().value().stream(), "team/a");
  EXPECT_EQ(team.ListStreams().value().size(), 2);
  Ingest ingest = team.StartIngest("team/a", {kWidth});
  ASSERT_TRUE(ingest.Flush().ok());

  ASSERT_TRUE(admin_.RevokeToken("team").ok());
  ingest.Send(RowsOf(loud)).IgnoreError();
  EXPECT_THAT(ingest.Finish(), Fails(kUnauthenticated, "revoked"));
  ASSERT_TRUE(admin_.Push("team/b", {kWidth}, RowsOf(loud)).ok());
  EXPECT_THAT(watch.Next(), Fails(kUnauthenticated, "revoked"));
  EXPECT_THAT(team.ListStreams(), Fails(kUnauthenticated, "revoked"));
}

TEST_F(Secure, KeysArePrivateUnloggedAndKept) {
  const std::string file = server_.directory() + "/reader.json";
  const Words at_server = {"--server", server_.address(), "--credentials", keys_ + "admin.json"};
  ASSERT_EQ(Execute({LOCKSTEP_PATH, "grant", "r", "--role", "read", "--prefix", "p", "--out", file},
                    at_server)
                .exit_code,
            0);
  server_.Stop(SIGKILL);
  server_.Start();
  EXPECT_THAT(Execute({LOCKSTEP_PATH, "tokens"}, at_server).out,
              HasSubstr("r: read, streams that begin with \"p\""));
  const v1::Credentials reader = ReadCredentials(file).value();
  EXPECT_TRUE(As(reader).ListStreams().ok());
  EXPECT_THAT(Client(server_.address()).ListStreams(), Fails(kUnavailable, "credentials"));
  for (const std::string& secret : {reader.token(), credentials_.token()}) {
    EXPECT_THAT(server_.Log() + ReadFile(keys_ + "tokens.json"), Not(HasSubstr(secret)));
  }
  using std::filesystem::perms;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(server_.directory())) {
    EXPECT_EQ(entry.status().permissions() & (perms::group_all | perms::others_all), perms::none)
        << entry;
  }
}

// The server listens on every interface here, and is only ever dialled on loopback.
TEST(Defaults, AreSecureOffLoopbackUnlessTurnedOff) {
  const auto plain_call = [](const Words& flags) {
    const ServerProcess server(flags);
    EXPECT_NE(server.address(), "") << server.Log();
    return Client("127.0.0.1" + server.address().substr(server.address().rfind(':')))
        .ListStreams()
        .status();
  };
  EXPECT_THAT(plain_call({"--listen", "0.0.0.0:0"}), Fails(kUnavailable, ""));
  EXPECT_THAT(plain_call({"--http", "0.0.0.0:0"}), Fails(kUnavailable, ""));
  EXPECT_TRUE(plain_call({"--listen", "0.0.0.0:0", "--insecure"}).ok());
}

TEST(OwnCertificates, AreServedAndRequiredOfClients) {
  const Scratch folder;
  const auto pem = [&](const std::string& name) { return folder.path() + "/" + name; };
  for (const std::string name : {"server", "client", "stranger"}) {
    ASSERT_EQ(
        Execute({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                 "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1", "-out",
                 pem(name), "-keyout", pem(name + ".key")})
            .exit_code,
        0);
  }
  ServerProcess mismatched({"--tls-cert", pem("server"), "--tls-key", pem("client.key")});
  EXPECT_THAT(mismatched.Log(), HasSubstr("client.key does not hold the unencrypted key"));

  const ServerProcess server(
      {"--tls-cert", pem("server"), "--tls-key", pem("server.key"), "--client-ca", pem("client")});
  for (const std::string name : {"client", "stranger", ""}) {
    Words flags = name.empty() ? Words() : Words{"--cert", pem(name), "--key", pem(name + ".key")};
    const ProgramResult status =
        Execute({LOCKSTEP_PATH, "status", "--server", server.address(), "--ca", pem("server"),
                 "--credentials", server.directory() + "/keys/admin.json"},
                flags);
    EXPECT_EQ(status.exit_code, name == "client" ? 0 : 1) << status.err;
    flags.insert(flags.end(), {"--cacert", pem("server")});
    EXPECT_THAT(Curl("https://" + server.HttpAddress() + "/healthz", flags),
                StartsWith(name == "client" ? "200" : "000"));
  }
}

TEST_F(ServerTest, HttpAnswersCurlButNoPageFromElsewhere) {
  const std::string site = "http://" + server_.HttpAddress();
  const std::string remove = site + "/v1/DeleteStream";
  const std::string json = R"({"stream": "s"})";
  for (const char* header : {"Origin: http://elsewhere.example", "Origin: null",
                             "Origin: http://127.0.0.1:1", "Host: elsewhere.example:7558",
                             "Host: localhost.elsewhere.example", "Sec-Fetch-Site: cross-site"}) {
    EXPECT_THAT(Post(remove, json, {"--header", header}), StartsWith("403")) << header;
    EXPECT_THAT(Curl(site + "/readyz", {"--header", header}), StartsWith("403")) << header;
  }
  EXPECT_THAT(Curl(remove, {"--data", json, "--header", "Content-Type: text/plain"}),
              StartsWith("400"));
  EXPECT_THAT(Curl(remove, {"--request", "OPTIONS", "--include"}),
              Not(HasSubstr("Access-Control")));
  EXPECT_THAT(Post(site + "/v1/GetStatus", "{"), StartsWith("400"));
  EXPECT_THAT(Curl(site + "/readyz"), StartsWith("200"));
  EXPECT_THAT(Post(site + "/v1/GetStatus", json, {"--header", "Origin: " + site}),
              StartsWith(R"(200 {"name":"s")"));
  EXPECT_THAT(Post(remove, json, {"--header", "Expect: 100-continue"}), StartsWith("200"));
  EXPECT_THAT(Post(remove, json), StartsWith("404"));
}

TEST(Limits, AreRefusedByName) {
  const ServerProcess server({"--max-streams", "2", "--max-channels", "16", "--max-name-bytes", "8",
                              "--max-request-mib", "1", "--max-watchers", "1", "--max-ingests", "1",
                              "--max-simulation-steps", "1e6"});
  const Client client(server.address());
  const auto names = [](const std::string& flag) { return Fails(kResourceExhausted, flag); };
  EXPECT_THAT(client.CreateStream("a", StandardConfig(17)),
              names("channels is 16 (--max-channels), not 17"));
  EXPECT_THAT(client.CreateStream("123456789", StandardConfig()), names("--max-name-bytes"));
  for (const char* stream : {"a", "b"})
    ASSERT_TRUE(client.CreateStream(stream, StandardConfig()).ok());
  EXPECT_THAT(client.CreateStream("c", StandardConfig()), names("--max-streams"));
  v1::UpdateStreamRequest wider;
  wider.set_stream("a");
  wider.add_put_channels()->set_name("more");
  EXPECT_THAT(client.UpdateStream(wider), names("--max-channels"));

  EXPECT_THAT(client.Push("a", {kWidth}, RowsOf(Blanks(9000))), names("1048576"));
  Scratch scratch;
  EXPECT_THAT(Post("http://" + server.HttpAddress() + "/v1/Push",
                   "@" + scratch.Write(std::string(2 << 20, ' '))),
              HasSubstr("--max-request-mib"));
  const Watch watch = client.StartWatch("a");
  EXPECT_THAT(client.StartWatch("b").Next(), names("--max-watchers"));
  Ingest ingest = client.StartIngest("a");
  ASSERT_TRUE(ingest.Flush().ok());
  EXPECT_THAT(client.StartIngest("b").Flush(), names("--max-ingests"));
  ASSERT_TRUE(ingest.Finish().ok());
  EXPECT_TRUE(client.StartIngest("b").Flush().ok());

  v1::TestOptions options;
  options.set_test(v1::TEST_KIND_LOCAL_SUM);
  options.set_simulations(9999);
  EXPECT_THAT(client.TestVector(std::vector(1000, 1.0), options), names("simulations"));
}

TEST(Limits, OnMemoryAndDiskRefuseNewStreams) {
  const ServerProcess small({"--max-memory-mib", "600"});
  EXPECT_THAT(Client(small.address()).CreateStream("s", StandardConfig(100'000)),
              Fails(kResourceExhausted, "--max-memory-mib"));
  const ServerProcess full({"--min-free-disk-mib", "1e12"});
  EXPECT_THAT(Client(full.address()).CreateStream("s", StandardConfig()),
              Fails(kResourceExhausted, "--min-free-disk-mib"));
  EXPECT_THAT(Curl("http://" + full.HttpAddress() + "/readyz"), StartsWith("503"));
}

TEST(Limits, LongSimulationsHoldUpNoStream) {
  const ServerProcess server({"--max-vector-calls", "4", "--max-simulation-steps", "1e12"});
  const Client hasty(server.address(), std::chrono::seconds(3));
  v1::TestOptions options;
  options.set_test(v1::TEST_KIND_LOCAL_SUM);
  options.set_simulations(1'000'000);
  const std::vector values(100'000, 0.1);
  std::atomic<int> refused = 0;
  std::vector<std::jthread> callers(5);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      if (testing::Value(hasty.TestVector(values, options),
                         Fails(kResourceExhausted, "--max-vector-calls")))
        ++refused;
    });
  }
  while (refused == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const Client client(server.address());
  ASSERT_TRUE(client.CreateStream("s", StandardConfig()).ok());
  EXPECT_TRUE(client.Push("s", {kWidth}, RowsOf(Blanks(1))).ok());
  EXPECT_THAT(client.SelectSignals(values), Fails(kResourceExhausted, "--max-vector-calls"));
}

}  // namespace
}  // namespace lockstep
