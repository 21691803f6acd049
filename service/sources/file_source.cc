// Sends what a file has, and then each line that is added to it.
#include <format>
#include <utility>

#include "service/sources/series.h"
#include "service/sources/source.h"
#include "service/sources/table_feed.h"

namespace lockstep {
namespace {

constexpr Duration kLookForLinesEvery = 100ms;

std::vector<v1::Channel> ChannelsOf(const Table& table, const Declaration& declaration) {
  std::vector<v1::Channel> channels;
  for (const std::string& name : table.channels())
    DescribeChannel(declaration, name, "", {}, channels.emplace_back());
  return channels;
}

// From one header until it ends, has another, or is replaced.
class FileReading {
 public:
  FileReading(const Declaration& declaration, SourceHost& host)
      : declaration_(declaration), host_(host) {}

  absl::Status Open(uint64_t skipped_lines) {
    const absl::StatusOr<v1::Stream> found = host_.GetStream(declaration_.name());
    if (!found.ok() && !absl::IsNotFound(found.status())) return found.status();
    const v1::Stream stream = found.value_or(v1::Stream());
    const std::string& path = declaration_.file.path;
    const v1::Settings& settings = declaration_.stream.config().settings();
    TableOptions options = declaration_.file.table;
    ReadFor(stream, settings, options);
    options.interval = ToDuration(declaration_.stream.feed().interval());
    options.as_ticks = options.follow = true;
    options.stop = host_.stop_token();
    options.skipped_lines = skipped_lines;
    absl::StatusOr<std::unique_ptr<Table>> table = OpenTable(path, options);
    if (!table.ok()) return table.status();
    table_ = *std::move(table);
    for (const std::string& note : table_->TakeNotes()) host_.Note(note);
    if (absl::Status status = CheckHasTimes(*table_, settings); !status.ok()) return status;

    v1::StreamConfig config;
    for (const v1::Channel& channel : ChannelsOf(*table_, declaration_))
      config.add_channels()->set_name(channel.name());
    // A wide file with other columns is likelier the wrong file.
    if (declaration_.must_fit && found.ok() && !table_->gains_channels()) {
      if (absl::Status status = CheckFits(config, {}, stream); !status.ok()) return status;
    }

    const absl::StatusOr<TableTraits> traits =
        TraitsOf(path, config, table_->has_times(), stream, declaration_.sending,
                 [&] { return OpenTable(path, options); });
    if (!traits.ok()) return traits.status();
    traits_ = *traits;
    return OpenFeed();
  }

  absl::Status Run() {
    const size_t batch_rows = feed_->sender().BatchRows(declaration_.batch_rows);
    for (bool is_new = true; host_.IsOn();) {
      const absl::StatusOr<std::optional<Rows>> next = table_->Next(batch_rows);
      if (!next.ok()) return next.status();
      if (const std::optional<Rows>& rows = *next) {
        if (absl::Status status = Send(*rows); !status.ok()) return status;
        continue;
      }
      for (const std::string& note : table_->TakeNotes()) host_.LeftOut(note);
      if (absl::Status status = feed_->sender().CatchUp(); !status.ok()) return status;
      if (std::exchange(is_new, false)) host_.Report(absl::OkStatus());
      if (!table_->growing()) break;
      host_.Pause(kLookForLinesEvery);
    }
    return absl::OkStatus();
  }

  const Table& table() const { return *table_; }
  const TableTraits& traits() const { return traits_; }

 private:
  absl::Status OpenFeed() {
    auto feed = TableFeed::Open(declaration_, host_, declaration_.name(),
                                ChannelsOf(*table_, declaration_), traits_);
    if (!feed.ok()) return feed.status();
    feed_ = *std::move(feed);
    return absl::OkStatus();
  }

  absl::Status Send(const Rows& rows) {
    if (table_->channels().size() > feed_->width()) {
      if (absl::Status status = OpenFeed(); !status.ok()) return status;
    }
    // There may be many more channels than the size of a batch was chosen for.
    const size_t width = feed_->width();
    const size_t step = feed_->sender().BatchRows(declaration_.batch_rows);
    absl::Status status;
    for (size_t done = 0; done < CountRows(rows, width) && status.ok(); done += step)
      status = feed_->sender().Send(Slice(rows, width, done, step));
    return status;
  }

  const Declaration& declaration_;
  SourceHost& host_;
  std::unique_ptr<Table> table_;
  TableTraits traits_;
  std::unique_ptr<TableFeed> feed_;
};

}  // namespace

absl::Status FollowFile(const Declaration& declaration, SourceHost& host) {
  for (uint64_t skipped_lines = 0;;) {
    FileReading reading(declaration, host);
    absl::Status status = reading.Open(skipped_lines);
    if (status.ok()) status = reading.Run();
    if (!status.ok() || !host.Pause(kLookForLinesEvery) || !reading.traits().is_whole)
      return status;
    skipped_lines = reading.table().lines_before_header();
    host.Note(skipped_lines > 0 ? std::format("line {} is a new header", skipped_lines + 1)
                                : "the file is new, so it is read from its start");
  }
}

}  // namespace lockstep
