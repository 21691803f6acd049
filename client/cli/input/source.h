// The file that `scan` and `send` read, and the stream that it describes.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "lockstep/v1/service.pb.h"
#include "service/tables/table.h"

namespace lockstep::cli {

struct SourceOptions {
  std::string path;
  // Files that continue it.
  std::vector<std::string> more_paths;
  std::string sheet;
  // Those of a .npy file's columns and rows.
  std::string names_path;
  std::string times_path;
  std::string groups_path;
  std::string verdicts_path;
  // Only what the user gave.
  v1::Settings settings;
  TableOptions table;
};

// As OpenTable, and a workbook too.
absl::StatusOr<std::unique_ptr<Table>> OpenFile(const std::string& path, const std::string& sheet,
                                                TableOptions options);

Flag GroupsFlag(std::string& path);
// FILE, the stream's settings, --groups and the flags on reading the file.
std::vector<Flag> SourceFlags(SourceOptions& options);

// Tells the user what the reader notes and how far it has come. Its errors name the file.
class Source {
 public:
  // `stream` is the one that its rows will join, if there is one.
  static absl::StatusOr<Source> Open(const SourceOptions& options, const v1::Stream& stream = {});

  const std::string& name() const { return name_; }
  // The file's channels with their groups and rules, and the settings as given.
  const v1::StreamConfig& config() const { return config_; }
  bool has_times() const { return table_->has_times(); }

  // Hands every row to `take`, `batch_rows` at a time. Stops at the first error of either.
  absl::Status Read(size_t batch_rows, const std::function<absl::Status(const Rows&)>& take);

 private:
  Source(std::string name, std::unique_ptr<Table> table);
  static absl::StatusOr<Source> Of(std::string name, std::unique_ptr<Table> table,
                                   const SourceOptions& options);

  void Note(const std::string& note) const;
  void TellNotes();

  std::string name_;
  std::unique_ptr<Table> table_;
  v1::StreamConfig config_;
};

}  // namespace lockstep::cli
