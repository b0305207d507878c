#pragma once

// For `*.simd.cpp` files only, which are compiled once per instruction set. They must not call an
// inline function from outside their own namespace, the standard library's included: the linker
// keeps one copy of it, which may use instructions that the CPU lacks.

#include <cstddef>
#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace fuzzytext::FUZZYTEXT_ISA {

inline constexpr std::size_t vector_bytes = FUZZYTEXT_VECTOR_BYTES;
inline constexpr std::size_t float_lanes = vector_bytes / 4;

template <class T, std::size_t Lanes = vector_bytes / sizeof(T)>
struct VectorOf {
    typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};
template <class T, std::size_t Lanes = vector_bytes / sizeof(T)>
using Vector = typename VectorOf<T, Lanes>::type;

using Floats = Vector<float>;
using Ints = Vector<std::int32_t>;
using Bytes = Vector<std::int8_t>;

template <class V>
inline V load(const void* source) {
    V value;
    __builtin_memcpy(&value, source, sizeof value);
    return value;
}

template <class V>
inline void store(void* target, V value) {
    __builtin_memcpy(target, &value, sizeof value);
}

template <class V>
inline V max(V a, V b) {
    return a > b ? a : b;
}

template <class V>
inline V min(V a, V b) {
    return a < b ? a : b;
}

/// Returns a mask whose bit i is the sign bit of lane i.
inline std::uint64_t get_sign_bits(Bytes lanes) {
#if defined(__AVX512BW__)
    return _mm512_movepi8_mask((__m512i)lanes);
#elif defined(__AVX2__) && FUZZYTEXT_VECTOR_BYTES == 32
    return static_cast<std::uint32_t>(_mm256_movemask_epi8((__m256i)lanes));
#elif defined(__SSE2__) && FUZZYTEXT_VECTOR_BYTES == 16
    return static_cast<std::uint32_t>(_mm_movemask_epi8((__m128i)lanes));
#else
    // The product gathers the eight sign bits of a word in its top byte.
    const auto words = (Vector<std::uint64_t>)lanes & 0x8080808080808080;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < vector_bytes / 8; ++i) {
        bits |= (words[i] * 0x0002040810204081 >> 56) << (8 * i);
    }
    return bits;
#endif
}

inline std::uint64_t get_sign_bits(Ints lanes) {
#if defined(__AVX512DQ__)
    return _mm512_movepi32_mask((__m512i)lanes);
#elif defined(__AVX2__) && FUZZYTEXT_VECTOR_BYTES == 32
    return static_cast<std::uint32_t>(_mm256_movemask_ps((__m256)lanes));
#elif defined(__SSE2__) && FUZZYTEXT_VECTOR_BYTES == 16
    return static_cast<std::uint32_t>(_mm_movemask_ps((__m128)lanes));
#else
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < float_lanes; ++i) bits |= std::uint64_t{lanes[i] < 0} << i;
    return bits;
#endif
}

/// On Windows, Clang's comparisons give lanes of `long`.
template <class V>
    requires(sizeof(V{}[0]) == sizeof(std::int32_t))
inline std::uint64_t get_sign_bits(V lanes) {
    return get_sign_bits((Ints)lanes);
}

/// Returns a * b + c, fused where the instruction set allows. Rounding therefore differs between
/// instruction sets: use it for bounds and estimates, never for results.
inline Floats multiply_add(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__FMA__) && FUZZYTEXT_VECTOR_BYTES == 32
    return _mm256_fmadd_ps(a, b, c);
#else
    return a * b + c;
#endif
}

inline Floats broadcast(float value) { return value - Floats{}; }

}  // namespace fuzzytext::FUZZYTEXT_ISA
