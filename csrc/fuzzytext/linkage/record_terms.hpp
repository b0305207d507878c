#pragma once

// Record linkage compares records as weighted sets of hashed terms. Each field has one set, a
// "segment", for each `TermView`. A table with several fields has one more pseudo-field that pools
// the terms of all of them, so that a value still counts if it was entered in another column.

#include <cstdlib>
#include <memory>

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/linkage/kernels.hpp"
#include "fuzzytext/matcher/words.hpp"

namespace fuzzytext {

/// `name` is `text` whose tokens are also aligned, which is slower. `code` is an identifier such as
/// a phone number or a date, which is compared whole. `quantity` is a number, compared by its
/// ratio.
enum class FieldKind : std::uint8_t { text, name, code, quantity };

enum TermView : std::size_t {
    /// Character trigrams of each token. For a code: the whole value and its last characters.
    ngram_view,
    /// Runs of letters, runs of digits, and the characters of scripts without spaces.
    word_view,
    /// The trigrams in and next to tokens that hold a digit, such as model numbers.
    code_view,
    /// Runs of digits, without leading zeros.
    number_view,
    view_count
};

inline constexpr unsigned term_key_bits = 32 - term_weight_bits;

/// A set of term keys, as a bitmap. Its pages are mapped only when they are touched.
class KeySet {
  public:
    KeySet();

    /// Returns false if `key` was already in the set.
    bool insert(std::uint32_t key) noexcept {
        const std::uint32_t word = words_[key >> 5], bit = 1u << (key & 31);
        words_[key >> 5] = word | bit;
        return !(word & bit);
    }
    /// Empties the set. `terms` must include every inserted key.
    void clear(std::span<const std::uint32_t> terms) noexcept {
        for (const std::uint32_t term : terms) words_[term >> (term_weight_bits + 5)] = 0;
    }
    [[nodiscard]] const std::uint32_t* data() const noexcept { return words_.get(); }

  private:
    std::unique_ptr<std::uint32_t[], decltype(&std::free)> words_;
};

/// One record's segments, by field and then by view.
struct RecordView {
    std::span<const std::uint32_t> segment_sizes, terms;

    /// Calls `visit(segment_index, segment_terms)` for each segment.
    template <class Visit>
    void for_each_segment(const Visit& visit) const {
        for (std::size_t segment = 0, begin = 0; segment < segment_sizes.size(); ++segment) {
            visit(segment, terms.subspan(begin, segment_sizes[segment]));
            begin += segment_sizes[segment];
        }
    }
};

/// The terms of a table. Weights are 0 until `set_weights` is called.
class RecordTerms {
  public:
    /// Borrows `values`: the normalized value of each field of each record, record by record, with
    /// single spaces between tokens. Requires at least one field.
    RecordTerms(StringsView values, std::vector<FieldKind> kinds, const Context& context);

    [[nodiscard]] std::size_t size() const noexcept { return spans_.size(); }
    [[nodiscard]] std::span<const FieldKind> kinds() const noexcept { return kinds_; }
    /// Includes the pooled pseudo-field, which comes last.
    [[nodiscard]] std::size_t field_count() const noexcept {
        return kinds_.size() + (kinds_.size() > 1);
    }
    [[nodiscard]] std::size_t segment_count() const noexcept { return field_count() * view_count; }

    [[nodiscard]] RecordView operator[](std::size_t row) const noexcept {
        return {spans_[row].first(segment_count()), spans_[row].subspan(segment_count())};
    }
    [[nodiscard]] std::string_view get_value(std::size_t row, std::size_t field) const noexcept {
        return values_[row * kinds_.size() + field];
    }
    void prefetch_record(std::size_t row) const noexcept;

    /// Adds 1 to `counts[key % counts.size()]` for each term. The size must be a power of two.
    void add_term_counts(std::span<std::uint32_t> counts, const Context& context) const;

    /// Weights each word by `idf[key % idf.size()]`, and each other term by the square of that,
    /// both as fractions of `max_term_weight`. Borrows `idf`, whose size must be a power of two.
    void set_weights(std::span<const std::uint8_t> idf, const Context& context);

    /// Returns the weight that `word` has in `field`, or 1 before `set_weights`.
    [[nodiscard]] std::uint32_t get_word_weight(std::size_t field, const Word& word) const noexcept;

  private:
    StringsView values_;
    std::span<const std::uint8_t> idf_;
    std::vector<FieldKind> kinds_;
    std::vector<Buffer<std::uint32_t>> blocks_;
    /// Each record's segment sizes and then its terms, within `blocks_`.
    std::vector<std::span<std::uint32_t>> spans_;
};

}  // namespace fuzzytext
