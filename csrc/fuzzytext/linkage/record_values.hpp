#pragma once

// A table's values are stored record by record, so that a comparison reads few cache lines.

#include <string>

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

/// Returns the values of `fields`, which have equal sizes, record by record. A value that equals
/// one of `placeholders` becomes empty.
[[nodiscard]] Strings interleave_fields(std::span<const StringsView> fields,
                                        std::span<const std::string> placeholders,
                                        const Context& context);

/// Returns the records, of `field_count` values each, at `rows`.
[[nodiscard]] Strings take_records(StringsView values, std::size_t field_count,
                                   std::span<const std::int64_t> rows);

/// Returns, for each record of `field_count` values, the index of the first equal record.
[[nodiscard]] Buffer<std::int64_t> find_first_equal_records(StringsView values,
                                                            std::size_t field_count,
                                                            const Context& context);

}  // namespace fuzzytext
