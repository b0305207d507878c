#include "fuzzytext/profiles/profiler.hpp"

#include <stdexcept>
#include <utility>

#include "fuzzytext/base/sort_keys.hpp"
#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext {
namespace {

constexpr char32_t padding_character = '_';

/// Windows are counted in blocks of this size, so memory is proportional to the distinct windows.
constexpr std::size_t block_windows = 1 << 20;

template <class Key>
unsigned get_bit_width(Key key) {
    if constexpr (sizeof(Key) > 8) {
        const auto high = static_cast<std::uint64_t>(key >> 64);
        return high != 0 ? 64 + std::bit_width(high)
                         : std::bit_width(static_cast<std::uint64_t>(key));
    } else {
        return std::bit_width(key);
    }
}

}  // namespace

Profiler::Profiler(const ProfileOptions& options, Isa isa)
    : options_(options),
      isa_(isa),
      normalizer_(TokenRule::profile, {}, isa),
      letter_indices_(256, 0) {}

void Profiler::build_alphabet(std::span<const char> text) {
    for (const char32_t code : alphabet_) letter_indices_[code] = 0;
    alphabet_.clear();
    bool has_byte[256] = {};
    for (const char byte : text) has_byte[static_cast<std::uint8_t>(byte)] = true;
    const char *cursor = text.data(), *const end = cursor + text.size();
    for (char32_t code = 0x80; options_.uses_bytes && code <= 0xFF; ++code) {
        if (has_byte[code]) alphabet_.push_back(code);
    }
    while (!options_.uses_bytes && cursor < end) {
        if (!(*cursor & 0x80)) {
            const std::uint64_t high = read_unaligned<std::uint64_t>(cursor) & 0x8080808080808080;
            cursor += std::countr_zero(high) / 8;
            if (high == 0) continue;
        }
        const char32_t code = utf8::decode_next_unchecked(cursor);
        if (code >= letter_indices_.size())
            letter_indices_.resize(std::bit_ceil(std::size_t{code} + 1), 0);
        if (std::exchange(letter_indices_[code], 1) == 0) alphabet_.push_back(code);
    }
    std::ranges::sort(alphabet_);
    has_byte[padding_character] = true;
    char32_t ascii[128];
    std::size_t n_ascii = 0;
    for (char32_t code = '\''; code <= 'z'; n_ascii += has_byte[code++]) ascii[n_ascii] = code;
    alphabet_.insert(alphabet_.begin(), ascii, ascii + n_ascii);
    if (alphabet_.size() > 0xFFFF) {
        throw std::length_error("a text has more than 65,535 distinct letters; use unit='byte'");
    }

    bits_per_letter_ = std::bit_width((alphabet_.size() - 1) | 1);
    letters_.resize(alphabet_.size());
    for (std::size_t i = 0; i < alphabet_.size(); ++i) {
        letter_indices_[alphabet_[i]] = static_cast<std::uint16_t>(i);
        Letter& letter = letters_[i] = {{static_cast<char>(alphabet_[i])}, 1};
        if (!options_.uses_bytes)
            letter.size =
                static_cast<std::uint32_t>(utf8::encode(letter.bytes, alphabet_[i]) - letter.bytes);
    }
    letter_indices_[' '] = letter_indices_[padding_character];
}

/// Sorts the first `window_count` keys of `windows.block` and merges them into the keys and counts
/// of `windows`.
template <class Key>
void Profiler::merge_block(Windows<Key>& windows, std::size_t window_count) {
    const Key* const sorted = sort_keys(
        windows.block.data(), reserve_scratch(windows.scratch, window_count + sort_padding),
        window_count, bits_per_letter_ * options_.max_n, isa_);

    const std::size_t n_old = windows.keys.size();
    Buffer<Key> old_keys(windows.keys.begin(), windows.keys.end());
    Buffer<std::uint32_t> old_counts(windows.counts.begin(), windows.counts.end());
    windows.keys.resize(n_old + window_count + 1);
    windows.counts.resize(n_old + window_count + 1);
    Key* const keys = windows.keys.data();
    std::uint32_t* const counts = windows.counts.data();
    std::size_t size = 0;
    std::uint32_t run_count = 0;
    const auto append_key = [&](Key key, std::uint32_t count, Key previous) {
        const bool is_same_key = key == previous;
        run_count = (run_count & -std::uint32_t{is_same_key}) + count;
        size += !is_same_key;
        keys[size - 1] = key;
        counts[size - 1] = run_count;
        return key;
    };
    Key previous = ~(n_old != 0 && (window_count == 0 || old_keys[0] < sorted[0]) ? old_keys[0]
                     : window_count != 0                                          ? sorted[0]
                                                                                  : 0);
    std::size_t i = 0;
    for (std::size_t old_index = 0; old_index < n_old; ++old_index) {
        for (; i < window_count && sorted[i] < old_keys[old_index]; ++i)
            previous = append_key(sorted[i], 1, previous);
        previous = append_key(old_keys[old_index], old_counts[old_index], previous);
    }
    for (; i < window_count; ++i) previous = append_key(sorted[i], 1, previous);
    windows.keys.resize(size);
    windows.counts.resize(size);
}

