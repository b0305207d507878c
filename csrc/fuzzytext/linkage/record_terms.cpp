#include "fuzzytext/linkage/record_terms.hpp"

#include <array>

namespace fuzzytext {
namespace {

constexpr std::size_t records_per_block = 512;

/// Terms come from this many characters of a value.
constexpr std::size_t max_value_length = 4096;

/// Phone numbers with and without a country code share this many last characters.
constexpr std::size_t code_suffix_length = 8;

using Token = std::u32string_view;

bool is_digit(char32_t code) noexcept { return code - '0' < 10; }

bool is_dense(char32_t code) noexcept { return code >= 0x80 && is_dense_character(code); }

std::uint64_t hash_characters(Token characters) noexcept {
    std::uint64_t hash = 0;
    for (const char32_t code : characters) hash = mix_hash(hash + code);
    return hash;
}

/// Numbers lose their leading zeros.
std::uint64_t hash_word(const Word& word) noexcept {
    if (word.text[0] != '0') return word.hash;
    return hash_bytes(
        word.text.substr(std::min(word.text.find_first_not_of('0'), word.text.size() - 1)));
}

/// Saved models depend on these keys.
std::uint32_t make_key(std::size_t segment, std::uint64_t hash) noexcept {
    return static_cast<std::uint32_t>(mix_hash(hash ^ mix_hash(segment + 1)) >>
                                      (64 - term_key_bits));
}

std::uint64_t pack_trigram(std::uint64_t a, std::uint64_t b, std::uint64_t c) noexcept {
    return a << 42 | b << 21 | c;
}

/// Extracts the segments of one record at a time.
class TermExtractor {
  public:
    /// Appends the segment sizes and then the terms of record `row` to `output`.
    void append_record(const RecordTerms& table, std::size_t row, Buffer<std::uint32_t>& output) {
        const std::size_t header = output.size(), field_count = table.kinds().size();
        output.resize(header + table.segment_count());
        for (auto& hashes : hashes_) hashes.clear();
        for (std::size_t field = 0; field < field_count; ++field) {
            std::array<std::size_t, view_count> begins;
            for (std::size_t view = 0; view < view_count; ++view)
                begins[view] = hashes_[view].size();
            add_value(table.get_value(row, field), table.kinds()[field]);
            for (std::size_t view = 0; view < view_count; ++view)
                append_segment(field * view_count + view,
                               std::span(hashes_[view]).subspan(begins[view]), header, output);
        }
        for (std::size_t view = 0; field_count > 1 && view < view_count; ++view)
            append_segment(field_count * view_count + view, hashes_[view], header, output);
    }

  private:
    void append_segment(std::size_t segment, std::span<const std::uint64_t> hashes,
                        std::size_t header, Buffer<std::uint32_t>& output) {
        const std::size_t begin = output.size();

        output.resize(begin + hashes.size());
        std::size_t end = begin;
        for (const std::uint64_t hash : hashes) {
            const auto key = make_key(segment, hash);
            output[end] = key << term_weight_bits;
            end += seen_keys_.insert(key);
        }
        output.resize(end);
        seen_keys_.clear(std::span(output).subspan(begin));
        output[header + segment] = static_cast<std::uint32_t>(end - begin);
    }

    void add_value(std::string_view value, FieldKind kind) {
        if (value.empty() || kind == FieldKind::quantity) return;
        split_tokens(value);
        add_words(value);
        if (kind == FieldKind::code) return add_whole_code();
        for (const Token token : tokens_) add_ngrams(token);
        add_code_ngrams();
    }

    /// Sets `characters_` to the value without its spaces, and `tokens_` to its tokens in there.
    void split_tokens(std::string_view value) {
        characters_.resize(std::min(value.size(), max_value_length));
        tokens_.clear();
        std::size_t size = 0, token_begin = 0;
        const auto end_token = [&] {
            if (size != token_begin)
                tokens_.emplace_back(&characters_[token_begin], size - token_begin);
            token_begin = size;
        };
        for (const char *cursor = value.data(), *const end = cursor + value.size();
             cursor != end && size < max_value_length;) {
            const char32_t code = utf8::decode_next(cursor, end);
            if (code == ' ') {
                end_token();
            } else {
                characters_[size++] = code;
            }
        }
        end_token();
        characters_.resize(size);
    }

    void add_words(std::string_view value) {
        std::size_t length = 0;
        for_each_word(value, [&](const Word& word) {
            const std::uint64_t hash = hash_word(word);
            hashes_[word_view].push_back(hash);
            if (word.kind == Word::Kind::digits) hashes_[number_view].push_back(hash);
            return (length += word.text.size()) < max_value_length;
        });
    }

