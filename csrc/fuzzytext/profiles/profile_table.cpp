#include "fuzzytext/profiles/profile_table.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "fuzzytext/profiles/kernels.hpp"

namespace fuzzytext {

Profiles make_profiles(const ProfileOptions& options, Texts texts, const Context& context) {
    std::vector<Strings> ngrams_by_text(texts.size());
    PerWorker<Profiler> profilers(context);
    parallel_texts(context, texts, [&](std::size_t i, const Worker& worker) {
        for (const Term& term :
             profilers.get(worker, options, context.isa).compute_profile(texts[i], worker)) {
            ngrams_by_text[i].push_back(term.text());
        }
    });
    Profiles profiles;
    for (const Strings& ngrams : ngrams_by_text) {
        for (std::size_t rank = 0; rank < ngrams.view().size(); ++rank)
            profiles.ngrams.push_back(ngrams.view()[rank]);
        profiles.bounds.push_back(static_cast<std::int64_t>(profiles.ngrams.view().size()));
    }
    return profiles;
}

ProfileTable::ProfileTable(const ProfileOptions& options, StringsView ngrams,
                           std::span<const std::int64_t> bounds)
    : options_(options),
      n_categories_(bounds.size() - 1),
      width_(ceil_div(n_categories_, rank_lanes) * rank_lanes) {
    const Buffer<TermId> ids = vocabulary_.insert(ngrams);
    std::vector<std::uint32_t> counts(vocabulary_.size());
    for (const TermId id : ids) ++counts[id];

    // Dense rows require `absent_rank` to differ from every rank by at least the penalty.
    const bool allows_dense_rows = 2 * options.size <= absent_rank;
    const std::size_t max_postings = allows_dense_rows ? width_ / 128 : ids.size();
    std::uint32_t n_rows = 0, n_postings = 0;
    for (const std::uint32_t count : counts) {
        locations_.push_back(
            {count > max_postings ? n_rows++ : std::exchange(n_postings, n_postings + count), 0});
    }
    postings_.resize(n_postings);
    rows_.assign(n_rows * width_, absent_rank);
    for (std::uint32_t category = 0; category < n_categories_; ++category) {
        const std::int64_t size = bounds[category + 1] - bounds[category];
        if (static_cast<std::size_t>(size) > options.size)
            throw std::invalid_argument(
                "a profile has " + std::to_string(size) +
                " n-grams, more than profile_size=" + std::to_string(options.size));
        for (std::int32_t rank = 0; rank < size; ++rank) {
            const TermId id = ids[bounds[category] + rank];
            Location& location = locations_[id];
            if (counts[id] > max_postings) {
                rows_[location.first * width_ + category] = static_cast<std::int16_t>(rank);
            } else {
                postings_[location.first + location.n_postings++] = {category, rank};
            }
        }
    }
}

struct ProfileTable::Workspace {
    Workspace(const ProfileOptions& options, std::size_t width, Isa isa)
        : profiler(options, isa),
          ids(options.size),
          known_ranks(options.size),
          posting_ranks(options.size),
          rows(options.size),
          sums(width) {}

    Profiler profiler;
    Buffer<TermId> ids;
    Buffer<std::int32_t> known_ranks, posting_ranks;  ///< ranks in the document
    Buffer<RankedRow> rows;
    Buffer<std::int32_t> sums;
};

void ProfileTable::compute_distances(std::span<const Term> profile, Workspace& workspace, Isa isa,
                                     std::int32_t* distances) const {
    const auto penalty = static_cast<std::int32_t>(options_.size);
    vocabulary_.find(profile, workspace.ids.data());
    std::size_t n_known = 0, n_rows = 0, n_posting_lists = 0;
    for (std::size_t rank = 0; rank < profile.size(); ++rank) {
        workspace.known_ranks[n_known] = static_cast<std::int32_t>(rank);
        n_known += workspace.ids[rank] != Vocabulary::absent;
    }
    for (std::size_t i = 0; i < n_known; ++i) {
        const std::int32_t rank = workspace.known_ranks[i];
        const Location location = locations_[workspace.ids[rank]];
        const bool has_row = location.n_postings == 0;
        workspace.rows[n_rows] = {rows_.data() + has_row * location.first * width_,
                                  static_cast<std::int16_t>(rank)};
        workspace.posting_ranks[n_posting_lists] = rank;
        n_rows += has_row;
        n_posting_lists += !has_row;
    }

    std::ranges::fill(workspace.sums, penalty * static_cast<std::int32_t>(profile.size() - n_rows));
    if (n_rows != 0) {
        profile_kernels(isa).add_displacements(workspace.rows.data(), n_rows, width_,
                                               static_cast<std::int16_t>(penalty),
                                               workspace.sums.data());
    }
    for (const std::int32_t rank : std::span(workspace.posting_ranks).first(n_posting_lists)) {
        const Location location = locations_[workspace.ids[rank]];
        for (const Posting posting :
             std::span(postings_).subspan(location.first, location.n_postings)) {
            workspace.sums[posting.category] -= penalty - std::abs(posting.rank - rank);
        }
    }
    std::copy_n(workspace.sums.begin(), n_categories_, distances);
}

ProfileTable::Distances ProfileTable::compute_distances(Texts texts, const Context& context) const {
    Distances result{Buffer<std::int32_t>(texts.size() * n_categories_),
                     Buffer<std::int32_t>(texts.size()), Buffer<std::int64_t>(texts.size())};
    PerWorker<Workspace> workspaces(context);
    parallel_texts(context, texts, [&](std::size_t i, const Worker& worker) {
        Workspace& workspace = workspaces.get(worker, options_, width_, context.isa);
        const auto profile = workspace.profiler.compute_profile(texts[i], worker);
        compute_distances(profile, workspace, context.isa,
                          result.distances.data() + i * n_categories_);
        result.profile_sizes[i] = static_cast<std::int32_t>(profile.size());
        result.text_lengths[i] = static_cast<std::int64_t>(workspace.profiler.length());
    });
    return result;
}

}  // namespace fuzzytext
