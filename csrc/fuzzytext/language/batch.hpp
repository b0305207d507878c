#pragma once

#include "fuzzytext/language/scorer.hpp"

namespace fuzzytext::language {

/// Calls `on_scored(row, scorer)` after scoring each text, in parallel and in no fixed order.
void score_texts(const Model& model, Texts texts, const Context& context,
                 FunctionRef<void(std::size_t, const Scorer&)> on_scored);

}  // namespace fuzzytext::language
