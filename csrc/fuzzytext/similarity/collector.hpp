#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "fuzzytext/similarity/unit_rows.hpp"

namespace fuzzytext {

struct Match {
    std::uint32_t choice;
    float score;
};

/// Selects the matches that a search returns.
struct SearchOptions {
    enum class Choices { all, others, later };  ///< relative to the query's row index

    std::size_t k;    ///< maximum number of matches per query
    float threshold;  ///< inclusive; unless it is negative, a score must also be above 0
    Choices choices;
    bool by_choice;  ///< sort a query's matches by choice index instead of by score
    /// If false, a match whose lower bound exceeds a positive `threshold` is reported with an
    /// estimated score. Applies only to `CosineIndex::stream_pairs`.
    bool exact_scores = true;
};

/// Defines the score of a pair: the cosine in double precision, summed in column order and rounded
/// once. It does not depend on the search strategy or on which row is the query, and is exactly 1
/// for equal rows.
class ExactScorer {
  public:
    explicit ExactScorer(const UnitRows& choices)
        : choices_(choices), query_(choices.n_columns, 0) {}

    /// Scatters a query into the scorer's dense buffer for the lifetime of this object.
    class Query {
      public:
        Query(ExactScorer& scorer, const UnitRows& queries, std::size_t row) noexcept;
        Query(const Query&) = delete;
        ~Query();

        [[nodiscard]] float score(std::uint32_t choice) const noexcept;
        void prefetch_bounds(std::uint32_t choice) const noexcept {
            fuzzytext::prefetch(&scorer_.choices_.offsets[choice]);
            fuzzytext::prefetch(&scorer_.choices_.inverse_norms[choice]);
        }
        void prefetch(std::uint32_t choice) const noexcept {
            scorer_.choices_.prefetch_row(choice);
        }

      private:
        ExactScorer& scorer_;
        SparseRow row_;
        double inverse_norm_;
    };

  private:
    const UnitRows& choices_;
    Buffer<float> query_;
};

/// Reduces one query's score estimates to its exact matches. A search must call `offer`, with
/// bounds on the score, for every choice that could reach `min_score()`.
class Collector {
  public:
    /// Consumes the buffered candidates by calling `finish`.
    using Drain = std::function<void(std::size_t query, Collector&)>;

    /// Resets the collector for `query`. With a `drain`, at most 256 candidates are buffered and
    /// `options.k` is ignored.
    void start(std::size_t query, const SearchOptions& options, const Drain* drain = nullptr);

    /// The lowest score that can still be a match. It increases as choices are offered.
    [[nodiscard]] float min_score() const noexcept { return min_score_; }

    [[nodiscard]] bool is_eligible(std::uint32_t choice) const noexcept {
        return choice >= first_choice_ && choice != excluded_;
    }

    /// Adds a candidate; call it at most once per eligible choice. Equal bounds are the exact
    /// score.
    void offer(std::uint32_t choice, float lower_bound, float upper_bound);

    /// Appends the matches, unordered if there is a drain. Ties go to the lowest choice index.
    void finish(const ExactScorer::Query& query, std::vector<Match>& matches);

  private:
    struct Candidate {
        std::uint32_t choice;
        float upper_bound;
        bool is_exact;
    };

    void prune_candidates();

    SearchOptions options_{};
    const Drain* drain_ = nullptr;
    std::size_t query_ = 0, first_choice_ = 0, excluded_ = 0, prune_size_ = 0;
    float min_score_ = 0;
    std::vector<float> top_lower_bounds_;  ///< a min-heap once it holds k values
    std::vector<Candidate> candidates_;
};

}  // namespace fuzzytext
