#pragma once

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/base/products.hpp"

namespace fuzzytext {

/// A non-owning view of sparse or dense rows, for products with term-major panels.
class Points {
  public:
    /// Rows are multiplied this many at a time, so that the products stay in cache.
    static constexpr std::size_t block_size = 48;

    Points() = default;
    explicit Points(const CsrView& rows);
    explicit Points(const Panel& rows);

    [[nodiscard]] bool is_dense() const noexcept { return sparse_.offsets.empty(); }
    [[nodiscard]] const Panel& dense() const noexcept { return dense_; }
    [[nodiscard]] std::size_t n_rows() const noexcept { return dense_.n_rows; }
    [[nodiscard]] std::size_t n_columns() const noexcept { return dense_.width; }

    [[nodiscard]] SparseRow row(std::size_t i) const noexcept {
        if (!is_dense()) return sparse_.row(i);
        return {column_indices_.data(), dense_.values + i * dense_.stride, dense_.width};
    }

    /// Returns the chunk bounds for a product with a panel of `width` columns. For dense rows they
    /// are multiples of `block_size`, and `with_sums` limits their number so that each chunk can
    /// keep its own partial sums.
    [[nodiscard]] std::vector<std::size_t> split_chunks(std::size_t width,
                                                        bool with_sums = true) const;

    /// Writes rows [begin, end) times `panel` to `out`, `panel.stride` floats per row.
    void multiply(std::size_t begin, std::size_t end, const Panel& panel, float* out,
                  Isa isa) const noexcept;

    /// Adds the transpose of dense rows [begin, end) times `weights`, a row for each, to `sums`.
    void add_transposed(std::size_t begin, std::size_t end, const Panel& weights, float* sums,
                        Isa isa) const noexcept;

  private:
    CsrView sparse_{};
    Panel dense_{};
    std::vector<std::int32_t> column_indices_;
};

/// Calls `body(begin, end, products, chunk)` for each block of rows, in parallel, where `products`
/// is that block times the panel and may be overwritten.
void for_each_product(const Points& points, const Panel& panel, const Context& context,
                      FunctionRef<void(std::size_t, std::size_t, float*, std::size_t)> body);

/// out = points x panel.
void multiply(const Points& points, const Panel& panel, const Panel& out, const Context& context);

/// One panel of partial sums per chunk of dense rows.
class PartialSums {
  public:
    PartialSums(std::size_t n_chunks, const Panel& shape)
        : size_(shape.n_rows * shape.stride), chunk_sums_(n_chunks * size_, 0) {}

    [[nodiscard]] float* operator[](std::size_t chunk) noexcept {
        return &chunk_sums_[chunk * size_];
    }
    /// Overwrites `total` with the partial sums, added in chunk order.
    void finish(const Panel& total) const;

  private:
    std::size_t size_;
    Buffer<float> chunk_sums_;
};

/// A padded row of totals for each chunk.
class ColumnTotals {
  public:
    ColumnTotals(std::size_t n_chunks, std::size_t width)
        : width_(width), chunk_sums_(n_chunks * pad_width(width)) {}

    [[nodiscard]] double* operator[](std::size_t chunk) noexcept {
        return &chunk_sums_[chunk * pad_width(width_)];
    }
    /// Returns the partial sums, added in chunk order.
    [[nodiscard]] Buffer<double> finish() const;

  private:
    std::size_t width_;
    std::vector<double> chunk_sums_;
};

/// out = transpose(points) x panel, for dense `points`. For sparse points, transpose them once and
/// call `multiply`, which shares no sums between threads.
void multiply_transposed(const Points& points, const Panel& panel, const Panel& out,
                         const Context& context);

}  // namespace fuzzytext
