#include "fuzzytext/decomposition/basis.hpp"

namespace fuzzytext {
namespace {

/// A tile of this many rows of a narrow panel fits in the L1 cache.
constexpr std::size_t tile_rows = 128;

/// Returns the rows per parallel chunk for a product of `basis` with `operand`.
std::size_t compute_chunk_rows(std::span<const Panel> basis, const Panel& operand) {
    const std::size_t cost = (basis.size() + 1) * panel_lanes * operand.stride;
    return tile_rows * ceil_div(std::max(operand.n_rows / 64, (1 << 22) / cost) + 1, tile_rows);
}

/// Calls `body(tile, first_row, chunk)` for each tile of `panel`, in parallel.
template <class Body>
void for_each_tile(const Panel& panel, std::size_t chunk_rows, const Context& context,
                   const Body& body) {
    parallel_ranges(
        context, panel.n_rows, chunk_rows,
        [&](std::size_t begin, std::size_t end, const Worker& worker) {
            for (std::size_t first_row = begin; first_row < end; first_row += tile_rows) {
                worker.checkpoint();
                body(Panel{panel.values + first_row * panel.stride,
                           std::min(tile_rows, end - first_row), panel.width, panel.stride},
                     first_row, begin / chunk_rows);
            }
        });
}

void add_combination_to_tile(std::span<const Panel> basis, Panel coefficients, const Panel& out,
                             std::size_t first_row, Isa isa) {
    for (const Panel& basis_block : basis) {
        coefficients.n_rows = basis_block.width;
        product_kernels(isa).multiply_dense(basis_block.values + first_row * basis_block.stride,
                                            basis_block.stride, 1, out.n_rows, coefficients, true,
                                            out.values);
        coefficients.values += basis_block.width * coefficients.stride;
    }
}

}  // namespace

void orthogonalize_block(std::span<const Panel> basis, const Panel& block,
                         const Panel& coefficients, const Panel& gram, const Context& context) {
    const auto dense = product_kernels(context.isa).multiply_dense;
    const std::size_t chunk_rows = compute_chunk_rows(basis, block),
                      n_chunks = ceil_div(block.n_rows, chunk_rows);
    const std::size_t width = block.width, stride = block.stride;
    Buffer<float> negated(coefficients.n_rows * stride);
    if (!basis.empty()) {
        PartialSums sums(n_chunks, coefficients);
        for_each_tile(block, chunk_rows, context,
                      [&](Panel tile, std::size_t first_row, std::size_t chunk) {
                          for (std::size_t b = 0; b < basis.size(); ++b) {
                              dense(basis[b].values + first_row * stride, 1, stride, width, tile,
                                    true, sums[chunk] + b * width * stride);
                          }
                      });
        sums.finish(coefficients);
        std::transform(coefficients.values, coefficients.values + negated.size(), negated.begin(),
                       std::negate());
    }
    PartialSums gram_sums(n_chunks, gram);
    for_each_tile(
        block, chunk_rows, context, [&](Panel tile, std::size_t first_row, std::size_t chunk) {
            add_combination_to_tile(basis, {negated.data(), coefficients.n_rows, width, stride},
                                    tile, first_row, context.isa);
            dense(tile.values, 1, stride, width, tile, true, gram_sums[chunk]);
        });
    gram_sums.finish(gram);
}

void add_combination(std::span<const Panel> basis, const Panel& coefficients, const Panel& out,
                     const Context& context) {
    for_each_tile(out, compute_chunk_rows(basis, out), context,
                  [&](Panel tile, std::size_t first_row, std::size_t) {
                      add_combination_to_tile(basis, coefficients, tile, first_row, context.isa);
                  });
}

Buffer<double> compute_lower_gram(const CsrView& rows, const CsrView& columns,
                                  const Context& context) {
    const std::size_t n = rows.n_rows();
    Buffer<double> gram(n * n, 0);
    parallel_rows(context, rows.offsets, [&](std::size_t i, const Worker& worker) {
        worker.checkpoint();
        const SparseRow row = rows.row(i);
        double* const sums = &gram[i * n];
        for (std::size_t t = 0; t < row.size; ++t) {
            const SparseRow column = columns.row(row.columns[t]);
            const double value = row.values[t];
            for (std::size_t j = 0; j < column.size && column.columns[j] <= std::int64_t(i); ++j)
                sums[column.columns[j]] += value * column.values[j];
        }
    });
    return gram;
}

}  // namespace fuzzytext
