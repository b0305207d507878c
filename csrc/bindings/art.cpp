#include "convert.hpp"
#include "fuzzytext/art/network.hpp"

namespace fuzzytext::bindings {
namespace {

std::unique_ptr<ArtNetwork> make_network(const CsrView& lower, py::handle upper, py::handle labels,
                                         double alpha, bool uses_difference_choice, double max_size,
                                         double learning_rate, bool is_anchored,
                                         bool uses_negative_tracking, double epsilon) {
    const auto upper_values = as_span<const float>(upper);
    const auto box_labels = as_span<const std::int32_t>(labels);
    const ArtParameters parameters{.alpha = alpha,
                                   .uses_difference_choice = uses_difference_choice,
                                   .max_size = max_size,
                                   .learning_rate = learning_rate,
                                   .is_anchored = is_anchored,
                                   .uses_negative_tracking = uses_negative_tracking,
                                   .epsilon = epsilon};
    return run_without_gil(
        [&] { return std::make_unique<ArtNetwork>(lower, upper_values, box_labels, parameters); });
}

py::tuple export_categories(const ArtNetwork& network) {
    auto [lower, upper] = run_without_gil([&] { return network.boxes().export_corners(); });
    return py::make_tuple(
        to_numpy(std::move(lower)), to_numpy(std::move(upper)),
        py::array_t<std::int32_t>(network.labels().size(), network.labels().data()));
}

/// The NumPy arrays behind an `ArtPredictions`.
struct PredictionArrays {
    PredictionArrays(std::size_t n_rows, std::size_t n_labels)
        : costs({n_rows, n_labels}),
          winners(n_rows),
          winning_labels(n_rows),
          similarities(n_rows),
          min_expanded_sizes(n_rows) {}

    py::array_t<double> costs;
    py::array_t<std::int32_t> winners, winning_labels;
    py::array_t<double> similarities, min_expanded_sizes;
};

PredictionArrays predict_rows(const ArtNetwork& network, const CsrView& rows, std::size_t n_labels,
                              const Context& context) {
    PredictionArrays arrays(rows.n_rows(), n_labels);
    const ArtPredictions out{as_span<double>(arrays.costs), as_span<std::int32_t>(arrays.winners),
                             as_span<std::int32_t>(arrays.winning_labels),
                             as_span<double>(arrays.similarities),
                             as_span<double>(arrays.min_expanded_sizes)};
    run_without_gil([&] { network.predict_rows(rows, out, context); });
    return arrays;
}

py::array train_networks(const std::vector<ArtNetwork*>& networks, const CsrView& rows,
                         py::handle labels, py::handle orders, const Context& context) {
    const auto row_labels = as_sized_span<const std::int32_t>("labels", labels, rows.n_rows());
    const auto row_indices = as_span<const std::int64_t>(orders);
    return to_numpy(run_without_gil(
        [&] { return train_art_networks(networks, rows, row_labels, row_indices, context); }));
}

}  // namespace

void bind_art(py::module_& m) {
    py::class_<PredictionArrays>(m, "ArtPredictions")
        .def_readonly("costs", &PredictionArrays::costs)
        .def_readonly("winners", &PredictionArrays::winners)
        .def_readonly("winning_labels", &PredictionArrays::winning_labels)
        .def_readonly("similarities", &PredictionArrays::similarities)
        .def_readonly("min_expanded_sizes", &PredictionArrays::min_expanded_sizes);

    py::class_<ArtNetwork>(m, "ArtNetwork")
        .def(py::init(&make_network), "lower"_a, "upper"_a, "labels"_a, py::kw_only(), "alpha"_a,
             "uses_difference_choice"_a, "max_size"_a, "learning_rate"_a, "is_anchored"_a,
             "uses_negative_tracking"_a, "epsilon"_a)
        .def("export_categories", &export_categories)
        .def("predict_rows", &predict_rows, "rows"_a, "n_labels"_a, "context"_a);

    m.def("train_art_networks", &train_networks, "networks"_a, "rows"_a, "labels"_a, "orders"_a,
          "context"_a);
}

}  // namespace fuzzytext::bindings
