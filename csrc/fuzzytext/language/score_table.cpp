#include "fuzzytext/language/score_table.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "fuzzytext/text/term.hpp"

namespace fuzzytext::language {
namespace {

void check_table(bool is_valid, const char* reason) {
    if (!is_valid) throw std::invalid_argument(std::string("invalid language table: ") + reason);
}

Bucket read_bucket(std::span<const char> buckets, std::size_t index) {
    return read_unaligned<Bucket>(buckets.data() + index * sizeof(Bucket));
}

std::size_t count_posting_bytes(const Bucket& bucket) {
    return bucket.ends[Bucket::slots - 1] * sizeof(Posting);
}

/// Returns the maximum number of buckets that fit in every page with their postings; at least 7.
std::size_t compute_buckets_per_page(std::span<const char> buckets, std::size_t page_bytes) {
    const std::size_t n = buckets.size() / sizeof(Bucket);
    for (std::size_t per_page = page_bytes / sizeof(Bucket);; --per_page) {
        std::size_t used = 0;
        for (std::size_t i = 0; i < n && used <= page_bytes; ++i) {
            used = (i % per_page == 0 ? 0 : used) + sizeof(Bucket) +
                   count_posting_bytes(read_bucket(buckets, i));
        }
        if (used <= page_bytes) return per_page;
    }
}

/// Validates the entry sizes and row indices, which the kernels do not check.
void check_entries(const Bucket& bucket, const char* postings, std::size_t n_rows) {
    const std::size_t last = bucket.ends[Bucket::slots - 1];
    std::size_t begin = 0;
    for (const std::size_t end : bucket.ends) {
        const char* const entry = postings + begin * sizeof(Posting);
        const std::size_t size = end - std::exchange(begin, end);
        check_table(size <= max_postings && end <= last, "a bucket has invalid posting offsets");
        if (size != 0 && static_cast<std::uint8_t>(*entry) == Posting::dense)
            check_table(
                size == 2 && read_unaligned<std::uint16_t>(entry + sizeof(Posting)) < n_rows,
                "a dense entry has an invalid row index");
    }
}

}  // namespace

ScoreTable::ScoreTable(const TableBytes<std::span<const char>>& bytes, std::size_t width)
    : n_buckets_(bytes.buckets.size() / sizeof(Bucket)),
      buckets_per_page_(compute_buckets_per_page(bytes.buckets, page_bytes)),
      postings_capacity_(page_bytes - buckets_per_page_ * sizeof(Bucket)),
      reciprocal_(ceil_div(std::size_t{1} << 32, buckets_per_page_)) {
    check_table(
        n_buckets_ != 0 && width != 0 && width <= max_lanes && bytes.rows.size() % width == 0,
        "buckets is empty, or rows does not match the number of languages");
    // The first page is empty; the entries of absent keys point to it.
    const std::size_t rows_offset = (1 + ceil_div(n_buckets_, buckets_per_page_)) * page_bytes;
    if (rows_offset > 0xFFFFFFFF)
        throw std::length_error("a language table exceeds 4 GiB; lower max_words or max_ngrams");
    storage_.resize(rows_offset + bytes.rows.size() + max_lanes);
    std::fill_n(storage_.data(), page_bytes, 0);
    std::fill_n(std::ranges::copy(bytes.rows, storage_.data() + rows_offset).out, max_lanes, 0);
    view_ = {storage_.data(), reinterpret_cast<const std::int8_t*>(storage_.data() + rows_offset),
             width};

    char* page = storage_.data();
    for (std::size_t first = 0; first < n_buckets_; first += buckets_per_page_) {
        const std::size_t n = std::min(buckets_per_page_, n_buckets_ - first);
        char *line = page += page_bytes, *postings = page + n * sizeof(Bucket);
        for (std::size_t i = first; i < first + n; ++i, line += sizeof(Bucket)) {
            const Bucket stored = read_bucket(bytes.buckets, i);
            const std::size_t source_offset = stored.first * sizeof(Posting),
                              size = count_posting_bytes(stored);
            check_table(source_offset + size <= bytes.postings.size(),
                        "a bucket points past the end of postings");
            check_entries(stored, bytes.postings.data() + source_offset, bytes.rows.size() / width);
            LoadedBucket bucket{{}, {}, static_cast<std::uint16_t>(postings - line)};
            std::ranges::copy(stored.fingerprints, bucket.fingerprints);
            *std::ranges::copy(stored.ends, bucket.bounds + 1).out = stored.ends[Bucket::slots - 1];
            std::memcpy(line, &bucket, sizeof bucket);
            postings = std::copy_n(bytes.postings.data() + source_offset, size, postings);
        }
        std::fill(postings, page + page_bytes, 0);
    }
}

TableBytes<Buffer<char>> build_table(std::vector<TableItem> items, std::size_t width,
                                     double load_factor) {
    const auto n_buckets =
        static_cast<std::size_t>(items.size() / (load_factor * Bucket::slots)) + 1;
    const auto get_bucket_index = [&](const TableItem& item) {
        return ScoreTable::get_bucket_index(item.key, n_buckets);
    };
    std::ranges::sort(items, {}, [&](const TableItem& item) {
        return std::tuple(get_bucket_index(item), -item.importance, item.key);
    });

    TableBytes<Buffer<char>> table;
    const auto append_bytes = [](Buffer<char>& bytes, const auto* values, std::size_t n) {
        bytes.insert(bytes.end(), reinterpret_cast<const char*>(values),
                     reinterpret_cast<const char*>(values + n));
    };
    auto item = items.begin();
    for (std::size_t index = 0; index < n_buckets; ++index) {
        Bucket bucket{};
        bucket.first = static_cast<std::uint32_t>(table.postings.size() / sizeof(Posting));
        std::size_t n_slots = 0, end = 0;
        for (; item != items.end() && get_bucket_index(*item) == index; ++item) {
            const std::size_t row = table.rows.size() / width;
            const bool is_dense = item->postings.size() > max_postings;
            const std::size_t size = is_dense ? 2 : item->postings.size();
            const auto fingerprint = static_cast<std::uint16_t>(item->key);
            if (n_slots == Bucket::slots || end + size > 255 || (is_dense && row > 0xFFFF) ||
                std::count(bucket.fingerprints, bucket.fingerprints + n_slots, fingerprint) != 0) {
                continue;
            }
            if (is_dense) {
                const std::uint16_t pointer[] = {Posting::dense, static_cast<std::uint16_t>(row)};
                append_bytes(table.postings, pointer, 2);
                table.rows.resize(table.rows.size() + width, 0);
                for (const Posting posting : item->postings)
                    table.rows[row * width + posting.language] = posting.score;
            } else {
                append_bytes(table.postings, item->postings.data(), size);
            }
            bucket.fingerprints[n_slots] = fingerprint;
            end += size;
            std::fill(bucket.ends + n_slots++, std::end(bucket.ends),
                      static_cast<std::uint8_t>(end));
        }
        append_bytes(table.buckets, &bucket, 1);
    }
    return table;
}

}  // namespace fuzzytext::language
