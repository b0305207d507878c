#pragma once

#include <span>

#include "fuzzytext/profiles/profiler.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

/// Concatenated profiles: profile i is ngrams[bounds[i], bounds[i + 1]), in rank order.
struct Profiles {
    Strings ngrams;
    Buffer<std::int64_t> bounds{0};
};

[[nodiscard]] Profiles make_profiles(const ProfileOptions& options, Texts texts,
                                     const Context& context);

/// Computes the out-of-place distance from documents to many categories at once.
///
/// An n-gram that many categories share has a dense row of ranks, compared with SIMD. Other n-grams
/// have posting lists, so memory is linear, not quadratic, in the number of categories.
class ProfileTable {
  public:
    /// `ngrams` and `bounds` are as in `Profiles`. The penalty for a missing n-gram is
    /// `options.size`.
    ProfileTable(const ProfileOptions& options, StringsView ngrams,
                 std::span<const std::int64_t> bounds);

    [[nodiscard]] std::size_t n_categories() const noexcept { return n_categories_; }

    struct Distances {
        Buffer<std::int32_t> distances;      ///< row-major, one row per text
        Buffer<std::int32_t> profile_sizes;  ///< the n-gram count of each text's profile
        Buffer<std::int64_t> text_lengths;   ///< `Profiler::length` of each text
    };
    [[nodiscard]] Distances compute_distances(Texts texts, const Context& context) const;

  private:
    struct Posting {
        std::uint32_t category;
        std::int32_t rank;
    };
    /// The `n_postings` postings from index `first`, or dense row `first` if `n_postings` is 0.
    struct Location {
        std::uint32_t first, n_postings;
    };
    struct Workspace;

    void compute_distances(std::span<const Term> profile, Workspace& workspace, Isa isa,
                           std::int32_t* distances) const;

    ProfileOptions options_;
    std::size_t n_categories_, width_;
    Vocabulary vocabulary_;
    Buffer<Location> locations_;
    Buffer<Posting> postings_;
    Buffer<std::int16_t> rows_;
};

}  // namespace fuzzytext
