#pragma once

#include "fuzzytext/text/scanner.hpp"

namespace fuzzytext {

/// Returns each text as tokens with single spaces between them, so that spellings of one name are
/// equal. In addition to `normalize_name` under `analyzer`, this
///
/// - decodes HTML character references, and Latin-1 letters whose UTF-8 was read as Latin-1;
/// - spells out "&", a "+" or "#" that ends a word, and a currency sign beside a number;
/// - maps Han variants to the simplified form, and hiragana to katakana;
/// - if accents are stripped, shortens "ae", "oe" and "ue" before a letter, as "ä", "ö" and "ü"
/// are;
/// - keeps the non-ASCII symbols of a text that has no word.
[[nodiscard]] Strings canonicalize_texts(const Analyzer& analyzer, Texts texts,
                                         const Context& context);

}  // namespace fuzzytext
