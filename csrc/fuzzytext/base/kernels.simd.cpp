#include "fuzzytext/base/kernels.hpp"

#include "fuzzytext/base/gather_simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

EntryInspection inspect_entries(const std::int32_t* columns, const float* values, std::size_t n,
                                std::int32_t n_columns) {
    constexpr std::uint32_t exponent_mask = 0x7F800000;
    std::uint32_t max_column = 0, max_exponent = 0, unsorted_count = 0;
    for (std::size_t i = 0; i < n; ++i) {
        max_column = max(max_column, static_cast<std::uint32_t>(columns[i]));
        max_exponent = max(max_exponent, load<std::uint32_t>(values + i) & exponent_mask);
    }
    for (std::size_t i = 1; i < n; ++i) unsorted_count += columns[i] <= columns[i - 1];
    return {unsorted_count, n > 0 && max_column >= static_cast<std::uint32_t>(n_columns),
            max_exponent == exponent_mask};
}

template <std::size_t Vectors>
void rank_block(const std::uint32_t* keys, std::size_t n, std::size_t begin, std::uint32_t* ranks) {
    Ints block_keys[Vectors], smaller_counts[Vectors] = {};
    for (std::size_t v = 0; v < Vectors; ++v)
        block_keys[v] = load<Ints>(keys + begin + v * float_lanes);
    for (std::size_t i = 0; i < n; ++i) {
        const Ints key = static_cast<std::int32_t>(keys[i]) - Ints{};
        for (std::size_t v = 0; v < Vectors; ++v) smaller_counts[v] -= block_keys[v] > key;
    }
    for (std::size_t v = 0; v < Vectors; ++v)
        store(ranks + begin + v * float_lanes, smaller_counts[v]);
}

void rank_keys(const std::uint32_t* keys, std::size_t n, std::uint32_t* ranks) {
    std::size_t begin = 0;
    for (; begin + 2 * float_lanes < n; begin += 4 * float_lanes)
        rank_block<4>(keys, n, begin, ranks);
    if (begin < n) rank_block<2>(keys, n, begin, ranks);
}

void add_panel_product(const std::int32_t* terms, const float* values, std::size_t n,
                       const float* panel, std::size_t width, float* out) {
    const std::int64_t offsets[] = {0, static_cast<std::int64_t>(n)};
    Gather<true, false>{offsets, terms, values, 1, width}.multiply<8>(panel, width, out);
}

}  // namespace

const BaseKernels base_kernels{inspect_entries, rank_keys, add_panel_product};

}  // namespace fuzzytext::FUZZYTEXT_ISA
