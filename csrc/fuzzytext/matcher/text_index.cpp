#include "fuzzytext/matcher/text_index.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace fuzzytext {
namespace {

/// A term of more texts than this is frequent, and lists about `sample_size` of them.
constexpr std::uint32_t max_list_size = 1024, sample_size = 12;

/// The number of postings that a search for duplicates reads, apart from samples.
constexpr std::size_t neighbor_budget = 300, document_budget = 512;

/// A candidate needs this fraction of the best one's search score.
constexpr float min_relative_score = 0.25f;

/// A duplicate shares one of these fractions of the terms that were read: by weight, or by count.
constexpr float min_name_weight = 0.45f, min_document_weight = 0.12f, min_shared_count = 0.6f;

constexpr std::size_t min_sketch_size = 16, prefetch_distance = 48;

/// The low bits of an `Overlap`. A text has fewer terms than they can count.
constexpr unsigned count_bits = 8, count_mask = (1 << count_bits) - 1;

}  // namespace

TextIndex::TextIndex(StringsView texts, std::span<const std::int64_t> rows, std::size_t slot_count,
                     const std::optional<TermCounts>& counts, const Context& context)
    : texts_(texts),
      rows_(rows),
      terms_(extract_search_terms(texts, rows, slot_count, !counts, context)),
      counts_(counts.value_or(TermCounts(terms_.count_table, rows.size()))),
      inverse_norms_(rows.size()),
      offsets_(slot_count + 2, 0) {
    // By position in `terms_.slots`: whether the text is in that term's posting list.
    Buffer<std::uint8_t> is_posted(terms_.slots.size());
    const auto prefetch_item = [&](const auto& table, std::size_t position) {
        prefetch(&table[terms_.slots[std::min(position, terms_.slots.size() - 1)]]);
    };
    parallel_ranges(context, size(), 1024, [&](std::size_t begin, std::size_t end, const Worker&) {
        for (std::size_t i = begin; i < end; ++i) {
            const std::uint64_t rank = hash_bytes(get_text(i)) >> 32;
            float squared_norm = 1;
            for (std::size_t j = terms_.offsets[i]; j < terms_.offsets[i + 1]; ++j) {
                prefetch_item(counts_.terms, j + prefetch_distance);
                const std::uint32_t count = counts_.terms[terms_.slots[j]];
                const float weight = counts_.compute_weight(count);
                squared_norm += weight * weight;
                is_posted[j] = (count <= max_list_size) | (j == terms_.offsets[i]) |
                               (rank * count >> 32 < sample_size);
            }
            inverse_norms_[i] = 1 / std::sqrt(squared_norm);
        }
    });
    const Checkpoints checkpoints(context);
    const auto for_each_posting = [&](const auto& visit) {
        for (std::uint32_t i = 0; i < size(); ++i) {
            for (std::size_t j = terms_.offsets[i]; j < terms_.offsets[i + 1]; ++j) {
                prefetch_item(offsets_, j + prefetch_distance);
                visit(i, j);
            }
            checkpoints.advance(1024);
        }
    };
    for_each_posting(
        [&](std::uint32_t, std::size_t j) { offsets_[terms_.slots[j] + 2] += is_posted[j]; });
    // `offsets_[slot + 1]` is the next free position of a list, and so ends as the next list's
    // start. The extra last posting receives the writes of the terms that are not posted.
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    const std::uint32_t posting_count = offsets_.back();
    postings_.resize(std::size_t{posting_count} + 1);
    for_each_posting([&](std::uint32_t i, std::size_t j) {
        const std::size_t ahead = std::min(j + prefetch_distance / 2, terms_.slots.size() - 1);
        prefetch(&postings_[offsets_[terms_.slots[ahead] + 1]]);
        std::uint32_t& position = offsets_[terms_.slots[j] + 1];
        postings_[is_posted[j] ? position : posting_count] = i;
        position += is_posted[j];
    });
}

TextIndex::Searcher::Searcher(const TextIndex& index)
    : index_(index),
      overlaps_(static_cast<Overlap*>(std::calloc(index.size() + 1, sizeof(Overlap))), std::free) {
    if (!overlaps_) throw std::bad_alloc();
}

