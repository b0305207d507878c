#pragma once

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/base/function_ref.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext {

/// Splits a text into clauses at punctuation and line breaks, and removes its unknown names and
/// identifiers. It uses only character properties, so it needs no word list. Not thread-safe.
class ClauseSplitter {
  public:
    using WordPredicate = FunctionRef<bool(TextView)>;

    /// A name is a capitalised word that does not start a clause. An identifier is a word with a
    /// digit, an at sign or a colon. Either is removed unless `is_known(word)`.
    void split_text(TextView text, WordPredicate is_known);

    [[nodiscard]] std::size_t size() const noexcept { return bounds_.size() - 1; }

    /// Returns the clauses from `begin` to `end` as one text, valid until the next `split_text`.
    [[nodiscard]] TextView join_clauses(std::size_t begin, std::size_t end) const noexcept {
        return {characters_.data() + bounds_[begin], bounds_[end] - bounds_[begin], Encoding::ucs4};
    }

  private:
    Buffer<std::uint32_t> characters_;
    Buffer<std::size_t> bounds_{0};
};

}  // namespace fuzzytext
