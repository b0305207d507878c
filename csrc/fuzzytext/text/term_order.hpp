#pragma once

#include <span>
#include <vector>

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

struct TermOrder {
    Strings terms;  ///< distinct, in byte order, which is code point order
    std::vector<Buffer<std::int32_t>> ranks;  ///< [vocabulary][id]: the position in `terms`
};

/// Merges `vocabularies` by a parallel sample sort. The result does not depend on which vocabulary
/// holds a term, so columns are identical for any thread count.
[[nodiscard]] TermOrder merge_vocabularies(std::span<const Vocabulary* const> vocabularies,
                                           const Context& context);

}  // namespace fuzzytext
