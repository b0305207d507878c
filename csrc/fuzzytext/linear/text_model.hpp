#pragma once

#include <atomic>
#include <optional>

#include "fuzzytext/base/products.hpp"
#include "fuzzytext/linear/blocks.hpp"
#include "fuzzytext/linear/ngram_table.hpp"
#include "fuzzytext/text/scanner.hpp"

namespace fuzzytext {

/// The inputs of out-of-scope detection for one text, relative to its best class. If the model's
/// first block is additive, they describe the run of clauses that is most similar to that class,
/// without its unknown names and identifiers.
struct NoveltyFeatures {
    /// The lower bound of `similarity` for a text with any known term.
    static constexpr float min_similarity = 1e-6f;

    float term_count;  ///< of the first block, including unknown terms
    float similarity;  ///< the first block's cosine with the class's centroid
    /// `NgramMatcher::compute_coverage` for an additive first block; otherwise the mean commonness
    /// of its terms, which is 0 for an unknown term.
    float coverage;
    float prefix_coverage;  ///< the same for the second block, unless the first is additive
    float margin;           ///< the best score without its intercept
    /// The weight of the tokens in `coverage`; `term_count` unless the first block is additive.
    float token_weight;
};

/// A linear classifier that scores raw text without building a feature matrix. It borrows all its
/// parameters, and is thread-safe.
class LinearTextModel {
  public:
    /// Only the first block may be additive. Its features are then the longest matches of an
    /// `NgramMatcher`, each with the summed weights of its suffixes.
    struct Block {
        const Analyzer* analyzer;
        const Vocabulary* vocabulary;
        std::size_t prefix_length;  ///< characters to read from each text; 0 for all
        BlockLayout layout;
    };
    struct Parameters {
        std::vector<Block> blocks;
        std::span<const float> factors, commonness;  ///< per feature; terms may share a feature
        std::span<const std::int16_t> weights;       ///< [feature][class], plus 16 of padding
        float weight_scale;                          ///< the value of a quantized weight of 1
        std::span<const float> intercepts;
        std::span<const std::uint8_t> centroids;  ///< [class][feature of the first block]
        float unseen_factor;  ///< the factor of an unknown term in the centroid cosine
    };

    /// Throws `std::invalid_argument` if the array sizes or feature indices are inconsistent.
    explicit LinearTextModel(Parameters parameters);
    ~LinearTextModel();

    [[nodiscard]] std::size_t n_classes() const noexcept { return parameters_.intercepts.size(); }

    /// Writes a row of `scores` for each text, and its `novelty_features` unless that is null. The
    /// scores of a text with no known term are 0.
    void compute_scores(Texts texts, float* scores, NoveltyFeatures* novelty_features,
                        const Context& context) const;

  private:
    struct BlockState;
    struct Workspace;
    struct CentroidProduct {
        double dot_product, squared_norm;
    };

    void extract_block(std::size_t b, TextView text, Workspace& workspace,
                       const Worker& worker) const;
    void extract_ngrams(TextView text, Workspace& workspace) const;
    /// Sets the workspace's scores, without intercepts. Returns false if no term is known.
    bool score_text(TextView text, Workspace& workspace, const Worker& worker) const;
    CentroidProduct multiply_by_centroid(const BlockState& state, std::size_t class_index) const;
    /// Rescores the workspace on the clauses of `text` that best match the class. Returns the
    /// factor by which the other clauses lower the similarity.
    double score_best_clauses(TextView text, std::size_t class_index, Workspace& workspace,
                              const Worker& worker) const;
    NoveltyFeatures compute_novelty_features(TextView text, std::size_t class_index,
                                             Workspace& workspace, const Worker& worker) const;

    Parameters parameters_;
    std::optional<NgramTable> ngram_table_;  ///< of an additive first block
    /// Reused between calls, so that scoring a single text does not allocate a workspace.
    mutable std::atomic<Workspace*> cached_workspace_{nullptr};
};

/// Quantizes all but the last row of `weights` to 16 bits, after multiplying row i by `scales[i]`,
/// which must be at most 1. Returns the quantized weights and their `weight_scale`.
[[nodiscard]] std::pair<Buffer<std::int16_t>, float> quantize_weights(const Panel& weights,
                                                                      std::span<const float> scales,
                                                                      const Context& context);

}  // namespace fuzzytext
