// Takes a source's rows to one stream, whose channels follow the source's.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "service/sources/declaration.h"
#include "service/sources/host.h"
#include "service/tables/table_sender.h"

namespace lockstep {

class TableFeed final : private Destination {
 public:
  // Creates the stream if it is absent.
  static absl::StatusOr<std::unique_ptr<TableFeed>> Open(const Declaration& declaration,
                                                         SourceHost& host, std::string stream,
                                                         const std::vector<v1::Channel>& channels,
                                                         TableTraits traits);

  size_t width() const { return table_.channels_size(); }
  TableSender& sender() { return *sender_; }

 private:
  TableFeed(SourceHost& host, std::string stream);

  absl::Status CheckGivenFits(const v1::FeedSettings& feed) const;

  absl::StatusOr<v1::Stream> GetOrCreate(const v1::StreamConfig& config,
                                         const v1::FeedSettings& feed) override;
  absl::StatusOr<v1::StreamStatus> GetStatus() override;
  void Begin(const Columns& /*columns*/) override {}
  absl::Status PushRows(const Rows& rows, const v1::Batch& more) override;
  absl::Status PushTicks(std::vector<v1::Tick> ticks, const v1::Batch& more) override;
  absl::Status Push(v1::Batch batch, bool has_times);

  SourceHost& host_;
  const std::string stream_;
  v1::StreamConfig table_;
  std::unique_ptr<TableSender> sender_;
  const uint64_t writer_;
  uint64_t batches_ = 0;
};

}  // namespace lockstep
