#include "fuzzytext/language/kernels.hpp"

#include "fuzzytext/base/simd_math.hpp"
#include "fuzzytext/language/scan_simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

using namespace language;

std::size_t find_entries(const char* pages, const Probe* probes, std::size_t n, Entry* entries) {
    constexpr std::size_t fingerprint_bytes = 2 * Bucket::slots;
    std::size_t n_absent = 0;
    for (std::size_t i = 0; i < n; ++i) {
        if (i + prefetch_distance < n)
            __builtin_prefetch(pages + probes[i + prefetch_distance].bucket);
        const char* const bytes = pages + probes[i].bucket;
        const auto& bucket = *reinterpret_cast<const LoadedBucket*>(bytes);
        std::uint64_t match_mask = std::uint64_t{1} << fingerprint_bytes;
        for (std::size_t offset = 0; offset < fingerprint_bytes; offset += vector_bytes) {
            const auto lane_matches =
                load<Vector<std::uint16_t>>(bytes + offset) == probes[i].fingerprint;
            match_mask |= get_sign_bits((Bytes)lane_matches) << offset;
        }
        const std::uint8_t* const bounds = bucket.bounds + __builtin_ctzll(match_mask) / 2u;
        const std::uint32_t size = bounds[1] - bounds[0], is_absent = size == 0;
        const std::uint32_t first =
            (probes[i].bucket + bucket.distance + 2 * bounds[0]) & (is_absent - 1);
        entries[i] = {first, size};
        n_absent += is_absent;
        __builtin_prefetch(pages + first);
        __builtin_prefetch(pages + first + (2 * size | 31));
    }
    return n_absent;
}

[[gnu::always_inline]] inline void prefetch_row(const std::int8_t* row) {
    for (std::size_t offset = 0; offset < max_lanes; offset += 64) __builtin_prefetch(row + offset);
}

std::size_t sum_postings(const TableView& table, const Entry* entries, std::size_t n,
                         std::int32_t* totals, const std::int8_t** rows, std::size_t n_rows) {
    constexpr std::size_t block = 64, copy_size = 16;
    using PostingVector = Vector<std::int16_t, copy_size>;
    const TableView view = table;
    // Without unrolling this compiles to a `memset` call, which is several times slower.
#pragma GCC unroll 64
    for (std::size_t i = 0; i < max_lanes; i += float_lanes) store(totals + i, Ints{});
    for (std::size_t i = 0; i < n_rows; ++i) prefetch_row(rows[i]);
    for (std::size_t start = 0; start < n; start += block) {
        // Gathering the postings first turns many short, unpredictable loops into one long one.
        Posting gathered[(block + 1) * max_postings];
        std::size_t n_gathered = 0;
        const std::size_t first_row = n_rows;
        for (std::size_t i = start; i < min(n, start + block); ++i) {
            const auto* const postings =
                reinterpret_cast<const Posting*>(view.pages + entries[i].first);
            const std::size_t size = entries[i].size;
            const bool is_dense = postings->language == Posting::dense;
            PostingVector copied;
            __builtin_memcpy(&copied, postings, sizeof copied);
            __builtin_memcpy(gathered + n_gathered, &copied, sizeof copied);
            if (size > copy_size) [[unlikely]] {
                __builtin_memcpy(&copied, postings + copy_size, sizeof copied);
                __builtin_memcpy(gathered + n_gathered + copy_size, &copied, sizeof copied);
            }
            n_gathered += size - 2 * is_dense;
            rows[n_rows] = reinterpret_cast<const std::int8_t*>(postings);
            n_rows += is_dense;
        }
        for (std::size_t i = first_row; i < n_rows; ++i) {
            rows[i] = view.rows + load<std::uint16_t>(rows[i] + sizeof(Posting)) * view.width;
            prefetch_row(rows[i]);
        }
        __builtin_memset(gathered + n_gathered, 0, 8 * sizeof(Posting));
        for (std::size_t i = 0; i < n_gathered; i += 8) {
            for (std::size_t j = i; j < i + 8; ++j)
                totals[gathered[j].language] += gathered[j].score;
        }
    }
    return n_rows;
}

Vector<std::int16_t> load_widened(const std::int8_t* bytes) {
    Vector<std::int16_t> shorts{};
    for (std::size_t i = 0; i < vector_bytes / 2; ++i) shorts[i] = bytes[i];
    return shorts;
}

