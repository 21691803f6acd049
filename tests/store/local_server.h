// The server without sockets, on a directory of its own.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "service/base/json.h"
#include "service/server/ask.h"
#include "service/store/disk/disk_store.h"
#include "tests/support/eventful.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace lockstep {

class LocalServer : public testing::Test {
 protected:
  absl::Status Start(const std::string& vfs = "") {
    api_.reset();
    auto store = DiskStore::Open({scratch_.path(), 0, vfs});
    if (!store.ok()) return store.status();
    api_ =
        std::make_unique<Api>(*std::move(store), std::make_unique<Access>(), *CompleteLimits({}));
    return api_->registry().Recover();
  }

  template <typename Response>
  absl::StatusOr<Response> Ask(const std::string& name, const Message& request) {
    return lockstep::Ask<Response>(*api_, OwnCaller(), name, request);
  }

  // `fields` is JSON.
  template <typename Response>
  absl::StatusOr<Response> Ask(const std::string& name, const std::string& stream,
                               const std::string& fields = "") {
    const auto request = NewRequest(*LockstepService().FindMethodByName(name));
    EXPECT_EQ(FromJson("{'stream': '" + stream + "', " + fields + "}", *request), absl::OkStatus());
    return Ask<Response>(name, *request);
  }

  void Create(const std::string& stream, v1::Log log = v1::LOG_ON) {
    v1::CreateStreamRequest request;
    request.set_stream(stream);
    *request.mutable_config() = rows_.config();
    request.mutable_feed()->set_log(log);
    ASSERT_EQ(Ask<v1::Stream>("CreateStream", request).status(), absl::OkStatus());
  }

  absl::StatusOr<v1::Ack> Push(const std::string& stream, size_t batch, bool sync = false) {
    v1::PushRequest request;
    request.set_stream(stream);
    request.set_sync(sync);
    // A field that the server does not know makes an entry large enough for a segment.
    if (stream.starts_with("bulky") && batch % 3 != 0) {
      v1::PushRequest::GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(
          99, std::string(70'000, 'x'));
    }
    request.mutable_batch()->set_sequence(batch * EventfulStream::kBatchRows);
    const auto values = std::get<std::span<const double>>(rows_.Batch(batch).values);
    request.mutable_batch()->mutable_packed()->set_width(rows_.width());
    request.mutable_batch()->mutable_packed()->set_doubles(values.data(), values.size_bytes());
    return Ask<v1::Ack>("Push", request);
  }

  void PushAll(const std::string& stream, size_t first, size_t end) {
    for (size_t batch = first; batch < end; ++batch)
      ASSERT_EQ(Push(stream, batch).status(), absl::OkStatus());
  }

  size_t Batches(const std::string& stream) {
    return Ask<v1::StreamStatus>("GetStatus", stream).value().rows() / EventfulStream::kBatchRows;
  }

  const AlarmHistory& History(const std::string& stream) {
    Batches(stream);  // waits for its recovery
    return api_->registry().Find(stream).value()->state().pager().history();
  }

  // Those that are still kept.
  void ExpectUnbrokenEvents(const std::string& stream) {
    const std::vector<v1::AlarmEvent> expected = rows_.Unbroken(Batches(stream));
    const AlarmHistory& history = History(stream);
    ASSERT_FALSE(expected.empty());
    ASSERT_EQ(history.revision(), expected.size());
    for (size_t i = expected.size() - std::min(expected.size(), HistoryLimits().events);
         i < expected.size(); ++i) {
      ASSERT_TRUE(Essence(history.Event(i + 1).value()) == Essence(expected[i]))
          << stream << " " << i;
    }
  }

  std::string DatabasePath() const { return scratch_.path() + "/lockstep.db"; }

  Scratch scratch_;
  EventfulStream rows_;
  std::unique_ptr<Api> api_;
};

}  // namespace lockstep
