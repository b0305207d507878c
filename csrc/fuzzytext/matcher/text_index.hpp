#pragma once

#include <cstdlib>
#include <optional>

#include "fuzzytext/matcher/term_counts.hpp"

namespace fuzzytext {

/// An inverted index of distinct canonical texts, whose cost per query does not grow with their
/// number. It borrows its arguments.
///
/// A query reads the posting lists of its terms from the shortest up, within a budget. The list of
/// a frequent term holds only a sample of its texts, the same for every term, so that near-copies
/// find the same few members of their group. What is read and sampled depends on `counts` alone:
/// an index of some of the choices gives them the search scores that an index of all would.
class TextIndex {
  public:
    /// Indexes `rows` of `texts`, which are then identified by their index in `rows`. Without
    /// `counts`, it counts the terms of those rows in tables of `slot_count` slots.
    TextIndex(StringsView texts, std::span<const std::int64_t> rows, std::size_t slot_count,
              const std::optional<TermCounts>& counts, const Context& context);

    [[nodiscard]] const TermCounts& get_counts() const noexcept { return counts_; }
    [[nodiscard]] std::size_t size() const noexcept { return rows_.size(); }
    [[nodiscard]] std::string_view get_text(std::size_t i) const noexcept {
        return texts_[rows_[i]];
    }

    struct Candidate {
        std::uint32_t index;
        float search_score;
    };

    /// One worker's search state.
    class Searcher {
      public:
        explicit Searcher(const TextIndex& index);

        /// Returns the text that equals `query`, if there is one, until the next call.
        std::span<const Candidate> find_equal(std::string_view query);

        /// Returns up to `k` texts, best first, until the next call. Reads about `posting_count`
        /// postings, apart from samples.
        std::span<const Candidate> find_similar(std::string_view query, std::size_t k,
                                                std::size_t posting_count);

        /// Like `find_similar` for the indexed text `i`, among the texts of other `groups` that
        /// share enough of its terms to be duplicates. A `document_fraction` above 0 lowers that
        /// bound, and at 1 only the text's sketch is read.
        std::span<const Candidate> find_neighbors(std::size_t i, std::size_t k,
                                                  float document_fraction,
                                                  std::span<const std::uint32_t> groups);

      private:
        /// The squared weights of some terms, rounded, times 256, plus their number.
        using Overlap = std::uint32_t;

        struct Budget {
            std::size_t posting_count;
            std::uint32_t min_list_size;
            bool reads_every_sample;  ///< otherwise, samples are read only within the budget
        };

        Overlap read_postings(std::span<const std::uint32_t> slots, Budget budget);
        template <class HasOverlap, class IsEligible>
        std::span<const Candidate> select_best(std::size_t k, const HasOverlap& has_overlap,
                                               const IsEligible& is_eligible);

        const TextIndex& index_;
        SearchTermExtractor extractor_;
        std::vector<std::uint64_t> lists_;
        /// By text, and all 0 between queries. Its pages are mapped only when they are touched.
        std::unique_ptr<Overlap[], decltype(&std::free)> overlaps_;
        Buffer<std::uint32_t> touched_;
        Buffer<Overlap> touched_overlaps_;
        std::vector<Candidate> best_;
    };

  private:
    [[nodiscard]] std::span<const std::uint32_t> get_postings(std::uint32_t slot) const noexcept {
        return {postings_.data() + offsets_[slot], postings_.data() + offsets_[slot + 1]};
    }

    StringsView texts_;
    std::span<const std::int64_t> rows_;
    SearchTerms terms_;
    TermCounts counts_;
    Buffer<float> inverse_norms_;
    Buffer<std::uint32_t> offsets_, postings_;
};

}  // namespace fuzzytext
