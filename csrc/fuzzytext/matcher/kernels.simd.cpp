#include "fuzzytext/matcher/kernels.hpp"

#include "fuzzytext/text/ascii_simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

Bytes is_equal(const char* bytes, char value) {
    return load<Bytes>(bytes) == static_cast<std::int8_t>(value);
}

Bytes is_letter(const char* bytes) { return is_in_range(load<Bytes>(bytes), 'a', 'z'); }

/// Copies `text` without the bytes that `get_removal_mask(block)` selects, and returns the size of
/// `out`. Reads and writes up to a vector past the end, apart from what `get_removal_mask` reads.
template <class GetRemovalMask>
std::size_t remove_bytes(const char* text, std::size_t size, char* const out,
                         const GetRemovalMask& get_removal_mask) {
    std::size_t removed_count = 0;
    for (std::size_t offset = 0; offset < size; offset += vector_bytes) {
        std::uint64_t mask = get_sign_bits(get_removal_mask(text + offset));
        if (size - offset < vector_bytes) mask &= (std::uint64_t{1} << (size - offset)) - 1;
        store(out + offset - removed_count, load<Bytes>(text + offset));
        for (; mask != 0; mask &= mask - 1) {
            const std::size_t next = offset + __builtin_ctzll(mask) + 1;
            store(out + next - ++removed_count, load<Bytes>(text + next));
        }
    }
    return size - removed_count;
}

std::ptrdiff_t join_ascii_tokens(const char* text, std::size_t size, char* scratch, char* out) {
    Bytes is_unsupported{};
    size = remove_bytes(text, size, scratch, [&](const char* block) {
        const Bytes follows_space = is_equal(block - 1, ' ');
        is_unsupported |=
            load<Bytes>(block) | (follows_space & is_equal(block, '\'') & ~is_letter(block + 1));
        return follows_space & is_equal(block, ' ');
    });
    if (get_sign_bits(is_unsupported) != 0) return -1;
    size -= size != 0 && scratch[size - 1] == ' ';
    scratch[-1] = scratch[size] = ' ';
    return remove_bytes(scratch, size, out, [](const char* block) {
        const Bytes separates_initials = is_equal(block - 2, ' ') & is_letter(block - 1) &
                                         is_equal(block, ' ') & is_letter(block + 1) &
                                         is_equal(block + 2, ' ');
        return separates_initials | is_equal(block, '\'');
    });
}

std::size_t remove_digraphs(const char* text, std::size_t size, char* out) {
    return remove_bytes(text, size, out, [](const char* block) {
        return (is_equal(block - 1, 'a') | is_equal(block - 1, 'o') | is_equal(block - 1, 'u')) &
               is_equal(block, 'e') & is_letter(block + 1);
    });
}

}  // namespace

const MatcherKernels matcher_kernels{join_ascii_tokens, remove_digraphs};

}  // namespace fuzzytext::FUZZYTEXT_ISA
