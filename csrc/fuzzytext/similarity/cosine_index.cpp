#include "fuzzytext/similarity/cosine_index.hpp"

#include <numeric>
#include <stdexcept>

#include "fuzzytext/similarity/row_order.hpp"

namespace fuzzytext {
namespace {

// Approximate costs in nanoseconds. They select a strategy and never affect a result.
constexpr double tile_choice_cost = 0.1, tile_posting_cost = 0.1, tile_building_cost = 20;

/// Signatures prune most postings of short rows; longer rows need more exact scores per posting.
double estimate_posting_cost(double mean_row_size) {
    return 1 + mean_row_size * mean_row_size / (mean_row_size + 1000);
}

/// Below this threshold, the prefix covers most of each row.
constexpr float min_prefix_threshold = 0.5f;

}  // namespace

struct alignas(64) CosineIndex::Workspace {
    explicit Workspace(const UnitRows& choices) : scorer(choices) {}

    ExactScorer scorer;
    std::vector<Collector> collectors{1};
    TileSearch::Scratch tiles;
    PrefixSearch::Scratch prefixes;
    std::vector<Match> matches;
    // For `stream_pairs`. A collector can be drained while `scorer` holds another query.
    Collector::Drain drain;
    std::unique_ptr<ExactScorer> drain_scorer;
};

/// The state of one search call, which assigns each query to its cheaper strategy.
class CosineIndex::Search {
  public:
    Search(const CosineIndex& index, const CsrView& queries, const SearchOptions& options,
           const Context& context, const Reducer* reduce = nullptr)
        : index_(index),
          queries_(queries, context),
          options_(options),
          context_(context),
          reduce_(reduce),
          workspaces_(context.thread_count),
          match_counts_(queries.n_rows() + 1, 0) {
        workspaces_[0].reset(index.cached_workspace_.exchange(nullptr));
    }

    void run(Strategy strategy) {
        std::vector<std::size_t> rows;
        for (std::size_t i = 0; i < queries_.n_rows(); ++i) {
            if (queries_.inverse_norms[i] != 0 || options_.threshold < 0) rows.push_back(i);
        }
        if (options_.threshold >= 0 && strategy == Strategy::prefixes) {
            rows = search_prefixes(rows, false);
        } else if (options_.threshold >= 0 && strategy == Strategy::automatic &&
                   should_search_prefixes(rows)) {
            rows = search_prefixes(rows, true);
            const bool should_use_tiles =
                index_.tiles_.is_built() ||
                index_.excess_prefix_cost_ > tile_building_cost * index_.choices_.values.size();
            if (!should_use_tiles) rows = search_prefixes(rows, false);
        } else if (reduce_) {
            rows = enable_tile_order();
        }
        if (!rows.empty()) search_tiles(rows);
        delete index_.cached_workspace_.exchange(workspaces_[0].release());
    }

    Csr<float> gather_matches() {
        Csr<float> result{std::move(match_counts_), {}, {}};
        std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
        result.columns.resize(result.offsets.back());
        result.values.resize(result.offsets.back());
        parallel_ranges(
            context_, batches_.size(), 16, [&](std::size_t begin, std::size_t end, const Worker&) {
                for (std::size_t i = begin; i < end; ++i) {
                    const MatchBatch batch = std::move(batches_[i]);
                    const Match* match = batch.matches.data();
                    for (const std::size_t row : batch.rows) {
                        for (std::int64_t entry = result.offsets[row];
                             entry < result.offsets[row + 1]; ++entry, ++match) {
                            result.columns[entry] = static_cast<std::int32_t>(match->choice);
                            result.values[entry] = match->score;
                        }
                    }
                }
            });
        return result;
    }

  private:
    /// The concatenated matches of the queries in `rows`.
    struct MatchBatch {
        std::vector<std::size_t> rows;
        std::vector<Match> matches;
    };

    /// Returns the sum, over the query's columns, of the number of choices that use the column.
    [[nodiscard]] double count_overlaps(std::size_t row) const {
        const SparseRow query = queries_.row(row);
        std::int64_t sum = 0;
        for (std::size_t i = 0; i < query.size; ++i) sum += index_.column_counts_[query.columns[i]];
        return static_cast<double>(sum);
    }

    [[nodiscard]] double estimate_tile_cost(std::size_t row) const {
        return tile_choice_cost * index_.choices_.n_rows() +
               tile_posting_cost * count_overlaps(row);
    }

