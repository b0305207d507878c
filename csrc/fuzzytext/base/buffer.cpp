#include "fuzzytext/base/buffer.hpp"

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#define FUZZYTEXT_MAPS_BLOCKS
#include <sys/mman.h>

#include <cstdint>
#endif

namespace fuzzytext {
namespace {

constexpr std::align_val_t cache_line{64};

/// Aligned allocation is slow, and small blocks gain nothing from it.
constexpr std::size_t min_aligned_bytes = 4096;

#ifdef FUZZYTEXT_MAPS_BLOCKS
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t min_mapped_bytes = huge_page / 2;

std::size_t round_to_huge_pages(std::size_t bytes) {
    return ceil_div(bytes, huge_page) * huge_page;
}

void* map_block(std::size_t size) {
    void* const mapping =
        mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(mapping) % huge_page;
    char* const block = static_cast<char*>(mapping) + padding;
    if (padding != 0) munmap(mapping, padding);
    munmap(block + size, huge_page - padding);
    madvise(block, size, MADV_HUGEPAGE);
    return block;
}
#endif

}  // namespace

void* allocate_block(std::size_t bytes) {
#ifdef FUZZYTEXT_MAPS_BLOCKS
    if (bytes >= min_mapped_bytes) return map_block(round_to_huge_pages(bytes));
#endif
    return bytes < min_aligned_bytes ? ::operator new(bytes) : ::operator new(bytes, cache_line);
}

void free_block(void* block, std::size_t bytes) noexcept {
#ifdef FUZZYTEXT_MAPS_BLOCKS
    if (bytes >= min_mapped_bytes) {
        munmap(block, round_to_huge_pages(bytes));
        return;
    }
#endif
    // Clang 14 miscompiles a conditional expression here: it makes both calls.
    if (bytes < min_aligned_bytes) return ::operator delete(block);
    ::operator delete(block, cache_line);
}

}  // namespace fuzzytext
