#include "fuzzytext/language/trainer.hpp"

#include <cmath>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "fuzzytext/language/letter_model.hpp"
#include "fuzzytext/language/score_accumulator.hpp"
#include "fuzzytext/language/word_ngrams.hpp"
#include "fuzzytext/language/word_reader.hpp"

namespace fuzzytext::language {
namespace {

/// The load factor of a table that was not pruned; low enough that almost no bucket overflows.
constexpr double unpruned_load_factor = 0.3;

/// A listed word's scores up to this value are stored as 0.
constexpr std::int32_t min_stored_score = 3 * steps_per_nat / 2;
/// The benefit of skipping n-gram scoring for a word, expressed in nats of loss.
constexpr double lookup_speed_gain = 0.04;

/// Returns the highest value outside the top `k`, or 0 if there are at most `k` values.
float find_top_k_threshold(std::vector<float> values, std::size_t k) {
    if (values.size() <= k) return 0;
    std::nth_element(values.begin(), values.begin() + k, values.end(), std::greater());
    return values[k];
}

struct ScoredNgram {
    std::uint64_t key;
    float importance;
    Posting posting;
};

/// Fits and prunes each language's letter model. Sets `is_pruned` if `options.max_ngrams` applied.
std::vector<ScoredNgram> fit_letter_models(const Lexicons& lexicons, const TrainingOptions& options,
                                           const Context& context, bool& is_pruned) {
    const std::size_t n_languages = lexicons.capacity_weights.size();
    std::vector<std::optional<LetterModel>> models(n_languages);
    parallel_for(context, n_languages, [&](std::size_t l, const Worker& worker) {
        models[l].emplace(lexicons.words, lexicons.letter_model_weights, lexicons.bounds[l],
                          lexicons.bounds[l + 1], options.discount, lexicons.capacity_weights[l],
                          worker);
    });
    std::vector<float> importances, noise_importances;
    for (std::size_t l = 0; l < n_languages; ++l)
        models[l]->append_importances(l + 1 < n_languages ? importances : noise_importances);
    // Noise retains at most as many n-grams as all languages together, so a small model stays
    // small.
    const float noise_threshold = find_top_k_threshold(noise_importances, importances.size());
    importances.insert(importances.end(), noise_importances.begin(), noise_importances.end());
    const float threshold = find_top_k_threshold(std::move(importances), options.max_ngrams);
    is_pruned = threshold > 0;

    std::vector<ScoredNgram> scored_ngrams;
    // Every word has this n-gram exactly once, so it carries the per-word constant.
    const std::uint64_t word_end = WordNgrams("").keys()[0];
    for (std::size_t l = 0; l < n_languages; ++l) {
        const float language_threshold =
            l + 1 < n_languages ? threshold : std::max(threshold, noise_threshold);
        for (LetterModel::Weight weight : models[l]->prune_ngrams(language_threshold)) {
            if (weight.key == word_end)
                weight.nats += static_cast<float>(std::log(lexicons.unseen_word_rates[l]));
            const long steps = std::clamp(std::lround(weight.nats * steps_per_nat), -127l, 127l);
            if (steps == 0) continue;
            scored_ngrams.push_back(
                {weight.key,
                 weight.importance,
                 {static_cast<std::uint8_t>(l), static_cast<std::int8_t>(steps)}});
        }
        models[l].reset();
    }
    return scored_ngrams;
}

TableBytes<Buffer<char>> train_ngrams(const Lexicons& lexicons, const TrainingOptions& options,
                                      const Context& context) {
    bool is_pruned = false;
    std::vector<ScoredNgram> scored_ngrams =
        fit_letter_models(lexicons, options, context, is_pruned);
    std::ranges::sort(scored_ngrams, {}, [](const ScoredNgram& ngram) {
        return std::pair(ngram.key, ngram.posting.language);
    });
    std::vector<Posting> postings(scored_ngrams.size());
    std::vector<TableItem> items;
    for (std::size_t i = 0; i < scored_ngrams.size(); ++i) {
        postings[i] = scored_ngrams[i].posting;
        if (i == 0 || scored_ngrams[i].key != scored_ngrams[i - 1].key)
            items.push_back({scored_ngrams[i].key, 0, {&postings[i], std::size_t{0}}});
        TableItem& item = items.back();
        item.importance = std::max(item.importance, scored_ngrams[i].importance);
        item.postings = {item.postings.data(), item.postings.size() + 1};
    }
    return build_table(std::move(items), get_padded_width(lexicons.capacity_weights.size()),
                       is_pruned ? 0.85 : unpruned_load_factor);
}

/// Tuned scores are not log probabilities, so only untuned ones are mixed with word frequencies.
struct NgramScorers {
    ScoreAccumulator untuned, tuned;
};

/// Computes each distinct word's scores from its listed probabilities and its n-grams.
class WordScorer {
  public:
    explicit WordScorer(const Lexicons& lexicons) : lexicons_(lexicons) {
        const Buffer<TermId> ids = words_.insert(lexicons.words);
        bounds_.assign(words_.size() + 1, 0);
        for (const TermId id : ids) ++bounds_[id];
        std::partial_sum(bounds_.begin(), bounds_.end(), bounds_.begin());
        listings_.resize(ids.size());
        for (std::size_t l = 0; l < lexicons.capacity_weights.size(); ++l) {
            for (std::int64_t i = lexicons.bounds[l]; i < lexicons.bounds[l + 1]; ++i) {
                listings_[--bounds_[ids[i]]] = {static_cast<std::uint32_t>(l),
                                                static_cast<float>(lexicons.probabilities[i])};
            }
        }
    }

