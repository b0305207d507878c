#include "fuzzytext/cluster/kernels.hpp"

#include "fuzzytext/base/simd_math.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

constexpr float infinity = __builtin_inff();

void assign_nearest(float* products, std::size_t n, const float* weights, const CostTerms& terms,
                    std::int32_t* labels, float* costs) {
    for (std::size_t i = 0; i < n; ++i, products += terms.stride) {
        for (std::size_t j = 0; j < terms.n_centers; j += float_lanes) {
            const Floats biases = load<Floats>(terms.biases + j);
            const Floats cost =
                weights[i] * biases - load<Floats>(terms.scales + j) * load<Floats>(products + j);
            store(products + j, biases < infinity ? cost : biases);
        }
        const std::size_t best = find_argmin(products, terms.n_centers);
        labels[i] = static_cast<std::int32_t>(best);
        costs[i] = products[best];
    }
}

void compute_norm_growth_costs(float* products, float row_squared_norm, const float* norms,
                               std::size_t n) {
    for (std::size_t j = 0; j < n; j += float_lanes) {
        const Floats norm = load<Floats>(norms + j),
                     gain = 2 * load<Floats>(products + j) + row_squared_norm;
        const Floats new_norm = sqrt(max(norm * norm + gain, Floats{}));
        store(products + j, -gain / (new_norm + norm));
    }
}

void compute_log_counts(const float* values, float scale, std::size_t n, float* out) {
    for (std::size_t i = 0; i < n; i += float_lanes)
        store(out + i, log(1 + max(load<Floats>(values + i), Floats{}) * scale));
}

void compute_entropy_gains(const std::int32_t* terms, const float* values, std::size_t n,
                           const Panel& sums, float smoothing, std::size_t current, float* gains) {
    for (std::size_t j = 0; j < sums.width; j += float_lanes) {
        Floats current_mask{}, total{};
        if (current - j < float_lanes) current_mask[current - j] = 1;
        for (std::size_t i = 0; i < n; ++i) {
            const float x = values[i];
            const Floats count =
                max(load<Floats>(sums.values + terms[i] * sums.stride + j) - x * current_mask,
                    Floats{}) +
                smoothing;
            // count * log(1 + x / count) equals x * log(growth) / (growth - 1), and that ratio is
            // insensitive to the rounding of growth = 1 + x / count.
            const Floats growth = max(1 + x / count, broadcast(1.0000002f));
            total += x * (log(count + x) + log(growth) / (growth - 1));
        }
        store(gains + j, total);
    }
}

void move_row(const float* row, std::size_t n, double* source, double* target) {
    constexpr std::size_t lanes = float_lanes / 2;
    for (std::size_t j = 0; j < n; j += lanes) {
        Vector<double> values;
        for (std::size_t l = 0; l < lanes; ++l) values[l] = row[j + l];
        store(target + j, load<Vector<double>>(target + j) + values);
        if (source) store(source + j, load<Vector<double>>(source + j) - values);
    }
}

