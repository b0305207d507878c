#include "fuzzytext/text/term_counter.hpp"

#include <stdexcept>
#include <string>

#include "fuzzytext/text/scan_rows.hpp"
#include "fuzzytext/text/term_order.hpp"

namespace fuzzytext {

struct alignas(64) TermCounter::WorkerState {
    /// The ids [begin, end) of the terms that `worker` first saw in text `text`.
    struct FirstOccurrence {
        std::size_t text;
        unsigned worker;
        TermId begin, end;
    };

    Buffer<FirstOccurrence> first_occurrences;
    Vocabulary vocabulary;
    Buffer<std::int64_t> n_documents, n_occurrences;

    void resize_counts(bool counts_occurrences) {
        n_documents.resize(vocabulary.size(), 0);
        if (counts_occurrences) n_occurrences.resize(vocabulary.size(), 0);
    }
};

TermCounter::TermCounter(Analyzer analyzer, bool keeps_rows, bool counts_occurrences)
    : analyzer_(std::move(analyzer)),
      keeps_rows_(keeps_rows),
      counts_occurrences_(counts_occurrences) {}

TermCounter::~TermCounter() = default;

TermCounter::WorkerState& TermCounter::get_worker_state(unsigned worker) {
    while (worker_states_.size() <= worker)
        worker_states_.push_back(std::make_unique<WorkerState>());
    return *worker_states_[worker];
}

void TermCounter::add_texts(Texts texts, const Context& context) {
    const std::lock_guard lock(mutex_);
    get_worker_state(context.thread_count - 1);
    ranks_.clear();
    scan_rows(
        analyzer_, texts, keeps_rows_ ? &rows_ : nullptr, context,
        [&](unsigned worker, std::span<const Term> terms, TermId* ids) {
            worker_states_[worker]->vocabulary.insert(terms, ids);
        },
        [&](unsigned worker, std::size_t text, std::span<const TermCount> row) {
            WorkerState& state = *worker_states_[worker];
            if (analyzer_.character_map && state.n_documents.size() != state.vocabulary.size()) {
                state.first_occurrences.push_back({n_texts_ + text, worker,
                                                   static_cast<TermId>(state.n_documents.size()),
                                                   static_cast<TermId>(state.vocabulary.size())});
            }
            state.resize_counts(counts_occurrences_);
            for (const TermCount entry : row) ++state.n_documents[entry.id];
            if (!counts_occurrences_) return;
            for (const TermCount entry : row) state.n_occurrences[entry.id] += entry.count;
        });
    n_texts_ += texts.size();
}

void TermCounter::add_statistics(StringsView terms, std::span<const std::int64_t> n_documents,
                                 std::span<const std::int64_t> n_occurrences) {
    if (n_documents.size() != terms.size() ||
        (counts_occurrences_ && n_occurrences.size() != terms.size())) {
        throw std::invalid_argument("expected one count for each of " +
                                    std::to_string(terms.size()) + " terms; n_documents has " +
                                    std::to_string(n_documents.size()) + " and n_occurrences has " +
                                    std::to_string(n_occurrences.size()));
    }
    const std::lock_guard lock(mutex_);
    WorkerState& state = get_worker_state(0);
    ranks_.clear();
    const Buffer<TermId> ids = state.vocabulary.insert(terms);
    state.resize_counts(counts_occurrences_);
    const auto add_checked = [](std::int64_t& total, std::int64_t count) {
        if (count < 0 || count > (std::int64_t{1} << 62) - total)
            throw std::invalid_argument("a term's count is out of range: cannot add " +
                                        std::to_string(count) + " to " + std::to_string(total) +
                                        "; fit again");
        total += count;
    };
    for (std::size_t i = 0; i < ids.size(); ++i) {
        add_checked(state.n_documents[ids[i]], n_documents[i]);
        if (counts_occurrences_) add_checked(state.n_occurrences[ids[i]], n_occurrences[i]);
    }
}

TermStatistics TermCounter::compute_statistics(const Context& context) {
    const std::lock_guard lock(mutex_);
    std::vector<const Vocabulary*> vocabularies;
    for (const auto& state : worker_states_) vocabularies.push_back(&state->vocabulary);
    TermOrder order = merge_vocabularies(vocabularies, context);
    n_terms_ = order.terms.view().size();
    ranks_ = std::move(order.ranks);

    const auto sum_counts = [&](Buffer<std::int64_t> WorkerState::* member) {
        Buffer<std::int64_t> sums(n_terms_);
        parallel_ranges(context, n_terms_, 1 << 18,
                        [&](std::size_t begin, std::size_t end, const Worker&) {
                            std::fill(sums.begin() + begin, sums.begin() + end, 0);
                        });
        for (std::size_t worker = 0; worker < worker_states_.size(); ++worker) {
            const Buffer<std::int64_t>& counts = (*worker_states_[worker]).*member;
            parallel_ranges(context, counts.size(), 1 << 16,
                            [&](std::size_t begin, std::size_t end, const Worker&) {
                                for (std::size_t id = begin; id < end; ++id)
                                    sums[ranks_[worker][id]] += counts[id];
                            });
        }
        return sums;
    };
    return {std::move(order.terms), sum_counts(&WorkerState::n_documents),
            counts_occurrences_ ? sum_counts(&WorkerState::n_occurrences) : Buffer<std::int64_t>()};
}

Buffer<std::int32_t> TermCounter::rank_by_first_occurrence() {
    const std::lock_guard lock(mutex_);
    if (ranks_.size() != worker_states_.size())
        throw std::invalid_argument("call compute_statistics first");
    Buffer<WorkerState::FirstOccurrence> first_occurrences;
    for (const auto& state : worker_states_) {
        const auto added =
            first_occurrences.insert(first_occurrences.end(), state->first_occurrences.begin(),
                                     state->first_occurrences.end());
        std::ranges::inplace_merge(first_occurrences, added, {},
                                   &WorkerState::FirstOccurrence::text);
    }
    Buffer<std::int32_t> occurrence_ranks(n_terms_, -1);
    std::int32_t next_rank = 0;
    for (const WorkerState::FirstOccurrence& occurrence : first_occurrences) {
        for (TermId id = occurrence.begin; id < occurrence.end; ++id) {
            std::int32_t& rank = occurrence_ranks[ranks_[occurrence.worker][id]];
            if (rank < 0) rank = next_rank++;
        }
    }
    return occurrence_ranks;
}

template <class Value>
Csr<Value> TermCounter::take_rows(std::span<const std::int32_t> columns, const Context& context) {
    const std::lock_guard lock(mutex_);
    if (ranks_.size() != worker_states_.size() ||
        (!columns.empty() && columns.size() != n_terms_)) {
        throw std::invalid_argument(
            "columns must have one entry for each term of the last compute_statistics result");
    }
    worker_states_.clear();
    auto ranks = std::move(ranks_);
    if (!columns.empty()) {
        parallel_for(context, ranks.size(), [&](std::size_t worker, const Worker&) {
            for (std::int32_t& rank : ranks[worker]) rank = columns[rank];
        });
    }
    return rows_.assemble_matrix<Value>(ranks, !columns.empty(), n_terms_, context);
}

template <class Value>
Csr<Value> count_terms(const Analyzer& analyzer, const Vocabulary* vocabulary, std::size_t n_hashed,
                       Texts texts, const Context& context) {
    const std::size_t vocabulary_size = vocabulary ? vocabulary->size() : 0;
    if (vocabulary_size + n_hashed > 0x7FFFFFFF)
        throw std::length_error("vocabulary size + n_hashed is " +
                                std::to_string(vocabulary_size + n_hashed) +
                                "; the maximum is 2**31 - 1");
    RowBuilder rows;
    scan_rows(
        analyzer, texts, &rows, context,
        [&](unsigned, std::span<const Term> terms, TermId* ids) {
            vocabulary ? vocabulary->find(terms, ids)
                       : void(std::fill_n(ids, terms.size(), Vocabulary::absent));
            if (n_hashed == 0) return;
            for (std::size_t i = 0; i < terms.size(); ++i) {
                const auto hashed_column =
                    static_cast<TermId>(vocabulary_size + ((terms[i].hash >> 32) * n_hashed >> 32));
                ids[i] = std::min(ids[i], hashed_column);
            }
        },
        [](unsigned, std::size_t, std::span<const TermCount>) {});
    return rows.assemble_matrix<Value>({}, false, vocabulary_size + n_hashed, context);
}

template Csr<float> TermCounter::take_rows(std::span<const std::int32_t>, const Context&);
template Csr<double> TermCounter::take_rows(std::span<const std::int32_t>, const Context&);
template Csr<std::int64_t> TermCounter::take_rows(std::span<const std::int32_t>, const Context&);
template Csr<float> count_terms(const Analyzer&, const Vocabulary*, std::size_t, Texts,
                                const Context&);
template Csr<double> count_terms(const Analyzer&, const Vocabulary*, std::size_t, Texts,
                                 const Context&);

}  // namespace fuzzytext
