#include "fuzzytext/text/scanner.hpp"

#include <stdexcept>
#include <type_traits>
#include <utility>

#include "fuzzytext/text/names.hpp"
#include "fuzzytext/text/predecode.hpp"
#include "fuzzytext/text/unspaced.hpp"

namespace fuzzytext {
namespace {

/// Tokens of more bytes than this seldom repeat, so their n-grams are not cached.
constexpr std::size_t max_cached_token_bytes = 64;

/// Returns the length in code points. A Hangul syllable counts as 2, since it has at least two
/// letters.
std::size_t get_word_length(std::string_view word) {
    std::size_t length = 0;
    for (const char *cursor = word.data(), *const end = cursor + word.size(); cursor != end;) {
        length += unicode::is_hangul_syllable(utf8::decode_next(cursor, end)) ? 2 : 1;
    }
    return length;
}

}  // namespace

void Analyzer::set_stop_words(Texts words) {
    auto vocabulary = std::make_shared<Vocabulary>();
    Normalizer normalizer(TokenRule::word, folding, Isa::baseline);
    for (const TextView word : words) {
        normalizer.for_each_token(normalizer.normalize(word), [&](std::string_view token) {
            const Term term(token);
            TermId id;
            vocabulary->insert({&term, 1}, &id);
        });
    }
    stop_words = words.empty() ? nullptr : std::move(vocabulary);
}

/// Buffers terms and passes them to `sink` in batches of `batch_size`.
class Scanner::Batch {
  public:
    using Sink = FunctionRef<void(std::span<const Term>)>;

    Batch(const Worker& worker, Sink sink) : worker_(worker), sink_(sink) {}

    void add(const char* begin, const char* end) {
        terms_[size_++] = Term({begin, end});
        if (size_ == batch_size) [[unlikely]]
            flush();
    }

    [[gnu::noinline]] void flush() {
        if (size_ != 0) sink_({terms_, size_});
        record_progress(std::exchange(size_, 0));
    }

    /// Records `n` processed terms, and calls `worker_.checkpoint()` periodically.
    void record_progress(std::size_t n) {
        n_flushed_ += n;
        if (n_flushed_ % (256 * batch_size) < n) worker_.checkpoint();
    }

    [[nodiscard]] std::size_t n_added() const noexcept { return n_flushed_ + size_; }

  private:
    const Worker& worker_;
    Sink sink_;
    std::uint32_t size_ = 0;
    std::size_t n_flushed_ = 0;
    Term terms_[batch_size + 1];  // the last is padding, so a term's text can form another `Term`
};

/// A batch that looks up three-byte characters in a direct-mapped cache, bypassing the hash
/// function and the vocabulary.
class Scanner::CharacterBatch {
  public:
    CharacterBatch(Scanner& scanner, Batch& fallback, AssignIds assign_ids, RowCounter& counter)
        : scanner_(scanner), fallback_(fallback), assign_ids_(assign_ids), counter_(counter) {}

    /// Adds a word. Any word other than one three-byte character is forwarded to `fallback_`.
    void add(const char* begin, const char* end) {
        if (static_cast<std::uint8_t>(*begin) < 0xE0 || end - begin != 3)
            return fallback_.add(begin, end);
        characters_[size_++] = read_unaligned<std::uint32_t>(begin) & 0xFFFFFF;
        if (size_ == batch_size) [[unlikely]]
            flush();
    }

    [[gnu::noinline]] void flush() {
        constexpr std::size_t max_cache_size = 1 << 15;
        const std::size_t n = std::exchange(size_, 0);
        if (n == 0) return;
        Buffer<CachedCharacter>& cache = scanner_.character_cache_;
        if (cache.size() < max_cache_size && scanner_.miss_count_ >= cache.size() / 2)
            cache.assign(std::max<std::size_t>(8 * cache.size(), 512), CachedCharacter{});
        const auto get_slot = [slots = cache.data(), shift = 32 - std::countr_zero(cache.size())](
                                  std::uint32_t bytes) -> CachedCharacter& {
            return slots[bytes * 0x9E3779B1u >> shift];
        };
        TermId ids[batch_size], missed_ids[batch_size];
        std::uint32_t missed_indices[batch_size];
        std::size_t n_missed = 0;
        for (std::uint32_t i = 0; i < n; ++i) {
            const CachedCharacter entry = get_slot(characters_[i]);
            ids[i] = entry.id;
            missed_indices[n_missed] = i;
            n_missed += entry.bytes != characters_[i];
        }
        Term terms[batch_size + 1];
        for (std::size_t m = 0; m < n_missed; ++m)
            terms[m] = Term({reinterpret_cast<const char*>(characters_ + missed_indices[m]), 3});
        if (n_missed > 0) assign_ids_({terms, n_missed}, missed_ids);
        for (std::size_t m = 0; m < n_missed; ++m)
            get_slot(characters_[missed_indices[m]]) = {characters_[missed_indices[m]],
                                                        ids[missed_indices[m]] = missed_ids[m]};
        scanner_.miss_count_ += n_missed;
        counter_.add({ids, n});
        fallback_.record_progress(n);
    }

