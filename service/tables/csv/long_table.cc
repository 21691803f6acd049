#include "service/tables/csv/long_table.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <format>
#include <utility>

#include "service/base/errors.h"
#include "service/base/invalid.h"
#include "service/base/quoting.h"
#include "service/base/time.h"
#include "service/base/wording.h"
#include "service/ingest/time_rules.h"
#include "service/monitor/config.h"
#include "service/tables/csv/long_form.h"
#include "service/tables/pivot.h"

namespace lockstep {
namespace {

// With fewer of its cells filled, a table is mostly ticks that share no time.
constexpr double kThinShare = 0.6;
constexpr double kThinnestShare = 0.02;
constexpr double kFewCells = 1e6;
// A preview is offered rows often, so that it is seldom idle, but takes many when it is behind.
constexpr uint64_t kLinesPerPreview = 4 << 10;
constexpr size_t kMostPreviewValues = 128 << 10;
constexpr size_t kMostNotes = 10;

class LongTable final : public Table {
 public:
  LongTable(std::unique_ptr<RowParser> parser, Duration interval)
      : parser_(std::move(parser)),
        layout_(parser_->layout()),
        interval_(interval),
        pivot_(interval),
        notes_(layout_.notes),
        values_(layout_.channel_columns.size()) {}

  absl::Status Open(const TableOptions& options) {
    preview_ = options.preview;
    if (absl::Status status = ReadAll(); !status.ok()) return status;
    CheckPreview();
    preview_ = nullptr;
    if (channels_.empty()) return TooShort("the file has no rows with a time up to tomorrow");
    if (growing() && !layout_.name_columns.empty()) Expect(options.known_channels);
    notes_.insert(notes_.begin(), Summary(layout_, channels_));
    const size_t values = pivot_.values();
    const double cells =
        static_cast<double>(pivot_.times()) * static_cast<double>(channels_.size());
    pivot_.Release(growing());
    return interval_ > 0s ? absl::OkStatus() : CheckTimesAreShared(values, cells);
  }

  const std::vector<std::string>& channels() const override { return channels_; }
  bool gains_channels() const override { return growing() && !layout_.name_columns.empty(); }
  bool has_times() const override { return true; }
  bool growing() const override { return parser_->growing(); }
  uint64_t lines_before_header() const override { return parser_->lines_before_header(); }
  uint64_t mistimed_rows() const override { return mistimed_; }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    if (std::optional<Rows> rows = pivot_.Next(max_rows, channels_.size())) return rows;
    if (absl::Status status = ReadAll(); !status.ok()) return status;
    // Without an interval, a row that has every channel need not wait for the next.
    const bool complete = interval_ == 0s && std::ranges::all_of(series_, [&](const Series& one) {
                            return one.last_time == series_.front().last_time;
                          });
    pivot_.Release(growing() && !complete);
    return pivot_.Next(max_rows, channels_.size());
  }

  std::optional<double> FractionRead() const override {
    return growing() ? std::nullopt : pivot_.FractionGiven();
  }
  std::vector<std::string> TakeNotes() override {
    std::ranges::move(parser_->TakeNotes(), std::back_inserter(notes_));
    return std::exchange(notes_, {});
  }

 private:
  // The channels of one name.
  struct Series {
    std::string name;
    std::optional<Time> last_time;
    // The series of the line that followed its last one, which is nearly always the next again.
    size_t follower = 0;
  };

  // The stream's channels may be in lines that are still to come.
  void Expect(const std::vector<std::string>& known_channels) {
    const std::string heading =
        values_.size() == 1 ? "" : layout_.names[layout_.channel_columns.front()] + " ";
    for (const std::string& channel : known_channels) {
      if (channel.starts_with(heading))
        Find(std::string_view(channel).substr(heading.size())).IgnoreError();
    }
  }

  absl::Status ReadAll() {
    now_ = Now();
    for (uint64_t lines = 1;; ++lines) {
      const absl::StatusOr<bool> found = parser_->Next();
      if (!found.ok()) return found.status();
      if (!*found) break;
      if (absl::Status status = ReadRow(); !status.ok()) return status;
      if (lines % kLinesPerPreview == 0) OfferPreview();
    }
    mistimed_ += future_ + late_;
    for (const auto& [count, cause] : {std::pair(&future_, "dated more than a day in the future"),
                                       {&late_, "that came after later rows had been sent"}}) {
      if (*count > 0)
        notes_.push_back(
            std::format("skipped {} {}", Counted(std::exchange(*count, 0), "line"), cause));
    }
    return absl::OkStatus();
  }

  void OfferPreview() {
    CheckPreview();
    if (preview_ == nullptr || !pivot_.in_order() || !preview_->IsReady()) return;
    const size_t max_rows = std::max<size_t>(1, kMostPreviewValues / channels_.size());
    if (const std::optional<Rows> rows = pivot_.Peek(max_rows, channels_.size())) {
      previewed_channels_ = channels_.size();
      preview_->Show(channels_, *rows);
    }
  }

