#include "fuzzytext/language/model.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace fuzzytext::language {
namespace {

float compute_logit_scale(std::size_t n_words, float temperature_scale,
                          float temperature_exponent) {
    return static_cast<float>(1 / (steps_per_nat * temperature_scale *
                                   std::pow(std::max(1.0, double(n_words)), temperature_exponent)));
}

void check_parameter(bool is_valid, const char* requirement) {
    if (!is_valid)
        throw std::invalid_argument(std::string("invalid language model: ") + requirement);
}

}  // namespace

Tables::Tables(const TableBytes<std::span<const char>>& word_bytes,
               const TableBytes<std::span<const char>>& ngram_bytes, std::size_t n_languages)
    : n_languages(n_languages),
      width(get_padded_width(n_languages)),
      lane_count(ceil_div(n_languages, 16) * 16),
      words(word_bytes, width),
      ngrams(ngram_bytes, width) {}

Model::Model(std::shared_ptr<const Tables> shared_tables, std::span<const float> prior_logits,
             std::span<const bool> is_allowed, std::vector<Alias> language_aliases,
             float temperature_scale, float temperature_exponent, NgramWeights ngram_weights,
             std::span<const float> expected_word_scores, ReadingRules reading_rules)
    : tables(std::move(shared_tables)),
      excluded{},
      allowed{},
      aliases(std::move(language_aliases)),
      expected_scores(expected_word_scores.begin(), expected_word_scores.end()),
      reading(std::move(reading_rules)),
      code_index(is_allowed.size()),
      temperature_scale_(temperature_scale),
      temperature_exponent_(temperature_exponent),
      ngram_weights_(ngram_weights) {
    const std::size_t noise_index = tables->noise_index();
    const auto is_bounded = [](float value) { return std::abs(value) < 1000; };
    const auto is_valid_alias = [&](Alias alias) {
        return alias.variant < code_index && alias.language < code_index && alias.penalty >= 0 &&
               is_bounded(alias.penalty);
    };
    const auto is_valid_weight = [](std::int32_t weight) { return weight > 0 && weight <= 16; };
    check_parameter(std::ranges::all_of(aliases, is_valid_alias),
                    "aliases must hold language indices and a penalty in [0, 1000)");
    check_parameter(
        prior_logits.size() == noise_index + 1 && std::ranges::all_of(prior_logits, is_bounded),
        "priors must have a logit in (-1000, 1000) for each language and for noise");
    check_parameter(code_index <= noise_index && std::ranges::count(is_allowed, true) != 0,
                    "allowed must have a flag for each language, with at least one set");
    check_parameter(std::ranges::all_of(ngram_weights, is_valid_weight),
                    "ngram_weights must be from 1 to 16");
    check_parameter(temperature_scale > 1e-3 && is_bounded(temperature_scale),
                    "temperature_scale must be in (0.001, 1000)");
    check_parameter(temperature_exponent >= 0 && temperature_exponent <= 1,
                    "temperature_exponent must be from 0 to 1");
    check_parameter(
        (expected_scores.empty() || expected_scores.size() == code_index) &&
            std::ranges::all_of(expected_scores,
                                [&](float score) { return score >= 0 && is_bounded(score); }),
        "expected_scores must be empty, or have a value in [0, 1000) for each language");
    std::ranges::stable_sort(reading.confusables, {}, &Confusable::source);
    std::fill(std::ranges::copy(prior_logits, priors).out, std::end(priors), -1e30f);
    for (std::size_t i = 0; i < code_index; ++i) excluded[i] = !(allowed[i] = is_allowed[i]);
    for (const Alias alias : aliases) excluded[alias.variant] = 0;
    has_excluded = std::ranges::count(excluded, 1.0f) != 0;
    for (std::size_t n = 0; n < std::size(scales_); ++n)
        scales_[n] = compute_logit_scale(n, temperature_scale, temperature_exponent);
}

float Model::get_logit_scale(std::size_t n_words) const noexcept {
    return n_words < std::size(scales_)
               ? scales_[n_words]
               : compute_logit_scale(n_words, temperature_scale_, temperature_exponent_);
}

}  // namespace fuzzytext::language
