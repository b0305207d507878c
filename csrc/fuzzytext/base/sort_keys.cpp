#include "fuzzytext/base/sort_keys.hpp"

#include "fuzzytext/base/kernels.hpp"

namespace fuzzytext {
namespace {

constexpr std::size_t max_rank_sort_size = 192;

/// Sorts `source` into `target`, and may overwrite `source`.
void sort_group(std::uint32_t* source, std::uint32_t* target, std::size_t n, unsigned varying_bits,
                Isa isa) {
    if (n > max_rank_sort_size) {
        if (sort_keys<std::uint32_t>(source, target, n, varying_bits, isa) == source)
            std::copy_n(source, n, target);
        return;
    }
    std::uint32_t ranks[max_rank_sort_size];
    base_kernels(isa).rank_keys(source, n, ranks);
    // Equal keys share a rank and leave gaps after it, which the running maximum fills.
    std::fill_n(target, n, 0);
    for (std::size_t i = 0; i < n; ++i) target[ranks[i]] = source[i];
    for (std::uint32_t i = 0, running_max = 0; i < n; ++i)
        target[i] = running_max = std::max(running_max, target[i]);
}

}  // namespace

std::uint32_t* sort_keys(std::uint32_t* keys, std::uint32_t* scratch, std::size_t n, unsigned bits,
                         Isa isa) {
    constexpr unsigned bucket_bits = 11;
    constexpr std::size_t group_size = 32;
    if (bits <= bucket_bits || bits == 32 || n > 1 << 14)
        return sort_keys<std::uint32_t>(keys, scratch, n, bits, isa);
    if (n <= max_rank_sort_size) {
        sort_group(keys, scratch, n, bits, isa);
        return scratch;
    }
    const unsigned shift = bits - bucket_bits;
    std::uint16_t bucket_ends[1 << bucket_bits] = {};
    for (std::size_t i = 0; i < n; ++i) ++bucket_ends[keys[i] >> shift];
    std::uint16_t sum = 0;
    for (std::uint16_t& end : bucket_ends) end = (sum += end) - end;
    for (std::size_t i = 0; i < n; ++i) scratch[bucket_ends[keys[i] >> shift]++] = keys[i];

    for (std::size_t begin = 0, end; begin < n; begin = end) {
        // Take as many whole buckets as fit in `group_size`, and at least one.
        end = bucket_ends[scratch[begin] >> shift];
        if (begin + group_size >= n) {
            end = n;
        } else if (const std::uint32_t next_bucket = scratch[begin + group_size] >> shift;
                   end <= begin + group_size) {
            end = bucket_ends[next_bucket - 1];
        }
        sort_group(scratch + begin, keys + begin, end - begin, shift, isa);
    }
    return keys;
}

}  // namespace fuzzytext
