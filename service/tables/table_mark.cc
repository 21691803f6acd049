#include "service/tables/table_mark.h"

#include <libdeflate.h>

#include <span>
#include <utility>
#include <variant>

namespace lockstep {
namespace {

constexpr int kDistinctiveChanges = 8;

uint32_t Checksum(uint32_t so_far, const Rows& rows) {
  const auto bytes = std::visit([](auto values) { return std::as_bytes(values); }, rows.values);
  // Given no bytes, it would start again.
  return bytes.empty() ? so_far : libdeflate_crc32(so_far, bytes.data(), bytes.size());
}

}  // namespace

TableMarker::TableMarker(const v1::StreamConfig& table) : channels_(table.channels_size()) {
  for (const v1::Channel& channel : table.channels()) {
    mark_.set_checksum(
        libdeflate_crc32(mark_.checksum(), channel.name().c_str(), channel.name().size() + 1));
  }
}

bool TableMarker::is_distinctive() const { return changes_ >= kDistinctiveChanges; }

void TableMarker::Add(const Rows& rows) {
  const size_t count = CountRows(rows, channels_);
  for (size_t row = 0; row < count && !is_distinctive(); ++row) {
    const uint32_t own = Checksum(0, Slice(rows, channels_, row, 1));
    changes_ += std::exchange(last_row_, own) != own ? 1 : 0;
  }
  if (mark_.rows() == 0 && count > 0) {
    // With their times, the same values are other rows.
    if (!rows.times.empty())
      mark_.set_checksum(libdeflate_crc32(mark_.checksum(), rows.times.data(), sizeof(int64_t)));
    mark_.set_start(Checksum(mark_.checksum(), Slice(rows, channels_, 0, 1)));
  }
  mark_.set_checksum(Checksum(mark_.checksum(), rows));
  mark_.set_rows(mark_.rows() + count);
}

SentRows::SentRows(const v1::StreamConfig& table, const v1::Stream& stream)
    : channels_(table.channels_size()), known_(std::from_range, stream.tables()), marker_(table) {}

bool SentRows::Add(Rows rows) {
  const v1::TableMark& mark = marker_.mark();
  if (mark.rows() == 0) {
    marker_.Add(Slice(rows, channels_, 0, 1));
    rows = Slice(rows, channels_, 1);
    std::erase_if(known_, [&](const v1::TableMark& one) { return one.start() != mark.start(); });
  }
  if (known_.empty()) return false;
  marker_.Add(Slice(rows, channels_, 0, known_.front().rows() - mark.rows()));
  return mark.rows() < known_.front().rows();
}

void SentRows::Read(Table& table) {
  const size_t batch_rows = std::max<size_t>(kDefaultBatchValues / channels_, 1);
  while (const std::optional<Rows> rows = table.Next(batch_rows).value_or(std::nullopt)) {
    if (!Add(*rows)) break;
  }
}

uint64_t SentRows::count() const {
  const v1::TableMark& mark = marker_.mark();
  const bool same = !known_.empty() && known_.front().rows() == mark.rows() &&
                    known_.front().checksum() == mark.checksum();
  return same ? mark.rows() : 0;
}

}  // namespace lockstep
