#pragma once

#include <cstdint>
#include <span>

#include "fuzzytext/base/parallel.hpp"

namespace fuzzytext {

/// A SMART weighting (Salton and Buckley, 1988).
template <class Value>
struct Weights {
    char term_frequency;         ///< one of "nlbaLd"
    std::span<const Value> idf;  ///< by column; later columns use the last entry; may be empty
    bool unit_length;            ///< cosine normalisation
    std::span<const double> divisors;  ///< by row, for pivoted normalisation; may be empty
};

/// Converts positive counts to weights, in place. Returns true if any weight is zero.
template <class Value>
bool weigh(std::span<const std::int64_t> offsets, const std::int32_t* columns, Value* values,
           const Weights<Value>& weights, const Context& context);

/// Replaces each row's entries at or after `column` with one entry in `column` that holds their L2
/// norm. Works in place; the last offset gives the new entry count.
template <class Value>
void merge_trailing_columns(std::span<std::int64_t> offsets, std::int32_t* columns, Value* values,
                            std::int32_t column);

}  // namespace fuzzytext
