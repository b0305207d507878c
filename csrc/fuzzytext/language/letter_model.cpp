#include "fuzzytext/language/letter_model.hpp"

#include <cmath>
#include <limits>

#include "fuzzytext/language/word_ngrams.hpp"

namespace fuzzytext::language {

LetterModel::LetterModel(StringsView words, std::span<const double> weights, std::size_t begin,
                         std::size_t end, double discount, double capacity_weight,
                         const Worker& worker)
    : discount_(discount), nodes_(1) {
    count_ngrams(words, weights, begin, end, worker);
    estimate_probabilities(0);
    compute_importances(capacity_weight);
}

void LetterModel::count_ngrams(StringsView words, std::span<const double> weights,
                               std::size_t begin, std::size_t end, const Worker& worker) {
    constexpr std::size_t max_ngrams = WordNgrams::max_ngrams;
    Vocabulary vocabulary;
    for (std::size_t w = begin; w < end; ++w) {
        if (w % 1024 == 0) worker.checkpoint();
        if (!(weights[w] > 0)) continue;
        const WordNgrams word_ngrams(words[w]);
        const auto keys = word_ngrams.keys();
        Term terms[max_ngrams];
        for (std::size_t i = 0; i < keys.size(); ++i) {
            const std::uint64_t padded[2] = {keys[i]};
            terms[i] = Term({reinterpret_cast<const char*>(padded), sizeof *padded});
        }
        // With the leading space's 1-gram restored at `ids[0]`, there is one n-gram fewer for each
        // increase in length.
        TermId ids[max_ngrams + 1];
        vocabulary.insert({terms, keys.size()}, ids + 1);
        ids[0] = ids[word_ngrams.n_letters() + 1];
        nodes_.resize(vocabulary.size() + 1);
        for (std::size_t n = 1, first = 0, size = word_ngrams.n_letters() + 2; first <= keys.size();
             ++n, first += size--) {
            for (std::size_t index = std::max<std::size_t>(first, 1); index < first + size;
                 ++index) {
                Node& node = nodes_[ids[index] + 1];
                node.key = keys[index - 1];
                if (n > 1) {
                    node.context = ids[index - size - 1] + 1;
                    node.suffix = ids[index - size] + 1;
                }
                node.count += weights[w];
                nodes_[node.context].total += weights[w];
            }
        }
    }
}

void LetterModel::compute_importances(double capacity_weight) {
    for (std::size_t i = nodes_.size(); i-- > 1;) {
        Node& node = nodes_[i];
        const double p = node.probability, q = nodes_[node.suffix].probability;
        const double gain =
            nodes_[node.context].total / nodes_[0].total * (p * std::log(p / q) - p + q);
        node.importance = node.context == 0 ? std::numeric_limits<float>::max()
                                            : std::max(node.importance,
                                                       static_cast<float>(capacity_weight * gain));
        for (const std::uint32_t shorter : {node.context, node.suffix}) {
            nodes_[shorter].importance = std::max(nodes_[shorter].importance, node.importance);
        }
    }
}

void LetterModel::estimate_probabilities(float min_importance) {
    // Counts may be fractional, so the discount varies smoothly from the whole of a small count to
    // `discount_` for a large one.
    const auto get_discounted_probability = [&](const Node& node) {
        const double discounted_count =
            node.context == 0 ? node.count : node.count * node.count / (node.count + discount_);
        return node.importance >= min_importance ? discounted_count / nodes_[node.context].total
                                                 : 0;
    };
    std::vector<double> backoff_masses(nodes_.size(), 1);
    for (std::size_t i = 1; i < nodes_.size(); ++i)
        backoff_masses[nodes_[i].context] -= get_discounted_probability(nodes_[i]);
    nodes_[0].probability = std::exp(-float{unseen_letter_cost});
    for (std::size_t i = 1; i < nodes_.size(); ++i) {
        Node& node = nodes_[i];
        node.backoff = static_cast<float>(std::max(backoff_masses[i], 0.003));
        node.probability =
            static_cast<float>(get_discounted_probability(node) +
                               nodes_[node.context].backoff * nodes_[node.suffix].probability);
    }
}

void LetterModel::append_importances(std::vector<float>& out) const {
    for (const Node& node : std::span(nodes_).subspan(1)) out.push_back(node.importance);
}

std::vector<LetterModel::Weight> LetterModel::prune_ngrams(float min_importance) {
    estimate_probabilities(min_importance);
    std::vector<Weight> weights;
    for (const Node& node : std::span(nodes_).subspan(1)) {
        if (node.importance < min_importance) continue;
        const double backed_off =
            double{nodes_[node.context].backoff} * nodes_[node.suffix].probability;
        weights.push_back(
            {node.key, static_cast<float>(std::log(node.probability / backed_off * node.backoff)),
             node.importance});
    }
    return weights;
}

}  // namespace fuzzytext::language
