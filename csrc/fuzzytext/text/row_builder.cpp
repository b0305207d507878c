#include "fuzzytext/text/row_builder.hpp"

#include <numeric>

#include "fuzzytext/base/kernels.hpp"
#include "fuzzytext/base/radix_sort.hpp"

namespace fuzzytext {
namespace {

/// Writes `row` in column order: by SIMD rank counting if it is short, otherwise by radix sort.
template <class Value>
void write_sorted_row(std::span<TermCount> row, unsigned column_bits, Isa isa,
                      Buffer<TermCount>& scratch, std::int32_t* columns, Value* values) {
    constexpr std::size_t max_rank_sort_size = 192;
    if (row.empty()) return;
    const auto write_entry = [&](std::size_t position, TermCount entry) {
        columns[position] = static_cast<std::int32_t>(entry.id);
        values[position] = static_cast<Value>(entry.count);
    };
    if (column_bits < 32 &&
        row.size() <= (isa == Isa::baseline ? max_rank_sort_size / 2 : max_rank_sort_size)) {
        std::uint32_t keys[max_rank_sort_size], ranks[max_rank_sort_size];
        for (std::size_t i = 0; i < row.size(); ++i) keys[i] = row[i].id;
        base_kernels(isa).rank_keys(keys, row.size(), ranks);
        for (std::size_t i = 0; i < row.size(); ++i) write_entry(ranks[i], row[i]);
        return;
    }
    const TermCount* const sorted =
        radix_sort(row.data(), reserve_scratch(scratch, row.size()), row.size(), column_bits,
                   [](TermCount entry) { return entry.id; });
    for (std::size_t i = 0; i < row.size(); ++i) write_entry(i, sorted[i]);
}

/// Replaces each term id with `columns[id]`, and removes the entries whose column is negative.
std::span<TermCount> renumber_row(std::span<TermCount> row, const std::int32_t* columns) {
    std::size_t size = 0;
    for (const TermCount entry : row) {
        const std::int32_t column = columns[entry.id];
        row[size] = {static_cast<TermId>(column), entry.count};
        size += column >= 0;
    }
    return row.first(size);
}

}  // namespace

std::span<const TermCount> RowBuilder::Chunk::append_row(RowCounter& counter, Page& page) {
    constexpr std::size_t max_page_size = 1 << 18;
    const std::size_t entry_count = counter.size();
    if (!page || page->size() + entry_count > page->capacity()) {
        const std::size_t default_capacity =
            page ? std::min(8 * page->capacity(), max_page_size) : 512;
        page = std::make_shared<Buffer<TermCount>>();
        page->reserve(std::max(entry_count, default_capacity));
    }
    if (pages_.empty() || pages_.back() != page) pages_.push_back(page);
    page->resize(page->size() + entry_count);
    const auto row = rows_.emplace_back(std::span(*page).last(entry_count));
    counter.drain(row.data());
    return row;
}

std::span<RowBuilder::Chunk> RowBuilder::add_chunks(std::size_t chunk_count) {
    chunks_.resize(chunks_.size() + chunk_count);
    return std::span(chunks_).last(chunk_count);
}

template <class Value>
Csr<Value> RowBuilder::assemble_matrix(std::span<const Buffer<std::int32_t>> columns,
                                       bool drops_terms, std::size_t n_columns,
                                       const Context& context) {
    std::vector<Chunk> chunks = std::move(chunks_);
    const auto renumber_chunk = [&](Chunk& chunk) {
        for (auto& row : chunk.rows_) row = renumber_row(row, columns[chunk.worker].data());
    };
    if (drops_terms) {
        parallel_for(context, chunks.size(),
                     [&](std::size_t i, const Worker&) { renumber_chunk(chunks[i]); });
    }

    Csr<Value> matrix{{0}, {}, {}};
    std::vector<std::size_t> chunk_offsets;
    for (const Chunk& chunk : chunks) {
        chunk_offsets.push_back(matrix.offsets.back());
        for (const auto row : chunk.rows_)
            matrix.offsets.push_back(matrix.offsets.back() + row.size());
    }
    matrix.columns.resize(matrix.offsets.back());
    matrix.values.resize(matrix.offsets.back());

    PerWorker<Buffer<TermCount>> scratch_buffers(context);
    parallel_for(context, chunks.size(), [&](std::size_t i, const Worker& worker) {
        Chunk chunk = std::move(chunks[i]);
        if (!drops_terms && !columns.empty()) renumber_chunk(chunk);
        std::size_t position = chunk_offsets[i];
        for (const auto row : chunk.rows_) {
            write_sorted_row(row, std::bit_width(n_columns), context.isa,
                             scratch_buffers.get(worker), matrix.columns.data() + position,
                             matrix.values.data() + position);
            position += row.size();
        }
    });
    return matrix;
}

template Csr<float> RowBuilder::assemble_matrix(std::span<const Buffer<std::int32_t>>, bool,
                                                std::size_t, const Context&);
template Csr<std::int64_t> RowBuilder::assemble_matrix(std::span<const Buffer<std::int32_t>>, bool,
                                                       std::size_t, const Context&);
template Csr<double> RowBuilder::assemble_matrix(std::span<const Buffer<std::int32_t>>, bool,
                                                 std::size_t, const Context&);

}  // namespace fuzzytext