/// Each stage is a separate loop over a list, which avoids stalls on branches and reductions.
std::size_t relabel_bounded(const DriftBounds& arguments, std::size_t begin, std::size_t end,
                            bool needs_exact_bounds, std::size_t* pending_rows) {
    const DriftBounds bounds = arguments;
    const std::size_t k = bounds.centers.n_rows, stride = bounds.rows.stride;
    const auto load_lower_bounds = [&](std::size_t i, std::size_t j) {
        return load<Floats>(bounds.lower_bounds + i * bounds.stride + j) -
               load<Floats>(bounds.drifts + j);
    };
    const auto compute_squared_distance = [&](std::size_t i, std::size_t j) {
        const float product =
            dot(bounds.rows.values + i * stride, bounds.centers.values + j * stride, stride);
        return max(bounds.row_squared_norms[i] + (bounds.center_squared_norms[j] - 2 * product),
                   0.f);
    };

    for (std::size_t i = begin; i < end; ++i) {
        Floats minimum = load_lower_bounds(i, 0);
        for (std::size_t j = float_lanes; j < k; j += float_lanes)
            minimum = min(minimum, load_lower_bounds(i, j));
        pending_rows[i - begin] =
            get_sign_bits(minimum <= bounds.upper_bounds[i] + bounds.drifts[bounds.labels[i]]);
    }
    // Compact in a second loop: a store whose address depends on a reduction stalls later loads.
    std::size_t ambiguous_count = 0;
    for (std::size_t i = begin; i < end; ++i) {
        const bool is_ambiguous = needs_exact_bounds | (pending_rows[i - begin] != 0);
        pending_rows[ambiguous_count] = i;
        ambiguous_count += is_ambiguous;
    }
    // With k <= 32, a block product costs little more than the distance to the assigned centre.
    if (!needs_exact_bounds && k <= 32) return ambiguous_count;
    // Until its candidates are listed, an ambiguous row's upper bound holds its exact distance.
    for (std::size_t r = 0; r < ambiguous_count; ++r) {
        const float* const prefetch_address =
            bounds.rows.values + pending_rows[min(r + 6, ambiguous_count - 1)] * stride;
        for (std::size_t t = 0; t < min<std::size_t>(stride, 256); t += 16)
            __builtin_prefetch(prefetch_address + t);
        bounds.upper_bounds[pending_rows[r]] = __builtin_sqrtf(
            compute_squared_distance(pending_rows[r], bounds.labels[pending_rows[r]]));
    }

    // Above this many candidate centres, the block product is faster than individual distances.
    const std::size_t max_candidates = min<std::size_t>(k / 10, 64);
    struct Candidate {
        std::uint32_t row, center;
        float distance;
    };
    Candidate candidates[512];
    std::size_t pending_count = 0;
    for (std::size_t r = 0; r < ambiguous_count;) {
        std::size_t candidate_count = 0;
        for (; r < ambiguous_count && candidate_count < 256; ++r) {
            const std::size_t i = pending_rows[r], row_start = candidate_count;
            const float upper_bound = bounds.upper_bounds[i];
            bounds.upper_bounds[i] = upper_bound - bounds.drifts[bounds.labels[i]];
            for (std::size_t first = 0; first < k && candidate_count - row_start <= max_candidates;
                 first += 64) {
                std::uint64_t bits = 0;
                for (std::size_t j = first; j < min(first + 64, k); j += float_lanes)
                    bits |= get_sign_bits(load_lower_bounds(i, j) <= upper_bound) << (j - first);
                const std::size_t count = __builtin_popcountll(bits);
                for (std::size_t c = 0; c < min(count, max_candidates); c += 4) {
                    for (std::size_t u = 0; u < 4; ++u, bits &= bits - 1) {
                        candidates[candidate_count + c + u].row = static_cast<std::uint32_t>(i);
                        candidates[candidate_count + c + u].center =
                            static_cast<std::uint32_t>(first + __builtin_ctzll(bits | 1ull << 63));
                    }
                }
                candidate_count += count;
            }
            const bool is_pending = candidate_count - row_start > max_candidates;
            pending_rows[pending_count] = i;
            pending_count += is_pending;
            candidate_count = is_pending ? row_start : candidate_count;
        }
        for (std::size_t c = 0; c < candidate_count; ++c)
            candidates[c].distance =
                __builtin_sqrtf(compute_squared_distance(candidates[c].row, candidates[c].center));
        for (std::size_t c = 0; c < candidate_count; ++c) {
            const auto [i, j, distance] = candidates[c];
            const auto current = static_cast<std::uint32_t>(bounds.labels[i]);
            const float nearest = bounds.upper_bounds[i] + bounds.drifts[current];
            float* const lower_bounds = bounds.lower_bounds + i * bounds.stride;
            lower_bounds[j] = distance + bounds.drifts[j];
            if (distance < nearest || (distance == nearest && j < current)) [[unlikely]] {
                lower_bounds[current] = nearest + bounds.drifts[current];
                lower_bounds[j] = infinity;
                bounds.labels[i] = static_cast<std::int32_t>(j);
                bounds.upper_bounds[i] = distance - bounds.drifts[j];
            }
        }
    }
    return pending_count;
}

