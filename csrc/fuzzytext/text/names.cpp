#include "fuzzytext/text/names.hpp"

#include "fuzzytext/text/unspaced.hpp"

namespace fuzzytext {
namespace {

constexpr std::size_t max_unspaced_form_bytes = 24;

bool is_initial(std::string_view word) {
    return word.size() == utf8::get_sequence_length(word[0]) && word.size() <= 2 &&
           (word[0] < '0' || word[0] > '9') && word[0] != '\'';
}

/// Returns `word` without a legal form at either end, or an empty view if it is a removable form.
std::string_view strip_legal_form(std::string_view word, bool is_first, const Vocabulary& forms) {
    if (forms.contains(word))
        return word.size() <= 2 || (is_first && !(word[0] & 0x80)) ? word : std::string_view();
    if (const char* cursor = word.data();
        !is_dense_character(utf8::decode_next(cursor, cursor + word.size())))
        return word;
    for (std::size_t size = std::min(word.size() - 1, max_unspaced_form_bytes); size > 4; --size) {
        if (forms.contains(word.substr(word.size() - size)))
            return word.substr(0, word.size() - size);
        if (forms.contains(word.substr(0, size))) return word.substr(size);
    }
    return word;
}

}  // namespace

std::string_view normalize_name(std::span<const char> text, const Normalizer& normalizer,
                                const Vocabulary* legal_forms, Buffer<char>& buffer) {
    const std::size_t capacity = text.size() + 2 + Normalizer::padding;
    char *const joined = reserve_scratch(buffer, 2 * capacity), *const stripped = joined + capacity;

    char* out = joined;
    *out++ = ' ';
    bool follows_initial = false;
    normalizer.for_each_token(text, [&](std::string_view token) {
        const bool joins_previous = follows_initial && is_initial(token);
        char* const end = std::remove_copy(token.begin(), token.end(), out - joins_previous, '\'');
        if (end == out - joins_previous) return;
        follows_initial = is_initial(token);
        *end = ' ';
        out = end + 1;
    });
    if (out == joined + 1) return {};
    if (legal_forms == nullptr) return {joined, out};

    std::fill_n(out, Normalizer::padding, ' ');
    char* stripped_end = stripped;
    *stripped_end++ = ' ';
    normalizer.for_each_token({joined + 1, out}, [&](std::string_view word) {
        word = strip_legal_form(word, word.data() == joined + 1, *legal_forms);
        if (word.empty()) return;
        stripped_end = std::ranges::copy(word, stripped_end).out;
        *stripped_end++ = ' ';
    });
    while (stripped_end != stripped + 1) {
        const std::string_view remaining(stripped, stripped_end - 1),
            last_word = remaining.substr(remaining.rfind(' ') + 1);
        if (last_word.size() > 2 || last_word.data() == stripped + 1 ||
            !legal_forms->contains(last_word))
            break;
        stripped_end -= last_word.size() + 1;
    }
    return stripped_end == stripped + 1 ? std::string_view(joined, out)
                                        : std::string_view(stripped, stripped_end);
}

}  // namespace fuzzytext
