#pragma once

#include <vector>

#include "fuzzytext/language/kernels.hpp"
#include "fuzzytext/text/normalizer.hpp"
#include "fuzzytext/text/unspaced.hpp"

namespace fuzzytext::language {

/// Returns whether a maximal run of printable ASCII characters is an address.
[[nodiscard]] bool is_address(TextView run);

/// Appends the slices of `text` that lie between addresses: URLs, e-mail addresses, @mentions, and
/// codes that mix letters and digits. Addresses belong to no language.
void append_prose(TextView text, std::vector<TextView>& slices);

/// Tokenizes text for language identification. A word is a run of letters, or one character of an
/// unspaced script.
class WordReader {
  public:
    explicit WordReader(Isa isa)
        : normalizer_(TokenRule::language, {}, isa), kernels_(language_kernels(isa)) {}

    /// Calls `visit(word)` for each word outside addresses, in order. Each is a `PaddedWord`, valid
    /// until the next call.
    template <class Visit>
    void read(Texts parts, Visit&& visit) {
        for_each_word(normalize(skip_addresses(parts)), visit);
    }

    // The steps of `read`.

    [[nodiscard]] Texts skip_addresses(Texts parts) {
        if (std::ranges::none_of(parts, [&](TextView part) {
                return kernels_.find_syntax(part.data, part.size, part.unit_bytes()) != part.size;
            }))
            return parts;
        slices_.clear();
        for (const TextView part : parts) append_prose(part, slices_);
        return slices_;
    }
    [[nodiscard]] std::span<const char> normalize(Texts prose) {
        return normalizer_.normalize(prose);
    }
    /// Equivalent to `for_each_word` if no word is in an unspaced script.
    template <class Visit>
    void for_each_token(std::span<const char> normalized, Visit&& visit) const {
        normalizer_.for_each_token(normalized, visit);
    }
    template <class Visit>
    void for_each_word(std::span<const char> normalized, Visit&& visit) const {
        for_each_token(normalized, [&](std::string_view token) {
            is_unspaced(token) ? for_each_character(token, visit) : visit(token);
        });
    }

  private:
    static_assert(Normalizer::padding >= PaddedWord::padding);

    Normalizer normalizer_;
    const LanguageKernels& kernels_;
    std::vector<TextView> slices_;
};

}  // namespace fuzzytext::language
