#include "fuzzytext/base/points.hpp"

#include <numeric>

namespace fuzzytext {

Points::Points(const CsrView& rows)
    : sparse_(rows), dense_{nullptr, rows.n_rows(), rows.n_columns, 0} {}

Points::Points(const Panel& rows) : dense_(rows), column_indices_(rows.width) {
    std::iota(column_indices_.begin(), column_indices_.end(), 0);
}

std::vector<std::size_t> Points::split_chunks(std::size_t width, bool with_sums) const {
    if (!is_dense())
        return split_rows(sparse_.offsets,
                          std::max<std::size_t>(1 << 12, (1 << 21) / pad_width(width + 1)));
    const std::size_t chunk_rows = std::max({n_rows() / 64, with_sums ? 4 * width : 0,
                                             (1 << 21) / (1 + n_columns() * pad_width(width))});
    const std::size_t step = ceil_div(chunk_rows + 1, block_size) * block_size;
    std::vector<std::size_t> bounds{0};
    while (bounds.back() < n_rows()) bounds.push_back(std::min(n_rows(), bounds.back() + step));
    return bounds;
}

void Points::multiply(std::size_t begin, std::size_t end, const Panel& panel, float* out,
                      Isa isa) const noexcept {
    const ProductKernels& kernels = product_kernels(isa);
    if (is_dense()) {
        kernels.multiply_dense(dense_.values + begin * dense_.stride, dense_.stride, 1, end - begin,
                               panel, false, out);
    } else {
        kernels.multiply_sparse(&sparse_.offsets[begin], sparse_.columns.data(),
                                sparse_.values.data(), end - begin, panel, out);
    }
}

void Points::add_transposed(std::size_t begin, std::size_t end, const Panel& weights, float* sums,
                            Isa isa) const noexcept {
    product_kernels(isa).multiply_dense(
        dense_.values + begin * dense_.stride, 1, dense_.stride, n_columns(),
        {weights.values, end - begin, weights.width, weights.stride}, true, sums);
}

namespace {

template <class Body>
void for_each_block(const Points& points, std::size_t width, bool with_sums, const Context& context,
                    const Body& body) {
    const auto bounds = points.split_chunks(width, with_sums);
    parallel_for(context, bounds.size() - 1, [&](std::size_t chunk, const Worker& worker) {
        const std::size_t end = bounds[chunk + 1];
        for (std::size_t begin = bounds[chunk], block_count = 0; begin < end;
             begin += Points::block_size) {
            if (++block_count % 16 == 0 || width > 1024) worker.checkpoint();
            body(begin, std::min(end, begin + Points::block_size), chunk, worker);
        }
    });
}

}  // namespace

void for_each_product(const Points& points, const Panel& panel, const Context& context,
                      FunctionRef<void(std::size_t, std::size_t, float*, std::size_t)> body) {
    PerWorker<Buffer<float>> blocks(context);
    for_each_block(
        points, panel.width, true, context,
        [&](std::size_t begin, std::size_t end, std::size_t chunk, const Worker& worker) {
            float* const products =
                blocks.get(worker, Points::block_size * panel.stride, 0.f).data();
            points.multiply(begin, end, panel, products, context.isa);
            body(begin, end, products, chunk);
        });
}

void multiply(const Points& points, const Panel& panel, const Panel& out, const Context& context) {
    for_each_block(points, panel.width, false, context,
                   [&](std::size_t begin, std::size_t end, std::size_t, const Worker&) {
                       points.multiply(begin, end, panel, out.values + begin * out.stride,
                                       context.isa);
                   });
}

void PartialSums::finish(const Panel& total) const {
    std::vector<double> sums(size_);
    for (std::size_t offset = 0; offset < chunk_sums_.size(); offset += size_) {
        for (std::size_t i = 0; i < size_; ++i) sums[i] += chunk_sums_[offset + i];
    }
    std::ranges::copy(sums, total.values);
}

Buffer<double> ColumnTotals::finish() const {
    Buffer<double> totals(width_, 0);
    for (std::size_t offset = 0; offset < chunk_sums_.size(); offset += pad_width(width_)) {
        for (std::size_t j = 0; j < width_; ++j) totals[j] += chunk_sums_[offset + j];
    }
    return totals;
}

void multiply_transposed(const Points& points, const Panel& panel, const Panel& out,
                         const Context& context) {
    PartialSums sums(points.split_chunks(panel.width).size() - 1, out);
    for_each_block(points, panel.width, true, context,
                   [&](std::size_t begin, std::size_t end, std::size_t chunk, const Worker&) {
                       Panel block = panel;
                       block.values += begin * panel.stride;
                       points.add_transposed(begin, end, block, sums[chunk], context.isa);
                   });
    sums.finish(out);
}

}  // namespace fuzzytext
