// The server as the host of a source.
#pragma once

#include <spdlog/spdlog.h>

#include <string>
#include <utility>

#include "service/base/quoting.h"
#include "service/server/ask.h"
#include "service/sources/host.h"

namespace lockstep {

// It tells the Api's board of sources how the one of that name is doing.
class LocalHost : public SourceHost {
 public:
  LocalHost(Api& api, Caller caller, std::string name)
      : api_(api), caller_(std::move(caller)), name_(std::move(name)) {}

  absl::StatusOr<v1::Stream> GetStream(const std::string& name) override {
    return Ask<v1::Stream>(api_, caller_, "GetStream", About<v1::GetStreamRequest>(name));
  }
  absl::StatusOr<v1::StreamStatus> GetStatus(const std::string& name) override {
    return Ask<v1::StreamStatus>(api_, caller_, "GetStatus", About<v1::GetStatusRequest>(name));
  }
  absl::Status CreateStream(const v1::CreateStreamRequest& request) override {
    return Ask<v1::Stream>(api_, caller_, "CreateStream", request).status();
  }
  absl::StatusOr<v1::Ack> Push(const v1::PushRequest& request) override {
    return Ask<v1::Ack>(api_, caller_, "Push", request);
  }

  void Note(const std::string& note) override {
    spdlog::info("source {}: {}", Quoted(name_), Printable(note));
  }
  void LeftOut(const std::string& what) override { api_.sources().LeftOut(name_, what); }
  void Report(const absl::Status& status) override { api_.sources().Report(name_, status); }
  void Stored(Time newest) override { api_.sources().Stored(name_, newest); }

  bool TakesWrites() const override { return api_.store().CheckWritable().ok(); }

 protected:
  Api& api() const { return api_; }
  const std::string& name() const { return name_; }

 private:
  Api& api_;
  const Caller caller_;
  const std::string name_;
};

}  // namespace lockstep
