#include "fuzzytext/language/word_repairer.hpp"

#include "fuzzytext/text/term.hpp"
#include "fuzzytext/text/unicode.hpp"
#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext::language {
namespace {

constexpr std::u32string_view small_capitals = U"ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";

std::u32string decode_word(std::string_view word) {
    std::u32string codes;
    for (const char *cursor = word.data(), *const end = cursor + word.size(); cursor != end;)
        codes += utf8::decode_next(cursor, end);
    return codes;
}

/// Returns `codes` in UTF-8, as a `PaddedWord` in `storage`.
std::string_view encode_word(std::u32string_view codes, std::string& storage) {
    storage.resize(4 * codes.size() + PaddedWord::padding);
    char* end = storage.data();
    for (const char32_t code : codes) end = utf8::encode(end, code);
    return {storage.data(), end};
}

template <class Predicate>
bool has_character(std::string_view word, Predicate predicate) {
    for (const char *cursor = word.data(), *const end = cursor + word.size(); cursor != end;) {
        if (predicate(utf8::decode_next(cursor, end))) return true;
    }
    return false;
}

/// Stress marks, decorations, Hebrew points and Arabic vowel signs.
bool is_optional_mark(char32_t code) {
    return code - 0x300 < 0x70 || code - 0x591 < 0x37 || code - 0x64B < 8;
}

/// Returns whether `min_length` consecutive characters below U+0800 are equal.
bool has_run(std::string_view word, std::size_t min_length) {
    char32_t previous = 0;
    std::size_t run_length = 0;
    return has_character(word, [&](char32_t code) {
        run_length = std::exchange(previous, code) == code ? run_length + 1 : 1;
        return run_length == min_length && code < 0x800;
    });
}

/// Returns whether `word` is two ASCII letters repeated at least three times, like "hahaha".
bool is_laughter(std::string_view word) {
    return word.size() >= 6 && word[0] != word[1] && !((word[0] | word[1]) & 0x80) &&
           word.substr(2) == word.substr(0, word.size() - 2);
}

/// Shortens each run of three or more equal characters to `length`.
std::u32string shorten_runs(std::u32string_view codes, std::size_t length) {
    std::u32string result;
    for (std::size_t begin = 0, end; begin < codes.size(); begin = end) {
        end = std::min(codes.find_first_not_of(codes[begin], begin), codes.size());
        result.append(end - begin >= 3 ? length : end - begin, codes[begin]);
    }
    return result;
}

}  // namespace

bool WordRepairer::is_suspect(std::string_view word) const noexcept {
    // The offset of a word that a repair has replaced is out of range.
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(word.data()) -
                               reinterpret_cast<std::uintptr_t>(text_.data());
    const auto is_suspect_at = [&](std::size_t index) {
        return features_.suspect_regions >> index / WordFeatures::region_size % 64 & 1;
    };
    return offset >= text_.size() || word.size() > WordFeatures::region_size ||
           is_suspect_at(offset) || is_suspect_at(offset + word.size() - 1);
}

bool WordRepairer::is_listed(std::string_view word) {
    lookup_.clear();
    lookup_.push(Term(word).hash);
    return lookup_.find_entries() == 0;
}

bool WordRepairer::is_listed(std::u32string_view codes) {
    return is_listed(encode_word(codes, encoded_));
}

std::string_view WordRepairer::store_word(std::u32string_view codes) {
    return encode_word(codes, stored_words_.emplace_front());
}

void WordRepairer::strip_optional_marks(Words& words) {
    std::size_t marked_count = 0, listed_count = 0;
    for (const std::string_view word : words) {
        if (!is_suspect(word) || !has_character(word, is_optional_mark)) continue;
        ++marked_count;
        listed_count += is_listed(word);
    }
    // Yiddish, Yoruba and Kashmiri need their marks, and so their words are listed with them.
    if (3 * listed_count >= marked_count) return;
    for (std::string_view& word : words) {
        if (!is_suspect(word) || !has_character(word, is_optional_mark)) continue;
        std::u32string codes = decode_word(word);
        std::erase_if(codes, is_optional_mark);
        if (!codes.empty()) word = store_word(codes);
    }
}

bool WordRepairer::fold_to_script(std::string_view word, Script script) {
    folded_.clear();
    for (const char *cursor = word.data(), *const end = cursor + word.size(); cursor != end;) {
        char32_t& code = (folded_ += utf8::decode_next(cursor, end)).back();
        if (get_script(code) == script || get_script(code) == no_script) continue;
        auto match = std::ranges::lower_bound(confusables_, code, {}, &Confusable::source);
        for (;; ++match) {
            if (match == confusables_.end() || match->source != code) return false;
            if (get_script(match->target) == script) break;
        }
        code = match->target;
    }
    return true;
}

