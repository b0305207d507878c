#include "fuzzytext/language/text_reader.hpp"

#include <utility>

#include "fuzzytext/language/ascii.hpp"
#include "fuzzytext/language/markup.hpp"
#include "fuzzytext/text/term.hpp"

namespace fuzzytext::language {
namespace {

constexpr std::size_t n_slices = 128;
/// A long text is cleaned before sampling if this many slices have syntax, up to this many units.
constexpr std::size_t min_slices_with_syntax = n_slices / 4, max_cleaned_size = 1 << 22;

bool is_kana(std::string_view word) noexcept {
    // U+3040 to U+30FF start with E3 81, E3 82 or E3 83.
    const auto prefix = read_unaligned<std::uint16_t>(word.data());
    return (prefix & 0xFCFF) == 0x80E3 && prefix != 0x80E3;
}

bool starts_with_tag(TextView text) {
    return text.visit([&](const auto* cursor) {
        for (const auto* const end = cursor + text.size; cursor != end;) {
            const char32_t code = read_character(cursor, end);
            if (!ascii::is_space(code) && code != byte_order_mark) return code == '<';
        }
        return false;
    });
}

/// Technical prose has the vocabulary of code, so a text longer than a line needs syntax in
/// proportion to its length. An HTML or XML document is never code.
std::int32_t compute_code_nats(bool is_document, std::size_t code_count, std::size_t n_words) {
    constexpr std::int32_t syntax_nats = 8, max_line_words = 24, extra_word_nats = -3;
    const auto word_count = static_cast<std::int32_t>(n_words);
    if (is_document) return -syntax_nats * word_count;
    return syntax_nats * static_cast<std::int32_t>(code_count) +
           extra_word_nats * std::max(0, word_count - max_line_words);
}

class RepetitionFilter {
  public:
    /// Returns whether `id` equals the previous one, or completes a pair equal to the previous
    /// pair.
    bool push(std::uint64_t id) noexcept {
        const bool is_repeated = (id == previous_) | (is_alternating_ & (id == second_previous_));
        is_alternating_ = id == second_previous_;
        second_previous_ = std::exchange(previous_, id);
        return is_repeated;
    }

