#include "fuzzytext/linear/text_model.hpp"

#include <stdexcept>
#include <string>
#include <tuple>

#include "fuzzytext/linear/clauses.hpp"
#include "fuzzytext/linear/kernels.hpp"
#include "fuzzytext/linear/ngrams.hpp"

namespace fuzzytext {
namespace {

/// The weight in the cosine's squared norm of the clauses outside the best run. It is small enough
/// to ignore a signature, but a long text cannot be in scope because of one clause.
constexpr double other_clause_weight = 0.05;
/// A name or an identifier with at least this coverage is kept.
constexpr float min_known_word_coverage = 0.99f;

void check_consistent(bool is_consistent, const char* name, std::size_t value) {
    if (is_consistent) return;
    throw std::invalid_argument(std::string("the linear model's arrays are inconsistent: ") + name +
                                " is " + std::to_string(value) + "; fit the model again");
}

void check_parameters(const LinearTextModel::Parameters& parameters) {
    const std::size_t n_features = parameters.factors.size(),
                      n_classes = parameters.intercepts.size();
    check_consistent(n_classes > 0, "intercepts.size", n_classes);
    check_consistent(!parameters.blocks.empty(), "blocks.size", 0);
    check_consistent(parameters.commonness.size() == n_features, "commonness.size",
                     parameters.commonness.size());
    check_consistent(parameters.weights.size() == n_features * n_classes + panel_lanes,
                     "weights.size", parameters.weights.size());
    for (std::size_t b = 0; b < parameters.blocks.size(); ++b) {
        const auto features = parameters.blocks[b].layout.features;
        if (parameters.blocks[b].layout.is_additive) {
            const std::size_t prefix_length = parameters.blocks[b].prefix_length;
            check_consistent(b == 0, "the additive block's index", b);
            check_consistent(prefix_length > 0 && prefix_length <= NgramMatcher::max_text_length,
                             "the additive block's prefix_length", prefix_length);
        }
        check_consistent(features.size() == parameters.blocks[b].vocabulary->size(),
                         "features.size", features.size());
        // The first block's features also index the centroids.
        const auto feature_end = static_cast<std::int64_t>(
            b == 0 ? std::min(n_features, parameters.centroids.size() / n_classes) : n_features);
        std::int32_t max_feature = -1;
        for (const std::int32_t feature : features) max_feature = std::max(max_feature, feature);
        check_consistent(max_feature < feature_end, "the largest feature index", max_feature);
    }
}

void prefetch_weights(const std::int16_t* row, std::size_t class_count) noexcept {
    prefetch(row);
    prefetch(row + class_count / 2);
    prefetch(row + class_count - 1);
}

}  // namespace

/// The features of the current text in one block, and the buffers that extract them.
struct LinearTextModel::BlockState {
    BlockState(const Analyzer& analyzer, Isa isa) : scanner(analyzer, isa) {}

    Scanner scanner;
    Buffer<std::int32_t> features;
    Buffer<float> log_counts, values;  ///< values = log_counts * factors
    double squared_norm = 0;           ///< of `values`
    std::size_t size = 0, n_unknown = 0;
};

struct LinearTextModel::Workspace {
    Workspace(const Parameters& parameters, const std::optional<NgramTable>& ngram_table,
              Isa instruction_set)
        : isa(instruction_set), scores(pad_width(parameters.intercepts.size())) {
        block_states.reserve(parameters.blocks.size());
        for (const Block& block : parameters.blocks)
            block_states.emplace_back(*block.analyzer, isa);
        if (ngram_table) matcher.emplace(*ngram_table, parameters.blocks[0].analyzer->max_n, isa);
    }