  void CheckPreview() {
    if (preview_ == nullptr || previewed_channels_ == 0) return;
    if (!pivot_.in_order() || channels_.size() != previewed_channels_)
      std::exchange(preview_, nullptr)->Withdraw();
  }

  absl::Status ReadRow() {
    const std::string_view name = Name();
    if (series_.empty() || series_[series_[current_].follower].name != name) {
      if (absl::Status status = Find(name); !status.ok()) return growing() ? Skip(status) : status;
    }
    current_ = series_[current_].follower;
    Series& series = series_[current_];
    const absl::StatusOr<bool> usable =
        parser_->ReadTime(time_, /*same_row=*/series.last_time != time_);
    if (!usable.value_or(false)) return usable.status();
    absl::Status status = parser_->ReadValues(values_.data());
    if (!status.ok()) return status;
    if (CheckTime(time_, std::nullopt, now_) != TimeFault::kNone) {
      ++future_;
      return status;
    }
    if (series.last_time == time_ && first_repeat_ == 0) first_repeat_ = parser_->line();
    series.last_time = time_;
    bool in_time = true;
    for (size_t i = 0; i < values_.size(); ++i)
      in_time = pivot_.Add(time_, current_ * values_.size() + i, values_[i]);
    late_ += in_time ? 0 : 1;
    return status;
  }

  std::string_view Name() {
    if (layout_.name_columns.size() == 1) return parser_->cell(layout_.name_columns.front());
    joined_.clear();
    for (const size_t column : layout_.name_columns) {
      if (!joined_.empty() && !parser_->cell(column).empty()) joined_ += ' ';
      joined_ += parser_->cell(column);
    }
    return joined_;
  }

  absl::Status Skip(const absl::Status& fault) {
    if (notes_.size() < kMostNotes) notes_.push_back("skipped " + std::string(fault.message()));
    return absl::OkStatus();
  }

  // Makes that series the follower of the current one.
  absl::Status Find(std::string_view name) {
    auto found = by_name_.find(absl::string_view(name.data(), name.size()));
    if (found == by_name_.end()) {
      if (absl::Status status = AddChannels(name); !status.ok()) return status;
      found = by_name_.emplace(name, series_.size()).first;
      series_.push_back({std::string(name)});
    }
    series_[current_].follower = found->second;
    return absl::OkStatus();
  }

  absl::Status AddChannels(std::string_view name) {
    if (!layout_.name_columns.empty()) {
      const std::string place = parser_->Place(layout_.name_columns.front());
      if (name.empty()) return Invalid("{}: the name is missing", place);
      if (channels_.size() + values_.size() > kMaxChannels) {
        return Invalid("{}: there are more than {}; see --name-column", place,
                       Counted(kMaxChannels, "channel"));
      }
    }
    if (absl::Status status = CheckUtf8(name, parser_->line()); !status.ok()) return status;
    for (const size_t column : layout_.channel_columns) {
      const std::string& heading = layout_.names[column];
      channels_.push_back(name.empty()          ? heading
                          : values_.size() == 1 ? std::string(name)
                                                : std::format("{} {}", heading, name));
    }
    return absl::OkStatus();
  }

  absl::Status CheckTimesAreShared(size_t values, double cells) {
    const size_t clashes = pivot_.CountClashes(channels_.size());
    if (AreMany(clashes, values))
      return SharedTimesError(std::max(first_repeat_, layout_.data_line));
    if (clashes > 0)
      notes_.push_back(
          std::format("skipped {} with a repeated time and name", Counted(clashes, "value")));
    const double share = static_cast<double>(values) / cells;
    if (share >= kThinShare) return absl::OkStatus();
    const std::string advice = std::format(
        "channels seldom share a time, so {:.0f}% of the cells are empty; --interval, as in "
        "--interval 1m, gathers them into rows",
        100 * (1 - share));
    // In a file that is followed, channels come and go.
    if (share < kThinnestShare && cells > kFewCells && !growing()) return Invalid("{}", advice);
    notes_.push_back(advice);
    return absl::OkStatus();
  }

  const std::unique_ptr<RowParser> parser_;
  const TableLayout& layout_;
  const Duration interval_;
  Pivot pivot_;
  std::vector<std::string> notes_;
  std::vector<std::string> channels_;

  std::vector<Series> series_;
  absl::flat_hash_map<std::string, size_t> by_name_;

  Preview* preview_ = nullptr;
  size_t previewed_channels_ = 0;

  size_t current_ = 0;
  Time time_;
  std::vector<double> values_;
  std::string joined_;
  Time now_;
  uint64_t first_repeat_ = 0;
  uint64_t future_ = 0;
  uint64_t late_ = 0;
  uint64_t mistimed_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> OpenLongTable(std::unique_ptr<RowParser> parser,
                                                     const TableOptions& options) {
  auto table = std::make_unique<LongTable>(std::move(parser), options.interval);
  if (absl::Status status = table->Open(options); !status.ok()) return status;
  return table;
}

}  // namespace lockstep
