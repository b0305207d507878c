#include "fuzzytext/text/term_order.hpp"

#include <numeric>
#include <stdexcept>
#include <utility>

namespace fuzzytext {
namespace {

/// A big-endian sort key: a term's first 15 bytes, then its length, capped at 16.
using Prefix = __uint128_t;

struct SortItem {
    std::uint64_t high, low;
    TermId id;
    std::uint32_t vocabulary_index;

    [[nodiscard]] Prefix prefix() const noexcept { return Prefix{high} << 64 | low; }
    [[nodiscard]] bool is_inline() const noexcept { return (low & 0xFF) <= TermKey::capacity; }
};

class TermSorter {
  public:
    explicit TermSorter(std::span<const Vocabulary* const> vocabularies)
        : vocabularies_(vocabularies) {}

    [[nodiscard]] SortItem make_item(std::uint32_t vocabulary_index, TermId id) const noexcept {
        const std::string_view term = (*vocabularies_[vocabulary_index])[id];
        const TermKey key =
            TermKey::from_prefix(term.data(), std::min(term.size(), TermKey::capacity));
        return {__builtin_bswap64(key.head),
                __builtin_bswap64(key.tail) + (term.size() > TermKey::capacity), id,
                vocabulary_index};
    }

    [[nodiscard]] std::string_view get_text(const SortItem& item) const noexcept {
        return (*vocabularies_[item.vocabulary_index])[item.id];
    }

    [[nodiscard]] bool is_same_term(const SortItem& a, const SortItem& b) const noexcept {
        return a.prefix() == b.prefix() && (a.is_inline() || get_text(a) == get_text(b));
    }

    /// Sorts `items` by a quicksort with branchless partitioning. `scratch` needs `items.size()`
    /// entries.
    void sort_items(std::span<SortItem> items, SortItem* scratch) const {
        while (items.size() > 12) {
            const std::size_t n = items.size();
            const Prefix a = items[n / 4].prefix(), b = items[n / 2].prefix(),
                         c = items[n - n / 4].prefix();
            const Prefix pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
            std::size_t below_count = partition_items(items, scratch, pivot);
            if (below_count == 0) below_count = partition_items(items, scratch, pivot + 1);
            if (below_count == n) break;
            const auto left = items.first(below_count), right = items.subspan(below_count);
            sort_items(2 * below_count < n ? left : right, scratch);
            items = 2 * below_count < n ? right : left;
        }
        std::sort(items.begin(), items.end(), [&](const SortItem& a, const SortItem& b) {
            if (a.prefix() != b.prefix()) [[likely]]
                return a.prefix() < b.prefix();
            return !a.is_inline() && get_text(a) < get_text(b);
        });
    }

  private:
    static std::size_t partition_items(std::span<SortItem> items, SortItem* scratch,
                                       Prefix pivot) noexcept {
        std::size_t below_count = 0, above_count = 0;
        for (const SortItem item : items) {
            const bool is_below = item.prefix() < pivot;
            items[below_count] = scratch[above_count] = item;
            below_count += is_below;
            above_count += !is_below;
        }
        std::copy_n(scratch, above_count, items.begin() + below_count);
        return below_count;
    }

    std::span<const Vocabulary* const> vocabularies_;
};

struct Buckets {
    Buffer<SortItem> items;
    std::vector<std::size_t> bounds;

