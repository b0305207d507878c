#include "fuzzytext/matcher/name_alignment.hpp"

namespace fuzzytext {
namespace {

using Kind = Name::Kind;
using Token = Name::Token;

/// The factors on the weight of a minor word and of a single letter.
constexpr float minor_weight = 0.2f, letter_weight = 0.5f;

/// The qualities of inexact matches. That of one typo is the fraction of unchanged characters.
constexpr float respelled_quality = 0.98f, abbreviation_quality = 0.85f, acronym_quality = 0.8f,
                initial_quality = 0.7f;

/// Each typo after the first makes every typo of the word cost this much more.
constexpr float further_typo_cost = 0.3f;
/// A word is known if this many names have it, and this many times as frequent as a misspelling.
constexpr std::uint32_t min_known_word_count = 3, min_misspelling_ratio = 8;
/// The idf of a word that one of about 800 names has.
constexpr float min_unattested_weight = 7;

constexpr std::size_t max_joined_tokens = 4, max_acronym_length = 6;

bool is_alphabetic(const Token& token) {
    return token.kind != Kind::number && token.kind != Kind::dense;
}

/// Returns whether `word` starts with a digit of another script, such as Arabic or Devanagari.
bool is_non_ascii_number(std::string_view word) {
    const char* cursor = word.data();
    return (*cursor & 0x80) &&
           unicode::get_properties(utf8::decode_next(cursor, cursor + word.size())).char_class ==
               unicode::CharClass::digit;
}

std::string_view get_initial(std::string_view text) {
    return text.substr(0, utf8::get_sequence_length(text[0]));
}

/// Returns whether one word is unknown, or occurs once, and the other is frequent.
bool is_misspelling(const Token& a, const Token& b) {
    return std::min(a.count, b.count) <= 1 && std::max(a.count, b.count) >= min_misspelling_ratio;
}

/// Returns whether many names were counted, and at most one has `token`.
bool is_unattested(const Token& token) {
    return token.count <= 1 && token.weight >= min_unattested_weight;
}

std::size_t count_allowed_typos(const Token& a, const Token& b) {
    const std::size_t length = std::max(a.length, b.length);
    if (length < 5) return length >= 3;
    // An unattested word with nearly the same letters as a counted one is probably a typo of it.
    const bool is_likely_typo =
        is_misspelling(a, b) || (a.count + b.count != 0 && (is_unattested(a) || is_unattested(b)) &&
                                 std::popcount(a.characters ^ b.characters) <= 2);
    return 1 + (is_likely_typo || length >= 7) + (length >= 11);
}

/// Returns whether two words are equal but for accents, which they have only if those count.
bool differ_only_in_accents(std::string_view a, std::string_view b) {
    const auto strip_accents = [](std::string_view word) {
        constexpr unicode::Folding folding{.strip_accents = true};
        std::u32string codes;
        for (const char *cursor = word.data(), *const end = cursor + word.size(); cursor != end;)
            unicode::decompose(utf8::decode_next(cursor, end), folding, codes);
        unicode::compose(codes, folding);
        return codes;
    };
    return !(is_ascii(a) && is_ascii(b)) && a != b && strip_accents(a) == strip_accents(b);
}

/// Returns whether two words that are `distance` edits apart are nevertheless different words.
bool are_different_words(const Token& a, const Token& b, std::size_t distance) {
    if (a.kind == Kind::minor || b.kind == Kind::minor)
        return a.length != b.length && std::min(a.length, b.length) < 3 && a.text[0] != b.text[0];
    if (a.text.starts_with(b.text) || b.text.starts_with(a.text)) return false;
    if ((a.is_contrast && b.is_contrast) || differ_only_in_accents(a.text, b.text)) return true;
    if (is_misspelling(a, b)) return false;
    // Codes, as in "ABC" and "ABD"; and opposites, as in "increase" and "decrease".
    const bool is_substitution = a.length == b.length && a.characters != b.characters;
    if (is_substitution && (a.length == 3 || (a.text[0] != b.text[0] && a.text[1] != b.text[1])))
        return true;
    // A misspelling is much rarer than its word, so "austria" is no typo of "australia" if several
    // names have each. Variants such as "center" and "centre", or "harbor" and "harbour", remain.
    const auto [rarer, commoner] = std::minmax(a.count, b.count);
    return (distance > 1 || (is_substitution && a.length < 9)) && rarer >= min_known_word_count &&
           commoner <= min_misspelling_ratio * std::uint64_t{rarer};
}

/// Returns whether `shorter` is a prefix of `longer`, as "ave" is, or a contraction, as "blvd" is.
bool is_abbreviation(const Token& shorter, const Token& longer) {
    const std::string_view a = shorter.text, b = longer.text;
    if (shorter.length < 2 || shorter.length >= longer.length || a[0] != b[0]) return false;
    if (b.starts_with(a)) return shorter.length + 1 < longer.length || shorter.kind == Kind::minor;
    if (shorter.is_contrast && longer.is_contrast) return false;
    std::size_t matched_size = 0;
    for (const char byte : b) matched_size += matched_size < a.size() && byte == a[matched_size];
    return matched_size == a.size() && get_initial(a) == get_initial(b) &&
           ((shorter.length <= 4 && a.back() == b.back()) ||
            (is_ascii(a) && a.find_first_of("aeiou", 1) == a.npos));
}

float compute_abbreviation_quality(const Token& a, const Token& b) {
    if (a.length > b.length) return compute_abbreviation_quality(b, a);
    if (!is_alphabetic(a) || !is_alphabetic(b)) return 0;
    if (a.length > 1) return is_abbreviation(a, b) ? abbreviation_quality : 0;
    return b.kind == Kind::word && b.text.starts_with(a.text) ? initial_quality : 0;
}

}  // namespace

Lexicon::Lexicon(StringsView words, std::span<const std::int32_t> roles) {
    roles_.reset(roles.size());
    for (std::size_t i = 0; i < roles.size(); ++i) roles_.insert(hash_bytes(words[i]), roles[i]);
}

void Name::assign(std::string_view name, const Lexicon& lexicon,
                  FunctionRef<WordFrequency(const Word&)> get_frequency) {
    text = name;
    tokens.clear();
    for_each_word(name, [&](const Word& word) {
        const auto [weight, count] = get_frequency(word);
        Token token{word.text, word.hash, 0, weight, 0, Kind::word, count};
        for (const char *cursor = word.text.data(), *const end = cursor + word.text.size();
             cursor != end; ++token.length)
            token.characters |= std::uint64_t{1} << utf8::decode_next(cursor, end) % 64;
        const std::int32_t role = lexicon.find_role(word);
        token.is_contrast = role == Lexicon::contrast;
        const bool follows_digits =
            !tokens.empty() && has_digits(tokens.back()) && word.text.data()[-1] != ' ';
        if (role == Lexicon::ordinal_suffix && follows_digits) return true;
        if (word.kind == Word::Kind::digits) {
            token.kind = Kind::number;
            token.key = hash_bytes(
                word.text.substr(std::min(word.text.find_first_not_of('0'), word.text.size() - 1)));
        } else if (role > 0) {
            token.key = hash_bytes(std::to_string(role));
            token.kind =
                word.kind == Word::Kind::letters && token.length == 1 ? Kind::letter : Kind::number;
        } else if (role == Lexicon::minor || role == Lexicon::modifier) {
            token.kind = role == Lexicon::minor ? Kind::minor : Kind::modifier;
        } else if (is_non_ascii_number(word.text)) {
            token.kind = Kind::number;
        } else if (word.kind == Word::Kind::dense) {
            token.kind = Kind::dense;
        } else if (token.length == 1) {
            token.kind = Kind::letter;
        }
        tokens.push_back(token);
        return tokens.size() < max_token_count;
    });
    for (Token& token : tokens) {
        if (token.kind == Kind::minor) token.weight *= minor_weight;
        if (token.kind == Kind::letter) token.weight *= letter_weight;
    }
}

void NameAligner::Side::assign(const Name& name) {
    tokens = name.tokens;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        qualities[i] = 0;
        weights[i] = tokens[i].weight;
    }
}

