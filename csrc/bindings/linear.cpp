#include "fuzzytext/linear/duplicates.hpp"
#include "fuzzytext/linear/kernels.hpp"
#include "fuzzytext/linear/ngrams.hpp"
#include "fuzzytext/linear/svm.hpp"
#include "fuzzytext/linear/text_model.hpp"
#include "points.hpp"

namespace fuzzytext::bindings {
namespace {

constexpr std::size_t n_novelty_features = sizeof(NoveltyFeatures) / sizeof(float);

/// Borrows from an object with the fields `features`, `weight` and `is_additive`.
BlockLayout as_block_layout(py::handle block) {
    return {as_span<const std::int32_t>(block.attr("features")), block.attr("weight").cast<float>(),
            block.attr("is_additive").cast<bool>()};
}

/// `blocks` holds Python `FeatureBlock`s, whose `vectorizer_index` indexes `analyzers` and
/// `vocabularies`; `weights` is a `LinearWeights`. All are tuples, so they keep their items alive.
std::unique_ptr<LinearTextModel> make_text_model(const py::tuple& analyzers,
                                                 const py::tuple& vocabularies,
                                                 const py::tuple& blocks,
                                                 const py::tuple& weights) {
    const BorrowScope borrow_scope;
    std::vector<LinearTextModel::Block> native_blocks;
    for (const py::handle block : blocks) {
        const auto index = block.attr("vectorizer_index").cast<std::size_t>();
        native_blocks.push_back({&analyzers[index].cast<const Analyzer&>(),
                                 &vocabularies[index].cast<const Vocabulary&>(),
                                 block.attr("prefix_length").cast<std::size_t>(),
                                 as_block_layout(block)});
    }
    return std::make_unique<LinearTextModel>(LinearTextModel::Parameters{
        .blocks = std::move(native_blocks),
        .factors = as_span<const float>(weights.attr("factors")),
        .commonness = as_span<const float>(weights.attr("commonness")),
        .weights = as_span<const std::int16_t>(weights.attr("weights")),
        .weight_scale = weights.attr("weight_scale").cast<float>(),
        .intercepts = as_span<const float>(weights.attr("intercepts")),
        .centroids = as_span<const std::uint8_t>(weights.attr("centroids")),
        .unseen_factor = weights.attr("unseen_factor").cast<float>(),
    });
}

py::tuple compute_scores(const LinearTextModel& model, Texts texts, bool with_novelty_features,
                         const Context& context) {
    py::array_t<float> scores({texts.size(), model.n_classes()});
    float* const score_data = scores.mutable_data();
    py::object feature_array = py::none();
    NoveltyFeatures* features = nullptr;
    if (with_novelty_features) {
        py::array_t<float> array({texts.size(), n_novelty_features});
        features = reinterpret_cast<NoveltyFeatures*>(array.mutable_data());
        feature_array = std::move(array);
    }
    run_without_gil([&] { model.compute_scores(texts, score_data, features, context); });
    return py::make_tuple(scores, feature_array);
}

void bind_models(py::module_& m) {
    py::class_<LinearTextModel>(m, "LinearTextModel")
        .def(py::init(&make_text_model), "analyzers"_a, "vocabularies"_a, "blocks"_a, "weights"_a,
             py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>(),
             py::keep_alive<1, 5>())
        .def("compute_scores", &compute_scores, "texts"_a, "with_novelty_features"_a, "context"_a);

    m.def(
        "compute_top_probabilities",
        [](const Panel& gaps, float scale, const Context& context) {
            py::array_t<float> probabilities(gaps.stride);
            linear_kernels(context.isa)
                .compute_top_probabilities(gaps.values, gaps.n_rows, gaps.stride, scale,
                                           probabilities.mutable_data());
            return probabilities;
        },
        "gaps"_a, "scale"_a, "context"_a);
}

void bind_terms(py::module_& m) {
    m.def(
        "find_duplicates",
        [](Texts texts, std::size_t long_text_length, std::size_t prefix_length,
           const Context& context) {
            return to_numpy(run_without_gil(
                [&] { return find_duplicates(texts, long_text_length, prefix_length, context); }));
        },
        "texts"_a, "long_text_length"_a, "prefix_length"_a, "context"_a);
    m.def(
        "mark_boundaries",
        [](Texts texts, const Context& context) {
            return to_numpy(run_without_gil([&] { return mark_boundaries(texts, context); }));
        },
        "texts"_a, "context"_a);
    m.def(
        "match_ngrams",
        [](const Vocabulary& vocabulary, py::handle feature_array, std::uint8_t max_length,
           Texts texts, const Context& context) {
            const auto term_features = as_sized_span<const std::int32_t>(
                "term_features.size", feature_array, vocabulary.size());
            check_size("len(texts)", texts.size(), 1);
            check_min_size("max_length", max_length, 1);
            const NgramTable table(vocabulary, term_features);
            NgramMatcher matcher(table, max_length, context.isa);
            const auto features =
                matcher.match_text(texts[0].take_prefix(NgramMatcher::max_text_length));
            return to_numpy(Buffer<std::int32_t>(features.begin(), features.end()));
        },
        "vocabulary"_a, "term_features"_a, "max_length"_a, "texts"_a, "context"_a);
    m.def(
        "find_suffixes",
        [](const Vocabulary& vocabulary, std::uint8_t max_length) {
            return to_numpy(run_without_gil([&] { return find_suffixes(vocabulary, max_length); }));
        },
        "vocabulary"_a, "max_length"_a);
    m.def(
        "mark_phrases",
        [](const StringsView& terms) {
            py::array_t<bool> mask(terms.size());
            bool* const is_phrase = mask.mutable_data();
            for (std::size_t i = 0; i < terms.size(); ++i)
                is_phrase[i] = terms[i].find(' ') != std::string_view::npos;
            return mask;
        },
        "terms"_a);
    m.def(
        "merge_terms",
        [](const CsrView& counts, py::handle type_array, const Context& context) {
            const auto term_types =
                as_sized_span<const std::int32_t>("term_types.size", type_array, counts.n_columns);
            MergedTerms merged =
                run_without_gil([&] { return merge_terms(counts, term_types, context); });
            return py::make_tuple(
                to_numpy(std::move(merged.groups)), to_numpy(std::move(merged.first_terms)),
                to_numpy(std::move(merged.group_sizes)), to_numpy(std::move(merged.counts)));
        },
        "counts"_a, "term_types"_a, "context"_a);
    m.def(
        "compute_term_distribution",
        [](const CsrView& counts, const CsrView& class_rows, float smoothing,
           const Context& context) {
            check_size("class_rows.n_columns", class_rows.n_columns, counts.n_rows());
            TermDistribution distribution = run_without_gil(
                [&] { return compute_term_distribution(counts, class_rows, smoothing, context); });
            return py::make_tuple(to_numpy(std::move(distribution.frequencies)),
                                  to_numpy(std::move(distribution.entropies)));
        },
        "counts"_a, "class_rows"_a, "smoothing"_a, "context"_a);
}

void bind_linear_training(py::module_& m) {
    m.def(
        "compute_block_features",
        [](const py::list& count_matrices, const py::list& blocks, py::handle factor_array,
           py::handle mask_array, const Context& context) {
            const auto factors = as_span<const float>(factor_array);
            const auto row_mask = as_span<const bool>(mask_array);
            check_min_size("len(blocks)", blocks.size(), 1);
            check_size("len(counts)", count_matrices.size(), blocks.size());
            std::vector<CsrView> counts;
            std::vector<BlockLayout> layouts;
            for (std::size_t b = 0; b < blocks.size(); ++b) {
                counts.push_back(as_csr_view(count_matrices[b]));
                const auto features = layouts.emplace_back(as_block_layout(blocks[b])).features;
                check_size("counts.n_rows", counts.back().n_rows(), row_mask.size());
                check_size("counts.n_columns", counts.back().n_columns, features.size());
                for (const std::int32_t feature : features) {
                    if (feature >= std::ssize(factors))
                        throw_index_error("features", feature, factors.size());
                }
            }
            return to_numpy(run_without_gil([&] {
                return compute_block_features(counts, layouts, factors, row_mask, context);
            }));
        },
        "counts"_a, "blocks"_a, "factors"_a, "row_mask"_a, "context"_a);
    m.def(
        "compute_quantized_centroids",
        [](const CsrView& rows, const CsrView& class_rows, py::handle scale_array,
           const Context& context) {
            check_size("class_rows.n_columns", class_rows.n_columns, rows.n_rows());
            const auto scales = as_span<const float>(scale_array);
            return to_numpy(run_without_gil(
                [&] { return compute_quantized_centroids(rows, class_rows, scales, context); }));
        },
        "rows"_a, "class_rows"_a, "scales"_a, "context"_a);
    m.def(
        "quantize_weights",
        [](const Panel& weights, py::handle scale_array, const Context& context) {
            const auto scales = as_span<const float>(scale_array);
            check_size("weights.n_rows", weights.n_rows, scales.size() + 1);
            auto [quantized, weight_scale] =
                run_without_gil([&] { return quantize_weights(weights, scales, context); });
            return py::make_tuple(to_numpy(std::move(quantized)), weight_scale);
        },
        "weights"_a, "scales"_a, "context"_a);
    m.def(
        "train_svm",
        [](const CsrView& rows, const CsrView& labels, py::handle order, py::handle positive_costs,
           float negative_cost, float constant, std::size_t max_epochs, float tolerance,
           const Panel& duals, const Panel& weights, const Context& context,
           py::handle row_weights) {
            const std::size_t n_rows = rows.n_rows(), n_classes = labels.n_columns;
            const SvmProblem problem{
                .rows = rows,
                .labels = labels,
                .order = as_span<const std::int64_t>(order),
                .positive_costs =
                    as_sized_span<const float>("positive_costs.size", positive_costs, n_classes),
                .negative_cost = negative_cost,
                .row_weights = row_weights.is_none() ? std::span<const float>()
                                                     : as_sized_span<const float>(
                                                           "row_weights.size", row_weights, n_rows),
                .constant = constant,
                .max_epochs = max_epochs,
                .tolerance = tolerance,
            };
            check_size("labels.n_rows", labels.n_rows(), n_rows);
            check_size("duals.n_rows", duals.n_rows, n_rows);
            check_size("duals.width", duals.width, n_classes);
            check_size("weights.n_rows", weights.n_rows, rows.n_columns + 1);
            check_size("weights.width", weights.width, n_classes);
            check_indices("order", problem.order, n_rows);
            return run_without_gil([&] { return train_svm(problem, duals, weights, context); });
        },
        "rows"_a, "labels"_a, "order"_a, "positive_costs"_a, "negative_cost"_a, "constant"_a,
        "max_epochs"_a, "tolerance"_a, "duals"_a, "weights"_a, "context"_a,
        "row_weights"_a = py::none());
}

}  // namespace

void bind_linear(py::module_& m) {
    bind_models(m);
    bind_terms(m);
    bind_linear_training(m);
}

}  // namespace fuzzytext::bindings
