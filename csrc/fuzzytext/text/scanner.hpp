#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "fuzzytext/base/function_ref.hpp"
#include "fuzzytext/text/character_map.hpp"
#include "fuzzytext/text/normalizer.hpp"
#include "fuzzytext/text/row_counter.hpp"
#include "fuzzytext/text/term.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

/// The unit that n-grams consist of.
enum class Unit {
    word,
    character,          ///< characters of the whole text, with whitespace collapsed
    character_in_word,  ///< characters of each token, padded with a space on each side
    byte,
    name,  ///< characters of the result of `normalize_name`
};

/// Tokenization settings. Requires 1 <= min_n <= max_n <= `max_ngram_length`.
struct Analyzer {
    static constexpr unsigned max_ngram_length = 32;

    Unit unit = Unit::word;
    unsigned min_n = 1, max_n = 1;
    unicode::Folding folding;
    unsigned min_word_length = 2;
    std::shared_ptr<const Vocabulary> stop_words;  ///< may be null
    /// If set, the scanner produces scikit-learn's terms in scikit-learn's order. The map replaces
    /// `folding` and the token rule, and unspaced scripts get no special handling.
    std::shared_ptr<const CharacterMap> character_map = nullptr;

    /// Sets `stop_words`, normalised and tokenized like a text, so "Don't" adds "don" and "t".
    void set_stop_words(Texts words);

    [[nodiscard]] TokenRule token_rule() const noexcept {
        return unit == Unit::word   ? TokenRule::word
               : unit == Unit::name ? TokenRule::name
                                    : TokenRule::nonblank;
    }
};

/// Converts a text to term ids in one pass. Not thread-safe: use one scanner per thread.
class Scanner {
  public:
    static constexpr std::size_t batch_size = 256;
    /// Assigns ids to at most `batch_size` terms. The scanner caches ids, so a term's id must not
    /// change during the scanner's lifetime.
    using AssignIds = FunctionRef<void(std::span<const Term>, TermId*)>;

    Scanner(const Analyzer& analyzer, Isa isa);

    /// Adds every occurrence of every term to `counter`.
    void scan(TextView text, const Worker& worker, AssignIds assign_ids, RowCounter& counter);

  private:
    class Batch;
    class CharacterBatch;

    /// Caches the n-gram ids of each token: most tokens repeat, and each has dozens of n-grams.
    /// Token i has ids[bounds[i], bounds[i + 1]).
    struct NgramCache {
        Vocabulary tokens;
        Buffer<std::uint32_t> bounds{0};
        Buffer<TermId> ids;
    };

    /// The cached id of a word that is one three-byte character, as half of the terms of Chinese
    /// text are.
    struct CachedCharacter {
        std::uint32_t bytes = 0;
        TermId id = Vocabulary::absent;
    };

    template <class Visit>
    void for_each_word(std::span<const char> text, Visit&& visit) const;
    [[nodiscard]] bool is_stop_word(std::string_view word) const noexcept {
        return analyzer_.stop_words && analyzer_.stop_words->contains(word);
    }
    void scan_words(std::span<const char> text, Batch& batch, CharacterBatch& characters) const;
    void scan_word_ngrams(std::span<const char> text, Batch& batch, CharacterBatch& characters);
    void scan_characters(std::string_view text, Batch& batch) const;
    void scan_bytes(std::string_view text, Batch& batch) const;
    void scan_name(std::span<const char> text, Batch& batch);
    void scan_mapped_words(std::span<const char> text, Batch& batch);
    void scan_mapped_characters(std::string_view text, Batch& batch) const;
    void scan_padded_token(std::string_view token, Batch& batch) const;
    void scan_token_ngrams(std::span<const char> text, const Worker& worker, AssignIds assign_ids,
                           RowCounter& counter, Batch& batch);
    void count_token_ngrams(std::span<const Term> tokens, const Worker& worker,
                            AssignIds assign_ids, RowCounter& counter);

    Analyzer analyzer_;
    Normalizer normalizer_;
    Isa isa_;
    Buffer<char> joined_, mapped_;
    Buffer<std::uint16_t> decoded_;
    Buffer<const char*> word_starts_;
    std::optional<NgramCache> ngram_cache_;
    Buffer<CachedCharacter>
        character_cache_;  ///< grows with the miss count, to keep short scans cheap
    std::size_t miss_count_ = 0;
};

}  // namespace fuzzytext
