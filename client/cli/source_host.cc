#include "client/cli/source_host.h"

#include <unistd.h>

#include <optional>
#include <utility>

#include "client/cli/render/describe.h"
#include "client/cli/render/terminal.h"
#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/wording.h"
#include "service/sources/source.h"

namespace lockstep::cli {
namespace {

class TerminalHost final : public SourceHost {
 public:
  TerminalHost(const Client& client, std::string title, Duration patience)
      : client_(client), title_(std::move(title)), patience_(patience) {}

  absl::StatusOr<v1::Stream> GetStream(const std::string& name) override {
    return client_.GetStream(name);
  }
  absl::StatusOr<v1::StreamStatus> GetStatus(const std::string& name) override {
    return client_.GetStatus(name);
  }
  absl::Status CreateStream(const v1::CreateStreamRequest& request) override {
    return client_.GetOrCreateStream(request.stream(), request.config(), request.feed()).status();
  }
  absl::StatusOr<v1::Ack> Push(const v1::PushRequest& request) override {
    const Time start = Now();
    absl::StatusOr<v1::Ack> ack = client_.Push(request);
    failing_since_ = ack.ok() ? std::nullopt : std::optional(failing_since_.value_or(start));
    return ack;
  }

  void Note(const std::string& note) override { Tell(title_ + ": " + note); }
  void LeftOut(const std::string& what) override {
    if (std::exchange(last_loss_, what) != what) Note(what);
  }
  // Tells each trouble once, and its end.
  void Report(const absl::Status& status) override {
    const std::string trouble(status.message());
    if (std::exchange(last_trouble_, trouble) != trouble)
      Note(status.ok() ? "rows are coming again" : trouble + "; trying again");
  }
  bool IsPatient() const override { return failing_since_ && Now() - *failing_since_ < patience_; }

 private:
  const Client& client_;
  const std::string title_;
  const Duration patience_;
  std::optional<Time> failing_since_;
  std::string last_loss_;
  std::string last_trouble_;
};

std::string TitleOf(const Declaration& declaration) {
  const std::string& path = declaration.file.path;
  if (!path.empty()) return path == "-" ? "standard input" : path;
  return declaration.mqtt.url.empty() ? "Prometheus" : "MQTT";
}

absl::Status PrepareMqtt(const Client& client, Declaration& declaration) {
  if (!declaration.groups_path.empty()) return Invalid("with --mqtt, use --group-by for --groups");
  declaration.follow = true;
  NameMqttClient(std::to_string(gethostid()), declaration);
  const absl::StatusOr<v1::Stream> stream = client.GetStream(declaration.name());
  if (!stream.ok() || declaration.is_fleet()) return absl::OkStatus();
  return CheckFits(declaration.stream.config(), declaration.stream.feed(), *stream);
}

}  // namespace

absl::Status SendFromSource(const Client& client, Declaration declaration, Duration patience,
                            bool json) {
  absl::Status status = CheckSettings(declaration.stream.config().settings());
  if (!status.ok()) return status;
  const absl::StatusOr<v1::StreamStatus> found = client.GetStatus(declaration.name());
  if (!found.ok() && !absl::IsNotFound(found.status())) return found.status();
  if (!declaration.mqtt.url.empty()) status = PrepareMqtt(client, declaration);
  if (!status.ok()) return status;
  if (declaration.follow) Tell("following; Ctrl-C stops");
  const std::string title = TitleOf(declaration);
  TerminalHost host(client, title, declaration.follow ? patience : 0s);
  if (status = RunSource(declaration, host); !status.ok()) return ErrorAt(title, status);
  if (declaration.is_fleet()) return status;

  const absl::StatusOr<v1::StreamStatus> after = client.GetStatus(declaration.name());
  // No step was due.
  if (!after.ok()) return absl::IsNotFound(after.status()) ? status : after.status();
  const v1::StreamStatus before = found.value_or(v1::StreamStatus());
  v1::Ack ack;
  ack.set_rows(after->rows());
  ack.set_revision(after->revision());
  ack.set_applied_rows(after->rows() - before.rows());
  json ? PrintJson(ack) : PrintLine(SentText(Counted(ack.applied_rows(), "row"), before, *after));
  return status;
}

}  // namespace lockstep::cli
