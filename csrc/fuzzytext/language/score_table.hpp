#pragma once

#include <span>
#include <vector>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/language/kernels.hpp"

namespace fuzzytext::language {

[[nodiscard]] constexpr std::size_t get_padded_width(std::size_t n_languages) noexcept {
    return ceil_div(n_languages, language_lanes) * language_lanes;
}

/// A score table's three arrays, as stored in a model file.
template <class Bytes>
struct TableBytes {
    Bytes buckets, postings, rows;
};

/// A hash table from keys to per-language scores. It stores a 16-bit fingerprint of each key, so
/// about one absent key in 3,500 is a false positive.
class ScoreTable {
  public:
    /// Copies the arrays into a layout where a lookup touches one page, because a TLB miss costs
    /// more than the read. Throws `std::invalid_argument` if a lookup could go out of bounds.
    ScoreTable(const TableBytes<std::span<const char>>& bytes, std::size_t width);
    ScoreTable(const ScoreTable&) = delete;

    [[nodiscard]] const TableView& view() const noexcept { return view_; }

    [[nodiscard]] Probe make_probe(std::uint64_t key) const noexcept {
        const std::size_t index = get_bucket_index(key, n_buckets_);
        const std::size_t page = index * reciprocal_ >> 32;
        const std::size_t offset = page_bytes + index * sizeof(Bucket) + page * postings_capacity_;
        return {static_cast<std::uint32_t>(offset), static_cast<std::uint16_t>(key)};
    }

    [[nodiscard]] static std::size_t get_bucket_index(std::uint64_t key,
                                                      std::size_t n_buckets) noexcept {
        return (key >> 32) * n_buckets >> 32;
    }

  private:
    static constexpr std::size_t page_bytes = 4096;

    std::size_t n_buckets_, buckets_per_page_, postings_capacity_;
    std::uint64_t reciprocal_;  ///< 2^32 / `buckets_per_page_`, rounded up
    Buffer<char> storage_;
    TableView view_;
};

struct TableItem {
    std::uint64_t key;
    float importance;
    std::span<const Posting> postings;
};

/// Builds a table, dropping the least important items of a bucket that overflows. `load_factor` is
/// the mean number of items per slot.
[[nodiscard]] TableBytes<Buffer<char>> build_table(std::vector<TableItem> items, std::size_t width,
                                                   double load_factor);

}  // namespace fuzzytext::language
