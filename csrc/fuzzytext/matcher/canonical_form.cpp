#include "fuzzytext/matcher/canonical_form.hpp"

#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "fuzzytext/matcher/kernels.hpp"
#include "fuzzytext/text/names.hpp"

namespace fuzzytext {
namespace {

struct Entity {
    std::string_view name;
    char32_t code;
};

struct CodePair {
    char32_t first, second;
};

#include "name_tables.inc"

/// The longest character reference, "&CounterClockwiseContourIntegral;", without "&" and ";".
constexpr std::size_t max_reference_length = 31;

/// Chunks are appended to the result this many at a time, which bounds the temporary memory.
constexpr std::size_t chunks_per_batch = 64;

using CodePoints = std::u32string_view;

bool is_digit(char32_t code) { return code - '0' < 10; }

bool is_alphanumeric(char32_t code) {
    const unicode::CharClass char_class = unicode::get_properties(code).char_class;
    return char_class == unicode::CharClass::letter || char_class == unicode::CharClass::digit;
}

bool is_symbol(char32_t code) {
    const auto range = std::ranges::lower_bound(symbol_ranges, code, {}, &CodePair::second);
    return range != std::end(symbol_ranges) && range->first <= code;
}

/// Returns the character that the reference `name`, without "&" and ";", stands for, or 0.
char32_t decode_reference(std::string_view name) {
    if (!name.starts_with('#')) {
        const auto entity = std::ranges::lower_bound(entities, name, {}, &Entity::name);
        return entity != std::end(entities) && entity->name == name ? entity->code : 0;
    }
    const bool is_hexadecimal = name.starts_with("#x") || name.starts_with("#X");
    const char* const end = name.data() + name.size();
    std::uint32_t code = 0;
    const auto result =
        std::from_chars(name.data() + 1 + is_hexadecimal, end, code, is_hexadecimal ? 16 : 10);
    return result.ptr == end && code <= 0x10FFFF ? code : 0;
}

/// Replaces a character reference at the end of `text`, which precedes a ";". Returns whether there
/// was one. The result may start another reference, as in "&amp;eacute;".
bool replace_reference(std::u32string& text) {
    const CodePoints tail =
        CodePoints(text).substr(text.size() - std::min(text.size(), max_reference_length + 1));
    const std::size_t start = tail.rfind('&');
    if (start == tail.npos) return false;
    std::string name;
    for (const char32_t code : tail.substr(start + 1))
        name.push_back(code < 0x80 ? static_cast<char>(code) : ' ');
    const char32_t code = decode_reference(name);
    if (code == 0) return false;
    text.resize(text.size() - name.size());
    text.back() = code;
    return true;
}

char32_t fold_script_variant(char32_t code) {
    if (code < 0x3041) return code;
    if (code <= 0x3096 || code == 0x309D || code == 0x309E) return code + 0x60;  // hiragana
    if (code - 0xFF01 < 0x5E) return code - 0xFEE0;                              // full-width ASCII
    const auto variant = std::ranges::lower_bound(han_variants, code, {}, &CodePair::first);
    return variant != std::end(han_variants) && variant->first == code ? variant->second : code;
}

/// Returns the word for the symbol `text[i]`, or an empty view if it has none in that position.
CodePoints spell_symbol(CodePoints text, std::size_t i) {
    const auto get_code = [&](std::size_t j) { return j < text.size() ? text[j] : U' '; };
    const char32_t previous = get_code(i - 1), next = get_code(i + 1);
    const auto spell_currency = [&](CodePoints word) {
        const bool has_amount = is_digit(previous == ' ' ? get_code(i - 2) : previous) ||
                                is_digit(next == ' ' ? get_code(i + 2) : next);
        return has_amount ? word : CodePoints();
    };
    switch (text[i]) {
        case '&':
            return std::ranges::any_of(text.substr(i - std::min<std::size_t>(i, 3), 7),
                                       is_alphanumeric)
                       ? U"and"
                       : U"";
        case '+':
            return (is_alphanumeric(previous) && !is_alphanumeric(next)) ||
                           (previous == '+' && is_alphanumeric(get_code(i - 2)))
                       ? U"plus"
                       : U"";
        case '#':
        case U'♯':
            return is_alphanumeric(previous) && !is_alphanumeric(get_code(i - 2)) &&
                           !is_digit(previous) && !is_digit(next)
                       ? U"sharp"
                       : U"";
        case '$':
            return spell_currency(U"usd");
        case U'€':
            return spell_currency(U"eur");
        case U'£':
            return spell_currency(U"gbp");
        case U'¥':
            return spell_currency(U"yen");
        case U'₹':
            return spell_currency(U"inr");
        default:
            return {};
    }
}

/// Returns whether `text` has a character that `Canonicalizer::rewrite_text` may change.
bool needs_rewriting(TextView text) {
    return text.visit([&](const auto* units) {
        using Unit = std::make_unsigned_t<std::remove_cvref_t<decltype(*units)>>;
        Unit is_special = 0;
        for (std::size_t i = 0; i < text.size; ++i) {
            const auto unit = static_cast<Unit>(units[i]);
            is_special |= (unit >= 0x80) | (static_cast<Unit>(unit - '#') < 4) | (unit == '+');
        }
        return is_special != 0;
    });
}

class Canonicalizer {
  public:
    Canonicalizer(const Analyzer& analyzer, Isa isa)
        : analyzer_(analyzer),
          kernels_(matcher_kernels(isa)),
          normalizer_(TokenRule::name, analyzer.folding, isa) {}

