#include "fuzzytext/language/text_cleaner.hpp"

#include <utility>

#include "fuzzytext/language/ascii.hpp"
#include "fuzzytext/language/markup.hpp"
#include "fuzzytext/language/word_reader.hpp"

namespace fuzzytext::language {
namespace {

using namespace ascii;
using View = std::u32string_view;

/// Stands for any digit that is used as a letter, as in romanized Arabic "3ala" and "sa7bi".
constexpr char32_t digit_letter = U'ʿ';
constexpr std::size_t max_code_count_per_run = 2;
/// Prose mentions identifiers, so outside a statement this many words cancel one item of syntax.
constexpr std::size_t plain_words_per_code_count = 2;

/// Returns whether `run` is one word of at least three letters with isolated digits as letters.
bool has_digit_letters(View run) {
    const std::size_t end = skip_while(run, 0, is_alphanumeric);
    if (run.find_first_not_of(U".,!?", end) != run.npos) return false;
    std::size_t letter_count = 0;
    bool has_digit_before_letter = false;
    for (std::size_t i = 0; i < end; ++i) {
        if (is_lower(run[i]) || (i == 0 && is_upper(run[i]))) {
            ++letter_count;
        } else if (is_one_of(run[i], i == 0 ? U"379" : U"23579") &&
                   !is_digit(get_code(run, i + 1))) {
            has_digit_before_letter |= i + 1 < end;
        } else {
            return false;
        }
    }
    return has_digit_before_letter && letter_count >= 3;
}

/// Returns whether `run` has `pattern` at `index`, where '0' matches any digit.
bool matches_digits(View run, std::size_t index, View pattern) {
    return std::ranges::all_of(pattern, [&](char32_t expected) {
        const char32_t code = get_code(run, index++);
        return expected == '0' ? is_digit(code) : code == expected;
    });
}

/// Counts operators, calls, identifiers, paths, timestamps and log levels in one ASCII run.
std::size_t count_code_syntax(View run) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < run.size(); ++i) {
        const char32_t previous = get_code(run, i - 1), code = run[i], next = get_code(run, i + 1);
        if (is_alphanumeric(code)) {
            count += is_upper(code) && is_lower(previous) && is_lower(next) && i >= 3 &&
                     is_lower(run[0]);
            continue;
        }
        switch (code) {
            case '=':
            case '{':
            case '}':
                count += 1;
                break;
            case '_':
                count += is_alphanumeric(next);
                break;
            case '(':
                count += is_letter(previous) && !matches_at(run, i, U"(s)");
                break;
            case '[':
                count += is_letter(previous) || is_letter(next);
                break;
            case ';':
                count += previous == ')' || previous == ']';
                break;
            case '$':
                count += is_letter(next) || next == '(';
                break;
            case '>':
                count += previous == '-' && is_letter(next);
                break;
            case '&':
            case '|':
                count += next == code;
                break;
            case '/':
                count += is_lower(next) && (i == 0 || run.find('/', i + 1) != run.npos);
                break;
            case ':':
                count += next == ':' ? 1 : 2 * matches_digits(run, i - 1, U"0:00:00");
                break;
            case '.':
                count += is_lower(previous) && is_letter(get_code(run, i - 2)) && is_lower(next) &&
                         is_letter(get_code(run, i + 2));
                break;
        }
    }
    return std::min(count, max_code_count_per_run);
}

/// Returns whether `run` has the syntax of a statement or a timestamp, which prose rarely quotes.
bool has_statement_syntax(View run) {
    for (std::size_t i = 0; i < run.size(); ++i) {
        if (is_one_of(run[i], U"=;{}") || matches_digits(run, i, U"0:0")) return true;
    }
    return false;
}

/// Returns the number of runs of `text` that are ordinary ASCII words, at most `max_count`.
template <class Unit>
std::size_t count_plain_words(std::span<const Unit> text, std::size_t max_count) {
    const auto get_unit = [&](std::size_t i) -> char32_t {
        return i < text.size() ? text[i] : ' ';
    };
    std::size_t count = 0;
    for (std::size_t i = 0; i < text.size() && count < max_count; ++i) {
        if (!is_letter(text[i]) || !is_space(get_unit(i - 1))) continue;
        const std::size_t begin = i;
        while (is_lower(get_unit(i + 1))) ++i;
        const bool has_punctuation = is_one_of(get_unit(i + 1), U",.?");
        count += i > begin && is_space(get_unit(i + 1 + has_punctuation));
    }
    return count;
}

/// Returns whether `run` has two consecutive bytes like "%C3%A9".
bool is_percent_encoded(View run) {
    for (std::size_t i = 0; (i = run.find('%', i)) != run.npos; ++i) {
        if (is_one_of(get_code(run, i + 1), U"CDEF") && is_alphanumeric(get_code(run, i + 2)) &&
            get_code(run, i + 3) == '%')
            return true;
    }
    return false;
}

bool starts_with_log_level(View text) {
    constexpr View levels[] = {U" DEBUG", U" INFO", U" WARN", U" ERROR", U" FATAL"};
    return std::ranges::any_of(levels, [&](View level) { return text.starts_with(level); });
}

bool may_have_markup(View run) {
    const auto starts_markup = [](char32_t code) {
        return code == '<' || code == '{' || code == '\\';
    };
    return std::ranges::any_of(run, starts_markup) || run.find(';', run.find('&')) != run.npos;
}

bool is_name_particle(View word) {
    constexpr View particles[] = {U"&",   U"al",  U"da", U"de",  U"del", U"della", U"der",
                                  U"des", U"di",  U"do", U"dos", U"du",  U"el",    U"la",
                                  U"le",  U"los", U"of", U"the", U"van", U"von"};
    return std::ranges::find(particles, word) != std::end(particles);
}

}  // namespace