/// Matches token `i` of `a` with the tokens [begin, end) of `b`. A misspelling is rare, so both
/// sides get the lower of their weights.
void NameAligner::link_tokens(Side& a, std::size_t i, Side& b, std::size_t begin, std::size_t end,
                              float quality) {
    float run_weight = 0;
    for (std::size_t j = begin; j < end; ++j) run_weight += b.weights[j];
    a.weights[i] = std::min(a.weights[i], run_weight);
    a.qualities[i] = quality;
    a.partners[i] = static_cast<std::uint8_t>(begin);
    for (std::size_t j = begin; j < end; ++j) {
        b.weights[j] = a.weights[i] / static_cast<float>(end - begin);
        b.qualities[j] = quality;
        b.partners[j] = static_cast<std::uint8_t>(i);
    }
}

/// Matches each free token of the first name with the free token of the second that suits it best.
template <class GetQuality>
void NameAligner::match_pairs(const GetQuality& get_quality) {
    for (std::size_t i = 0; i < first_.tokens.size(); ++i) {
        if (!first_.is_free(i)) continue;
        float best_quality = 0;
        std::size_t partner = 0;
        for (std::size_t j = 0; j < second_.tokens.size() && best_quality < 1; ++j) {
            if (!second_.is_free(j)) continue;
            if (const float quality = get_quality(i, j); quality > best_quality) {
                best_quality = quality;
                partner = j;
            }
        }
        if (best_quality > 0) link_tokens(first_, i, second_, partner, partner + 1, best_quality);
    }
}

