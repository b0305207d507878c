#include "fuzzytext/linear/ngram_table.hpp"

#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext {

NgramTable::NgramTable(const Vocabulary& vocabulary, std::span<const std::int32_t> term_features)
    : bucket_count_(vocabulary.size() * 3 / 4 + 1), buckets_(bucket_count_ + 1, Bucket{}) {
    for (TermId id = 0; id < vocabulary.size(); ++id) {
        if (term_features[id] < 0) continue;
        const std::string_view term = vocabulary[id];
        std::uint64_t hash = 0;
        for (const char *cursor = term.data(), *const end = cursor + term.size(); cursor != end;)
            hash = extend_hash(hash, utf8::decode_next(cursor, end));
        const Key key = make_key(hash);
        // Two lanes with one tag would merge their features into an invalid index.
        std::size_t slot = key.bucket_index * bucket_size;
        const auto get_tag = [&] { return buckets_[slot / bucket_size].tags[slot % bucket_size]; };
        while (get_tag() != 0 && get_tag() != key.tag) ++slot;
        Bucket& bucket = buckets_[slot / bucket_size];
        bucket.tags[slot % bucket_size] = key.tag;
        bucket.values[slot % bucket_size] = static_cast<std::uint32_t>(term_features[id]) + 1;
        if (&bucket == &buckets_.back()) buckets_.push_back(Bucket{});
    }
}

}  // namespace fuzzytext
