#include "convert.hpp"

namespace fuzzytext::bindings {
namespace {

Strings encode_strings(Texts texts) {
    Strings strings;
    strings.offsets.reserve(texts.size() + 1);
    Buffer<char> scratch;
    for (const TextView text : texts) {
        char* const begin = reserve_scratch(scratch, 4 * text.size + 1);
        char* out = begin;
        text.visit([&](const auto* cursor) {
            for (const auto* const end = cursor + text.size; cursor != end;)
                out = utf8::encode(out, read_character(cursor, end));
        });
        strings.push_back({begin, out});
    }
    return strings;
}

py::list decode_strings(const StringsView& strings) {
    py::list texts(strings.size());
    for (std::size_t i = 0; i < strings.size(); ++i) {
        PyObject* const text =
            PyUnicode_DecodeUTF8(strings[i].data(), strings[i].size(), "surrogatepass");
        if (text == nullptr) throw py::error_already_set();
        PyList_SET_ITEM(texts.ptr(), i, text);
    }
    return texts;
}

}  // namespace

void bind_strings(py::module_& m) {
    m.def(
        "encode_strings",
        [](Texts texts) {
            return to_numpy(run_without_gil([&] { return encode_strings(texts); }));
        },
        "texts"_a);
    m.def("decode_strings", &decode_strings, "strings"_a);
    m.def(
        "take_strings",
        [](const StringsView& strings, py::handle indices) {
            Strings selected;
            for (const std::size_t i : as_span<const std::int64_t>(indices)) {
                if (i >= strings.size())
                    throw py::index_error(py::str("index {} is out of range for {} strings")
                                              .format(i, strings.size()));
                selected.push_back(strings[i]);
            }
            return to_numpy(std::move(selected));
        },
        "strings"_a, "indices"_a);
}

}  // namespace fuzzytext::bindings