    Isa isa;
    std::vector<BlockState> block_states;
    RowCounter counter;
    std::optional<NgramMatcher> matcher;
    ClauseSplitter splitter;
    std::vector<CentroidProduct> clause_sums;  ///< cumulative
    Buffer<float> scores;
};

LinearTextModel::LinearTextModel(Parameters parameters) : parameters_(std::move(parameters)) {
    check_parameters(parameters_);
    if (const Block& block = parameters_.blocks[0]; block.layout.is_additive)
        ngram_table_.emplace(*block.vocabulary, block.layout.features);
}

LinearTextModel::~LinearTextModel() { delete cached_workspace_; }

void LinearTextModel::extract_ngrams(TextView text, Workspace& workspace) const {
    BlockState& state = workspace.block_states[0];
    const std::span<const std::int32_t> matches = workspace.matcher->match_text(text);
    std::int32_t* const features = reserve_scratch(state.features, matches.size());
    float* const values = reserve_scratch(state.values, matches.size());
    const std::size_t class_count = n_classes();
    std::size_t n = 0;
    double squared_norm = 0;
    for (const std::int32_t feature : matches) {
        if (feature < 0) continue;
        prefetch_weights(parameters_.weights.data() + feature * class_count, class_count);
        const float value = parameters_.factors[feature];
        features[n] = feature;
        values[n++] = value;
        squared_norm += value * value;
    }
    state.size = n;
    state.squared_norm = squared_norm;
    state.n_unknown = workspace.matcher->count_unknown_ngrams();
}

void LinearTextModel::extract_block(std::size_t b, TextView text, Workspace& workspace,
                                    const Worker& worker) const {
    const Block& block = parameters_.blocks[b];
    if (block.prefix_length) text = text.take_prefix(block.prefix_length);
    if (block.layout.is_additive) return extract_ngrams(text, workspace);
    BlockState& state = workspace.block_states[b];
    const auto find_term_ids = [&](std::span<const Term> terms, TermId* ids) {
        block.vocabulary->find(terms, ids);
    };
    state.scanner.scan(text, worker, find_term_ids, workspace.counter);

    const std::size_t capacity = workspace.counter.size(), class_count = n_classes();
    std::int32_t* const features = reserve_scratch(state.features, capacity);
    float* const log_counts = reserve_scratch(state.log_counts, capacity);
    float* const values = reserve_scratch(state.values, capacity);
    const float* const factors = parameters_.factors.data();
    const std::int32_t* const term_features = block.layout.features.data();
    const std::int16_t* const weights = parameters_.weights.data();
    std::size_t n = 0, n_unknown = workspace.counter.n_added();
    double squared_norm = 0;
    workspace.counter.drain([&](TermCount term) {
        const std::int32_t feature = term_features[term.id];
        if (feature < 0) return;
        prefetch_weights(weights + feature * class_count, class_count);
        const float log_count = compute_log_count(term.count), value = log_count * factors[feature];
        features[n] = feature;
        log_counts[n] = log_count;
        values[n++] = value;
        squared_norm += value * value;
        n_unknown -= term.count;
    });
    state.size = n;
    state.squared_norm = squared_norm;
    state.n_unknown = n_unknown;
}

bool LinearTextModel::score_text(TextView text, Workspace& workspace, const Worker& worker) const {
    // Extract every block first, so that one block's weights are prefetched during the next scan.
    for (std::size_t b = 0; b < parameters_.blocks.size(); ++b)
        extract_block(b, text, workspace, worker);
    const LinearKernels& kernels = linear_kernels(workspace.isa);
    std::ranges::fill(workspace.scores, 0);
    std::size_t n_known = 0;
    for (std::size_t b = 0; b < parameters_.blocks.size(); ++b) {
        const BlockState& state = workspace.block_states[b];
        const double inverse_norm = state.squared_norm > 0 ? 1 / std::sqrt(state.squared_norm) : 0;
        kernels.add_scores(state.features.data(), state.values.data(), state.size,
                           parameters_.weights.data(), n_classes(),
                           static_cast<float>(inverse_norm * parameters_.blocks[b].layout.weight *
                                              parameters_.weight_scale),
                           workspace.scores.data());
        n_known += state.size;
    }
    return n_known > 0;
}

LinearTextModel::CentroidProduct LinearTextModel::multiply_by_centroid(
    const BlockState& state, std::size_t class_index) const {
    const std::uint8_t* const centroid =
        parameters_.centroids.data() + class_index * (parameters_.centroids.size() / n_classes());
    float dot_product = 0;
    for (std::size_t i = 0; i < state.size; ++i) {
        const int root = centroid[state.features[i]];
        dot_product += state.values[i] * static_cast<float>(root * root);
    }
    const double unseen_factor = parameters_.unseen_factor;
    return {dot_product / (255. * 255.),
            state.squared_norm + state.n_unknown * unseen_factor * unseen_factor};
}

double LinearTextModel::score_best_clauses(TextView text, std::size_t class_index,
                                           Workspace& workspace, const Worker& worker) const {
    ClauseSplitter& splitter = workspace.splitter;
    bool is_matcher_stale = false;
    const auto is_known = [&](TextView word) {
        is_matcher_stale = true;
        workspace.matcher->match_text(word);
        return workspace.matcher->compute_coverage().known_fraction >= min_known_word_coverage;
    };
    splitter.split_text(text.take_prefix(parameters_.blocks[0].prefix_length), is_known);
    if (splitter.size() == 1) {
        if (is_matcher_stale) score_text(splitter.join_clauses(0, 1), workspace, worker);
        return 1;
    }

    std::vector<CentroidProduct>& sums = workspace.clause_sums;
    sums.assign(1, {});
    for (std::size_t i = 0; i < splitter.size(); ++i) {
        extract_ngrams(splitter.join_clauses(i, i + 1), workspace);
        const CentroidProduct clause = multiply_by_centroid(workspace.block_states[0], class_index);
        sums.push_back({sums.back().dot_product + clause.dot_product,
                        sums.back().squared_norm + clause.squared_norm});
    }
    std::size_t best_begin = 0, best_end = splitter.size();
    double best_squared_cosine = 0, best_fraction = 1;
    for (std::size_t begin = 0; begin < splitter.size(); ++begin) {
        for (std::size_t end = begin + 1; end <= splitter.size(); ++end) {
            const double dot_product = sums[end].dot_product - sums[begin].dot_product,
                         inside = sums[end].squared_norm - sums[begin].squared_norm,
                         total = inside + other_clause_weight * (sums.back().squared_norm - inside);
            if (dot_product * dot_product <= best_squared_cosine * total) continue;
            best_squared_cosine = dot_product * dot_product / total;
            best_fraction = inside / total;
            best_begin = begin;
            best_end = end;
        }
    }
    score_text(splitter.join_clauses(best_begin, best_end), workspace, worker);
    return std::sqrt(best_fraction);
}

NoveltyFeatures LinearTextModel::compute_novelty_features(TextView text, std::size_t class_index,
                                                          Workspace& workspace,
                                                          const Worker& worker) const {
    const auto compute_coverage = [&](const BlockState& state) {
        float term_count = static_cast<float>(state.n_unknown), commonness_sum = 0;
        for (std::size_t i = 0; i < state.size; ++i) {
            term_count += state.log_counts[i];
            commonness_sum += state.log_counts[i] * parameters_.commonness[state.features[i]];
        }
        return std::pair(term_count, commonness_sum / std::max(term_count, 1.f));
    };
    const BlockState& first_state = workspace.block_states[0];
    NoveltyFeatures features{};
    double similarity_factor = 1;
    if (workspace.matcher) {
        similarity_factor = score_best_clauses(text, class_index, workspace, worker);
        features.term_count = static_cast<float>(first_state.size);
        const NgramMatcher::Coverage coverage = workspace.matcher->compute_coverage();
        features.coverage = features.prefix_coverage = coverage.known_fraction;
        features.token_weight = coverage.token_weight;
        features.margin = workspace.scores[class_index];
    } else {
        std::tie(features.term_count, features.coverage) = compute_coverage(first_state);
        features.token_weight = features.term_count;
        features.prefix_coverage = parameters_.blocks.size() == 1
                                       ? features.coverage
                                       : compute_coverage(workspace.block_states[1]).second;
        features.margin =
            *std::max_element(workspace.scores.data(), workspace.scores.data() + n_classes());
    }
    const auto [dot_product, squared_norm] = multiply_by_centroid(first_state, class_index);
    const double cosine = dot_product > 0 ? dot_product / std::sqrt(squared_norm) : 0;
    features.similarity =
        std::max(static_cast<float>(similarity_factor * cosine), NoveltyFeatures::min_similarity);
    return features;
}

void LinearTextModel::compute_scores(Texts texts, float* scores, NoveltyFeatures* novelty_features,
                                     const Context& context) const {
    std::vector<std::unique_ptr<Workspace>> workspaces(
        std::min<std::size_t>(context.thread_count, texts.size() + 1));
    workspaces[0].reset(cached_workspace_.exchange(nullptr));
    parallel_texts(context, texts, [&](std::size_t i, const Worker& worker) {
        auto& workspace = workspaces[worker.index()];
        if (!workspace || workspace->isa != context.isa)
            workspace = std::make_unique<Workspace>(parameters_, ngram_table_, context.isa);
        const bool has_known_term = score_text(texts[i], *workspace, worker);
        const std::span row(scores + i * n_classes(), n_classes());
        for (std::size_t c = 0; c < row.size(); ++c)
            row[c] = has_known_term ? workspace->scores[c] + parameters_.intercepts[c] : 0;
        if (!novelty_features) return;
        const std::size_t best_class = std::ranges::max_element(row) - row.begin();
        novelty_features[i] =
            has_known_term ? compute_novelty_features(texts[i], best_class, *workspace, worker)
                           : NoveltyFeatures{};
    });
    delete cached_workspace_.exchange(workspaces[0].release());
}

std::pair<Buffer<std::int16_t>, float> quantize_weights(const Panel& weights,
                                                        std::span<const float> scales,
                                                        const Context& context) {
    const std::size_t n = weights.n_rows - 1, class_count = weights.width;
    const LinearKernels& kernels = linear_kernels(context.isa);
    const float weight_scale =
        std::max(kernels.find_max_magnitude(weights.values, n * weights.stride), 1e-20f) / 32767;
    Buffer<std::int16_t> quantized(n * class_count + panel_lanes);
    // Each row's padding lanes are zeros, which the next row overwrites.
    std::fill(quantized.end() - panel_lanes, quantized.end(), 0);
    kernels.quantize_rows(weights.values, n, class_count, weights.stride, scales.data(),
                          1 / weight_scale, quantized.data());
    return {std::move(quantized), weight_scale};
}

}  // namespace fuzzytext