    [[nodiscard]] std::size_t size() const noexcept { return words_.size(); }

    [[nodiscard]] std::uint64_t key(TermId id) const noexcept { return Term(words_[id]).hash; }

    /// Sets the word's `postings`, and returns the importance of listing it per unit of storage.
    float score(TermId id, NgramScorers& ngram_scorers, std::vector<Posting>& postings) const {
        const std::size_t n_languages = lexicons_.capacity_weights.size();
        const WordNgrams word_ngrams(words_[id]);
        for (ScoreAccumulator* const accumulator : {&ngram_scorers.untuned, &ngram_scorers.tuned}) {
            accumulator->clear();
            accumulator->push(word_ngrams.keys());
            accumulator->compute_totals();
        }
        const std::int32_t* const ngram_scores = ngram_scorers.tuned.totals;
        std::int32_t* const mixed_scores = ngram_scorers.untuned.totals;
        const double offset = unseen_letter_cost * double(word_ngrams.n_letters() + 1);
        const auto listings =
            std::span(listings_).subspan(bounds_[id], bounds_[id + 1] - bounds_[id]);
        for (const auto [l, probability] : listings) {
            const double listed_score = std::log(std::max(probability, 1e-30f)) + offset,
                         letter_model_score = double(mixed_scores[l]) / steps_per_nat;
            const double sum = std::max(listed_score, letter_model_score) +
                               std::log1p(std::exp(-std::abs(listed_score - letter_model_score)));
            mixed_scores[l] = static_cast<std::int32_t>(std::lround(sum * steps_per_nat));
        }

        const std::int32_t cap = get_score_cap(words_[id]),
                           score_floor =
                               *std::max_element(mixed_scores, mixed_scores + n_languages) - cap;
        postings.clear();
        for (std::size_t l = 0; l < n_languages; ++l) {
            if (mixed_scores[l] > score_floor + min_stored_score)
                postings.push_back({static_cast<std::uint8_t>(l),
                                    static_cast<std::int8_t>(mixed_scores[l] - score_floor)});
        }

        // A listed word is faster to score, and may have a lower loss than with its n-grams alone.
        const auto compute_loss = [&](const std::int32_t* scores, std::size_t language) {
            std::int32_t best_other_score = scores[language] - cap;
            for (std::size_t l = 0; l < n_languages; ++l)
                best_other_score =
                    std::max(best_other_score, l == language ? best_other_score : scores[l]);
            return std::log1p(std::exp(std::min(best_other_score - scores[language], cap) /
                                       (2.0 * steps_per_nat)));
        };
        double importance = 0;
        for (const auto [l, probability] : listings) {
            importance += lexicons_.capacity_weights[l] * probability *
                          (lookup_speed_gain + std::max(0.0, compute_loss(ngram_scores, l) -
                                                                 compute_loss(mixed_scores, l)));
        }
        return static_cast<float>(
            importance /
            double(2 + (postings.size() > max_postings ? n_languages / 2 : postings.size())));
    }

