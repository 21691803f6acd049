// `lockstep decisions`: shows which channels carry a signal now.
#include <algorithm>
#include <format>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/server_command.h"
#include "service/base/wording.h"

namespace lockstep::cli {
namespace {

std::vector<std::string> DecisionLines(const v1::Decisions& decisions) {
  constexpr size_t kLeastShown = 10;
  std::vector<v1::Decision> channels(decisions.channels().begin(), decisions.channels().end());
  std::ranges::stable_sort(channels, std::greater(), &v1::Decision::weight);
  const size_t signals = std::ranges::count_if(channels, &v1::Decision::signal);
  std::vector<std::string> lines = {
      std::format("A signal in {} of {} over the last {}.", signals,
                  Counted(channels.size(), "channel"), Counted(decisions.window_rows(), "row")),
      "WEIGHT    SCORE  SIGNAL  RARITY  CHANNEL"};
  channels.resize(std::min(channels.size(), std::max(signals, kLeastShown)));
  for (const v1::Decision& channel : channels) {
    lines.push_back(std::format("{:6.2f} {:8.1f}  {:<6}  {:6.1f}  {}", channel.weight(),
                                channel.score(), channel.signal() ? "yes" : "no", channel.rarity(),
                                channel.name()));
  }
  return lines;
}

absl::Status ShowDecisions(const Client& client, const Target& query) {
  return Report(client.GetDecisions(query.stream), query, DecisionLines);
}

}  // namespace

Command DecisionsCommand() {
  return ServerCommand("decisions", "Show which channels carry a signal now.",
                       std::make_shared<Target>(), ShowDecisions);
}

}  // namespace lockstep::cli
