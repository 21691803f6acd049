#include "service/sources/source.h"

#include <algorithm>
#include <array>

#include "service/base/invalid.h"
#include "service/monitor/config.h"

namespace lockstep {

std::string_view SourceKind(const Declaration& declaration) {
  if (!declaration.prometheus.http.url.empty()) return "prometheus";
  if (!declaration.file.path.empty()) return "file";
  return declaration.mqtt.url.empty() ? "" : "mqtt";
}

absl::Status CheckSource(const Declaration& declaration) {
  const bool prometheus = !declaration.prometheus.http.url.empty();
  const bool file = !declaration.file.path.empty();
  const bool mqtt = !declaration.mqtt.url.empty();
  const LabelRules& rules = declaration.rules;
  if (std::ranges::count(std::array{prometheus, file, mqtt}, true) > 1)
    return Invalid("give only one of a file, --prometheus and --mqtt");
  if (declaration.prometheus.queries.empty() == prometheus)
    return Invalid("--prometheus and --query go together");
  if (declaration.mqtt.topics.empty() == mqtt) return Invalid("--mqtt and --topic go together");
  if (file && rules.stream_by.size() + rules.group_by.size() + rules.peers_by.size() > 0)
    return Invalid("a file has no labels for --stream-by, --group-by or --peers-by");
  if (rules.group_by.size() > kMaxGroupDepth)
    return Invalid("--group-by takes at most {} labels", kMaxGroupDepth);
  if (prometheus) return CheckPrometheus(declaration.prometheus);
  return mqtt ? CheckMqtt(declaration.mqtt, rules) : absl::OkStatus();
}

absl::Status RunSource(const Declaration& declaration, SourceHost& host) {
  const std::string_view kind = SourceKind(declaration);
  if (kind == "prometheus") return PollPrometheus(declaration, host);
  return kind == "file" ? FollowFile(declaration, host) : FollowMqtt(declaration, host);
}

}  // namespace lockstep