    [[nodiscard]] bool should_search_prefixes(std::span<const std::size_t> rows) const {
        if (index_.are_rows_dense_) return false;
        if (options_.threshold >= min_prefix_threshold) return true;
        // With a low threshold, every overlap needs an exact score.
        double savings = 0;
        for (std::size_t i = 0; i < rows.size(); i += 1 + rows.size() / 256)
            savings += estimate_tile_cost(rows[i]) - 50 * count_overlaps(rows[i]);
        return savings > 0;
    }

    /// Calls `body(rows, workspace, batch, worker)` for groups of `group_size` rows.
    template <class Body>
    void for_each_group(std::span<const std::size_t> rows, std::size_t group_size,
                        const Body& body) {
        const std::size_t first_batch = batches_.size();
        batches_.resize(first_batch + ceil_div(rows.size(), group_size));
        const auto search_group = [&](std::size_t begin, std::size_t end, const Worker& worker) {
            auto& workspace = workspaces_[worker.index()];
            if (!workspace) workspace = std::make_unique<Workspace>(index_.choices_);
            MatchBatch& batch = batches_[first_batch + begin / group_size];
            workspace->matches.clear();
            if (reduce_) connect_drain(*workspace, worker);
            body(rows.subspan(begin, end - begin), *workspace, batch, worker);
            batch.matches = workspace->matches;
        };
        parallel_ranges(context_, rows.size(), group_size, search_group, Progress::shown);
    }

    void connect_drain(Workspace& workspace, const Worker& worker) {
        if (!workspace.drain_scorer)
            workspace.drain_scorer = std::make_unique<ExactScorer>(index_.choices_);
        workspace.drain = [this, &workspace, &worker](std::size_t row, Collector& collector) {
            worker.checkpoint();
            collector.finish({*workspace.drain_scorer, queries_, row}, workspace.matches);
            if (!workspace.matches.empty()) (*reduce_)(row, workspace.matches, worker);
            workspace.matches.clear();
        };
    }

    void start_query(std::size_t row, Collector& collector, Workspace& workspace) const {
        collector.start(row, options_, reduce_ ? &workspace.drain : nullptr);
    }

    void finish_query(std::size_t row, Collector& collector, const ExactScorer::Query& scorer,
                      Workspace& workspace, MatchBatch& batch) {
        if (reduce_) return workspace.drain(row, collector);
        const std::size_t previous_size = workspace.matches.size();
        collector.finish(scorer, workspace.matches);
        match_counts_[row + 1] =
            static_cast<std::int64_t>(workspace.matches.size() - previous_size);
        batch.rows.push_back(row);
    }

    /// If `allow_deferral` is set, skips and returns the rows for which tile search is cheaper.
    std::vector<std::size_t> search_prefixes(std::span<const std::size_t> rows,
                                             bool allow_deferral) {
        if (rows.empty()) return {};
        const auto level = static_cast<std::size_t>(20 * options_.threshold + 1e-4f);
        const UnitRows& choices = index_.choices_;
        const PrefixSearch& prefixes = index_.prefixes_[level].get(choices, index_.column_counts_,
                                                                   level / 20.f - 1e-5f, context_);
        const double posting_cost =
            estimate_posting_cost(choices.values.size() / (choices.n_rows() + 1.0));
        std::vector<char> is_deferred(queries_.n_rows());
        for_each_group(
            rows, 128,
            [&](std::span<const std::size_t> group, Workspace& workspace, MatchBatch& batch,
                const Worker& worker) {
                for (const std::size_t row : group) {
                    worker.checkpoint();
                    const double cost =
                        posting_cost * prefixes.prepare_query(queries_, row, options_.threshold,
                                                              workspace.prefixes, context_.isa);
                    if (const double excess = allow_deferral ? cost - estimate_tile_cost(row) : 0;
                        excess > 0) {
                        for (double previous_cost = index_.excess_prefix_cost_;
                             !index_.excess_prefix_cost_.compare_exchange_weak(
                                 previous_cost, previous_cost + excess);) {
                        }
                        is_deferred[row] = true;
                        continue;
                    }
                    const ExactScorer::Query scorer(workspace.scorer, queries_, row);
                    start_query(row, workspace.collectors[0], workspace);
                    prefixes.search(scorer, workspace.collectors[0], workspace.prefixes,
                                    context_.isa);
                    finish_query(row, workspace.collectors[0], scorer, workspace, batch);
                }
            });
        std::vector<std::size_t> deferred_rows;
        std::ranges::copy_if(rows, std::back_inserter(deferred_rows),
                             [&](std::size_t row) { return is_deferred[row]; });
        return deferred_rows;
    }

