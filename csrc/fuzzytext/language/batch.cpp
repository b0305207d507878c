#include "fuzzytext/language/batch.hpp"

#include <memory>
#include <utility>

namespace fuzzytext::language {
namespace {

using ScoreCallback = FunctionRef<void(std::size_t, const Scorer&)>;

/// GCC removes a call that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void prefetch_text(TextView text) {
    const std::size_t size = text.size * text.unit_bytes();
    for (std::size_t offset = 0; offset < 320; offset += 64)
        __builtin_prefetch(static_cast<const char*>(text.data) + std::min(offset, size));
}

/// Interleaves the scoring steps of several texts, so that the memory each step reads is prefetched
/// while the others run.
class Pipeline {
  public:
    Pipeline(const Model& model, Isa isa) : model_(model), isa_(isa) {}

    void run(Texts texts, std::size_t row, const std::size_t end, ScoreCallback on_scored) {
        Job *read_job = nullptr, *looked_up_job = nullptr;
        while (row < end || read_job || looked_up_job || n_waiting_ != 0) {
            Job* new_job = nullptr;
            if (row < end && n_waiting_ + 2 < max_jobs) {
                if (row + 2 < end) prefetch_text(texts[row + 2]);
                new_job = acquire_job();
                new_job->row = row;
                new_job->scorer.read_text(texts[row++]);
            }
            if (new_job) new_job->scorer.word_scores().prefetch_burst(0);
            if (looked_up_job) looked_up_job->scorer.sum_postings();
            if (new_job) new_job->scorer.word_scores().prefetch_burst(ScoreAccumulator::burst_size);
            advance_waiting_jobs(on_scored);
            if (looked_up_job) waiting_[n_waiting_++] = looked_up_job;
            if (new_job)
                new_job->scorer.word_scores().prefetch_burst(2 * ScoreAccumulator::burst_size);
            if (read_job) read_job->scorer.look_up_words();
            if (new_job)
                new_job->scorer.word_scores().prefetch_buckets(3 * ScoreAccumulator::burst_size);
            looked_up_job = std::exchange(read_job, new_job);
        }
    }

  private:
    static constexpr std::size_t max_jobs = 8;

    struct Job {
        Job(const Model& model, Isa isa) : scorer(model, isa) {}
        Scorer scorer;
        std::size_t row = 0;
    };

    Job* acquire_job() {
        if (n_idle_ != 0) return idle_[--n_idle_];
        return (jobs_[n_jobs_++] = std::make_unique<Job>(model_, isa_)).get();
    }

    void advance_waiting_jobs(ScoreCallback on_scored) {
        for (std::size_t i = n_waiting_; i-- > 0;) {
            Job* const job = waiting_[i];
            if (!job->scorer.advance()) continue;
            on_scored(job->row, job->scorer);
            waiting_[i] = waiting_[--n_waiting_];
            idle_[n_idle_++] = job;
        }
    }

    const Model& model_;
    Isa isa_;
    std::unique_ptr<Job> jobs_[max_jobs];
    Job *idle_[max_jobs], *waiting_[max_jobs];
    std::size_t n_jobs_ = 0, n_idle_ = 0, n_waiting_ = 0;
};

}  // namespace

void score_texts(const Model& model, Texts texts, const Context& context, ScoreCallback on_scored) {
    const auto bounds = split_by_cost(texts.size(), 1 << 16, [&](std::size_t i) {
        return std::min(texts[i].size, TextReader::max_text_size) + 64;
    });
    // Otherwise each thread might build a copy.
    if (bounds.size() > 2)
        static_cast<void>(model.tables->get_trigrams(language_kernels(context.isa)));
    PerWorker<Pipeline> pipelines(context);
    const auto score_chunk = [&](std::size_t chunk, const Worker& worker) {
        pipelines.get(worker, model, context.isa)
            .run(texts, bounds[chunk], bounds[chunk + 1], on_scored);
    };
    parallel_for(context, bounds.size() - 1, score_chunk, Progress::shown);
}

}  // namespace fuzzytext::language