/// Scans `text` backwards, shifting each letter into the top of the window. A space resets the
/// window.
template <class Key>
void Profiler::count_windows(std::span<const char> text, Windows<Key>& windows,
                             const Worker& worker) {
    const unsigned bits = bits_per_letter_, top_shift = bits * (options_.max_n - 1);
    const std::uint16_t* const letter_indices = letter_indices_.data();
    const bool decodes_utf8 = !options_.uses_bytes, is_unigram = options_.max_n == 1;
    Key padding_window = 0;
    for (unsigned i = 0; i < options_.max_n; ++i)
        padding_window = padding_window << bits | letter_indices[padding_character];
    windows.keys.clear();
    windows.counts.clear();
    length_ = 0;

    const char* const begin = text.data() - 1;
    const char* cursor = text.data() + text.size();
    Key window = padding_window;
    while (cursor != begin) {
        const std::size_t n_bytes =
            std::min<std::size_t>(cursor - begin, std::max(block_windows, windows.keys.size()));
        const char* const stop = cursor - n_bytes;
        Key* const block = reserve_scratch(windows.block, n_bytes + sort_padding);
        std::size_t window_count = 0;
        while (cursor > stop) {
            char32_t code = static_cast<std::uint8_t>(*--cursor);
            if (code >= 0x80 && decodes_utf8) {
                code = utf8::decode_previous_unchecked(++cursor);
            }
            window = window >> bits | Key{letter_indices[code]} << top_shift;
            block[window_count] = window;
            // A space that no letter follows starts no window.
            window_count += is_unigram ? code != ' ' || cursor[1] != ' ' : window != padding_window;
            window ^= (window ^ padding_window) & -Key{code == ' '};
        }
        length_ += window_count;
        merge_block(windows, window_count);
        if (cursor != begin) worker.checkpoint();
    }
    if (length_ > 0xFFFFFFFF || windows.keys.size() >= 1 << 29) {
        throw std::length_error(
            "a profile's text exceeds 2**32 letters or 2**29 distinct n-grams; use less text");
    }
}

/// Returns the n-grams in reverse byte order, omitting most of those with a count of at most
/// `count_cutoff`.
template <class Key, unsigned MaxN>
std::span<Profiler::Ngram> Profiler::count_prefixes(const Windows<Key>& windows,
                                                    std::uint32_t count_cutoff) {
    if constexpr (MaxN > 1) {
        if (options_.max_n < MaxN) return count_prefixes<Key, MaxN - 1>(windows, count_cutoff);
    }
    // The common prefix length of two keys, indexed by the bit width of their XOR.
    std::uint8_t n_shared[8 * sizeof(Key) + 1];
    for (unsigned width = 0; width <= bits_per_letter_ * MaxN; ++width) {
        n_shared[width] =
            static_cast<std::uint8_t>((bits_per_letter_ * MaxN - width) / bits_per_letter_);
    }
    const std::size_t window_count = windows.keys.size();
    const unsigned min_n = options_.min_n;
    const Key* const keys = windows.keys.data();
    Ngram* const first = reserve_scratch(ngrams_, MaxN * window_count + 1);
    Ngram* out = first;
    // A prefix's count is the increase of `total` since the prefix last changed.
    std::uint32_t total = 0, totals_before[MaxN] = {};
    for (std::size_t i = window_count; i-- > 0;) {
        const unsigned shared_length =
            i == 0 ? 0 : n_shared[get_bit_width<Key>(keys[i] ^ keys[i - 1])];
        total += windows.counts[i];
        std::uint32_t max_count = 0;
#pragma GCC unroll 8
        for (unsigned step = 1; step <= MaxN; ++step) {
            const unsigned order = MaxN - step;
            const std::uint32_t count = total - totals_before[order];
            out[step - 1] = {count, static_cast<std::uint32_t>(8 * i + order)};
            const std::uint32_t completed = count & -std::uint32_t{order >= shared_length};
            totals_before[order] += completed;
            max_count = std::max(max_count, completed);
        }
        out += (MaxN - std::max(shared_length, min_n - 1)) & -unsigned{max_count > count_cutoff};
    }
    return {first, out};
}

