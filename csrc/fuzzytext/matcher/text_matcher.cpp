#include "fuzzytext/matcher/text_matcher.hpp"

#include <cmath>
#include <utility>

namespace fuzzytext {
namespace {

// `benchmarks.match_accuracy` measures the effect of these.

/// The lowest score of a duplicate, and of a match if the choices are too few to give evidence.
constexpr float default_threshold = 0.65f;
/// The lowest mean score between two groups that merge under average linkage. A conflict scores 0.
constexpr float min_average_score = 0.5f;
/// A query's threshold is a margin over its runner-up's similarity, but at most `max_threshold`.
/// The margin is this fraction of the distance from there to 1, and at least `min_margin`.
constexpr float relative_margin = 0.15f, min_margin = 0.06f, max_threshold = 0.82f;
/// The lowest threshold among many choices, for a short and a long query, and their sizes in bytes.
constexpr float min_short_threshold = 0.6f, min_long_threshold = 0.25f, short_size = 20,
                long_size = 60;
/// With this many choices, the lowest threshold is halfway from the default to those.
constexpr float half_evidence_count = 50;

/// If this many choices have the rarest word that a pair shares, its lowest threshold is the
/// default.
constexpr float common_word_count = 8;

/// A best match is searched for narrowly first, and widely if none reaches `max_threshold`.
constexpr std::size_t narrow_candidate_count = 12, narrow_posting_count = 1500,
                      wide_candidate_count = 32, wide_posting_count = 8000;
/// The number of candidates for the duplicates of a name and of a document.
constexpr std::size_t neighbor_count = 5, document_neighbor_count = 24;

constexpr std::size_t max_search_rounds = 8;

using Match = TextMatcher::Match;

bool is_better(const Match& a, const Match& b) {
    return std::tuple(-a.score, a.query, a.choice) < std::tuple(-b.score, b.query, b.choice);
}

}  // namespace

/// One worker's state for searching and scoring.
class TextMatcher::Scorer {
  public:
    explicit Scorer(const TextMatcher& matcher)
        : matcher_(matcher), searcher_(matcher.index_), comparer_(matcher.model_) {}

    /// Appends the `k` best matches of `query`, best first.
    void append_matches(std::uint32_t query_index, std::string_view query, std::size_t k,
                        std::vector<Match>& matches) {
        if (query.empty()) return;
        scored_.clear();
        if (k == 1) score_candidates(query_index, query, search_narrowly(query));
        if (scored_.empty() || scored_[0].match.score < max_threshold)
            score_candidates(query_index, query, search_widely(query, k));
        append_accepted(k, max_threshold, matches, [&](std::uint32_t choice) {
            return compute_lowest_threshold(query, choice);
        });
    }

    /// Appends every choice that `append_matches` could read from an index that has this one's.
    void append_candidates(std::uint32_t query_index, std::string_view query, std::size_t k,
                           std::vector<Match>& matches) {
        const auto append = [&](Candidates candidates) {
            for (const auto [choice, score] : candidates)
                matches.push_back({query_index, choice, score});
        };
        if (k == 1) append(search_narrowly(query));
        if (k != 1 || searcher_.find_equal(query).empty()) append(search_widely(query, k));
    }

    /// Appends the matches of the choice `i` in other `groups`, best first.
    void append_links(std::uint32_t i, std::span<const std::uint32_t> groups,
                      std::vector<Match>& matches) {
        const float fraction = comparer_.compute_document_fraction(get_text(i).size());
        const std::size_t k = fraction > 0 ? document_neighbor_count : neighbor_count;
        score_candidates(i, get_text(i), searcher_.find_neighbors(i, k, fraction, groups));
        // Near-duplicate documents are duplicates, however near a third one is.
        append_accepted(k, fraction == 1 ? default_threshold : max_threshold, matches,
                        [](std::uint32_t) { return default_threshold; });
    }

  private:
    using Candidates = std::span<const TextIndex::Candidate>;

    struct Scored {
        Match match;
        float similarity;
    };

    [[nodiscard]] std::string_view get_text(std::uint32_t choice) const {
        return matcher_.index_.get_text(choice);
    }

    Candidates search_narrowly(std::string_view query) {
        const Candidates equal = searcher_.find_equal(query);
        return equal.empty()
                   ? searcher_.find_similar(query, narrow_candidate_count, narrow_posting_count)
                   : equal;
    }

