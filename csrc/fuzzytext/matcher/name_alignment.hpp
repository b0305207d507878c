#pragma once

#include "fuzzytext/base/function_ref.hpp"
#include "fuzzytext/matcher/bit_parallel_distance.hpp"
#include "fuzzytext/matcher/words.hpp"

namespace fuzzytext {

/// The words that have a role of their own in names.
class Lexicon {
  public:
    /// A role is a numeral's value, which is positive, or one of these.
    enum Role : std::int32_t {
        none = 0,
        minor = -1,     ///< an article, conjunction, preposition or legal form
        modifier = -2,  ///< a word such as "plus", which makes another name of a name
        ordinal_suffix = -3,
        contrast = -4,  ///< a word such as "northeast", which is no typo of another such word
    };

    /// `words` are canonical, and `roles` has an item for each.
    Lexicon(StringsView words, std::span<const std::int32_t> roles);

    [[nodiscard]] std::int32_t find_role(const Word& word) const noexcept {
        return roles_.find(word.hash);
    }

  private:
    ScratchMap<std::int32_t> roles_;
};

struct WordFrequency {
    float weight;         ///< positive, and higher for a rarer word, like an idf
    std::uint32_t count;  ///< the number of names that have the word, or 0 if it is unknown
};

/// The tokens of a canonical name, which it borrows.
struct Name {
    static constexpr std::size_t max_token_count = 96;

    enum class Kind : std::uint8_t { word, minor, modifier, letter, number, dense };

    struct Token {
        std::string_view text;
        std::uint64_t key;         ///< equal for equal words, and for numerals of equal value
        std::uint64_t characters;  ///< a set of character hashes
        float weight;
        std::uint32_t length;  ///< in characters
        Kind kind;
        std::uint32_t count = 0;  ///< as in `WordFrequency`
        bool is_contrast = false;
    };

    /// Reads up to `max_token_count` tokens.
    void assign(std::string_view name, const Lexicon& lexicon,
                FunctionRef<WordFrequency(const Word&)> get_frequency);

    std::string_view text;
    std::vector<Token> tokens;
};

[[nodiscard]] inline bool has_digits(const Name::Token& token) noexcept {
    return static_cast<unsigned>(token.text[0] - '0') < 10;
}

struct NameComparison {
    /// From 0 to 1. It is 1 only for equal names, and high if one name contains the other.
    float similarity;
    /// Whether the names differ in a number, letter, modifier or word, and so name different
    /// things.
    bool has_conflict;
};

/// Aligns the tokens of two names: equal ones first, then concatenations, typos, acronyms,
/// abbreviations and initials. The result does not depend on the order of the names.
class NameAligner {
  public:
    [[nodiscard]] NameComparison compare_names(const Name& a, const Name& b);

  private:
    /// The highest similarity of names that are not equal.
    static constexpr float unequal_factor = 0.99f;

    /// One name's tokens, with the quality of each one's match: 0 if unmatched, 1 if equal.
    struct Side {
        std::span<const Name::Token> tokens;
        std::array<float, Name::max_token_count> qualities, weights;
        std::array<std::uint8_t, Name::max_token_count> partners;

        void assign(const Name& name);
        [[nodiscard]] bool is_free(std::size_t i) const noexcept { return qualities[i] == 0; }
        [[nodiscard]] bool has_free_token() const noexcept {
            return std::count(qualities.begin(), qualities.begin() + tokens.size(), 0.f) != 0;
        }
    };

    static void link_tokens(Side& a, std::size_t i, Side& b, std::size_t begin, std::size_t end,
                            float quality);
    template <class GetQuality>
    void match_pairs(const GetQuality& get_quality);
    void match_equal_tokens();
    void match_unequal_tokens();
    void match_concatenations(Side& a, Side& b, bool allows_typos);
    static void ignore_repeats(Side& side);
    static void match_acronyms(Side& a, Side& b);
    [[nodiscard]] float compute_typo_quality(const Name::Token& a, const Name::Token& b);
    [[nodiscard]] bool has_swapped_numbers() const;
    [[nodiscard]] bool has_substituted_number() const;
    [[nodiscard]] bool has_shared_identifier() const;
    [[nodiscard]] NameComparison summarize_alignment() const;

    Side first_, second_;
    EditDistancePattern pattern_;
    std::string_view pattern_text_;
    std::string joined_;
};

}  // namespace fuzzytext
