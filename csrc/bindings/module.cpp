#include "convert.hpp"

/// threadpoolctl recognises the library by this symbol.
extern "C" PYBIND11_EXPORT const char* fuzzytext_version() { return FUZZYTEXT_VERSION; }

PYBIND11_MODULE(_core, m) {
    using namespace fuzzytext::bindings;
    m.attr("version") = fuzzytext_version();
    bind_base(m);
    bind_points(m);
    bind_cluster(m);
    bind_linear(m);
    bind_strings(m);
    bind_text(m);
    bind_compat(m);
    bind_similarity(m);
    bind_profiles(m);
    bind_language(m);
    bind_classify(m);
    bind_art(m);
    bind_decomposition(m);
    bind_matcher(m);
    bind_linkage(m);
    bind_selection(m);
}
