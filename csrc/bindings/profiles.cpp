#include "convert.hpp"
#include "fuzzytext/profiles/profile_table.hpp"
#include "ngram_range.hpp"

namespace fuzzytext::bindings {

void bind_profiles(py::module_& m) {
    m.attr("max_profile_ngram_length") = ProfileOptions::max_ngram_length;
    py::class_<ProfileOptions>(m, "ProfileOptions")
        .def(py::init([](std::size_t size, unsigned min_n, unsigned max_n, bool uses_bytes,
                         std::size_t skip_top) {
                 check_ngram_range(min_n, max_n, ProfileOptions::max_ngram_length);
                 return ProfileOptions{size, min_n, max_n, uses_bytes, skip_top};
             }),
             "size"_a, "min_n"_a, "max_n"_a, "uses_bytes"_a, "skip_top"_a);

    m.def(
        "make_profiles",
        [](const ProfileOptions& options, Texts texts, const Context& context) {
            Profiles profiles =
                run_without_gil([&] { return make_profiles(options, texts, context); });
            return py::make_tuple(to_numpy(std::move(profiles.ngrams)),
                                  to_numpy(std::move(profiles.bounds)));
        },
        "options"_a, "texts"_a, "context"_a);

    py::class_<ProfileTable>(m, "ProfileTable")
        .def(py::init(
                 [](const ProfileOptions& options, const StringsView& ngrams, py::handle offsets) {
                     return std::make_unique<ProfileTable>(options, ngrams,
                                                           as_offsets(offsets, ngrams.size()));
                 }),
             "options"_a, "ngrams"_a, "offsets"_a)
        .def(
            "compute_distances",
            [](const ProfileTable& table, Texts texts, const Context& context) {
                auto result =
                    run_without_gil([&] { return table.compute_distances(texts, context); });
                return py::make_tuple(to_numpy(std::move(result.distances))
                                          .reshape({texts.size(), table.n_categories()}),
                                      to_numpy(std::move(result.profile_sizes)),
                                      to_numpy(std::move(result.text_lengths)));
            },
            "texts"_a, "context"_a);
}

}  // namespace fuzzytext::bindings
