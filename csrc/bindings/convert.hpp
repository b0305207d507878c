#pragma once

// Conversion between the core's types and Python objects.

#include <pybind11/native_enum.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/text/text_view.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

void bind_base(py::module_& m);
void bind_points(py::module_& m);
void bind_cluster(py::module_& m);
void bind_linear(py::module_& m);
void bind_strings(py::module_& m);
void bind_text(py::module_& m);
void bind_compat(py::module_& m);
void bind_similarity(py::module_& m);
void bind_profiles(py::module_& m);
void bind_language(py::module_& m);
void bind_classify(py::module_& m);
void bind_art(py::module_& m);
void bind_decomposition(py::module_& m);
void bind_matcher(py::module_& m);
void bind_linkage(py::module_& m);
void bind_selection(py::module_& m);

/// Copies a misaligned array, such as one that Dask received or a view of a file. The copy lives
/// until the call returns or, within a `BorrowScope`, as long as `array`.
py::array make_aligned_copy(const py::array& array);

/// A guard for constructing an object that borrows its arrays beyond the call.
struct BorrowScope {
    BorrowScope() noexcept { is_active = true; }
    ~BorrowScope() { is_active = false; }
    static inline thread_local bool is_active = false;
};

/// Borrows a contiguous array of exactly this type; nothing is converted. An array to be written
/// must be aligned, as a new one is.
template <class T>
std::span<T> as_span(py::handle object) {
    using Array = py::array_t<std::conditional_t<std::is_same_v<const T, const char>, std::uint8_t,
                                                 std::remove_const_t<T>>,
                              py::array::c_style>;
    if (!Array::check_(object)) throw py::value_error("an array has the wrong type or layout");
    auto array = py::reinterpret_borrow<py::array>(object);
    if (reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T) != 0)
        array = make_aligned_copy(array);
    void* const data = std::is_const_v<T> ? const_cast<void*>(array.data()) : array.mutable_data();
    return {static_cast<T*>(data), static_cast<std::size_t>(array.size())};
}

/// Throws `ValueError`, with `name` and both values, unless `actual == expected`.
void check_size(const char* name, std::size_t actual, std::size_t expected);
/// Throws `ValueError`, with `name` and both values, unless `actual >= minimum`.
void check_min_size(const char* name, std::size_t actual, std::size_t minimum);

/// Borrows a contiguous array that must have `size` items.
template <class T>
std::span<T> as_sized_span(const char* name, py::handle object, std::size_t size) {
    const auto values = as_span<T>(object);
    check_size(name, values.size(), size);
    return values;
}

[[noreturn]] void throw_index_error(const char* name, std::int64_t index, std::size_t end);

/// Throws `ValueError`, with `name` and the value, unless every index is in [0, end).
template <class T>
void check_indices(const char* name, std::span<T> indices, std::size_t end) {
    for (const auto index : indices) {
        if (static_cast<std::size_t>(index) >= end) throw_index_error(name, index, end);
    }
}

/// Borrows offsets, which must be non-decreasing from 0 to `size`.
std::span<const std::int64_t> as_offsets(py::handle object, std::size_t size);

template <class T>
py::array to_numpy(Buffer<T>&& buffer) {
    using Item = std::conditional_t<std::is_same_v<T, char>, std::uint8_t, T>;
    auto heap_buffer = std::make_unique<Buffer<T>>(std::move(buffer));
    const py::capsule owner(heap_buffer.get(),
                            [](void* pointer) { delete static_cast<Buffer<T>*>(pointer); });
    Buffer<T>& released_buffer = *heap_buffer.release();
    return py::array_t<Item>(released_buffer.size(),
                             reinterpret_cast<Item*>(released_buffer.data()), owner);
}

inline py::tuple to_numpy(Strings&& strings) {
    return py::make_tuple(to_numpy(std::move(strings.bytes)), to_numpy(std::move(strings.offsets)));
}

template <class Value>
py::tuple to_numpy(Csr<Value>&& rows) {
    return py::make_tuple(to_numpy(std::move(rows.offsets)), to_numpy(std::move(rows.columns)),
                          to_numpy(std::move(rows.values)));
}

template <class Function>
auto run_without_gil(const Function& function) {
    const py::gil_scoped_release released;
    return function();
}

/// Converts an `ExecutionContext`: (thread_count, instruction_set, progress_callback).
Context as_context(py::handle settings);
/// Borrows a `CsrMatrix`: (offsets, columns, values, n_columns). It must have passed `check_rows`.
CsrView as_csr_view(py::handle rows);
/// Borrows packed strings: (bytes, offsets).
StringsView as_strings(py::handle strings);
/// Borrows the views of a Cython `Texts` object.
Texts as_texts(py::handle texts);

/// A pybind11 argument caster that calls `convert`.
template <class T, T (*convert)(py::handle)>
struct BorrowingCaster {
    PYBIND11_TYPE_CASTER(T, py::detail::const_name("object"));
    bool load(py::handle source, bool) {
        value = convert(source);
        return true;
    }
};

}  // namespace fuzzytext::bindings

namespace pybind11::detail {

template <>
struct type_caster<fuzzytext::Context>
    : fuzzytext::bindings::BorrowingCaster<fuzzytext::Context, fuzzytext::bindings::as_context> {};
template <>
struct type_caster<fuzzytext::CsrView>
    : fuzzytext::bindings::BorrowingCaster<fuzzytext::CsrView, fuzzytext::bindings::as_csr_view> {};
template <>
struct type_caster<fuzzytext::StringsView>
    : fuzzytext::bindings::BorrowingCaster<fuzzytext::StringsView,
                                           fuzzytext::bindings::as_strings> {};
template <>
struct type_caster<fuzzytext::Texts>
    : fuzzytext::bindings::BorrowingCaster<fuzzytext::Texts, fuzzytext::bindings::as_texts> {};

}  // namespace pybind11::detail
