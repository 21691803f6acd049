// Text is read a word or a vector at a time, so its buffers go on past its end.
#pragma once

#include <cstddef>

namespace lockstep {

// This many bytes after padded text may be read. They may hold anything.
inline constexpr size_t kPaddingBytes = 64;

}  // namespace lockstep
