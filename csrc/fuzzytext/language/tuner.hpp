#pragma once

#include <span>

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/language/score_table.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext::language {

/// Labelled training words, in random order.
struct TuningSamples {
    StringsView words;
    std::span<const std::int64_t> languages;  ///< by word
};

/// Tunes an n-gram table discriminatively, with one pass of AdaGrad on a softmax loss; the letter
/// models were fitted independently. Only dense rows gain languages, so the table size is
/// unchanged. The last language is noise.
void tune_ngrams(TableBytes<Buffer<char>>& table, std::size_t n_languages,
                 const TuningSamples& samples, const Context& context);

}  // namespace fuzzytext::language
