// Turns a fuzzer's bytes into choices.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>

namespace lockstep {

// Past the end, every choice is 0.
class Choices {
 public:
  Choices(const uint8_t* data, size_t size) : bytes_(data, size) {}

  bool empty() const { return bytes_.empty(); }

  std::string Bytes(size_t most) {
    const auto taken = bytes_.first(std::min(most, bytes_.size()));
    bytes_ = bytes_.subspan(taken.size());
    return {taken.begin(), taken.end()};
  }

  template <typename Number>
  Number Any() {
    Number number{};
    const std::string bytes = Bytes(sizeof(number));
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }

  size_t Below(size_t count) { return (count <= 256 ? Any<uint8_t>() : Any<uint32_t>()) % count; }

 private:
  std::span<const uint8_t> bytes_;
};

}  // namespace lockstep