    Candidates search_widely(std::string_view query, std::size_t k) {
        return searcher_.find_similar(query, std::max(wide_candidate_count, 4 * k),
                                      wide_posting_count);
    }

    /// Fills `scored_`, best first.
    void score_candidates(std::uint32_t query_index, std::string_view query,
                          Candidates candidates) {
        for (const auto [choice, _] : candidates) prefetch(get_text(choice).data());
        comparer_.set_query(query);
        scored_.clear();
        for (const auto [choice, _] : candidates) {
            const auto [similarity, score] = comparer_.compare_text(get_text(choice));
            scored_.push_back({{query_index, choice, score}, similarity});
        }
        std::ranges::sort(scored_, is_better, &Scored::match);
    }

    /// Appends up to `k` of `scored_`, as far as the first one that misses its threshold.
    template <class GetLowestThreshold>
    void append_accepted(std::size_t k, float highest_threshold, std::vector<Match>& matches,
                         const GetLowestThreshold& get_lowest_threshold) {
        std::optional<float> threshold;
        for (const auto& [match, _] : std::span(scored_).first(std::min(k, scored_.size()))) {
            if (match.score < highest_threshold) {
                if (match.score < get_lowest_threshold(match.choice)) break;
                if (!threshold) threshold = compute_runner_up_threshold();
                if (match.score < *threshold) break;
            }
            matches.push_back(match);
        }
    }

    /// Long texts of one thing differ more than names do, but a weak match stands out only among
    /// many choices, and only by a word that sets the choice apart from the others.
    [[nodiscard]] float compute_lowest_threshold(std::string_view query, std::uint32_t choice) {
        const auto choice_count = static_cast<float>(matcher_.model_.counts.text_count);
        const float evidence = choice_count / (choice_count + half_evidence_count),
                    length = std::clamp(
                        (static_cast<float>(query.size()) - short_size) / (long_size - short_size),
                        0.f, 1.f),
                    by_length = std::lerp(
                        default_threshold,
                        std::lerp(min_short_threshold, min_long_threshold, length), evidence),
                    commonness =
                        std::log(static_cast<float>(count_rarest_shared_word(query, choice))) /
                        std::log(common_word_count);
        return std::max(
            by_length, std::lerp(min_long_threshold, default_threshold, std::min(commonness, 1.f)));
    }

    /// Returns the number of choices, at least 1, that have the rarest word of both texts.
    std::uint32_t count_rarest_shared_word(std::string_view query, std::uint32_t choice) {
        query_words_.reset(query.size());
        for_each_word(query, [&](const Word& word) {
            query_words_.insert(word.hash, true);
            return true;
        });
        std::uint32_t count = UINT32_MAX;
        for_each_word(get_text(choice), [&](const Word& word) {
            if (query_words_.find(word.hash))
                count = std::min(count, matcher_.model_.counts.get_word_count(word));
            return true;
        });
        return std::max(count, 1u);
    }

    float compute_runner_up_threshold() {
        comparer_.set_query(get_text(scored_[0].match.choice));
        float highest = 0;
        for (const auto& [match, similarity] : std::span(scored_).subspan(1)) {
            if (similarity > highest &&
                comparer_.compare_text(get_text(match.choice)).score < default_threshold)
                highest = similarity;
        }
        return highest + std::max(min_margin, relative_margin * (1 - highest));
    }