std::size_t reset_bounds(const DriftBounds& arguments, const std::size_t* rows, std::size_t n,
                         float* products, float error, std::size_t* ambiguous_rows) {
    const DriftBounds bounds = arguments;
    const std::size_t k = bounds.centers.n_rows;
    for (std::size_t r = 0; r < n; ++r) {
        const std::size_t i = rows[r];
        const float row_term = bounds.row_squared_norms[i] - error;
        float *const costs = products + r * bounds.stride, *const lower_bounds =
                                                               bounds.lower_bounds +
                                                               i * bounds.stride;
        Floats minimum = broadcast(infinity);
        for (std::size_t j = 0; j < k; j += float_lanes) {
            const Floats cost =
                load<Floats>(bounds.center_squared_norms + j) - 2 * load<Floats>(costs + j);
            minimum = min(minimum, cost);
            store(costs + j, cost);
            store(lower_bounds + j,
                  sqrt(max(row_term + cost, Floats{})) + load<Floats>(bounds.drifts + j));
        }
        bounds.upper_bounds[i] = reduce_min(minimum);
    }
    for (std::size_t r = 0; r < n; ++r) {
        const std::size_t i = rows[r];
        float* const costs = products + r * bounds.stride;
        const float minimum = bounds.upper_bounds[i];
        // An ambiguous row is recomputed exactly, so any near centre is an acceptable label here.
        std::size_t best = 0, n_near = 0;
        for (std::size_t first = 0; first < k; first += 64) {
            std::uint64_t bits = 0;
            for (std::size_t j = first; j < min(first + 64, k); j += float_lanes)
                bits |= get_sign_bits(load<Floats>(costs + j) <= minimum + 2 * error)
                        << (j - first);
            best = n_near == 0 && bits != 0 ? first + __builtin_ctzll(bits) : best;
            n_near += __builtin_popcountll(bits);
        }
        bounds.labels[i] = static_cast<std::int32_t>(min(best, k - 1));
        store(costs, static_cast<std::int32_t>(n_near));
    }
    std::size_t ambiguous_count = 0;
    for (std::size_t r = 0; r < n; ++r) {
        const std::size_t i = rows[r], best = bounds.labels[i];
        bounds.upper_bounds[i] =
            __builtin_sqrtf(
                max(bounds.row_squared_norms[i] + error + bounds.upper_bounds[i], 0.f)) -
            bounds.drifts[best];
        bounds.lower_bounds[i * bounds.stride + best] = infinity;
        if (error > 0 && load<std::int32_t>(products + r * bounds.stride) > 1) [[unlikely]]
            ambiguous_rows[ambiguous_count++] = i;
    }
    return ambiguous_count;
}

void quantize_values(const float* values, std::size_t n, float scale, std::int16_t* out) {
    for (std::size_t i = 0; i < n; ++i)
        out[i] = static_cast<std::int16_t>(static_cast<int>(values[i] * scale + 32768.5f) - 32768);
}

/// In each lane, the dot product of two pairs of 16-bit integers.
Ints multiply_pairs(Ints a, Ints b) {
#if defined(__AVX512BW__)
    return (Ints)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__) && FUZZYTEXT_VECTOR_BYTES == 32
    return (Ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__) && FUZZYTEXT_VECTOR_BYTES == 16
    return (Ints)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

