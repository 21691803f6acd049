// The parts of a monitor as 0.3.0 and earlier saved them. The layouts and sizes in their files are
// those that were released, so they never follow a change to the code.
#pragma once

#include <cstddef>

#include "service/base/lanes.h"
#include "service/migrate/positional.h"

namespace lockstep {

struct OldStream {
  size_t channels;
  bool learned;
};

inline void MigrateRing(Positional& old) { old.Values("newest values"); }
void MigrateBaseline(Positional& old, const OldStream& stream);
// They keep what they learned to be usual, if their method is the same. Rarity starts afresh.
void MigrateDetectors(Positional& old, const OldStream& stream);
void MigrateAlarms(Positional& old, const OldStream& stream);

}  // namespace lockstep
