#include "service/store/disk/write_queue.h"

#include <utility>

namespace lockstep {
namespace {

// Small enough that a quiet stream's write never waits long behind a busy one's.
constexpr size_t kTurnBytes = size_t{4} << 20;
constexpr size_t kCommitBytes = size_t{16} << 20;

}  // namespace

void WriteQueue::Add(const std::string& stream, Step step) {
  const auto [line, is_new] = lines_.try_emplace(stream);
  if (is_new) order_.push_back(line);
  if (step.of_snapshot) snapshot_bytes_ += step.bytes;
  line->second.steps.push_back(std::move(step));
}

void WriteQueue::AddWaiter(const std::string& stream, Waiter waiter) {
  Line& line = lines_.at(stream);
  line.waiters.emplace_back(line.finished + line.steps.size(), std::move(waiter));
}

std::vector<WriteQueue::Turn> WriteQueue::Next() const {
  std::vector<Turn> turns;
  size_t bytes = 0;
  for (auto line = order_.begin(); line != order_.end() && bytes < kCommitBytes; ++line) {
    Turn& turn = turns.emplace_back(Turn{&(*line)->first});
    const size_t end = bytes + kTurnBytes;
    for (const Step& step : (*line)->second.steps) {
      if (bytes >= end) break;
      turn.steps.push_back(&step);
      bytes += step.bytes;
    }
  }
  return turns;
}

void WriteQueue::Finish(const std::vector<Turn>& turns) {
  for (size_t i = 0; i < turns.size(); ++i) {
    Line& line = order_[i]->second;
    line.finished += turns[i].steps.size();
    for (const Step* step : turns[i].steps) {
      if (step->of_snapshot) snapshot_bytes_ -= step->bytes;
      line.steps.pop_front();
    }
  }
}

std::vector<WriteQueue::Waiter> WriteQueue::TakeReady(const std::vector<Turn>& turns) {
  std::vector<Waiter> ready;
  for (size_t i = 0; i < turns.size(); ++i) {
    Line& line = order_[i]->second;
    while (!line.waiters.empty() && line.waiters.front().first <= line.finished) {
      ready.push_back(std::move(line.waiters.front().second));
      line.waiters.pop_front();
    }
  }
  for (size_t i = 0; ready.empty() && i < turns.size(); ++i) {
    const Lines::iterator line = order_.front();
    order_.pop_front();
    if (line->second.steps.empty()) {
      lines_.erase(line);
    } else {
      order_.push_back(line);
    }
  }
  return ready;
}

std::vector<WriteQueue::Waiter> WriteQueue::TakeAll() {
  std::vector<Waiter> all;
  for (auto& [stream, line] : lines_) {
    for (auto& [steps, waiter] : std::exchange(line.waiters, {})) all.push_back(std::move(waiter));
  }
  return all;
}

}  // namespace lockstep
