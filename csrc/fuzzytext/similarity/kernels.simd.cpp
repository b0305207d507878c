#include "fuzzytext/similarity/kernels.hpp"

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

using Words = Vector<std::uint32_t>;

void scatter_postings(const Segment* segments, std::size_t n, std::int32_t* sums) {
    using Values = Vector<std::int16_t, PostingRun::n_rows>;
    constexpr std::size_t lanes =
        float_lanes < PostingRun::n_rows ? float_lanes : PostingRun::n_rows;
    using Sums = Vector<std::int32_t, lanes>;
    for (const Segment* segment = segments; segment != segments + n; ++segment) {
        const std::uint32_t* word = segment->words;
        const std::int32_t weight = segment->weight;
        for (std::size_t i = segment->n_runs; i != 0; --i, word += sizeof(PostingRun) / 4) {
            __builtin_prefetch(word + 96);
            std::int32_t* const target = sums + *word;
            const Values values = load<Values>(word + 1);
            for (std::size_t first = 0; first < PostingRun::n_rows; first += lanes) {
                Sums wide;
                for (std::size_t j = 0; j < lanes; ++j) wide[j] = values[first + j];
                store(target + first, load<Sums>(target + first) + wide * weight);
            }
        }
        const auto add_posting = [&](std::uint32_t posting) {
            sums[posting & 0xFFFF] += weight * (static_cast<std::int32_t>(posting) >> 16);
        };
        const std::uint32_t* const end = word + segment->n_singles;
        for (std::uint32_t batch[8]; end - word >= 8; word += 8) {
            __builtin_prefetch(word + 96);
            for (int i = 0; i < 8; ++i) batch[i] = word[i];
            for (const std::uint32_t posting : batch) add_posting(posting);
        }
        for (; word != end; ++word) add_posting(*word);
    }
}

/// Returns true if a score is at least `threshold`, or `threshold` is not positive. Compares bit
/// patterns, since an integer maximum is faster.
bool can_reach_threshold(const float* scores, float threshold) {
    Ints maxima = load<Ints>(scores);
    for (std::size_t i = float_lanes; i < strip_rows; i += float_lanes)
        maxima = max(maxima, load<Ints>(scores + i));
    return (threshold <= 0) | (get_sign_bits(maxima >= (Ints)broadcast(threshold)) != 0);
}

std::uint64_t screen_strips(std::int32_t* sums, std::size_t n_strips, const float* strip_norms,
                            float query_norm, float cutoff, float* strip_scores) {
    constexpr float one = fixed_point_one * fixed_point_one;
    std::int32_t thresholds[64];
    for (std::size_t s = 0; s < n_strips; ++s) {
        const float threshold = (cutoff - query_norm * strip_norms[s]) * one;
        thresholds[s] = max<std::int32_t>(static_cast<std::int32_t>(max(threshold, -4 * one)),
                                          threshold > 0 ? 1 : INT32_MIN) -
                        1;
    }
    std::uint64_t passed_mask = 0;
    for (std::size_t s = 0; s < n_strips; ++s) {
        std::int32_t* const strip = sums + s * strip_rows;
        Ints maxima = load<Ints>(strip);
        for (std::size_t i = float_lanes; i < strip_rows; i += float_lanes)
            maxima = max(maxima, load<Ints>(strip + i));
        if (get_sign_bits(maxima > thresholds[s]) != 0) {
            passed_mask |= std::uint64_t{1} << s;
            for (std::size_t i = 0; i < strip_rows; i += float_lanes) {
                store(strip_scores + s * strip_rows + i,
                      __builtin_convertvector(load<Ints>(strip + i), Floats) * (1 / one));
            }
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < strip_rows; i += float_lanes) store(strip + i, Ints{});
    }
    return passed_mask;
}

