#include "convert.hpp"
#include "fuzzytext/selection/column_sums.hpp"
#include "fuzzytext/selection/entropy.hpp"
#include "fuzzytext/selection/strength.hpp"
#include "fuzzytext/selection/supervised.hpp"

namespace fuzzytext::bindings {
namespace {

template <auto compute_scores>
void bind_unsupervised(py::module_& m, const char* name) {
    const auto score_terms = [](const CsrView& rows, const Context& context) {
        return to_numpy(run_without_gil([&] { return compute_scores(rows, context); }));
    };
    m.def(name, score_terms, "rows"_a, "context"_a);
}

template <auto compute_scores, auto... options>
void bind_supervised(py::module_& m, const char* name) {
    const auto score_terms = [](const CsrView& rows, const CsrView& members,
                                const Context& context) {
        return to_numpy(run_without_gil([&] {
            if (!check_rows(members, context))
                throw std::invalid_argument(
                    "each class in members must have sorted, unique row indices");
            return compute_scores(rows, members, options..., context);
        }));
    };
    m.def(name, score_terms, "rows"_a, "members"_a, "context"_a);
}

py::array score_term_strength(const CosineIndex& index, float threshold, Strategy strategy,
                              const Context& context) {
    return to_numpy(run_without_gil(
        [&] { return compute_term_strength(index, threshold, strategy, context); }));
}

std::pair<std::size_t, float> find_cutoff(const CosineIndex& index, std::size_t n_pairs,
                                          float min_score, Strategy strategy,
                                          const Context& context) {
    const PairCutoff cutoff = run_without_gil(
        [&] { return find_top_pairs_cutoff(index, n_pairs, min_score, strategy, context); });
    return {cutoff.n_pairs, cutoff.threshold};
}

}  // namespace

void bind_selection(py::module_& m) {
    bind_unsupervised<compute_document_frequency>(m, "compute_document_frequency");
    bind_unsupervised<compute_term_contribution>(m, "compute_term_contribution");
    bind_unsupervised<compute_entropy_rank>(m, "compute_entropy_rank");
    bind_supervised<compute_information_gain>(m, "compute_information_gain");
    bind_supervised<compute_chi_square, Combine::average>(m, "compute_average_chi_square");
    bind_supervised<compute_chi_square, Combine::maximum>(m, "compute_maximum_chi_square");
    bind_supervised<compute_chi_square_by_class>(m, "compute_chi_square_by_class");
    bind_supervised<compute_profile_rank>(m, "compute_profile_rank");

    m.def("compute_term_strength", &score_term_strength, "index"_a, py::kw_only(), "threshold"_a,
          "strategy"_a, "context"_a);
    m.def("find_top_pairs_cutoff", &find_cutoff, "index"_a, py::kw_only(), "n_pairs"_a,
          "min_score"_a, "strategy"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
