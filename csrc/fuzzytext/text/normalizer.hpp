#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/text/kernels.hpp"
#include "fuzzytext/text/text_view.hpp"
#include "fuzzytext/text/unicode.hpp"

namespace fuzzytext {

/// The characters that tokens consist of. Except under `nonblank`, a combining mark is kept only
/// after a kept character, and "split" means that a run of an unspaced script is a separate token.
enum class TokenRule {
    word,      ///< letters, digits and underscores; split
    profile,   ///< letters and apostrophes
    nonblank,  ///< everything except whitespace
    name,      ///< letters, digits and apostrophes; split
    language,  ///< letters; split
};

/// The first stage of every scan. Rewrites a text as folded NFKC in UTF-8, with a space for each
/// character that the `TokenRule` excludes, so later stages handle one encoding and one separator.
class Normalizer {
  public:
    /// The number of readable spaces after the normalised text. One space precedes it.
    static constexpr std::size_t padding = 64;

    Normalizer(TokenRule rule, unicode::Folding folding, Isa isa);

    /// Returns the normalised text, valid until the next call. For a long text, calls
    /// `worker->checkpoint()` periodically unless `worker` is null.
    std::span<char> normalize(TextView text, const Worker* worker = nullptr) {
        return normalize(Texts(&text, 1), worker);
    }
    /// Normalises the concatenation of `pieces`, separated by spaces.
    std::span<char> normalize(Texts pieces, const Worker* worker = nullptr);

    /// Calls `visit(token)` for each run of non-spaces in text that `normalize` returned.
    template <class Visit>
    void for_each_token(std::span<const char> text, Visit&& visit) const {
        constexpr std::size_t block_size = 2048;
        std::uint16_t edges[block_size + 64];
        const char* token_start = nullptr;
        for (std::size_t start = 0; start <= text.size(); start += block_size) {
            const char* const base = text.data() + start;
            const std::size_t edge_count =
                kernels_.find_edges(base, std::min(block_size, text.size() + 1 - start), edges);
            if (edge_count == 0) continue;
            std::size_t i = 0;
            if (token_start == nullptr) token_start = base + edges[i++];
            for (; i < edge_count; i += 2) {
                visit(std::string_view(token_start, base + edges[i]));
                token_start = i + 1 < edge_count ? base + edges[i + 1] : nullptr;
            }
        }
    }

    /// The precomputed output for one character of the Basic Multilingual Plane, valid where the
    /// output does not depend on neighbouring characters.
    struct CacheEntry {
        char bytes[4];
        std::uint8_t length;
        std::uint8_t state;           ///< the output state after this character
        std::uint8_t invalid_states;  ///< the output states in which this entry is invalid
        std::uint8_t unused;
    };

  private:
    template <class Unit>
    void normalize_units(const Unit* cursor, const Unit* end, const Worker* worker);
    template <class Unit>
    void normalize_cluster(char32_t first, const Unit*& cursor, const Unit* end);
    void reserve_output(std::size_t extra_bytes);

    TokenRule rule_;
    unicode::Folding folding_;
    AsciiRule ascii_;
    const TextKernels& kernels_;
    const CacheEntry* cache_;
    Buffer<char> buffer_;
    Buffer<std::uint16_t> decoded_;
    char* out_ = nullptr;
    std::uint8_t state_ = 0;
    std::u32string cluster_;
};

[[nodiscard]] inline bool is_ascii(std::string_view text) noexcept {
    char byte_bits = 0;
    for (const char byte : text) byte_bits |= byte;
    return !(byte_bits & 0x80);
}

/// Collapses each run of spaces to one and trims both ends, in place.
[[nodiscard]] inline std::string_view collapse_spaces(std::span<char> text) noexcept {
    char* out = text.data();
    char previous = ' ';
    for (const char byte : text) {
        *out = byte;
        out += byte != ' ' || previous != ' ';
        previous = byte;
    }
    return {text.data(), out - (previous == ' ' && out != text.data())};
}

}  // namespace fuzzytext
