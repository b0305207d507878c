#include "fuzzytext/cluster/fuzzy.hpp"
#include "fuzzytext/cluster/kmeans.hpp"
#include "fuzzytext/cluster/linkage.hpp"
#include "fuzzytext/cluster/seeding.hpp"
#include "points.hpp"

namespace fuzzytext::bindings {
namespace {

void bind_kmeans(py::module_& m) {
    py::native_enum<Metric>(m, "ClusterMetric", "enum.Enum")
        .value("cosine", Metric::cosine)
        .value("euclidean", Metric::euclidean)
        .value("kl", Metric::kl)
        .finalize();

    m.def(
        "run_kmeans",
        [](const Points& points, py::handle row_norms, const Points& seed_points,
           py::handle start_array, Metric metric, float smoothing, std::size_t n_clusters,
           std::size_t max_iter, double tolerance, bool refine, const Context& context) {
            const KMeansProblem problem{
                points, as_sized_span<const float>("row_norms.size", row_norms, points.n_rows()),
                metric, smoothing, n_clusters};
            const auto starts = as_span<const std::int64_t>(start_array);
            check_min_size("n_clusters", n_clusters, 1);
            check_min_size("points.n_columns", points.n_columns(), 1);
            check_min_size("starts.size", starts.size(), n_clusters);
            check_size("starts.size % n_clusters", starts.size() % n_clusters, 0);
            check_size("seed_points.n_columns", seed_points.n_columns(), points.n_columns());
            check_indices("starts", starts, seed_points.n_rows());
            const KMeansOptions options{
                .max_iter = max_iter, .tolerance = tolerance, .refine = refine};
            Partition partition = run_without_gil(
                [&] { return run_kmeans(problem, seed_points, starts, options, context); });
            return py::make_tuple(to_numpy(std::move(partition.labels)),
                                  to_numpy(std::move(partition.centers)), partition.cost,
                                  partition.n_iter);
        },
        "points"_a, "row_norms"_a, "seed_points"_a, "starts"_a, py::kw_only(), "metric"_a,
        "smoothing"_a, "n_clusters"_a, "max_iter"_a, "tolerance"_a, "refine"_a, "context"_a);

    m.def(
        "fill_empty_clusters",
        [](py::handle label_array, py::handle costs, py::handle row_norms, Metric metric,
           std::size_t n_clusters) {
            const auto labels = as_span<std::int32_t>(label_array);
            check_indices("labels", labels, n_clusters);
            const Points no_points;
            const KMeansProblem problem{
                no_points, as_sized_span<const float>("row_norms.size", row_norms, labels.size()),
                metric, 0, n_clusters};
            fill_empty_clusters(problem, labels,
                                as_sized_span<const float>("costs.size", costs, labels.size()));
        },
        "labels"_a, "costs"_a, "row_norms"_a, py::kw_only(), "metric"_a, "n_clusters"_a);
}

void bind_seeding(py::module_& m) {
    m.attr("seeding_candidates") = seeding_candidates;
    m.def(
        "seed_centers",
        [](const Points& points, py::handle norm_array, std::size_t n_clusters,
           py::handle draw_array, py::handle index_array, const Context& context) {
            const auto squared_norms =
                as_sized_span<const float>("squared_norms.size", norm_array, points.n_rows());
            const auto center_indices = as_span<std::int64_t>(index_array);
            check_min_size("n_clusters", n_clusters, 1);
            check_size("center_indices.size % n_clusters", center_indices.size() % n_clusters, 0);
            check_indices("center_indices", center_indices, points.n_rows());
            const std::size_t n_starts = center_indices.size() / n_clusters;
            const auto draws = as_sized_span<const double>(
                "draws.size", draw_array, n_starts * (n_clusters - 1) * seeding_candidates);
            run_without_gil([&] {
                seed_centers(points, squared_norms, n_clusters, draws, center_indices, context);
            });
        },
        "points"_a, "squared_norms"_a, "n_clusters"_a, "draws"_a, "center_indices"_a, "context"_a);
}

void bind_fuzzy_cmeans(py::module_& m) {
    m.def(
        "run_fuzzy_step",
        [](const Points& points, py::handle squared_norms, float fuzzifier, const Panel& sums,
           py::handle scales, py::handle biases, const Panel& memberships,
           const std::optional<Points>& columns, const std::optional<Panel>& next_sums,
           const Context& context) {
            const std::size_t n_rows = points.n_rows(), n_columns = points.n_columns(),
                              n_clusters = sums.width;
            check_size("sums.n_rows", sums.n_rows, n_columns);
            check_size("memberships.n_rows", memberships.n_rows, n_clusters);
            check_size("memberships.width", memberships.width, n_rows);
            if (next_sums) {
                check_size("next_sums.n_rows", next_sums->n_rows, n_columns);
                check_size("next_sums.width", next_sums->width, n_clusters);
            }
            if (next_sums && !points.is_dense()) {
                if (!columns)
                    throw py::value_error(
                        "columns is None; next_sums needs the transpose of sparse points");
                check_size("columns.n_rows", columns->n_rows(), n_columns);
                check_size("columns.n_columns", columns->n_columns(), n_rows);
            }
            const FuzzyState state{
                .points = points,
                .squared_norms =
                    as_sized_span<const float>("squared_norms.size", squared_norms, n_rows),
                .m = fuzzifier,
                .sums = sums,
                .terms = {.scales =
                              as_sized_span<const float>("scales.size", scales, n_clusters).data(),
                          .biases =
                              as_sized_span<const float>("biases.size", biases, n_clusters).data(),
                          .n_centers = n_clusters,
                          .stride = sums.stride},
                .memberships = memberships};
            FuzzyStepResult result = run_without_gil([&] {
                return run_fuzzy_step(state, columns ? &*columns : nullptr,
                                      next_sums ? &*next_sums : nullptr, context);
            });
            return py::make_tuple(result.objective, result.max_change,
                                  to_numpy(std::move(result.weights)),
                                  to_numpy(std::move(result.squared_norms)));
        },
        "points"_a, "squared_norms"_a, "m"_a, "sums"_a, "scales"_a, "biases"_a, "memberships"_a,
        "columns"_a, "next_sums"_a, "context"_a);
}

void bind_agglomerative(py::module_& m) {
    py::native_enum<Linkage>(m, "Linkage", "enum.Enum")
        .value("complete", Linkage::complete)
        .value("average", Linkage::average)
        .value("single", Linkage::single)
        .value("ward", Linkage::ward)
        .finalize();

    m.def(
        "compute_linkage",
        [](const Panel& products, const Points& points, py::handle norm_array, Linkage linkage,
           bool is_cosine, bool needs_sqrt, const Context& context) {
            check_size("products.n_rows", products.n_rows, points.n_rows());
            check_size("products.width", products.width, points.n_rows());
            const auto squared_norms =
                as_sized_span<const float>("squared_norms.size", norm_array, points.n_rows());
            return to_numpy(run_without_gil([&] {
                convert_products_to_distances(products, points, squared_norms, is_cosine, context);
                return build_linkage_matrix(find_merges(products, linkage, needs_sqrt, context));
            }));
        },
        "products"_a, "points"_a, "squared_norms"_a, py::kw_only(), "linkage"_a, "is_cosine"_a,
        "needs_sqrt"_a, "context"_a);
}

}  // namespace

void bind_cluster(py::module_& m) {
    bind_kmeans(m);
    bind_seeding(m);
    bind_fuzzy_cmeans(m);
    bind_agglomerative(m);
}

}  // namespace fuzzytext::bindings
