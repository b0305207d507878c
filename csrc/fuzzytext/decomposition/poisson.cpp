#include "fuzzytext/decomposition/poisson.hpp"

#include <numeric>

namespace fuzzytext {

PoissonStepResult update_poisson(const CsrView& counts, const Panel& factor,
                                 const PoissonUpdate& update, bool needs_loss,
                                 const Context& context) {
    const auto update_row = decomposition_kernels(context.isa).update_row;
    const auto bounds =
        split_rows(counts.offsets, 1 + (1 << 21) / (factor.stride * update.max_iterations));
    std::vector<double> losses(bounds.size() - 1);
    ColumnTotals totals(update.max_iterations == 1 ? losses.size() : 0, factor.width);
    PerWorker<Buffer<float>> workspaces(context);
    parallel_for(context, losses.size(), [&](std::size_t chunk, const Worker& worker) {
        const std::size_t begin = bounds[chunk], end = bounds[chunk + 1];
        double loss = 0;
        for (std::size_t i = begin; i < end; ++i) {
            const SparseRow row = counts.row(i);
            float* const workspace =
                reserve_scratch(workspaces.get(worker), factor.stride + pad_width(row.size));
            loss += update_row(row.columns, row.values, row.size,
                               counts.offsets[end] - counts.offsets[i], update, needs_loss,
                               factor.values + i * factor.stride, workspace);
        }
        losses[chunk] = loss;
        if (update.max_iterations > 1) return;
        product_kernels(context.isa)
            .add_columns(factor.values + begin * factor.stride, end - begin, factor.stride, false,
                         totals[chunk]);
    });
    return {std::accumulate(losses.begin(), losses.end(), 0.0), totals.finish()};
}

}  // namespace fuzzytext
