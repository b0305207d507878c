#include "fuzzytext/matcher/term_counts.hpp"

#include <stdexcept>

namespace fuzzytext {
namespace {

constexpr std::size_t max_word_count = 32, max_ngram_count = 64, sketch_size = 32;
constexpr std::size_t max_term_count = 3 + max_word_count + max_ngram_count + sketch_size;

/// A transposition changes most 3-grams of a text of up to this many characters, so the multiset of
/// its characters is also a term.
constexpr std::size_t max_multiset_size = 10;

/// Texts are processed in chunks of about this many bytes, and this many chunks at a time.
constexpr std::size_t chunk_bytes = 1 << 15, chunks_per_batch = 64;

/// The terms of consecutive texts: their slots, each text's slot count, and their words' slots.
struct TermChunk {
    std::vector<std::uint32_t> slots, sizes;
    std::vector<std::uint8_t> sketch_ends;
    Buffer<std::uint32_t> word_slots;
};

struct ChunkExtractor {
    void append_text(std::string_view text, std::size_t slot_count, bool lists_words,
                     TermChunk& chunk) {
        const auto slots = extractor.extract_terms(text, slot_count);
        chunk.slots.insert(chunk.slots.end(), slots.begin(), slots.end());
        chunk.sizes.push_back(static_cast<std::uint32_t>(slots.size()));
        chunk.sketch_ends.push_back(extractor.get_sketch_end());
        if (!lists_words) return;
        seen_bits.resize(ceil_div(slot_count, 64));
        const auto words = extractor.get_word_slots();
        std::size_t size = chunk.word_slots.size();
        chunk.word_slots.resize(size + words.size());
        for (const std::uint32_t slot : words) {
            chunk.word_slots[size] = slot;
            size += ~seen_bits[slot / 64] >> slot % 64 & 1;
            seen_bits[slot / 64] |= std::uint64_t{1} << slot % 64;
        }
        chunk.word_slots.resize(size);
        for (const std::uint32_t slot : words) seen_bits[slot / 64] = 0;
    }

    SearchTermExtractor extractor;
    std::vector<std::uint64_t> seen_bits;
};

void increment_counts(std::span<const std::uint32_t> slots, std::uint32_t* counts) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
        prefetch(counts + slots[std::min(i + 32, slots.size() - 1)]);
        ++counts[slots[i]];
    }
}

}  // namespace

std::span<const std::uint32_t> SearchTermExtractor::extract_terms(std::string_view text,
                                                                  std::size_t slot_count) {
    slots_.clear();
    word_count_ = sketch_end_ = 0;
    if (text.empty()) return slots_;
    seen_.reset(max_term_count);
    const auto add_slot = [&](std::uint32_t slot) {
        if (seen_.insert(std::uint64_t{slot} << 32)) slots_.push_back(slot);
    };
    const auto add_term = [&](std::uint64_t hash) { add_slot(get_slot(hash, slot_count)); };
    add_term(hash_whole_text(text));

    constexpr std::uint64_t empty_bin = ~std::uint64_t{0};
    std::array<std::uint64_t, sketch_size> sketch;
    sketch.fill(empty_bin);
    std::uint32_t* const word_slots = reserve_scratch(word_slots_, text.size());
    std::size_t word_count = 0;
    std::uint64_t previous_hash = 0;
    for_each_word(text, [&](const Word& word) {
        word_slots[word_count] = get_slot(word.hash, slot_count);
        if (word_count++ != 0) {
            const std::uint64_t hash = combine_hashes(previous_hash, word.hash);
            std::uint64_t& minimum = sketch[(hash >> 32) % sketch_size];
            minimum = std::min(minimum, hash);
        }
        previous_hash = word.hash;
        return true;
    });
    word_count_ = word_count;
    for (const std::uint64_t minimum : sketch) {
        if (minimum != empty_bin) add_term(mix_hash(minimum));
    }
    sketch_end_ = static_cast<std::uint8_t>(slots_.size());
    for (std::size_t i = 0; i < std::min(word_count, max_word_count); ++i) add_slot(word_slots[i]);
    if (text.size() > max_ngram_text_size) return slots_;

    // 3-grams skip spaces, so that "mc allen" and "mcallen" share all of theirs.
    std::uint64_t window = ' ', multiset_hash = 0;
    std::size_t character_count = 0;
    const auto add_character = [&](char32_t code) {
        multiset_hash += mix_hash(code);
        window = (window << 21 | code) & ~std::uint64_t{0} >> 1;
        if (character_count++ != 0) add_term(mix_hash(~window));
    };
    for (const char *cursor = text.data(), *const end = cursor + text.size();
         cursor != end && character_count < max_ngram_count;) {
        if (const char32_t code = utf8::decode_next(cursor, end); code != ' ') add_character(code);
    }
    if (character_count <= max_multiset_size) add_term(mix_hash(multiset_hash));
    add_character(' ');
    return slots_;
}

