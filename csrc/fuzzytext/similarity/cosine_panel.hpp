#pragma once

#include "fuzzytext/similarity/column_slots.hpp"
#include "fuzzytext/similarity/unit_rows.hpp"

namespace fuzzytext {

/// Choices in a layout for computing the full cosine matrix.
class CosinePanel {
  public:
    CosinePanel(const CsrView& choices, const Context& context);

    [[nodiscard]] std::size_t n_choices() const noexcept { return n_choices_; }

    /// Writes a row of `n_choices()` cosines for each query, `stride` floats apart.
    void compute_cosines(const CsrView& queries, float* out, std::size_t stride,
                         const Context& context) const;

  private:
    struct Posting {
        std::uint32_t choice;
        float value;
    };
    /// A query's entries in frequent columns.
    struct FrequentEntries {
        std::vector<std::int32_t> slots;
        std::vector<float> weights;
    };

    /// Sets `out` to the query's products in rare columns, and lists its other entries in
    /// `frequent`.
    void add_rare_products(const UnitRows& queries, std::size_t row, FrequentEntries& frequent,
                           float* out) const;
    void add_frequent_products(std::span<const FrequentEntries> block, float* out,
                               std::size_t stride, Isa isa, const Worker& worker) const;

    std::size_t n_choices_, strip_width_;
    Buffer<std::int64_t> starts_;  ///< offsets into `postings_`, by column
    ColumnSlots slots_;
    std::size_t strip_size_;
    Buffer<Posting> postings_;
    Buffer<float> panel_;  ///< [strip][slot][choice within the strip]
};

}  // namespace fuzzytext
