#pragma once

#include "fuzzytext/linkage/record_terms.hpp"
#include "fuzzytext/matcher/name_alignment.hpp"

namespace fuzzytext {

/// How two values of a field agree, each from 0 to 1. A feature is NaN if either value is empty, or
/// if it does not apply to the field's kind or to these values.
enum PairFeature : std::size_t {
    /// The better of the n-gram cosine and the edit similarity; for quantities, the squared ratio.
    similarity_feature,
    /// The fraction of the lighter value's n-gram weight that the other value shares.
    containment_feature,
    word_cosine_feature,
    word_containment_feature,
    /// Containment in the code view and in the number view, if both values hold a digit.
    code_feature,
    number_feature,
    /// The idf of the shared words, summed up to that of a unique word. NaN if none is shared.
    rarity_feature,
    /// 0 if the values have almost nothing in common, up to the neutral 0.5 if they have.
    conflict_feature,
    /// For names: the similarity that `NameAligner` gives; and 0 if it finds a conflict, else 0.5.
    alignment_feature,
    distinction_feature,
    feature_count
};

/// The pairs (queries[query_rows[i]], choices[choice_rows[i]]). Both tables have the same kinds and
/// weights. Pairs are cheaper when those of one query are adjacent.
struct RecordPairs {
    const RecordTerms& queries;
    std::span<const std::int64_t> query_rows;
    const RecordTerms& choices;
    std::span<const std::int32_t> choice_rows;
    const Lexicon& lexicon;
};

/// Returns `field_count() * feature_count` features for each pair, by field.
[[nodiscard]] Buffer<float> compute_pair_features(const RecordPairs& pairs, const Context& context);

/// Returns the sum of `weights[j] * (features[j] - 0.5)` for each pair, skipping NaN features.
[[nodiscard]] Buffer<float> compute_pair_scores(const RecordPairs& pairs,
                                                std::span<const float> weights,
                                                const Context& context);

}  // namespace fuzzytext
