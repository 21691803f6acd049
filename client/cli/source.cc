#include "client/cli/source.h"

#include <utility>
#include <variant>

#include "client/cli/flags.h"
#include "client/cli/terminal.h"
#include "service/ingest/groups.h"
#include "service/ingest/message.h"
#include "service/ingest/settings.h"
#include "service/ingest/time_rules.h"
#include "service/monitor/config.h"

namespace lockstep {
namespace {

// A mistyped setting is reported before the file is read, and not as a fault of the file.
absl::Status CheckSettings(const v1::Settings& settings) {
  v1::StreamConfig config;
  config.add_channels()->set_name("any");
  *config.mutable_settings() = settings;
  config.mutable_settings()->clear_grid();  // it can only be checked against the channels
  return CompleteConfig(std::move(config)).status();
}

}  // namespace

Flag GroupsFlag(std::string& path) {
  return {.name = "--groups",
          .value_name = "FILE",
          .help =
              "CSV of channel,group. A group may be a path such as plant/line/pump. With a "
              "header, it may also have the columns transform, direction, min_shift and sets.",
          .set = StoreIn(path),
          .heading = "Stream settings"};
}

std::vector<Flag> SourceFlags(SourceOptions& options) {
  std::vector<Flag> flags = SettingsFlags(options.settings);
  flags.push_back(GroupsFlag(options.groups_path));
  flags.push_back({"FILE", "", "A CSV table or a NumPy .npy array; - is standard input.",
                   StoreIn(options.path), Flag::Use::kRequired});
  for (Flag& flag : TableFlags(options.table)) flags.push_back(std::move(flag));
  return flags;
}

absl::StatusOr<Source> Source::Open(const SourceOptions& options) {
  if (absl::Status status = CheckSettings(options.settings); !status.ok()) return status;
  const std::string name = options.path == "-" ? "standard input" : options.path;
  TableOptions table_options = options.table;
  if (!options.settings.timezone().empty()) table_options.timezone = options.settings.timezone();
  auto table = OpenTable(options.path, table_options);
  if (!table.ok()) return ErrorAt(name, table.status());

  Source source(name, *std::move(table));
  source.TellNotes();
  const auto timed_setting = SettingThatNeedsTimes(options.settings);
  if (timed_setting && !source.has_times()) {
    return Invalid("{} has no times, so {} must be a number of rows", name,
                   FlagName(std::string(*timed_setting)));
  }
  *source.config_.mutable_settings() = options.settings;
  if (!options.groups_path.empty()) {
    const absl::Status status = source.AddGroups(options);
    if (!status.ok()) return ErrorAt(options.groups_path, status);
  }
  return source;
}

Source::Source(std::string name, std::unique_ptr<Table> table)
    : name_(std::move(name)), table_(std::move(table)) {
  for (const std::string& channel : table_->channels()) config_.add_channels()->set_name(channel);
}

absl::Status Source::AddGroups(const SourceOptions& options) {
  const auto groups = ReadGroups(options.groups_path, config_, options.table.encoding);
  if (!groups.ok()) return groups.status();
  for (const auto& [position, channel] : groups->channels) {
    *config_.mutable_channels(position) = channel;
  }
  if (!groups->unknown_channels.empty()) {
    Tell(fmt::format("{}: not channels of {}: {}", options.groups_path, name_,
                     QuoteSome(groups->unknown_channels)));
  }
  return absl::OkStatus();
}

void Source::TellNotes() {
  for (const std::string& note : table_->TakeNotes()) Tell(name_ + ": " + note);
}

absl::Status Source::Read(size_t batch_rows, const std::function<absl::Status(const Rows&)>& take) {
  Progress progress;
  uint64_t count = 0;
  while (true) {
    const absl::StatusOr<std::optional<Rows>> rows = table_->Next(batch_rows);
    if (!rows.ok()) return ErrorAt(name_, rows.status());
    if (!rows->has_value()) break;
    if (absl::Status status = take(**rows); !status.ok()) return status;
    count += CountRows(**rows, config_.channels_size());
    progress.Update(count, table_->FractionRead());
  }
  TellNotes();
  return absl::OkStatus();
}

}  // namespace lockstep