std::optional<Script> WordRepairer::choose_target_script(
    const Words& words, std::span<const std::uint8_t> word_scripts) {
    constexpr Script scripts[] = {latin, cyrillic, greek};
    // Each mixed word votes for the scripts that it folds to, and again if the result is listed.
    std::size_t votes[std::size(scripts)] = {};
    for (std::size_t w = 0; w < words.size(); ++w) {
        if (!mixes_latin(word_scripts[w]) || is_listed(words[w])) continue;
        for (std::size_t i = 0; i < std::size(scripts); ++i) {
            if (!(word_scripts[w] & scripts[i])) continue;
            if (fold_to_script(words[w], scripts[i])) votes[i] += 1 + is_listed(folded_);
        }
    }
    const auto candidate_count = std::ranges::count_if(votes, std::identity());
    if (candidate_count == 0) return {};
    // Between several candidates, the unmixed words that only one script can spell also vote.
    for (std::size_t w = 0; candidate_count > 1 && w < words.size(); ++w) {
        for (std::size_t i = 0; i < std::size(scripts); ++i) {
            if (votes[i] != 0 && word_scripts[w] == scripts[i])
                votes[i] += !fold_to_script(words[w], scripts[i] == latin ? cyrillic : latin);
        }
    }
    return scripts[std::ranges::max_element(votes) - votes];
}

void WordRepairer::split_attached_word(std::string_view word, Words& parts) {
    const char *begin = word.data(), *const end = begin + word.size();
    Script previous = no_script;
    for (const char* cursor = begin; cursor != end;) {
        const char* const start = cursor;
        const char32_t code = utf8::decode_next(cursor, end);
        const Script script = get_script(code);
        if (script == no_script ||
            unicode::get_properties(code).char_class == unicode::CharClass::mark)
            continue;
        if (previous != no_script && script != previous)
            parts.emplace_back(std::exchange(begin, start), start);
        previous = script;
    }
    parts.emplace_back(begin, end);
}

void WordRepairer::shorten_elongation(std::string_view& word) {
    if (is_laughter(word)) word = word.substr(0, 4);
    // Some orthographies have a letter three times in a row, but none has it four times.
    if (!has_run(word, 3) || (!has_run(word, 4) && is_listed(word))) return;
    const std::u32string codes = decode_word(word), single = shorten_runs(codes, 1);
    if (single.size() == 1) return;  // one key held down
    word = store_word(is_listed(single) ? single : shorten_runs(codes, 2));
}

void WordRepairer::shorten_elongations(Words& words) {
    // A repair can create a repetition that the scan did not see.
    if (!(features_.bits & WordFeatures::repetition) && stored_words_.empty()) return;
    for (std::string_view& word : words) {
        if (is_suspect(word)) shorten_elongation(word);
    }
}

void WordRepairer::repair_letters(Words& words, std::span<const char> text, WordFeatures features) {
    text_ = text;
    features_ = features;
    stored_words_.clear();
    if (features.bits & WordFeatures::small_capitals) {
        for (std::string_view& word : words) {
            std::u32string codes = decode_word(word);
            for (char32_t& code : codes) {
                if (const std::size_t i = small_capitals.find(code); i != small_capitals.npos)
                    code = static_cast<char32_t>('a' + i);
            }
            word = store_word(codes);
        }
    }
    if (features.bits & WordFeatures::marks) strip_optional_marks(words);
}

void WordRepairer::repair_mixed_words(Words& words, Buffer<std::uint8_t>& scripts) {
    const std::optional<Script> target = choose_target_script(words, scripts);
    repaired_words_.clear();
    repaired_scripts_.clear();
    for (std::size_t i = 0; i < words.size(); ++i) {
        const bool is_unlisted_mix = mixes_latin(scripts[i]) && !is_listed(words[i]);
        const bool is_foldable =
            target && scripts[i] != *target && fold_to_script(words[i], *target);
        if (is_foldable && (is_unlisted_mix || is_listed(folded_))) {
            repaired_words_.push_back(store_word(folded_));
        } else if (is_unlisted_mix && scripts[i] == (latin | other_script)) {
            split_attached_word(words[i], repaired_words_);
        } else {
            repaired_words_.push_back(words[i]);
            repaired_scripts_.push_back(scripts[i]);
        }
        while (repaired_scripts_.size() < repaired_words_.size())
            repaired_scripts_.push_back(
                find_scripts(repaired_words_[repaired_scripts_.size()], kernels_));
    }
    words.swap(repaired_words_);
    scripts.swap(repaired_scripts_);
}

}  // namespace fuzzytext::language
