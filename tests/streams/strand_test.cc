#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "service/streams/workers.h"

namespace lockstep {
namespace {

using std::this_thread::get_id;

TEST(Strand, RunsAShortTaskOnTheCallerOnlyIfItIsIdle) {
  Workers workers;
  Strand strand(workers);
  std::vector<std::thread::id> threads;
  const Task note = [&] { threads.push_back(get_id()); };
  strand.RunOrPost([&] {
    note();
    strand.RunOrPost(note);
  });
  workers.Join();
  ASSERT_EQ(threads.size(), 2);
  EXPECT_EQ(threads[0], get_id());
  EXPECT_NE(threads[1], get_id());
}

TEST(Strand, HoldsUpOneCallerAtATime) {
  Workers workers;
  Strand first(workers);
  Strand second(workers);
  std::promise<std::thread::id> runner;
  first.RunOrPost([&] {
    const std::jthread other([&] {
      second.RunOrPost([&] { runner.set_value(get_id()); });
      EXPECT_NE(runner.get_future().get(), get_id());
    });
  });
  workers.Join();
}

TEST(Strand, KeepsTheOrderOfTasksWhereverTheyRun) {
  constexpr size_t kTasks = 20'000;
  Workers workers;
  Strand strand(workers);
  std::vector<size_t> order;
  for (size_t i = 0; i < kTasks; ++i) {
    const Task task = [&order, i] { order.push_back(i); };
    i % 7 == 0 ? strand.Post(task) : strand.RunOrPost(task);
    if (i % 100 == 0) std::this_thread::yield();
  }
  workers.Join();
  EXPECT_EQ(order.size(), kTasks);
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

}  // namespace
}  // namespace lockstep
