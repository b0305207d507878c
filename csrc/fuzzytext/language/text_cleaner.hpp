#pragma once

#include <forward_list>
#include <string>
#include <vector>

#include "fuzzytext/language/kernels.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext::language {

/// The stage before normalisation, which needs case and punctuation. It runs only on a text in
/// which `LanguageKernels::scan_text` finds something.
class TextCleaner {
  public:
    explicit TextCleaner(const LanguageKernels& kernels) : kernels_(kernels) {}

    /// The views are valid until the next call.
    struct Result {
        Texts prose;
        TextView names;          ///< proper names, which are weaker evidence
        std::size_t code_count;  ///< of the syntax of source code and logs
    };

    /// Removes markup and addresses, and separates names if `has_many_capitals(features)`. With
    /// `joins_prose`, the prose is one text without repeated spaces.
    [[nodiscard]] Result clean(TextView text, TextFeatures features, bool joins_prose);

    /// Returns whether a text is short, and capitalises at least a third of its words after the
    /// first.
    [[nodiscard]] static bool has_many_capitals(TextFeatures features) noexcept {
        return features.capital_count >= 2 && features.space_count < 14 &&
               3 * features.capital_count > features.space_count;
    }

    /// Returns false if `clean` would not change the text.
    [[nodiscard]] static bool is_needed(TextFeatures features) noexcept {
        return features.has_syntax || features.has_enclosed_letters || has_many_capitals(features);
    }

  private:
    /// A range of `prose_` between spaces.
    struct Word {
        std::size_t begin, end;
        bool is_name;
    };

    /// Sets `slices_` to the prose of `text`, and sets `code_count_`. With `stops_at_markup`,
    /// returns false as soon as `blank_markup` might change the text.
    bool split_prose(TextView text, bool stops_at_markup);
    /// Sets `prose_` to the concatenation of `slices_`.
    void join_slices();
    /// Moves the proper names from `prose_` to `names_`.
    void separate_names();

    const LanguageKernels& kernels_;
    std::vector<TextView> slices_;
    std::size_t code_count_ = 0;
    std::vector<Word> words_;
    std::u32string run_, without_markup_, prose_, names_;
    std::forward_list<std::u32string> rewritten_runs_;
};

}  // namespace fuzzytext::language
