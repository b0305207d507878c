#pragma once

#include "fuzzytext/linear/ngram_table.hpp"
#include "fuzzytext/text/normalizer.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

/// Rewrites a text as its normalised tokens, with one `boundary` before, between and after them. A
/// token is a run of letters, digits and marks, or one symbol, so "Why?👍" becomes "_why_?_👍_".
class BoundaryMarker {
  public:
    static constexpr char boundary = '_';

    explicit BoundaryMarker(Isa isa) : normalizer_(TokenRule::nonblank, {}, isa) {}

    /// The result is empty if `text` has no token. It is valid until the next call.
    [[nodiscard]] std::string_view mark_boundaries(TextView text);

  private:
    Normalizer normalizer_;
    Buffer<char> buffer_;
};

/// Applies a `BoundaryMarker` to each of `texts`.
[[nodiscard]] Strings mark_boundaries(Texts texts, const Context& context);

/// Returns [term][n]: the id of each term without its first n characters, or -1 if `vocabulary`
/// lacks that suffix. n is below `max_length`.
[[nodiscard]] Buffer<std::int32_t> find_suffixes(const Vocabulary& vocabulary,
                                                 std::size_t max_length);

/// Finds the longest known n-gram that ends at each character of a text with marked boundaries.
/// Every other n-gram that ends there is a suffix of it, so a linear model needs one row of summed
/// weights per character instead of one per n-gram. Not thread-safe.
class NgramMatcher {
  public:
    /// Matching cannot be interrupted, so a text may have at most this many characters.
    static constexpr std::size_t max_text_length = 1 << 12;

    /// Borrows `table`. Requires `max_length >= 1`.
    NgramMatcher(const NgramTable& table, std::size_t max_length, Isa isa)
        : table_(table), max_length_(max_length), marker_(isa) {}

    /// Returns the feature of each character's match, or -1. The result is valid until the next
    /// call. The accessors below describe this text.
    std::span<const std::int32_t> match_text(TextView text);

    /// The number of n-gram occurrences that are longer than the match at their last character.
    [[nodiscard]] std::size_t count_unknown_ngrams() const noexcept;

    struct Coverage {
        float known_fraction;  ///< of `token_weight`
        float token_weight;
    };

    /// Returns the total weight of the tokens, and the fraction that is known. A word of at least
    /// four letters has weight 1, and is known if a known word starts with the same four. Shorter
    /// words, which are mostly function words in any language, have weight 0.01, and punctuation
    /// has 1e-5. An unknown word of three letters is seldom a function word, so it has weight 1.
    [[nodiscard]] Coverage compute_coverage() const noexcept;

  private:
    const NgramTable& table_;
    std::size_t max_length_;
    BoundaryMarker marker_;
    std::size_t size_ = 0;  ///< of the marked text, in characters
    Buffer<char32_t> characters_;
    Buffer<std::uint64_t> prefix_hashes_;  ///< item i is the hash of the first i characters
    Buffer<std::uint32_t> lengths_;        ///< of each character's match; 0 for none
    Buffer<std::uint32_t> unmatched_indices_;
    Buffer<std::int32_t> features_;
    Buffer<NgramTable::Key> keys_;
};

}  // namespace fuzzytext
