#include "fuzzytext/similarity/collector.hpp"

#include <functional>

namespace fuzzytext {

ExactScorer::Query::Query(ExactScorer& scorer, const UnitRows& queries, std::size_t row) noexcept
    : scorer_(scorer), row_(queries.row(row)), inverse_norm_(queries.inverse_norms[row]) {
    for (std::size_t i = 0; i < row_.size; ++i) scorer_.query_[row_.columns[i]] = row_.values[i];
}

ExactScorer::Query::~Query() {
    for (std::size_t i = 0; i < row_.size; ++i) scorer_.query_[row_.columns[i]] = 0;
}

float ExactScorer::Query::score(std::uint32_t choice) const noexcept {
    const SparseRow row = scorer_.choices_.row(choice);
    const float* const query = scorer_.query_.data();
    double sum = 0;
    for (std::size_t i = 0; i < row.size; ++i) sum += double{query[row.columns[i]]} * row.values[i];
    const double cosine = sum * (inverse_norm_ * scorer_.choices_.inverse_norms[choice]);
    return std::clamp(static_cast<float>(cosine), -1.f, 1.f);
}

void Collector::start(std::size_t query, const SearchOptions& options, const Drain* drain) {
    options_ = options;
    drain_ = drain;
    query_ = query;
    first_choice_ = options.choices == SearchOptions::Choices::later ? query + 1 : 0;
    excluded_ = options.choices == SearchOptions::Choices::others ? query : ~std::size_t{0};
    prune_size_ = 256;
    min_score_ = options.threshold;
    top_lower_bounds_.clear();
    candidates_.clear();
}

void Collector::offer(std::uint32_t choice, float lower_bound, float upper_bound) {
    if (upper_bound < min_score_) return;
    const bool is_exact =
        lower_bound == upper_bound || (!options_.exact_scores && lower_bound > min_score_);
    candidates_.push_back({choice, upper_bound, is_exact});
    if (drain_) {
        if (candidates_.size() >= prune_size_) (*drain_)(query_, *this);
        return;
    }
    if (lower_bound > min_score_) {
        if (top_lower_bounds_.size() == options_.k) {
            std::ranges::pop_heap(top_lower_bounds_, std::greater());
            top_lower_bounds_.back() = lower_bound;
            std::ranges::push_heap(top_lower_bounds_, std::greater());
        } else {
            top_lower_bounds_.push_back(lower_bound);
            if (top_lower_bounds_.size() == options_.k)
                std::ranges::make_heap(top_lower_bounds_, std::greater());
        }
        if (top_lower_bounds_.size() == options_.k) min_score_ = top_lower_bounds_.front();
    }
    if (candidates_.size() >= prune_size_) prune_candidates();
}

void Collector::prune_candidates() {
    std::erase_if(candidates_,
                  [&](const Candidate& candidate) { return candidate.upper_bound < min_score_; });
    prune_size_ = 2 * candidates_.size() + 256;
}

void Collector::finish(const ExactScorer::Query& query, std::vector<Match>& matches) {
    constexpr std::size_t prefetch_distance = 4;
    if (!drain_) prune_candidates();
    const std::size_t first_match = matches.size();
    for (std::size_t i = 0; i < candidates_.size() + prefetch_distance; ++i) {
        if (i < candidates_.size() && !candidates_[i].is_exact)
            query.prefetch(candidates_[i].choice);
        if (i < prefetch_distance) continue;
        const Candidate& candidate = candidates_[i - prefetch_distance];
        const float score =
            candidate.is_exact ? candidate.upper_bound : query.score(candidate.choice);
        if (score >= min_score_ && (score > 0 || options_.threshold < 0)) {
            matches.push_back({candidate.choice, score});
        }
    }
    candidates_.clear();
    if (drain_) return;
    const auto is_better = [](Match a, Match b) {
        return a.score != b.score ? a.score > b.score : a.choice < b.choice;
    };
    if (matches.size() - first_match > options_.k) {
        std::nth_element(matches.begin() + first_match, matches.begin() + first_match + options_.k,
                         matches.end(), is_better);
        matches.resize(first_match + options_.k);
    }
    const std::span query_matches(matches.begin() + first_match, matches.end());
    options_.by_choice ? std::ranges::sort(query_matches, {}, &Match::choice)
                       : std::ranges::sort(query_matches, is_better);
}

}  // namespace fuzzytext
