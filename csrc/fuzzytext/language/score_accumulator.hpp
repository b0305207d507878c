#pragma once

#include <functional>
#include <ranges>

#include "fuzzytext/language/score_table.hpp"
#include "fuzzytext/text/term.hpp"

namespace fuzzytext::language {

/// Sums a table's scores for a list of keys, in four steps: `prefetch_buckets`, `find_entries`,
/// `sum_postings` and `add_rows`. Each step prefetches what the next one reads, so a caller that
/// does other work between them hides the memory latency.
class ScoreAccumulator {
  public:
    /// More consecutive prefetches than this stall the processor on TLB misses.
    static constexpr std::size_t burst_size = 6;

    ScoreAccumulator(const ScoreTable& table, const LanguageKernels& kernels)
        : table_(table), kernels_(kernels) {}

    void clear() noexcept { n_keys_ = n_rows_ = 0; }

    template <class Items, class Key = std::identity>
        requires std::ranges::sized_range<Items>
    void push(const Items& items, Key get_key = {}) {
        if (n_keys_ + n_rows_ + items.size() >= capacity_) [[unlikely]]
            grow_buffers(items.size());
        Probe* __restrict out = probes_.data() + n_keys_;
        n_keys_ += items.size();
        for (const auto& item : items) *out++ = table_.make_probe(get_key(item));
    }
    void push(std::uint64_t key) { push(std::span(&key, 1)); }

    /// Adds a dense row that is not in the table.
    void push_row(const std::int8_t* row) {
        if (n_keys_ + n_rows_ == capacity_) [[unlikely]]
            grow_buffers(1);
        rows_[n_rows_++] = row;
    }

    // GCC removes a call that only prefetches, unless it is inlined.
    [[gnu::always_inline]] void prefetch_buckets(std::size_t first = 0) const noexcept {
        for (std::size_t i = first; i < std::min(n_keys_, prefetch_distance); ++i)
            __builtin_prefetch(table_.view().pages + probes_[i].bucket);
    }
    /// Requires `first + burst_size <= 64`, and a previous call of `push`.
    [[gnu::always_inline]] void prefetch_burst(std::size_t first) const noexcept {
        for (std::size_t i = first; i < first + burst_size; ++i) {
            __builtin_prefetch(table_.view().pages +
                               (probes_[i].bucket & -std::uint32_t{i < n_keys_}));
        }
    }

    /// Returns the number of absent keys.
    std::size_t find_entries() noexcept {
        return kernels_.find_entries(table_.view().pages, probes_.data(), n_keys_, entries_.data());
    }

    void sum_postings() noexcept {
        n_rows_ = kernels_.sum_postings(table_.view(), entries_.data(), n_keys_, totals,
                                        rows_.data(), n_rows_);
    }

    void add_rows() noexcept {
        kernels_.add_rows(rows_.data(), n_rows_, table_.view().width, totals);
    }

    /// Runs all four steps.
    void compute_totals() noexcept {
        prefetch_buckets();
        find_entries();
        sum_postings();
        add_rows();
    }

    /// Returns whether the table has the key pushed at index `key`. Call `find_entries` first.
    [[nodiscard]] bool has_entry(std::size_t key) const noexcept { return entries_[key].size != 0; }

    /// Summed scores by language, in units of 1 / `steps_per_nat` nats.
    alignas(64) std::int32_t totals[max_lanes];

  private:
    [[gnu::noinline]] void grow_buffers(std::size_t extra_count) {
        capacity_ = 2 * capacity_ + extra_count + 64;
        probes_.resize(capacity_, Probe{});
        entries_.resize(capacity_);
        rows_.resize(capacity_ + 1);
    }

    const ScoreTable& table_;
    const LanguageKernels& kernels_;
    std::size_t n_keys_ = 0, n_rows_ = 0, capacity_ = 0;
    Buffer<Probe> probes_;
    Buffer<Entry> entries_;
    Buffer<const std::int8_t*> rows_;
};

}  // namespace fuzzytext::language
