#include "fuzzytext/cluster/fuzzy.hpp"

#include <numeric>

namespace fuzzytext {

FuzzyStepResult run_fuzzy_step(const FuzzyState& state, const Points* columns,
                               const Panel* next_sums, const Context& context) {
    const Points& points = state.points;
    const ClusterKernels& kernels = cluster_kernels(context.isa);
    const auto add_columns = product_kernels(context.isa).add_columns;
    const std::size_t n = points.n_rows(), k = state.sums.width, stride = state.sums.stride;
    const std::size_t n_chunks = points.split_chunks(k).size() - 1;
    const bool is_fused = next_sums && points.is_dense();

    PartialSums partial_sums(is_fused ? n_chunks : 0, state.sums);
    ColumnTotals totals(n_chunks, k);
    Buffer<float> objectives(n), weights(next_sums && !is_fused ? n * stride : 0);
    std::vector<float> max_changes(n_chunks);
    for_each_product(points, state.sums, context,
                     [&](std::size_t begin, std::size_t end, float* block, std::size_t chunk) {
                         const Memberships memberships{state.m - 1,
                                                       state.memberships.values + begin,
                                                       state.memberships.stride};
                         Buffer<float> tile(32 * stride);
                         const float max_change = kernels.update_memberships(
                             block, end - begin, &state.squared_norms[begin], state.terms,
                             memberships, &objectives[begin], tile.data());
                         max_changes[chunk] = std::max(max_changes[chunk], max_change);
                         if (!next_sums) return;
                         add_columns(block, end - begin, stride, false, totals[chunk]);
                         if (is_fused) {
                             points.add_transposed(begin, end, {block, end - begin, k, stride},
                                                   partial_sums[chunk], context.isa);
                         } else {
                             std::copy_n(block, (end - begin) * stride, &weights[begin * stride]);
                         }
                     });
    FuzzyStepResult result{
        std::accumulate(objectives.begin(), objectives.end(), 0.0), 0, totals.finish(), {}};
    for (const float max_change : max_changes)
        result.max_change = std::max(result.max_change, max_change);
    if (!next_sums) return result;

    ColumnTotals squared_norms(is_fused ? 1 : columns->split_chunks(k).size() - 1, k);
    if (is_fused) {
        partial_sums.finish(*next_sums);
        add_columns(next_sums->values, next_sums->n_rows, stride, true, squared_norms[0]);
    } else {
        for_each_product(*columns, {weights.data(), n, k, stride}, context,
                         [&](std::size_t begin, std::size_t end, float* block, std::size_t chunk) {
                             std::copy_n(block, (end - begin) * stride,
                                         next_sums->values + begin * stride);
                             add_columns(block, end - begin, stride, true, squared_norms[chunk]);
                         });
    }
    result.squared_norms = squared_norms.finish();
    return result;
}

}  // namespace fuzzytext
