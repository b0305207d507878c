#pragma once

#include <stdexcept>
#include <string>

namespace fuzzytext::bindings {

/// Throws `ValueError` unless 1 <= min_n <= max_n <= limit.
inline void check_ngram_range(unsigned min_n, unsigned max_n, unsigned limit) {
    if (min_n >= 1 && min_n <= max_n && max_n <= limit) return;
    throw std::invalid_argument(
        "ngram_range must satisfy 1 <= min_n <= max_n <= " + std::to_string(limit) + "; got (" +
        std::to_string(min_n) + ", " + std::to_string(max_n) + ")");
}

}  // namespace fuzzytext::bindings
