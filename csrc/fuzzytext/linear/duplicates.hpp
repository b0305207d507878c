#pragma once

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext {

/// Returns, for each text, the index of the first text that differs from it only in case,
/// whitespace or Unicode form, compared by a 64-bit hash. If `long_text_length` is not 0, texts
/// with at least that many characters are compared only with each other, by their first
/// `prefix_length` characters and without normalization.
[[nodiscard]] Buffer<std::int64_t> find_duplicates(Texts texts, std::size_t long_text_length,
                                                   std::size_t prefix_length,
                                                   const Context& context);

}  // namespace fuzzytext