    [[nodiscard]] std::size_t size() const noexcept { return bounds.size() - 1; }
    [[nodiscard]] std::span<SortItem> operator[](std::size_t i) noexcept {
        return std::span(items).subspan(bounds[i], bounds[i + 1] - bounds[i]);
    }
};

/// Partitions all terms into ordered buckets, each small enough for the CPU cache.
Buckets distribute_terms(const TermSorter& sorter, std::span<const Vocabulary* const> vocabularies,
                         const Context& context) {
    struct Block {
        std::uint32_t vocabulary_index;
        TermId begin, end;
        Buffer<std::uint16_t> buckets{};
        std::vector<std::size_t> write_offsets{};
    };
    constexpr std::size_t block_size = 1 << 15, bucket_size = 2048, oversampling = 8;
    std::vector<Block> blocks;
    std::vector<std::uint64_t> sample;
    std::size_t term_count = 0;
    for (const Vocabulary* vocabulary : vocabularies) term_count += vocabulary->size();
    const std::size_t n_buckets =
        std::bit_floor(std::clamp<std::size_t>(term_count / bucket_size, 1, 1024));
    for (std::uint32_t vocabulary_index = 0; vocabulary_index < vocabularies.size();
         ++vocabulary_index) {
        const std::size_t size = vocabularies[vocabulary_index]->size();
        for (std::size_t id = 0; id < size; id += block_size) {
            blocks.push_back(
                {vocabulary_index, TermId(id), TermId(std::min(size, id + block_size))});
        }
        for (std::size_t id = 0; id < size; id += ceil_div(term_count, oversampling * n_buckets)) {
            sample.push_back(sorter.make_item(vocabulary_index, TermId(id)).high);
        }
    }
    std::ranges::sort(sample);
    std::vector<std::uint64_t> splitters(n_buckets);
    for (std::size_t i = 1; i < n_buckets; ++i)
        splitters[i] = sample[i * sample.size() / n_buckets];

    parallel_for(context, blocks.size(), [&](std::size_t i, const Worker&) {
        Block& block = blocks[i];
        block.buckets.resize(block.end - block.begin);
        block.write_offsets.resize(n_buckets);
        for (TermId id = block.begin; id < block.end; ++id) {
            const std::uint64_t high = sorter.make_item(block.vocabulary_index, id).high;
            std::size_t bucket = 0;
            for (std::size_t step = n_buckets / 2; step != 0; step /= 2) {
                bucket += step & -std::size_t{splitters[bucket + step] <= high};
            }
            block.buckets[id - block.begin] = static_cast<std::uint16_t>(bucket);
        }
        for (const std::uint16_t bucket : block.buckets) ++block.write_offsets[bucket];
    });
    Buckets buckets{Buffer<SortItem>(term_count), {0}};
    for (std::size_t bucket = 0, offset = 0; bucket < n_buckets; ++bucket) {
        for (Block& block : blocks) offset += std::exchange(block.write_offsets[bucket], offset);
        buckets.bounds.push_back(offset);
    }
    parallel_for(context, blocks.size(), [&](std::size_t i, const Worker&) {
        Block& block = blocks[i];
        for (TermId id = block.begin; id < block.end; ++id) {
            buckets.items[block.write_offsets[block.buckets[id - block.begin]]++] =
                sorter.make_item(block.vocabulary_index, id);
        }
    });
    return buckets;
}

}  // namespace

TermOrder merge_vocabularies(std::span<const Vocabulary* const> vocabularies,
                             const Context& context) {
    const TermSorter sorter(vocabularies);
    Buckets buckets = distribute_terms(sorter, vocabularies, context);
    const auto is_first_of_term = [&](std::span<const SortItem> items, std::size_t i) {
        return i == 0 || !sorter.is_same_term(items[i - 1], items[i]);
    };

    std::vector<std::size_t> term_offsets(buckets.size() + 1), byte_offsets(buckets.size() + 1);
    PerWorker<Buffer<SortItem>> scratch_buffers(context);
    parallel_for(context, buckets.size(), [&](std::size_t bucket, const Worker& worker) {
        const std::span<SortItem> items = buckets[bucket];
        sorter.sort_items(items, reserve_scratch(scratch_buffers.get(worker), items.size()));
        std::size_t n_terms = 0, n_bytes = 0;
        for (std::size_t i = 0; i < items.size(); ++i) {
            if (!is_first_of_term(items, i)) continue;
            ++n_terms;
            n_bytes +=
                items[i].is_inline() ? items[i].low & 0xFF : sorter.get_text(items[i]).size();
        }
        term_offsets[bucket + 1] = n_terms;
        byte_offsets[bucket + 1] = n_bytes;
    });
    std::partial_sum(term_offsets.begin(), term_offsets.end(), term_offsets.begin());
    std::partial_sum(byte_offsets.begin(), byte_offsets.end(), byte_offsets.begin());
    if (term_offsets.back() > 0x7FFFFFFF) {
        throw std::length_error("more than 2**31 distinct terms; set n_features to hash them");
    }

    TermOrder order;
    order.terms.bytes.resize(byte_offsets.back());
    order.terms.offsets.resize(term_offsets.back() + 1);
    for (const Vocabulary* vocabulary : vocabularies) order.ranks.emplace_back(vocabulary->size());
    parallel_for(context, buckets.size(), [&](std::size_t bucket, const Worker&) {
        const std::span<const SortItem> items = buckets[bucket];
        std::size_t n_terms = term_offsets[bucket], n_bytes = byte_offsets[bucket];
        for (std::size_t i = 0; i < items.size(); ++i) {
            const SortItem& item = items[i];
            if (is_first_of_term(items, i)) {
                char* const out = order.terms.bytes.data() + n_bytes;
                if (item.is_inline() && n_bytes + 16 <= byte_offsets[bucket + 1]) {
                    const TermKey key{__builtin_bswap64(item.high), __builtin_bswap64(item.low)};
                    std::memcpy(out, &key, 16);
                    n_bytes += key.size();
                } else {
                    n_bytes += sorter.get_text(item).copy(out, std::string_view::npos);
                }
                order.terms.offsets[++n_terms] = static_cast<std::int64_t>(n_bytes);
            }
            order.ranks[item.vocabulary_index][item.id] = static_cast<std::int32_t>(n_terms - 1);
        }
    });
    return order;
}

}  // namespace fuzzytext
