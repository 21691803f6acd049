// `lockstep verdict` and `lockstep verdicts`: say what an alarm was, and list what has been said.
#include <format>
#include <memory>
#include <optional>
#include <string>

#include "client/cli/command.h"
#include "client/cli/flags.h"
#include "client/cli/render/terminal.h"
#include "client/cli/render/wording.h"
#include "client/cli/server_command.h"
#include "service/base/wording.h"

namespace lockstep::cli {
namespace {

struct VerdictOptions : Target {
  std::optional<uint64_t> id;
  // Unspecified withdraws.
  v1::Verdict::Kind kind = v1::Verdict::KIND_UNSPECIFIED;
};

std::string VerdictText(const v1::Verdict& verdict) {
  return std::format(
      "Alarm {} was {}: {}; from row {}{}.", verdict.alarm().id(),
      Words(v1::Verdict::Kind_Name(verdict.kind()), "KIND_"),
      Listed(verdict.alarm().channels(), std::mem_fn(&v1::NamedChannel::name)), verdict.from_row(),
      verdict.has_until_row() ? std::format(", withdrawn at row {}", verdict.until_row()) : "");
}

absl::Status Judge(const Client& client, const VerdictOptions& options) {
  const uint64_t id = options.id.value_or(0);
  v1::UpdateStreamRequest request;
  request.set_stream(options.stream);
  if (options.kind == v1::Verdict::KIND_UNSPECIFIED) {
    request.add_withdraw_verdicts(id);
  } else {
    const absl::StatusOr<v1::Alarm> alarm = client.GetAlarm(options.stream, id);
    if (!alarm.ok()) return alarm.status();
    v1::Verdict& verdict = *request.add_add_verdicts();
    verdict.set_kind(options.kind);
    *verdict.mutable_alarm() = *alarm;
  }
  const absl::StatusOr<v1::Stream> stream = client.UpdateStream(request);
  if (!stream.ok()) return stream.status();
  v1::Verdict latest;
  for (const v1::Verdict& verdict : stream->config().verdicts()) {
    if (verdict.alarm().id() == id) latest = verdict;
  }
  return Report(absl::StatusOr<v1::Verdict>(latest), options, VerdictText);
}

absl::Status ListVerdicts(const Client& client, const Target& options) {
  const absl::StatusOr<v1::Stream> stream = client.GetStream(options.stream);
  if (!stream.ok()) return stream.status();
  for (const v1::Verdict& verdict : stream->config().verdicts())
    options.json ? PrintJson(verdict) : PrintLine(VerdictText(verdict));
  if (!options.json)
    PrintLine(Counted(stream->config().verdicts_size(), "verdict") + " in " + options.stream + ".");
  return absl::OkStatus();
}

}  // namespace

Command VerdictCommand() {
  const auto options = std::make_shared<VerdictOptions>();
  Command command = ServerCommand("verdict", "Say that an alarm was normal, or that it was real.",
                                  options, Judge);
  const auto store_kind = [options](const std::string& text) {
    const absl::StatusOr<size_t> choice = ParseChoice(text, {"withdraw", "normal", "real"});
    options->kind = static_cast<v1::Verdict::Kind>(choice.value_or(0));
    return choice.status();
  };
  command.Add({IdFlag("The alarm, open or closed.", options->id),
               {"VERDICT", "",
                "normal: its like raises no alarm. real: it is never learned as normal. withdraw: "
                "neither any more.",
                store_kind, Flag::Use::kRequired}});
  return command;
}

Command VerdictsCommand() {
  return ServerCommand("verdicts", "List a stream's verdicts; scan --verdicts reads the JSON.",
                       std::make_shared<Target>(), ListVerdicts);
}

}  // namespace lockstep::cli
