#pragma once

// Conversion of panels and points from Python.

#include "convert.hpp"
#include "fuzzytext/base/points.hpp"

namespace fuzzytext::bindings {

/// Borrows a Python `Panel`: (padded, width).
Panel as_panel(py::handle panel);
/// Borrows a Python `CsrMatrix` or `Panel`.
Points as_points(py::handle points);

}  // namespace fuzzytext::bindings

namespace pybind11::detail {

template <>
struct type_caster<fuzzytext::Panel>
    : fuzzytext::bindings::BorrowingCaster<fuzzytext::Panel, fuzzytext::bindings::as_panel> {};
template <>
struct type_caster<fuzzytext::Points>
    : fuzzytext::bindings::BorrowingCaster<fuzzytext::Points, fuzzytext::bindings::as_points> {};

}  // namespace pybind11::detail
