#pragma once

#include <span>

#include "fuzzytext/language/model.hpp"
#include "fuzzytext/language/text_reader.hpp"

namespace fuzzytext::language {

struct Prediction {
    std::int32_t language;  ///< the best allowed language, or -1 if no letter is known
    float confidence, runner_up;
};

/// Scores one text, in steps that a batch interleaves so that their cache misses overlap.
///
/// Words in the word table are summed first. Scoring an unlisted word by its n-grams costs far
/// more, so it is done only while it could plausibly change the prediction.
class Scorer {
  public:
    Scorer(const Model& model, Isa isa);

    /// Returns false if the text has no known letter.
    bool score_text(TextView text);

    // The steps of `score_text`: call `read_text`, `look_up_words` and `sum_postings`, then
    // `advance` until it returns true.
    void read_text(TextView text);
    /// The caller should prefetch its buckets between `read_text` and `look_up_words`.
    [[nodiscard]] const ScoreAccumulator& word_scores() const noexcept { return word_scores_; }
    void look_up_words() noexcept {
        n_unlisted_ = word_scores_.find_entries();
        if (has_names()) name_scores_.find_entries();
    }
    void sum_postings() noexcept {
        word_scores_.sum_postings();
        if (has_names()) name_scores_.sum_postings();
    }
    bool advance();
    [[nodiscard]] bool is_known() const noexcept { return is_known_; }

    // The next three methods require `is_known()`.

    /// The probabilities are normalized over all languages, including excluded ones and noise.
    [[nodiscard]] Prediction get_prediction() const noexcept;
    /// Returns the best allowed language, or -1 if its probability is below `min_confidence`. Often
    /// avoids computing the probability.
    [[nodiscard]] std::int32_t predict_language(float min_confidence) const noexcept;
    /// Writes each allowed language's probability. With `redistribute`, the probability of noise
    /// and of excluded languages is divided evenly among them, so that they sum to 1.
    void compute_probabilities(bool redistribute, double* out) const noexcept;

    /// An alternative to `score_text` without early stopping. Returns the number of words with a
    /// known letter.
    std::size_t add_all_words(TextView text);
    /// Like `add_all_words`, without scoring unlisted words. Returns the number of all words.
    std::size_t add_listed_words(TextView text);
    /// Summed scores by language, in units of 1 / `steps_per_nat` nats.
    [[nodiscard]] const std::int32_t* totals() const noexcept { return word_scores_.totals; }

  private:
    enum class Step { add_word_scores, find_ngrams, sum_ngrams, add_ngram_scores };

    [[nodiscard]] bool has_names() const noexcept { return !reader_.name_keys.empty(); }
    /// Call this before adding anything but listed words' scores to the totals.
    void save_listed_totals() noexcept;
    /// Adds the scores of names and of code syntax to the totals.
    void add_secondary_scores();
    void start_ngram_scoring(std::size_t word);
    /// Adds the current word's summed n-gram scores to the totals. Returns whether it has a known
    /// letter.
    bool add_ngram_scores(bool allowed_only) noexcept;
    bool score_ngrams(std::size_t word, bool allowed_only);
    /// Updates the logits and returns true if no further word needs to be scored.
    [[nodiscard]] bool try_finish();
    void compute_logits() noexcept;
    [[nodiscard]] std::size_t find_best_allowed() const noexcept;
    /// Returns the probability that the text is in any language of the model, and that the right
    /// script was scored, given that `language` is the best.
    [[nodiscard]] float estimate_reliability(std::size_t language) const noexcept;

    const Model& model_;
    const Tables& tables_;
    const LanguageKernels& kernels_;
    TextReader reader_;
    Step next_step_{};
    bool is_known_ = false, has_only_listed_scores_ = true;
    std::size_t n_words_ = 0, n_unlisted_ = 0;  ///< `n_unlisted_` counts words not yet scored
    std::size_t current_word_ = 0;
    TrigramRows::LetterCoverage letter_coverage_{};
    ScoreAccumulator word_scores_, ngram_scores_, name_scores_;
    TopScores top_scores_{};
    alignas(64) std::int32_t merged_totals_[max_lanes];
    /// `totals()`, or `merged_totals_` if the model has aliases.
    const std::int32_t* effective_totals_ = nullptr;
    alignas(64) float logits_[max_lanes];
    /// Set unless `has_only_listed_scores_`, if the text is long enough to have its fit estimated.
    alignas(64) std::int32_t listed_totals_[max_lanes];
};

}  // namespace fuzzytext::language
