#pragma once

#include <forward_list>
#include <optional>

#include "fuzzytext/language/model.hpp"
#include "fuzzytext/language/scripts.hpp"

namespace fuzzytext::language {

/// Restores the usual spelling of normalised words: small capitals, optional marks, confusable
/// letters of another script (UTS #39), and elongation. The word table guides each repair, so that
/// an orthography that really has such features keeps them.
class WordRepairer {
  public:
    WordRepairer(const Model& model, const LanguageKernels& kernels)
        : kernels_(kernels),
          confusables_(model.reading.confusables),
          lookup_(model.tables->words, kernels) {}

    using Words = Buffer<std::string_view>;

    // Call these in order. They replace words by views that stay valid until the next call of
    // `repair_letters`, whose `features` is `LanguageKernels::scan_words` of the words' text.
    void repair_letters(Words& words, std::span<const char> text, WordFeatures features);
    /// `scripts` has `find_scripts` of each word, before and after.
    void repair_mixed_words(Words& words, Buffer<std::uint8_t>& scripts);
    void shorten_elongations(Words& words);

  private:
    /// Returns false only if `word` has no optional mark and no repetition.
    [[nodiscard]] bool is_suspect(std::string_view word) const noexcept;
    void shorten_elongation(std::string_view& word);
    void strip_optional_marks(Words& words);
    /// Returns the script to fold confusables to, or nothing if no mixed word can be folded.
    [[nodiscard]] std::optional<Script> choose_target_script(
        const Words& words, std::span<const std::uint8_t> word_scripts);
    /// Appends the parts of a Latin word with an affix in another script, as in "Firefox에서".
    static void split_attached_word(std::string_view word, Words& parts);

    /// Sets `folded_` to `word` in `script`. Returns false if one of its letters has no confusable
    /// there.
    [[nodiscard]] bool fold_to_script(std::string_view word, Script script);
    [[nodiscard]] bool is_listed(std::string_view word);
    [[nodiscard]] bool is_listed(std::u32string_view codes);
    /// Returns `codes` in UTF-8, as a `PaddedWord`.
    [[nodiscard]] std::string_view store_word(std::u32string_view codes);

    const LanguageKernels& kernels_;
    std::span<const char> text_;
    WordFeatures features_{};
    std::span<const Confusable> confusables_;
    ScoreAccumulator lookup_;
    std::forward_list<std::string> stored_words_;
    std::u32string folded_;
    std::string encoded_;
    Words repaired_words_;
    Buffer<std::uint8_t> repaired_scripts_;
};

}  // namespace fuzzytext::language
