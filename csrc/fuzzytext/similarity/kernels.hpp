#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// Choices are scored a strip at a time. For each slot, a strip of the panel holds `strip_rows / 2`
/// words: word w has row w as a bfloat16 in its low half, and row w + strip_rows / 2 in its high
/// half.
inline constexpr std::size_t strip_rows = 64;

/// The fixed-point representation of 1. Sums of products of two such values fit in 32 bits up to a
/// magnitude of 8.
inline constexpr float fixed_point_one = 16384;

/// The postings of one column in `n_rows` consecutive rows.
struct PostingRun {
    static constexpr std::size_t n_rows = 8;

    std::uint32_t first_row;
    std::int16_t values[n_rows];
};

/// A rare column's postings within one tile, and the query's weight for it.
struct Segment {
    const std::uint32_t* words;  ///< runs, then single postings as `value << 16 | row`
    std::uint16_t n_runs, n_singles;
    std::int32_t weight;
};

inline constexpr std::size_t posting_lanes = 16, signature_words = 4;

/// Consecutive postings of a prefix search, in structure-of-arrays layout. A block may span several
/// posting lists.
struct PostingBlock {
    float values[posting_lanes];
    float tail_squares[posting_lanes];  ///< squared norm of the row's later terms
    std::uint32_t signatures[signature_words][posting_lanes];  ///< one hashed bit per later term
    std::uint32_t choices[posting_lanes];
};

/// One term of a query.
struct Probe {
    float value, tail_square;
    float min_score;
    float min_suffix_square;  ///< the scan ends at a posting whose squared suffix norm is lower
    // Signature bits and values of the query's next `n_later` terms.
    const std::uint32_t* bits;
    const float* values;
    std::size_t n_later;
};

struct ScreeningResult {
    std::size_t n_survivors;
    bool is_exhausted;
};

struct SimilarityKernels {
    /// Adds each posting's product with its segment's weight to the sum of its row.
    void (*scatter_postings)(const Segment* segments, std::size_t n, std::int32_t* sums);

    /// Returns a mask whose bit s is set if a sum in strip s, plus `query_norm * strip_norms[s]`,
    /// reaches `cutoff`. Copies those strips to `strip_scores` as floats and zeroes `sums`.
    /// Requires `n_strips <= 64`.
    std::uint64_t (*screen_strips)(std::int32_t* sums, std::size_t n_strips,
                                   const float* strip_norms, float query_norm, float cutoff,
                                   float* strip_scores);

    /// Adds the products in frequent columns to one strip's `scores`, unless no score is within
    /// `max_increment` of `cutoff`. Returns a mask whose bit r is set if row r reaches `cutoff`.
    std::uint64_t (*complete_strip)(const std::int32_t* slots, const float* weights, std::size_t n,
                                    const std::uint32_t* strip, float max_increment, float cutoff,
                                    float* scores);

    /// Writes to `survivors` the choices among postings [begin, end) that could reach
    /// `probe.min_score`, assuming that this is the first term they share with the query.
    ScreeningResult (*screen_postings)(const PostingBlock* blocks, std::size_t begin,
                                       std::size_t end, const Probe& probe,
                                       std::uint32_t* survivors);
};

FUZZYTEXT_DISPATCH(SimilarityKernels, similarity_kernels)

}  // namespace fuzzytext
