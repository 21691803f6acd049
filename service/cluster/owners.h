// The rules by which workers share the partitions out. Each worker changes only its own part of the
// table, but for taking out one whose lease has ended.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lockstep/v1/cluster.pb.h"

namespace lockstep {

inline constexpr char kOwnersKey[] = "owners";

bool HasWorker(const v1::SavedOwners& table, uint64_t worker);
void AddWorker(v1::SavedOwners& table, uint64_t worker, const std::string& address);
// Its partitions are left without an owner.
void RemoveWorker(v1::SavedOwners& table, uint64_t worker);

// A worker that is short of memory takes no more partitions than it holds, and the others share the
// rest.
void SetFull(v1::SavedOwners& table, uint64_t worker, bool full);
bool HasOtherWithRoom(const v1::SavedOwners& table, uint64_t worker);

// 0 if it has none.
uint64_t OwnerOf(const v1::SavedOwners& table, size_t partition);
// Gives the worker partitions without an owner, up to its share.
void TakeShare(v1::SavedOwners& table, uint64_t worker);
// The partitions that it holds beyond its share.
std::vector<size_t> Surplus(const v1::SavedOwners& table, uint64_t worker);

}  // namespace lockstep