  private:
    Scanner& scanner_;
    Batch& fallback_;
    AssignIds assign_ids_;
    RowCounter& counter_;
    std::uint16_t size_ = 0;
    std::uint32_t characters_[batch_size + Term::padding / 4];
};

Scanner::Scanner(const Analyzer& analyzer, Isa isa)
    : analyzer_(analyzer), normalizer_(analyzer.token_rule(), analyzer.folding, isa), isa_(isa) {}

/// Calls `visit(word, touches_previous)` for each word. In an unspaced script, each character with
/// its marks is a word, and `touches_previous` is true if it directly follows the previous word.
/// For other scripts the argument is a `std::false_type`.
template <class Visit>
void Scanner::for_each_word(std::span<const char> text, Visit&& visit) const {
    const std::size_t min_length = analyzer_.min_word_length;
    normalizer_.for_each_token(text, [&](std::string_view token) {
        if (!is_unspaced(token)) {
            const bool is_long_enough = token.size() + (token[0] & 0x80 ? 4 : 7) > 4 * min_length;
            if (token.size() < min_length ||
                (!is_long_enough && get_word_length(token) < min_length))
                return;
            if (!is_stop_word(token)) visit(token, std::false_type{});
            return;
        }
        bool touches_previous = false;
        for_each_character(token, [&](std::string_view character) {
            const bool is_kept = !is_stop_word(character);
            if (is_kept) visit(character, touches_previous);
            touches_previous = is_kept;
        });
    });
}

void Scanner::scan_words(std::span<const char> text, Batch& batch,
                         CharacterBatch& characters) const {
    const char* previous = nullptr;
    for_each_word(text, [&](std::string_view word, auto touches_previous) {
        const char* const end = word.data() + word.size();
        constexpr bool is_spaced = std::is_same_v<decltype(touches_previous), std::false_type>;
        is_spaced ? batch.add(word.data(), end) : characters.add(word.data(), end);
        if (touches_previous && !is_stop_word({previous, end})) batch.add(previous, end);
        previous = word.data();
    });
}

void Scanner::scan_word_ngrams(std::span<const char> text, Batch& batch,
                               CharacterBatch& characters) {
    struct Word {
        const char *begin, *end;
    };
    // Copy `block_size` words before forming their n-grams, to avoid store-forwarding stalls.
    constexpr std::size_t block_size = Analyzer::max_ngram_length + 96;
    Word words[block_size];
    std::size_t n_words = 0, n_processed = 0;
    const std::size_t min_n = analyzer_.min_n, max_n = analyzer_.max_n;
    const auto add_ngrams = [&] {
        if (min_n == 1 && max_n == 2 && !analyzer_.stop_words) {
            if (n_processed == 0 && n_words > 0) characters.add(words[0].begin, words[0].end);
            for (std::size_t i = 1; i < n_words; ++i) {
                characters.add(words[i].begin, words[i].end);
                batch.add(words[i - 1].begin, words[i].end);
            }
            return;
        }
        for (std::size_t i = n_processed; i < n_words; ++i) {
            const bool touches_previous = i > 0 && words[i - 1].end == words[i].begin;
            for (std::size_t n = min_n; n <= std::min(max_n, i + 1); ++n) {
                const char *const begin = words[i + 1 - n].begin, *const end = words[i].end;
                if (!(touches_previous && is_stop_word({begin, end}))) batch.add(begin, end);
            }
        }
    };
    char* out = reserve_scratch(joined_, 2 * text.size() + 2 * Term::padding);
    for_each_word(text, [&](std::string_view word, bool touches_previous) {
        char* const begin = out + !touches_previous;
        *out = ' ';
        std::memcpy(begin, word.data(), 16);
        if (word.size() > 16) std::memcpy(begin, word.data(), word.size());
        words[n_words++] = {begin, out = begin + word.size()};
        if (n_words == block_size) [[unlikely]] {
            add_ngrams();
            n_words = n_processed = max_n - 1;
            std::copy_n(words + block_size - n_processed, n_processed, words);
        }
    });
    add_ngrams();
}

void Scanner::scan_bytes(std::string_view text, Batch& batch) const {
    for (std::size_t n = analyzer_.min_n; n <= std::min<std::size_t>(analyzer_.max_n, text.size());
         ++n) {
        for (std::size_t i = 0; i + n <= text.size(); ++i) batch.add(&text[i], &text[i] + n);
    }
}

void Scanner::scan_characters(std::string_view text, Batch& batch) const {
    if (is_ascii(text)) return scan_bytes(text, batch);
    constexpr std::size_t window = Analyzer::max_ngram_length;
    const char* starts[window];
    std::size_t count = 0;
    for (const char *cursor = text.data(), *const end = cursor + text.size(); cursor != end;) {
        starts[count++ % window] = cursor;
        cursor += utf8::get_sequence_length(*cursor);
        for (std::size_t n = analyzer_.min_n; n <= std::min<std::size_t>(analyzer_.max_n, count);
             ++n) {
            batch.add(starts[(count - n) % window], cursor);
        }
    }
}

void Scanner::scan_name(std::span<const char> text, Batch& batch) {
    const std::string_view name =
        normalize_name(text, normalizer_, analyzer_.stop_words.get(), joined_);
    if (name.empty()) return;
    scan_padded_token(name, batch);
    if (analyzer_.min_n == 1 || is_ascii(name)) return;
    // A dense character carries as much information as several letters, so add n-grams below
    // `min_n` too.
    for (const char *cursor = name.data(), *const end = cursor + name.size(); cursor != end;) {
        const char* const begin = cursor;
        if (!is_dense_character(utf8::decode_next(cursor, end))) continue;
        const char* stop = cursor;
        for (unsigned n = 1; n < analyzer_.min_n && stop != end;
             ++n, stop += utf8::get_sequence_length(*stop))
            batch.add(begin, stop);
    }
}

void Scanner::scan_mapped_words(std::span<const char> text, Batch& batch) {
    const std::size_t min_length = analyzer_.min_word_length;
    const auto is_term = [&](std::string_view word) {
        const bool is_long_enough = word.size() + (word[0] & 0x80 ? 4 : 7) > 4 * min_length;
        return word.size() >= min_length &&
               (is_long_enough || utf8::count_characters(word) >= min_length) &&
               !is_stop_word(word);
    };
    if (analyzer_.max_n == 1) {
        return normalizer_.for_each_token(text, [&](std::string_view word) {
            if (is_term(word)) batch.add(word.data(), word.data() + word.size());
        });
    }
    char* out = reserve_scratch(joined_, text.size() + 2 * Term::padding);
    word_starts_.assign(1, out);
    normalizer_.for_each_token(text, [&](std::string_view word) {
        if (!is_term(word)) return;
        std::memcpy(out, word.data(), 16);
        if (word.size() >= 16) std::memcpy(out, word.data(), word.size() + 1);
        word_starts_.push_back(out += word.size() + 1);
    });
    const std::span<const char* const> starts = word_starts_;
    for (std::size_t n = analyzer_.min_n; n <= analyzer_.max_n; ++n) {
        for (std::size_t i = n; i < starts.size(); ++i) batch.add(starts[i - n], starts[i] - 1);
    }
}

void Scanner::scan_mapped_characters(std::string_view text, Batch& batch) const {
    if (is_ascii(text)) return scan_bytes(text, batch);
    const char* const end = text.data() + text.size();
    const char* first_stop = text.data();
    for (unsigned n = 1; n <= analyzer_.max_n && first_stop != end; ++n) {
        first_stop += utf8::get_sequence_length(*first_stop);
        if (n < analyzer_.min_n) continue;
        for (const char *start = text.data(), *stop = first_stop;;
             start += utf8::get_sequence_length(*start), stop += utf8::get_sequence_length(*stop)) {
            batch.add(start, stop);
            if (stop == end) break;
        }
    }
}

void Scanner::scan_padded_token(std::string_view token, Batch& batch) const {
    if (analyzer_.min_n > 3 && utf8::count_characters(token) < analyzer_.min_n) {
        return batch.add(token.data(), token.data() + token.size());
    }
    analyzer_.character_map ? scan_mapped_characters(token, batch) : scan_characters(token, batch);
}

void Scanner::count_token_ngrams(std::span<const Term> tokens, const Worker& worker,
                                 AssignIds assign_ids, RowCounter& counter) {
    constexpr std::size_t max_cached_ids = 1 << 22;
    if (!ngram_cache_ || ngram_cache_->ids.size() > max_cached_ids) ngram_cache_ = NgramCache();
    auto& [cached_tokens, bounds, ids] = *ngram_cache_;
    TermId token_ids[batch_size];
    cached_tokens.insert(tokens, token_ids);

    const auto store_ids = [&ids = ids, assign_ids](std::span<const Term> terms) {
        ids.resize(ids.size() + terms.size());
        assign_ids(terms, &*(ids.end() - terms.size()));
    };
    const std::size_t cached_id_count = ids.size();
    Batch batch(worker, store_ids);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (token_ids[i] + 1 < bounds.size()) {
            prefetch(ids.data() + std::min<std::size_t>(bounds[token_ids[i]], cached_id_count));
            continue;
        }
        scan_padded_token(tokens[i].text(), batch);
        bounds.push_back(static_cast<std::uint32_t>(cached_id_count + batch.n_added()));
    }
    batch.flush();
    for (const TermId token : std::span(token_ids, tokens.size())) {
        counter.add({ids.data() + bounds[token], ids.data() + bounds[token + 1]});
    }
}

