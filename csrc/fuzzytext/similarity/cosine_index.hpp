#pragma once

#include <memory>

#include "fuzzytext/base/lazy.hpp"
#include "fuzzytext/similarity/prefix_search.hpp"
#include "fuzzytext/similarity/tile_search.hpp"

namespace fuzzytext {

/// The candidate generation algorithm. All strategies return the same matches; tests force each.
enum class Strategy { automatic, tiles, prefixes };

/// Exact cosine search. It borrows the choices, and any number of threads may search at once.
class CosineIndex {
  public:
    CosineIndex(const CsrView& choices, const Context& context);
    ~CosineIndex();

    [[nodiscard]] const CsrView& choices() const noexcept { return choices_; }

    /// Returns one row of matches per query. Queries need not be canonical in columns that no
    /// choice uses.
    [[nodiscard]] Csr<float> search(const CsrView& queries, const SearchOptions& options,
                                    Strategy strategy, const Context& context) const;

    /// Receives an unordered batch of one query's matches. Any worker may call it for any query.
    using Reducer = FunctionRef<void(std::size_t query, std::span<const Match>, const Worker&)>;

    /// Passes each pair of choices that reaches `threshold` to `reduce` exactly once, with either
    /// row as the query, in batches of a few hundred. If `exact_scores` is false, pairs that
    /// certainly reach it have estimated scores.
    void stream_pairs(float threshold, bool exact_scores, Strategy strategy, Reducer reduce,
                      const Context& context) const;

  private:
    struct Workspace;
    class Search;

    UnitRows choices_;
    Buffer<std::int64_t> column_counts_;
    /// True if most pairs share most of their terms, so that prefix filtering would prune nothing.
    bool are_rows_dense_;
    Lazy<TileSearch> tiles_;
    Lazy<PrefixSearch> prefixes_[21];  ///< indexed by threshold, in steps of 0.05
    /// The previous call's workspace, which saves a single query the allocation.
    mutable std::atomic<Workspace*> cached_workspace_{nullptr};
    /// Accumulated cost of prefix search in excess of tile search. The tiles are built once it
    /// exceeds the cost of building them.
    mutable std::atomic<double> excess_prefix_cost_{0};
};

}  // namespace fuzzytext
