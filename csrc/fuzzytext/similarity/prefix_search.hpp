#pragma once

#include <span>
#include <vector>

#include "fuzzytext/similarity/collector.hpp"
#include "fuzzytext/similarity/kernels.hpp"

namespace fuzzytext {

/// Prefix filtering (after Bayardo, Ma and Srikant, 2007): visits only the choices that share a
/// rare term with the query.
///
/// Terms are ordered from rare to frequent. A row's suffix norm at a term is its norm over that
/// term and all later ones. A pair's cosine is at most the product of the suffix norms at their
/// first shared term. Therefore only a prefix of each row is indexed or probed, and a posting list,
/// sorted by suffix norm, is read only while that product reaches the minimum score. Each posting
/// also has a bit signature of its row's later terms, which excludes terms that the pair cannot
/// share. The remaining candidates are scored exactly.
class PrefixSearch {
  public:
    /// A row's terms from rare to frequent, excluding those that no choice uses.
    struct OrderedRow {
        std::vector<std::uint32_t> terms;
        std::vector<float> values;
        std::vector<float> suffix_squares;  ///< has one more item than `terms`
    };

    class Scratch {
        friend PrefixSearch;
        OrderedRow query;
        Buffer<std::uint32_t> keys, ranks, survivors, seen;
        Buffer<float> values;
        Buffer<std::uint64_t> pairs, is_seen;
    };

    /// Builds an index for thresholds of at least `min_threshold`, which must not be negative.
    PrefixSearch(const UnitRows& choices, std::span<const std::int64_t> column_counts,
                 float min_threshold, const Context& context);

    /// Stores the query in `scratch`, and returns an upper bound on the postings that `search`
    /// reads.
    std::size_t prepare_query(const UnitRows& queries, std::size_t row, float threshold,
                              Scratch& scratch, Isa isa) const;

    /// Offers `collector` every choice that could reach its minimum score for the prepared query.
    void search(const ExactScorer::Query& scorer, Collector& collector, Scratch& scratch,
                Isa isa) const;

  private:
    static constexpr std::uint32_t unused_term = ~std::uint32_t{0};

    struct Entry;
    using EntryChunks = std::vector<std::vector<Entry>>;

    /// Fills `terms_` and returns the number of used columns.
    std::size_t rank_columns(std::span<const std::int64_t> column_counts);
    /// Writes the row's ordered terms to `scratch.query`.
    void order_terms(const UnitRows& rows, std::size_t row, Scratch& scratch, Isa isa) const;
    /// Returns one entry for each term in each choice's prefix.
    EntryChunks collect_entries(const UnitRows& choices, float min_threshold,
                                const Context& context) const;
    /// Fills `starts_` and returns the entries by term, then by descending suffix norm.
    Buffer<const Entry*> sort_entries(const EntryChunks& chunks, std::size_t n_terms);
    void fill_blocks(std::span<const Entry* const> sorted, const Context& context);

    std::size_t n_choices_;
    Buffer<std::uint32_t> terms_;  ///< frequency rank of each column
    Buffer<std::size_t> starts_;   ///< posting offsets, by term
    Buffer<PostingBlock> blocks_;
};

}  // namespace fuzzytext
