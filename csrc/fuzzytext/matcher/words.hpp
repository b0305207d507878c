#pragma once

#include <bit>
#include <cstring>

#include "fuzzytext/text/names.hpp"

namespace fuzzytext {

/// A run of digits, a run of other characters, or one dense character, in a canonical text.
struct Word {
    enum class Kind : std::uint8_t { letters, digits, dense };

    std::string_view text;
    std::uint64_t hash;
    Kind kind;
};

[[nodiscard]] constexpr std::uint64_t mix_hash(std::uint64_t value) noexcept {
    value *= 0x9E3779B97F4A7C15;
    return (value ^ value >> 32) * 0xD6E8FEB86659FD93;
}

[[nodiscard]] constexpr std::uint64_t combine_hashes(std::uint64_t a, std::uint64_t b) noexcept {
    return mix_hash(std::rotl(a, 23) + b);
}

/// Returns up to eight bytes at `cursor`, padded with zeros from `end` on.
[[nodiscard]] inline std::uint64_t load_block(const char* cursor, const char* end) noexcept {
    if (end - cursor >= 8) [[likely]]
        return read_unaligned<std::uint64_t>(cursor);
    std::uint64_t block = 0;
    while (end != cursor) block = block << 8 | static_cast<std::uint8_t>(*--end);
    return block;
}

/// Returns a hash whose high bits are well mixed, and that is the same on every platform. May read
/// up to `readable_end`.
[[nodiscard]] inline std::uint64_t hash_bytes(std::string_view bytes,
                                              const char* readable_end) noexcept {
    std::uint64_t hash = 0;
    for (; bytes.size() > 8; bytes.remove_prefix(8))
        hash = combine_hashes(hash, read_unaligned<std::uint64_t>(bytes.data()));
    if (bytes.empty()) return hash;
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * bytes.size());
    return combine_hashes(hash, load_block(bytes.data(), readable_end) & mask);
}

[[nodiscard]] inline std::uint64_t hash_bytes(std::string_view bytes) noexcept {
    return hash_bytes(bytes, bytes.data() + bytes.size());
}

/// Returns the end of the run of letters, marks and symbols that starts at `cursor`.
[[nodiscard]] inline const char* skip_letters(const char* cursor, const char* end) noexcept {
    for (;;) {
        // Among the bytes of a canonical text, ASCII letters alone have the high bits 01.
        const std::uint64_t block = load_block(cursor, end),
                            stops = (~block | block >> 1) & 0x4040404040404040;
        cursor += std::countr_zero(stops) / 8;
        if (stops == 0) continue;
        if (cursor == end || !(*cursor & 0x80)) return cursor;
        const char* next = cursor;
        if (is_dense_character(utf8::decode_next(next, end))) return cursor;
        cursor = next;
    }
}

/// Calls `visit(word)` for each word of a canonical text, for as long as it returns true.
template <class Visit>
void for_each_word(std::string_view text, Visit&& visit) {
    const auto is_digit = [](char byte) { return static_cast<unsigned>(byte - '0') < 10; };
    for (const char *cursor = text.data(), *const end = cursor + text.size(); cursor != end;) {
        const char* const begin = cursor;
        Word::Kind kind = Word::Kind::letters;
        if ((cursor = skip_letters(cursor, end)) == begin) {
            if (is_digit(*cursor)) {
                kind = Word::Kind::digits;
                while (cursor != end && is_digit(*cursor)) ++cursor;
            } else if (utf8::decode_next(cursor, end) < 0x80) {
                continue;
            } else {
                kind = Word::Kind::dense;
            }
        }
        const std::string_view word(begin, cursor);
        if (!visit(Word{word, hash_bytes(word, end), kind})) return;
        cursor += cursor != end && *cursor == ' ';
    }
}

/// A map from hashes to values that is cleared in constant time. Keys are compared by 32 bits.
template <class Value>
class ScratchMap {
  public:
    /// Removes every entry, and makes space for `max_size` new ones.
    void reset(std::size_t max_size) {
        const std::size_t capacity = std::bit_ceil(4 * max_size + 2);
        if (++generation_ == 0 || slots_.size() < capacity) {
            slots_.assign(std::max(capacity, slots_.size()), Slot{});
            generation_ = 1;
        }
        mask_ = capacity - 1;
    }

    /// Returns false, and keeps the stored value, if `hash` is present.
    bool insert(std::uint64_t hash, Value value = {}) noexcept {
        Slot& slot = slots_[find_index(hash)];
        if (slot.generation == generation_) return false;
        slot = {static_cast<std::uint32_t>(hash >> 32), generation_, value};
        return true;
    }

    /// Returns the value of `hash`, or `Value{}` if it is absent.
    [[nodiscard]] Value find(std::uint64_t hash) const noexcept {
        const Slot& slot = slots_[find_index(hash)];
        return slot.generation == generation_ ? slot.value : Value{};
    }

  private:
    struct Slot {
        std::uint32_t key, generation;
        Value value;
    };

    [[nodiscard]] std::size_t find_index(std::uint64_t hash) const noexcept {
        std::size_t index = hash >> 32 & mask_;
        while (slots_[index].generation == generation_ && slots_[index].key != hash >> 32)
            index = (index + 1) & mask_;
        return index;
    }

    std::vector<Slot> slots_;
    std::size_t mask_ = 0;
    std::uint32_t generation_ = 0;
};

}  // namespace fuzzytext
