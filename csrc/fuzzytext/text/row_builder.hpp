#pragma once

#include <memory>
#include <span>
#include <vector>

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/text/row_counter.hpp"

namespace fuzzytext {

/// Collects each document's term counts as workers produce them, unsorted and with worker-local
/// term ids, and assembles them into a CSR matrix.
class RowBuilder {
  public:
    /// Storage that one worker fills. A page is freed as soon as its rows are assembled, so the
    /// counts and the matrix never both exist in full.
    using Page = std::shared_ptr<Buffer<TermCount>>;

    class Chunk {
      public:
        /// Moves the counts of `counter` to `page` and returns them. Replaces `page` if it is full.
        std::span<const TermCount> append_row(RowCounter& counter, Page& page);

        unsigned worker = 0;

      private:
        friend RowBuilder;
        std::vector<std::span<TermCount>> rows_;
        std::vector<Page> pages_;
    };

    /// Appends `chunk_count` empty chunks for the caller to fill.
    std::span<Chunk> add_chunks(std::size_t chunk_count);

    /// Moves the rows into a canonical CSR matrix. `columns[worker][id]` is a term's column, or
    /// negative to drop the term, which requires `drops_terms`. If `columns` is empty, term ids are
    /// used as columns.
    template <class Value>
    [[nodiscard]] Csr<Value> assemble_matrix(std::span<const Buffer<std::int32_t>> columns,
                                             bool drops_terms, std::size_t n_columns,
                                             const Context& context);

  private:
    std::vector<Chunk> chunks_;
};

}  // namespace fuzzytext
