// Memory in huge pages. Filling ordinary ones takes longer in page faults than in writing.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

namespace lockstep {

inline constexpr size_t kHugePageBytes = 2 << 20;

// Blocks that are smaller than a huge page are ordinary memory.
template <typename T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <typename Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}
  bool operator==(const HugePageAllocator&) const = default;

  T* allocate(size_t count) {
    if (!IsHuge(count)) return std::allocator<T>().allocate(count);
    void* block = operator new(count * kItemBytes, std::align_val_t{kHugePageBytes});
    // Only advice: without huge pages, the block still works.
    madvise(block, count * kItemBytes, MADV_HUGEPAGE);
    return static_cast<T*>(block);
  }

  void deallocate(T* block, size_t count) {
    if (!IsHuge(count)) return std::allocator<T>().deallocate(block, count);
    operator delete(static_cast<void*>(block), std::align_val_t{kHugePageBytes});
  }

 private:
  static constexpr size_t kItemBytes = sizeof(T);

  static bool IsHuge(size_t count) { return count * kItemBytes >= kHugePageBytes; }
};

}  // namespace lockstep
