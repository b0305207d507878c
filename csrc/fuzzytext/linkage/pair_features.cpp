#include "fuzzytext/linkage/pair_features.hpp"

#include <charconv>
#include <cmath>
#include <limits>

namespace fuzzytext {
namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();

/// A value with a typo scores at most this, so that an equal value always scores higher.
constexpr float max_edit_similarity = 0.9f;

/// A code may have one typo for this many characters. Otherwise it is a different value, as are two
/// years or two house numbers that differ at all.
constexpr std::size_t code_length_per_typo = 5;

/// A field is in full conflict up to the first similarity, and in none from the second on.
constexpr float conflict_similarities[] = {0.1f, 0.4f};

/// The weights of a query's segment and of a choice's, and the weight that they share.
struct Overlap {
    float shared, query, choice;

    [[nodiscard]] float compute_cosine() const noexcept {
        return query * choice > 0 ? std::min(1.f, shared / std::sqrt(query * choice)) : missing;
    }
    [[nodiscard]] float compute_containment() const noexcept {
        return query * choice > 0 ? std::min(1.f, shared / std::min(query, choice)) : missing;
    }
};

/// A quantity is stored as an integer number of millionths, since `std::from_chars` for doubles is
/// missing from Apple's library.
float compare_quantities(std::string_view a, std::string_view b) noexcept {
    if (a == b) return 1;
    std::int64_t x = 0, y = 0;
    std::from_chars(a.data(), a.data() + a.size(), x);
    std::from_chars(b.data(), b.data() + b.size(), y);
    if (x == 0 || y == 0 || (x < 0) != (y < 0)) return 0;
    const double ratio = static_cast<double>(x) / static_cast<double>(y);
    return static_cast<float>(std::min(ratio * ratio, 1 / (ratio * ratio)));
}

/// Compares one query record at a time with choices.
class RecordComparer {
  public:
    RecordComparer(const RecordPairs& pairs, Isa isa)
        : pairs_(pairs),
          kernels_(linkage_kernels(isa)),
          query_overlaps_(pairs.queries.segment_count()),
          choice_overlaps_(query_overlaps_.size()),
          patterns_(pairs.queries.kinds().size()),
          has_pattern_(patterns_.size()),
          query_names_(patterns_.size()),
          features_(pairs.queries.field_count() * feature_count) {}

    /// Returns the features of pair `i`, which are valid until the next call.
    std::span<const float> compare_pair(std::size_t i) {
        if (pairs_.query_rows[i] != query_row_) set_query(pairs_.query_rows[i]);
        const std::size_t choice_row = pairs_.choice_rows[i];
        sum_overlaps(pairs_.choices[choice_row], choice_overlaps_);
        std::ranges::fill(features_, missing);
        for (std::size_t field = 0; field < patterns_.size(); ++field)
            compare_field(field, pairs_.choices.get_value(choice_row, field));
        if (patterns_.size() > 1) set_text_features(patterns_.size());
        return features_;
    }

  private:
    void set_query(std::int64_t row) {
        if (query_row_ >= 0) query_keys_.clear(pairs_.queries[query_row_].terms);
        query_row_ = row;
        for (const std::uint32_t term : pairs_.queries[row].terms)
            query_keys_.insert(term >> term_weight_bits);
        sum_overlaps(pairs_.queries[row], query_overlaps_);
        for (std::size_t field = 0; field < patterns_.size(); ++field) {
            const std::string_view value = pairs_.queries.get_value(row, field);
            has_pattern_[field] = patterns_[field].assign(value);
            if (pairs_.queries.kinds()[field] == FieldKind::name)
                read_name(field, value, query_names_[field]);
        }
    }

    void sum_overlaps(RecordView record, std::span<SegmentOverlap> overlaps) const {
        kernels_.sum_overlaps(record.terms.data(), record.segment_sizes.data(), overlaps.size(),
                              query_keys_.data(), overlaps.data());
    }

    [[nodiscard]] Overlap get_overlap(std::size_t field, TermView view) const noexcept {
        const std::size_t segment = field * view_count + view;
        return {static_cast<float>(choice_overlaps_[segment].shared_weight),
                static_cast<float>(query_overlaps_[segment].total_weight),
                static_cast<float>(choice_overlaps_[segment].total_weight)};
    }

    void compare_field(std::size_t field, std::string_view choice) {
        const std::string_view query = pairs_.queries.get_value(query_row_, field);
        if (query.empty() || choice.empty()) return;
        float& similarity = features_[field * feature_count + similarity_feature];
        const FieldKind kind = pairs_.queries.kinds()[field];
        if (kind == FieldKind::quantity) {
            similarity = compare_quantities(query, choice);
            return;
        }
        if (kind != FieldKind::code) {
            set_text_features(field);
            if (kind == FieldKind::name) set_name_features(field, choice);
        } else {
            // Codes that each have a part of their own differ, whatever else they share.
            const Overlap words = get_overlap(field, word_view);
            similarity = std::max(get_overlap(field, ngram_view).compute_cosine(),
                                  words.compute_containment() == 1 ? words.compute_cosine() : 0);
            if (get_overlap(field, ngram_view).shared > 0)
                similarity = std::max(similarity, max_edit_similarity);
            if (similarity > 0) set_rarity(field);
        }
        if (similarity < 1 && has_pattern_[field] &&
            choice.size() <= 4 * EditDistancePattern::max_length)
            similarity = std::max(similarity, compute_edit_similarity(field, choice));
        set_conflict(field);
    }

