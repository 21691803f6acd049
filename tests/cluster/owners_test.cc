#include "service/cluster/owners.h"

#include <gtest/gtest.h>

#include <random>

#include "service/store/jetstream/topology.h"

namespace lockstep {
namespace {

TEST(Owners, ShareEvenlyAndMoveLittleAsWorkersComeAndGo) {
  std::mt19937 random(1);
  v1::SavedOwners table;
  for (uint64_t id = 1; id < 300; ++id) {
    const v1::SavedOwners before = table;
    if (table.workers_size() > 1 && random() % 5 < 2) {
      RemoveWorker(table, table.workers(static_cast<int>(random() % table.workers_size())).id());
    } else {
      AddWorker(table, id, "");
    }
    for (const auto& worker : table.workers()) {
      for (const size_t partition : Surplus(table, worker.id()))
        table.set_owners(static_cast<int>(partition), 0);
    }
    for (const auto& worker : table.workers()) TakeShare(table, worker.id());

    ASSERT_EQ(std::ranges::count(table.owners(), 0), 0);
    const double share = static_cast<double>(jetstream::kPartitions) / table.workers_size();
    for (const auto& worker : table.workers())
      ASSERT_LT(
          std::abs(static_cast<double>(std::ranges::count(table.owners(), worker.id())) - share),
          1);
    size_t moved = 0;
    for (size_t partition = 0; partition < jetstream::kPartitions; ++partition)
      moved += OwnerOf(before, partition) != OwnerOf(table, partition) ? 1 : 0;
    ASSERT_LE(moved, share + 1);
  }
}

// Stored catalogs depend on it.
TEST(Owners, APartitionComesFromTheNamesCrc32) {
  EXPECT_EQ(jetstream::PartitionOf("123456789"), 0xCBF43926U * 0x9E3779B1U >> 24);
}

TEST(Owners, AFullWorkerLeavesTheRestToOthers) {
  v1::SavedOwners table;
  for (uint64_t id = 1; id <= 3; ++id) AddWorker(table, id, "");
  for (int partition = 0; partition < 10; ++partition) table.set_owners(partition, 2);
  SetFull(table, 2, true);
  for (uint64_t id = 1; id <= 3; ++id) TakeShare(table, id);
  EXPECT_EQ(std::ranges::count(table.owners(), 1), 123);
  EXPECT_EQ(std::ranges::count(table.owners(), 2), 10);
  EXPECT_EQ(std::ranges::count(table.owners(), 3), 123);
  SetFull(table, 2, false);
  EXPECT_EQ(Surplus(table, 1).size() + Surplus(table, 3).size(), 75);
}

}  // namespace
}  // namespace lockstep
