#include "convert.hpp"

namespace fuzzytext::bindings {
namespace {

py::handle get_item(py::handle tuple, py::ssize_t i) {
    PyObject* const item = PyTuple_GetItem(tuple.ptr(), i);
    if (item == nullptr) throw py::error_already_set();
    return item;
}

}  // namespace

py::array make_aligned_copy(const py::array& array) {
    const py::array copy = array.attr("copy")();
    if (BorrowScope::is_active) py::detail::keep_alive_impl(array, copy);
    py::detail::loader_life_support::add_patient(copy);
    return copy;
}

void check_size(const char* name, std::size_t actual, std::size_t expected) {
    if (actual != expected)
        throw py::value_error(py::str("{} is {}; expected {}").format(name, actual, expected));
}

void check_min_size(const char* name, std::size_t actual, std::size_t minimum) {
    if (actual < minimum)
        throw py::value_error(
            py::str("{} is {}; expected {} or more").format(name, actual, minimum));
}

void throw_index_error(const char* name, std::int64_t index, std::size_t end) {
    throw py::value_error(
        py::str("{} holds {}; expected an index below {}").format(name, index, end));
}

std::span<const std::int64_t> as_offsets(py::handle object, std::size_t size) {
    const auto offsets = as_span<const std::int64_t>(object);
    if (!are_valid_offsets(offsets, size))
        throw py::value_error(
            py::str("offsets do not match their data; expected non-decreasing values from 0 to {}")
                .format(size));
    return offsets;
}

Context as_context(py::handle settings) {
    Context context;
    context.thread_count = std::max(1u, get_item(settings, 0).cast<unsigned>());
    context.isa = static_cast<Isa>(get_item(settings, 1).cast<int>());
    if (!is_supported(context.isa)) throw py::value_error("this CPU lacks that instruction set");
    context.poll = [progress_callback = get_item(settings, 2)](std::size_t completed,
                                                               std::size_t total) {
        const py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (total != 0 && !progress_callback.is_none()) progress_callback(completed, total);
    };
    return context;
}

CsrView as_csr_view(py::handle rows) {
    return {as_span<const std::int64_t>(get_item(rows, 0)),
            as_span<const std::int32_t>(get_item(rows, 1)), as_span<const float>(get_item(rows, 2)),
            get_item(rows, 3).cast<std::size_t>()};
}

StringsView as_strings(py::handle strings) {
    const auto bytes = as_span<const char>(get_item(strings, 0));
    return {bytes, as_offsets(get_item(strings, 1), bytes.size())};
}

Texts as_texts(py::handle texts) {
    const py::object capsule = texts.attr("_views");
    const void* const views = PyCapsule_GetPointer(capsule.ptr(), "fuzzytext.views");
    if (views == nullptr) throw py::error_already_set();
    return *static_cast<const std::vector<TextView>*>(views);
}

}  // namespace fuzzytext::bindings
