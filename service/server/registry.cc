#include "service/server/registry.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "service/monitor/config.h"
#include "service/monitor/refusal.h"

namespace lockstep {
namespace {

absl::Status CheckName(const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes) return absl::OkStatus();
  return Invalid("a stream's name must have 1 to {} bytes, not {}", kMaxNameBytes, name.size());
}

absl::Status NameTakenError(const std::string& name) {
  return absl::AlreadyExistsError(fmt::format("stream {} already exists", Quoted(name)));
}

}  // namespace

absl::StatusOr<v1::Stream> Registry::Create(const v1::CreateStreamRequest& request) {
  const std::string& name = request.stream();
  const v1::StreamConfig& config = request.config();
  if (absl::Status status = CheckName(name); !status.ok()) return status;
  if (Find(name).ok()) return NameTakenError(name);
  auto monitor = Monitor::Create(config);
  if (!monitor.ok()) return monitor.status();
  if (absl::Status status = CheckFeedSettings(request.feed(), config); !status.ok()) return status;
  const auto stream = std::make_shared<Stream>(name, *std::move(monitor), request.feed(), workers_,
                                               stream_listeners_);
  // No other thread knows the stream yet.
  v1::Stream description = stream->state().Describe();
  if (const std::lock_guard lock(mutex_); !streams_.emplace(name, stream).second) {
    return NameTakenError(name);
  }
  stream->Post(&Stream::CatchUp);
  spdlog::info("stream {}: created with {} channels", Quoted(name), config.channels_size());
  return description;
}

absl::StatusOr<std::shared_ptr<Stream>> Registry::Find(const std::string& name) const {
  if (absl::Status status = CheckName(name); !status.ok()) return status;
  const std::lock_guard lock(mutex_);
  const auto found = streams_.find(name);
  if (found != streams_.end()) return found->second;
  return absl::NotFoundError(fmt::format("there is no stream {}", Quoted(name)));
}

std::vector<std::shared_ptr<Stream>> Registry::List(const std::string& after, size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Stream>> page;
  for (auto next = streams_.upper_bound(after); next != streams_.end() && page.size() < count;
       ++next) {
    page.push_back(next->second);
  }
  return page;
}

void Registry::Delete(Stream& stream) {
  // The name is free before any client hears of the deletion.
  std::unique_lock lock(mutex_);
  streams_.erase(stream.name());
  lock.unlock();
  stream.MarkDeleted();
  spdlog::info("stream {}: deleted", Quoted(stream.name()));
}

void Registry::ListenToEveryStream(const std::shared_ptr<Listener>& listener) {
  stream_listeners_.Add(listener);
}

void Registry::ListenForShutdown(const std::shared_ptr<Listener>& listener) {
  shutdown_listeners_.Add(listener);
  if (shutting_down_) listener->OnShutdown();
}

void Registry::AnnounceShutdown() {
  shutting_down_ = true;
  for (const auto& listener : shutdown_listeners_.Alive()) listener->OnShutdown();
}

}  // namespace lockstep
