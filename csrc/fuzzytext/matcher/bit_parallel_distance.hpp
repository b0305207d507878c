#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext {

/// One UTF-8 string, prepared for many optimal string alignment distances. An edit inserts, deletes
/// or substitutes a character, or transposes two adjacent ones; spaces are ignored. A distance
/// takes a constant number of word operations for each character (Hyyrö, 2003).
class EditDistancePattern {
  public:
    static constexpr std::size_t max_length = 64;

    struct Result {
        std::size_t distance, longer_length;
    };

    /// Returns false, and leaves the pattern unusable, if `text` is empty or over `max_length`.
    bool assign(std::string_view text) {
        ascii_masks_.fill(0);
        other_masks_.clear();
        length_ = 0;
        for (const char *cursor = text.data(), *const end = cursor + text.size(); cursor != end;) {
            const char32_t code = utf8::decode_next(cursor, end);
            if (code == ' ') continue;
            if (length_ == max_length) return false;
            const std::uint64_t bit = std::uint64_t{1} << length_++;
            if (code < ascii_masks_.size()) {
                ascii_masks_[code] |= bit;
            } else {
                other_masks_.emplace_back(code, bit);
            }
        }
        return length_ != 0;
    }

    [[nodiscard]] Result compute_distance(std::string_view text) const noexcept {
        const std::uint64_t last_bit = std::uint64_t{1} << (length_ - 1);
        std::uint64_t rises = ~std::uint64_t{0}, falls = 0, diagonal = 0, previous_matches = 0;
        std::size_t distance = length_, text_length = 0;
        for (const char *cursor = text.data(), *const end = cursor + text.size(); cursor != end;) {
            const char32_t code = utf8::decode_next(cursor, end);
            if (code == ' ') continue;
            ++text_length;
            const std::uint64_t matches = get_match_mask(code),
                                transposed = ((~diagonal & matches) << 1) & previous_matches;
            diagonal = (((matches & rises) + rises) ^ rises) | matches | falls | transposed;
            const std::uint64_t row_rises = falls | ~(diagonal | rises),
                                row_falls = diagonal & rises, shifted_rises = row_rises << 1 | 1;
            distance += (row_rises & last_bit) != 0;
            distance -= (row_falls & last_bit) != 0;
            rises = row_falls << 1 | ~(diagonal | shifted_rises);
            falls = shifted_rises & diagonal;
            previous_matches = matches;
        }
        return {distance, std::max(length_, text_length)};
    }

  private:
    [[nodiscard]] std::uint64_t get_match_mask(char32_t code) const noexcept {
        if (code < ascii_masks_.size()) return ascii_masks_[code];
        std::uint64_t mask = 0;
        for (const auto& [other, bit] : other_masks_) mask |= other == code ? bit : 0;
        return mask;
    }

    std::array<std::uint64_t, 128> ascii_masks_{};
    std::vector<std::pair<char32_t, std::uint64_t>> other_masks_;
    std::size_t length_ = 0;
};

}  // namespace fuzzytext