/// Returns the n-grams of the requested ranks, or an empty span if too few have a count above
/// `count_cutoff`.
///
/// Uses a stable counting sort. The few counts of `max_bucket` or more are sorted by comparison
/// afterwards.
std::span<const Profiler::Ngram> Profiler::select_top_ngrams(std::span<Ngram> ngrams,
                                                             std::uint32_t count_cutoff) {
    constexpr std::uint32_t max_bucket = 63;
    const std::size_t requested_count = options_.skip_top + options_.size;
    Ngram* const ranked = reserve_scratch(ranked_, 2 * ngrams.size() + 1);
    Ngram* const repeated = ranked + ngrams.size();
    std::size_t n_repeated = 0;
    for (std::size_t i = ngrams.size(); i-- > 0;) {
        repeated[n_repeated] = ngrams[i];
        n_repeated += ngrams[i].count > std::max(count_cutoff, 1u);
    }
    if (count_cutoff != 0 && n_repeated < requested_count) return {};
    std::uint32_t starts[max_bucket + 1] = {};
    for (std::size_t i = 0; i < n_repeated; ++i) ++starts[std::min(repeated[i].count, max_bucket)];
    const std::size_t n_high = starts[max_bucket];
    for (std::uint32_t count = max_bucket, sum = 0; count > 1; --count)
        sum += std::exchange(starts[count], sum);
    for (std::size_t i = 0; i < n_repeated; ++i)
        ranked[starts[std::min(repeated[i].count, max_bucket)]++] = repeated[i];
    std::sort(ranked, ranked + n_high, [](Ngram a, Ngram b) {
        return a.count != b.count ? a.count > b.count : a.window_and_order < b.window_and_order;
    });
    std::size_t size = n_repeated;
    for (std::size_t i = ngrams.size(); i-- > 0 && size < requested_count;) {
        ranked[size] = ngrams[i];
        size += ngrams[i].count == 1;
    }
    return {ranked + std::min(size, options_.skip_top), ranked + std::min(size, requested_count)};
}

template <class Key>
void Profiler::rank_ngrams(std::span<const char> text, Windows<Key>& windows,
                           const Worker& worker) {
    count_windows(text, windows, worker);
    // Most n-grams are too rare for the profile. Estimate a count cutoff, and halve it while too
    // few n-grams exceed it.
    std::span<const Ngram> ngrams;
    for (auto count_cutoff =
             static_cast<std::uint32_t>(length_ / (3 * (options_.skip_top + options_.size)));
         ; count_cutoff /= 2) {
        ngrams = select_top_ngrams(
            count_prefixes<Key, ProfileOptions::max_ngram_length>(windows, count_cutoff),
            count_cutoff);
        if (!ngrams.empty() || count_cutoff == 0) break;
    }

    // Decode all n-grams before hashing any, to avoid store-forwarding stalls.
    constexpr std::size_t stride = 4 * ProfileOptions::max_ngram_length + 1;
    const unsigned bits = bits_per_letter_, max_n = options_.max_n;
    const Letter* const letters = letters_.data();
    char* const ngram_bytes = reserve_scratch(ngram_bytes_, stride * ngrams.size() + Term::padding);
    for (std::size_t i = 0; i < ngrams.size(); ++i) {
        const Key key = windows.keys[ngrams[i].window_and_order / 8];
        char* const out = ngram_bytes + stride * i + 1;
        std::uint8_t ends[ProfileOptions::max_ngram_length], size = 0;
        for (unsigned letter_index = 0, shift = bits * max_n; letter_index < max_n;
             ++letter_index) {
            const Letter letter =
                letters[static_cast<std::uint32_t>(key >> (shift -= bits)) & ((1u << bits) - 1)];
            std::memcpy(out + size, letter.bytes, 4);
            ends[letter_index] = size += static_cast<std::uint8_t>(letter.size);
        }
        out[-1] = static_cast<char>(ends[ngrams[i].window_and_order % 8]);
    }
    terms_.resize(ngrams.size());
    for (std::size_t i = 0; i < ngrams.size(); ++i) {
        terms_[i] =
            Term({ngram_bytes + stride * i + 1, static_cast<std::size_t>(ngram_bytes[stride * i])});
    }
}

std::span<const Term> Profiler::compute_profile(TextView source, const Worker& worker) {
    const std::span<const char> text = normalizer_.normalize(source, &worker);
    build_alphabet(text);
    const unsigned key_bits = bits_per_letter_ * options_.max_n;
    key_bits <= 32   ? rank_ngrams(text, windows32_, worker)
    : key_bits <= 64 ? rank_ngrams(text, windows64_, worker)
                     : rank_ngrams(text, windows128_, worker);
    return terms_;
}

}  // namespace fuzzytext
