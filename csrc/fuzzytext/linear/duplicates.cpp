#include "fuzzytext/linear/duplicates.hpp"

#include "fuzzytext/text/normalizer.hpp"
#include "fuzzytext/text/term.hpp"

namespace fuzzytext {
namespace {

/// Hashes `text` without normalization. The hash does not depend on the encoding.
std::uint64_t hash_code_points(TextView text) {
    return text.visit([&](const auto* cursor) {
        std::uint64_t hash = 1;
        for (const auto* const end = cursor + text.size; cursor < end; hash ^= hash >> 32)
            hash = (hash + read_character(cursor, end)) * 0x9E3779B97F4A7C15;
        return hash;
    });
}

}  // namespace

Buffer<std::int64_t> find_duplicates(Texts texts, std::size_t long_text_length,
                                     std::size_t prefix_length, const Context& context) {
    Buffer<std::uint64_t> hashes(texts.size());
    PerWorker<Normalizer> normalizers(context);
    const auto hash_texts = [&](std::size_t begin, std::size_t end, const Worker& worker) {
        Normalizer& normalizer = normalizers.get(worker, TokenRule::nonblank,
                                                 unicode::Folding{.lowercase = true}, context.isa);
        for (std::size_t i = begin; i < end; ++i) {
            const bool is_long =
                long_text_length && texts[i].count_characters(long_text_length) == long_text_length;
            hashes[i] = is_long
                            ? hash_code_points(texts[i].take_prefix(prefix_length))
                            : Term(collapse_spaces(normalizer.normalize(texts[i], &worker))).hash;
        }
    };
    parallel_ranges(context, texts.size(), 2048, hash_texts);

    const std::size_t mask = std::bit_ceil(2 * texts.size() + 1) - 1;
    Buffer<std::int64_t> slots(mask + 1, -1), first_indices(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
        std::size_t slot = hashes[i] & mask;
        while (slots[slot] >= 0 && hashes[slots[slot]] != hashes[i]) slot = (slot + 1) & mask;
        if (slots[slot] < 0) slots[slot] = static_cast<std::int64_t>(i);
        first_indices[i] = slots[slot];
    }
    return first_indices;
}

}  // namespace fuzzytext
