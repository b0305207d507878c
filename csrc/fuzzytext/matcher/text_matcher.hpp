#pragma once

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/matcher/sampled_linkage.hpp"
#include "fuzzytext/matcher/text_comparer.hpp"
#include "fuzzytext/matcher/text_index.hpp"

namespace fuzzytext {

/// Matching and grouping under the automatic threshold. It borrows its arguments, and any number of
/// threads may use it at once.
///
/// A query's candidates come from a `TextIndex` and are scored by a `TextComparer`. Its threshold
/// is a margin above the similarity of its runner-up: the nearest choice that is not a duplicate of
/// its best one, and so shows how near a different thing can be. A weak match also needs
/// a shared word that few other choices have.
class TextMatcher {
  public:
    /// The choices are `rows` of `texts`, which must be canonical, distinct and not empty.
    /// `slot_count` and `counts` are as for `TextIndex`.
    TextMatcher(StringsView texts, std::span<const std::int64_t> rows, std::size_t slot_count,
                const std::optional<TermCounts>& counts, const Lexicon& lexicon, TextKind kind,
                const Context& context);
    ~TextMatcher();

    /// Returns each query's `k` best matches, best first, as indices into `rows`. If
    /// `lists_candidates`, returns instead every choice that could affect them, with any values.
    [[nodiscard]] Csr<float> match_texts(StringsView queries, std::size_t k, bool lists_candidates,
                                         const Context& context) const;

    /// Returns every choice's score for each query, row by row: the exhaustive search, against
    /// which the recall of the index is measured.
    [[nodiscard]] Buffer<float> score_choices(StringsView queries, const Context& context) const;

    /// Returns, for each choice, the lowest index in its group.
    ///
    /// Matches are visited in descending order of score, and merge their groups if `linkage` holds
    /// between samples of the members. A group that is large enough to fill its members' candidate
    /// lists searches again, outside itself. So time and memory are linear in the choices.
    [[nodiscard]] Buffer<std::int64_t> group_choices(MatchLinkage linkage,
                                                     const Context& context) const;

    struct Match {
        std::uint32_t query, choice;
        float score;
    };

  private:
    class Scorer;

    [[nodiscard]] std::vector<Match> find_links(std::span<const std::uint32_t> probes,
                                                std::span<const std::uint32_t> groups,
                                                const Context& context) const;

    TextIndex index_;
    ComparisonModel model_;
    /// An earlier call's workspace, which saves a single query the allocation.
    mutable std::atomic<Scorer*> cached_scorer_{nullptr};
};

}  // namespace fuzzytext