std::uint64_t complete_strip(const std::int32_t* slots, const float* weights, std::size_t n,
                             const std::uint32_t* strip, float max_increment, float cutoff,
                             float* scores) {
    constexpr std::size_t half = strip_rows / 2;
    constexpr std::size_t vectors = half / float_lanes < 4 ? half / float_lanes : 4;
    if (!can_reach_threshold(scores, cutoff - max_increment)) return 0;
    std::uint64_t reached_mask = 0;
    for (std::size_t first = 0; first < half; first += vectors * float_lanes) {
        Floats low[vectors], high[vectors];
        for (std::size_t v = 0; v < vectors; ++v) {
            low[v] = load<Floats>(scores + first + v * float_lanes);
            high[v] = load<Floats>(scores + half + first + v * float_lanes);
        }
        for (std::size_t i = 0; i < n; ++i) {
            const std::uint32_t* const words =
                strip + static_cast<std::size_t>(slots[i]) * half + first;
            const Floats weight = broadcast(weights[i]);
            for (std::size_t v = 0; v < vectors; ++v) {
                const Words pair = load<Words>(words + v * float_lanes);
                low[v] = multiply_add(weight, (Floats)(pair << 16), low[v]);
                high[v] = multiply_add(weight, (Floats)(pair & 0xFFFF0000), high[v]);
            }
        }
        for (std::size_t v = 0; v < vectors; ++v) {
            const std::size_t offset = first + v * float_lanes;
            store(scores + offset, low[v]);
            store(scores + half + offset, high[v]);
            reached_mask |=
                (get_sign_bits(low[v] >= cutoff) | get_sign_bits(high[v] >= cutoff) << half)
                << offset;
        }
    }
    return reached_mask;
}

ScreeningResult screen_postings(const PostingBlock* blocks, std::size_t begin, std::size_t end,
                                const Probe& probe, std::uint32_t* survivors) {
    constexpr std::size_t vectors = posting_lanes / float_lanes, check_interval = 8;
    std::size_t n_survivors = 0;
    for (std::size_t first = begin / posting_lanes * posting_lanes; first < end;
         first += posting_lanes) {
        const PostingBlock& block = blocks[first / posting_lanes];
        for (std::size_t offset = 0; offset < sizeof block; offset += 64)
            __builtin_prefetch(reinterpret_cast<const char*>(&block + 2) + offset);
        const std::size_t last = min(posting_lanes, end - first) - 1;
        std::uint64_t candidate_mask =
            (std::uint64_t{2} << last) - (std::uint64_t{1} << (max(first, begin) - first));

        // The remaining part of the cosine is at most the choice's tail norm times the norm of
        // those later query terms that are in the choice's signature.
        Floats required_squares[vectors], shared_squares[vectors];
        for (std::size_t v = 0; v < vectors; ++v) {
            const Floats deficit =
                max(probe.min_score - probe.value * load<Floats>(block.values + v * float_lanes),
                    Floats{});
            required_squares[v] = deficit * deficit;
            shared_squares[v] = broadcast(probe.tail_square + 1e-5f);
        }
        for (std::size_t i = 0; candidate_mask != 0;) {
            for (const std::size_t stop = min(i + check_interval, probe.n_later); i < stop; ++i) {
                const std::uint32_t* const words = block.signatures[probe.bits[i] / 32];
                const Words bit = Words{} + (1u << probe.bits[i] % 32);
                const Ints square = (Ints)broadcast(probe.values[i] * probe.values[i]);
                for (std::size_t v = 0; v < vectors; ++v) {
                    shared_squares[v] -=
                        (Floats)(square & ((load<Words>(words + v * float_lanes) & bit) == 0));
                }
            }
            std::uint64_t reached_mask = 0;
            for (std::size_t v = 0; v < vectors; ++v) {
                reached_mask |= get_sign_bits(shared_squares[v] * load<Floats>(block.tail_squares +
                                                                               v * float_lanes) >=
                                              required_squares[v])
                                << (v * float_lanes);
            }
            candidate_mask &= reached_mask;
            if (i == probe.n_later) break;
        }
        for (; candidate_mask != 0; candidate_mask &= candidate_mask - 1)
            survivors[n_survivors++] = block.choices[__builtin_ctzll(candidate_mask)];
        if (block.values[last] * block.values[last] + block.tail_squares[last] <
            probe.min_suffix_square)
            return {n_survivors, true};
    }
    return {n_survivors, false};
}

}  // namespace

const SimilarityKernels similarity_kernels{scatter_postings, screen_strips, complete_strip,
                                           screen_postings};

}  // namespace fuzzytext::FUZZYTEXT_ISA
