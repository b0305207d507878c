#pragma once

#include <cstddef>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

struct MatcherKernels {
    /// The bytes that these kernels may access on either side of a buffer. They stay within
    /// `Normalizer::padding` of its output.
    static constexpr std::size_t padding = 128;

    /// Does the work of `normalize_name` without legal forms, on the output of a `Normalizer`, and
    /// omits the outer spaces. Returns the size of `out`, or -1 if `text` is not ASCII or a token
    /// may consist of apostrophes. `scratch` and `out` need a capacity of `size`, and `padding`.
    std::ptrdiff_t (*join_ascii_tokens)(const char* text, std::size_t size, char* scratch,
                                        char* out);

    /// Copies `text` without the "e" of each "ae", "oe" and "ue" that precedes an ASCII letter, and
    /// returns the size of `out`. `text` needs a space on either side.
    std::size_t (*remove_digraphs)(const char* text, std::size_t size, char* out);
};

FUZZYTEXT_DISPATCH(MatcherKernels, matcher_kernels)

}  // namespace fuzzytext
