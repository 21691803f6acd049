#include "service/streams/registry.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <future>
#include <utility>

#include "service/base/names.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/monitor/config.h"

namespace lockstep {
namespace {

void VisitAndWait(const std::vector<std::shared_ptr<Stream>>& streams,
                  const std::function<void(Stream&, size_t)>& visit) {
  std::promise<void> visited;
  std::future<void> done = visited.get_future();
  // The last task to let go of this ends the wait.
  std::shared_ptr<void> pending(
      nullptr, [visited = std::move(visited)](void*) mutable { visited.set_value(); });
  for (size_t place = 0; place < streams.size(); ++place) {
    streams[place]->Post([&visit, place, pending](Stream& stream) { visit(stream, place); });
  }
  pending.reset();
  done.wait();
}

}  // namespace

absl::Status Registry::Recover() {
  const absl::StatusOr<std::vector<std::string>> names = context_.store.StreamNames();
  if (!names.ok()) return names.status();
  recovering_ = names->size();
  const std::lock_guard lock(mutex_);
  for (const std::string& name : *names) {
    streams_[name] = std::make_shared<Stream>(name, context_);
    streams_[name]->Post([this](Stream& stream) {
      stream.Recover(context_.store.Load(stream.name(), WithAlarmRows::kNo));
      if (--recovering_ == 0) spdlog::info("every stream has been read");
    });
  }
  return absl::OkStatus();
}

void Registry::Adopt(const std::string& name, const absl::StatusOr<StoredStream>& stored) {
  const auto adopted = std::make_shared<Stream>(name, context_);
  VisitAndWait({adopted}, [&](Stream& stream, size_t /*place*/) { stream.Recover(stored); });
  const std::lock_guard lock(mutex_);
  streams_[name] = adopted;
}

void Registry::Release(const std::function<bool(const std::string&)>& is_leaving) {
  for (const auto& listener : context_.listeners.Alive()) listener->OnPartitionsChanged();
  std::vector<std::shared_ptr<Stream>> leaving;
  std::unique_lock lock(mutex_);
  for (const auto& [name, stream] : streams_) {
    if (is_leaving(name)) leaving.push_back(stream);
  }
  for (const auto& stream : leaving) streams_.erase(stream->name());
  lock.unlock();
  VisitAndWait(leaving, [](Stream& stream, size_t /*place*/) { stream.Release(); });
}

absl::Status Registry::CheckRoomFor(const std::string& name) const {
  if (absl::Status status = context_.store.CheckOwned(name); !status.ok()) return status;
  if (!streams_.contains(name)) return context_.limiter.CheckStreams(streams_.size() + 1);
  return absl::AlreadyExistsError(std::format("stream {} already exists", Quoted(name)));
}

absl::StatusOr<std::shared_ptr<Stream>> Registry::Create(const v1::CreateStreamRequest& request) {
  const std::string& name = request.stream();
  absl::Status status = CheckStreamName(name);
  std::unique_lock lock(mutex_);
  status.Update(CheckRoomFor(name));
  lock.unlock();
  status.Update(context_.limiter.CheckStream(name, request.config()));
  status.Update(context_.store.CheckWritable());
  if (!status.ok()) return status;

  v1::LogEntry creation;
  const Time now = Now();
  creation.set_now(ToNanos(now));
  auto state = StreamState::Create(request, now);
  if (!state.ok()) return state.status();
  *creation.mutable_create() = request;
  auto stream = std::make_shared<Stream>(name, context_);
  // A task must be copyable, and the state is not.
  const auto parcel = std::make_shared<std::unique_ptr<StreamState>>(*std::move(state));

  lock.lock();
  if (status = CheckRoomFor(name); !status.ok()) return status;
  streams_[name] = stream;
  stream->Post([parcel, creation = std::move(creation)](Stream& created) {
    created.Begin(std::move(*parcel), creation);
  });
  lock.unlock();
  spdlog::info("stream {}: created with {} channels", Quoted(name),
               request.config().channels_size());
  return stream;
}

absl::StatusOr<std::shared_ptr<Stream>> Registry::Find(const std::string& name) const {
  if (absl::Status status = CheckStreamName(name); !status.ok()) return status;
  const std::lock_guard lock(mutex_);
  if (absl::Status status = context_.store.CheckOwned(name); !status.ok()) return status;
  const auto found = streams_.find(name);
  if (found != streams_.end()) return found->second;
  return absl::NotFoundError(std::format("there is no stream {}", Quoted(name)));
}

std::vector<std::shared_ptr<Stream>> Registry::List(const NameFilter& filter,
                                                    const std::string& after, size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Stream>> listing;
  for (auto next = streams_.upper_bound(after); next != streams_.end() && listing.size() < count;
       ++next) {
    if (filter.Matches(next->first)) listing.push_back(next->second);
  }
  return listing;
}

void Registry::VisitAll(const NameFilter& filter,
                        const std::function<void(Stream&, size_t)>& visit) const {
  VisitAndWait(List(filter, "", SIZE_MAX), visit);
}

uint64_t Registry::LongestBacklog() const {
  uint64_t longest = 0;
  for (const auto& listener : shutdown_listeners_.Alive())
    longest = std::max(longest, listener->Backlog());
  return longest;
}

absl::Status Registry::Delete(Stream& stream) {
  if (absl::IsNotFound(stream.CheckUsable())) return stream.DeletedError();
  if (absl::IsAborted(stream.CheckUsable())) return stream.CheckUsable();
  // Being short of space is the very reason to delete a stream.
  absl::Status writable = context_.store.CheckWritable();
  if (absl::IsFailedPrecondition(writable)) return writable;
  context_.store.Delete(stream.name());
  // The name is free before any client hears of the deletion.
  std::unique_lock lock(mutex_);
  streams_.erase(stream.name());
  lock.unlock();
  stream.MarkDeleted();
  spdlog::info("stream {}: deleted", Quoted(stream.name()));
  return absl::OkStatus();
}

void Registry::ListenToEveryStream(const std::shared_ptr<Listener>& listener) {
  context_.listeners.Add(listener);
}

void Registry::ListenForShutdown(const std::shared_ptr<Listener>& listener) {
  shutdown_listeners_.Add(listener);
  if (shutting_down_) listener->OnShutdown();
}

void Registry::AnnounceShutdown() {
  shutting_down_ = true;
  for (const auto& listener : shutdown_listeners_.Alive()) listener->OnShutdown();
}

void Registry::CloseStreams() {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, stream] : streams_) stream->Post(&Stream::Close);
}

}  // namespace lockstep
