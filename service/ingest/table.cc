#include "service/ingest/table.h"

#include <array>
#include <string_view>
#include <utility>

#include "service/ingest/csv_table.h"
#include "service/ingest/input.h"
#include "service/ingest/message.h"
#include "service/ingest/npy_table.h"

namespace lockstep {
namespace {

struct OtherFormat {
  std::string_view signature;
  std::string_view advice;
};

constexpr std::array kOtherFormats = {
    OtherFormat{"\x1f\x8b", "gzip files are not read; pipe it through zcat and give - as the file"},
    OtherFormat{"PK\x03\x04", "zip, .xlsx and .npz files are not read; save it as CSV or .npy"},
    OtherFormat{"\xd0\xcf\x11\xe0", ".xls files are not read; save it as CSV"},
    OtherFormat{"PAR1\x15", "Parquet files are not read; save it as CSV or .npy"},
    OtherFormat{"{", "JSON is not read; save it as CSV with one column per channel"},
    OtherFormat{"[{", "JSON is not read; save it as CSV with one column per channel"},
};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> OpenTable(const std::string& path,
                                                 const TableOptions& options) {
  auto input = Input::Open(path);
  if (!input.ok()) return input.status();
  const std::string_view start = input->Peek(kNpySignature.size());
  if (!input->status().ok()) return input->status();
  if (start.starts_with(kNpySignature)) return OpenNpyTable(*std::move(input));
  for (const OtherFormat& format : kOtherFormats) {
    if (start.starts_with(format.signature)) return Invalid("{}", format.advice);
  }
  return OpenCsvTable(*std::move(input), options);
}

}  // namespace lockstep
