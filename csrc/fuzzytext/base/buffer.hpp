#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace fuzzytext {

/// Allocates uninitialised memory. On Linux, blocks of 1 MiB or more are mapped directly, on huge
/// pages if available, so that `free_block` returns them to the system immediately.
[[nodiscard]] void* allocate_block(std::size_t bytes);
void free_block(void* block, std::size_t bytes) noexcept;

template <class T>
struct BlockAllocator {
    using value_type = T;

    BlockAllocator() = default;
    template <class U>
    BlockAllocator(const BlockAllocator<U>&) noexcept {}

    T* allocate(std::size_t n) { return static_cast<T*>(allocate_block(n * sizeof(T))); }
    void deallocate(T* block, std::size_t n) noexcept { free_block(block, n * sizeof(T)); }

    template <class U>
    void construct(U* address) noexcept {
        ::new (static_cast<void*>(address)) U;
    }

    friend bool operator==(BlockAllocator, BlockAllocator) noexcept { return true; }
};

/// A vector that leaves new elements uninitialised unless it is given a value for them.
template <class T>
using Buffer = std::vector<T, BlockAllocator<T>>;

/// Grows `buffer` to at least `n` elements and returns its data. Growing discards the contents.
template <class T>
T* reserve_scratch(Buffer<T>& buffer, std::size_t n) {
    if (buffer.size() < n) {
        Buffer<T>().swap(buffer);
        buffer.resize(n + n / 4);
    }
    return buffer.data();
}

inline void prefetch(const void* address) noexcept { __builtin_prefetch(address); }

[[nodiscard]] constexpr std::size_t ceil_div(std::size_t n, std::size_t step) noexcept {
    return (n + step - 1) / step;
}

}  // namespace fuzzytext
