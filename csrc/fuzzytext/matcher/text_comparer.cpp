#include "fuzzytext/matcher/text_comparer.hpp"

#include <cmath>
#include <utility>

namespace fuzzytext {
namespace {

/// The sizes in bytes between which a text turns from a name into a document.
constexpr float max_name_size = 100, min_document_size = 220;

/// Texts that are not equal score at most this.
constexpr float max_unequal_score = 0.999f;

}  // namespace

void TextComparer::set_query(std::string_view text) noexcept {
    query_ = text;
    has_query_name_ = has_query_terms_ = false;
}

float TextComparer::compute_document_fraction(std::size_t size) const noexcept {
    if (model_.kind != TextKind::automatic) return model_.kind == TextKind::documents;
    return std::clamp(
        (static_cast<float>(size) - max_name_size) / (min_document_size - max_name_size), 0.f, 1.f);
}

/// A ticket number is the rarest word of a form letter, and says nothing about its content. So a
/// number, or a part of a code, weighs no more than the text's other words do on average.
void TextComparer::read_words(std::string_view text) {
    words_.clear();
    const char* previous_end = nullptr;
    for_each_word(text, [&](const Word& word) {
        const bool is_attached = word.text.data() == previous_end && word.kind != Word::Kind::dense;
        if (is_attached) words_.back().is_code = true;
        words_.push_back({word.hash,
                          model_.counts.compute_weight(model_.counts.get_word_count(word)),
                          is_attached || word.kind == Word::Kind::digits});
        previous_end = word.text.data() + word.text.size();
        return true;
    });
    double total_weight = 0, word_count = 0;
    for (const WeightedWord& word : words_) {
        total_weight += word.is_code ? 0 : word.weight;
        word_count += !word.is_code;
    }
    if (word_count == 0) return;
    const auto mean_weight = static_cast<float>(total_weight / word_count);
    for (WeightedWord& word : words_) {
        if (word.is_code) word.weight = std::min(word.weight, mean_weight);
    }
}

/// Fills `weights` with the terms of `text`, calls `visit(hash, weight)` for each, and returns
/// their squared norm. A word pair has the weight of its rarer word.
template <class Visit>
double TextComparer::visit_terms(std::string_view text, ScratchMap<float>& weights,
                                 const Visit& visit) {
    read_words(text);
    weights.reset(2 * words_.size());
    double squared_norm = 0;
    const auto add_term = [&](std::uint64_t hash, float weight) {
        if (!weights.insert(hash, weight)) return;
        squared_norm += weight * weight;
        visit(hash, weight);
    };
    for (std::size_t i = 0; i < words_.size(); ++i) {
        add_term(words_[i].hash, words_[i].weight);
        if (i != 0)
            add_term(combine_hashes(words_[i - 1].hash, words_[i].hash),
                     std::max(words_[i - 1].weight, words_[i].weight));
    }
    return squared_norm;
}

float TextComparer::compute_cosine(std::string_view text) {
    if (!std::exchange(has_query_terms_, true))
        query_squared_norm_ = visit_terms(query_, query_terms_, [](std::uint64_t, float) {});
    double product = 0;
    const double squared_norm = visit_terms(text, terms_, [&](std::uint64_t hash, float weight) {
        product += weight * query_terms_.find(hash);
    });
    if (product == 0) return 0;
    return std::min(max_unequal_score,
                    static_cast<float>(product / std::sqrt(squared_norm * query_squared_norm_)));
}

NameComparison TextComparer::align_names(std::string_view text) {
    const auto get_frequency = [&](const Word& word) {
        const std::uint32_t count = model_.counts.get_word_count(word);
        return WordFrequency{model_.counts.compute_weight(count), count};
    };
    if (!std::exchange(has_query_name_, true))
        query_name_.assign(query_, model_.lexicon, get_frequency);
    name_.assign(text, model_.lexicon, get_frequency);
    return aligner_.compare_names(query_name_, name_);
}

TextComparison TextComparer::compare_text(std::string_view text) {
    if (text == query_) return text.empty() ? TextComparison{0, 0} : TextComparison{1, 1};
    const float fraction = compute_document_fraction(std::min(text.size(), query_.size())),
                document_part = fraction > 0 ? fraction * compute_cosine(text) : 0;
    if (fraction == 1) return {document_part, document_part};
    const NameComparison names = align_names(text);
    const float similarity = document_part + (1 - fraction) * names.similarity;
    return {similarity, names.has_conflict ? document_part : similarity};
}

}  // namespace fuzzytext
