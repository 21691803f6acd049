// Collects single values of labelled series, and takes them to their streams.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <map>
#include <string>

#include "service/sources/declaration.h"
#include "service/sources/host.h"
#include "service/sources/series.h"

namespace lockstep {

class TickBatches {
 public:
  struct Column {
    v1::Batch* batch;
    uint32_t index;

    v1::Channel& channel() const { return *batch->mutable_columns(static_cast<int>(index)); }
  };

  // The interval is for a stream that has to be created, if none is declared.
  TickBatches(const Declaration& declaration, Duration interval, bool may_lag);

  // For the caller to describe. Several may have one name.
  Column AddColumn(const Labels& labels);
  void AddTick(Column column, Time time, double value);

  // Returns once all are stored or have been told as left out, or else with a failure that may
  // pass. Sending them again is safe.
  absl::Status Send(SourceHost& host) const;

 private:
  absl::Status Push(SourceHost& host, const v1::PushRequest& push) const;
  absl::Status PushInHalves(SourceHost& host, const v1::PushRequest& push, int64_t middle) const;
  absl::Status Create(SourceHost& host, const v1::PushRequest& push) const;

  const Declaration& declaration_;
  const Duration interval_;
  const bool may_lag_;
  const Time now_ = Now();
  std::map<std::string, v1::PushRequest> pushes_;  // by stream
  uint64_t mistimed_ = 0;
};

}  // namespace lockstep
