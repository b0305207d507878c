#pragma once

#include <unordered_set>

#include "fuzzytext/base/function_ref.hpp"
#include "fuzzytext/similarity/disjoint_sets.hpp"

namespace fuzzytext {

enum class MatchLinkage { single, average, complete };

/// Groups that merge on request if the scores between their members reach a threshold: on average,
/// or all of them. A large group is represented by a uniform sample of its members, so a request
/// takes constant time, and no score is stored.
class SampledLinkage {
  public:
    using ScorePair = FunctionRef<float(std::uint32_t, std::uint32_t)>;

    SampledLinkage(std::size_t item_count, MatchLinkage linkage, float threshold);

    /// Merges the groups of the items `a` and `b`, which match, if the linkage holds between them.
    /// Returns whether it merged two groups.
    bool try_merge(std::uint32_t a, std::uint32_t b, ScorePair compute_score);

    /// Returns an item for each item, which is the same within a group.
    [[nodiscard]] std::vector<std::uint32_t> find_roots();
    /// Returns the sampled members of the groups of at least `min_size` items.
    [[nodiscard]] std::vector<std::uint32_t> list_samples(std::size_t min_size);
    [[nodiscard]] Buffer<std::int64_t> find_first_members() { return sets_.find_first_members(); }

  private:
    [[nodiscard]] bool is_linked(std::uint32_t a, std::uint32_t b, ScorePair compute_score) const;

    MatchLinkage linkage_;
    float threshold_;
    DisjointSets sets_;
    /// By root: the members with the lowest hashes, in ascending order of hash.
    std::vector<std::vector<std::uint32_t>> samples_;
    /// Hashes of the pairs of samples that failed the test.
    std::unordered_set<std::uint64_t> rejected_;
};

}  // namespace fuzzytext
