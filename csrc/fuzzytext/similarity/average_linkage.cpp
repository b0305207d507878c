#include "fuzzytext/similarity/average_linkage.hpp"

#include <queue>
#include <unordered_map>
#include <utility>

#include "fuzzytext/similarity/disjoint_sets.hpp"

namespace fuzzytext {
namespace {

/// The listed pairs between two groups. Sums are in fixed point, so their order does not matter.
struct PairTotals {
    static constexpr double scale = 1 << 24;

    std::int64_t score_sum = 0, count = 0;
    /// The position of the earliest pair, which breaks ties.
    std::int64_t first_position = INT64_MAX;

    void add(const PairTotals& other) noexcept {
        score_sum += other.score_sum;
        count += other.count;
        first_position = std::min(first_position, other.first_position);
    }
};

std::int64_t to_fixed_point(float score) noexcept {
    return static_cast<std::int64_t>(std::clamp(score, -1024.f, 1024.f) * PairTotals::scale);
}

class Agglomerator {
  public:
    Agglomerator(DisjointSets& groups, float threshold, std::optional<float> unlisted_score)
        : groups_(groups), threshold_(to_fixed_point(threshold)), unlisted_score_(unlisted_score) {}

    void add_pair(std::uint32_t a, std::uint32_t b, float score, std::int64_t position) {
        update_totals(a, b, {to_fixed_point(score), 1, position});
    }

    void merge_groups(const Checkpoints& checkpoints) {
        while (!queue_.empty()) {
            const Candidate candidate = queue_.top();
            queue_.pop();
            checkpoints.advance(64);
            std::uint32_t a = groups_.find(candidate.a), b = groups_.find(candidate.b);
            if (a == b) continue;
            // An entry may be stale, but never too low: a mean rises only in `update_totals`.
            if (const PairTotals& totals = neighbors_[a][b];
                compute_mean(a, b, totals) < candidate.mean) {
                enqueue(a, b, totals);
                continue;
            }
            if (neighbors_[a].size() > neighbors_[b].size()) std::swap(a, b);
            groups_.merge(a, b);
            const auto absorbed = neighbors_.extract(a);
            for (const auto& [other, totals] : absorbed.mapped()) {
                neighbors_[other].erase(a);
                if (other != b) update_totals(b, other, totals);
            }
        }
        neighbors_ = {};
    }

  private:
    struct Candidate {
        double mean;
        std::int64_t position;
        std::uint32_t a, b;

        bool operator<(const Candidate& other) const noexcept {
            return mean < other.mean || (mean == other.mean && position > other.position);
        }
    };

    [[nodiscard]] double compute_mean(std::uint32_t a, std::uint32_t b,
                                      const PairTotals& totals) const {
        const auto sum = static_cast<double>(totals.score_sum),
                   count = static_cast<double>(totals.count);
        if (!unlisted_score_) return sum / count;
        const auto pair_count = static_cast<double>(groups_.size(a) * groups_.size(b));
        return (sum +
                (pair_count - count) * static_cast<double>(to_fixed_point(*unlisted_score_))) /
               pair_count;
    }

    void update_totals(std::uint32_t a, std::uint32_t b, const PairTotals& increment) {
        PairTotals& totals = neighbors_[a][b];
        totals.add(increment);
        neighbors_[b][a] = totals;
        enqueue(a, b, totals);
    }

    void enqueue(std::uint32_t a, std::uint32_t b, const PairTotals& totals) {
        const double mean = compute_mean(a, b, totals);
        if (mean >= static_cast<double>(threshold_))
            queue_.push({mean, totals.first_position, a, b});
    }

    DisjointSets& groups_;
    std::int64_t threshold_;
    std::optional<float> unlisted_score_;
    std::unordered_map<std::uint32_t, std::unordered_map<std::uint32_t, PairTotals>> neighbors_;
    std::priority_queue<Candidate> queue_;
};

}  // namespace

Buffer<std::int64_t> link_groups_by_average(const CsrView& pairs, float threshold,
                                            std::optional<float> unlisted_score,
                                            const Context& context) {
    const auto item_count = static_cast<std::uint32_t>(pairs.n_rows());
    const auto for_each_pair = [&](std::uint32_t a, const auto& visit) {
        for (std::int64_t position = pairs.offsets[a]; position < pairs.offsets[a + 1];
             ++position) {
            const auto b = static_cast<std::uint32_t>(pairs.columns[position]);
            if (b != a) visit(b, pairs.values[position], position);
        }
    };

    // Groups never span two connected components of the pairs that reach the threshold.
    DisjointSets connected(item_count);
    for (std::uint32_t a = 0; a < item_count; ++a) {
        for_each_pair(a, [&](std::uint32_t b, float score, std::int64_t) {
            if (score >= threshold) connected.join_items(a, b);
        });
    }
    const Buffer<std::int64_t> components = connected.find_first_members();
    Buffer<std::uint32_t> next_members(item_count, item_count);
    for (std::uint32_t a = item_count; a-- > 0;) {
        if (components[a] != a) next_members[a] = std::exchange(next_members[components[a]], a);
    }

    // Workers touch disjoint items of `groups`.
    DisjointSets groups(item_count);
    parallel_ranges(
        context, item_count, 1024, [&](std::size_t begin, std::size_t end, const Worker& worker) {
            const Context worker_context = worker.make_nested_context(1);
            const Checkpoints checkpoints(worker_context);
            Agglomerator agglomerator(groups, threshold, unlisted_score);
            for (auto first = static_cast<std::uint32_t>(begin); first < end; ++first) {
                if (components[first] != first || next_members[first] == item_count) continue;
                const auto for_each_inner_pair = [&](const auto& visit) {
                    for (std::uint32_t a = first; a != item_count; a = next_members[a]) {
                        for_each_pair(a, [&](std::uint32_t b, float score, std::int64_t position) {
                            if (components[b] == first) visit(a, b, score, position);
                        });
                        checkpoints.advance(64 * pairs.row(a).size);
                    }
                };
                std::uint64_t member_count = 0, pair_count = 0, low_pair_count = 0;
                for (std::uint32_t a = first; a != item_count; a = next_members[a]) ++member_count;
                for_each_inner_pair([&](std::uint32_t, std::uint32_t, float score, std::int64_t) {
                    ++pair_count;
                    low_pair_count += score < threshold;
                });
                if (low_pair_count == 0 &&
                    (!unlisted_score || 2 * pair_count == member_count * (member_count - 1))) {
                    for (std::uint32_t a = next_members[first]; a != item_count;
                         a = next_members[a])
                        groups.merge(a, first);
                    continue;
                }
                for_each_inner_pair([&](auto... pair) { agglomerator.add_pair(pair...); });
                agglomerator.merge_groups(checkpoints);
            }
        });
    return groups.find_first_members();
}

}  // namespace fuzzytext
