#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/language/kernels.hpp"
#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext::language {

/// Returns the script of a letter. Modifier letters and generic marks have none.
[[nodiscard]] inline Script get_script(char32_t code) noexcept {
    if (code < 0x2B0) return latin;
    if (code < 0x370) return no_script;
    if (code < 0x400 || code >> 8 == 0x1F) return greek;
    if (code < 0x530) return cyrillic;
    return code - 0x1D00 < 0x200 || code - 0x2C60 < 0x20 || code - 0xA720 < 0xE0 ? latin
                                                                                 : other_script;
}

/// Returns the union of the scripts of a normalised word's letters. It must be a `PaddedWord`.
[[nodiscard]] inline unsigned find_scripts(std::string_view word,
                                           const LanguageKernels& kernels) noexcept {
    unsigned scripts = kernels.find_scripts({word.data(), word.size()});
    if (!(scripts & undetermined_script)) return scripts;
    scripts = no_script;
    for (const char *cursor = word.data(), *const end = cursor + word.size(); cursor != end;)
        scripts |= get_script(utf8::decode_next(cursor, end));
    return scripts;
}

[[nodiscard]] inline bool mixes_latin(unsigned scripts) noexcept {
    return (scripts & latin) && scripts != latin;
}

/// A small set of words, by their `Term` hashes.
class WordSet {
  public:
    WordSet() = default;
    explicit WordSet(std::span<const std::string> words);

    /// `word` must be padded as `Term` requires.
    [[nodiscard]] bool contains(std::string_view word) const noexcept;

  private:
    std::vector<std::uint64_t> hashes_;  ///< sorted
    /// Bit `hash % size()` of each word, which rejects most others without a search.
    std::bitset<4096> filter_;
};

struct MatrixScript {
    bool is_latin = true;
    float probability = 1;
};

/// Decides whether a text is Latin with quotations in another script, or in another script with
/// Latin names and terms, and erases the embedded words. The second is far more common, unless the
/// Latin words include `function_words`. `scripts` has `find_scripts` of each word.
MatrixScript erase_embedded_words(Buffer<std::string_view>& words,
                                  std::span<const std::uint8_t> scripts,
                                  const WordSet& function_words);

}  // namespace fuzzytext::language
