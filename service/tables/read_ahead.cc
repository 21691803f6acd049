#include "service/tables/read_ahead.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "service/ingest/gatherer.h"

namespace lockstep {
namespace {

// Several batches wait, since the caller takes far longer over some than over others.
constexpr size_t kMostWaitingBatches = 16;
constexpr size_t kMostWaitingValues = 512 << 10;

class AheadTable final : public Table {
 public:
  explicit AheadTable(std::unique_ptr<Table> table) : table_(std::move(table)) {}

  const std::vector<std::string>& channels() const override { return table_->channels(); }
  bool has_times() const override { return table_->has_times(); }
  std::optional<double> FractionRead() const override { return given_.fraction; }

  std::vector<std::string> TakeNotes() override {
    const std::scoped_lock lock(table_mutex_);
    return table_->TakeNotes();
  }

  absl::StatusOr<std::optional<Rows>> Next(size_t max_rows) override {
    if (!reader_.joinable()) {
      const size_t batch_values = std::max<size_t>(1, max_rows * channels().size());
      queue_.resize(std::clamp<size_t>(kMostWaitingValues / batch_values, 1, kMostWaitingBatches));
      reader_ =
          std::jthread([this, max_rows](const std::stop_token& stop) { ReadAll(max_rows, stop); });
      Take();
    } else if (!given_.is_last()) {
      Take();
    }
    if (given_.exception) std::rethrow_exception(given_.exception);
    if (!given_.status.ok()) return given_.status;
    if (given_.is_last()) return std::nullopt;
    return given_.rows.View();
  }

 private:
  struct Batch {
    bool is_last() const { return rows.values.empty(); }

    GatheredRows rows;
    std::optional<double> fraction;
    absl::Status status;
    std::exception_ptr exception;
  };

  // Batches are swapped out of the queue, so that their memory is used again.
  void Take() {
    std::unique_lock lock(queue_mutex_);
    changed_.wait(lock, [this] { return taken_ < queued_; });
    std::swap(given_, queue_[taken_++ % queue_.size()]);
    if (IsHalfEmpty()) changed_.notify_one();
  }

  void ReadAll(size_t max_rows, const std::stop_token& stop) {
    for (bool ended = false; !ended && !stop.stop_requested();) {
      Batch& batch = queue_[queued_ % queue_.size()];
      Read(max_rows, batch);
      ended = batch.is_last();
      std::unique_lock lock(queue_mutex_);
      ++queued_;
      changed_.notify_one();
      if (queued_ - taken_ == queue_.size())
        changed_.wait(lock, stop, [this] { return IsHalfEmpty(); });
    }
  }

  void Read(size_t max_rows, Batch& batch) try {
    const std::scoped_lock lock(table_mutex_);
    const absl::StatusOr<std::optional<Rows>> read = table_->Next(max_rows);
    batch.rows.Assign(read.value_or(std::nullopt).value_or(Rows()));
    batch.fraction = table_->FractionRead();
    batch.status = read.status();
  } catch (...) {
    batch = {.exception = std::current_exception()};
  }

  // Waking the reader is slow, so it is woken for several batches at a time.
  bool IsHalfEmpty() const { return queued_ - taken_ <= queue_.size() / 2; }

  // Guards *table_.
  std::mutex table_mutex_;
  const std::unique_ptr<Table> table_;
  Batch given_;

  // Guards queued_ and taken_.
  std::mutex queue_mutex_;
  std::condition_variable_any changed_;
  // A ring. The batches from taken_ to queued_ are the caller's, and the rest the reader's.
  std::vector<Batch> queue_;
  size_t queued_ = 0;
  size_t taken_ = 0;
  // Last, so that it is stopped before the rest is destroyed.
  std::jthread reader_;
};

}  // namespace

std::unique_ptr<Table> ReadAhead(std::unique_ptr<Table> table) {
  return std::make_unique<AheadTable>(std::move(table));
}

}  // namespace lockstep
