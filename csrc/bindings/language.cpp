#include "convert.hpp"
#include "fuzzytext/language/batch.hpp"
#include "fuzzytext/language/segmenter.hpp"
#include "fuzzytext/language/trainer.hpp"

namespace fuzzytext::bindings {
namespace {

using namespace language;

/// Borrows the arrays of a Python `LanguageScoreTable`.
TableBytes<std::span<const char>> as_table(py::handle table) {
    return {as_span<const char>(table.attr("buckets")), as_span<const char>(table.attr("postings")),
            as_span<const char>(table.attr("rows"))};
}

py::tuple table_to_numpy(TableBytes<Buffer<char>>&& table) {
    return py::make_tuple(to_numpy(std::move(table.buckets)), to_numpy(std::move(table.postings)),
                          to_numpy(std::move(table.rows)));
}

/// Returns an array with a row of `width` values per text, filled by `write_row(scorer, out)`.
template <class T, class WriteRow>
py::array score_into_array(const Model& model, Texts texts, std::size_t width,
                           const Context& context, const WriteRow& write_row) {
    py::array_t<T> result({texts.size(), width});
    T* const out = result.mutable_data();
    run_without_gil([&] {
        score_texts(model, texts, context, [&](std::size_t i, const Scorer& scorer) {
            write_row(scorer, out + i * width);
        });
    });
    return result;
}

std::unique_ptr<Model> make_model(
    std::shared_ptr<Tables> tables, py::handle priors, py::handle allowed,
    const std::vector<std::tuple<std::size_t, std::size_t, float>>& alias_tuples,
    float temperature_scale, float temperature_exponent, NgramWeights ngram_weights,
    py::handle expected_scores, bool cleans_text, bool selects_script,
    const std::vector<std::u32string>& confusables,
    const std::vector<std::string>& function_words) {
    std::vector<Alias> aliases;
    for (const auto& [variant, language, penalty] : alias_tuples)
        aliases.push_back({variant, language, penalty});
    ReadingRules reading{cleans_text, selects_script, {}, WordSet(function_words)};
    for (const std::u32string& pair : confusables) {
        check_size("the length of an item of confusables", pair.size(), 2);
        reading.confusables.push_back({pair[0], pair[1]});
    }
    return std::make_unique<Model>(std::move(tables), as_span<const float>(priors),
                                   as_span<const bool>(allowed), aliases, temperature_scale,
                                   temperature_exponent, ngram_weights,
                                   as_span<const float>(expected_scores), std::move(reading));
}

py::array predict_languages(const Model& model, Texts texts, float min_confidence,
                            const Context& context) {
    return score_into_array<std::int64_t>(
        model, texts, 1, context, [&](const Scorer& scorer, std::int64_t* out) {
            *out = scorer.is_known() ? scorer.predict_language(min_confidence) : -1;
        });
}

/// Returns the columns (language index, confidence, runner-up probability).
py::array predict_with_confidence(const Model& model, Texts texts, const Context& context) {
    return score_into_array<float>(model, texts, 3, context, [](const Scorer& scorer, float* out) {
        const Prediction prediction =
            scorer.is_known() ? scorer.get_prediction() : Prediction{-1, 0, 0};
        out[0] = static_cast<float>(prediction.language);
        out[1] = prediction.confidence;
        out[2] = prediction.runner_up;
    });
}

py::array predict_probabilities(const Model& model, Texts texts, bool redistribute,
                                const Context& context) {
    const std::size_t n_allowed = std::ranges::count(model.allowed, true);
    return score_into_array<double>(
        model, texts, n_allowed, context, [&](const Scorer& scorer, double* out) {
            if (scorer.is_known()) {
                scorer.compute_probabilities(redistribute, out);
            } else {
                std::fill_n(out, n_allowed, redistribute / double(n_allowed));
            }
        });
}

/// Returns each text's summed scores by language, and its number of words with a known letter.
/// With `listed_only`, only the word table scores, and every word counts.
py::tuple compute_totals(const Model& model, Texts texts, const Context& context,
                         bool listed_only) {
    const std::size_t n_languages = model.tables->n_languages;
    Buffer<std::int32_t> totals(texts.size() * n_languages), word_counts(texts.size());
    PerWorker<Scorer> scorers(context);
    run_without_gil([&] {
        parallel_texts(context, texts, [&](std::size_t i, const Worker& worker) {
            Scorer& scorer = scorers.get(worker, model, context.isa);
            word_counts[i] = static_cast<std::int32_t>(
                listed_only ? scorer.add_listed_words(texts[i]) : scorer.add_all_words(texts[i]));
            std::copy_n(scorer.totals(), n_languages, &totals[i * n_languages]);
        });
    });
    return py::make_tuple(to_numpy(std::move(totals)).reshape({texts.size(), n_languages}),
                          to_numpy(std::move(word_counts)));
}

std::vector<std::size_t> find_boundaries(const Model& model, Texts texts, const Context& context) {
    check_size("len(texts)", texts.size(), 1);
    return run_without_gil([&] { return find_language_boundaries(model, texts[0], context); });
}

void bind_model(py::module_& m) {
    py::class_<Tables, std::shared_ptr<Tables>>(m, "LanguageTables")
        .def(py::init([](py::handle words, py::handle ngrams, std::size_t n_languages) {
                 return std::make_shared<Tables>(as_table(words), as_table(ngrams), n_languages);
             }),
             "words"_a, "ngrams"_a, "n_languages"_a);

    py::class_<Model>(m, "LanguageModel")
        .def(py::init(&make_model), "tables"_a, py::kw_only(), "priors"_a, "allowed"_a, "aliases"_a,
             "temperature_scale"_a, "temperature_exponent"_a, "ngram_weights"_a,
             "expected_scores"_a, "cleans_text"_a, "selects_script"_a, "confusables"_a,
             "function_words"_a)
        .def_property_readonly(
            "capsule", [](const Model& model) { return py::capsule(&model, "fuzzytext.language"); })
        .def("predict_languages", &predict_languages, "texts"_a, "min_confidence"_a, "context"_a)
        .def("predict_with_confidence", &predict_with_confidence, "texts"_a, "context"_a)
        .def("compute_probabilities", &predict_probabilities, "texts"_a, "redistribute"_a,
             "context"_a)
        .def("compute_totals", &compute_totals, "texts"_a, "context"_a, py::kw_only(),
             "listed_only"_a = false)
        .def("find_boundaries", &find_boundaries, "texts"_a, "context"_a);
}

void bind_language_training(py::module_& m) {
    m.attr("steps_per_nat") = steps_per_nat;
    m.attr("floor_penalty") = floor_penalty;
    m.attr("max_languages") = Posting::dense - 1;

    m.def(
        "count_words",
        [](Texts texts, py::handle weights, const Context& context) {
            const auto text_weights = as_span<const double>(weights);
            WordCounts result =
                run_without_gil([&] { return count_words(texts, text_weights, context); });
            return py::make_tuple(to_numpy(std::move(result.words)),
                                  to_numpy(std::move(result.counts)));
        },
        "texts"_a, "weights"_a, "context"_a);

    m.def(
        "train_languages",
        [](const StringsView& words, py::handle bounds, py::handle probabilities,
           py::handle letter_model_weights, py::handle unseen_word_rates,
           py::handle capacity_weights, const StringsView& tuning_words,
           py::handle tuning_languages, std::size_t max_words, std::size_t max_ngrams,
           double discount, const Context& context) {
            const Lexicons lexicons{words,
                                    as_offsets(bounds, words.size()),
                                    as_span<const double>(probabilities),
                                    as_span<const double>(letter_model_weights),
                                    as_span<const double>(unseen_word_rates),
                                    as_span<const double>(capacity_weights)};
            const TuningSamples samples{tuning_words,
                                        as_span<const std::int64_t>(tuning_languages)};
            TrainedTables tables = run_without_gil([&] {
                return train_tables(lexicons, samples, {max_words, max_ngrams, discount}, context);
            });
            return py::make_tuple(table_to_numpy(std::move(tables.words)),
                                  table_to_numpy(std::move(tables.ngrams)));
        },
        py::kw_only(), "words"_a, "bounds"_a, "probabilities"_a, "letter_model_weights"_a,
        "unseen_word_rates"_a, "capacity_weights"_a, "tuning_words"_a, "tuning_languages"_a,
        "max_words"_a, "max_ngrams"_a, "discount"_a, "context"_a);
}

}  // namespace

void bind_language(py::module_& m) {
    bind_model(m);
    bind_language_training(m);
}

}  // namespace fuzzytext::bindings
