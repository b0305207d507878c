#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext::language {

// The layout of a score table, which maps a 64-bit key to a small score for each language. It is
// part of the model format.

/// Scores are integers in units of 1 / `steps_per_nat` nats.
inline constexpr int steps_per_nat = 8;
/// Per-language arrays have `max_lanes` items, and are used up to a multiple of `language_lanes`.
inline constexpr std::size_t max_lanes = 256, language_lanes = 32;

struct Posting {
    /// Marks a dense entry when it is the language of the first posting. The second posting is then
    /// the 16-bit index of a dense row.
    static constexpr std::uint8_t dense = 255;

    std::uint8_t language;
    std::int8_t score;
};

/// An entry with more languages than this is stored as a dense row.
inline constexpr std::size_t max_postings = 32;

/// A hash bucket as stored in a model file. The high 32 bits of a key select the bucket, and the
/// low 16 bits are its fingerprint.
struct Bucket {
    static constexpr std::size_t slots = 20;

    std::uint16_t fingerprints[slots];
    std::uint32_t first;
    std::uint8_t ends[slots];  ///< end of each slot's postings, relative to `first`
};
static_assert(sizeof(Bucket) == 64);

// The declarations below are not part of the model format.

/// A bucket in memory: one cache line, with its postings later in the same page.
struct LoadedBucket {
    std::uint16_t fingerprints[Bucket::slots];
    std::uint8_t bounds[Bucket::slots + 2];  ///< posting offsets by slot, plus one empty slot
    std::uint16_t distance;                  ///< byte offset from the bucket to its postings
};
static_assert(sizeof(LoadedBucket) == 64);

struct TableView {
    const char* pages;
    const std::int8_t* rows;
    std::size_t width;
};

/// The bucket address and fingerprint of a key to look up.
struct Probe {
    std::uint32_t bucket;  ///< in bytes from the first page
    std::uint16_t fingerprint;
};

inline constexpr std::size_t prefetch_distance = 32;

/// The location of a key's postings. `size` is 0 if the key is absent.
struct Entry {
    std::uint32_t first;  ///< in bytes from the first page
    std::uint32_t size;
};

/// Logits subtracted from a language whose total is 0. Its score was clipped at every word, so the
/// true score is lower.
inline constexpr float floor_penalty = 4;

struct TopScores {
    std::size_t best;
    float top, second;
};

/// Describes a text of under 65,536 code units. It is returned in one register.
struct TextFeatures {
    /// False only if the text has no address, markup or code syntax.
    bool has_syntax;
    bool has_enclosed_letters;  ///< may be set without cause
    std::uint16_t space_count;
    std::uint16_t capital_count;  ///< of the letters A to Z that follow a space
};

/// Bits that describe normalised text. Each but the first may be set without cause.
struct WordFeatures {
    static constexpr unsigned small_capitals = 1;  ///< a character from U+1D00 to U+1D3F
    static constexpr unsigned marks = 2, repetition = 4, non_latin = 8, kana = 32;
    static constexpr unsigned mixed_scripts = 16;  ///< `non_latin`, and a letter from a to z
    static constexpr unsigned wide =
        64;  ///< `non_latin` in three or four bytes, as unspaced scripts are
    static constexpr std::size_t region_size = 64;

    unsigned bits;
    /// Bit i % 64 is set if a mark or a repetition starts in the i-th `region_size` bytes.
    std::uint64_t suspect_regions;
};

/// A bit for each group of scripts that reading distinguishes.
enum Script : unsigned { no_script = 0, latin = 1, greek = 2, cyrillic = 4, other_script = 8 };
/// Set by `find_scripts` if a lead byte does not determine its letter's script.
inline constexpr unsigned undetermined_script = 16;

/// A word that is followed by `padding` readable bytes.
struct PaddedWord {
    static constexpr std::size_t padding = 64;

    const char* data;
    std::size_t size;
};

struct LanguageKernels {
    TextFeatures (*scan_text)(const void* text, std::size_t size, std::size_t unit_bytes);

    /// Returns the index of the first pair of units that sets `has_syntax`, or `size`.
    std::size_t (*find_syntax)(const void* text, std::size_t size, std::size_t unit_bytes);

    /// `text` must be followed by 64 spaces.
    WordFeatures (*scan_words)(const char* text, std::size_t size);

    /// Returns the union of the `Script` bits of a word's lead bytes.
    unsigned (*find_scripts)(PaddedWord word);

    /// Looks up `n` keys, prefetches their postings, and returns the number of absent keys. The
    /// caller should have prefetched the first `prefetch_distance` buckets.
    std::size_t (*find_entries)(const char* pages, const Probe* probes, std::size_t n,
                                Entry* entries);

    /// Sets `totals` to the sum of the entries' sparse postings. Appends their dense rows to the
    /// `n_rows` items in `rows`, which needs capacity for n + 1 more, and prefetches all rows.
    /// Returns the new number of rows.
    std::size_t (*sum_postings)(const TableView& table, const Entry* entries, std::size_t n,
                                std::int32_t* totals, const std::int8_t** rows, std::size_t n_rows);

    /// Adds `n` dense rows to `totals`. Reads `max_lanes` bytes of each row; lanes past `width` are
    /// unspecified afterwards.
    void (*add_rows)(const std::int8_t* const* rows, std::size_t n, std::size_t width,
                     std::int32_t* totals);

    /// totals += max(0, cap - weight * (max(scores) - scores) / 16), with floor division.
    void (*add_capped_scores)(const std::int32_t* scores, std::size_t width, std::int32_t weight,
                              std::int32_t cap, std::int32_t* totals);

    /// logits = scale * totals + priors - penalty * excluded, minus `floor_penalty` where the total
    /// is 0. `excluded` is null if it is all 0. Returns the two highest logits.
    TopScores (*compute_logits)(const std::int32_t* totals, float scale, const float* priors,
                                const float* excluded, float penalty, std::size_t width,
                                float* logits);

    /// Returns an upper bound, within 7%, on the result of `compute_odds`. Requires logits of at
    /// most `level`.
    float (*bound_odds_sum)(const float* logits, float level, std::size_t width);

    /// odds = exp(min(logits - level, 80)) to six digits, or 0 below exp(-80). Returns their sum.
    float (*compute_odds)(const float* logits, float level, std::size_t width, float* odds);
};

}  // namespace fuzzytext::language

namespace fuzzytext {

FUZZYTEXT_DISPATCH(language::LanguageKernels, language_kernels)

}  // namespace fuzzytext