  private:
    std::uint64_t previous_ = 1, second_previous_ = 2;
    bool is_alternating_ = false;
};

}  // namespace

TextReader::TextReader(const Model& model, Isa isa)
    : rules_(model.reading),
      kernels_(language_kernels(isa)),
      word_reader_(isa),
      cleaner_(kernels_),
      repairer_(model, kernels_) {}

void TextReader::select_slices(TextView text) {
    constexpr std::size_t slice_size = max_text_size / n_slices;
    slices_.clear();
    if (text.size <= max_text_size) return slices_.push_back(text);
    for (std::size_t i = 0; i < n_slices; ++i) {
        const std::size_t begin = (text.size - slice_size) * i / (n_slices - 1);
        slices_.push_back(text.slice(begin, begin + slice_size));
    }
}

TextFeatures TextReader::scan_text(TextView text) const noexcept {
    return kernels_.scan_text(text.data, text.size, text.unit_bytes());
}

[[gnu::noinline]] Texts TextReader::clean_text(TextView text, TextFeatures features) {
    is_document_ = starts_with_tag(text);
    const bool is_long = text.size > max_text_size;
    if (is_long) {
        select_slices(text);
        const std::size_t syntax_count = std::ranges::count_if(
            slices_, [&](TextView slice) { return scan_text(slice).has_syntax; });
        if (syntax_count < min_slices_with_syntax) return word_reader_.skip_addresses(slices_);
    }
    const auto cleaned =
        cleaner_.clean(text.slice(0, std::min(text.size, max_cleaned_size)), features, is_long);
    code_count_ = cleaned.code_count;
    if (cleaned.names.size != 0) {
        word_reader_.for_each_word(
            word_reader_.normalize({&cleaned.names, 1}),
            [&](std::string_view word) { name_keys.push_back(Term(word).hash); });
    }
    if (!is_long) return cleaned.prose;
    select_slices(cleaned.prose[0]);
    code_count_ = code_count_ * max_text_size / std::max(cleaned.prose[0].size, max_text_size);
    return slices_;
}

template <class ForEachWord>
[[gnu::noinline, gnu::flatten]] bool TextReader::store_words(std::size_t max_count,
                                                             ForEachWord for_each_word) {
    std::string_view* __restrict const word_data = reserve_scratch(word_storage_, max_count);
    std::uint64_t* __restrict const key_data = reserve_scratch(key_storage_, max_count);
    std::size_t count = 0;
    std::uint64_t previous = 0, second_previous = 0;
    bool has_repetition = false;
    for_each_word([&](std::string_view word) {
        word_data[count] = word;
        const std::uint64_t key = key_data[count++] = Term(word).hash;
        if (key == previous || key == second_previous) [[unlikely]]
            has_repetition |= key == previous || (count >= 4 && previous == key_data[count - 4]);
        second_previous = std::exchange(previous, key);
    });
    words = {word_data, count};
    keys = {key_data, count};
    return has_repetition;
}

void TextReader::erase_repeated_words() {
    std::size_t count = 0;
    RepetitionFilter filter;
    for (std::size_t i = 0; i < words.size(); ++i) {
        // A run of kana is one word, often a name, so its characters are not independent evidence.
        const bool is_repeated = filter.push(is_kana(words[i]) ? 0 : keys[i]);
        words[count] = words[i];
        keys[count] = keys[i];
        count += !is_repeated;
    }
    words = words.first(count);
    keys = keys.first(count);
}

[[gnu::noinline, gnu::flatten]] void TextReader::repair_words(std::span<const char> normalized,
                                                              WordFeatures features) {
    repaired_words_.clear();
    word_reader_.for_each_word(normalized, [&](std::string_view word) {
        repaired_words_.emplace_back(word.data(), word.size());
    });
    repairer_.repair_letters(repaired_words_, normalized, features);
    const bool is_mixed = features.bits & WordFeatures::mixed_scripts;
    const bool selects_script = rules_.selects_script &&
                                (features.bits & WordFeatures::non_latin) &&
                                (is_mixed || code_count_ != 0 || !name_keys.empty());
    if (is_mixed || selects_script) {
        scripts_.resize(repaired_words_.size());
        std::ranges::transform(repaired_words_, scripts_.begin(),
                               [&](std::string_view word) { return find_scripts(word, kernels_); });
    }
    if (is_mixed && std::ranges::any_of(scripts_, mixes_latin))
        repairer_.repair_mixed_words(repaired_words_, scripts_);
    repairer_.shorten_elongations(repaired_words_);
    if (!selects_script) return;
    const MatrixScript script =
        erase_embedded_words(repaired_words_, scripts_, rules_.function_words);
    script_probability = script.probability;
    if (!script.is_latin) {
        name_keys.clear();
        code_count_ = 0;
    }
}

void TextReader::read(TextView text) {
    name_keys.clear();
    code_count_ = 0;
    is_document_ = false;
    script_probability = 1;
    Texts prose(&text, 1);
    if (!rules_.cleans_text) {
        select_slices(text);
        prose = word_reader_.skip_addresses(slices_);
    } else if (text.size > max_text_size) {
        prose = clean_text(text, {});
    } else if (const TextFeatures features = scan_text(text); TextCleaner::is_needed(features)) {
        prose = clean_text(text, features);
    }

    const std::span<const char> normalized = word_reader_.normalize(prose);
    const WordFeatures features = rules_.cleans_text
                                      ? kernels_.scan_words(normalized.data(), normalized.size())
                                      : WordFeatures{};
    may_have_unspaced = !rules_.cleans_text || (features.bits & WordFeatures::wide);
    constexpr unsigned clean_bits =
        WordFeatures::wide | WordFeatures::non_latin | WordFeatures::kana;
    // Each word but the last has at least two bytes, or one and a space.
    const std::size_t max_word_count = normalized.size() / 2 + 1;
    bool has_repetition;
    if ((features.bits & ~clean_bits) ||
        (features.bits && (code_count_ != 0 || !name_keys.empty()))) [[unlikely]] {
        repair_words(normalized, features);
        has_repetition = store_words(repaired_words_.size(), [&](auto visit) {
            std::ranges::for_each(repaired_words_, visit);
        });
    } else if (may_have_unspaced) {
        has_repetition = store_words(
            max_word_count, [&](auto visit) { word_reader_.for_each_word(normalized, visit); });
    } else {
        has_repetition = store_words(
            max_word_count, [&](auto visit) { word_reader_.for_each_token(normalized, visit); });
    }
    if (!rules_.cleans_text) return;
    if (has_repetition || (features.bits & WordFeatures::kana)) erase_repeated_words();
    code_nats = compute_code_nats(is_document_, code_count_, words.size());
}

}  // namespace fuzzytext::language
