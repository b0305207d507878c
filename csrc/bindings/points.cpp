#include "points.hpp"

#include "fuzzytext/base/packing.hpp"

namespace fuzzytext::bindings {

Panel as_panel(py::handle panel) {
    const auto [array, width] = panel.cast<std::pair<py::array, std::size_t>>();
    float* const values = as_span<float>(array).data();
    check_size("panel.padded.ndim", array.ndim(), 2);
    check_min_size("panel.width", width, 1);
    check_size("panel.padded.shape[1]", array.shape(1), pad_width(width));
    return {values, static_cast<std::size_t>(array.shape(0)), width, pad_width(width)};
}

Points as_points(py::handle points) {
    return py::len(points) == 2 ? Points(as_panel(points)) : Points(as_csr_view(points));
}

namespace {

template <class T>
py::array pack_typed_rows(const py::array& rows, py::handle origin, double scale, bool normalize,
                          const Panel& out, const Context& context) {
    const auto values = as_sized_span<const T>("rows.size", rows, out.n_rows * out.width);
    const auto shifts = as_sized_span<const double>("origin.size", origin, out.width);
    return to_numpy(run_without_gil(
        [&] { return pack_rows(values.data(), shifts.data(), scale, normalize, out, context); }));
}

void bind_scaling(py::module_& m) {
    m.def(
        "pack_rows",
        [](const py::array& rows, py::handle origin, double scale, bool normalize, const Panel& out,
           const Context& context) {
            const auto pack =
                rows.itemsize() == 4 ? pack_typed_rows<float> : pack_typed_rows<double>;
            return pack(rows, origin, scale, normalize, out, context);
        },
        "rows"_a, "origin"_a, "scale"_a, "normalize"_a, "out"_a, "context"_a);
    m.def(
        "scale_rows",
        [](const CsrView& rows, double scale, bool normalize, const Context& context) {
            auto [values, squared_norms] =
                run_without_gil([&] { return scale_rows(rows, scale, normalize, context); });
            return py::make_tuple(to_numpy(std::move(values)), to_numpy(std::move(squared_norms)));
        },
        "rows"_a, "scale"_a, "normalize"_a, "context"_a);
}

void bind_products(py::module_& m) {
    m.def(
        "multiply",
        [](const Points& points, const Panel& panel, const Panel& out, const Context& context) {
            check_size("panel.n_rows", panel.n_rows, points.n_columns());
            check_size("out.n_rows", out.n_rows, points.n_rows());
            check_size("out.width", out.width, panel.width);
            run_without_gil([&] { multiply(points, panel, out, context); });
        },
        "points"_a, "panel"_a, "out"_a, "context"_a);
    m.def(
        "multiply_transposed",
        [](const Panel& points, const Panel& panel, const Panel& out, const Context& context) {
            check_size("panel.n_rows", panel.n_rows, points.n_rows);
            check_size("out.n_rows", out.n_rows, points.width);
            check_size("out.width", out.width, panel.width);
            run_without_gil([&] { multiply_transposed(Points(points), panel, out, context); });
        },
        "points"_a, "panel"_a, "out"_a, "context"_a);
}

}  // namespace

void bind_points(py::module_& m) {
    m.attr("panel_lanes") = panel_lanes;
    bind_scaling(m);
    bind_products(m);
    m.def(
        "add_rows",
        [](const CsrView& a, const CsrView& b, const Context& context) {
            check_size("b.n_rows", b.n_rows(), a.n_rows());
            return to_numpy(run_without_gil([&] { return add_rows(a, b, context); }));
        },
        "a"_a, "b"_a, "context"_a);
    m.def(
        "transpose",
        [](const CsrView& rows, const Context& context) {
            return to_numpy(run_without_gil([&] { return transpose(rows, context); }));
        },
        "rows"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
