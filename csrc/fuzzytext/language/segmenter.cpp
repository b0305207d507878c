#include "fuzzytext/language/segmenter.hpp"

#include <array>
#include <utility>

#include "fuzzytext/language/markup.hpp"
#include "fuzzytext/language/scorer.hpp"

namespace fuzzytext::language {
namespace {

using unicode::CharClass;

/// Language transition costs, in nats.
constexpr float cost_within_sentence = 20, cost_between_sentences = 9, cost_between_scripts = 14;

/// A run of letters. A language boundary cannot fall inside one.
struct Token {
    std::size_t begin, end;
    std::size_t span_begin;  ///< start offset of a span whose first token is this one
    float transition_cost;
};

bool is_sentence_terminator(char32_t code) {
    return std::u32string_view(U"\n.!?:;|…。！？؟।॥۔։።။។").find(code) != std::u32string_view::npos;
}

bool is_opening_punctuation(char32_t code) {
    return std::u32string_view(U"([{«„“‘¿¡「『（《").find(code) != std::u32string_view::npos;
}

/// An approximation that suffices for finding boundaries: apart from Latin and CJK, a script
/// occupies one or two blocks of 128 code points.
char32_t get_script_id(char32_t code) {
    return code < 0x370 || code >> 8 == 0x1E ? 0 : code >= 0x2E80 ? 1 : code >> 7;
}

/// Returns whether `script_id` is that of Latin, Greek or Cyrillic.
bool is_european(char32_t script_id) { return script_id != 1 && script_id <= get_script_id(U'ӿ'); }

/// With `joins_confusables`, a token may mix Latin, Greek and Cyrillic letters.
std::vector<Token> split_tokens(TextView text, bool joins_confusables,
                                const Checkpoints& checkpoints) {
    std::vector<TextView> prose;
    append_prose(text, prose);
    std::vector<Token> tokens;
    text.visit([&]<class Unit>(const Unit* units) {
        std::size_t span_begin = 0;
        char32_t script = 0;
        bool is_in_token = false, is_new_sentence = false, follows_opening_punctuation = false;
        for (const TextView slice : prose) {
            const auto *cursor = static_cast<const Unit*>(slice.data), *const end =
                                                                           cursor + slice.size;
            while (cursor != end) {
                checkpoints.advance(1);
                const std::size_t begin = cursor - units;
                const char32_t code = read_character(cursor, end);
                const unicode::Properties& character = unicode::get_properties(code);
                const bool is_letter = character.char_class == CharClass::letter;
                const bool is_same_script =
                    get_script_id(code) == script ||
                    (joins_confusables && is_european(get_script_id(code)) && is_european(script));
                const bool continues_token =
                    is_letter ? !character.unspaced && is_same_script
                              : character.char_class == CharClass::mark ||
                                    character.char_class == CharClass::apostrophe ||
                                    character.expansions[0].length == 0;
                if (is_in_token && continues_token) {
                    span_begin = tokens.back().end = cursor - units;
                } else if (is_letter) {
                    const bool is_new_script =
                        std::exchange(script, get_script_id(code)) != get_script_id(code);
                    const float transition_cost = is_new_sentence ? cost_between_sentences
                                                  : is_new_script ? cost_between_scripts
                                                                  : cost_within_sentence;
                    tokens.push_back({begin, static_cast<std::size_t>(cursor - units), span_begin,
                                      transition_cost});
                    span_begin = cursor - units;
                    is_in_token = true;
                    is_new_sentence = follows_opening_punctuation = false;
                } else {
                    is_in_token = false;
                    is_new_sentence |= is_sentence_terminator(code);
                    follows_opening_punctuation |=
                        is_opening_punctuation(code) || (code == '"' && begin == span_begin &&
                                                         begin > 0 && units[begin - 1] == ' ');
                    if (!follows_opening_punctuation) span_begin = cursor - units;
                }
            }
            is_in_token = false;
        }
    });
    return tokens;
}

}  // namespace

std::vector<std::size_t> find_language_boundaries(const Model& model, TextView text,
                                                  const Context& context) {
    struct Backpointer {
        /// One bit per language, set if its best path switches to it at this token.
        std::array<std::uint64_t, max_lanes / 64> changed;
        std::size_t previous_best;
    };
    const Checkpoints checkpoints(context);
    std::u32string prose;
    // Offsets into UTF-8 are in bytes, which `blank_markup` does not preserve.
    if (model.reading.cleans_text && text.encoding != Encoding::utf8) {
        blank_markup(text, prose, &checkpoints);
        text = make_view(prose);
    }
    const std::vector<Token> tokens = split_tokens(text, model.reading.cleans_text, checkpoints);
    const std::size_t n_languages = model.tables->n_languages;
    Buffer<Backpointer> backpointers(tokens.size());
    std::size_t best = 0;
    parallel_for(context, 1, [&](std::size_t, const Worker& worker) {
        Scorer scorer(model, context.isa);
        // A language with a low prior costs more to enter. Path scores are relative to the best
        // one, which keeps them small.
        const float max_prior = *std::max_element(model.priors, model.priors + n_languages);
        float path_scores[max_lanes], entry_scores[max_lanes];
        for (std::size_t language = 0; language < n_languages; ++language)
            path_scores[language] = entry_scores[language] =
                2 * (model.priors[language] - max_prior);
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (i % 1024 == 0) worker.checkpoint();
            scorer.add_all_words(text.slice(tokens[i].begin, tokens[i].end));
            const float best_score = i == 0 ? 0 : path_scores[best];
            backpointers[i] = {{}, best};
            for (std::size_t language = 0; language < n_languages; ++language) {
                const float stay_score = path_scores[language] - best_score,
                            changed = entry_scores[language] - tokens[i].transition_cost;
                backpointers[i].changed[language / 64] |= std::uint64_t{changed > stay_score}
                                                          << language % 64;
                path_scores[language] =
                    std::max(stay_score, changed) +
                    static_cast<float>(scorer.totals()[language]) / steps_per_nat -
                    model.excluded[language];
            }
            best = std::max_element(path_scores, path_scores + n_languages) - path_scores;
        }
    });

    std::vector<std::size_t> boundaries;
    for (std::size_t i = tokens.size(); i-- > 1;) {
        if (!(backpointers[i].changed[best / 64] >> best % 64 & 1)) continue;
        boundaries.push_back(tokens[i].span_begin);
        best = backpointers[i].previous_best;
    }
    std::ranges::reverse(boundaries);
    return boundaries;
}

}  // namespace fuzzytext::language
