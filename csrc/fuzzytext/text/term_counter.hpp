#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "fuzzytext/text/row_builder.hpp"
#include "fuzzytext/text/scanner.hpp"

namespace fuzzytext {

struct TermStatistics {
    Strings terms;  ///< in byte order
    Buffer<std::int64_t> n_documents;
    Buffer<std::int64_t> n_occurrences;  ///< empty unless `counts_occurrences` is set
};

/// Builds the vocabulary of a corpus and counts its terms in one pass. Each worker assigns ids in
/// its own vocabulary, and `compute_statistics` merges them. Concurrent calls are serialised.
class TermCounter {
  public:
    TermCounter(Analyzer analyzer, bool keeps_rows, bool counts_occurrences);
    ~TermCounter();

    void add_texts(Texts texts, const Context& context);

    /// Adds precomputed statistics. `terms` must be distinct.
    void add_statistics(StringsView terms, std::span<const std::int64_t> n_documents,
                        std::span<const std::int64_t> n_occurrences);

    [[nodiscard]] TermStatistics compute_statistics(const Context& context);

    /// Returns the rank by first occurrence of each term of the last `compute_statistics` result.
    /// Requires an analyzer with a `character_map`.
    [[nodiscard]] Buffer<std::int32_t> rank_by_first_occurrence();

    /// Moves out the counts of all added texts. `columns` gives the column of each term of the last
    /// `compute_statistics` result, or -1 to drop it. If `columns` is empty, term i gets column i.
    template <class Value>
    [[nodiscard]] Csr<Value> take_rows(std::span<const std::int32_t> columns,
                                       const Context& context);

  private:
    struct WorkerState;
    WorkerState& get_worker_state(unsigned worker);

    std::mutex mutex_;
    Analyzer analyzer_;
    bool keeps_rows_, counts_occurrences_;
    std::vector<std::unique_ptr<WorkerState>> worker_states_;
    RowBuilder rows_;
    std::vector<Buffer<std::int32_t>> ranks_;
    std::size_t n_terms_ = 0, n_texts_ = 0;
};

/// Counts terms in the columns of `vocabulary`, which may be null. Out-of-vocabulary terms are
/// hashed into `n_hashed` additional columns, or dropped if `n_hashed` is 0.
template <class Value>
[[nodiscard]] Csr<Value> count_terms(const Analyzer& analyzer, const Vocabulary* vocabulary,
                                     std::size_t n_hashed, Texts texts, const Context& context);

}  // namespace fuzzytext
