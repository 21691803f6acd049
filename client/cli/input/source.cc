#include "client/cli/input/source.h"

#include <format>
#include <utility>
#include <variant>

#include "client/cli/flags.h"
#include "client/cli/input/joined_table.h"
#include "client/cli/input/labels.h"
#include "client/cli/input/workbook.h"
#include "client/cli/render/terminal.h"
#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/wording.h"
#include "service/options/settings.h"
#include "service/stats/row_kernels.h"
#include "service/tables/groups.h"

#include "service/tables/table_fit.h"
#include "service/tables/verdict_file.h"

namespace lockstep::cli {

absl::StatusOr<std::unique_ptr<Table>> OpenFile(const std::string& path, const std::string& sheet,
                                                TableOptions options) {
  if (!IsZip(path)) return OpenTable(path, options);

  absl::StatusOr<std::string> text = ReadSheet(path, sheet);
  if (!text.ok()) return text.status();
  options.separator = ',';
  options.encoding.clear();
  return ParseTable(*std::move(text), options);
}

Flag GroupsFlag(std::string& path) {
  return {.name = "--groups",
          .value_name = "FILE",
          .help =
              "CSV of channel,group. A group may be a path such as plant/line/pump. With a "
              "header, it may also have the columns transform, direction, min_shift, sets, lowest, "
              "highest, input and peers.",
          .set = StoreIn(path),
          .heading = "Stream settings"};
}

std::vector<Flag> SourceFlags(SourceOptions& options) {
  std::vector<Flag> flags = SettingsFlags(options.settings);
  flags.push_back(GroupsFlag(options.groups_path));
  flags.push_back({"FILE", "", kFileHelp, StoreIn(options.path), Flag::Use::kRequired});
  for (Flag& flag : TableFlags(options.table)) flags.push_back(std::move(flag));
  flags.push_back({.name = "--sheet",
                   .value_name = "NAME",
                   .help = "The sheet of a workbook.",
                   .set = StoreIn(options.sheet),
                   .heading = flags.back().heading});
  return flags;
}

absl::StatusOr<Source> Source::Open(const SourceOptions& options, const v1::Stream& stream) {
  if (absl::Status status = CheckSettings(options.settings); !status.ok()) return status;
  std::string name = options.path == "-" ? "standard input" : options.path;
  TableOptions table_options = options.table;
  ReadFor(stream, options.settings, table_options);
  const auto open = [sheet = options.sheet, table_options](const std::string& path) {
    return OpenFile(path, sheet, table_options);
  };
  std::vector<std::string> paths = {options.path};
  paths.append_range(options.more_paths);
  if (paths.size() > 1) name = Counted(paths.size(), "file");
  auto table = paths.size() > 1 ? JoinTables(paths, open) : open(options.path);
  if (table.ok() && !(options.names_path.empty() && options.times_path.empty()))
    table = Labelled(*std::move(table), options.names_path, options.times_path);
  if (!table.ok()) return ErrorAt(name, table.status());
  return Of(name, *std::move(table), options);
}

absl::StatusOr<Source> Source::Of(std::string name, std::unique_ptr<Table> table,
                                  const SourceOptions& options) {
  Source source(std::move(name), std::move(table));

  source.TellNotes();
  if (absl::Status status = CheckHasTimes(*source.table_, options.settings); !status.ok())
    return ErrorAt(source.name_, status);
  *source.config_.mutable_settings() = options.settings;
  if (!options.groups_path.empty()) {
    const auto unknown = ApplyGroups(options.groups_path, options.table.encoding, source.config_);
    if (!unknown.ok()) return unknown.status();
    if (!unknown->empty()) {
      Tell(std::format("{}: not channels of {}: {}", options.groups_path, source.name_,
                       QuoteSome(*unknown)));
    }
  }
  if (!options.verdicts_path.empty()) {
    if (absl::Status status = ReadVerdicts(options.verdicts_path, source.config_); !status.ok())
      return status;
  }
  return source;
}

Source::Source(std::string name, std::unique_ptr<Table> table)
    : name_(std::move(name)), table_(std::move(table)) {
  for (const std::string& channel : table_->channels()) config_.add_channels()->set_name(channel);
}

void Source::Note(const std::string& note) const { Tell(name_ + ": " + note); }

void Source::TellNotes() {
  for (const std::string& note : table_->TakeNotes()) Note(note);
}

absl::Status Source::Read(size_t batch_rows, const std::function<absl::Status(const Rows&)>& take) {
  Progress progress;
  const size_t width = config_.channels_size();
  uint64_t count = 0;
  uint64_t missing = 0;
  while (true) {
    const absl::StatusOr<std::optional<Rows>> next = table_->Next(batch_rows);
    if (!next.ok()) return ErrorAt(name_, next.status());
    const std::optional<Rows>& rows = *next;
    if (!rows) break;
    if (absl::Status status = take(*rows); !status.ok()) return status;
    count += CountRows(*rows, width);
    missing += std::visit([](auto values) { return CountMissing(values); }, rows->values);
    progress.Update(count, table_->FractionRead());
  }
  TellNotes();
  if (missing > 0)
    Note(std::format("{} missing, of {}", Counted(missing, "value"),
                     Counted(count * width, "cell")));
  return absl::OkStatus();
}

}  // namespace lockstep::cli
