#include "convert.hpp"

namespace fuzzytext::bindings {

void bind_base(py::module_& m) {
    py::native_enum<Isa>(m, "InstructionSet", "enum.IntEnum")
        .value("baseline", Isa::baseline)
        .value("avx2", Isa::avx2)
        .value("avx512", Isa::avx512)
        .finalize();
    m.def("is_supported", &is_supported, "isa"_a);
    m.def(
        "check_rows",
        [](const CsrView& rows, const Context& context) {
            return run_without_gil([&] { return check_rows(rows, context); });
        },
        "rows"_a, "context"_a);
    m.def(
        "count_column_entries",
        [](py::handle columns, std::size_t n_columns) {
            return to_numpy(
                count_column_entries({{}, as_span<const std::int32_t>(columns), {}, n_columns}));
        },
        "columns"_a, "n_columns"_a);
}

}  // namespace fuzzytext::bindings
