// Prints the choice most similar to a query, and its cosine similarity. Usage: nearest QUERY
// CHOICE...

#include <cstdio>
#include <cstring>
#include <vector>

#include "fuzzytext/similarity/cosine_index.hpp"
#include "fuzzytext/text/term_counter.hpp"

namespace ft = fuzzytext;

constexpr std::size_t n_features = 1 << 16;

ft::CsrView make_view(const ft::Csr<float>& rows) {
    return {rows.offsets, rows.columns, rows.values, n_features};
}

int main(int argc, char** argv) {
    if (argc < 3) {
        std::fputs("usage: nearest QUERY CHOICE...\n", stderr);
        return 2;
    }
    std::vector<ft::TextView> texts;
    for (int i = 1; i < argc; ++i) texts.push_back({argv[i], std::strlen(argv[i])});

    ft::Context context;
    context.thread_count = 2;
    for (const ft::Isa isa : {ft::Isa::avx2, ft::Isa::avx512}) {
        if (ft::is_supported(isa)) context.isa = isa;
    }

    ft::Analyzer trigrams;
    trigrams.unit = ft::Unit::character_in_word;
    trigrams.min_n = trigrams.max_n = 3;
    const auto count_trigrams = [&](ft::Texts batch) {
        return ft::count_terms<float>(trigrams, nullptr, n_features, batch, context);
    };
    const ft::Csr<float> query = count_trigrams(ft::Texts(texts).first(1));
    const ft::Csr<float> choices = count_trigrams(ft::Texts(texts).subspan(1));

    ft::SearchOptions options{};
    options.k = 1;
    const ft::CosineIndex index(make_view(choices), context);
    const ft::Csr<float> matches =
        index.search(make_view(query), options, ft::Strategy::automatic, context);
    if (matches.columns.empty()) return 1;
    std::printf("%s\t%.6f\n", argv[2 + matches.columns[0]], matches.values[0]);
}
