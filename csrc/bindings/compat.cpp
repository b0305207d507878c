#include "convert.hpp"
#include "fuzzytext/compat/term_columns.hpp"
#include "fuzzytext/text/term_counter.hpp"
#include "ngram_range.hpp"

namespace fuzzytext::bindings {
namespace {

using TokenCharacters = CharacterMap::TokenCharacters;

/// Calls `count_rows` without the GIL, and returns its CSR arrays. Its argument is a zero of type
/// `dtype` if that is float32 or float64, and of type int64 otherwise.
template <class CountRows>
py::tuple dispatch_dtype(const py::dtype& dtype, const CountRows& count_rows) {
    const auto count_as = [&](auto zero) {
        return to_numpy(run_without_gil([&] { return count_rows(zero); }));
    };
    if (dtype.equal(py::dtype::of<float>())) return count_as(0.f);
    return dtype.equal(py::dtype::of<double>()) ? count_as(0.0) : count_as(std::int64_t{0});
}

std::shared_ptr<CharacterMap> make_character_map(
    TokenCharacters token_characters, bool lowercase, bool drops_non_ascii, bool rejects_surrogates,
    py::handle traits, std::unordered_map<std::uint32_t, std::string> replacements) {
    const auto trait_bits = as_span<const std::uint8_t>(traits);
    return std::make_shared<CharacterMap>(
        CharacterMap::Rules{.token_characters = token_characters,
                            .lowercase = lowercase,
                            .drops_non_ascii = drops_non_ascii,
                            .rejects_surrogates = rejects_surrogates,
                            .traits = {trait_bits.begin(), trait_bits.end()},
                            .replacements = {replacements.begin(), replacements.end()}});
}

Analyzer make_analyzer(std::shared_ptr<CharacterMap> character_map, Unit unit, unsigned min_n,
                       unsigned max_n, unsigned min_word_length, const StringsView& stop_words) {
    check_ngram_range(min_n, max_n, Analyzer::max_ngram_length);
    std::shared_ptr<Vocabulary> stop_vocabulary;
    if (stop_words.size() != 0) {
        stop_vocabulary = std::make_shared<Vocabulary>();
        stop_vocabulary->insert(stop_words);
    }
    return {.unit = unit,
            .min_n = min_n,
            .max_n = max_n,
            .folding = {},
            .min_word_length = min_word_length,
            .stop_words = stop_vocabulary,
            .character_map = character_map};
}

void bind_character_map(py::module_& m) {
    py::register_local_exception<CharacterMap::LoneSurrogate>(m, "LoneSurrogateError",
                                                              PyExc_ValueError);
    py::native_enum<TokenCharacters>(m, "TokenCharacters", "enum.Enum")
        .value("words", TokenCharacters::words)
        .value("non_whitespace", TokenCharacters::non_whitespace)
        .value("all", TokenCharacters::all)
        .finalize();
    py::class_<CharacterMap, std::shared_ptr<CharacterMap>>(m, "CharacterMap")
        .def(py::init(&make_character_map), py::kw_only(), "token_characters"_a, "lowercase"_a,
             "drops_non_ascii"_a, "rejects_surrogates"_a, "traits"_a, "replacements"_a)
        .def("make_analyzer", &make_analyzer, py::kw_only(), "unit"_a, "min_n"_a, "max_n"_a,
             "min_word_length"_a, "stop_words"_a);
}

void bind_term_columns(py::module_& m) {
    py::class_<TermColumnMap>(m, "TermColumnMap")
        .def(py::init([](const StringsView& terms, py::handle columns, std::size_t n_columns) {
                 const auto term_columns = as_span<const std::int32_t>(columns);
                 return run_without_gil([&] {
                     return std::make_unique<TermColumnMap>(terms, term_columns, n_columns);
                 });
             }),
             "terms"_a, "columns"_a, "n_columns"_a)
        .def(
            "count_terms",
            [](const TermColumnMap& column_map, const Analyzer& analyzer, Texts texts,
               const py::dtype& dtype, const Context& context) {
                return dispatch_dtype(dtype, [&]<class Value>(Value) {
                    return column_map.count_terms<Value>(analyzer, texts, context);
                });
            },
            "analyzer"_a, "texts"_a, "dtype"_a, "context"_a);

    m.def(
        "count_hashed_terms",
        [](const Analyzer& analyzer, std::uint32_t n_columns, bool alternate_sign, Texts texts,
           const py::dtype& dtype, const Context& context) {
            return dispatch_dtype(dtype, [&]<class Value>(Value) {
                return count_hashed_terms<Value>(analyzer, n_columns, alternate_sign, texts,
                                                 context);
            });
        },
        "analyzer"_a, "n_columns"_a, "alternate_sign"_a, "texts"_a, "dtype"_a, "context"_a);
    m.def(
        "take_rows_by_first_occurrence",
        [](TermCounter& counter, const py::dtype& dtype, const Context& context) {
            auto ranks = run_without_gil([&] { return counter.rank_by_first_occurrence(); });
            const py::tuple rows = dispatch_dtype(dtype, [&]<class Value>(Value) {
                return counter.take_rows<Value>(ranks, context);
            });
            return py::make_tuple(to_numpy(std::move(ranks)), rows);
        },
        "counter"_a, "dtype"_a, "context"_a);
    m.def(
        "renumber_columns",
        [](py::handle columns, py::handle new_columns, const Context& context) {
            const auto entries = as_span<std::int32_t>(columns);
            const auto mapping = as_span<const std::int32_t>(new_columns);
            run_without_gil([&] { renumber_columns(entries, mapping, context); });
        },
        "columns"_a, "new_columns"_a, "context"_a);
}

}  // namespace

void bind_compat(py::module_& m) {
    bind_character_map(m);
    bind_term_columns(m);
}

}  // namespace fuzzytext::bindings
