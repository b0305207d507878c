#pragma once

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

struct LvqParameters {
    bool is_cosine;      ///< normalize the rows, and compare prototypes by cosine
    bool updates_pairs;  ///< LVQ2.1, not LVQ1
    double window;
    /// The learning rate decays linearly between these values over one call.
    double initial_rate, final_rate;
};

/// Learning vector quantisation (Kohonen, 1990): one update step for each row index in `order`.
///
/// `panel` holds the prototypes and is updated in place. It has one row per column of `rows`,
/// padded to a multiple of `panel_lanes`. The cost of a step is proportional to the number of
/// entries in the row, not in the prototype.
void train_lvq(const CsrView& rows, std::span<const std::int32_t> labels,
               std::span<const std::int64_t> order, std::span<float> panel,
               std::span<const std::int32_t> prototype_labels, const LvqParameters& parameters,
               const Context& context);

}  // namespace fuzzytext
