#pragma once

#include "fuzzytext/language/text_cleaner.hpp"
#include "fuzzytext/language/word_reader.hpp"
#include "fuzzytext/language/word_repairer.hpp"

namespace fuzzytext::language {

/// Turns a text into the words to score, by a model's `ReadingRules`. Two SIMD scans keep clean
/// text away from the cleaner and the repairer.
class TextReader {
  public:
    /// A text with more code units is read as a sample of evenly spaced slices.
    static constexpr std::size_t max_text_size = 1 << 15;

    TextReader(const Model& model, Isa isa);

    /// Sets the fields below, which stay valid until the next call.
    void read(TextView text);

    std::span<std::string_view> words;
    std::span<std::uint64_t> keys;    ///< the hash of each of `words`
    Buffer<std::uint64_t> name_keys;  ///< the hashes of the words of proper names
    std::int32_t code_nats = 0;     ///< evidence for source code or a log, besides that of `words`
    float script_probability = 1;   ///< that `words` are in the text's main script
    bool may_have_unspaced = true;  ///< false only if no word is in an unspaced script

  private:
    /// Sets `slices_` to `text`, or to a sample of it.
    void select_slices(TextView text);
    [[nodiscard]] TextFeatures scan_text(TextView text) const noexcept;
    /// Sets `name_keys`, `code_count_` and `is_document_`, and returns the remaining prose.
    [[nodiscard]] Texts clean_text(TextView text, TextFeatures features);
    /// Sets `words` and `keys` to the words that `for_each_word(visit)` visits, at most
    /// `max_count`. Returns whether any of them repeats the one or two before it.
    template <class ForEachWord>
    bool store_words(std::size_t max_count, ForEachWord for_each_word);
    /// Sets `repaired_words_` to the repaired words of the main script.
    void repair_words(std::span<const char> normalized, WordFeatures features);
    void erase_repeated_words();

    std::size_t code_count_ = 0;  ///< of the syntax of source code and logs
    bool is_document_ = false;    ///< whether the text starts like HTML or XML
    const ReadingRules& rules_;
    const LanguageKernels& kernels_;
    WordReader word_reader_;
    TextCleaner cleaner_;
    WordRepairer repairer_;
    std::vector<TextView> slices_;
    Buffer<std::string_view> word_storage_, repaired_words_;
    Buffer<std::uint64_t> key_storage_;
    Buffer<std::uint8_t> scripts_;  ///< `find_scripts` of each of `repaired_words_`
};

}  // namespace fuzzytext::language
