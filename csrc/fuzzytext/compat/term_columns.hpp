#pragma once

// Term counting with externally defined columns: a user's vocabulary, or scikit-learn's hash
// function.

#include <span>

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/text/scanner.hpp"

namespace fuzzytext {

/// A map from term to column. Several terms may share a column.
class TermColumnMap {
  public:
    TermColumnMap(StringsView terms, std::span<const std::int32_t> columns, std::size_t n_columns);

    /// Counts the terms of `texts`, ignoring those that are not in the map.
    template <class Value>
    [[nodiscard]] Csr<Value> count_terms(const Analyzer& analyzer, Texts texts,
                                         const Context& context) const;

  private:
    Vocabulary vocabulary_;
    Buffer<TermId> columns_;  ///< indexed by term id + 1, so that `absent` wraps to index 0
    std::size_t n_columns_;
};

/// Counts each term in column |h| mod `n_columns`, where h is its signed MurmurHash3. With
/// `alternate_sign`, a negative h counts as -1. Counts that cancel leave an explicit zero.
template <class Value>
[[nodiscard]] Csr<Value> count_hashed_terms(const Analyzer& analyzer, std::uint32_t n_columns,
                                            bool alternate_sign, Texts texts,
                                            const Context& context);

/// Replaces each of `columns` with `new_columns[column]`.
void renumber_columns(std::span<std::int32_t> columns, std::span<const std::int32_t> new_columns,
                      const Context& context);

}  // namespace fuzzytext
