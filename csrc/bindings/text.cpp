#include "convert.hpp"
#include "fuzzytext/text/term_counter.hpp"
#include "fuzzytext/text/weighting.hpp"
#include "ngram_range.hpp"

namespace fuzzytext::bindings {
namespace {

/// Calls `function` with a zero of type `double` or `float`.
template <class Function>
auto dispatch_precision(bool use_float64, const Function& function) {
    return use_float64 ? function(0.0) : function(0.f);
}

bool is_float64(py::handle array) { return py::array_t<double>::check_(array); }

Analyzer make_analyzer(Unit unit, unsigned min_n, unsigned max_n, bool lowercase,
                       bool strip_accents, bool folds_before_reordering, unsigned min_word_length,
                       Texts stop_words) {
    check_ngram_range(min_n, max_n, Analyzer::max_ngram_length);
    Analyzer analyzer{.unit = unit,
                      .min_n = min_n,
                      .max_n = max_n,
                      .folding = {.lowercase = lowercase,
                                  .strip_accents = strip_accents,
                                  .folds_before_reordering = folds_before_reordering},
                      .min_word_length = min_word_length,
                      .stop_words = nullptr};
    analyzer.set_stop_words(stop_words);
    return analyzer;
}

void bind_analyzer(py::module_& m) {
    py::native_enum<Unit>(m, "NgramUnit", "enum.Enum")
        .value("word", Unit::word)
        .value("character", Unit::character)
        .value("character_in_word", Unit::character_in_word)
        .value("byte", Unit::byte)
        .value("name_character", Unit::name)
        .finalize();
    py::class_<Analyzer>(m, "Analyzer")
        .def(py::init(&make_analyzer), py::kw_only(), "unit"_a, "min_n"_a, "max_n"_a, "lowercase"_a,
             "strip_accents"_a, "folds_before_reordering"_a = false, "min_word_length"_a,
             "stop_words"_a);
    m.attr("max_ngram_length") = Analyzer::max_ngram_length;
}

void bind_term_counter(py::module_& m) {
    py::class_<TermCounter>(m, "TermCounter")
        .def(py::init<Analyzer, bool, bool>(), "analyzer"_a, py::kw_only(), "keeps_rows"_a,
             "counts_occurrences"_a)
        .def(
            "add_texts",
            [](TermCounter& counter, Texts texts, const Context& context) {
                run_without_gil([&] { counter.add_texts(texts, context); });
            },
            "texts"_a, "context"_a)
        .def(
            "add_statistics",
            [](TermCounter& counter, const StringsView& terms, py::handle document_frequencies,
               py::handle occurrence_counts) {
                const auto frequencies = as_sized_span<const std::int64_t>(
                    "document_frequencies", document_frequencies, terms.size());
                const auto occurrences = as_span<const std::int64_t>(occurrence_counts);
                run_without_gil([&] { counter.add_statistics(terms, frequencies, occurrences); });
            },
            "terms"_a, "document_frequencies"_a, "occurrence_counts"_a)
        .def(
            "compute_statistics",
            [](TermCounter& counter, const Context& context) {
                auto statistics =
                    run_without_gil([&] { return counter.compute_statistics(context); });
                return py::make_tuple(to_numpy(std::move(statistics.terms)),
                                      to_numpy(std::move(statistics.n_documents)),
                                      to_numpy(std::move(statistics.n_occurrences)));
            },
            "context"_a)
        .def(
            "take_rows",
            [](TermCounter& counter, py::handle columns, bool use_float64, const Context& context) {
                const auto term_columns = as_span<const std::int32_t>(columns);
                return dispatch_precision(use_float64, [&]<class Value>(Value) {
                    return to_numpy(run_without_gil(
                        [&] { return counter.take_rows<Value>(term_columns, context); }));
                });
            },
            "columns"_a, "use_float64"_a, "context"_a);
}

void bind_vocabulary(py::module_& m) {
    py::class_<Vocabulary>(m, "Vocabulary")
        .def(py::init([](const StringsView& terms) {
                 auto vocabulary = std::make_unique<Vocabulary>();
                 run_without_gil([&] { return vocabulary->insert(terms); });
                 return vocabulary;
             }),
             "terms"_a);

    m.def(
        "count_terms",
        [](const Analyzer& analyzer, const Vocabulary* vocabulary, std::size_t n_hashed,
           Texts texts, bool use_float64, const Context& context) {
            return dispatch_precision(use_float64, [&]<class Value>(Value) {
                return to_numpy(run_without_gil([&] {
                    return count_terms<Value>(analyzer, vocabulary, n_hashed, texts, context);
                }));
            });
        },
        "analyzer"_a, "vocabulary"_a, "n_hashed"_a, "texts"_a, "use_float64"_a, "context"_a);
}

void bind_weighting(py::module_& m) {
    m.def(
        "apply_weights",
        [](py::handle offsets, py::handle columns, py::handle values, char term_frequency,
           py::handle idf, bool unit_length, py::handle divisors, const Context& context) {
            return dispatch_precision(is_float64(values), [&]<class Value>(Value) {
                const auto data = as_span<Value>(values);
                const auto row_offsets = as_offsets(offsets, data.size());
                const auto indices =
                    as_sized_span<const std::int32_t>("columns", columns, data.size());
                Weights<Value> weights{term_frequency, {}, unit_length, {}};
                if (!idf.is_none()) weights.idf = as_span<const Value>(idf);
                if (!divisors.is_none()) {
                    weights.divisors =
                        as_sized_span<const double>("divisors", divisors, row_offsets.size() - 1);
                }
                return run_without_gil([&] {
                    return weigh(row_offsets, indices.data(), data.data(), weights, context);
                });
            });
        },
        "offsets"_a, "columns"_a, "values"_a, "term_frequency"_a, "idf"_a, "unit_length"_a,
        "divisors"_a, "context"_a);

    m.def(
        "merge_trailing_columns",
        [](py::handle offsets, py::handle columns, py::handle values, std::int32_t column) {
            dispatch_precision(is_float64(values), [&]<class Value>(Value) {
                merge_trailing_columns(as_span<std::int64_t>(offsets),
                                       as_span<std::int32_t>(columns).data(),
                                       as_span<Value>(values).data(), column);
            });
        },
        "offsets"_a, "columns"_a, "values"_a, "column"_a);
}

}  // namespace

void bind_text(py::module_& m) {
    bind_analyzer(m);
    bind_vocabulary(m);
    bind_term_counter(m);
    bind_weighting(m);
}

}  // namespace fuzzytext::bindings
