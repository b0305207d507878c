#include "fuzzytext/language/trigram_rows.hpp"

#include <bit>
#include <utility>

namespace fuzzytext::language {

TrigramRows::TrigramRows(const ScoreTable& ngrams, const LanguageKernels& kernels)
    : width_(ngrams.view().width), rows_(n_trigrams * width_ + max_lanes, 0) {
    constexpr char symbols[] = " abcdefghijklmnopqrstuvwxyz";
    ScoreAccumulator accumulator(ngrams, kernels);
    for (std::size_t i = 0; i < n_trigrams; ++i) {
        const char text[] = {symbols[i / n_symbols / n_symbols], symbols[i / n_symbols % n_symbols],
                             symbols[i % n_symbols]};
        const WordNgrams word_ngrams({text, 3});
        accumulator.clear();
        // No 3-gram ends at a word's first letter.
        for (std::size_t n = 1; n <= (text[1] == ' ' ? 2 : 3); ++n)
            accumulator.push(word_ngrams.key(n, 3));
        accumulator.compute_totals();
        std::int32_t min_total = accumulator.totals[0], max_total = min_total;
        for (const std::int32_t total : std::span(accumulator.totals, width_)) {
            min_total = std::min(min_total, total);
            max_total = std::max(max_total, total);
        }
        has_row_[i] = accumulator.has_entry(0) && max_total - min_total < 256;
        std::transform(
            accumulator.totals, accumulator.totals + width_, &rows_[i * width_],
            [&](auto total) { return static_cast<std::int8_t>(total - min_total - 128); });
    }
}

TrigramRows::LetterCoverage TrigramRows::push_word(const WordNgrams& word_ngrams,
                                                   ScoreAccumulator& accumulator) const {
    const std::size_t end = word_ngrams.n_letters() + 1;
    std::uint64_t unresolved_mask = 0;  // one bit per position without a row
    // A symbol outside the alphabet puts the index of any trigram that contains it out of range.
    std::size_t second_previous = 0, previous = 0;
    for (std::size_t position = 1; position <= end; ++position) {
        const std::size_t letter = word_ngrams.code(position) - U'a';
        const std::size_t symbol = position == end ? 0 : letter < 26 ? letter + 1 : n_trigrams;
        const std::size_t index = (second_previous * n_symbols + previous) * n_symbols + symbol;
        if (index < n_trigrams && has_row_[index]) {
            accumulator.push_row(&rows_[index * width_]);
        } else {
            unresolved_mask |= std::uint64_t{1} << position;
        }
        second_previous = std::exchange(previous, symbol);
    }
    for (std::size_t n = 1; n <= 3; ++n) {
        for (std::uint64_t bits = unresolved_mask >> (n - 1) << (n - 1); bits != 0;
             bits &= bits - 1)
            accumulator.push(word_ngrams.key(n, std::countr_zero(bits)));
    }
    accumulator.push(word_ngrams.keys(4));
    const std::size_t n_unresolved = std::popcount(unresolved_mask & ~(std::uint64_t{1} << end));
    return {n_unresolved < word_ngrams.n_letters(), n_unresolved};
}

}  // namespace fuzzytext::language