template <std::size_t Rows, std::size_t Vectors>
void estimate_strip(const QuantizedOperands& arguments, const std::size_t* rows, std::size_t n,
                    std::size_t first, float* products) {
    const QuantizedOperands operands = arguments;
    for (std::size_t row = 0; row < n; row += Rows) {
        Ints sums[Rows][Vectors] = {};
        const std::int16_t* pairs[Rows];
        for (std::size_t r = 0; r < Rows; ++r) {
            pairs[r] = operands.rows + rows[min(row + r, n - 1)] * operands.row_stride;
            const std::int16_t* const prefetch_address =
                operands.rows + rows[min(row + r + 2 * Rows, n - 1)] * operands.row_stride;
            for (std::size_t t = 0; t < min<std::size_t>(operands.row_stride, 128); t += 32)
                __builtin_prefetch(prefetch_address + t);
        }
        const std::int16_t* centers = operands.centers + 2 * first;
        for (std::size_t p = 0; p < operands.n_pairs; ++p, centers += 2 * operands.stride) {
            Ints lanes[Vectors];
            for (std::size_t v = 0; v < Vectors; ++v)
                lanes[v] = load<Ints>(centers + 2 * v * float_lanes);
            for (std::size_t r = 0; r < Rows; ++r) {
                const Ints pair = load<std::int32_t>(pairs[r] + 2 * p) + Ints{};
                for (std::size_t v = 0; v < Vectors; ++v)
                    sums[r][v] += multiply_pairs(pair, lanes[v]);
            }
        }
#pragma GCC unroll 4
        for (std::size_t r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
            for (std::size_t v = 0; v < Vectors; ++v) {
                store(products + min(row + r, n - 1) * operands.stride + first + v * float_lanes,
                      __builtin_convertvector(sums[r][v], Floats) * operands.product_scale);
            }
        }
    }
}

void estimate_products(const QuantizedOperands& operands, const std::size_t* rows, std::size_t n,
                       float* products) {
    for (std::size_t first = 0; first < operands.n_centers; first += 3 * float_lanes) {
        const std::size_t remaining_count = operands.n_centers - first;
        (remaining_count > 2 * float_lanes ? estimate_strip<3, 3>
         : remaining_count > float_lanes
             ? estimate_strip<4, 2>
             : estimate_strip<4, 1>)(operands, rows, n, first, products);
    }
}

/// `n_rows` and `width` must be multiples of 4.
void transpose(const float* source, std::size_t n_rows, std::size_t width, std::size_t from_stride,
               float* target, std::size_t to_stride) {
    using Float4 = Vector<float, 4>;
    for (std::size_t i = 0; i < n_rows; i += 4) {
        for (std::size_t j = 0; j < width; j += 4) {
            Float4 rows[4];
            for (std::size_t r = 0; r < 4; ++r)
                rows[r] = load<Float4>(source + (i + r) * from_stride + j);
            for (int round = 0; round < 2; ++round) {
                const Float4 a = rows[0], b = rows[1], c = rows[2], d = rows[3];
                rows[0] = __builtin_shufflevector(a, c, 0, 4, 1, 5);
                rows[1] = __builtin_shufflevector(a, c, 2, 6, 3, 7);
                rows[2] = __builtin_shufflevector(b, d, 0, 4, 1, 5);
                rows[3] = __builtin_shufflevector(b, d, 2, 6, 3, 7);
            }
            for (std::size_t r = 0; r < 4; ++r) store(target + (j + r) * to_stride + i, rows[r]);
        }
    }
}