/// Accumulates the overlaps of `slots` with the texts, and returns that of all the terms it read.
TextIndex::Searcher::Overlap TextIndex::Searcher::read_postings(
    std::span<const std::uint32_t> slots, Budget budget) {
    for (const std::uint32_t slot : slots) prefetch(&index_.counts_.terms[slot]);
    lists_.clear();
    for (const std::uint32_t slot : slots) {
        const std::uint64_t count = index_.counts_.terms[slot];
        if (count < budget.min_list_size) continue;
        prefetch(&index_.offsets_[slot]);
        lists_.push_back(count << 32 | slot);
    }
    std::ranges::sort(lists_);
    std::size_t counted_size = 0, posting_count = 0, list_count = 0;
    for (const std::uint64_t list : lists_) {
        // An early list may exceed the budget, so that a group of near-copies reads one of its own.
        const std::size_t size = list >> 32, limit = budget.posting_count;
        if (size <= max_list_size) {
            if (counted_size + size > limit && counted_size >= limit / 4) continue;
            counted_size += size;
        } else if (!budget.reads_every_sample && counted_size >= limit / 4) {
            break;
        }
        const auto postings = index_.get_postings(static_cast<std::uint32_t>(list));
        prefetch(postings.data());
        posting_count += postings.size();
        lists_[list_count++] = list;
    }
    touched_.resize(posting_count);
    Overlap total = 0, *const overlaps = overlaps_.get();
    std::uint32_t* touched_end = touched_.data();
    for (const std::uint64_t list : std::span(lists_).first(list_count)) {
        const float weight = index_.counts_.compute_weight(static_cast<std::uint32_t>(list >> 32));
        const Overlap term = static_cast<Overlap>(4 * weight * weight) << count_bits | 1;
        total += term;
        for (const std::uint32_t i : index_.get_postings(static_cast<std::uint32_t>(list))) {
            *touched_end = i;
            touched_end += overlaps[i] == 0;
            overlaps[i] += term;
        }
    }
    touched_.resize(touched_end - touched_.data());
    return total;
}

/// Returns the best `k` touched texts whose overlap and index pass the tests, and clears
/// `overlaps_`.
template <class HasOverlap, class IsEligible>
std::span<const TextIndex::Candidate> TextIndex::Searcher::select_best(
    std::size_t k, const HasOverlap& has_overlap, const IsEligible& is_eligible) {
    const auto is_better = [](Candidate a, Candidate b) {
        return a.search_score > b.search_score ||
               (a.search_score == b.search_score && a.index < b.index);
    };
    best_.clear();
    float cutoff = 0;
    // The outcome of `has_overlap` is unpredictable, so this loop has no branch on it.
    Overlap* const kept_overlaps = reserve_scratch(touched_overlaps_, touched_.size());
    std::size_t kept_count = 0;
    for (const std::uint32_t i : touched_) {
        const Overlap overlap = std::exchange(overlaps_[i], {});
        touched_[kept_count] = i;
        kept_overlaps[kept_count] = overlap;
        kept_count += has_overlap(overlap);
    }
    for (std::size_t j = 0; j < kept_count; ++j) {
        const std::uint32_t i = touched_[j];
        const Overlap overlap = kept_overlaps[j];
        const float score = static_cast<float>(overlap >> count_bits) * index_.inverse_norms_[i];
        if (score < cutoff || !is_eligible(i)) continue;
        cutoff = std::max(cutoff, min_relative_score * score);
        best_.push_back({i, score});
        if (best_.size() < 4 * k) continue;
        std::ranges::nth_element(best_, best_.begin() + (k - 1), is_better);
        best_.resize(k);
        cutoff = std::max(cutoff, best_.back().search_score);
    }
    std::erase_if(best_, [&](Candidate candidate) { return candidate.search_score < cutoff; });
    std::ranges::sort(best_, is_better);
    return std::span(best_).first(std::min(k, best_.size()));
}

std::span<const TextIndex::Candidate> TextIndex::Searcher::find_equal(std::string_view query) {
    const std::uint32_t slot = get_slot(hash_whole_text(query), index_.counts_.terms.size());
    for (const std::uint32_t i : index_.get_postings(slot)) {
        if (index_.get_text(i) == query) return best_ = {{i, 1}};
    }
    return {};
}

std::span<const TextIndex::Candidate> TextIndex::Searcher::find_similar(std::string_view query,
                                                                        std::size_t k,
                                                                        std::size_t posting_count) {
    read_postings(extractor_.extract_terms(query, index_.counts_.terms.size()),
                  {posting_count, 1, true});
    return select_best(k, [](Overlap) { return true; }, [](std::uint32_t) { return true; });
}

std::span<const TextIndex::Candidate> TextIndex::Searcher::find_neighbors(
    std::size_t i, std::size_t k, float document_fraction, std::span<const std::uint32_t> groups) {
    const bool is_document = document_fraction > 0;
    auto slots = index_.terms_.get_slots(i);
    // A text of a few long words has too small a sketch.
    if (const std::size_t end = index_.terms_.sketch_ends[i];
        document_fraction == 1 && end > min_sketch_size)
        slots = slots.first(end);
    const Overlap total =
        read_postings(slots, {is_document ? document_budget : neighbor_budget, 2, is_document});
    // One typo changes most terms of a short name, so the bar rises with the number of terms.
    const float name_fraction =
        min_name_weight * std::clamp((static_cast<float>(total & count_mask) - 8) / 12, 0.f, 1.f);
    const auto min_weight = static_cast<Overlap>(
        static_cast<float>(total) * (is_document ? min_document_weight : name_fraction));
    const auto min_count =
        static_cast<Overlap>(std::ceil(static_cast<float>(total & count_mask) * min_shared_count));
    return select_best(
        k,
        [&](Overlap shared) {
            return (shared >= min_weight) | ((shared & count_mask) >= min_count);
        },
        [&](std::uint32_t other) { return groups[other] != groups[i]; });
}

}  // namespace fuzzytext
