#include "fuzzytext/language/tuner.hpp"

#include <cmath>
#include <stdexcept>

#include "fuzzytext/language/word_ngrams.hpp"
#include "fuzzytext/text/term.hpp"

namespace fuzzytext::language {
namespace {

constexpr float logits_per_nat = 0.4f;
/// The row rate is lower because a dense row affects many more words than a posting.
constexpr float posting_learning_rate = 0.3f, row_learning_rate = 0.15f;
/// A word whose true language has a lower probability is probably a name or a loanword, and its
/// gradient is scaled down.
constexpr float outlier_probability = 0.02f;
/// Subtracted from the noise logit in training, so that words with typos do not suppress noise.
constexpr float noise_penalty = 1.5f;

/// Scores in nats, each with AdaGrad's sum of squared gradients.
struct Weights {
    explicit Weights(std::span<const char> bytes, std::size_t stride)
        : nats(bytes.size() / stride), squared_gradients(nats.size(), 1) {
        for (std::size_t i = 0; i < nats.size(); ++i)
            nats[i] = static_cast<std::int8_t>(bytes[(i + 1) * stride - 1]) / float{steps_per_nat};
    }

    void apply_gradient(std::size_t i, float gradient, float learning_rate) noexcept {
        nats[i] -=
            learning_rate * gradient / std::sqrt(squared_gradients[i] += gradient * gradient);
    }

    void write_scores(std::span<char> bytes, std::size_t stride) const noexcept {
        for (std::size_t i = 0; i < nats.size(); ++i) {
            bytes[(i + 1) * stride - 1] =
                static_cast<char>(std::clamp(std::lround(nats[i] * steps_per_nat), -128l, 127l));
        }
    }

    Buffer<float> nats, squared_gradients;
};

class Tuner {
  public:
    Tuner(const TableBytes<Buffer<char>>& table, std::size_t width, Isa isa)
        : table_(table),
          width_(width),
          kernels_(language_kernels(isa)),
          postings_(table.postings, sizeof(Posting)),
          rows_(table.rows, 1) {}

    void train_on_word(std::string_view word, std::size_t language, const float* priors) {
        find_active_weights(WordNgrams(word));
        float logits[max_lanes] = {}, gradients[max_lanes];
        for (const std::size_t i : active_postings_) logits[get_language(i)] += postings_.nats[i];
        for (const std::size_t row : active_rows_) {
            for (std::size_t l = 0; l < width_; ++l) logits[l] += rows_.nats[row + l];
        }
        for (std::size_t l = 0; l < width_; ++l) logits[l] = logits[l] * logits_per_nat + priors[l];
        const float total = kernels_.compute_odds(
            logits, *std::max_element(logits, logits + width_), width_, gradients);
        const float true_probability = gradients[language] / total;
        if (true_probability > 0.98f) return;

        gradients[language] -= total;
        for (std::size_t l = 0; l < width_; ++l)
            gradients[l] *= true_probability / (true_probability + outlier_probability) / total;
        for (const std::size_t i : active_postings_)
            postings_.apply_gradient(i, gradients[get_language(i)], posting_learning_rate);
        for (std::size_t l = 0; l < width_; ++l) {
            if (std::abs(gradients[l]) < 0.002f) continue;
            for (const std::size_t row : active_rows_)
                rows_.apply_gradient(row + l, gradients[l], row_learning_rate);
        }
    }

    void write_scores(TableBytes<Buffer<char>>& table) const noexcept {
        postings_.write_scores(table.postings, sizeof(Posting));
        rows_.write_scores(table.rows, 1);
    }

  private:
    [[nodiscard]] std::uint8_t get_language(std::size_t posting) const noexcept {
        return static_cast<std::uint8_t>(table_.postings[posting * sizeof(Posting)]);
    }

    void find_active_weights(const WordNgrams& word_ngrams) {
        const std::size_t n_buckets = table_.buckets.size() / sizeof(Bucket);
        active_postings_.clear();
        active_rows_.clear();
        for (const std::uint64_t key : word_ngrams.keys()) {
            const auto bucket = read_unaligned<Bucket>(
                &table_.buckets[ScoreTable::get_bucket_index(key, n_buckets) * sizeof(Bucket)]);
            const std::size_t slot =
                std::ranges::find(bucket.fingerprints, static_cast<std::uint16_t>(key)) -
                bucket.fingerprints;
            if (slot == Bucket::slots) continue;
            const std::size_t begin = bucket.first + (slot == 0 ? 0 : bucket.ends[slot - 1]),
                              end = bucket.first + bucket.ends[slot];
            if (begin != end && get_language(begin) == Posting::dense) {
                const char* const row_index_bytes = &table_.postings[(begin + 1) * sizeof(Posting)];
                active_rows_.push_back(read_unaligned<std::uint16_t>(row_index_bytes) * width_);
            } else {
                for (std::size_t i = begin; i < end; ++i) active_postings_.push_back(i);
            }
        }
    }

    const TableBytes<Buffer<char>>& table_;
    std::size_t width_;
    const LanguageKernels& kernels_;
    Weights postings_, rows_;
    std::vector<std::size_t> active_postings_, active_rows_;
};

}  // namespace

void tune_ngrams(TableBytes<Buffer<char>>& table, std::size_t n_languages,
                 const TuningSamples& samples, const Context& context) {
    const auto is_language = [&](std::int64_t l) { return std::size_t(l) < n_languages; };
    if (samples.languages.size() != samples.words.size() ||
        !std::ranges::all_of(samples.languages, is_language)) {
        throw std::invalid_argument("each tuning sample needs a language index below " +
                                    std::to_string(n_languages));
    }
    if (samples.languages.empty()) return;

    // Using sample counts as priors cancels the advantage of a language with more samples.
    float priors[max_lanes] = {};
    for (const std::int64_t l : samples.languages) ++priors[l];
    for (std::size_t l = 0; l < max_lanes; ++l)
        priors[l] = l < n_languages ? std::log(priors[l] + 1) : -1e30f;
    priors[n_languages - 1] -= noise_penalty;

    Tuner tuner(table, get_padded_width(n_languages), context.isa);
    const Checkpoints checkpoints(context);
    for (std::size_t i = 0; i < samples.languages.size(); ++i) {
        checkpoints.advance(4096);
        tuner.train_on_word(samples.words[i], samples.languages[i], priors);
    }
    tuner.write_scores(table);
}

}  // namespace fuzzytext::language