bool TextCleaner::split_prose(TextView text, bool stops_at_markup) {
    slices_.clear();
    rewritten_runs_.clear();
    code_count_ = 0;
    return text.visit([&](const auto* units) {
        std::size_t slice_begin = 0, end = 0;
        bool is_statement = false;
        // `assign` would allocate a temporary string to convert the units.
        const auto set_run = [&](std::size_t first, std::size_t last) {
            run_.resize(last - first);
            std::copy(units + first, units + last, run_.begin());
        };
        // Sets `run_` to the run of printable ASCII that has `index`, and `end` to its end.
        const auto read_run = [&](std::size_t index) {
            std::size_t begin = index;
            while (begin > end && is_graphic(units[begin - 1])) --begin;
            for (end = index; end < text.size && is_graphic(units[end]);) ++end;
            set_run(begin, end);
        };
        for (;;) {
            const TextView rest = text.slice(end, text.size);
            const std::size_t index =
                end + kernels_.find_syntax(rest.data, rest.size, rest.unit_bytes());
            if (index == text.size) break;
            // The pair may start just before its run.
            read_run(index + !is_graphic(units[index]));
            if (stops_at_markup && may_have_markup(run_)) return false;
            const bool is_word = has_digit_letters(run_);
            if (is_word || is_address(make_view(run_)) || is_percent_encoded(run_)) {
                slices_.push_back(text.slice(std::exchange(slice_begin, end), end - run_.size()));
                if (!is_word) continue;
                std::ranges::replace_if(run_, is_digit, digit_letter);
                slices_.push_back(make_view(rewritten_runs_.emplace_front(run_)));
            } else if (const std::size_t count = count_code_syntax(run_)) {
                is_statement = is_statement || has_statement_syntax(run_);
                constexpr std::size_t max_level_size = 6;
                set_run(end, std::min(text.size, end + max_level_size));
                code_count_ += count + starts_with_log_level(run_);
            }
        }
        slices_.push_back(text.slice(slice_begin, text.size));
        if (code_count_ != 0 && !is_statement && !is_one_of(units[text.size - 1], U";:,(")) {
            code_count_ -= count_plain_words(std::span(units, text.size),
                                             code_count_ * plain_words_per_code_count) /
                           plain_words_per_code_count;
        }
        return true;
    });
}

void TextCleaner::join_slices() {
    std::size_t size = 0;
    for (const TextView slice : slices_) size += slice.size + 1;
    prose_.resize(size);
    char32_t* out = prose_.data();
    bool follows_space = true;
    const auto append_code = [&](char32_t code) {
        *out = code;
        out += !(std::exchange(follows_space, is_space(code)) & is_space(code));
    };
    for (const TextView slice : slices_) {
        slice.visit([&](const auto* cursor) {
            for (const auto* const end = cursor + slice.size; cursor != end;)
                append_code(read_character(cursor, end));
        });
        append_code(' ');
    }
    prose_.resize(out - prose_.data());
}

void TextCleaner::separate_names() {
    words_.clear();
    for (std::size_t begin = 0; (begin = skip_while(prose_, begin, is_space)) < prose_.size();) {
        const std::size_t end =
            skip_while(prose_, begin, [](char32_t code) { return !is_space(code); });
        words_.push_back({begin, end, is_upper(prose_[begin])});
        begin = end;
    }
    const auto get_text = [&](Word word) {
        return View(prose_).substr(word.begin, word.end - word.begin);
    };
    const auto is_accented = [](char32_t code) {
        return code >= U'ß' &&
               unicode::get_properties(code).char_class == unicode::CharClass::letter;
    };
    // The first word is capitalised in any case. Brands rarely have accents.
    const bool starts_with_accents =
        !words_.empty() && std::ranges::any_of(get_text(words_[0]), is_accented);
    if (words_.size() > 1) words_[0].is_name &= words_[1].is_name && !starts_with_accents;
    for (std::size_t i = 0; i < words_.size(); ++i) {
        if (!words_[i].is_name) continue;
        std::size_t next = i + 1;
        while (next < words_.size() && is_name_particle(get_text(words_[next]))) ++next;
        if (next == words_.size() || !words_[next].is_name) continue;
        while (i + 1 < next) words_[++i].is_name = true;
    }
    // In a title or in capitals, case does not mark names.
    const auto is_prose = [&](Word word) {
        return !word.is_name && word.end - word.begin > 1 &&
               (is_lower(prose_[word.begin]) || std::ranges::any_of(get_text(word), is_accented));
    };
    if (std::ranges::none_of(words_, is_prose)) return;
    for (const Word word : words_) {
        if (!word.is_name) continue;
        (names_ += get_text(word)) += ' ';
        std::fill(&prose_[word.begin], &prose_[word.end], ' ');
    }
}

TextCleaner::Result TextCleaner::clean(TextView text, TextFeatures features, bool joins_prose) {
    if (!features.has_syntax && !features.has_enclosed_letters && !joins_prose) {
        slices_.assign(1, text);
        code_count_ = 0;
    } else if (features.has_enclosed_letters || !split_prose(text, true)) {
        blank_markup(text, without_markup_);
        std::erase(without_markup_, escape_padding);
        split_prose(make_view(without_markup_), false);
    }
    names_.clear();
    if (joins_prose || has_many_capitals(features)) {
        join_slices();
        if (has_many_capitals(features)) separate_names();
        slices_.assign(1, make_view(prose_));
    }
    return {slices_, make_view(names_), code_count_};
}

}  // namespace fuzzytext::language
