#include "fuzzytext/text/normalizer.hpp"

#include <cstring>

#include "fuzzytext/base/lazy.hpp"
#include "fuzzytext/text/predecode.hpp"
#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext {
namespace {

using unicode::CharClass;
using unicode::get_properties;
using CacheEntry = Normalizer::CacheEntry;

/// The output state: the kind of the last character written. Exactly one of the first three bits is
/// set, and `non_starter` may be added.
enum State : std::uint8_t { blank = 1, spaced = 2, unspaced = 4, non_starter = 8, any_state = 15 };

struct Policy {
    bool digits, underscores, apostrophes, symbols, splits_unspaced;

    [[nodiscard]] bool keeps_class(CharClass char_class) const noexcept {
        const bool is_kept[] = {false, true, true, digits, underscores, apostrophes, symbols};
        return is_kept[static_cast<int>(char_class)];
    }
};

/// Indexed by `TokenRule`.
constexpr Policy policies[] = {
    {true, true, false, false, true},   {false, false, true, false, false},
    {true, true, true, true, false},    {true, false, true, false, true},
    {false, false, false, false, true},
};

const Policy& get_policy(TokenRule rule) { return policies[static_cast<int>(rule)]; }

/// Writes a normalised character, or a space if `policy` excludes it. Writes at most five bytes.
char* write_character(char* out, char32_t code, const Policy& policy, std::uint8_t& state) {
    const unicode::Properties& traits = get_properties(code);
    const bool attaches = traits.char_class == CharClass::mark && !policy.symbols;
    if (!policy.keeps_class(traits.char_class) || (attaches && state == blank)) {
        state = blank;
        *out++ = ' ';
        return out;
    }
    const std::uint8_t previous_state = state & ~non_starter;
    const std::uint8_t script_state = traits.unspaced && policy.splits_unspaced ? unspaced : spaced;
    state = attaches ? previous_state : script_state;
    if (previous_state != blank && previous_state != state) *out++ = ' ';
    if (traits.combining_class != 0) state |= non_starter;
    return utf8::encode(out, traits.char_class == CharClass::apostrophe ? U'\'' : code);
}

CacheEntry make_cache_entry(char32_t code, const Policy& policy, unicode::Folding folding,
                            std::u32string& text) {
    CacheEntry entry{{}, 0, blank, any_state, 0};
    text.clear();
    unicode::decompose(code, folding, text);
    if (text.empty() || get_properties(text[0]).composes_backward) return entry;
    // Whether the dot of "İ" is dropped depends on the marks that follow.
    if (folding.lowercase && text == U"i\u0307") return entry;
    if (text.size() > 1) unicode::compose(text, folding);
    if (text.size() > 1) return entry;

    // The entry is valid in each state where `write_character` gives the same output as after a
    // letter of the same script.
    const auto simulate_write = [&](std::uint8_t state) {
        char bytes[5] = {};
        CacheEntry result{};
        result.length =
            static_cast<std::uint8_t>(write_character(bytes, text[0], policy, state) - bytes);
        std::memcpy(result.bytes, bytes, 4);
        result.state = state;
        return result;
    };
    const unicode::Properties& traits = get_properties(text[0]);
    const std::uint8_t script_state = traits.unspaced && policy.splits_unspaced ? unspaced : spaced;
    entry = simulate_write(script_state);
    for (const std::uint8_t state : {blank, State(script_state ^ (spaced | unspaced))}) {
        const CacheEntry alternative = simulate_write(state);
        if (alternative.length != entry.length || alternative.state != entry.state) {
            entry.invalid_states |= state;
        }
    }
    if (traits.combining_class != 0) entry.invalid_states |= non_starter;
    return entry;
}

struct CharacterCache {
    CharacterCache(TokenRule rule, unicode::Folding folding) {
        std::u32string text;
        for (char32_t code = 0; code < std::size(table); ++code) {
            table[code] = make_cache_entry(code, get_policy(rule), folding, text);
        }
    }

    CacheEntry table[0x10000];
};

const CacheEntry* get_character_cache(TokenRule rule, unicode::Folding folding) {
    // Never freed: a daemon thread may still be scanning when the process exits.
    static constinit union Storage {
        constexpr Storage() : tables() {}
        ~Storage() {}
        Lazy<CharacterCache> tables[std::size(policies)][4];
    } storage;
    // Both orders share a table, whose characters with an order-dependent folding are invalid.
    folding.folds_before_reordering = false;
    return storage.tables[static_cast<int>(rule)][folding.index()].get(rule, folding).table;
}

}  // namespace