/// A dense character matches only with an equal neighbor, so that anagrams differ.
void NameAligner::match_equal_tokens() {
    const auto a = first_.tokens, b = second_.tokens;
    const auto are_equal = [&](std::size_t i, std::size_t j) {
        return i < a.size() && j < b.size() && a[i].key == b[j].key;
    };
    match_pairs([&](std::size_t i, std::size_t j) -> float {
        return a[i].key == b[j].key &&
               (a[i].kind != Kind::dense || are_equal(i - 1, j - 1) || are_equal(i + 1, j + 1) ||
                i + j == 0 || (i + 1 == a.size() && j + 1 == b.size()));
    });
}

/// Matches a token of `a` with consecutive tokens of `b`, as in "vandermeer" and "van der meer".
void NameAligner::match_concatenations(Side& a, Side& b, bool allows_typos) {
    const auto match_run = [&](std::size_t i, std::size_t begin) {
        const Token& token = a.tokens[i];
        std::size_t length = 0, token_count = 0;
        std::uint64_t characters = 0;
        joined_.clear();
        for (std::size_t j = begin; j < b.tokens.size() && b.is_free(j); ++j) {
            const Token& part = b.tokens[j];
            if (has_digits(part) != has_digits(token) || ++token_count > max_joined_tokens) break;
            if (j != begin && part.text == "and" && token.length <= 4) continue;
            joined_ += part.text;
            characters |= part.characters;
            if ((length += part.length) > token.length + 1) break;
            if (j == begin || length + 1 < token.length) continue;
            float quality = joined_ == token.text ? respelled_quality : 0;
            if (allows_typos && std::min(part.length, b.tokens[begin].length) > 1)
                quality = compute_typo_quality(
                    token,
                    {joined_, 0, characters, 0, static_cast<std::uint32_t>(length), Kind::word});
            if (quality == 0) continue;
            link_tokens(a, i, b, begin, j + 1, quality);
            return;
        }
    };
    std::array<std::uint8_t, Name::max_token_count> starts;
    std::size_t start_count = 0;
    for (std::size_t j = 0; j + 1 < b.tokens.size(); ++j) {
        starts[start_count] = static_cast<std::uint8_t>(j);
        start_count += b.is_free(j) && b.is_free(j + 1);
    }
    for (std::size_t i = 0; i < a.tokens.size() && start_count != 0; ++i) {
        const Token& token = a.tokens[i];
        if (!a.is_free(i) || token.length < (allows_typos ? 6u : has_digits(token) ? 4u : 2u))
            continue;
        for (const std::size_t j : std::span(starts).first(start_count)) {
            const Token& first_part = b.tokens[j];
            if ((allows_typos || first_part.text[0] == token.text[0]) &&
                first_part.length < token.length && a.is_free(i) &&
                std::popcount(first_part.characters & ~token.characters) <= 2 * allows_typos)
                match_run(i, j);
        }
    }
}

/// An unmatched repeat of a matched token, such as a product code, is no difference.
void NameAligner::ignore_repeats(Side& side) {
    for (std::size_t i = 0; i < side.tokens.size(); ++i) {
        const Token& token = side.tokens[i];
        if (!side.is_free(i) || token.length < (token.kind == Kind::number ? 3u : 2u)) continue;
        for (std::size_t j = 0; j < i; ++j) {
            if (side.is_free(j) || side.tokens[j].key != token.key) continue;
            side.qualities[i] = side.qualities[j];
            side.partners[i] = side.partners[j];
            side.weights[i] = 0;
        }
    }
}

