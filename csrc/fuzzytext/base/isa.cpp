#include "fuzzytext/base/isa.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace fuzzytext {
namespace {

/// `__builtin_cpu_supports` would need a runtime library that clang-cl does not link.
Isa detect_widest_isa() noexcept {
#if defined(__x86_64__)
    const auto has_bits = [](unsigned bits, unsigned required) {
        return (bits & required) == required;
    };
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !has_bits(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT)) {
        return Isa::baseline;
    }
    // The operating system must also save the wider registers on a context switch.
    constexpr unsigned avx_registers = 0x06, avx512_registers = 0xe0;
    unsigned enabled_registers;
    __asm__ volatile("xgetbv" : "=a"(enabled_registers), "=d"(edx) : "c"(0));
    if (!has_bits(enabled_registers, avx_registers) ||
        !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !has_bits(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) {
        return Isa::baseline;
    }
    const bool has_avx512 = has_bits(enabled_registers, avx512_registers) &&
                            has_bits(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    return has_avx512 ? Isa::avx512 : Isa::avx2;
#else
    return Isa::baseline;
#endif
}

}  // namespace

bool is_supported(Isa isa) noexcept {
    // Cached, because `cpuid` traps to the hypervisor in a virtual machine.
    static const Isa widest = detect_widest_isa();
    return isa >= Isa::baseline && isa <= widest;
}

}  // namespace fuzzytext
