#include "fuzzytext/text/kernels.hpp"

#include "fuzzytext/text/ascii_simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

Bytes fold_bytes(Bytes bytes, AsciiRule rule) {
    Bytes keep_mask = is_in_range(bytes | 32, 'a', 'z') |
                      (bytes == static_cast<std::int8_t>(rule.extra_character));
    if (rule.keeps_digits) keep_mask |= is_in_range(bytes, '0', '9');
    if (rule.keeps_non_whitespace)
        keep_mask = ~(is_in_range(bytes, 9, 13) | is_in_range(bytes, 28, 32));
    if (rule.keeps_all) keep_mask = ~Bytes{};
    if (rule.lowercase) bytes |= is_in_range(bytes, 'A', 'Z') & 32;
    return (bytes & keep_mask) | (32 & ~keep_mask);
}

template <class Unit>
std::size_t fold_units(const Unit* units, std::size_t size, AsciiRule rule, char* out) {
    if (size < vector_bytes) return 0;
    for (std::size_t offset = 0; offset < size; offset += vector_bytes) {
        offset = min(offset, size - vector_bytes);
        const Bytes bytes = load_as_bytes(units + offset);
        store(out + offset, fold_bytes(bytes, rule));
        if (const std::uint64_t non_ascii_mask = get_sign_bits(bytes))
            return offset + __builtin_ctzll(non_ascii_mask);
    }
    return size;
}

std::size_t fold_ascii(const void* text, std::size_t size, std::size_t unit_bytes, AsciiRule rule,
                       char* out) {
    if (unit_bytes == 1) return fold_units(static_cast<const std::uint8_t*>(text), size, rule, out);
    if (unit_bytes == 2)
        return fold_units(static_cast<const std::uint16_t*>(text), size, rule, out);
    return fold_units(static_cast<const std::uint32_t*>(text), size, rule, out);
}

std::size_t find_edges(const char* text, std::size_t size, std::uint16_t* edges) {
    std::size_t n = 0;
    std::uint64_t previous_is_space = text[-1] == ' ';
    for (std::size_t offset = 0; offset < size; offset += 64) {
        std::uint64_t spaces = 0;
        for (std::size_t i = 0; i < 64; i += vector_bytes) {
            spaces |= get_sign_bits((Bytes)(load<Bytes>(text + offset + i) == 32)) << i;
        }
        std::uint64_t changes = spaces ^ (spaces << 1 | previous_is_space);
        previous_is_space = spaces >> 63;
        if (size - offset < 64) changes &= (std::uint64_t{1} << (size - offset)) - 1;
        // Writing a fixed number of positions, even past the last edge, avoids a branch
        // misprediction.
        std::uint16_t* out = edges + n;
        n += __builtin_popcountll(changes);
        while (changes != 0) {
            for (int i = 0; i < 14; ++i, changes &= changes - 1) {
                *out++ = static_cast<std::uint16_t>(offset + __builtin_ctzll(changes | 1ull << 63));
            }
        }
    }
    return n;
}

using Codes = Vector<std::uint16_t>;
constexpr std::size_t code_lanes = vector_bytes / 2;

/// Decodes a character at each of `code_lanes` byte offsets. Lanes of continuation bytes are
/// meaningless.
Codes decode_lanes(const char* text) {
    const auto load_bytes = [text](int i) {
        return __builtin_convertvector(load<Vector<std::uint8_t, code_lanes>>(text + i), Codes);
    };
    const Codes first_byte = load_bytes(0),
                two_byte_code = (first_byte & 0x1F) << 6 | (load_bytes(1) & 0x3F);
    const auto lead_byte = (Vector<std::int16_t>)first_byte;
    return lead_byte < 0x80   ? first_byte
           : lead_byte < 0xE0 ? two_byte_code
                              : two_byte_code << 6 | (load_bytes(2) & 0x3F);
}

/// Appends each of eight `codes` whose bit in `selection_mask` is set. May write all eight.
std::uint16_t* append_selected(const std::uint16_t* codes, std::uint8_t selection_mask,
                               std::uint16_t* out) {
#if defined(__SSSE3__)
    struct Shuffles {
        std::uint16_t lanes[256][8];
    };
    static constexpr Shuffles shuffles = [] {
        Shuffles table{};
        for (int bits = 0; bits < 256; ++bits) {
            for (int i = 0, n = 0; i < 8; ++i) {
                if (bits >> i & 1)
                    table.lanes[bits][n++] = static_cast<std::uint16_t>(0x100 + 0x202 * i);
            }
        }
        return table;
    }();
    store(out,
          _mm_shuffle_epi8(load<__m128i>(codes), load<__m128i>(shuffles.lanes[selection_mask])));
    return out + __builtin_popcount(selection_mask);
#else
    for (int i = 0; i < 8; ++i) {
        *out = codes[i];
        out += selection_mask >> i & 1;
    }
    return out;
#endif
}

std::size_t decode_utf8(const char* text, std::size_t size, std::uint16_t* codes) {
    constexpr std::uint64_t all_lanes = ~std::uint64_t{0} >> (64 - vector_bytes);
    char tail[2 * vector_bytes] = {};
    std::uint16_t* out = codes;
    std::uint64_t pending_mask = 0;  // continuation bytes that the previous block requires
    std::size_t offset = 0;
    for (; offset < size; offset += vector_bytes) {
        const char* block = text + offset;
        if (size - offset < vector_bytes + 2) {
            store(tail, Bytes{});
            store(tail + 2, Bytes{});
            block = static_cast<const char*>(__builtin_memcpy(tail, block, size - offset));
        }
        const Bytes bytes = load<Bytes>(block);
        const std::uint64_t continuation_mask = get_sign_bits(is_in_range(bytes, 0x80, 0xBF)),
                            lead_byte_mask = get_sign_bits(is_in_range(bytes, 0xC2, 0xEF)),
                            three_byte_lead_mask = get_sign_bits(is_in_range(bytes, 0xE0, 0xEF));
        if ((continuation_mask | lead_byte_mask) != get_sign_bits(bytes) ||
            continuation_mask !=
                ((pending_mask | lead_byte_mask << 1 | three_byte_lead_mask << 2) & all_lanes)) {
            return 0;
        }
        pending_mask =
            lead_byte_mask >> (vector_bytes - 1) | three_byte_lead_mask >> (vector_bytes - 2);
        std::uint16_t decoded[vector_bytes];
        store(decoded, decode_lanes(block));
        store(decoded + code_lanes, decode_lanes(block + code_lanes));
        for (std::size_t i = 0; i < vector_bytes; i += 8)
            out = append_selected(decoded + i, static_cast<std::uint8_t>(~continuation_mask >> i),
                                  out);
    }
    // Subtract the padding bytes, each of which was decoded as one character.
    return pending_mask != 0 ? 0 : out - codes - (offset - size);
}

}  // namespace

const TextKernels text_kernels{fold_ascii, find_edges, decode_utf8};

}  // namespace fuzzytext::FUZZYTEXT_ISA
