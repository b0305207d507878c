#include "fuzzytext/similarity/grouping.hpp"

#include <bit>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

#include "fuzzytext/base/equal_items.hpp"
#include "fuzzytext/base/radix_sort.hpp"
#include "fuzzytext/similarity/disjoint_sets.hpp"

namespace fuzzytext {
namespace {

template <class T>
std::string_view view_bytes(const T* values, std::size_t n) {
    return {reinterpret_cast<const char*>(values), n * sizeof(T)};
}

struct Link {
    std::uint32_t a, b;
    float score;
};

/// Counts the links between each pair of groups, given `links` in descending score order. The link
/// that completes a count has the minimum score between the groups, so merges follow the order of
/// complete linkage.
void merge_by_complete_linkage(std::span<const Link> links, DisjointSets& groups,
                               std::size_t item_count, const Worker& worker) {
    using Counts = std::unordered_map<std::uint32_t, std::uint64_t>;
    std::vector<Counts> counts(item_count);
    for (std::size_t i = 0; i < links.size(); ++i) {
        if (i % 4096 == 0) worker.checkpoint();
        std::uint32_t a = groups.find(links[i].a), b = groups.find(links[i].b);
        if (a == b) continue;
        if ((counts[b][a] = ++counts[a][b]) < groups.size(a) * groups.size(b)) continue;
        if (counts[a].size() > counts[b].size()) std::swap(a, b);
        for (const auto& [other, count] : Counts(std::move(counts[a]))) {
            counts[other].erase(a);
            if (other != b) counts[other][b] = counts[b][other] += count;
        }
        groups.merge(a, b);
    }
}

}  // namespace

Buffer<std::int64_t> find_first_equal_rows(const CsrView& rows) {
    const auto get_contents = [&](std::size_t i) {
        const SparseRow row = rows.row(i);
        return std::pair(view_bytes(row.columns, row.size), view_bytes(row.values, row.size));
    };
    const auto hash_row = [&](std::size_t i) {
        const auto [columns, values] = get_contents(i);
        return std::hash<std::string_view>()(columns) * 31 + std::hash<std::string_view>()(values);
    };
    const auto are_equal = [&](std::size_t a, std::size_t b) {
        return get_contents(a) == get_contents(b);
    };
    return find_first_equal_items(rows.n_rows(), hash_row, are_equal, Context{});
}

Buffer<std::int64_t> link_groups(const CsrView& pairs, bool complete_linkage,
                                 const Context& context) {
    const std::size_t item_count = pairs.n_rows(), n_links = pairs.values.size();
    if (pairs.n_columns != item_count || n_links > 0xFFFFFFFF)
        throw std::length_error("over 2**32 similar pairs; raise the threshold");
    DisjointSets groups(item_count);
    Buffer<Link> links;
    links.reserve(complete_linkage ? 2 * n_links : 0);
    parallel_for(context, 1, [&](std::size_t, const Worker& worker) {
        for (std::uint32_t a = 0; a < item_count; ++a) {
            const SparseRow row = pairs.row(a);
            for (std::size_t j = 0; j < row.size; ++j) {
                const auto b = static_cast<std::uint32_t>(row.columns[j]);
                if (complete_linkage) {
                    links.push_back({a, b, row.values[j]});
                } else {
                    groups.join_items(a, b);
                }
            }
        }
        if (!complete_linkage) return;
        links.resize(2 * n_links);
        // Scores are positive, so their bit patterns sort in the same order.
        const Link* const sorted =
            radix_sort(links.data(), links.data() + n_links, n_links, 32,
                       [](const Link& link) { return ~std::bit_cast<std::uint32_t>(link.score); });
        merge_by_complete_linkage({sorted, n_links}, groups, item_count, worker);
    });
    return groups.find_first_members();
}

}  // namespace fuzzytext
