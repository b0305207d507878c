#pragma once

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/linkage/record_terms.hpp"

namespace fuzzytext {

/// A query gets up to `max_count` candidates with a search score of `min_score` or more. Past the
/// first `min_count`, it gets only those with `min_fraction` of the best score or more.
struct CandidateLimits {
    std::size_t min_count, max_count;
    float min_fraction, min_score;
    /// Whether only the choices with a lower row than the query's are eligible.
    bool earlier_only;
};

/// Finds the choices that may match a record, at a cost that does not grow with their number.
///
/// A choice's search score is the sum of its segments' cosines with the query's, each times its
/// segment weight. A query reads the posting lists of its terms from the most selective to the
/// least, and stops after `posting_budget` postings, so in a large table the score is partial.
/// There a record may have only frequent words, as in "john smith, leeds", so pairs of frequent
/// words are indexed as terms too.
class CandidateIndex {
  public:
    /// `segment_weights` has a weight for each segment, 0 for one that is not searched.
    CandidateIndex(const RecordTerms& choices, std::span<const float> segment_weights,
                   std::size_t posting_budget, const Context& context);

    [[nodiscard]] std::size_t size() const noexcept { return choice_count_; }
    [[nodiscard]] std::size_t segment_count() const noexcept { return segment_weights_.size(); }

    /// Returns the candidates of each of `query_rows`, with their search scores, best first.
    /// If `groups` is not empty, the queries are the choices, and a query skips its own group.
    [[nodiscard]] Csr<float> search(const RecordTerms& queries,
                                    std::span<const std::int64_t> query_rows,
                                    CandidateLimits limits, std::span<const std::int64_t> groups,
                                    const Context& context) const;

  private:
    struct Posting {
        std::uint32_t row;
        float impact;
    };
    class Searcher;

    /// Calls `visit(slot, impact, segment_weight)` for each searched term and word pair of
    /// `record`.
    template <class Visit>
    void for_each_term(RecordView record, const Visit& visit) const;
    template <class Visit>
    void for_each_word_pair(RecordView record, const Visit& visit) const;

    [[nodiscard]] std::size_t get_slot(std::uint32_t key) const noexcept {
        return key & slot_mask_;
    }

    std::size_t choice_count_, posting_budget_, slot_mask_;
    std::vector<float> segment_weights_;
    /// By slot: whether many choices have this word.
    std::vector<bool> is_frequent_;
    /// A list holds the first `posting_budget_` choices that have a term in its slot.
    Buffer<std::uint32_t> offsets_;
    Buffer<Posting> postings_;
};

}  // namespace fuzzytext
