#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace fuzzytext {

static_assert(std::endian::native == std::endian::little);

template <class T>
[[nodiscard]] T read_unaligned(const void* source) noexcept {
    T value;
    std::memcpy(&value, source, sizeof value);
    return value;
}

/// A term of up to 15 bytes, stored inline: zero-padded, with its length in the last byte. For a
/// longer term, `head` is the address or offset of its bytes and `tail` is `long_flag` plus its
/// length.
struct TermKey {
    static constexpr std::size_t capacity = 15;
    static constexpr std::uint64_t long_flag = std::uint64_t{1} << 63;

    std::uint64_t head, tail;

    [[nodiscard]] bool is_inline() const noexcept { return tail < long_flag; }
    [[nodiscard]] std::size_t size() const noexcept {
        return is_inline() ? tail >> 56 : tail - long_flag;
    }

    /// Returns the inline key of `size` bytes. Requires `size <= capacity`, and reads 16 bytes.
    [[nodiscard]] static TermKey from_prefix(const char* bytes, std::size_t size) noexcept {
        static constexpr auto masks = [] {
            std::array<std::uint8_t, 32> result{};
            std::fill_n(result.begin(), 16, 0xFF);
            return result;
        }();
        const std::uint8_t* const mask = masks.data() + 16 - size;
        return {
            read_unaligned<std::uint64_t>(bytes) & read_unaligned<std::uint64_t>(mask),
            (read_unaligned<std::uint64_t>(bytes + 8) & read_unaligned<std::uint64_t>(mask + 8)) |
                std::uint64_t{size} << 56};
    }
};

/// A term with its hash. A term longer than `TermKey::capacity` borrows its bytes.
///
/// The hash determines the column of a hashed feature, so saved models depend on it: never change
/// it.
struct Term {
    /// The number of bytes past a term's end that must be readable.
    static constexpr std::size_t padding = 16;

    TermKey key;
    std::uint64_t hash;

    Term() = default;

    explicit Term(std::string_view text) noexcept {
        const char* cursor = text.data();
        std::size_t remaining = text.size();
        std::uint64_t state = 0;
        if (remaining <= TermKey::capacity) [[likely]] {
            key = TermKey::from_prefix(cursor, remaining);
            hash = finalize_hash(key, state);
            return;
        }
        key = {reinterpret_cast<std::uintptr_t>(cursor), TermKey::long_flag + remaining};
        for (; remaining > TermKey::capacity; cursor += 16, remaining -= 16) {
            state = absorb_block(read_unaligned<TermKey>(cursor), state);
        }
        hash = finalize_hash(TermKey::from_prefix(cursor, remaining), state);
    }

    [[nodiscard]] std::string_view text() const noexcept {
        return {reinterpret_cast<const char*>(
                    key.is_inline() ? reinterpret_cast<std::uintptr_t>(&key) : key.head),
                key.size()};
    }

  private:
    static std::uint64_t multiply_fold(std::uint64_t a, std::uint64_t b) noexcept {
        const __uint128_t product = static_cast<__uint128_t>(a) * b;
        return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
    }

    /// Both constants contain a byte that is invalid in UTF-8, so no text makes a factor zero.
    static std::uint64_t absorb_block(TermKey block, std::uint64_t state) noexcept {
        return multiply_fold(block.head ^ 0x9E37F9B97F4A7C15, block.tail ^ 0xD6E8FEB86659FD93) +
               std::rotl(state, 23) * 5;
    }

    static std::uint64_t finalize_hash(TermKey block, std::uint64_t state) noexcept {
        return multiply_fold(absorb_block(block, state), 0xA3B195354A39B70D);
    }
};

}  // namespace fuzzytext
