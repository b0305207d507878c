#include "fuzzytext/text/character_map.hpp"

#include <cstring>

#include "fuzzytext/text/normalizer.hpp"

namespace fuzzytext {
namespace {

constexpr char32_t capital_sigma = 0x3A3, final_sigma = 0x3C2;

bool is_surrogate(char32_t code) { return code >= 0xD800 && code < 0xE000; }

template <class Unit>
char32_t read_previous_character(const Unit* begin, const Unit*& cursor) {
    const Unit* const end = cursor--;
    if constexpr (std::is_same_v<Unit, char>) {
        while (cursor != begin && utf8::is_continuation(*cursor)) --cursor;
    }
    const Unit* start = cursor;
    return read_character(start, end);
}

}  // namespace

CharacterMap::CharacterMap(Rules rules)
    : rules_(std::move(rules)),
      ascii_{rules_.lowercase, true, rules_.token_characters == TokenCharacters::non_whitespace,
             '_', rules_.token_characters == TokenCharacters::all},
      cache_(0x10000, CacheEntry{{}, CacheEntry::uncached}) {
    if (rules_.traits.size() != code_point_count)
        throw std::invalid_argument("traits has " + std::to_string(rules_.traits.size()) +
                                    " entries; expected one for each of " +
                                    std::to_string(code_point_count) + " code points");
    for (const auto& [code, text] : rules_.replacements)
        max_output_bytes_ = std::max(max_output_bytes_, 3 * text.size());
    std::string bytes(max_output_bytes_, 0);
    for (char32_t code = 0; code < cache_.size(); ++code) {
        if (is_surrogate(code) || (code == capital_sigma && rules_.lowercase)) continue;
        const std::size_t length = write_character(bytes.data(), code) - bytes.data();
        if (length > sizeof(CacheEntry::bytes)) continue;
        std::memcpy(cache_[code].bytes, bytes.data(), length);
        cache_[code].length = static_cast<std::uint8_t>(length);
    }
}

char* CharacterMap::write_character(char* out, char32_t code) const {
    const auto write_or_blank = [&](char32_t result) {
        const bool is_token_character =
            rules_.token_characters == TokenCharacters::all ||
            (rules_.token_characters == TokenCharacters::words ? has_trait(result, word)
                                                               : !has_trait(result, space));
        if (is_token_character && rules_.rejects_surrogates && is_surrogate(result))
            throw LoneSurrogate();
        out = utf8::encode(out, is_token_character ? result : U' ');
    };
    if (const auto match = rules_.replacements.find(code); match != rules_.replacements.end()) {
        const std::string& text = match->second;
        for (const char *cursor = text.data(), *const end = cursor + text.size(); cursor != end;)
            write_or_blank(utf8::decode_next(cursor, end));
    } else if (code < 0x80 || !rules_.drops_non_ascii) {
        write_or_blank(code);
    }
    return out;
}

/// Tests Unicode's Final_Sigma condition for the character that ends at `after`.
template <class Unit>
bool CharacterMap::is_word_final(const Unit* begin, const Unit* after, const Unit* end) const {
    if (after != end) {
        const Unit* lookahead = after;
        char32_t code = read_character(lookahead, end);
        while (lookahead != end && has_trait(code, case_ignorable))
            code = read_character(lookahead, end);
        if (has_trait(code, cased) && !has_trait(code, case_ignorable)) return false;
    }
    read_previous_character(begin, after);
    while (after != begin) {
        const char32_t code = read_previous_character(begin, after);
        if (!has_trait(code, case_ignorable)) return has_trait(code, cased);
    }
    return false;
}

template <class Unit>
std::span<char> CharacterMap::map_text(const Unit* const begin, const Unit* const end, Isa isa,
                                       const Worker& worker, Buffer<char>& buffer) const {
    constexpr std::ptrdiff_t block_size = 32, checkpoint_interval = 1 << 20;
    const TextKernels& kernels = text_kernels(isa);
    const CacheEntry* const cache = cache_.data();
    const std::size_t margin = block_size * max_output_bytes_ + Normalizer::padding;
    char* out = reserve_scratch(buffer, end - begin + margin + 1);
    *out++ = ' ';
    const Unit *cursor = begin, *last_checkpoint = begin;
    for (bool ascii_likely = true; cursor < end;) {
        if (cursor - last_checkpoint > checkpoint_interval) {
            worker.checkpoint();
            last_checkpoint = cursor;
        }
        if (const std::size_t used_bytes = out - buffer.data();
            used_bytes + (end - cursor) + margin > buffer.size()) {
            Buffer<char> new_buffer(2 * (used_bytes + (end - cursor) + margin));
            std::memcpy(new_buffer.data(), buffer.data(), used_bytes);
            buffer.swap(new_buffer);
            out = buffer.data() + used_bytes;
        }
        if (ascii_likely) {
            const std::size_t size = std::min(end - cursor, checkpoint_interval);
            const std::size_t unit_count =
                kernels.fold_ascii(cursor, size, sizeof(Unit), ascii_, out);
            cursor += unit_count;
            out += unit_count;
        }
        char32_t code_bits = 0;
        for (const Unit* const stop = cursor + std::min(block_size, end - cursor); cursor < stop;) {
            const char32_t code = read_character(cursor, end);
            code_bits |= code;
            if (code > 0xFFFF || cache[code].length == CacheEntry::uncached) [[unlikely]] {
                const bool is_final = code == capital_sigma && is_word_final(begin, cursor, end);
                out = write_character(out, is_final ? final_sigma : code);
                continue;
            }
            const std::size_t length = cache[code].length;
            std::memcpy(out, &cache[code], sizeof(CacheEntry));
            out += length;
        }
        ascii_likely = code_bits < 0x80;
    }
    std::memset(out, ' ', Normalizer::padding);
    return {buffer.data() + 1, out};
}

std::span<char> CharacterMap::map_text(TextView text, Isa isa, const Worker& worker,
                                       Buffer<char>& buffer) const {
    return text.visit(
        [&](const auto* units) { return map_text(units, units + text.size, isa, worker, buffer); });
}

std::string_view CharacterMap::collapse_whitespace(std::span<char> text) const noexcept {
    char *out = text.data(), *previous_start = out;
    bool after_space = false;
    for (const char *cursor = text.data(), *const end = cursor + text.size(); cursor != end;) {
        const char* start = cursor;
        const bool is_space = has_trait(utf8::decode_next(cursor, end), space);
        if (is_space & after_space) {
            out = previous_start;
            *out++ = ' ';
            continue;
        }
        after_space = is_space;
        previous_start = out;
        do *out++ = *start++;
        while (start != cursor);
    }
    return {text.data(), out};
}

}  // namespace fuzzytext
