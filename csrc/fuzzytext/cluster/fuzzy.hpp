#pragma once

#include "fuzzytext/base/points.hpp"
#include "fuzzytext/cluster/kernels.hpp"

namespace fuzzytext {

/// The state of fuzzy c-means (Bezdek, 1981). Centres are stored as weighted sums of rows, scaled
/// by `terms`. A distance is the row's entry in `squared_norms` plus its cost.
struct FuzzyState {
    const Points& points;
    std::span<const float> squared_norms;
    float m;
    Panel sums;
    CostTerms terms;
    Panel memberships;  ///< a row for each centre
};

struct FuzzyStepResult {
    double objective;
    float max_change;              ///< the largest change of any membership
    Buffer<double> weights;        ///< each centre's total of memberships to the power m
    Buffer<double> squared_norms;  ///< of each column of `next_sums`
};

/// Updates the memberships from the centres. If `next_sums` is not null, also writes the
/// membership-weighted sums of the rows to it: in the same pass for dense rows, and from `columns`,
/// the transpose, for sparse rows.
[[nodiscard]] FuzzyStepResult run_fuzzy_step(const FuzzyState& state, const Points* columns,
                                             const Panel* next_sums, const Context& context);

}  // namespace fuzzytext
