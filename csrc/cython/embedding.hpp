#pragma once

#include "fuzzytext/language/scorer.hpp"
#include "fuzzytext/text/term_counter.hpp"
#include "fuzzytext/text/weighting.hpp"

/// Single-text entry points for other extensions. Calls share no scratch space, so they are
/// thread-safe.
namespace fuzzytext::embedding {

inline language::Prediction identify_language(const language::Model& model, Isa isa,
                                              const char* text, std::size_t size) {
    language::Scorer scorer(model, isa);
    return scorer.score_text({text, size}) ? scorer.get_prediction()
                                           : language::Prediction{-1, 0, 0};
}

struct HashingVectorizer {
    Analyzer analyzer;
    std::size_t n_features = 0;
    Weights<float> weights{};
    Isa isa = Isa::baseline;

    /// Returns the number of entries, and writes them only if it is at most `capacity`.
    std::size_t vectorize(const char* text, std::size_t size, std::int32_t* columns, float* values,
                          std::size_t capacity) const {
        const TextView view{text, size};
        Context context;
        context.isa = isa;
        Csr<float> row = count_terms<float>(analyzer, nullptr, n_features, {&view, 1}, context);
        if (row.values.size() <= capacity) {
            weigh<float>(row.offsets, row.columns.data(), row.values.data(), weights, context);
            std::ranges::copy(row.columns, columns);
            std::ranges::copy(row.values, values);
        }
        return row.values.size();
    }
};

}  // namespace fuzzytext::embedding
