#pragma once

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/matcher/words.hpp"

namespace fuzzytext {

/// Returns the index of `hash` in a table whose `slot_count` is a power of two.
[[nodiscard]] inline std::uint32_t get_slot(std::uint64_t hash, std::size_t slot_count) noexcept {
    return static_cast<std::uint32_t>(hash >> 32 & (slot_count - 1));
}

/// The number of distinct choices that have each word and each search term, in two hashed tables of
/// one size, which is a power of two. The counts of disjoint sets of choices add up.
struct TermCounts {
    std::span<const std::uint32_t> words, terms;
    std::size_t text_count;

    /// `table` has the word counts followed by the term counts.
    TermCounts(std::span<const std::uint32_t> table, std::size_t counted_text_count)
        : words(table.first(table.size() / 2)),
          terms(table.last(table.size() / 2)),
          text_count(counted_text_count) {}

    /// Returns a smoothed idf of at least 1. It is nearly uniform if there are few choices.
    [[nodiscard]] float compute_weight(std::uint32_t count) const noexcept {
        // The bits of a float are a piecewise linear logarithm, which is equal on every platform.
        const auto get_bits = [](std::size_t n) {
            return std::bit_cast<std::int32_t>(static_cast<float>(n));
        };
        const std::int32_t bits = get_bits(text_count + 20) - get_bits(std::max(count, 1u) + 1u);
        return 1 + static_cast<float>(std::max(bits, 0)) * (0.6931472f / (1 << 23));
    }

    [[nodiscard]] std::uint32_t get_word_count(const Word& word) const noexcept {
        return words[get_slot(word.hash, words.size())];
    }
};

/// Returns the hash of the term that stands for the whole of `text`.
[[nodiscard]] inline std::uint64_t hash_whole_text(std::string_view text) noexcept {
    return mix_hash(hash_bytes(text));
}

/// Finds the terms by which a canonical text is searched. Their number is bounded: the whole text,
/// its first words, the character 3-grams at the start of a text that is not long, and a sketch of
/// its word pairs by one-permutation hashing (Li, Owen and Zhang, 2012).
class SearchTermExtractor {
  public:
    /// Longer texts, in bytes, have no 3-grams.
    static constexpr std::size_t max_ngram_text_size = 400;

    /// Returns the distinct slots of the terms until the next call: the whole text's, the
    /// sketch's, and then the others.
    std::span<const std::uint32_t> extract_terms(std::string_view text, std::size_t slot_count);

    /// Returns the slot of every word of the last text, with repeats.
    [[nodiscard]] std::span<const std::uint32_t> get_word_slots() const noexcept {
        return {word_slots_.data(), word_count_};
    }

    /// Returns the number of the last text's slots up to the end of its sketch.
    [[nodiscard]] std::uint8_t get_sketch_end() const noexcept { return sketch_end_; }

  private:
    std::uint8_t sketch_end_ = 0;
    std::vector<std::uint32_t> slots_;
    Buffer<std::uint32_t> word_slots_;
    std::size_t word_count_ = 0;
    ScratchMap<bool> seen_;
};

/// The search terms of some texts.
struct SearchTerms {
    /// The slots of text `i` are `slots[offsets[i]]` to `slots[offsets[i + 1] - 1]`.
    Buffer<std::uint32_t> offsets, slots;
    Buffer<std::uint8_t> sketch_ends;  ///< by text, as in `SearchTermExtractor`
    /// The word counts followed by the term counts, if they were requested.
    Buffer<std::uint32_t> count_table;

    [[nodiscard]] std::span<const std::uint32_t> get_slots(std::size_t i) const noexcept {
        return {slots.data() + offsets[i], slots.data() + offsets[i + 1]};
    }
};

/// Returns the terms of `rows` of `texts`. `slot_count` is a power of two.
[[nodiscard]] SearchTerms extract_search_terms(StringsView texts,
                                               std::span<const std::int64_t> rows,
                                               std::size_t slot_count, bool counts_terms,
                                               const Context& context);

/// Returns a hash of each text that does not depend on its encoding.
[[nodiscard]] Buffer<std::uint64_t> hash_texts(Texts texts, const Context& context);
[[nodiscard]] Buffer<std::uint64_t> hash_strings(StringsView texts, const Context& context);

}  // namespace fuzzytext
