#pragma once

#include <vector>

#include "fuzzytext/language/model.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext::language {

/// Returns the ascending offsets, in code units, at which `text` changes language.
///
/// Uses the Viterbi algorithm on the words' scores. The cost of a language transition is lower
/// between sentences and between scripts.
[[nodiscard]] std::vector<std::size_t> find_language_boundaries(const Model& model, TextView text,
                                                                const Context& context);

}  // namespace fuzzytext::language
