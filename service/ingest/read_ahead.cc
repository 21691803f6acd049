#include "service/ingest/read_ahead.h"

#include <future>
#include <utility>

#include "service/ingest/gatherer.h"

namespace lockstep {
namespace {

class AheadTable final : public Table {
 public:
  explicit AheadTable(std::unique_ptr<Table> table) : table_(std::move(table)) {}

  const std::vector<std::string>& channels() const override { return table_->channels(); }
  bool has_times() const override { return table_->has_times(); }
  std::optional<double> FractionRead() const override { return fraction_; }

  std::vector<std::string> TakeNotes() override {
    if (reading_.valid()) reading_.wait();
    return table_->TakeNotes();
  }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    if (absl::Status status = reading_.valid() ? reading_.get() : Read(max_rows); !status.ok())
      return status;
    fraction_ = table_->FractionRead();
    std::swap(given_, next_);
    if (given_.values.empty()) return std::nullopt;
    reading_ = std::async(std::launch::async, &AheadTable::Read, this, max_rows);
    return given_.View();
  }

 private:
  absl::Status Read(size_t max_rows) {
    const absl::StatusOr<std::optional<Rows>> read = table_->Next(max_rows);
    const Rows rows = read.value_or(std::nullopt).value_or(Rows());
    const auto values = std::get<std::span<const double>>(rows.values);
    next_.values.assign(values.begin(), values.end());
    next_.times.assign(rows.times.begin(), rows.times.end());
    return read.status();
  }

  const std::unique_ptr<Table> table_;
  GatheredRows given_;
  GatheredRows next_;
  std::optional<double> fraction_;
  // Last, so that it is waited for before the rest is destroyed.
  std::future<absl::Status> reading_;
};

}  // namespace

std::unique_ptr<Table> ReadAhead(std::unique_ptr<Table> table) {
  return std::make_unique<AheadTable>(std::move(table));
}

}  // namespace lockstep
