#include "fuzzytext/matcher/sampled_linkage.hpp"

#include "fuzzytext/matcher/words.hpp"

namespace fuzzytext {
namespace {

/// Linkage is exact between groups of up to this many items.
constexpr std::size_t average_sample_size = 6, complete_sample_size = 32;

std::uint64_t hash_item(std::uint32_t item) { return mix_hash(std::uint64_t{item} + 1); }

std::uint64_t hash_sample(std::span<const std::uint32_t> items) {
    std::uint64_t hash = 0;
    for (const std::uint32_t item : items) hash += hash_item(item);
    return hash;
}

}  // namespace

SampledLinkage::SampledLinkage(std::size_t item_count, MatchLinkage linkage, float threshold)
    : linkage_(linkage), threshold_(threshold), sets_(item_count), samples_(item_count) {}

bool SampledLinkage::is_linked(std::uint32_t a, std::uint32_t b, ScorePair compute_score) const {
    std::size_t remaining_count = samples_[a].size() * samples_[b].size();
    if (linkage_ == MatchLinkage::single || remaining_count == 1) return true;
    float missing_score = threshold_ * static_cast<float>(remaining_count);
    for (const std::uint32_t first : samples_[a]) {
        for (const std::uint32_t second : samples_[b]) {
            const float score = compute_score(first, second);
            missing_score -= score;
            if (linkage_ == MatchLinkage::complete) {
                if (score < threshold_) return false;
            } else if (missing_score <= 0 ||
                       missing_score > static_cast<float>(--remaining_count)) {
                return missing_score <= 0;
            }
        }
    }
    return true;
}

bool SampledLinkage::try_merge(std::uint32_t a, std::uint32_t b, ScorePair compute_score) {
    if ((a = sets_.find(a)) == (b = sets_.find(b))) return false;
    if (sets_.size(a) > sets_.size(b)) std::swap(a, b);
    for (const std::uint32_t root : {a, b}) {
        if (samples_[root].empty()) samples_[root] = {root};
    }
    const std::uint64_t key =
        mix_hash(hash_sample(samples_[a])) + mix_hash(hash_sample(samples_[b]));
    if (rejected_.contains(key)) return false;
    if (!is_linked(a, b, compute_score)) {
        rejected_.insert(key);
        return false;
    }
    std::vector<std::uint32_t>& sample = samples_[b];
    sample.insert(sample.end(), samples_[a].begin(), samples_[a].end());
    std::ranges::sort(sample, {}, hash_item);
    sample.resize(std::min(sample.size(), linkage_ == MatchLinkage::complete
                                              ? complete_sample_size
                                              : average_sample_size));
    std::vector<std::uint32_t>().swap(samples_[a]);
    sets_.merge(a, b);
    return true;
}

std::vector<std::uint32_t> SampledLinkage::find_roots() {
    std::vector<std::uint32_t> roots(samples_.size());
    for (std::uint32_t i = 0; i < roots.size(); ++i) roots[i] = sets_.find(i);
    return roots;
}

std::vector<std::uint32_t> SampledLinkage::list_samples(std::size_t min_size) {
    std::vector<std::uint32_t> items;
    for (std::uint32_t i = 0; i < samples_.size(); ++i) {
        if (sets_.size(i) >= min_size)
            items.insert(items.end(), samples_[i].begin(), samples_[i].end());
    }
    return items;
}

}  // namespace fuzzytext
