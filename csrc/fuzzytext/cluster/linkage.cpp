#include "fuzzytext/cluster/linkage.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "fuzzytext/cluster/kernels.hpp"

namespace fuzzytext {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The Lance-Williams update: the distance from a cluster of `size` rows to the union of two
/// others.
template <Linkage linkage>
struct DistanceUpdate {
    float first_size, second_size, merge_distance;

    float operator()(float to_first, float to_second, float size) const noexcept {
        if constexpr (linkage == Linkage::complete) return std::max(to_first, to_second);
        if constexpr (linkage == Linkage::single) return std::min(to_first, to_second);
        if constexpr (linkage == Linkage::average)
            return (first_size * to_first + second_size * to_second) / (first_size + second_size);
        return ((first_size + size) * to_first + (second_size + size) * to_second -
                size * merge_distance) /
               (first_size + second_size + size);
    }
};

/// A merge updates only the target's row of `distances`. Every other row replays the merges since
/// its last update when it is next read, which avoids the cache miss per row of a column write.
template <Linkage linkage>
std::vector<Merge> follow_neighbor_chain(const Panel& distances, const Context& context) {
    const std::size_t n = distances.n_rows;
    std::vector<Merge> merges;
    std::vector<DistanceUpdate<linkage>> updates;
    std::vector<std::size_t> n_replayed(n), chain;
    std::vector<float> sizes(n, 1);
    std::vector<char> is_chained(n);
    const auto get_updated_row = [&](std::size_t i) {
        float* const row = distances.values + i * distances.stride;
        for (std::size_t m = std::exchange(n_replayed[i], merges.size()); m < merges.size(); ++m) {
            row[merges[m].target] =
                updates[m](row[merges[m].target], row[merges[m].source], sizes[i]);
            row[merges[m].source] = infinity;
        }
        return row;
    };
    const auto find_first_min = cluster_kernels(context.isa).find_first_min;
    const Checkpoints checkpoints(context, n);
    while (merges.size() + 1 < n) {
        checkpoints.advance(n, merges.size());
        // Row 0 is never the source of a merge, so it always represents a cluster.
        if (chain.empty()) chain.push_back(0), is_chained[0] = true;
        const std::size_t tip = chain.back();
        const float* const row = get_updated_row(tip);
        const std::size_t nearest = find_first_min(row, n);
        // Break ties in favour of the previous element; otherwise the chain could cycle.
        if (chain.size() == 1 || (row[nearest] < row[chain.end()[-2]] && !is_chained[nearest])) {
            chain.push_back(nearest);
            is_chained[nearest] = true;
            continue;
        }
        const auto [target, source] = std::minmax({tip, chain.end()[-2]});
        chain.resize(chain.size() - 2);
        is_chained[target] = false;
        float* const target_row = get_updated_row(target);
        const float* const source_row = get_updated_row(source);
        const DistanceUpdate<linkage> update{sizes[target], sizes[source], target_row[source]};
        for (std::size_t j = 0; j < n; ++j)
            target_row[j] = update(target_row[j], source_row[j], sizes[j]);
        target_row[target] = target_row[source] = infinity;
        sizes[target] += sizes[source];
        merges.push_back({static_cast<std::int32_t>(target), static_cast<std::int32_t>(source),
                          update.merge_distance});
        updates.push_back(update);
        n_replayed[target] = merges.size();
    }
    return merges;
}

/// Returns the squared distance of two dense rows by subtraction, for pairs whose dot-product form
/// suffers cancellation.
float compute_exact_distance(const Points& points, std::size_t i, std::size_t j) {
    const float *a = points.row(i).values, *b = points.row(j).values;
    float sums[panel_lanes] = {};
    for (std::size_t t = 0; t < points.dense().stride; t += panel_lanes) {
        for (std::size_t l = 0; l < panel_lanes; ++l)
            sums[l] += (a[t + l] - b[t + l]) * (a[t + l] - b[t + l]);
    }
    return std::accumulate(sums, sums + panel_lanes, 0.f);
}

}  // namespace

void convert_products_to_distances(const Panel& products, const Points& points,
                                   std::span<const float> squared_norms, bool is_cosine,
                                   const Context& context) {
    const std::size_t n = products.n_rows;
    std::vector<float> norms(products.stride, 1), norm_terms(products.stride, 1);
    for (std::size_t i = 0; !is_cosine && i < n; ++i) {
        norm_terms[i] = squared_norms[i];
        if (!points.is_dense()) norms[i] = std::sqrt(squared_norms[i]);
    }
    const float resolution = points.is_dense() ? 2e-3f : 1e-6f, scale = is_cosine ? 0.5f : 1;
    const auto convert_to_distances = cluster_kernels(context.isa).convert_to_distances;
    parallel_ranges(context, n, 64, [&](std::size_t begin, std::size_t end, const Worker&) {
        for (std::size_t i = begin; i < end; ++i) {
            float* const row = products.values + i * products.stride;
            row[i] = -infinity;
            std::fill(row + n, row + products.stride, -infinity);
            const bool has_near_duplicate = convert_to_distances(
                row, products.stride, i, norm_terms.data(), norms.data(), resolution, scale);
            for (std::size_t j = 0; has_near_duplicate && points.is_dense() && j < n; ++j) {
                if (row[j] == 0) row[j] = scale * compute_exact_distance(points, i, j);
            }
            row[i] = infinity;
            std::fill(row + n, row + products.stride, infinity);
        }
    });
}

std::vector<Merge> find_merges(const Panel& distances, Linkage linkage, bool needs_sqrt,
                               const Context& context) {
    parallel_ranges(context, needs_sqrt ? distances.n_rows : 0, 64,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        for (std::size_t i = begin * distances.stride; i < end * distances.stride;
                             ++i)
                            distances.values[i] = std::sqrt(distances.values[i]);
                    });
    if (linkage == Linkage::complete)
        return follow_neighbor_chain<Linkage::complete>(distances, context);
    if (linkage == Linkage::average)
        return follow_neighbor_chain<Linkage::average>(distances, context);
    if (linkage == Linkage::single)
        return follow_neighbor_chain<Linkage::single>(distances, context);
    return follow_neighbor_chain<Linkage::ward>(distances, context);
}

Buffer<double> build_linkage_matrix(std::vector<Merge> merges) {
    const std::size_t n = merges.size() + 1;
    // Rounding can put a merge slightly below one of its children; make the heights monotonic.
    std::vector<float> heights(n);
    for (Merge& merge : merges) {
        merge.distance = heights[merge.target] =
            std::max({heights[merge.target], heights[merge.source], merge.distance});
    }
    std::ranges::stable_sort(merges, {}, &Merge::distance);
    std::vector<double> clusters(n), sizes(n, 1);
    std::iota(clusters.begin(), clusters.end(), 0);
    Buffer<double> matrix;
    for (const Merge& merge : merges) {
        const auto [low, high] = std::minmax({clusters[merge.target], clusters[merge.source]});
        clusters[merge.target] = static_cast<double>(n + matrix.size() / 4);
        sizes[merge.target] += sizes[merge.source];
        for (const double value : {low, high, double{merge.distance}, sizes[merge.target]})
            matrix.push_back(value);
    }
    return matrix;
}

}  // namespace fuzzytext
