#pragma once

#include <vector>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

/// Maps character n-grams to features by a rolling hash. A lookup reads one 32-byte bucket and
/// seldom branches, which makes it several times faster than a `Vocabulary`'s. Only the hashes are
/// compared, so about one lookup in 2^32 of an unknown n-gram finds another's feature.
class NgramTable {
  public:
    /// The hash of a text is a polynomial in this base, modulo 2^64.
    static constexpr std::uint64_t base = 0x9E3779B97F4A7C15;

    [[nodiscard]] static std::uint64_t extend_hash(std::uint64_t hash, char32_t code) noexcept {
        return hash * base + code + 1;
    }

    /// Holds the terms of `vocabulary` whose item of `term_features` is not negative.
    NgramTable(const Vocabulary& vocabulary, std::span<const std::int32_t> term_features);

    /// A hash's bucket and its nonzero tag.
    struct Key {
        std::uint32_t bucket_index, tag;
    };

    /// Also prefetches the key's bucket.
    [[nodiscard]] Key make_key(std::uint64_t hash) const noexcept {
        hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
        const auto bucket_index = static_cast<std::uint32_t>((hash >> 32) * bucket_count_ >> 32);
        prefetch(&buckets_[bucket_index]);
        return {bucket_index, static_cast<std::uint32_t>(hash) | 1};
    }

    /// Returns the feature, or -1.
    [[nodiscard]] std::int32_t find_feature(Key key) const noexcept {
        for (const Bucket* bucket = &buckets_[key.bucket_index];; ++bucket) {
            const auto matches = (bucket->tags == key.tag) & bucket->values;
            const std::uint32_t value = matches[0] | matches[1] | matches[2] | matches[3];
            // One test instead of two, the first of which would be unpredictable.
            if (((value == 0) & (bucket->tags[bucket_size - 1] != 0)) == 0) [[likely]]
                return static_cast<std::int32_t>(value - 1);
        }
    }

  private:
    static constexpr std::size_t bucket_size = 4;
    using Lanes = std::uint32_t __attribute__((vector_size(4 * bucket_size)));

    /// A full bucket overflows into the next. The last bucket is never full.
    struct alignas(32) Bucket {
        Lanes tags;    ///< 0 for an empty lane
        Lanes values;  ///< the feature plus 1
    };

    std::size_t bucket_count_;  ///< that a key can start at
    std::vector<Bucket> buckets_;
};

}  // namespace fuzzytext