    void append_text(TextView text, const Worker& worker, Strings& names) {
        const std::size_t padding_size = pad_short_text(text);
        const bool is_rewritten = needs_rewriting(text);
        if (is_rewritten) text = rewrite_text(text.slice(0, text.size - padding_size));
        const std::span<const char> normalized = normalizer_.normalize(text, &worker);
        const std::string_view name =
            join_tokens(normalized.first(normalized.size() - (is_rewritten ? 0 : padding_size)));
        const std::size_t start = names.bytes.size();
        if (name.empty()) {
            if (is_rewritten) append_symbols(names.bytes);
        } else if (analyzer_.folding.strip_accents) {
            names.bytes.resize(start + name.size() + MatcherKernels::padding);
            names.bytes.resize(
                start + kernels_.remove_digraphs(name.data(), name.size(), &names.bytes[start]));
        } else {
            names.bytes.insert(names.bytes.end(), name.begin(), name.end());
        }
        names.offsets.push_back(static_cast<std::int64_t>(names.bytes.size()));
    }

  private:
    /// Pads `text` with spaces to one vector, the least that `Normalizer` folds with SIMD, and
    /// returns their number.
    std::size_t pad_short_text(TextView& text) {
        if (text.size == 0 || text.size >= padded_text_.size() || text.unit_bytes() != 1) return 0;
        padded_text_.fill(' ');
        std::memcpy(padded_text_.data(), text.data, text.size);
        text.data = padded_text_.data();
        return padded_text_.size() - std::exchange(text.size, padded_text_.size());
    }

    /// Returns `normalize_name` of `text`. Its outer spaces are just outside the view, and
    /// `MatcherKernels::padding` readable bytes surround it.
    std::string_view join_tokens(std::span<const char> text) {
        constexpr std::size_t padding = MatcherKernels::padding;
        char *const scratch = reserve_scratch(joined_, 2 * text.size() + 4 * padding) + padding,
                    *const out = scratch + text.size() + 2 * padding;
        const Vocabulary* const legal_forms = analyzer_.stop_words.get();
        std::ptrdiff_t size = -1;
        if (legal_forms == nullptr)
            size = kernels_.join_ascii_tokens(text.data(), text.size(), scratch, out);
        if (size < 0) {
            const std::string_view name = normalize_name(text, normalizer_, legal_forms, buffer_);
            if (name.empty()) return {};
            size = std::ranges::copy(name.substr(1, name.size() - 2), out).out - out;
        }
        out[-1] = out[size] = ' ';
        return {out, out + size};
    }

    void decode_text(TextView text) {
        decoded_.clear();
        text.visit([&](const auto* cursor) {
            for (const auto* const end = cursor + text.size; cursor != end;) {
                const char32_t code = read_character(cursor, end);
                if (code == ';' && replace_reference(decoded_)) continue;
                if (code - 0x80 < 0x40 && decoded_.ends_with(U'Ã')) {
                    decoded_.back() = code + 0x40;
                } else {
                    decoded_.push_back(code);
                }
            }
        });
        for (char32_t& code : decoded_) code = fold_script_variant(code);
    }

    TextView rewrite_text(TextView text) {
        decode_text(text);
        rewritten_.clear();
        for (std::size_t i = 0; i < decoded_.size(); ++i) {
            const bool is_plain = decoded_[i] == ' ' || decoded_[i] - ',' < 0x80 - ',';
            if (const CodePoints word = is_plain ? CodePoints() : spell_symbol(decoded_, i);
                word.empty()) {
                rewritten_.push_back(decoded_[i]);
            } else {
                rewritten_.append(1, ' ').append(word).append(1, ' ');
            }
        }
        return {rewritten_.data(), rewritten_.size(), Encoding::ucs4};
    }

    void append_symbols(Buffer<char>& bytes) const {
        const std::size_t start = bytes.size();
        for (const char32_t code : decoded_) {
            if (!is_symbol(code)) continue;
            if (bytes.size() != start) bytes.push_back(' ');
            char encoded[4];
            bytes.insert(bytes.end(), encoded, utf8::encode(encoded, code));
        }
    }

    const Analyzer& analyzer_;
    const MatcherKernels& kernels_;
    Normalizer normalizer_;
    std::array<char, 64> padded_text_;
    Buffer<char> buffer_, joined_;
    std::u32string decoded_, rewritten_;
};

}  // namespace

Strings canonicalize_texts(const Analyzer& analyzer, Texts texts, const Context& context) {
    const auto bounds = split_texts(texts);
    const std::size_t chunk_count = bounds.size() - 1;
    std::size_t input_bytes = 0;
    for (const TextView text : texts) input_bytes += text.size * text.unit_bytes();
    Strings names;
    names.bytes.reserve(input_bytes + input_bytes / 2);  // untouched pages cost nothing
    names.offsets.reserve(texts.size() + 1);

    PerWorker<Canonicalizer> canonicalizers(context);
    std::vector<Strings> parts(std::min(chunk_count, chunks_per_batch));
    for (std::size_t first = 0; first < chunk_count; first += parts.size()) {
        const std::size_t part_count = std::min(parts.size(), chunk_count - first);
        parallel_for(context, part_count, [&](std::size_t i, const Worker& worker) {
            Canonicalizer& canonicalizer = canonicalizers.get(worker, analyzer, context.isa);
            Strings part = std::move(parts[i]);
            part.bytes.clear();
            part.offsets.clear();
            for (std::size_t row = bounds[first + i]; row < bounds[first + i + 1]; ++row)
                canonicalizer.append_text(texts[row], worker, part);
            parts[i] = std::move(part);
        });
        for (const Strings& part : std::span(parts).first(part_count)) {
            const std::size_t start = names.bytes.size();
            names.bytes.resize(start + part.bytes.size());
            std::ranges::copy(part.bytes, names.bytes.begin() + start);
            for (const std::int64_t end : part.offsets) names.offsets.push_back(start + end);
        }
    }
    return names;
}

}  // namespace fuzzytext
