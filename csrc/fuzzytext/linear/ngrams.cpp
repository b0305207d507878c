#include "fuzzytext/linear/ngrams.hpp"

#include <array>
#include <utility>

namespace fuzzytext {
namespace {

using unicode::CharClass;

constexpr std::size_t stem_letter_count = 4;
constexpr float short_word_weight = 0.01f, punctuation_weight = 1e-5f;
/// Unspaced scripts have no tokens to count, so each of their characters has this weight.
constexpr float unspaced_character_weight = 0.5f;

enum class Role : std::uint8_t { separator, word, symbol };

Role get_role(char32_t code) noexcept {
    switch (unicode::get_properties(code).char_class) {
        case CharClass::space:
        case CharClass::underscore:
            return Role::separator;
        case CharClass::apostrophe:
        case CharClass::symbol:
            return Role::symbol;
        default:
            return Role::word;
    }
}

constexpr auto ascii_roles = [] {
    std::array<Role, 128> roles{};
    for (char c = '!'; c <= '~'; ++c) {
        const bool is_word = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
        roles[c] = is_word ? Role::word : c == '_' ? Role::separator : Role::symbol;
    }
    return roles;
}();

/// Returns true for an emoji, a dingbat or another symbol that carries meaning by itself.
bool is_pictograph(char32_t code) noexcept {
    return (code >= 0x2190 && code < 0x2C00) || (code >= 0x1F000 && code < 0x20000);
}

/// Han, kana and Hangul have a syllable per character, which counts as two letters.
bool is_syllabic(char32_t code) noexcept {
    return unicode::is_hangul_syllable(code) ||
           (code >= 0x2E80 && unicode::get_properties(code).unspaced);
}

}  // namespace

std::string_view BoundaryMarker::mark_boundaries(TextView text) {
    const std::span<const char> normalized = normalizer_.normalize(text);
    char* const begin = reserve_scratch(buffer_, 2 * normalized.size() + 3);
    char* out = begin;
    *out++ = boundary;
    bool is_in_word = false;
    for (const char *cursor = normalized.data(), *const end = cursor + normalized.size();
         cursor != end;) {
        const char* const start = cursor;
        const bool is_ascii_byte = !(*cursor & 0x80);
        const Role role =
            is_ascii_byte ? ascii_roles[*cursor++] : get_role(utf8::decode_next(cursor, end));
        if (is_ascii_byte && role != Role::symbol) [[likely]] {
            *out = role == Role::word ? *start : boundary;
            out += is_in_word | (role == Role::word);
        } else {
            if (is_in_word && role != Role::word) *out++ = boundary;
            if (role != Role::separator) out = std::copy(start, cursor, out);
            if (role == Role::symbol) *out++ = boundary;
        }
        is_in_word = role == Role::word;
    }
    if (is_in_word) *out++ = boundary;
    return {begin, out == begin + 1 ? begin : out};
}

Strings mark_boundaries(Texts texts, const Context& context) {
    const Checkpoints checkpoints(context);
    BoundaryMarker marker(context.isa);
    Strings marked;
    for (const TextView text : texts) {
        checkpoints.advance(text.size + 1);
        marked.push_back(marker.mark_boundaries(text));
    }
    return marked;
}

Buffer<std::int32_t> find_suffixes(const Vocabulary& vocabulary, std::size_t max_length) {
    Strings suffixes;
    for (TermId id = 0; id < vocabulary.size(); ++id) {
        std::string_view suffix = vocabulary[id];
        for (std::size_t n = 0; n < max_length; ++n) {
            suffixes.push_back(suffix);
            if (suffix.empty()) continue;
            suffix.remove_prefix(
                std::min<std::size_t>(utf8::get_sequence_length(suffix[0]), suffix.size()));
        }
    }
    const Buffer<TermId> ids = vocabulary.find(suffixes.view());
    return {ids.begin(), ids.end()};
}

std::span<const std::int32_t> NgramMatcher::match_text(TextView text) {
    const std::string_view marked = marker_.mark_boundaries(text);
    char32_t* const characters = reserve_scratch(characters_, marked.size());
    std::uint64_t* const hashes = reserve_scratch(prefix_hashes_, marked.size() + 1);
    std::size_t size = 0;
    std::uint64_t hash = hashes[0] = 0;
    for (const char *cursor = marked.data(), *const end = cursor + marked.size(); cursor != end;) {
        characters[size] = *cursor & 0x80 ? utf8::decode_next(cursor, end) : *cursor++;
        hash = NgramTable::extend_hash(hash, characters[size]);
        hashes[++size] = hash;
    }
    size_ = size;

    std::uint32_t* const lengths = reserve_scratch(lengths_, size);
    std::uint32_t* const unmatched = reserve_scratch(unmatched_indices_, size);
    std::int32_t* const features = reserve_scratch(features_, size);
    NgramTable::Key* const keys = reserve_scratch(keys_, size);
    // Each round looks up one n-gram length in a batch, so that the cache misses overlap. It adds
    // the character that is too near the start for a longer n-gram.
    std::size_t count = 0;
    for (std::size_t i = max_length_; i < size; ++i)
        unmatched[count++] = static_cast<std::uint32_t>(i);
    for (auto length = static_cast<std::uint32_t>(std::min(max_length_, size)); length > 0;
         --length) {
        unmatched[count++] = length - 1;
        std::uint64_t power = 1;
        for (std::uint32_t n = 0; n < length; ++n) power *= NgramTable::base;
        for (std::size_t j = 0; j < count; ++j) {
            const std::uint32_t end = unmatched[j] + 1;
            keys[j] = table_.make_key(hashes[end] - hashes[end - length] * power);
        }
        const std::size_t previous_count = std::exchange(count, 0);
        for (std::size_t j = 0; j < previous_count; ++j) {
            const std::uint32_t i = unmatched[count] = unmatched[j];
            const std::int32_t feature = features[i] = table_.find_feature(keys[j]);
            lengths[i] = length - (feature < 0);
            count += feature < 0;
        }
    }
    return {features, size};
}

std::size_t NgramMatcher::count_unknown_ngrams() const noexcept {
    std::size_t count = 0;
    // The first character is a lone boundary, which is not an n-gram.
    for (std::size_t i = 1; i < size_; ++i) count += std::min(max_length_, i + 1) - lengths_[i];
    return count;
}

NgramMatcher::Coverage NgramMatcher::compute_coverage() const noexcept {
    float known_weight = 0, total_weight = 0;
    const auto add_token = [&](float weight, bool is_known) {
        total_weight += weight;
        known_weight += is_known ? weight : 0;
    };
    const auto has_match = [&](std::size_t index, std::size_t length) {
        return lengths_[index] >= std::min(length, max_length_);
    };
    for (std::size_t begin = 1, end; begin + 1 < size_; begin = end) {
        const char32_t code = characters_[begin];
        const std::size_t stem_length = stem_letter_count / (is_syllabic(code) ? 2 : 1);
        end = begin + 1;
        if (code == BoundaryMarker::boundary) continue;
        if (get_role(code) == Role::symbol) {
            add_token(is_pictograph(code) ? 1 : punctuation_weight, has_match(begin, 1));
        } else if (unicode::get_properties(code).unspaced) {
            add_token(unspaced_character_weight, has_match(begin, stem_length));
            add_token(short_word_weight, has_match(begin, stem_length / 2));
        } else {
            while (characters_[end] != BoundaryMarker::boundary &&
                   !unicode::get_properties(characters_[end]).unspaced)
                ++end;
            // The match must include the leading boundary, and a short word's trailing one.
            const std::size_t length = end - begin;
            if (length >= stem_length) {
                add_token(1, has_match(begin + stem_length - 1, stem_length + 1));
            } else {
                const bool is_known = has_match(end, length + 2);
                add_token(!is_known && length + 1 == stem_length ? 1 : short_word_weight, is_known);
            }
        }
    }
    return {total_weight > 0 ? known_weight / total_weight : 0, total_weight};
}

}  // namespace fuzzytext
