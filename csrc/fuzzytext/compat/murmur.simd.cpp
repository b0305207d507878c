#include "fuzzytext/compat/murmur.hpp"

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

using Words = Vector<std::uint32_t>;

template <class T>
T rotate_left(T word, int bits) {
    return word << bits | word >> (32 - bits);
}

template <class T>
T mix_block(T block) {
    return rotate_left(block * 0xCC9E2D51u, 15) * 0x1B873593u;
}

template <class T>
T mix_state(T state) {
    return rotate_left(state, 13) * 5u + 0xE6546B64u;
}

template <class T>
T finalize_hash(T state) {
    state = (state ^ state >> 16) * 0x85EBCA6Bu;
    state = (state ^ state >> 13) * 0xC2B2AE35u;
    return state ^ state >> 16;
}

/// Hashes one key per SIMD lane. Zero padding mixes to zero, so only `mix_state` depends on the
/// key's size.
void hash_keys(const void* keys, std::size_t stride, std::size_t key_count, std::uint32_t* hashes) {
    for (std::size_t batch_start = 0; batch_start < key_count; batch_start += float_lanes) {
        std::uint32_t blocks[4][float_lanes];
        for (std::size_t lane = 0; lane < float_lanes; ++lane) {
            const char* const key =
                static_cast<const char*>(keys) + min(batch_start + lane, key_count - 1) * stride;
            for (int i = 0; i < 4; ++i) blocks[i][lane] = load<std::uint32_t>(key + 4 * i);
        }
        const Words last_block = load<Words>(blocks[3]), sizes = last_block >> 24;
        Words state{};
        for (int i = 0; i < 3; ++i) {
            state ^= mix_block(load<Words>(blocks[i]));
            state = (Ints)sizes >= 4 * (i + 1) ? mix_state(state) : state;
        }
        state = finalize_hash(state ^ mix_block(last_block & 0xFFFFFFu) ^ sizes);
        if (batch_start + float_lanes <= key_count) {
            store(hashes + batch_start, state);
        } else {
            __builtin_memcpy(hashes + batch_start, &state, 4 * (key_count - batch_start));
        }
    }
}

std::uint32_t hash_text(const char* text, std::size_t size) {
    std::uint32_t state = 0;
    for (std::size_t i = 0; i < size / 4; ++i, text += 4)
        state = mix_state(state ^ mix_block(load<std::uint32_t>(text)));
    const std::uint32_t tail = load<std::uint32_t>(text) & ((1u << 8 * (size % 4)) - 1);
    return finalize_hash(state ^ mix_block(tail) ^ static_cast<std::uint32_t>(size));
}

}  // namespace

const MurmurKernels murmur_kernels{hash_keys, hash_text};

}  // namespace fuzzytext::FUZZYTEXT_ISA