    const TextMatcher& matcher_;
    TextIndex::Searcher searcher_;
    TextComparer comparer_;
    ScratchMap<bool> query_words_;
    std::vector<Scored> scored_;
};

TextMatcher::TextMatcher(StringsView texts, std::span<const std::int64_t> rows,
                         std::size_t slot_count, const std::optional<TermCounts>& counts,
                         const Lexicon& lexicon, TextKind kind, const Context& context)
    : index_(texts, rows, slot_count, counts, context),
      model_{index_.get_counts(), lexicon, kind} {}

TextMatcher::~TextMatcher() { delete cached_scorer_.load(); }

Csr<float> TextMatcher::match_texts(StringsView queries, std::size_t k, bool lists_candidates,
                                    const Context& context) const {
    constexpr std::size_t chunk_size = 64;
    std::vector<std::vector<Match>> chunks(ceil_div(queries.size(), chunk_size));
    std::vector<std::unique_ptr<Scorer>> scorers(context.thread_count);
    scorers[0].reset(cached_scorer_.exchange(nullptr));
    parallel_ranges(
        context, queries.size(), chunk_size,
        [&](std::size_t begin, std::size_t end, const Worker& worker) {
            auto& scorer = scorers[worker.index()];
            if (!scorer) scorer = std::make_unique<Scorer>(*this);
            std::vector<Match>& matches = chunks[begin / chunk_size];
            for (auto i = static_cast<std::uint32_t>(begin); i < end; ++i) {
                worker.checkpoint();
                if (lists_candidates) {
                    scorer->append_candidates(i, queries[i], k, matches);
                } else {
                    scorer->append_matches(i, queries[i], k, matches);
                }
            }
        },
        Progress::shown);
    delete cached_scorer_.exchange(scorers[0].release());

    Csr<float> result{Buffer<std::int64_t>(queries.size() + 1, 0), {}, {}};
    for (const std::vector<Match>& matches : chunks) {
        for (const auto [query, choice, score] : matches) {
            ++result.offsets[query + 1];
            result.columns.push_back(static_cast<std::int32_t>(choice));
            result.values.push_back(score);
        }
    }
    std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
    return result;
}

Buffer<float> TextMatcher::score_choices(StringsView queries, const Context& context) const {
    Buffer<float> scores(queries.size() * index_.size());
    PerWorker<TextComparer> comparers(context);
    parallel_for(context, queries.size(), [&](std::size_t i, const Worker& worker) {
        TextComparer& comparer = comparers.get(worker, model_);
        comparer.set_query(queries[i]);
        for (std::size_t j = 0; j < index_.size(); ++j) {
            if (j % 1024 == 0) worker.checkpoint();
            scores[i * index_.size() + j] = comparer.compare_text(index_.get_text(j)).score;
        }
    });
    return scores;
}

/// Returns the matches of `probes` in other `groups`, best first.
std::vector<Match> TextMatcher::find_links(std::span<const std::uint32_t> probes,
                                           std::span<const std::uint32_t> groups,
                                           const Context& context) const {
    constexpr std::size_t chunk_size = 256;
    std::vector<std::vector<Match>> chunks(ceil_div(probes.size(), chunk_size));
    PerWorker<Scorer> scorers(context);
    parallel_ranges(
        context, probes.size(), chunk_size,
        [&](std::size_t begin, std::size_t end, const Worker& worker) {
            Scorer& scorer = scorers.get(worker, *this);
            for (const std::uint32_t i : probes.subspan(begin, end - begin)) {
                worker.checkpoint();
                scorer.append_links(i, groups, chunks[begin / chunk_size]);
            }
        },
        probes.size() == index_.size() ? Progress::shown : Progress::hidden);
    std::vector<Match> links;
    for (std::vector<Match>& chunk : chunks) {
        links.insert(links.end(), chunk.begin(), chunk.end());
        chunk = {};
    }
    std::ranges::sort(links, is_better);
    return links;
}

Buffer<std::int64_t> TextMatcher::group_choices(MatchLinkage linkage,
                                                const Context& context) const {
    TextComparer comparer(model_);
    const Checkpoints checkpoints(context);
    std::size_t query = index_.size();
    const auto compute_score = [&](std::uint32_t a, std::uint32_t b) {
        if (std::exchange(query, a) != a) comparer.set_query(index_.get_text(a));
        checkpoints.advance(64 * index_.get_text(b).size());
        return comparer.compare_text(index_.get_text(b)).score;
    };
    SampledLinkage groups(index_.size(), linkage,
                          linkage == MatchLinkage::average ? min_average_score : default_threshold);
    std::vector<std::uint32_t> probes = groups.find_roots();
    for (std::size_t round = 0; round < max_search_rounds && !probes.empty(); ++round) {
        bool has_merged = false;
        for (const Match& link : find_links(probes, groups.find_roots(), context))
            has_merged |= groups.try_merge(link.query, link.choice, compute_score);
        if (!has_merged) break;
        probes = groups.list_samples(neighbor_count - 1);
    }
    return groups.find_first_members();
}

}  // namespace fuzzytext
