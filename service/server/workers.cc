#include "service/server/workers.h"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>
#include <thread>
#include <utility>

namespace lockstep {

namespace asio = boost::asio;

struct Workers::Pool {
  // With one thread, a busy stream would hold up every other.
  asio::thread_pool threads{std::max(2U, std::thread::hardware_concurrency())};
};

Workers::Workers() : pool_(std::make_unique<Pool>()) {}
Workers::~Workers() = default;

void Workers::Post(Task task) { asio::post(pool_->threads, std::move(task)); }

Executor Workers::MakeStrand() {
  return [strand = asio::make_strand(pool_->threads)](Task task) {
    asio::post(strand, std::move(task));
  };
}

void Workers::Join() { pool_->threads.join(); }

struct StopSignal::Handler {
  asio::io_context context;
  asio::signal_set signals{context, SIGTERM, SIGINT};
};

StopSignal::StopSignal() : handler_(std::make_unique<Handler>()) {}
StopSignal::~StopSignal() = default;

void StopSignal::Wait() {
  handler_->signals.async_wait([](const boost::system::error_code& /*error*/, int /*signal*/) {});
  handler_->context.run();
}

}  // namespace lockstep
