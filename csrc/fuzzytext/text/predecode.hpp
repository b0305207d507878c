#pragma once

#include <bit>

#include "fuzzytext/text/kernels.hpp"
#include "fuzzytext/text/term.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext {

/// Returns `text`, decoded to UCS-2 in `buffer` if it is UTF-8 with many non-ASCII characters.
/// Iterating over such UTF-8 directly mispredicts a branch on each character's length.
[[nodiscard]] inline TextView predecode_text(TextView text, const TextKernels& kernels,
                                             Buffer<std::uint16_t>& buffer) {
    constexpr std::size_t min_size = 16, max_size = 1 << 22;
    if (text.encoding != Encoding::utf8 || text.size < min_size || text.size > max_size)
        return text;
    const char* const bytes = static_cast<const char*>(text.data);
    std::uint64_t high_bits = 0;
    for (std::size_t i = 0; i < 4; ++i) {
        const auto sample = read_unaligned<std::uint64_t>(bytes + (text.size - 8) * i / 3);
        high_bits |= (sample & 0x8080808080808080) >> i;
    }
    if (high_bits == 0 || std::popcount(high_bits) < 6) return text;
    std::uint16_t* const codes = reserve_scratch(buffer, text.size + 128);
    const std::size_t size = kernels.decode_utf8(bytes, text.size, codes);
    return size == 0 ? text : TextView{codes, size, Encoding::ucs2};
}

}  // namespace fuzzytext