    /// Redefines "later" as later in tile order, so that each query skips the strips before its
    /// own. Valid only if tile search handles every row of `stream_pairs`. Returns the rows to
    /// search, in tile order.
    std::vector<std::size_t> enable_tile_order() {
        const auto order =
            index_.tiles_.get(index_.choices_, index_.column_counts_, context_).order();
        options_.choices = SearchOptions::Choices::all;
        first_positions_.resize(order.size());
        std::vector<std::size_t> rows;
        for (std::uint32_t position = 0; position < order.size(); ++position) {
            first_positions_[order[position]] = position + 1;
            if (queries_.inverse_norms[order[position]] != 0) rows.push_back(order[position]);
        }
        return rows;
    }

    [[nodiscard]] std::size_t get_first_position(std::size_t row, const TileSearch& tiles) const {
        if (!first_positions_.empty()) return first_positions_[row];
        return options_.choices == SearchOptions::Choices::later
                   ? tiles.find_first_position_after(row)
                   : 0;
    }

    /// Improves cache locality: similar queries read the same posting lists.
    void sort_by_similarity(std::vector<std::size_t>& rows, const TileSearch& tiles) const {
        std::vector<char> is_selected(queries_.n_rows());
        for (const std::size_t row : rows) is_selected[row] = true;
        const RowOrder sorted(queries_, index_.column_counts_, tiles.slots(), context_);
        std::ranges::copy_if(sorted.order, rows.begin(),
                             [&](std::size_t row) { return is_selected[row]; });
    }

    void search_tiles(std::vector<std::size_t>& rows) {
        const TileSearch& tiles =
            index_.tiles_.get(index_.choices_, index_.column_counts_, context_);
        if (first_positions_.empty() && rows.size() > TileSearch::block_size)
            sort_by_similarity(rows, tiles);
        const std::size_t n_blocks =
            context_.thread_count *
            ceil_div(rows.size(), context_.thread_count * TileSearch::block_size);
        const std::size_t group_size = std::max<std::size_t>(8, ceil_div(rows.size(), n_blocks));
        for_each_group(rows, group_size,
                       [&](std::span<const std::size_t> group, Workspace& workspace,
                           MatchBatch& batch, const Worker& worker) {
                           TileSearch::Query block[TileSearch::block_size];
                           if (workspace.collectors.size() < group.size())
                               workspace.collectors.resize(group.size());
                           for (std::size_t q = 0; q < group.size(); ++q) {
                               start_query(group[q], workspace.collectors[q], workspace);
                               block[q] = {group[q], &workspace.collectors[q],
                                           get_first_position(group[q], tiles)};
                           }
                           tiles.search(queries_, {block, group.size()}, workspace.tiles,
                                        context_.isa, worker);
                           for (std::size_t q = 0; q < group.size(); ++q) {
                               worker.checkpoint();
                               finish_query(group[q], workspace.collectors[q],
                                            {workspace.scorer, queries_, group[q]}, workspace,
                                            batch);
                           }
                       });
    }

    const CosineIndex& index_;
    const UnitRows queries_;
    SearchOptions options_;
    const Context& context_;
    const Reducer* reduce_;
    std::vector<std::unique_ptr<Workspace>> workspaces_;
    std::vector<MatchBatch> batches_;
    Buffer<std::int64_t> match_counts_;
    Buffer<std::uint32_t> first_positions_;  ///< by row; empty unless pairs are in tile order
};

CosineIndex::CosineIndex(const CsrView& choices, const Context& context)
    : choices_(choices, context),
      column_counts_(count_column_entries(choices)),
      are_rows_dense_(4 * choices.values.size() >
                      choices.n_rows() *
                          std::ranges::count_if(column_counts_,
                                                [](std::int64_t count) { return count != 0; })) {}

CosineIndex::~CosineIndex() { delete cached_workspace_; }

Csr<float> CosineIndex::search(const CsrView& queries, const SearchOptions& options,
                               Strategy strategy, const Context& context) const {
    check_query_columns(queries, choices_.n_columns);
    if (options.k == 0 || !(options.threshold <= 1)) {
        throw std::invalid_argument(
            "k must be positive and threshold at most 1; got k=" + std::to_string(options.k) +
            ", threshold=" + std::to_string(options.threshold));
    }
    Search search(*this, queries, options, context);
    search.run(strategy);
    return search.gather_matches();
}

void CosineIndex::stream_pairs(float threshold, bool exact_scores, Strategy strategy,
                               Reducer reduce, const Context& context) const {
    if (!(threshold >= 0 && threshold <= 1))
        throw std::invalid_argument("threshold must be from 0 to 1; got " +
                                    std::to_string(threshold));
    const SearchOptions options{~std::size_t{0}, threshold, SearchOptions::Choices::later, false,
                                exact_scores};
    Search(*this, choices_, options, context, &reduce).run(strategy);
}

}  // namespace fuzzytext