  private:
    struct Listing {
        std::uint32_t language;
        float probability;
    };

    const Lexicons& lexicons_;
    Vocabulary words_;
    std::vector<std::size_t> bounds_;
    std::vector<Listing> listings_;
};

TableBytes<Buffer<char>> train_words(const Lexicons& lexicons, const ScoreTable& untuned,
                                     const ScoreTable& tuned, const TrainingOptions& options,
                                     const Context& context) {
    constexpr std::size_t chunk_size = 4096;
    const LanguageKernels& kernels = language_kernels(context.isa);
    const WordScorer scorer(lexicons);
    std::vector<float> importances(scorer.size());
    const auto score_range = [&](std::size_t begin, std::size_t end, const Worker&) {
        NgramScorers ngram_scorers{{untuned, kernels}, {tuned, kernels}};
        std::vector<Posting> postings;
        for (std::size_t id = begin; id < end; ++id)
            importances[id] = scorer.score(TermId(id), ngram_scorers, postings);
    };
    parallel_ranges(context, scorer.size(), chunk_size, score_range, Progress::shown);

    const float threshold = find_top_k_threshold(importances, options.max_words);
    std::vector<TermId> selected_ids;
    for (TermId id = 0; id < scorer.size(); ++id) {
        if (importances[id] > threshold) selected_ids.push_back(id);
    }
    std::vector<std::vector<Posting>> postings(selected_ids.size());
    std::vector<TableItem> items(selected_ids.size());
    parallel_ranges(context, selected_ids.size(), chunk_size,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        NgramScorers ngram_scorers{{untuned, kernels}, {tuned, kernels}};
                        for (std::size_t i = begin; i < end; ++i) {
                            const float importance =
                                scorer.score(selected_ids[i], ngram_scorers, postings[i]);
                            items[i] = {scorer.key(selected_ids[i]), importance, postings[i]};
                        }
                    });
    return build_table(std::move(items), untuned.view().width,
                       threshold > 0 ? 1.1 : unpruned_load_factor);
}

}  // namespace

WordCounts count_words(Texts texts, std::span<const double> weights, const Context& context) {
    if (!weights.empty() && weights.size() != texts.size())
        throw std::invalid_argument("weights has " + std::to_string(weights.size()) +
                                    " items, but texts has " + std::to_string(texts.size()));
    Vocabulary vocabulary;
    WordCounts word_counts;
    parallel_for(context, 1, [&](std::size_t, const Worker& worker) {
        WordReader reader(context.isa);
        for (std::size_t i = 0; i < texts.size(); ++i) {
            worker.checkpoint();
            reader.read(texts.subspan(i, 1), [&](std::string_view word) {
                const Term term(word);
                TermId id;
                vocabulary.insert({&term, 1}, &id);
                if (id == word_counts.counts.size()) {
                    word_counts.words.push_back(word);
                    word_counts.counts.push_back(0);
                }
                word_counts.counts[id] += weights.empty() ? 1 : weights[i];
            });
        }
    });
    return word_counts;
}

TrainedTables train_tables(const Lexicons& lexicons, const TuningSamples& samples,
                           const TrainingOptions& options, const Context& context) {
    const std::size_t n_languages = lexicons.capacity_weights.size(),
                      n_words = lexicons.words.size();
    if (n_languages < 2 || n_languages > Posting::dense ||
        lexicons.unseen_word_rates.size() != n_languages ||
        lexicons.bounds.size() != n_languages + 1 || lexicons.probabilities.size() != n_words ||
        lexicons.letter_model_weights.size() != n_words) {
        throw std::invalid_argument(
            "lexicons must have 2 to 255 languages, and one array item per language or word; got " +
            std::to_string(n_languages) + " languages and " + std::to_string(n_words) + " words");
    }
    const auto load_table = [&](const TableBytes<Buffer<char>>& table) {
        return ScoreTable({table.buckets, table.postings, table.rows},
                          get_padded_width(n_languages));
    };
    TrainedTables tables;
    tables.ngrams = train_ngrams(lexicons, options, context);
    const ScoreTable untuned = load_table(tables.ngrams);
    tune_ngrams(tables.ngrams, n_languages, samples, context);
    tables.words = train_words(lexicons, untuned, load_table(tables.ngrams), options, context);
    return tables;
}

}  // namespace fuzzytext::language
