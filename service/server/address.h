// Where the server listens.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>

namespace lockstep {

struct Address {
  // HOST:PORT, with an IPv6 address in brackets.
  static absl::StatusOr<Address> Parse(const std::string& text);

  std::string Text() const { return host + ":" + std::to_string(port); }
  // Without brackets.
  std::string BareHost() const;
  bool IsNumeric() const;
  bool IsLoopback() const;

  std::string host;
  uint16_t port = 0;
};

absl::Status CannotListen(const Address& address);

}  // namespace lockstep
