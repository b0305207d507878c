#include "fuzzytext/language/scorer.hpp"

#include <bit>
#include <ranges>
#include <utility>

#include "fuzzytext/language/goodness_of_fit.hpp"

namespace fuzzytext::language {
namespace {

/// Returns the margin in nats between the top two languages at which n-gram scoring stops. It is
/// larger while most words remain unscored, as in gibberish.
float get_stopping_margin(std::size_t n_remaining, std::size_t n_words) {
    return n_remaining == 0
               ? 0
               : static_cast<float>(2 + n_remaining * (2 * n_remaining > n_words ? 4 : 1));
}
/// A text with at most this many words is always scored in full.
constexpr std::size_t max_words_without_early_stop = 3;

/// The penalty of an excluded language: a constant in logits, plus a term in nats per word.
constexpr float exclusion_penalty = 9, exclusion_penalty_per_word = 1;

/// A language this many logits below the best has negligible probability.
constexpr float negligible_margin = 12;

/// The scores of n words of proper names are divided by n plus this, so together they count less
/// than one other word.
constexpr std::size_t name_divisor_offset = 2;

}  // namespace

Scorer::Scorer(const Model& model, Isa isa)
    : model_(model),
      tables_(*model.tables),
      kernels_(language_kernels(isa)),
      reader_(model, isa),
      word_scores_(tables_.words, kernels_),
      ngram_scores_(tables_.ngrams, kernels_),
      name_scores_(tables_.words, kernels_) {}

void Scorer::read_text(TextView text) {
    reader_.read(text);
    word_scores_.clear();
    word_scores_.push(reader_.keys);
    if (has_names()) {
        name_scores_.clear();
        name_scores_.push(reader_.name_keys);
        name_scores_.prefetch_buckets();
    }
    n_words_ = reader_.words.size();
    has_only_listed_scores_ = true;
    next_step_ = Step::add_word_scores;
}

void Scorer::save_listed_totals() noexcept {
    if (std::exchange(has_only_listed_scores_, false) && n_words_ >= min_fit_words)
        std::copy_n(totals(), tables_.lane_count, listed_totals_);
}

void Scorer::add_secondary_scores() {
    word_scores_.totals[model_.code_index] += steps_per_nat * reader_.code_nats;
    if (!has_names()) return;
    save_listed_totals();
    name_scores_.add_rows();
    // Division vectorizes only in floating point, which is exact enough for these small totals.
    const auto divisor = static_cast<float>(reader_.name_keys.size() + name_divisor_offset);
    for (std::size_t i = 0; i < tables_.lane_count; ++i)
        word_scores_.totals[i] +=
            static_cast<std::int32_t>(static_cast<float>(name_scores_.totals[i]) / divisor);
}

void Scorer::start_ngram_scoring(std::size_t word) {
    current_word_ = word;
    save_listed_totals();
    ngram_scores_.clear();
    letter_coverage_ =
        tables_.get_trigrams(kernels_).push_word(WordNgrams(reader_.words[word]), ngram_scores_);
}

bool Scorer::score_ngrams(std::size_t word, bool allowed_only) {
    start_ngram_scoring(word);
    ngram_scores_.compute_totals();
    return add_ngram_scores(allowed_only);
}

bool Scorer::add_ngram_scores(bool allowed_only) noexcept {
    const std::string_view word = reader_.words[current_word_];
    std::int32_t *const scores = ngram_scores_.totals, *const totals = word_scores_.totals;
    if (!letter_coverage_.is_known &&
        std::ranges::none_of(std::views::iota(std::size_t{0}, letter_coverage_.n_unresolved),
                             [&](std::size_t letter) { return ngram_scores_.has_entry(letter); })) {
        if (!allowed_only) totals[tables_.noise_index()] += get_score_cap(word);
        return false;
    }
    std::fill(scores + tables_.n_languages, scores + tables_.lane_count, -(1 << 20));
    if (allowed_only) {
        const std::int32_t best = *std::max_element(scores, scores + tables_.lane_count);
        for (std::size_t i = 0; i < tables_.n_languages; ++i) {
            if (!model_.allowed[i]) scores[i] = -(1 << 20);
        }
        // A gap this large means that the word is in another script.
        if (best - *std::max_element(scores, scores + tables_.lane_count) > 3 * get_score_cap(word))
            totals[tables_.noise_index()] += 2 * get_score_cap(word);
    }
    kernels_.add_capped_scores(scores, tables_.lane_count, model_.get_ngram_weight(n_words_),
                               allowed_only ? steps_per_nat : get_score_cap(word), totals);
    return true;
}

void Scorer::compute_logits() noexcept {
    const float scale = model_.get_logit_scale(n_words_);
    const float penalty = exclusion_penalty + exclusion_penalty_per_word * steps_per_nat *
                                                  static_cast<float>(n_words_) * scale;
    effective_totals_ = totals();
    if (!model_.aliases.empty()) {
        effective_totals_ = merged_totals_;
        std::copy_n(totals(), tables_.lane_count, merged_totals_);
        for (const Alias alias : model_.aliases) {
            const std::int32_t variant_total = std::exchange(merged_totals_[alias.variant], 0) -
                                               static_cast<std::int32_t>(alias.penalty / scale);
            merged_totals_[alias.language] =
                std::max(merged_totals_[alias.language], variant_total);
        }
    }
    top_scores_ = kernels_.compute_logits(effective_totals_, scale, model_.priors,
                                          model_.has_excluded ? model_.excluded : nullptr, penalty,
                                          tables_.lane_count, logits_);
}

bool Scorer::try_finish() {
    if (n_unlisted_ != 0 && (!is_known_ || n_words_ <= max_words_without_early_stop)) return false;
    if (!is_known_) return true;
    compute_logits();
    if (n_unlisted_ != 0) {
        const float logits_per_nat = steps_per_nat * model_.get_logit_scale(n_words_);
        return top_scores_.top - top_scores_.second >=
                   logits_per_nat * get_stopping_margin(n_unlisted_, n_words_) &&
               model_.allowed[top_scores_.best] && effective_totals_[top_scores_.best] != 0;
    }
    if (effective_totals_[find_best_allowed()] == 0) {
        // The score of every allowed language was clipped to 0, so rescore among those alone.
        for (std::size_t i = 0; i < n_words_; ++i) score_ngrams(i, true);
        compute_logits();
    }
    return true;
}

bool Scorer::advance() {
    std::size_t word = 0;
    if (next_step_ == Step::add_word_scores) {
        word_scores_.add_rows();
        add_secondary_scores();
        is_known_ = n_unlisted_ < n_words_;
    } else if (next_step_ == Step::find_ngrams) {
        ngram_scores_.find_entries();
        next_step_ = Step::sum_ngrams;
        return false;
    } else if (next_step_ == Step::sum_ngrams) {
        ngram_scores_.sum_postings();
        next_step_ = Step::add_ngram_scores;
        return false;
    } else {
        ngram_scores_.add_rows();
        is_known_ |= add_ngram_scores(false);
        --n_unlisted_;
        word = current_word_ + 1;
    }
    if (try_finish()) return true;
    while (word_scores_.has_entry(word)) ++word;
    start_ngram_scoring(word);
    ngram_scores_.prefetch_buckets();
    next_step_ = Step::find_ngrams;
    return false;
}

bool Scorer::score_text(TextView text) {
    read_text(text);
    word_scores_.prefetch_buckets();
    look_up_words();
    sum_postings();
    while (!advance()) {
    }
    return is_known_;
}

std::size_t Scorer::add_listed_words(TextView text) {
    read_text(text);
    word_scores_.prefetch_buckets();
    look_up_words();
    sum_postings();
    word_scores_.add_rows();
    return n_words_;
}

std::size_t Scorer::add_all_words(TextView text) {
    std::size_t n_known = add_listed_words(text);
    add_secondary_scores();
    for (std::size_t i = 0; i < n_words_; ++i)
        n_known -= !word_scores_.has_entry(i) && !score_ngrams(i, false);
    return n_known;
}

std::size_t Scorer::find_best_allowed() const noexcept {
    if (model_.allowed[top_scores_.best]) return top_scores_.best;
    std::size_t best = max_lanes;
    for (std::size_t i = 0; i < tables_.n_languages; ++i) {
        if (model_.allowed[i] && (best == max_lanes || logits_[i] > logits_[best])) best = i;
    }
    return best;
}

float Scorer::estimate_reliability(std::size_t language) const noexcept {
    if (model_.expected_scores.empty() || n_words_ < min_fit_words)
        return reader_.script_probability;
    std::size_t variety = language;
    for (const Alias alias : model_.aliases) {
        if (alias.language == language && totals()[alias.variant] > totals()[variety])
            variety = alias.variant;
    }
    const std::int32_t total =
        has_only_listed_scores_ ? totals()[variety] : listed_totals_[variety];
    std::int32_t max_total = 0;
    for (std::size_t i = 0; i < n_words_; ++i) {
        max_total += word_scores_.has_entry(i) *
                     (reader_.may_have_unspaced ? get_score_cap(reader_.words[i]) : word_score_cap);
    }
    return reader_.script_probability *
           estimate_fit_probability({n_words_, total, max_total}, model_.expected_scores[variety]);
}

Prediction Scorer::get_prediction() const noexcept {
    const std::size_t best = find_best_allowed();
    const auto language = static_cast<std::int32_t>(best);
    const float reliability = estimate_reliability(best);
    if (best == top_scores_.best && top_scores_.top - top_scores_.second > negligible_margin)
        return {language, reliability, 0};
    alignas(64) float odds[max_lanes];
    const float total = kernels_.compute_odds(logits_, top_scores_.top, tables_.lane_count, odds);
    const float best_odds = std::exchange(odds[best], 0);
    // Odds are not negative, so comparing their bit patterns is equivalent, and vectorizes.
    std::int32_t runner_up = 0;
    for (std::size_t i = 0; i < tables_.lane_count; ++i)
        runner_up = std::max(
            runner_up, std::bit_cast<std::int32_t>(odds[i]) & -std::int32_t{model_.allowed[i]});
    return {language, reliability * (best_odds / total),
            reliability * (std::bit_cast<float>(runner_up) / total)};
}

std::int32_t Scorer::predict_language(float min_confidence) const noexcept {
    // A lower bound on the confidence, which assumes that all other languages tie for second.
    const float margin = top_scores_.top - top_scores_.second;
    const float confidence_bound = margin > negligible_margin ? 1
                                   : margin > 6               ? 0.6f
                                   : margin > 4               ? 0.17f
                                                              : 0;
    const float reliability_bound =
        reader_.script_probability * (n_words_ < min_fit_words ? 1 : min_fit_probability);
    if (model_.allowed[top_scores_.best] &&
        (min_confidence <= confidence_bound * reliability_bound ||
         min_confidence * kernels_.bound_odds_sum(logits_, top_scores_.top, tables_.lane_count) <=
             reliability_bound))
        return static_cast<std::int32_t>(top_scores_.best);
    const Prediction prediction = get_prediction();
    return prediction.confidence >= min_confidence ? prediction.language : -1;
}

void Scorer::compute_probabilities(bool redistribute, double* out) const noexcept {
    alignas(64) float all_odds[max_lanes];
    const std::size_t best = find_best_allowed();
    kernels_.compute_odds(logits_, logits_[best], tables_.lane_count, all_odds);
    double allowed_odds = 0, other_odds = 0;
    std::size_t n = 0;
    for (std::size_t i = 0; i < tables_.n_languages; ++i) {
        const double odds = all_odds[i];
        model_.allowed[i] ? allowed_odds += out[n++] = odds : other_odds += odds;
    }
    // The allowed languages keep a minimum probability, which preserves their order.
    const double allowed_fraction =
        std::max(estimate_reliability(best) * allowed_odds / (allowed_odds + other_odds),
                 redistribute ? 1e-6 : 0);
    const double scale = allowed_fraction / allowed_odds,
                 base = redistribute ? (1 - allowed_fraction) / double(n) : 0;
    for (std::size_t i = 0; i < n; ++i) out[i] = base + scale * out[i];
}

}  // namespace fuzzytext::language
