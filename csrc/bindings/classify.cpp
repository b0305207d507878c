#include "convert.hpp"
#include "fuzzytext/classify/lvq.hpp"
#include "fuzzytext/classify/prototypes.hpp"
#include "fuzzytext/classify/softmax.hpp"

namespace fuzzytext::bindings {
namespace {

template <class T>
using ContiguousArray = py::array_t<T, py::array::c_style | py::array::forcecast>;

/// A view of a matrix with one row per sample and one column per class.
template <class T>
struct ScoreMatrix {
    explicit ScoreMatrix(const ContiguousArray<T>& array) {
        check_size("scores.ndim", array.ndim(), 2);
        check_min_size("scores.shape[1]", array.shape(1), 1);
        values = array.data();
        n_rows = array.shape(0);
        n_classes = array.shape(1);
    }
    [[nodiscard]] std::span<const T> row(std::size_t i) const {
        return {values + i * n_classes, n_classes};
    }

    const T* values;
    std::size_t n_rows, n_classes;
};

py::array compute_softmax_rows(const ContiguousArray<double>& scores,
                               const ContiguousArray<double>& magnitudes, double scale,
                               double exponent, double smoothing) {
    const ScoreMatrix<double> matrix(scores);
    check_size("magnitudes", magnitudes.size(), matrix.n_rows);
    py::array_t<double> probabilities({matrix.n_rows, matrix.n_classes});
    double* const out = probabilities.mutable_data();
    const double* const row_magnitudes = magnitudes.data();
    run_without_gil([&] {
        for (std::size_t i = 0; i < matrix.n_rows; ++i) {
            const double factor = scale * std::pow(std::max(row_magnitudes[i], 1e-12), exponent);
            compute_softmax(matrix.row(i), factor, smoothing, out + i * matrix.n_classes);
        }
    });
    return probabilities;
}

py::tuple find_top_two_by_row(const ContiguousArray<double>& probabilities) {
    const ScoreMatrix<double> matrix(probabilities);
    py::array_t<py::ssize_t> indices(matrix.n_rows);
    py::array_t<double> best(matrix.n_rows), runner_up(matrix.n_rows);
    for (std::size_t i = 0; i < matrix.n_rows; ++i) {
        const TopTwo top = find_top_two(matrix.row(i));
        indices.mutable_data()[i] = static_cast<py::ssize_t>(top.index);
        best.mutable_data()[i] = top.best;
        runner_up.mutable_data()[i] = top.runner_up;
    }
    return py::make_tuple(indices, best, runner_up);
}

/// Returns each row's argmax, or `fallback` for a row of zeros.
py::array find_best_classes(const ContiguousArray<float>& scores, py::ssize_t fallback) {
    const ScoreMatrix<float> matrix(scores);
    py::array_t<py::ssize_t> indices(matrix.n_rows);
    for (std::size_t i = 0; i < matrix.n_rows; ++i) {
        const auto row = matrix.row(i);
        const bool is_zero = std::ranges::all_of(row, [](float score) { return score == 0; });
        indices.mutable_data()[i] =
            is_zero ? fallback : std::ranges::max_element(row) - row.begin();
    }
    return indices;
}

py::tuple compute_prototypes(const CsrView& rows, py::handle labels, std::size_t n_classes,
                             double repulsion, const Context& context) {
    const auto row_labels = as_sized_span<const std::int32_t>("labels", labels, rows.n_rows());
    return to_numpy(run_without_gil(
        [&] { return compute_class_prototypes(rows, row_labels, n_classes, repulsion, context); }));
}

void train_lvq_epoch(const CsrView& rows, py::handle labels, py::handle order, py::handle panel,
                     py::handle prototype_labels, bool is_cosine, bool updates_pairs, double window,
                     double initial_rate, double final_rate, const Context& context) {
    const auto row_labels = as_sized_span<const std::int32_t>("labels", labels, rows.n_rows());
    const auto row_indices = as_span<const std::int64_t>(order);
    const auto prototypes = as_span<float>(panel);
    const auto prototype_classes = as_span<const std::int32_t>(prototype_labels);
    const LvqParameters parameters{.is_cosine = is_cosine,
                                   .updates_pairs = updates_pairs,
                                   .window = window,
                                   .initial_rate = initial_rate,
                                   .final_rate = final_rate};
    run_without_gil([&] {
        train_lvq(rows, row_labels, row_indices, prototypes, prototype_classes, parameters,
                  context);
    });
}

}  // namespace

void bind_classify(py::module_& m) {
    m.def("compute_softmax", &compute_softmax_rows, "scores"_a, "magnitudes"_a, "scale"_a,
          "exponent"_a, "smoothing"_a);
    m.def("find_top_two", &find_top_two_by_row, "probabilities"_a);
    m.def("find_best_classes", &find_best_classes, "scores"_a, "fallback"_a);
    m.def("compute_class_prototypes", &compute_prototypes, "rows"_a, "labels"_a, py::kw_only(),
          "n_classes"_a, "repulsion"_a, "context"_a);
    m.def("train_lvq", &train_lvq_epoch, "rows"_a, "labels"_a, "order"_a, "panel"_a,
          "prototype_labels"_a, py::kw_only(), "is_cosine"_a, "updates_pairs"_a, "window"_a,
          "initial_rate"_a, "final_rate"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
