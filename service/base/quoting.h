// Makes a user's text safe to show in a message, a log or a terminal. Nothing that is stored or
// used as a key may depend on these.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lockstep {

// Escapes whatever a terminal could take as a command: control characters, marks that reorder
// text, and bytes that are not UTF-8. Doing so twice changes nothing more.
std::string Printable(std::string_view text);

// A name as a C string literal, so that it cannot end its quotes or its line.
std::string Quoted(std::string_view name);
// The start of a cell or an argument, printable and in quotes.
std::string Excerpt(std::string_view text);
// The first few names in quotes, and how many more there are.
std::string QuoteSome(std::span<const std::string> names);

// For the value of a gRPC or NATS header, which must be printable ASCII.
std::string AsciiEscaped(const std::string& text);

// With ? for each byte that is not UTF-8, which the API cannot carry.
std::string AsUtf8(std::string_view text);
inline bool IsUtf8(std::string_view text) { return AsUtf8(text) == text; }

}  // namespace lockstep