void Scanner::scan_token_ngrams(std::span<const char> text, const Worker& worker,
                                AssignIds assign_ids, RowCounter& counter, Batch& batch) {
    const auto count_tokens = [&](std::span<const Term> tokens) {
        count_token_ngrams(tokens, worker, assign_ids, counter);
    };
    Batch tokens(worker, count_tokens);
    normalizer_.for_each_token(text, [&](std::string_view token) {
        const std::string_view padded(token.data() - 1, token.size() + 2);
        if (padded.size() > max_cached_token_bytes) {
            if (!analyzer_.character_map) return scan_padded_token(padded, batch);
            // Flush both batches to keep the terms in text order.
            tokens.flush();
            scan_padded_token(padded, batch);
            return batch.flush();
        }
        tokens.add(padded.data(), padded.data() + padded.size());
    });
    tokens.flush();
}

void Scanner::scan(TextView source, const Worker& worker, AssignIds assign_ids,
                   RowCounter& counter) {
    const CharacterMap* const map = analyzer_.character_map.get();
    if (map) source = predecode_text(source, text_kernels(isa_), decoded_);
    const std::span<char> text =
        map ? map->map_text(source, isa_, worker, mapped_) : normalizer_.normalize(source, &worker);
    // Counts have 32 bits, and normalisation can expand one character to 33 bytes.
    if (text.size() >= 0xFFFFFFFF)
        throw std::length_error("a text exceeds 4 GB after normalisation; split it");
    const std::size_t n_orders = analyzer_.max_n - analyzer_.min_n + 1;
    counter.start_document(text.size() * n_orders / (analyzer_.unit == Unit::word ? 8 : 4));
    const auto count_batch = [&](std::span<const Term> terms) {
        TermId ids[batch_size];
        assign_ids(terms, ids);
        counter.add({ids, terms.size()});
    };
    Batch batch(worker, count_batch);
    switch (analyzer_.unit) {
        case Unit::word:
            if (map) {
                scan_mapped_words(text, batch);
            } else {
                CharacterBatch characters(*this, batch, assign_ids, counter);
                analyzer_.max_n == 1 ? scan_words(text, batch, characters)
                                     : scan_word_ngrams(text, batch, characters);
                characters.flush();
            }
            break;
        case Unit::character:
            map ? scan_mapped_characters(map->collapse_whitespace(text), batch)
                : scan_characters(collapse_spaces(text), batch);
            break;
        case Unit::character_in_word:
            scan_token_ngrams(text, worker, assign_ids, counter, batch);
            break;
        case Unit::name:
            scan_name(text, batch);
            break;
        case Unit::byte:
            scan_bytes(collapse_spaces(text), batch);
            break;
    }
    batch.flush();
}

}  // namespace fuzzytext