Normalizer::Normalizer(TokenRule rule, unicode::Folding folding, Isa isa)
    : rule_(rule),
      folding_(folding),
      kernels_(text_kernels(isa)),
      cache_(get_character_cache(rule, folding)),
      buffer_(1024) {
    const Policy& policy = get_policy(rule);
    const char extra_character = policy.underscores ? '_' : policy.apostrophes ? '\'' : ' ';
    ascii_ = {folding.lowercase, policy.digits, policy.symbols, extra_character};
}

void Normalizer::reserve_output(std::size_t extra_bytes) {
    const std::size_t used_bytes = out_ - buffer_.data();
    if (used_bytes + extra_bytes + padding <= buffer_.size()) return;
    Buffer<char> new_buffer(std::max(used_bytes + extra_bytes + padding, 2 * buffer_.size()));
    std::memcpy(new_buffer.data(), buffer_.data(), used_bytes);
    buffer_.swap(new_buffer);
    out_ = buffer_.data() + used_bytes;
}

/// The slow path: normalises `first` and the characters up to the next normalisation boundary.
template <class Unit>
[[gnu::noinline]] void Normalizer::normalize_cluster(char32_t first, const Unit*& cursor,
                                                     const Unit* end) {
    const auto starts_cluster = [&](char32_t code) {
        const std::size_t size = cluster_.size();
        unicode::decompose(code, folding_, cluster_);
        return cluster_.size() > size && get_properties(cluster_[size]).is_boundary();
    };
    cluster_.clear();
    if (!starts_cluster(first) && state_ != blank) {
        // Rewind the output over the characters that `first` may combine with: the last starter,
        // and the one mark that the fast path may have written after it.
        const char* const written_end = out_;
        for (int i = state_ & non_starter ? 2 : 1; i > 0 && out_[-1] != ' '; --i) {
            while (utf8::is_continuation(*--out_)) {
            }
        }
        cluster_.clear();
        for (const char* rewound = out_; rewound != written_end;) {
            unicode::decompose(utf8::decode_next(rewound, written_end), folding_, cluster_);
        }
        unicode::decompose(first, folding_, cluster_);
    }
    for (const Unit* lookahead = cursor; cursor != end; cursor = lookahead) {
        const std::size_t size = cluster_.size();
        if (starts_cluster(read_character(lookahead, end))) {
            cluster_.resize(size);
            break;
        }
    }
    unicode::compose(cluster_, folding_);
    reserve_output(5 * cluster_.size());
    for (const char32_t code : cluster_)
        out_ = write_character(out_, code, get_policy(rule_), state_);
}

template <class Unit>
void Normalizer::normalize_units(const Unit* cursor, const Unit* const end, const Worker* worker) {
    constexpr std::ptrdiff_t block_size = 32, checkpoint_interval = 1 << 20;
    const CacheEntry* const cache = cache_;
    const Unit* last_checkpoint = cursor;
    reserve_output(end - cursor);
    for (bool ascii_likely = true; cursor < end;) {
        if (worker != nullptr && cursor - last_checkpoint > checkpoint_interval) {
            worker->checkpoint();
            last_checkpoint = cursor;
        }
        if (ascii_likely && !(state_ & unspaced)) {
            const std::size_t size = std::min(end - cursor, checkpoint_interval);
            reserve_output(size);
            const std::size_t unit_count =
                kernels_.fold_ascii(cursor, size, sizeof(Unit), ascii_, out_);
            cursor += unit_count;
            out_ += unit_count;
            if (unit_count != 0) state_ = out_[-1] == ' ' ? blank : spaced;
        }

        reserve_output(4 * block_size);
        const Unit* const stop = cursor + std::min(block_size, end - cursor);
        char* out = out_;
        std::uint8_t state = state_;
        char32_t code_bits = 0;
        while (cursor < stop) {
            const char32_t code = read_character(cursor, end);
            code_bits |= code;
            if (code > 0xFFFF || (cache[code].invalid_states & state)) [[unlikely]] {
                out_ = out;
                state_ = state;
                const Unit* next = cursor;
                normalize_cluster(code, next, end);
                reserve_output(4 * block_size);
                cursor = next;
                out = out_;
                state = state_;
                continue;
            }
            const CacheEntry entry = cache[code];
            std::memcpy(out, entry.bytes, 4);
            out += entry.length;
            state = entry.state;
        }
        out_ = out;
        state_ = state;
        ascii_likely = code_bits < 0x80;
    }
}

std::span<char> Normalizer::normalize(Texts pieces, const Worker* worker) {
    out_ = buffer_.data();
    *out_ = ' ';  // required even if `pieces` is empty
    for (const TextView source : pieces) {
        const TextView piece = predecode_text(source, kernels_, decoded_);
        *out_++ = ' ';
        state_ = blank;
        piece.visit([&](const auto* units) { normalize_units(units, units + piece.size, worker); });
    }
    out_ += pieces.empty();
    std::memset(out_, ' ', padding);
    return {buffer_.data() + 1, out_};
}

}  // namespace fuzzytext
