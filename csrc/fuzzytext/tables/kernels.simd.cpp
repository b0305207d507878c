#include "fuzzytext/tables/kernels.hpp"

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::tables::FUZZYTEXT_ISA {
namespace {

using namespace fuzzytext::FUZZYTEXT_ISA;

constexpr std::size_t chunk_size = 64;

/// Returns a mask whose bit i is set if `bytes[i] == character`, for i below `chunk_size`.
std::uint64_t match_character(const char* bytes, char character) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < chunk_size; i += vector_bytes)
        bits |=
            get_sign_bits((Bytes)(load<Bytes>(bytes + i) == static_cast<std::int8_t>(character)))
            << i;
    return bits;
}

void compute_masks(const char* data, std::size_t size, char delimiter, CharacterMasks* masks) {
    std::uint64_t line_count = 0;
    for (std::size_t offset = 0; offset <= size; offset += chunk_size) {
        char padded_tail[chunk_size + 1];
        const char* bytes = data + offset;
        if (offset + chunk_size >= size) {
            for (std::size_t i = 0; i < sizeof padded_tail; ++i)
                padded_tail[i] = offset + i < size ? bytes[i] : 0;
            bytes = padded_tail;
        }
        const std::uint64_t line_feeds = match_character(bytes, '\n'),
                            carriage_returns = match_character(bytes, '\r');
        const std::uint64_t before_line_feeds =
            line_feeds >> 1 | std::uint64_t{bytes[chunk_size] == '\n'} << 63;
        const std::uint64_t line_ends = line_feeds | (carriage_returns & ~before_line_feeds);
        *masks++ = {match_character(bytes, '"'),
                    match_character(bytes, delimiter) | line_feeds | carriage_returns, line_ends,
                    line_count};
        line_count += __builtin_popcountll(line_ends);
    }
}

}  // namespace

const TableKernels table_kernels{compute_masks};

}  // namespace fuzzytext::tables::FUZZYTEXT_ISA
