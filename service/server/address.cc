#include "service/server/address.h"

#include <absl/strings/numbers.h>

#include <boost/asio/ip/address.hpp>

#include <format>

#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep {

// gRPC would take a missing port as 443, and wrap one that is too large.
absl::StatusOr<Address> Address::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX) {
    return Invalid("cannot listen on {}: expected HOST:PORT, such as 127.0.0.1:7557", Quoted(text));
  }
  return Address{text.substr(0, colon), static_cast<uint16_t>(port)};
}

std::string Address::BareHost() const {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool Address::IsNumeric() const {
  boost::system::error_code error;
  boost::asio::ip::make_address(BareHost(), error);
  return !error;
}

bool Address::IsLoopback() const {
  return IsNumeric() ? boost::asio::ip::make_address(BareHost()).is_loopback()
                     : host == "localhost";
}

absl::Status CannotListen(const Address& address) {
  return absl::UnavailableError(
      std::format("cannot listen on {}: the port is in use, or the address is not this machine's",
                  Quoted(address.Text())));
}

}  // namespace lockstep
