// Prints alarms, as `scan` and `alarms` do.
#pragma once

#include <absl/status/status.h>

#include "client/cli/render/describe.h"
#include "service/options/flag.h"

namespace lockstep::cli {

Flag CsvFlag(bool& csv);
Flag SortFlag(bool& by_rarity);

class AlarmList {
 public:
  static absl::Status CheckFormat(bool json, bool csv);
  // Prints the header, if the format has one.
  AlarmList(const v1::Settings& settings, bool json, bool csv);

  bool for_people() const { return !json_ && !csv_; }
  void Print(const v1::Alarm& alarm) const;

 private:
  Describer describer_;
  bool json_;
  bool csv_;
};

}  // namespace lockstep::cli