    /// A value that contains the other, as an abbreviation or with an addition, is no conflict.
    void set_conflict(std::size_t field) {
        float* const features = &features_[field * feature_count];
        const auto [low, high] = conflict_similarities;
        const float agreement =
            std::fmax(features[similarity_feature], features[containment_feature]);
        features[conflict_feature] = 0.5f * std::clamp((agreement - low) / (high - low), 0.f, 1.f);
    }

    [[nodiscard]] float compute_edit_similarity(std::size_t field, std::string_view choice) const {
        const auto [distance, length] = patterns_[field].compute_distance(choice);
        if (distance == 0) return 1;
        if (pairs_.queries.kinds()[field] == FieldKind::code &&
            length < distance * code_length_per_typo)
            return 0;
        return max_edit_similarity *
               (1 - 2.f * static_cast<float>(distance) / static_cast<float>(length));
    }

    void set_text_features(std::size_t field) {
        float* const features = &features_[field * feature_count];
        const Overlap ngrams = get_overlap(field, ngram_view),
                      words = get_overlap(field, word_view);
        features[similarity_feature] = ngrams.compute_cosine();
        features[containment_feature] = ngrams.compute_containment();
        features[word_cosine_feature] = words.compute_cosine();
        features[word_containment_feature] = words.compute_containment();
        features[code_feature] = get_overlap(field, code_view).compute_containment();
        features[number_feature] = get_overlap(field, number_view).compute_containment();
        set_rarity(field);
    }

    void read_name(std::size_t field, std::string_view value, Name& name) const {
        name.assign(value, pairs_.lexicon, [&](const Word& word) {
            return WordFrequency{static_cast<float>(pairs_.choices.get_word_weight(field, word)),
                                 0};
        });
    }

    void set_name_features(std::size_t field, std::string_view choice) {
        read_name(field, choice, choice_name_);
        const Name& query_name = query_names_[field];
        if (query_name.tokens.empty() || choice_name_.tokens.empty()) return;
        const auto [similarity, has_conflict] =
            choice == query_name.text ? NameComparison{1, false}
                                      : aligner_.compare_names(query_name, choice_name_);
        features_[field * feature_count + alignment_feature] = similarity;
        features_[field * feature_count + distinction_feature] = has_conflict ? 0 : 0.5f;
    }

    void set_rarity(std::size_t field) {
        const float shared = get_overlap(field, word_view).shared;
        if (shared > 0)
            features_[field * feature_count + rarity_feature] =
                std::min(1.f, shared / max_term_weight);
    }

    const RecordPairs& pairs_;
    const LinkageKernels& kernels_;
    std::int64_t query_row_ = -1;
    KeySet query_keys_;
    std::vector<SegmentOverlap> query_overlaps_, choice_overlaps_;
    std::vector<EditDistancePattern> patterns_;
    std::vector<std::uint8_t> has_pattern_;
    std::vector<Name> query_names_;
    Name choice_name_;
    NameAligner aligner_;
    std::vector<float> features_;
};

/// Calls `consume(i, features)` for each pair `i`, in parallel.
template <class Consume>
void compare_pairs(const RecordPairs& pairs, const Context& context, const Consume& consume) {
    constexpr std::size_t pairs_per_chunk = 1024, prefetch_distance = 3;
    PerWorker<RecordComparer> comparers(context);
    parallel_ranges(
        context, pairs.query_rows.size(), pairs_per_chunk,
        [&](std::size_t begin, std::size_t end, const Worker& worker) {
            RecordComparer& comparer = comparers.get(worker, pairs, context.isa);
            for (std::size_t i = begin; i < end; ++i) {
                if (i + prefetch_distance < end)
                    pairs.choices.prefetch_record(pairs.choice_rows[i + prefetch_distance]);
                consume(i, comparer.compare_pair(i));
            }
        });
}

}  // namespace

Buffer<float> compute_pair_features(const RecordPairs& pairs, const Context& context) {
    const std::size_t width = pairs.queries.field_count() * feature_count;
    Buffer<float> matrix(pairs.query_rows.size() * width);
    compare_pairs(pairs, context, [&](std::size_t i, std::span<const float> features) {
        std::ranges::copy(features, &matrix[i * width]);
    });
    return matrix;
}

Buffer<float> compute_pair_scores(const RecordPairs& pairs, std::span<const float> weights,
                                  const Context& context) {
    std::vector<std::size_t> weighted_features;
    for (std::size_t j = 0; j < weights.size(); ++j) {
        if (weights[j] != 0) weighted_features.push_back(j);
    }
    Buffer<float> scores(pairs.query_rows.size());
    compare_pairs(pairs, context, [&](std::size_t i, std::span<const float> features) {
        float score = 0;
        for (const std::size_t j : weighted_features)
            score += std::isnan(features[j]) ? 0 : weights[j] * (features[j] - 0.5f);
        scores[i] = score;
    });
    return scores;
}

}  // namespace fuzzytext
