// When the memory that the server frees goes back to the kernel.
#pragma once

#include <thread>

namespace lockstep {

// By default glibc returns each large message's memory to the kernel, and faults it in again for
// the next.
void KeepMessageBuffers();

// A burst of requests leaves holes between the streams, which glibc never returns by itself. The
// thread returns them after each such burst, until it is destroyed.
[[nodiscard]] std::jthread TrimAfterBursts();

}  // namespace lockstep
