// What a source runs in: the server itself, or `lockstep send` with its connection.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "lockstep/v1/service.pb.h"
#include "service/base/time.h"

namespace lockstep {

// Its calls wait for their answers.
class SourceHost {
 public:
  virtual ~SourceHost() = default;

  virtual absl::StatusOr<v1::Stream> GetStream(const std::string& name) = 0;
  virtual absl::StatusOr<v1::StreamStatus> GetStatus(const std::string& name) = 0;
  virtual absl::Status CreateStream(const v1::CreateStreamRequest& request) = 0;
  virtual absl::StatusOr<v1::Ack> Push(const v1::PushRequest& request) = 0;

  // How the input is being read.
  virtual void Note(const std::string& note) = 0;
  // Something had to be left out, and the source goes on.
  virtual void LeftOut(const std::string& what) = 0;
  // Whether the source works. If not, it is about to try again.
  virtual void Report(const absl::Status& status) = 0;
  virtual void Stored(Time /*newest*/) {}

  // False once the source is to end, which for the server's shutdown the token says too.
  virtual bool IsOn() const { return true; }
  virtual std::stop_token stop_token() const { return {}; }
  // Whether a source waits for the server to take writes again.
  virtual bool IsPatient() const = 0;

  // If so, RESOURCE_EXHAUSTED is about a limit and not about the disk.
  virtual bool TakesWrites() const { return true; }

  // Returns IsOn(), early if that is false.
  bool Pause(Duration length) const;
  // Repeats a call for as long as its failure may pass, if the host is patient.
  absl::Status Persist(std::function_ref<absl::Status()> call);
  // Tells what the stream left out of a batch that it took.
  void TellLosses(const v1::PushRequest& push, const v1::Ack& ack);
};

// As when the server is away, or its disk is full.
bool MayPass(const absl::Status& failure);

// Fails with OUT_OF_RANGE if the batch that `ack` answers had rows or ticks that came too late.
absl::Status CheckNoneDropped(const v1::PushRequest& push, const v1::Ack& ack);

}  // namespace lockstep