    void add_ngrams(Token token) {
        for (std::size_t i = 0; i < token.size(); ++i) {
            const char32_t previous = i == 0 ? U' ' : token[i - 1],
                           next = i + 1 == token.size() ? U' ' : token[i + 1];
            if (is_dense(token[i])) {
                hashes_[ngram_view].push_back(token[i]);
                if (next != ' ') hashes_[ngram_view].push_back(pack_trigram(0, token[i], next));
            } else {
                hashes_[ngram_view].push_back(pack_trigram(previous, token[i], next));
            }
        }
    }

    /// Trigrams cross token boundaries here, so "dvp fx820 p" and "dvpfx820p" share all of theirs.
    void add_code_ngrams() {
        const auto get_character = [&](std::size_t i) {
            return i < characters_.size() ? characters_[i] : U' ';
        };
        for (const Token token : tokens_) {
            if (std::ranges::none_of(token, is_digit)) continue;
            const std::size_t begin = token.data() - characters_.data();
            for (std::size_t i = begin; i < begin + token.size(); ++i)
                hashes_[code_view].push_back(
                    pack_trigram(get_character(i - 1), characters_[i], get_character(i + 1)));
        }
    }

    void add_whole_code() {
        Token code = characters_;
        code.remove_prefix(std::min(code.find_first_not_of(U'0'), code.size()));
        hashes_[ngram_view].push_back(hash_characters(code));
        if (code.size() > code_suffix_length)
            hashes_[ngram_view].push_back(
                hash_characters(code.substr(code.size() - code_suffix_length)));
    }

    std::u32string characters_;
    std::vector<Token> tokens_;
    std::array<std::vector<std::uint64_t>, view_count> hashes_;
    KeySet seen_keys_;
};

}  // namespace

KeySet::KeySet()
    : words_(static_cast<std::uint32_t*>(std::calloc((1 << term_key_bits) / 32, 4)), std::free) {
    if (!words_) throw std::bad_alloc();
}

RecordTerms::RecordTerms(StringsView values, std::vector<FieldKind> kinds, const Context& context)
    : values_(values), kinds_(std::move(kinds)), spans_(values.size() / kinds_.size()) {
    blocks_.resize(ceil_div(size(), records_per_block));
    struct Workspace {
        TermExtractor extractor;
        Buffer<std::uint32_t> output;
    };
    PerWorker<Workspace> workspaces(context);
    parallel_ranges(context, size(), records_per_block,
                    [&](std::size_t begin, std::size_t end, const Worker& worker) {
                        auto& [extractor, output] = workspaces.get(worker);
                        std::array<std::size_t, records_per_block + 1> offsets{};
                        output.clear();
                        for (std::size_t row = begin; row < end; ++row) {
                            extractor.append_record(*this, row, output);
                            offsets[row - begin + 1] = output.size();
                        }
                        auto& block = blocks_[begin / records_per_block] = output;
                        for (std::size_t i = 0; i < end - begin; ++i)
                            spans_[begin + i] = {&block[offsets[i]], offsets[i + 1] - offsets[i]};
                    });
}

void RecordTerms::prefetch_record(std::size_t row) const noexcept {
    for (std::size_t i = 0; i < std::min<std::size_t>(spans_[row].size(), 256); i += 16)
        prefetch(&spans_[row][i]);
    prefetch(get_value(row, 0).data());
}

void RecordTerms::add_term_counts(std::span<std::uint32_t> counts, const Context& context) const {
    const Checkpoints checkpoints(context);
    for (std::size_t row = 0; row < size(); ++row) {
        const auto terms = (*this)[row].terms;
        for (const std::uint32_t term : terms)
            ++counts[term >> term_weight_bits & (counts.size() - 1)];
        checkpoints.advance(terms.size());
    }
}

std::uint32_t RecordTerms::get_word_weight(std::size_t field, const Word& word) const noexcept {
    const std::uint32_t key = make_key(field * view_count + word_view, hash_word(word));
    return idf_.empty() ? 1 : std::max<std::uint32_t>(1, idf_[key & (idf_.size() - 1)]);
}

void RecordTerms::set_weights(std::span<const std::uint8_t> idf, const Context& context) {
    idf_ = idf;
    parallel_ranges(
        context, size(), records_per_block, [&](std::size_t begin, std::size_t end, const Worker&) {
            for (std::size_t row = begin; row < end; ++row) {
                std::uint32_t* term = spans_[row].data() + segment_count();
                for (std::size_t segment = 0; segment < segment_count(); ++segment) {
                    const bool is_word = segment % view_count == word_view;
                    for (const auto* const last = term + spans_[row][segment]; term != last;
                         ++term) {
                        const std::uint32_t weight =
                            idf[*term >> term_weight_bits & (idf.size() - 1)];
                        *term = (*term & ~max_term_weight) |
                                std::max(1u, is_word ? weight : weight * weight / max_term_weight);
                    }
                }
            }
        });
}

}  // namespace fuzzytext
