#include "fuzzytext/profiles/kernels.hpp"

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

using Ranks = Vector<std::int16_t>;
using Sums = Vector<std::uint16_t>;
constexpr std::size_t lanes = vector_bytes / 2;

/// Processes the categories from `first_category` on in blocks of `Width`, and the remainder in
/// narrower blocks.
template <std::size_t Width>
void add_blocks(const RankedRow* rows, std::size_t row_count, std::size_t first_category,
                std::size_t width, std::int16_t penalty, std::int32_t* sums) {
    const Ranks penalties = penalty - Ranks{};
    for (; first_category + Width <= width; first_category += Width) {
        Sums partial_sums[Width / lanes] = {};
        for (std::size_t i = 0; i < row_count; ++i) {
            for (std::size_t v = 0; v < Width / lanes; ++v) {
                const Ranks difference =
                    load<Ranks>(rows[i].category_ranks + first_category + v * lanes) - rows[i].rank;
                partial_sums[v] += (Sums)min(difference < 0 ? -difference : difference, penalties);
            }
        }
        std::uint16_t unpacked[Width];
        for (std::size_t v = 0; v < Width / lanes; ++v)
            store(unpacked + v * lanes, partial_sums[v]);
        for (std::size_t c = 0; c < Width; ++c) sums[first_category + c] += unpacked[c];
    }
    if constexpr (Width > rank_lanes)
        add_blocks<Width - rank_lanes>(rows, row_count, first_category, width, penalty, sums);
}

void add_displacements(const RankedRow* rows, std::size_t row_count, std::size_t width,
                       std::int16_t penalty, std::int32_t* sums) {
    const std::size_t max_rows_per_pass = 0xFFFF / penalty;
    for (std::size_t i = 0; i < row_count; i += max_rows_per_pass) {
        add_blocks<12 * lanes>(rows + i, min(max_rows_per_pass, row_count - i), 0, width, penalty,
                               sums);
    }
}

}  // namespace

const ProfileKernels profile_kernels{add_displacements};

}  // namespace fuzzytext::FUZZYTEXT_ISA
