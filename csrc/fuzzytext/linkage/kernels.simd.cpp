#include "fuzzytext/linkage/kernels.hpp"

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

using Words = Vector<std::uint32_t>;

/// Shorter segments, such as the words of a name, are summed without vectors.
constexpr std::size_t min_vector_terms = 8;

Words gather_words(const std::uint32_t* table, Words indices) {
    Words words;
    for (std::size_t lane = 0; lane < float_lanes; ++lane) words[lane] = table[indices[lane]];
    return words;
}

void sum_overlaps(const std::uint32_t* terms, const std::uint32_t* segment_sizes,
                  std::size_t segment_count, const std::uint32_t* key_bits,
                  SegmentOverlap* overlaps) {
    for (std::size_t segment = 0; segment < segment_count; ++segment) {
        const std::uint32_t* const end = terms + segment_sizes[segment];
        std::uint32_t shared = 0, total = 0;
        if (segment_sizes[segment] >= min_vector_terms) {
            Words shared_lanes{}, total_lanes{};
            for (; terms + float_lanes <= end; terms += float_lanes) {
                const Words block = load<Words>(terms), keys = block >> term_weight_bits,
                            weights = block & max_term_weight;
                shared_lanes += weights & -(gather_words(key_bits, keys >> 5) >> (keys & 31) & 1);
                total_lanes += weights;
            }
            for (std::size_t lane = 0; lane < float_lanes; ++lane) {
                shared += shared_lanes[lane];
                total += total_lanes[lane];
            }
        }
        for (; terms != end; ++terms) {
            const std::uint32_t key = *terms >> term_weight_bits, weight = *terms & max_term_weight;
            shared += weight & -(key_bits[key >> 5] >> (key & 31) & 1);
            total += weight;
        }
        overlaps[segment] = {shared, total};
    }
}

}  // namespace

extern const LinkageKernels linkage_kernels{sum_overlaps};

}  // namespace fuzzytext::FUZZYTEXT_ISA