SearchTerms extract_search_terms(StringsView texts, std::span<const std::int64_t> rows,
                                 std::size_t slot_count, bool counts_terms,
                                 const Context& context) {
    SearchTerms terms{{0}, {}, {}, Buffer<std::uint32_t>(counts_terms ? 2 * slot_count : 0, 0)};
    std::size_t max_slot_count = 0;
    for (const std::int64_t row : rows)
        max_slot_count += std::min(3 * texts[row].size() + 3, max_term_count);
    terms.slots.reserve(max_slot_count);  // untouched pages cost nothing
    terms.offsets.reserve(rows.size() + 1);

    const auto bounds = split_by_cost(rows.size(), chunk_bytes,
                                      [&](std::size_t i) { return texts[rows[i]].size() + 16; });
    PerWorker<ChunkExtractor> extractors(context);
    std::vector<TermChunk> chunks(std::min(bounds.size() - 1, chunks_per_batch));
    for (std::size_t first = 0; first + 1 < bounds.size(); first += chunks.size()) {
        const std::size_t chunk_count = std::min(chunks.size(), bounds.size() - 1 - first);
        parallel_for(context, chunk_count, [&](std::size_t index, const Worker& worker) {
            TermChunk chunk = std::move(chunks[index]);
            chunk.slots.clear();
            chunk.sizes.clear();
            chunk.sketch_ends.clear();
            chunk.word_slots.clear();
            for (std::size_t i = bounds[first + index]; i < bounds[first + index + 1]; ++i)
                extractors.get(worker).append_text(texts[rows[i]], slot_count, counts_terms, chunk);
            chunks[index] = std::move(chunk);
        });
        for (const TermChunk& chunk : std::span(chunks).first(chunk_count)) {
            const std::size_t start = terms.slots.size();
            if (start + chunk.slots.size() > UINT32_MAX)
                throw std::length_error(
                    "the choices have over 2**32 search terms; match them in parts");
            terms.slots.resize(start + chunk.slots.size());
            std::ranges::copy(chunk.slots, terms.slots.begin() + start);
            for (const std::uint32_t size : chunk.sizes)
                terms.offsets.push_back(terms.offsets.back() + size);
            terms.sketch_ends.insert(terms.sketch_ends.end(), chunk.sketch_ends.begin(),
                                     chunk.sketch_ends.end());
            if (!counts_terms) continue;
            increment_counts(chunk.word_slots, terms.count_table.data());
            increment_counts(chunk.slots, terms.count_table.data() + slot_count);
        }
    }
    return terms;
}

Buffer<std::uint64_t> hash_texts(Texts texts, const Context& context) {
    Buffer<std::uint64_t> hashes(texts.size());
    parallel_texts(context, texts, [&](std::size_t row, const Worker&) {
        hashes[row] = texts[row].visit([&](const auto* cursor) {
            std::uint64_t hash = 0;
            for (const auto* const end = cursor + texts[row].size; cursor != end;)
                hash = combine_hashes(hash, read_character(cursor, end) + 1);
            return hash;
        });
    });
    return hashes;
}

Buffer<std::uint64_t> hash_strings(StringsView texts, const Context& context) {
    Buffer<std::uint64_t> hashes(texts.size());
    parallel_ranges(context, texts.size(), 2048,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        for (std::size_t i = begin; i < end; ++i) hashes[i] = hash_bytes(texts[i]);
                    });
    return hashes;
}

}  // namespace fuzzytext
