#include "fuzzytext/linkage/candidate_index.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace fuzzytext {
namespace {

/// A word is frequent if its posting list would use more than this fraction of the budget.
constexpr std::size_t frequent_word_divisor = 16;

/// Terms that share a slot share a posting list, which a small table can afford to make rare.
constexpr std::size_t min_slot_count = 1 << 16;

/// Word pairs are formed among this many of a record's frequent words: the rarest ones.
constexpr std::size_t paired_word_count = 4;

/// What a shared pair adds to the search score, whose maximum is otherwise the sum of the weights.
constexpr float word_pair_impact = 0.2f;

}  // namespace

template <class Visit>
void CandidateIndex::for_each_term(RecordView record, const Visit& visit) const {
    record.for_each_segment([&](std::size_t segment, std::span<const std::uint32_t> terms) {
        if (segment_weights_[segment] == 0 || terms.empty()) return;
        std::uint32_t total_weight = 0;
        for (const std::uint32_t term : terms) total_weight += term & max_term_weight;
        const float scale = 1 / static_cast<float>(total_weight);
        for (const std::uint32_t term : terms)
            visit(get_slot(term >> term_weight_bits),
                  std::sqrt(static_cast<float>(term & max_term_weight) * scale),
                  segment_weights_[segment]);
    });
}

template <class Visit>
void CandidateIndex::for_each_word_pair(RecordView record, const Visit& visit) const {
    // The last field's words are those of the whole record. Rotation puts the weight first.
    const auto sizes = record.segment_sizes.last(view_count);
    const auto words = record.terms.last(sizes[word_view] + sizes[code_view] + sizes[number_view])
                           .first(sizes[word_view]);
    std::array<std::uint32_t, paired_word_count> rarest{};
    for (const std::uint32_t word : words) {
        if (!is_frequent_[get_slot(word >> term_weight_bits)]) continue;
        std::uint32_t rotated = std::rotr(word, term_weight_bits);
        for (std::uint32_t& kept : rarest) {
            if (rotated > kept) std::swap(rotated, kept);
        }
    }
    for (std::size_t j = 1; j < rarest.size() && rarest[j] != 0; ++j) {
        for (std::size_t i = 0; i < j; ++i) {
            const std::uint64_t hash = mix_hash(std::uint64_t{rarest[i]} << 32 | rarest[j]);
            visit(get_slot(hash >> (64 - term_key_bits)), word_pair_impact, word_pair_impact);
        }
    }
}

CandidateIndex::CandidateIndex(const RecordTerms& choices, std::span<const float> segment_weights,
                               std::size_t posting_budget, const Context& context)
    : choice_count_(choices.size()),
      posting_budget_(posting_budget),
      segment_weights_(segment_weights.begin(), segment_weights.end()) {
    std::size_t term_count = 1;
    for (std::size_t row = 0; row < choice_count_; ++row) term_count += choices[row].terms.size();
    slot_mask_ = std::min(std::bit_ceil(std::max(2 * term_count, min_slot_count)),
                          std::size_t{1} << term_key_bits) -
                 1;

    const Checkpoints checkpoints(context);
    const auto for_each_choice = [&](const auto& visit) {
        for (std::size_t row = 0; row < choice_count_; ++row) {
            visit(row, choices[row]);
            checkpoints.advance(8 * choices[row].terms.size());
        }
    };
    Buffer<std::uint32_t> counts(slot_mask_ + 1, 0);
    const auto count_term = [&](std::size_t slot, float, float) { ++counts[slot]; };
    for_each_choice([&](std::size_t, RecordView record) { for_each_term(record, count_term); });
    is_frequent_.resize(counts.size());
    for (std::size_t slot = 0; slot < counts.size(); ++slot) {
        if (counts[slot] > posting_budget_ / frequent_word_divisor) is_frequent_[slot] = true;
    }
    for_each_choice(
        [&](std::size_t, RecordView record) { for_each_word_pair(record, count_term); });

    // From here on, `counts` holds the next free position of each list.
    offsets_.resize(counts.size() + 1);
    std::size_t posting_count = 0;
    for (std::size_t slot = 0; slot < counts.size(); ++slot) {
        offsets_[slot] = static_cast<std::uint32_t>(posting_count);
        posting_count +=
            std::min<std::size_t>(std::exchange(counts[slot], offsets_[slot]), posting_budget_);
    }
    if (posting_count > 0xFFFFFFFF)
        throw std::length_error(
            "the choices have over 2**32 indexed terms; use fewer records or fields");
    offsets_.back() = static_cast<std::uint32_t>(posting_count);
    postings_.resize(posting_count);
    for_each_choice([&](std::size_t row, RecordView record) {
        const auto add_posting = [&](std::size_t slot, float impact, float) {
            if (counts[slot] != offsets_[slot + 1])
                postings_[counts[slot]++] = {static_cast<std::uint32_t>(row), impact};
        };
        for_each_term(record, add_posting);
        for_each_word_pair(record, add_posting);
    });
}

/// One worker's state for `search`.
class CandidateIndex::Searcher {
  public:
    explicit Searcher(const CandidateIndex& index)
        : index_(index), scores_(static_cast<float*>(std::calloc(index.size() + 1, 4)), std::free) {
        if (!scores_) throw std::bad_alloc();
    }

