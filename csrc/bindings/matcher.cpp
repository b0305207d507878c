#include "convert.hpp"
#include "fuzzytext/matcher/canonical_form.hpp"
#include "fuzzytext/matcher/edit_distance.hpp"
#include "fuzzytext/matcher/text_matcher.hpp"

namespace fuzzytext::bindings {
namespace {

/// Borrows (bytes, offsets) without validating every offset, which would cost more than a query.
StringsView as_unchecked_strings(const py::tuple& names) {
    return {as_span<const char>(names[0]), as_span<const std::int64_t>(names[1])};
}

NamePairs as_name_pairs(const py::tuple& a, py::handle rows, const py::tuple& b,
                        py::handle columns) {
    return {as_unchecked_strings(a), as_span<const std::int64_t>(rows), as_unchecked_strings(b),
            as_span<const std::int32_t>(columns)};
}

std::span<const std::int64_t> as_text_rows(py::handle rows, const StringsView& texts) {
    const auto indices = as_span<const std::int64_t>(rows);
    check_indices("rows", indices, texts.size());
    return indices;
}

void check_slot_count(std::size_t slot_count) {
    check_size("slot_count", slot_count, std::bit_ceil(std::min<std::size_t>(slot_count, 1 << 30)));
}

std::optional<TermCounts> as_term_counts(py::handle counts, std::size_t slot_count,
                                         std::size_t text_count) {
    check_slot_count(slot_count);
    if (counts.is_none()) return std::nullopt;
    return TermCounts(as_sized_span<const std::uint32_t>("len(counts)", counts, 2 * slot_count),
                      text_count);
}

void bind_text_comparison(py::module_& m) {
    py::native_enum<Lexicon::Role>(m, "WordRole", "enum.IntEnum")
        .value("MINOR", Lexicon::minor)
        .value("MODIFIER", Lexicon::modifier)
        .value("CONTRAST", Lexicon::contrast)
        .value("ORDINAL_SUFFIX", Lexicon::ordinal_suffix)
        .finalize();
    py::native_enum<TextKind>(m, "TextKind", "enum.Enum")
        .value("AUTOMATIC", TextKind::automatic)
        .value("NAMES", TextKind::names)
        .value("DOCUMENTS", TextKind::documents)
        .finalize();
    py::class_<Lexicon>(m, "Lexicon")
        .def(py::init([](const StringsView& words, py::handle roles) {
                 return Lexicon(
                     words, as_sized_span<const std::int32_t>("len(roles)", roles, words.size()));
             }),
             "words"_a, "roles"_a);
    m.def(
        "hash_texts",
        [](Texts texts, const Context& context) {
            return to_numpy(run_without_gil([&] { return hash_texts(texts, context); }));
        },
        "texts"_a, "context"_a);
    m.def(
        "hash_strings",
        [](const StringsView& texts, const Context& context) {
            return to_numpy(run_without_gil([&] { return hash_strings(texts, context); }));
        },
        "texts"_a, "context"_a);
    m.def(
        "count_search_terms",
        [](const StringsView& texts, py::handle rows, std::size_t slot_count,
           const Context& context) {
            const auto indices = as_text_rows(rows, texts);
            check_slot_count(slot_count);
            return to_numpy(run_without_gil([&] {
                return extract_search_terms(texts, indices, slot_count, true, context).count_table;
            }));
        },
        "texts"_a, "rows"_a, "slot_count"_a, "context"_a);
}

void bind_text_matcher(py::module_& m) {
    py::native_enum<MatchLinkage>(m, "MatchLinkage", "enum.Enum")
        .value("SINGLE", MatchLinkage::single)
        .value("AVERAGE", MatchLinkage::average)
        .value("COMPLETE", MatchLinkage::complete)
        .finalize();
    py::class_<TextMatcher>(m, "TextMatcher")
        .def(py::init([](py::handle packed_texts, py::handle rows, py::handle counts,
                         std::size_t slot_count, std::size_t text_count, const Lexicon& lexicon,
                         TextKind kind, const Context& context) {
                 const BorrowScope borrow_scope;
                 const StringsView texts = as_strings(packed_texts);
                 const auto indices = as_text_rows(rows, texts);
                 const auto term_counts = as_term_counts(counts, slot_count, text_count);
                 return run_without_gil([&] {
                     return std::make_unique<TextMatcher>(texts, indices, slot_count, term_counts,
                                                          lexicon, kind, context);
                 });
             }),
             py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>(),
             py::keep_alive<1, 7>(), "texts"_a, "rows"_a, "counts"_a, "slot_count"_a,
             "text_count"_a, "lexicon"_a, "kind"_a, "context"_a)
        .def(
            "score_choices",
            [](const TextMatcher& matcher, const StringsView& queries, const Context& context) {
                return to_numpy(
                    run_without_gil([&] { return matcher.score_choices(queries, context); }));
            },
            "queries"_a, "context"_a)
        .def(
            "match_texts",
            [](const TextMatcher& matcher, const StringsView& queries, std::uint32_t k,
               bool lists_candidates, const Context& context) {
                check_min_size("k", k, 1);
                return to_numpy(run_without_gil(
                    [&] { return matcher.match_texts(queries, k, lists_candidates, context); }));
            },
            "queries"_a, "k"_a, "lists_candidates"_a, "context"_a)
        .def(
            "group_choices",
            [](const TextMatcher& matcher, MatchLinkage linkage, const Context& context) {
                return to_numpy(
                    run_without_gil([&] { return matcher.group_choices(linkage, context); }));
            },
            "linkage"_a, "context"_a);
}

}  // namespace

void bind_matcher(py::module_& m) {
    bind_text_comparison(m);
    bind_text_matcher(m);
    m.def(
        "normalize_names",
        [](const Analyzer& analyzer, Texts texts, const Context& context) {
            return to_numpy(
                run_without_gil([&] { return normalize_names(analyzer, texts, context); }));
        },
        "analyzer"_a, "texts"_a, "context"_a);
    m.def(
        "canonicalize_texts",
        [](const Analyzer& analyzer, Texts texts, const Context& context) {
            return to_numpy(
                run_without_gil([&] { return canonicalize_texts(analyzer, texts, context); }));
        },
        "analyzer"_a, "texts"_a, "context"_a);
    m.def(
        "compute_typo_scores",
        [](const py::tuple& a, py::handle rows, const py::tuple& b, py::handle columns,
           const Context& context) {
            const NamePairs pairs = as_name_pairs(a, rows, b, columns);
            return to_numpy(run_without_gil([&] { return compute_typo_scores(pairs, context); }));
        },
        "a"_a, "rows"_a, "b"_a, "columns"_a, "context"_a);
    m.def(
        "find_conflicts",
        [](const py::tuple& a, py::handle rows, const py::tuple& b, py::handle columns,
           const std::u32string& legal_forms, const Context& context) {
            const NamePairs pairs = as_name_pairs(a, rows, b, columns);
            return to_numpy(
                run_without_gil([&] { return find_conflicts(pairs, legal_forms, context); }));
        },
        "a"_a, "rows"_a, "b"_a, "columns"_a, "legal_forms"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
