// The C++ client of lockstepd. Calls block, and fail with the server's status code and message.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/v1/service.pb.h"
#include "service/base/rows.h"

namespace lockstep {

inline constexpr char kDefaultServer[] = "127.0.0.1:7557";

struct ClientOptions {
  // With any field set the connection uses TLS, but for a token alone to a server on loopback.
  v1::Credentials credentials;
  // For each call but Ingest, Watch and Backup.
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  // How long to keep trying a server that has answered before and is now unavailable. An Ingest or
  // a Watch goes on where it was, and a call that is safe to repeat is repeated until its timeout.
  std::chrono::milliseconds reconnect_for = std::chrono::minutes(10);
  // Told when such an outage begins.
  std::function<void(const absl::Status&)> on_outage;
};

// Reads a server's keys/admin.json, or a file that `lockstep grant` wrote.
absl::StatusOr<v1::Credentials> ReadCredentials(const std::string& path);

// How the rows given to Push or to an Ingest fit into their stream.
struct RowLayout {
  // Values per row.
  size_t width = 0;
  // The channel of each column, if they are not in the order of the stream's config.
  std::vector<std::string> channels;
  // The stream's row number for the first row. With it, a retry is applied once; without it, the
  // rows are appended.
  std::optional<uint64_t> sequence;
  // The `Stream.layout` that unnamed columns follow. Rows are refused once it has changed.
  uint64_t version = 0;
};

// A pipeline of batches into one stream, each applied once however often the connection breaks. It
// is not thread-safe. Destroying it before Finish cancels the call, and batches not yet durable may
// or may not be kept.
class Ingest {
 public:
  Ingest(Ingest&&) noexcept;
  ~Ingest();

  // Sends the rows that follow those sent before as one batch, waiting only while the server is
  // behind. About 1 MB a batch is fastest. An error may concern an earlier batch, and is final.
  // `more` may set other fields of the batch, such as `history`.
  absl::Status Send(const Rows& rows, const v1::Batch& more = {});
  // The same for ticks. The Ingest must have been started with an empty layout.
  absl::Status SendTicks(std::span<const v1::Tick> ticks, const v1::Batch& more = {});
  // Waits until every batch sent so far is applied.
  absl::StatusOr<v1::Ack> Flush();
  // Waits until every batch is durable, and ends the call.
  absl::StatusOr<v1::Ack> Finish();
  // The latest acknowledgement read. After a refusal, it says what was applied.
  const v1::Ack& ack() const;

 private:
  friend class Client;
  class Call;
  explicit Ingest(std::unique_ptr<Call> call);

  std::unique_ptr<Call> call_;
};

// A feed of events, with none missed or repeated when the connection breaks.
class Watch {
 public:
  Watch(Watch&&) noexcept;
  ~Watch();

  // Waits for the next event. An error says why the watch ended, and is final.
  absl::StatusOr<v1::WatchAlarmsResponse> Next();
  // Makes Next fail with CANCELLED. It may be called from another thread.
  void Cancel();

 private:
  friend class Client;
  class Call;
  explicit Watch(std::unique_ptr<Call> call);

  std::unique_ptr<Call> call_;
};

struct Connection;

// Thread-safe. Copies share one connection, which is made on the first call.
class Client {
 public:
  // For a cluster, `address` may list several workers, with commas between them.
  explicit Client(const std::string& address = kDefaultServer, ClientOptions options = {});
  Client(const std::string& address, std::chrono::milliseconds timeout)
      : Client(address, ClientOptions{.timeout = timeout}) {}

  absl::StatusOr<v1::Stream> CreateStream(const std::string& stream, const v1::StreamConfig& config,
                                          const v1::FeedSettings& feed = {}) const;
  absl::StatusOr<v1::Stream> GetStream(const std::string& stream) const;
  // A stream that exists keeps its own config, which may differ from the one given.
  absl::StatusOr<v1::Stream> GetOrCreateStream(const std::string& stream,
                                               const v1::StreamConfig& config,
                                               const v1::FeedSettings& feed = {}) const;
  absl::StatusOr<v1::Stream> UpdateStream(const v1::UpdateStreamRequest& request) const;
  // The status of every stream, in order of name.
  absl::StatusOr<std::vector<v1::StreamStatus>> ListStreams() const;
  // The status of every source that the server runs.
  absl::StatusOr<std::vector<v1::SourceStatus>> ListSources() const;
  absl::Status DeleteStream(const std::string& stream) const;

  absl::StatusOr<v1::Ack> Push(const std::string& stream, const RowLayout& layout,
                               const Rows& rows) const;
  absl::StatusOr<v1::Ack> PushTicks(const std::string& stream,
                                    std::span<const v1::Tick> ticks) const;
  // Any batch. It is sent again after an outage, so it must be one that is applied only once.
  absl::StatusOr<v1::Ack> Push(const v1::PushRequest& request) const;
  Ingest StartIngest(const std::string& stream, const RowLayout& layout = {}) const;

  absl::StatusOr<v1::StreamStatus> GetStatus(const std::string& stream) const;
  absl::StatusOr<v1::Decisions> GetDecisions(const std::string& stream) const;

  // Every listing, joined into one.
  absl::StatusOr<v1::ListAlarmsResponse> ListAlarms(
      const std::string& stream,
      v1::ListAlarmsRequest::Sort sort = v1::ListAlarmsRequest::SORT_ID) const;
  absl::StatusOr<v1::Alarm> GetAlarm(const std::string& stream, uint64_t alarm_id) const;
  absl::StatusOr<v1::AlarmRows> GetAlarmRows(const std::string& stream, uint64_t alarm_id) const;
  // Returns once the watch is in place or has failed; Next reports a failure. An empty name watches
  // every stream. Without a revision, only new events arrive.
  Watch StartWatch(const std::string& stream,
                   std::optional<uint64_t> after_revision = std::nullopt) const;

  absl::StatusOr<v1::Alarm> Acknowledge(const std::string& stream, uint64_t alarm_id,
                                        const std::string& note = "") const;
  // Closes the alarm and learns its channels afresh. Without an id, does so for the whole stream.
  absl::StatusOr<v1::StreamStatus> AcceptNormal(const std::string& stream,
                                                std::optional<uint64_t> alarm_id) const;
  absl::StatusOr<v1::Silence> CreateSilence(const v1::CreateSilenceRequest& request) const;
  absl::StatusOr<v1::ListSilencesResponse> ListSilences(const std::string& stream) const;
  absl::StatusOr<v1::Silence> DeleteSilence(const std::string& stream, uint64_t silence_id) const;

  // These need no stream. service/stats has the same calls without a server.
  absl::StatusOr<v1::TestResult> TestVector(std::span<const double> values,
                                            const v1::TestOptions& options) const;
  absl::StatusOr<v1::Selection> SelectSignals(std::span<const double> values,
                                              const v1::SelectOptions& options = {}) const;

  // Gives `write` the bytes of a database, in order. Then fails with DATA_LOSS if a stream is
  // damaged.
  absl::Status Backup(const std::function<absl::Status(std::string_view)>& write) const;
  absl::StatusOr<v1::Credentials> CreateToken(const v1::Token& token) const;
  absl::StatusOr<v1::ListTokensResponse> ListTokens() const;
  absl::StatusOr<v1::Token> RevokeToken(const std::string& name) const;

 private:
  std::shared_ptr<const Connection> connection_;
};

}  // namespace lockstep