    /// Returns the `k` best choices below `end_row` that `is_eligible`, best first, with the score
    /// as the impact.
    template <class IsEligible>
    std::span<const Posting> find_candidates(RecordView query, std::size_t k, float min_score,
                                             std::size_t end_row, const IsEligible& is_eligible) {
        select_lists(query);
        accumulate_scores(end_row);
        best_.clear();
        const auto is_better = [](Posting a, Posting b) {
            return a.impact > b.impact || (a.impact == b.impact && a.row < b.row);
        };
        for (const std::uint32_t row : touched_rows_) {
            const Posting candidate{row, std::exchange(scores_[row], 0.f)};
            if (candidate.impact < min_score ||
                (best_.size() == k && !is_better(candidate, best_.back())) || !is_eligible(row))
                continue;
            if (best_.size() == k) best_.pop_back();
            best_.insert(std::ranges::upper_bound(best_, candidate, is_better), candidate);
        }
        return best_;
    }

  private:
    struct List {
        std::uint32_t begin, size;
        float weight, cost;
    };

    /// Keeps the lists with the lowest cost per unit of weight that fit the budget.
    void select_lists(RecordView query) {
        lists_.clear();
        const auto add_list = [&](std::size_t slot, float impact, float segment_weight) {
            const std::uint32_t begin = index_.offsets_[slot],
                                size = index_.offsets_[slot + 1] - begin;
            const float weight = impact * segment_weight;
            if (size != 0)
                lists_.push_back(
                    {begin, size, weight, static_cast<float>(size) / (weight * impact)});
        };
        index_.for_each_term(query, add_list);
        index_.for_each_word_pair(query, add_list);

        // A full list may be truncated, so it is read only if the others leave few candidates.
        const std::size_t budget = index_.posting_budget_;
        const auto full = std::partition(lists_.begin(), lists_.end(),
                                         [&](const List& list) { return list.size < budget; });
        const auto is_cheaper = [](const List& a, const List& b) {
            return a.cost < b.cost || (a.cost == b.cost && a.begin < b.begin);
        };
        std::sort(lists_.begin(), full, is_cheaper);
        std::size_t kept_count = 0;
        posting_count_ = 0;
        const auto keep_list = [&](List list) {
            prefetch(&index_.postings_[list.begin]);
            posting_count_ += list.size;
            lists_[kept_count++] = list;
        };
        for (auto list = lists_.begin(); list != full; ++list) {
            if (posting_count_ + list->size <= budget) keep_list(*list);
        }
        if (posting_count_ < budget / 8 && full != lists_.end())
            keep_list(*std::min_element(full, lists_.end(), is_cheaper));
        lists_.resize(kept_count);
    }

    void accumulate_scores(std::size_t end_row) {
        touched_rows_.resize(posting_count_);
        std::size_t touched_count = 0;
        for (const List& list : lists_) {
            for (const Posting posting :
                 std::span(index_.postings_).subspan(list.begin, list.size)) {
                if (posting.row >= end_row) break;
                float& score = scores_[posting.row];
                touched_rows_[touched_count] = posting.row;
                touched_count += score == 0;
                score += list.weight * posting.impact;
            }
        }
        touched_rows_.resize(touched_count);
    }

    const CandidateIndex& index_;
    /// All 0 between queries. Its pages are mapped only when they are touched.
    std::unique_ptr<float[], decltype(&std::free)> scores_;
    std::vector<List> lists_;
    std::size_t posting_count_ = 0;
    Buffer<std::uint32_t> touched_rows_;
    std::vector<Posting> best_;
};

Csr<float> CandidateIndex::search(const RecordTerms& queries,
                                  std::span<const std::int64_t> query_rows, CandidateLimits limits,
                                  std::span<const std::int64_t> groups,
                                  const Context& context) const {
    const std::size_t k = std::max<std::size_t>(1, std::min(limits.max_count, choice_count_));
    Csr<float> result{Buffer<std::int64_t>(query_rows.size() + 1, 0),
                      Buffer<std::int32_t>(query_rows.size() * k),
                      Buffer<float>(query_rows.size() * k)};
    PerWorker<Searcher> searchers(context);
    parallel_ranges(
        context, query_rows.size(), 128,
        [&](std::size_t begin, std::size_t end, const Worker& worker) {
            Searcher& searcher = searchers.get(worker, *this);
            for (std::size_t i = begin; i < end; ++i) {
                const std::size_t query = query_rows[i];
                auto best = searcher.find_candidates(
                    queries[query], k, limits.min_score,
                    limits.earlier_only ? query : choice_count_, [&](std::size_t row) {
                        return groups.empty() || groups[row] != groups[query];
                    });
                while (best.size() > limits.min_count &&
                       best.back().impact < limits.min_fraction * best[0].impact)
                    best = best.first(best.size() - 1);
                for (std::size_t j = 0; j < best.size(); ++j) {
                    result.columns[i * k + j] = static_cast<std::int32_t>(best[j].row);
                    result.values[i * k + j] = best[j].impact;
                }
                result.offsets[i + 1] = static_cast<std::int64_t>(best.size());
            }
        },
        Progress::shown);

    std::size_t size = 0;
    for (std::size_t i = 0; i < query_rows.size(); ++i) {
        for (std::int64_t j = 0; j < result.offsets[i + 1]; ++j, ++size) {
            result.columns[size] = result.columns[i * k + j];
            result.values[size] = result.values[i * k + j];
        }
        result.offsets[i + 1] = static_cast<std::int64_t>(size);
    }
    result.columns.resize(size);
    result.values.resize(size);
    return result;
}

}  // namespace fuzzytext
