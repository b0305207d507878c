#include <bit>

#include "convert.hpp"
#include "fuzzytext/linkage/candidate_index.hpp"
#include "fuzzytext/linkage/pair_features.hpp"
#include "fuzzytext/linkage/record_values.hpp"

namespace fuzzytext::bindings {
namespace {

template <class T>
std::span<T> as_hash_table(const char* name, py::handle object) {
    const auto table = as_span<T>(object);
    check_size(name, table.size(), std::bit_ceil(table.size()));
    return table;
}

void check_record_shape(const StringsView& values, std::size_t field_count) {
    check_min_size("field_count", field_count, 1);
    check_size("len(values) % field_count", values.size() % field_count, 0);
}

RecordPairs as_record_pairs(const RecordTerms& queries, py::handle query_rows,
                            const RecordTerms& choices, py::handle choice_rows) {
    check_size("the queries' field count", queries.kinds().size(), choices.kinds().size());
    const auto rows = as_span<const std::int64_t>(query_rows);
    const auto columns =
        as_sized_span<const std::int32_t>("len(choice_rows)", choice_rows, rows.size());
    check_indices("query_rows", rows, queries.size());
    check_indices("choice_rows", columns, choices.size());
    return {queries, rows, choices, columns};
}

void bind_record_terms(py::module_& m) {
    py::native_enum<FieldKind>(m, "FieldKind", "enum.Enum")
        .value("TEXT", FieldKind::text)
        .value("CODE", FieldKind::code)
        .value("QUANTITY", FieldKind::quantity)
        .finalize();

    py::class_<RecordTerms>(m, "RecordTerms")
        .def(py::init([](py::handle packed_values, std::vector<FieldKind> kinds,
                         const Context& context) {
                 const BorrowScope borrow_scope;
                 const StringsView values = as_strings(packed_values);
                 check_record_shape(values, kinds.size());
                 return run_without_gil([&] {
                     return std::make_unique<RecordTerms>(values, std::move(kinds), context);
                 });
             }),
             py::keep_alive<1, 2>(), "values"_a, "kinds"_a, "context"_a)
        .def("__len__", &RecordTerms::size)
        .def(
            "add_term_counts",
            [](const RecordTerms& terms, py::handle counts, const Context& context) {
                const auto table = as_hash_table<std::uint32_t>("len(counts)", counts);
                run_without_gil([&] { terms.add_term_counts(table, context); });
            },
            "counts"_a, "context"_a)
        .def(
            "set_weights",
            [](RecordTerms& terms, py::handle idf, const Context& context) {
                const auto table = as_hash_table<const std::uint8_t>("len(idf)", idf);
                run_without_gil([&] { terms.set_weights(table, context); });
            },
            "idf"_a, "context"_a);

    m.def(
        "interleave_fields",
        [](const std::vector<StringsView>& fields, const std::vector<std::string>& placeholders,
           const Context& context) {
            for (const StringsView& field : fields)
                check_size("len(field)", field.size(), fields[0].size());
            return to_numpy(
                run_without_gil([&] { return interleave_fields(fields, placeholders, context); }));
        },
        "fields"_a, "placeholders"_a, "context"_a);
    m.def(
        "take_records",
        [](const StringsView& values, std::size_t field_count, py::handle rows) {
            check_record_shape(values, field_count);
            const auto indices = as_span<const std::int64_t>(rows);
            check_indices("rows", indices, values.size() / field_count);
            return to_numpy(
                run_without_gil([&] { return take_records(values, field_count, indices); }));
        },
        "values"_a, "field_count"_a, "rows"_a);
    m.def(
        "find_first_equal_records",
        [](const StringsView& values, std::size_t field_count, const Context& context) {
            check_record_shape(values, field_count);
            return to_numpy(run_without_gil(
                [&] { return find_first_equal_records(values, field_count, context); }));
        },
        "values"_a, "field_count"_a, "context"_a);
}

void bind_candidate_index(py::module_& m) {
    py::class_<CandidateIndex>(m, "CandidateIndex")
        .def(py::init([](const RecordTerms& choices, py::handle segment_weights,
                         std::size_t posting_budget, const Context& context) {
                 const auto weights = as_sized_span<const float>(
                     "len(segment_weights)", segment_weights, choices.segment_count());
                 check_min_size("posting_budget", posting_budget, 1);
                 return run_without_gil([&] {
                     return std::make_unique<CandidateIndex>(choices, weights, posting_budget,
                                                             context);
                 });
             }),
             "choices"_a, "segment_weights"_a, "posting_budget"_a, "context"_a)
        .def(
            "search",
            [](const CandidateIndex& index, const RecordTerms& queries, py::handle query_rows,
               std::size_t min_count, std::size_t max_count, float min_fraction, float min_score,
               bool earlier_only, py::handle groups, const Context& context) {
                check_size("the queries' segment count", queries.segment_count(),
                           index.segment_count());
                const auto rows = as_span<const std::int64_t>(query_rows);
                check_indices("query_rows", rows, queries.size());
                std::span<const std::int64_t> group_ids;
                if (!groups.is_none()) {
                    check_size("len(queries)", queries.size(), index.size());
                    group_ids =
                        as_sized_span<const std::int64_t>("len(groups)", groups, index.size());
                }
                return to_numpy(run_without_gil([&] {
                    return index.search(
                        queries, rows,
                        {min_count, max_count, min_fraction, min_score, earlier_only}, group_ids,
                        context);
                }));
            },
            "queries"_a, "query_rows"_a, py::kw_only(), "min_count"_a, "max_count"_a,
            "min_fraction"_a, "min_score"_a = 0, "earlier_only"_a = false, "groups"_a, "context"_a);
}

}  // namespace

void bind_linkage(py::module_& m) {
    bind_record_terms(m);
    bind_candidate_index(m);
    m.attr("pair_feature_count") = std::size_t{feature_count};
    m.def(
        "compute_pair_features",
        [](const RecordTerms& queries, py::handle query_rows, const RecordTerms& choices,
           py::handle choice_rows, const Context& context) {
            const RecordPairs pairs = as_record_pairs(queries, query_rows, choices, choice_rows);
            return to_numpy(run_without_gil([&] { return compute_pair_features(pairs, context); }));
        },
        "queries"_a, "query_rows"_a, "choices"_a, "choice_rows"_a, "context"_a);
    m.def(
        "compute_pair_scores",
        [](const RecordTerms& queries, py::handle query_rows, const RecordTerms& choices,
           py::handle choice_rows, py::handle weights, const Context& context) {
            const RecordPairs pairs = as_record_pairs(queries, query_rows, choices, choice_rows);
            const auto feature_weights = as_sized_span<const float>(
                "len(weights)", weights, queries.field_count() * feature_count);
            return to_numpy(run_without_gil(
                [&] { return compute_pair_scores(pairs, feature_weights, context); }));
        },
        "queries"_a, "query_rows"_a, "choices"_a, "choice_rows"_a, "weights"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
