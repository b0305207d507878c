#include "fuzzytext/similarity/average_linkage.hpp"
#include "fuzzytext/similarity/cosine_index.hpp"
#include "fuzzytext/similarity/cosine_panel.hpp"
#include "fuzzytext/similarity/grouping.hpp"
#include "points.hpp"

namespace fuzzytext::bindings {
namespace {

template <class T>
std::unique_ptr<T> build_without_gil(const CsrView& choices, const Context& context) {
    return run_without_gil([&] { return std::make_unique<T>(choices, context); });
}

}  // namespace

void bind_similarity(py::module_& m) {
    using Choices = SearchOptions::Choices;
    py::native_enum<Choices>(m, "EligibleChoices", "enum.IntEnum",
                             "The choices that a query may match, relative to its row index.")
        .value("ALL", Choices::all)
        .value("OTHERS", Choices::others)
        .value("LATER", Choices::later)
        .finalize();
    py::native_enum<Strategy>(m, "Strategy", "enum.IntEnum",
                              "The candidate generation algorithm, which never affects a result.")
        .value("AUTOMATIC", Strategy::automatic)
        .value("TILES", Strategy::tiles)
        .value("PREFIXES", Strategy::prefixes)
        .finalize();

    py::class_<CosineIndex>(m, "CosineIndex")
        .def(py::init([](py::handle choices, const Context& context) {
                 const BorrowScope borrow_scope;
                 return build_without_gil<CosineIndex>(as_csr_view(choices), context);
             }),
             "choices"_a, "context"_a, py::keep_alive<1, 2>())
        .def(
            "search",
            [](const CosineIndex& index, const CsrView& queries, std::size_t k, float threshold,
               Choices choices, bool by_choice, Strategy strategy, const Context& context) {
                const SearchOptions options{k, threshold, choices, by_choice};
                return to_numpy(run_without_gil(
                    [&] { return index.search(queries, options, strategy, context); }));
            },
            "queries"_a, "k"_a, "threshold"_a, "choices"_a, "by_choice"_a, "strategy"_a,
            "context"_a);

    m.def(
        "find_first_equal_rows",
        [](const CsrView& rows) {
            return to_numpy(run_without_gil([&] { return find_first_equal_rows(rows); }));
        },
        "rows"_a);
    m.def(
        "link_groups",
        [](const CsrView& pairs, bool complete_linkage, const Context& context) {
            return to_numpy(
                run_without_gil([&] { return link_groups(pairs, complete_linkage, context); }));
        },
        "pairs"_a, "complete_linkage"_a, "context"_a);
    m.def(
        "link_groups_by_average",
        [](const CsrView& pairs, float threshold, std::optional<float> unlisted_score,
           const Context& context) {
            check_size("pairs.n_columns", pairs.n_columns, pairs.n_rows());
            return to_numpy(run_without_gil(
                [&] { return link_groups_by_average(pairs, threshold, unlisted_score, context); }));
        },
        "pairs"_a, "threshold"_a, "unlisted_score"_a, "context"_a);

    py::class_<CosinePanel>(m, "CosinePanel")
        .def(py::init(&build_without_gil<CosinePanel>), "choices"_a, "context"_a)
        .def(
            "compute_cosines",
            [](const CosinePanel& panel, const CsrView& queries, const Context& context) {
                py::array_t<float> result({queries.n_rows(), panel.n_choices()});
                float* const out = result.mutable_data();
                run_without_gil(
                    [&] { panel.compute_cosines(queries, out, panel.n_choices(), context); });
                return result;
            },
            "queries"_a, "context"_a)
        .def(
            "write_cosines",
            [](const CosinePanel& panel, const CsrView& queries, const Panel& out,
               const Context& context) {
                check_size("out.n_rows", out.n_rows, queries.n_rows());
                check_size("out.width", out.width, panel.n_choices());
                run_without_gil(
                    [&] { panel.compute_cosines(queries, out.values, out.stride, context); });
            },
            "queries"_a, "out"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
