#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fuzzytext/text/normalizer.hpp"
#include "fuzzytext/text/term.hpp"

namespace fuzzytext {

struct ProfileOptions {
    static constexpr unsigned max_ngram_length = 8;

    std::size_t size = 400;
    unsigned min_n = 1, max_n = 5;
    bool uses_bytes = false;  ///< n-grams of UTF-8 bytes instead of code points
    std::size_t skip_top = 0;
};

/// Ranks a text's n-grams by frequency (Cavnar and Trenkle, 1994). Use one profiler per thread.
///
/// With the paper's padding, every n-gram is a prefix of the window of `max_n` letters at its
/// position. Only these windows are sorted, packed as integers. Each distinct prefix is then a
/// contiguous run, and the runs are in byte order, which is the tie-breaking order for equal
/// counts.
class Profiler {
  public:
    Profiler(const ProfileOptions& options, Isa isa);

    /// Returns the n-grams of ranks [skip_top, skip_top + size), valid until the next call.
    std::span<const Term> compute_profile(TextView text, const Worker& worker);

    /// The letter count plus the word count of the last text.
    [[nodiscard]] std::size_t length() const noexcept { return length_; }

  private:
    struct Letter {
        char bytes[4];
        std::uint32_t size;
    };
    struct Ngram {
        std::uint32_t count;
        std::uint32_t window_and_order;  ///< 8 * the window's index + n - 1
    };
    template <class Key>
    struct Windows {
        Buffer<Key> keys, block, scratch;
        Buffer<std::uint32_t> counts;
    };

    void build_alphabet(std::span<const char> text);
    template <class Key>
    void count_windows(std::span<const char> text, Windows<Key>& windows, const Worker& worker);
    template <class Key>
    void merge_block(Windows<Key>& windows, std::size_t window_count);
    template <class Key, unsigned MaxN>
    std::span<Ngram> count_prefixes(const Windows<Key>& windows, std::uint32_t count_cutoff);
    std::span<const Ngram> select_top_ngrams(std::span<Ngram> ngrams, std::uint32_t count_cutoff);
    template <class Key>
    void rank_ngrams(std::span<const char> text, Windows<Key>& windows, const Worker& worker);

    ProfileOptions options_;
    Isa isa_;
    Normalizer normalizer_;
    std::size_t length_ = 0;

    /// The letters of the current text, in byte order. An index usually needs only 5 to 7 bits.
    std::vector<char32_t> alphabet_;
    std::vector<Letter> letters_;
    Buffer<std::uint16_t> letter_indices_;  ///< index into `alphabet_`, by code point
    unsigned bits_per_letter_ = 0;

    Windows<std::uint32_t> windows32_;
    Windows<std::uint64_t> windows64_;
    Windows<__uint128_t> windows128_;
    Buffer<Ngram> ngrams_, ranked_;
    Buffer<char> ngram_bytes_;
    Buffer<Term> terms_;
};

}  // namespace fuzzytext
