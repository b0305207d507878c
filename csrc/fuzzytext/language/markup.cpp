#include "fuzzytext/language/markup.hpp"

#include "fuzzytext/language/ascii.hpp"

namespace fuzzytext::language {
namespace {

using namespace ascii;
using View = std::u32string_view;

/// Replaces [begin, end) by `replacement` and padding.
void replace_range(std::u32string& text, std::size_t begin, std::size_t end, View replacement) {
    std::fill(std::ranges::copy(replacement, text.begin() + begin).out, text.begin() + end,
              escape_padding);
}

void blank_range(std::u32string& text, std::size_t begin, std::size_t end) {
    std::fill(text.begin() + begin, text.begin() + end, ' ');
}

/// Returns the character with the number `digits`, or 0 if that is malformed or out of range.
char32_t parse_character(View digits, char32_t base) {
    char32_t code = 0;
    for (const char32_t digit : digits) {
        const char32_t value = is_digit(digit)    ? digit - '0'
                               : is_letter(digit) ? (digit | 32) - 'a' + 10
                                                  : base;
        if (value >= base || (code = code * base + value) > 0x10FFFF) return 0;
    }
    return code;
}

void decode_backslash_escapes(std::u32string& text) {
    for (std::size_t i = 0; (i = text.find('\\', i)) != text.npos; ++i) {
        const char32_t next = get_code(text, i + 1);
        if (is_one_of(next, U"nrt\"\\")) {
            blank_range(text, i, i + 2);
        } else if (next == 'u' && i + 6 <= text.size()) {
            const char32_t code = parse_character(View(text).substr(i + 2, 4), 16);
            if (code == 0) continue;
            // An escaped quote does not end a string. The start of markup must adjoin the rest.
            replace_range(text, i, i + 6, code == '"' ? U" " : View(&code, 1));
            if (code == '<' || code == '&') std::swap(text[i], text[i + 5]);
        }
    }
}

/// Returns the index after the first `terminator` from `index` on, or `text.size()`.
std::size_t skip_past(View text, std::size_t index, View terminator) {
    for (; (index = text.find(terminator[0], index)) != text.npos; ++index) {
        if (matches_at(text, index, terminator)) return index + terminator.size();
    }
    return text.size();
}

/// Returns the index of the first '<', or '>' outside a quoted attribute value, from `index` on, or
/// `text.size()`.
std::size_t find_tag_end(View text, std::size_t index) {
    for (; index < text.size() && text[index] != '<' && text[index] != '>'; ++index) {
        const char32_t quote = get_code(text, index + 1);
        if (text[index] != '=' || !is_one_of(quote, U"\"'")) continue;
        const std::size_t end = skip_while(
            text, index + 2, [&](char32_t code) { return code != quote && code != '<'; });
        if (get_code(text, end) == quote) index = end;
    }
    return index;
}

/// Returns whether `content`, the text between '<' and '>', is three or more words and no tag.
bool is_bracketed_prose(View content) {
    return is_letter(content[0]) && content.find('=') == content.npos &&
           std::ranges::count(content, ' ') >= 2 && !is_one_of(content.back(), U" /");
}

/// Returns the end of the markup that starts with the '<' at `begin`, or `begin` if there is none.
std::size_t find_markup_end(View text, std::size_t begin) {
    if (matches_at(text, begin, U"<!--")) return skip_past(text, begin + 4, U"-->");
    if (matches_at(text, begin, U"<![cdata[")) return begin + 9;
    const char32_t first = get_code(text, begin + 1);
    if (!is_letter(first) && !is_one_of(first, U"/!?")) return begin;
    const std::size_t last = find_tag_end(text, begin + 1);
    const View content = text.substr(begin + 1, last - begin - 1);
    // A truncated page ends inside a tag.
    if (last == text.size()) return content.find(U"=\"") == content.npos ? begin : last;
    if (text[last] != '>') return begin;
    for (const View end_tag : {U"</script>", U"</style>"}) {
        const View name = end_tag.substr(2, end_tag.size() - 3);
        if (matches_at(text, begin + 1, name) && text[last - 1] != '/' &&
            !is_letter(text[begin + 1 + name.size()]))
            return skip_past(text, last, end_tag);
    }
    return is_bracketed_prose(content) ? begin : last + 1;
}

void blank_tags(std::u32string& text) {
    for (std::size_t i = 0; (i = text.find('<', i)) != text.npos; ++i)
        blank_range(text, i, find_markup_end(text, i));
}

/// Decodes the brackets of markup that is itself escaped, as in a feed. Returns whether it has any.
bool decode_brackets(std::u32string& text) {
    bool has_brackets = false;
    for (std::size_t i = 0; (i = text.find('&', i)) != text.npos; ++i) {
        const View name = View(text).substr(i, 4);
        if (name != U"&lt;" && name != U"&gt;") continue;
        replace_range(text, i, i + 4, name[1] == 'l' ? U"   <" : U">   ");
        has_brackets = true;
    }
    return has_brackets;
}

/// Returns the letter that the reference `&name;` stands for, or a space for any other character.
std::u32string decode_reference(View name) {
    if (name[0] == '#') {
        const bool is_hexadecimal = matches_at(name, 1, U"x");
        const char32_t code =
            parse_character(name.substr(1 + is_hexadecimal), is_hexadecimal ? 16 : 10);
        return {code == 0 ? U' ' : code};
    }
    constexpr std::pair<View, char32_t> accents[] = {
        {U"grave", 0x300}, {U"acute", 0x301}, {U"circ", 0x302},  {U"tilde", 0x303},
        {U"uml", 0x308},   {U"ring", 0x30A},  {U"caron", 0x30C}, {U"cedil", 0x327}};
    constexpr std::pair<View, char32_t> letters[] = {
        {U"szlig", U'ß'}, {U"aelig", U'æ'}, {U"oelig", U'œ'},        {U"oslash", U'ø'},
        {U"eth", U'ð'},   {U"thorn", U'þ'}, {U"shy", escape_padding}};
    for (const auto& [suffix, mark] : accents) {
        if (name.substr(1) == suffix) return {name[0], mark};
    }
    const auto has_name = [&](View other) {
        return name.size() == other.size() && matches_at(name, 0, other);
    };
    for (const auto& [letter_name, letter] : letters) {
        if (has_name(letter_name)) return {letter};
    }
    // In the order of their code points.
    constexpr View greek_letters[] = {U"alpha",   U"beta", U"gamma",  U"delta", U"epsilon",
                                      U"zeta",    U"eta",  U"theta",  U"iota",  U"kappa",
                                      U"lambda",  U"mu",   U"nu",     U"xi",    U"omicron",
                                      U"pi",      U"rho",  U"sigmaf", U"sigma", U"tau",
                                      U"upsilon", U"phi",  U"chi",    U"psi",   U"omega"};
    const auto greek_letter = std::ranges::find_if(greek_letters, has_name);
    if (greek_letter == std::end(greek_letters)) return U" ";
    return {static_cast<char32_t>(U'α' + (greek_letter - greek_letters))};
}

void decode_references(std::u32string& text) {
    for (std::size_t i = 0; (i = text.find('&', i)) != text.npos; ++i) {
        const std::size_t start = i + 1 + (get_code(text, i + 1) == '#'),
                          end = skip_while(text, start, is_alphanumeric);
        if (end != start && get_code(text, end) == ';')
            replace_range(text, i, end + 1,
                          decode_reference(View(text).substr(i + 1, end - i - 1)));
    }
}

/// Returns whether `text` starts like a JSON object, or like an array of objects.
bool is_json(View text) {
    const std::size_t start = skip_while(text, 0, [](char32_t code) {
        return is_space(code) || code == '[' || code == byte_order_mark;
    });
    return get_code(text, start) == '{' &&
           get_code(text, skip_while(text, start + 1, is_space)) == '"';
}

/// Keeps only the string values that have a space or a non-ASCII character.
void blank_json_syntax(std::u32string& text) {
    for (std::size_t i = 0; i < text.size();) {
        if (text[i] != '"') {
            text[i++] = ' ';
            continue;
        }
        const std::size_t end = std::min(text.find('"', i + 1), text.size());
        const bool is_key = get_code(text, skip_while(text, end + 1, is_space)) == ':';
        if (is_key || std::all_of(&text[i], &text[end], is_graphic)) blank_range(text, i, end);
        text[i] = ' ';
        if (end < text.size()) text[end] = ' ';
        i = end + 1;
    }
}

}  // namespace

void blank_markup(TextView text, std::u32string& codes, const Checkpoints* checkpoints) {
    const auto end_pass = [&] {
        if (checkpoints != nullptr) checkpoints->advance(text.size);
    };
    codes.resize(text.size);
    end_pass();
    char32_t* out = codes.data();
    text.visit([&](const auto* cursor) {
        for (const auto* const end = cursor + text.size; cursor != end;) {
            const char32_t code = read_character(cursor, end);
            // Negative circled and negative squared letters have no compatibility decomposition.
            const char32_t offset = code - 0x1F150;
            *out++ = offset < 64 && offset % 32 < 26 ? 'a' + offset % 32 : code;
        }
    });
    codes.resize(out - codes.data());
    end_pass();
    decode_backslash_escapes(codes);
    if (is_json(codes)) blank_json_syntax(codes);
    end_pass();
    blank_tags(codes);
    if (decode_brackets(codes)) blank_tags(codes);
    end_pass();
    decode_references(codes);
}

}  // namespace fuzzytext::language
