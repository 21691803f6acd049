#include "service/server/http/http_server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <chrono>
#include <format>
#include <list>
#include <optional>
#include <set>
#include <sstream>
#include <thread>
#include <utility>

namespace lockstep {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Error = boost::system::error_code;

// For a handshake or a request's head, and for a body either way.
constexpr std::chrono::seconds kHeadTime{10};
constexpr std::chrono::seconds kBodyTime{60};
// A client that is still sending would lose the answer if the socket were closed at once.
constexpr std::chrono::seconds kLingerTime{2};
constexpr std::chrono::milliseconds kAcceptRetry{100};

constexpr char kContentPolicy[] =
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src "
    "data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

class Connection;

struct Shared {
  HttpRoutes routes;
  Limiter& limiter;
  bool secure;
  asio::ssl::context tls{asio::ssl::context::tls_server};
  std::set<Connection*> connections;
  // Those with no admitted request in hand, oldest first.
  std::list<Connection*> idle;
};

// A socket with or without TLS. One type for both halves the code that Beast generates.
struct Transport {
  using executor_type = tcp::socket::executor_type;
  using Done = std::function<void(Error, size_t)>;

  executor_type get_executor() { return stream.get_executor(); }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    const asio::mutable_buffer first = *asio::buffer_sequence_begin(buffers);
    const Done done = [held = std::make_shared<Handler>(std::move(handler))](
                          Error error, size_t size) { (*held)(error, size); };
    secure ? stream.async_read_some(first, done) : stream.next_layer().async_read_some(first, done);
  }

  void Write(const std::string& bytes, const Done& done) {
    secure ? asio::async_write(stream, asio::buffer(bytes), done)
           : asio::async_write(stream.next_layer(), asio::buffer(bytes), done);
  }

  asio::ssl::stream<tcp::socket> stream;
  bool secure;
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Shared& shared)
      : shared_(shared),

        transport_{{std::move(socket), shared.tls}, shared.secure},
        deadline_(transport_.get_executor()) {
    shared_.connections.insert(this);
  }
  ~Connection() {
    LeaveIdle();
    shared_.connections.erase(this);
  }

  void Start() {
    BecomeIdle();
    Allow(kHeadTime);
    if (!transport_.secure) return ReadHead();
    transport_.stream.async_handshake(asio::ssl::stream_base::server,
                                      [self = shared_from_this()](Error error) {
                                        if (!error) self->ReadHead();
                                      });
  }

  void Drop() {
    Error ignored;
    (void)transport_.stream.next_layer().close(ignored);
  }

 private:
  using Parser = http::request_parser<http::string_body>;

  // Anyone can open a socket, so a new one pushes out the oldest and is never refused for them.
  void BecomeIdle() {
    permit_ = Permit();
    if (!idle_place_) idle_place_ = shared_.idle.insert(shared_.idle.end(), this);
    if (shared_.idle.size() <= shared_.limiter.limits().max_http_connections()) return;
    Connection& oldest = *shared_.idle.front();
    oldest.LeaveIdle();
    oldest.Drop();
  }

  void LeaveIdle() {
    if (idle_place_) shared_.idle.erase(*idle_place_);
    idle_place_.reset();
  }

  Endpoints Ends() {
    const auto address = [](const tcp::endpoint& end) {
      return Address{end.address().to_string(), end.port()};
    };
    Error gone;
    const tcp::socket& socket = transport_.stream.next_layer();
    return {address(socket.remote_endpoint(gone)), address(socket.local_endpoint(gone))};
  }

  Transport::Done Then(void (Connection::*next)()) {
    return [self = shared_from_this(), next](Error error, size_t) {
      if (error == http::error::body_limit) return self->Refuse(self->TooLarge());
      if (!error) ((*self).*next)();
    };
  }

  void Allow(std::chrono::seconds time) {
    deadline_.expires_after(time);
    deadline_.async_wait([weak = weak_from_this()](Error cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->Drop();
    });
  }

  absl::Status TooLarge() const {
    return absl::ResourceExhaustedError(
        std::format("the limit on MiB in a request is {} (--max-request-mib)",
                    shared_.limiter.limits().max_request_mib()));
  }

  void ReadHead() {
    BecomeIdle();
    Allow(kHeadTime);
    parser_ = std::make_unique<Parser>();
    parser_->body_limit(shared_.limiter.max_request_bytes());
    http::async_read_header(transport_, buffer_, *parser_, Then(&Connection::Route));
  }

  void Route() {
    const auto& request = parser_->get();
    const HttpHead head{request.method_string(),   request.target(),
                        request["Host"],           request["Origin"],
                        request["Sec-Fetch-Site"], request["Content-Type"],
                        request["Authorization"],  Ends()};
    auto handler = shared_.routes.Route(head);
    if (!handler.ok()) return Refuse(handler.status());
    handler_ = *std::move(handler);
    if (!HttpRoutes::IsPublic(head)) {
      permit_ = shared_.limiter.http_connections().Take();
      if (!permit_.ok()) return RefuseForNow(permit_.status());
      LeaveIdle();
    }
    // A probe needs no token, so it may not make the server hold a body.
    if (request.method() == http::verb::get && !parser_->is_done()) {
      return Refuse(absl::InvalidArgumentError("a GET has no body"));
    }
    const uint64_t bytes = parser_->chunked() ? shared_.limiter.max_request_bytes()
                                              : parser_->content_length().value_or(0);
    if (bytes > kSmallRequestBytes) body_permit_ = shared_.limiter.request_bytes().Take(bytes);
    if (!body_permit_.ok()) return RefuseForNow(body_permit_.status());
    Allow(kBodyTime);
    if (!boost::beast::iequals(request["Expect"], "100-continue")) return ReadBody();
    outgoing_ = "HTTP/1.1 100 Continue\r\n\r\n";
    transport_.Write(outgoing_, Then(&Connection::ReadBody));
  }

  void ReadBody() { http::async_read(transport_, buffer_, *parser_, Then(&Connection::Handle)); }

  void Handle() {
    deadline_.cancel();
    // Only this thread may let go of the connection. The tracked executor keeps it running.
    waiting_ = shared_from_this();
    const auto executor =
        asio::prefer(transport_.get_executor(), asio::execution::outstanding_work.tracked);
    handler_(std::move(parser_->get().body()), [this, executor](HttpResponse response) {
      asio::post(executor, [this, response = std::move(response)]() mutable {
        // A probe needs no token, so it may not hold a connection.
        const bool keep_alive = parser_->keep_alive() && parser_->get().method() != http::verb::get;
        std::exchange(waiting_, nullptr)->Send(std::move(response), keep_alive);
      });
    });
  }

  void Refuse(const absl::Status& status) { Send(HttpError(status), false); }

  // A sender of remote write would drop its samples after 429.
  void RefuseForNow(const absl::Status& status) {
    const bool needs_5xx = parser_->get().target().starts_with(kRemoteWritePath);
    Refuse(needs_5xx ? absl::UnavailableError(status.message()) : status);
  }

  void Send(HttpResponse answer, bool keep_alive) {
    body_permit_ = Permit();
    http::response<http::string_body> response(static_cast<http::status>(answer.status), 11,
                                               std::move(answer.body));
    response.set(http::field::content_type, answer.type);
    response.set("Content-Security-Policy", kContentPolicy);
    response.set(http::field::cache_control, "no-store");
    response.set("X-Content-Type-Options", "nosniff");
    response.set("Cross-Origin-Resource-Policy", "same-origin");
    if (response.result() == http::status::unauthorized)
      response.set(http::field::www_authenticate, "Bearer");
    response.keep_alive(keep_alive);
    response.prepare_payload();
    outgoing_ = (std::ostringstream() << response).str();
    Allow(keep_alive || answer.status == 200 ? kBodyTime : kLingerTime);
    transport_.Write(outgoing_, Then(keep_alive ? &Connection::ReadHead : &Connection::Linger));
  }

  void Linger() {
    BecomeIdle();
    Error ignored;
    (void)transport_.stream.next_layer().shutdown(tcp::socket::shutdown_send, ignored);
    transport_.async_read_some(buffer_.prepare(4096), Then(&Connection::Linger));
  }

  Shared& shared_;
  std::optional<std::list<Connection*>::iterator> idle_place_;
  absl::StatusOr<Permit> permit_ = Permit();
  absl::StatusOr<Permit> body_permit_ = Permit();
  Transport transport_;
  asio::steady_timer deadline_;
  boost::beast::flat_buffer buffer_;
  std::unique_ptr<Parser> parser_;
  HttpRoutes::Handler handler_;
  std::shared_ptr<Connection> waiting_;
  std::string outgoing_;
};

