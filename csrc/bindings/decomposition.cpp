#include "fuzzytext/decomposition/basis.hpp"
#include "fuzzytext/decomposition/poisson.hpp"
#include "points.hpp"

namespace fuzzytext::bindings {
namespace {

void check_basis_shape(const std::vector<Panel>& basis, std::size_t n_rows, std::size_t width) {
    for (const Panel& panel : basis) {
        check_size("basis[i].n_rows", panel.n_rows, n_rows);
        check_size("basis[i].width", panel.width, width);
    }
}

}  // namespace

void bind_decomposition(py::module_& m) {
    m.def(
        "update_poisson",
        [](const CsrView& counts, const Panel& factor, const Panel& fixed_factor, py::handle totals,
           std::size_t max_iterations, float tolerance, float min_value, bool needs_loss,
           const Context& context) {
            check_size("factor.n_rows", factor.n_rows, counts.n_rows());
            check_size("fixed_factor.n_rows", fixed_factor.n_rows, counts.n_columns);
            check_size("fixed_factor.width", fixed_factor.width, factor.width);
            check_min_size("max_iterations", max_iterations, 1);
            const PoissonUpdate update{
                .fixed_factor = fixed_factor,
                .totals = as_sized_span<const float>("totals.size", totals, factor.stride).data(),
                .max_iterations = max_iterations,
                .tolerance = tolerance,
                .min_value = min_value};
            PoissonStepResult result = run_without_gil(
                [&] { return update_poisson(counts, factor, update, needs_loss, context); });
            return py::make_tuple(result.loss, to_numpy(std::move(result.totals)));
        },
        "counts"_a, "factor"_a, "fixed_factor"_a, "totals"_a, py::kw_only(), "max_iterations"_a,
        "tolerance"_a, "min_value"_a, "needs_loss"_a, "context"_a);

    m.def(
        "orthogonalize_block",
        [](const std::vector<Panel>& basis, const Panel& block, const Panel& coefficients,
           const Panel& gram, const Context& context) {
            check_basis_shape(basis, block.n_rows, block.width);
            check_size("coefficients.n_rows", coefficients.n_rows, basis.size() * block.width);
            check_size("coefficients.width", coefficients.width, block.width);
            check_size("gram.n_rows", gram.n_rows, block.width);
            check_size("gram.width", gram.width, block.width);
            run_without_gil(
                [&] { orthogonalize_block(basis, block, coefficients, gram, context); });
        },
        "basis"_a, "block"_a, "coefficients"_a, "gram"_a, "context"_a);

    m.def(
        "add_combination",
        [](const std::vector<Panel>& basis, const Panel& coefficients, const Panel& out,
           const Context& context) {
            check_min_size("len(basis)", basis.size(), 1);
            check_basis_shape(basis, out.n_rows, basis[0].width);
            check_size("coefficients.n_rows", coefficients.n_rows, basis.size() * basis[0].width);
            check_size("coefficients.width", coefficients.width, out.width);
            run_without_gil([&] { add_combination(basis, coefficients, out, context); });
        },
        "basis"_a, "coefficients"_a, "out"_a, "context"_a);

    m.def(
        "compute_lower_gram",
        [](const CsrView& rows, const CsrView& columns, const Context& context) {
            check_size("columns.n_rows", columns.n_rows(), rows.n_columns);
            return to_numpy(
                run_without_gil([&] { return compute_lower_gram(rows, columns, context); }));
        },
        "rows"_a, "columns"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