/// Each SIMD lane holds one row, so no horizontal reduction is needed.
float update_memberships(float* products, std::size_t n, const float* squared_norms,
                         const CostTerms& terms, const Memberships& memberships, float* objectives,
                         float* tile) {
    // A distance below this fraction of its positive terms is rounding error.
    constexpr float resolution = 5e-7f;
    // This minimum keeps a centre with no members defined, and its products out of the subnormal
    // range.
    constexpr float min_weight = 1e-25f;
    const std::size_t k = terms.n_centers, padded_k = (k + 3) / 4 * 4, stride = terms.stride;
    const float exponent = memberships.exponent, inverse = 1 / exponent;
    Floats max_change{};
    for (std::size_t first = 0; first < n; first += float_lanes) {
        const std::size_t count = min(float_lanes, n - first);
        const auto load_rows = [&](const float* source) {
            Floats lanes{};
            if (count == float_lanes) return load<Floats>(source);
            for (std::size_t r = 0; r < count; ++r) lanes[r] = source[r];
            return lanes;
        };
        const auto store_rows = [&](float* target, Floats lanes) {
            if (count == float_lanes) return store(target, lanes);
            for (std::size_t r = 0; r < count; ++r) target[r] = lanes[r];
        };
        float* const block = products + first * stride;
        transpose(block, float_lanes, padded_k, stride, tile, float_lanes);

        const Floats row_squared_norms = load_rows(squared_norms + first);
        Floats nearest = broadcast(infinity), total{};
        for (std::size_t j = 0; j < k; ++j) {
            const Floats norm_sum = row_squared_norms + terms.biases[j];
            Floats distance = norm_sum - terms.scales[j] * load<Floats>(tile + j * float_lanes);
            distance = distance > resolution * norm_sum ? distance : Floats{};
            store(tile + j * float_lanes, distance);
            nearest = min(nearest, distance);
        }
        float* const unnormalized = tile + padded_k * float_lanes;
        for (std::size_t j = 0; j < k; ++j) {
            const Floats distance = load<Floats>(tile + j * float_lanes);
            store(tile + j * float_lanes, distance > nearest ? nearest / distance : broadcast(1));
        }
        for (std::size_t j = 0; j < k; ++j)
            store(unnormalized + j * float_lanes,
                  log(load<Floats>(tile + j * float_lanes)) * inverse);
        for (std::size_t j = 0; j < k; ++j) {
            const Floats power = load<Floats>(tile + j * float_lanes) > 0
                                     ? exp(load<Floats>(unnormalized + j * float_lanes))
                                     : Floats{};
            store(unnormalized + j * float_lanes, power);
            total += power;
        }
        // u^m = u * ratio / total^(m - 1), and the sum of u^m * distance = nearest / total^(m - 1).
        const Floats inverse_total = 1 / total, weight_scale = exp(log(total) * -exponent);
        store_rows(objectives + first, nearest * weight_scale);
        Floats tile_change{};
        for (std::size_t j = 0; j < k; ++j) {
            float* const target = memberships.values + j * memberships.stride + first;
            const Floats membership = load<Floats>(unnormalized + j * float_lanes) * inverse_total,
                         step = membership - load_rows(target);
            tile_change = max(tile_change, max(step, -step));
            store_rows(target, membership);
            store(tile + j * float_lanes,
                  max(membership * load<Floats>(tile + j * float_lanes) * weight_scale,
                      broadcast(min_weight)));
        }
        for (std::size_t r = count; r < float_lanes; ++r) tile_change[r] = 0;
        max_change = max(max_change, tile_change);
        transpose(tile, padded_k, float_lanes, float_lanes, block, stride);
    }
    return -reduce_min(-max_change);
}

bool convert_to_distances(float* products, std::size_t n, std::size_t i, const float* squared_norms,
                          const float* norms, float resolution, float scale) {
    const float squared_norm = squared_norms[i], norm = norms[i];
    Floats minimum = broadcast(infinity);
    for (std::size_t j = 0; j < n; j += float_lanes) {
        const Floats norm_sum = squared_norm + load<Floats>(squared_norms + j);
        Floats distance =
            norm_sum - 2 * (norm * load<Floats>(norms + j)) * load<Floats>(products + j);
        distance = distance > resolution * norm_sum ? scale * distance : Floats{};
        minimum = min(minimum, distance);
        store(products + j, distance);
    }
    return reduce_min(minimum) == 0;
}

}  // namespace

const ClusterKernels cluster_kernels{
    assign_nearest,        find_argmin,       compute_norm_growth_costs, compute_log_counts,
    compute_entropy_gains, move_row,          relabel_bounded,           reset_bounds,
    quantize_values,       estimate_products, update_memberships,        convert_to_distances};

}  // namespace fuzzytext::FUZZYTEXT_ISA