void UseKeys(const TlsKeys& keys, asio::ssl::context& context) {
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.use_certificate_chain(asio::buffer(keys.certificate));
  context.use_private_key(asio::buffer(keys.key), asio::ssl::context::pem);
  if (keys.client_authorities.empty()) return;
  context.add_certificate_authority(asio::buffer(keys.client_authorities));
  context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  // OpenSSL refuses to resume a verified session without this.
  const unsigned char id = 1;
  SSL_CTX_set_session_id_context(context.native_handle(), &id, sizeof(id));
}

}  // namespace

struct HttpServer::Parts {
  explicit Parts(Shared given) : shared(std::move(given)) {}
  void Accept() {
    acceptor.async_accept([this](Error error, tcp::socket socket) {
      if (!acceptor.is_open()) return;
      if (!error) std::make_shared<Connection>(std::move(socket), shared)->Start();
      // Out of descriptors, an attempt at once would only fail again.
      retry.expires_after(error ? kAcceptRetry : std::chrono::milliseconds(0));
      retry.async_wait([this](Error) { Accept(); });
    });
  }

  Shared shared;
  asio::io_context context;
  tcp::acceptor acceptor{context};
  asio::steady_timer retry{context};
  std::thread thread;
};

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(HttpRoutes routes, Limiter& limiter,
                                                              Address address,
                                                              const std::optional<TlsKeys>& tls) {
  auto parts = std::make_unique<Parts>(Shared{std::move(routes), limiter, tls.has_value()});
  if (tls) UseKeys(*tls, parts->shared.tls);
  try {
    const auto found =
        tcp::resolver(parts->context).resolve(address.BareHost(), std::to_string(address.port));
    parts->acceptor = tcp::acceptor(parts->context, found.begin()->endpoint());
  } catch (const boost::system::system_error&) {
    return CannotListen(address);
  }
  address.port = parts->acceptor.local_endpoint().port();
  parts->Accept();
  parts->thread = std::thread([&context = parts->context] { context.run(); });
  std::unique_ptr<HttpServer> server(new HttpServer);
  server->parts_ = std::move(parts);
  server->address_ = std::move(address);
  return server;
}

// NOLINTNEXTLINE(bugprone-exception-escape): Asio throws here only if it is out of memory.
HttpServer::~HttpServer() {
  asio::post(parts_->context, [this] {
    Error ignored;
    (void)parts_->acceptor.close(ignored);
    for (Connection* connection : parts_->shared.connections) connection->Drop();
  });
  parts_->thread.join();
}

}  // namespace lockstep
