#include "service/store/disk/write_queue.h"

#include <utility>

namespace lockstep {
namespace {

// Small enough that a quiet stream's write never waits long behind a busy one's.
constexpr size_t kTurnBytes = size_t{4} << 20;
constexpr size_t kCommitBytes = size_t{16} << 20;

}  // namespace

void WriteQueue::Add(const std::string& stream, Step step) {
  const auto [queue, is_new] = queues_.try_emplace(stream);
  if (is_new) order_.push_back(queue);
  if (step.of_snapshot) snapshot_bytes_ += step.bytes;
  queue->second.steps.push_back(std::move(step));
}

void WriteQueue::AddWaiter(const std::string& stream, Waiter waiter) {
  StreamQueue& queue = queues_.at(stream);
  queue.waiters.emplace_back(queue.finished + queue.steps.size(), std::move(waiter));
}

std::vector<WriteQueue::Turn> WriteQueue::Next() const {
  std::vector<Turn> turns;
  size_t bytes = 0;
  for (auto queue = order_.begin(); queue != order_.end() && bytes < kCommitBytes; ++queue) {
    Turn& turn = turns.emplace_back(Turn{&(*queue)->first});
    const size_t end = bytes + kTurnBytes;
    for (const Step& step : (*queue)->second.steps) {
      if (bytes >= end) break;
      turn.steps.push_back(&step);
      bytes += step.bytes;
    }
  }
  return turns;
}

void WriteQueue::Finish(const std::vector<Turn>& turns) {
  for (size_t i = 0; i < turns.size(); ++i) {
    StreamQueue& queue = order_[i]->second;
    queue.finished += turns[i].steps.size();
    for (const Step* step : turns[i].steps) {
      if (step->of_snapshot) snapshot_bytes_ -= step->bytes;
      queue.steps.pop_front();
    }
  }
}

std::vector<WriteQueue::Waiter> WriteQueue::TakeReady(const std::vector<Turn>& turns) {
  std::vector<Waiter> ready;
  for (size_t i = 0; i < turns.size(); ++i) {
    StreamQueue& queue = order_[i]->second;
    while (!queue.waiters.empty() && queue.waiters.front().first <= queue.finished) {
      ready.push_back(std::move(queue.waiters.front().second));
      queue.waiters.pop_front();
    }
  }
  for (size_t i = 0; ready.empty() && i < turns.size(); ++i) {
    const StreamQueues::iterator queue = order_.front();
    order_.pop_front();
    if (queue->second.steps.empty()) {
      queues_.erase(queue);
    } else {
      order_.push_back(queue);
    }
  }
  return ready;
}

std::vector<WriteQueue::Waiter> WriteQueue::TakeAll() {
  std::vector<Waiter> all;
  for (auto& [stream, queue] : queues_) {
    for (auto& [steps, waiter] : std::exchange(queue.waiters, {})) all.push_back(std::move(waiter));
  }
  return all;
}

}  // namespace lockstep
