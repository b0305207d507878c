#pragma once

#include "fuzzytext/base/points.hpp"

namespace fuzzytext {

enum class Linkage { complete, average, single, ward };

struct Merge {
    std::int32_t target, source;  ///< a representative row of each cluster; `source` joins `target`
    float distance;
};

/// Converts the pairwise dot products of rows to squared distances in place, or to 1 - cosine if
/// `is_cosine`. For sparse rows, `products` must hold cosines instead of dot products.
void convert_products_to_distances(const Panel& products, const Points& points,
                                   std::span<const float> squared_norms, bool is_cosine,
                                   const Context& context);

/// Returns the merges in the order that the nearest-neighbour chain finds them. Overwrites
/// `distances`, first taking their square roots if `needs_sqrt`. Ward's method needs them squared.
[[nodiscard]] std::vector<Merge> find_merges(const Panel& distances, Linkage linkage,
                                             bool needs_sqrt, const Context& context);

/// Returns SciPy's linkage matrix: (cluster, cluster, distance, size) for each merge, by increasing
/// distance.
[[nodiscard]] Buffer<double> build_linkage_matrix(std::vector<Merge> merges);

}  // namespace fuzzytext
