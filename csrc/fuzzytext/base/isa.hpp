#pragma once

namespace fuzzytext {

/// An instruction set that the `*.simd.cpp` files are compiled for. The baseline is SSE2 on x86-64
/// and NEON on ARM64.
enum class Isa { baseline, avx2, avx512 };

[[nodiscard]] bool is_supported(Isa isa) noexcept;

}  // namespace fuzzytext

/// Declares `name(Isa)`, which returns the table of kernels that a `*.simd.cpp` file defines as
/// `name` in each instruction set's namespace.
#if defined(__x86_64__)
#define FUZZYTEXT_DISPATCH(Table, name)                                                            \
    namespace baseline {                                                                           \
    extern const Table name;                                                                       \
    }                                                                                              \
    namespace avx2 {                                                                               \
    extern const Table name;                                                                       \
    }                                                                                              \
    namespace avx512 {                                                                             \
    extern const Table name;                                                                       \
    }                                                                                              \
    inline const Table& name(Isa isa) noexcept {                                                   \
        return isa == Isa::avx512 ? avx512::name : isa == Isa::avx2 ? avx2::name : baseline::name; \
    }
#else
#define FUZZYTEXT_DISPATCH(Table, name) \
    namespace baseline {                \
    extern const Table name;            \
    }                                   \
    inline const Table& name(Isa) noexcept { return baseline::name; }
#endif
