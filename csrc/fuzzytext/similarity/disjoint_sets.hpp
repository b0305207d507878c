#pragma once

#include <cstdint>
#include <numeric>

#include "fuzzytext/base/buffer.hpp"

namespace fuzzytext {

class DisjointSets {
  public:
    explicit DisjointSets(std::size_t item_count) : parents_(item_count), sizes_(item_count, 1) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    std::uint32_t find(std::uint32_t item) noexcept {
        while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
        return item;
    }

    void merge(std::uint32_t root, std::uint32_t target_root) noexcept {
        parents_[root] = target_root;
        sizes_[target_root] += sizes_[root];
    }

    /// Merges the sets of two items, if they differ.
    void join_items(std::uint32_t a, std::uint32_t b) noexcept {
        if ((a = find(a)) != (b = find(b))) sizes_[a] < sizes_[b] ? merge(a, b) : merge(b, a);
    }

    [[nodiscard]] std::uint64_t size(std::uint32_t root) const noexcept { return sizes_[root]; }

    /// Returns, for each item, the lowest index in its set.
    [[nodiscard]] Buffer<std::int64_t> find_first_members() {
        Buffer<std::int64_t> first_indices(parents_.size()), first_of_root(parents_.size(), -1);
        for (std::uint32_t i = 0; i < parents_.size(); ++i) {
            std::int64_t& first = first_of_root[find(i)];
            first_indices[i] = first = first < 0 ? i : first;
        }
        return first_indices;
    }

  private:
    Buffer<std::uint32_t> parents_, sizes_;
};

}  // namespace fuzzytext
