// Brings the state that earlier releases saved to the form that this one reads.
#pragma once

#include "lockstep/v1/saved.pb.h"

namespace lockstep {

// Neither touches state that is up to date or newer. What is damaged stays so, for the restore to
// refuse.
void Migrate(v1::SavedMonitor& saved);
// For a SavedStream's own state.
void MigrateStream(v1::SavedPart& state);
// Those of 0.3.0 have only the values as they were sent.
void Migrate(v1::AlarmRows& rows);

}  // namespace lockstep