void add_rows(const std::int8_t* const* rows, std::size_t n, std::size_t width,
              std::int32_t* totals) {
    constexpr std::size_t max_rows_per_sum = 256, vectors = vector_bytes < 64 ? 8 : 4,
                          lanes = vector_bytes / 2;
    for (std::size_t start = 0; start < n; start += max_rows_per_sum) {
        for (std::size_t first = 0; first < width; first += vectors * lanes) {
            Vector<std::int16_t> sums[vectors];
#pragma GCC unroll 8
            for (std::size_t v = 0; v < vectors; ++v) sums[v] = Vector<std::int16_t>{};
#pragma GCC unroll 1
            for (std::size_t i = start; i < min(n, start + max_rows_per_sum); ++i) {
                const std::int8_t* const row = rows[i] + first;
#pragma GCC unroll 8
                for (std::size_t v = 0; v < vectors; ++v) sums[v] += load_widened(row + v * lanes);
            }
            std::int16_t flat[vectors * lanes];
#pragma GCC unroll 8
            for (std::size_t v = 0; v < vectors; ++v) store(flat + v * lanes, sums[v]);
#pragma GCC unroll 1
            for (std::size_t j = 0; j < vectors * lanes; ++j) totals[first + j] += flat[j];
        }
    }
}

void add_capped_scores(const std::int32_t* scores, std::size_t width, std::int32_t weight,
                       std::int32_t cap, std::int32_t* totals) {
    Ints maxima = load<Ints>(scores);
    for (std::size_t i = 0; i < width; i += float_lanes)
        maxima = max(maxima, load<Ints>(scores + i));
    const std::int32_t best =
        reduce_lanes<std::int32_t, float_lanes>(maxima, [](auto a, auto b) { return max(a, b); });
    for (std::size_t i = 0; i < width; i += float_lanes) {
        store(totals + i, load<Ints>(totals + i) +
                              max(cap - (weight * (best - load<Ints>(scores + i)) >> 4), Ints{}));
    }
}

TopScores compute_logits(const std::int32_t* totals, float scale, const float* priors,
                         const float* excluded, float penalty, std::size_t width, float* logits) {
    const Ints below_floor = (Ints)broadcast(floor_penalty);
    const Floats lowest = broadcast(-__builtin_inff());
    Floats top = lowest, second = lowest;
    Ints best_indices{}, indices;
    for (std::size_t i = 0; i < float_lanes; ++i) indices[i] = static_cast<std::int32_t>(i);
#pragma GCC unroll 2
    for (std::size_t i = 0; i < width;
         i += float_lanes, indices += static_cast<std::int32_t>(float_lanes)) {
        const Ints total = load<Ints>(totals + i);
        Floats prior = load<Floats>(priors + i);
        if (excluded != nullptr) prior -= penalty * load<Floats>(excluded + i);
        const Floats logit = scale * __builtin_convertvector(total, Floats) -
                             (Floats)(below_floor & (total == 0)) + prior;
        store(logits + i, logit);
        // If two of these shared a comparison, GCC would use blends, which have a longer latency.
        const Floats new_top = max(logit, top);
        best_indices = max(best_indices, indices & (Ints)(new_top != top));
        second = max(second, min(logit, top));
        top = new_top;
    }
    const auto reduce_max = [](Floats lanes) {
        return reduce_lanes<float, float_lanes>(lanes, [](auto a, auto b) { return max(a, b); });
    };
    const float best = reduce_max(top);
    const Ints tied =
        top == best ? best_indices : Ints{} + static_cast<std::int32_t>(max_lanes - 1);
    const std::int32_t first =
        reduce_lanes<std::int32_t, float_lanes>(tied, [](auto a, auto b) { return min(a, b); });
    return {static_cast<std::size_t>(first), best, reduce_max(tied == first ? second : top)};
}

float bound_odds_sum(const float* logits, float level, std::size_t width) {
    // Writing x into a float's exponent, with its fraction in the mantissa, interpolates 2^x
    // linearly between integers. That is an upper bound, because 2^x is convex.
    constexpr float unit = 1 << 23;
    Accumulator16 sums;
    for (std::size_t i = 0; i < width; i += float_lanes) {
        const Floats differences = max(load<Floats>(logits + i) - level, broadcast(-80));
        sums.accumulators[i % 16 / float_lanes] += (Floats) __builtin_convertvector(
            differences * (1.44269504f * unit) + 127.001f * unit, Ints);
    }
    return sums.compute_total();
}

float compute_odds(const float* logits, float level, std::size_t width, float* odds) {
    Accumulator16 sums;
    for (std::size_t i = 0; i < width; i += float_lanes) {
        const Floats result = exp(load<Floats>(logits + i) - level);
        store(odds + i, result);
        sums.accumulators[i % 16 / float_lanes] += result;
    }
    return sums.compute_total();
}

}  // namespace

const language::LanguageKernels language_kernels{
    scan_text, find_syntax,       scan_words,     find_scripts,   find_entries, sum_postings,
    add_rows,  add_capped_scores, compute_logits, bound_odds_sum, compute_odds};

}  // namespace fuzzytext::FUZZYTEXT_ISA