/// Matches a token of `a` with the initials of consecutive tokens of `b`, which may skip minor
/// ones.
void NameAligner::match_acronyms(Side& a, Side& b) {
    for (std::size_t i = 0; i < a.tokens.size(); ++i) {
        const Token& token = a.tokens[i];
        if (!a.is_free(i) || token.length < 2 || token.length > max_acronym_length ||
            has_digits(token))
            continue;
        for (std::size_t begin = 0; begin < b.tokens.size() && a.is_free(i); ++begin) {
            if (b.tokens[begin].text[0] != token.text[0]) continue;
            std::string_view rest = token.text;
            std::size_t end = begin;
            for (; end < b.tokens.size() && b.is_free(end) && !rest.empty(); ++end) {
                const std::string_view initial = get_initial(b.tokens[end].text);
                if (rest.starts_with(initial)) {
                    rest.remove_prefix(initial.size());
                } else if (end == begin || b.tokens[end].kind != Kind::minor) {
                    break;
                }
            }
            if (rest.empty()) link_tokens(a, i, b, begin, end, acronym_quality);
        }
    }
}

float NameAligner::compute_typo_quality(const Token& a, const Token& b) {
    const auto [shorter, longer] = std::minmax(a.length, b.length);
    const std::size_t max_distance = count_allowed_typos(a, b);
    if (longer - shorter > max_distance || max_distance == 0 ||
        std::popcount(a.characters ^ b.characters) > static_cast<int>(2 * max_distance) ||
        has_digits(a) || has_digits(b) || (a.kind == Kind::number && b.kind == Kind::number))
        return 0;
    if (a.text.data() != pattern_text_.data()) {
        pattern_text_ = {};
        if (!pattern_.assign(a.text)) return 0;
        pattern_text_ = a.text;
    }
    const std::size_t distance = pattern_.compute_distance(b.text).distance;
    if (distance > max_distance || are_different_words(a, b, distance)) return 0;
    const auto edits = static_cast<float>(distance);
    return 1 - edits * (1 + further_typo_cost * (edits - 1)) / static_cast<float>(longer);
}

namespace {

/// Returns whether two texts are equal but for spaces, other than those between two digits.
bool differ_only_in_spaces(std::string_view a, std::string_view b) {
    const auto skip_space = [](std::string_view text, std::size_t& i) {
        const auto is_digit = [&](std::size_t j) {
            return j < text.size() && static_cast<unsigned>(text[j] - '0') < 10;
        };
        i += i < text.size() && text[i] == ' ' && !(is_digit(i - 1) && is_digit(i + 1));
    };
    for (std::size_t i = 0, j = 0;; ++i, ++j) {
        skip_space(a, i);
        skip_space(b, j);
        if (i == a.size() || j == b.size()) return i == a.size() && j == b.size();
        if (a[i] != b[j]) return false;
    }
}

}  // namespace

NameComparison NameAligner::compare_names(const Name& a, const Name& b) {
    if (a.tokens.empty() || b.tokens.empty()) return {0, false};
    if (differ_only_in_spaces(a.text, b.text))
        return {a.text == b.text ? 1 : unequal_factor, false};
    first_.assign(a.text < b.text ? a : b);
    second_.assign(a.text < b.text ? b : a);
    pattern_text_ = {};

    match_equal_tokens();
    if (first_.has_free_token() && second_.has_free_token()) match_unequal_tokens();
    ignore_repeats(first_);
    ignore_repeats(second_);
    return summarize_alignment();
}

void NameAligner::match_unequal_tokens() {
    match_concatenations(first_, second_, false);
    match_concatenations(second_, first_, false);
    match_pairs([&](std::size_t i, std::size_t j) {
        return compute_typo_quality(first_.tokens[i], second_.tokens[j]);
    });
    match_concatenations(first_, second_, true);
    match_concatenations(second_, first_, true);
    // Shortened words are weak evidence, so they need a word that matches in full.
    bool has_anchor = false;
    for (std::size_t i = 0; i < first_.tokens.size(); ++i)
        has_anchor |= !first_.is_free(i) && first_.tokens[i].kind != Kind::minor;
    if (!has_anchor) return;
    match_acronyms(first_, second_);
    match_acronyms(second_, first_);
    match_pairs([&](std::size_t i, std::size_t j) {
        return compute_abbreviation_quality(first_.tokens[i], second_.tokens[j]);
    });
}

}  // namespace fuzzytext
