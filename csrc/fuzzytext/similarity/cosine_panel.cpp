#include "fuzzytext/similarity/cosine_panel.hpp"

#include <stdexcept>

#include "fuzzytext/base/kernels.hpp"

namespace fuzzytext {
namespace {

constexpr std::size_t max_strip_width = 64, block_size = 16, rare_count_divisor = 12;

}  // namespace

CosinePanel::CosinePanel(const CsrView& rows, const Context& context)
    : n_choices_(rows.n_rows()),
      strip_width_(std::clamp(ceil_div(n_choices_, panel_lanes) * panel_lanes, panel_lanes,
                              max_strip_width)),
      starts_(count_column_entries(rows)),
      slots_(starts_, n_choices_ <= max_strip_width ? 0 : n_choices_ / rare_count_divisor),
      strip_size_((slots_.size() + 1) * strip_width_),
      panel_(ceil_div(n_choices_, strip_width_) * strip_size_) {
    const UnitRows choices(rows, context);
    std::int64_t size = 0;
    for (std::size_t column = 0; column < rows.n_columns; ++column)
        starts_[column] = size += slots_.is_rare(column) ? starts_[column] : 0;
    starts_.push_back(size);
    postings_.resize(size);
    // Filling each list backwards leaves its offset in `starts_` at the first posting.
    const auto fill_postings = [&](const Worker& worker) {
        for (auto i = static_cast<std::uint32_t>(n_choices_); i-- > 0;) {
            if (i % 1024 == 0) worker.checkpoint();
            choices.for_each_entry(i, [&](std::int32_t column, float value) {
                if (slots_.is_rare(column)) postings_[--starts_[column]] = {i, value};
            });
        }
    };
    const auto fill_strips = [&](std::size_t begin, std::size_t end) {
        std::fill_n(&panel_[begin / strip_width_ * strip_size_],
                    ceil_div(end - begin, strip_width_) * strip_size_, 0);
        for (std::size_t i = begin; i < end; ++i) {
            float* const lane = &panel_[i / strip_width_ * strip_size_ + i % strip_width_];
            choices.for_each_entry(i, [&](std::int32_t column, float value) {
                lane[slots_[column] * strip_width_] = value;
            });
        }
    };
    fill_postings_and_panel(n_choices_, context, fill_postings, fill_strips);
}

void CosinePanel::add_rare_products(const UnitRows& queries, std::size_t row,
                                    FrequentEntries& frequent, float* out) const {
    frequent.slots.clear();
    frequent.weights.clear();
    std::fill_n(out, n_choices_, 0);
    queries.for_each_entry(row, [&](std::int32_t column, float weight) {
        if (!slots_.is_rare(column)) {
            frequent.slots.push_back(static_cast<std::int32_t>(slots_[column]));
            frequent.weights.push_back(weight);
            return;
        }
        const Posting* const end = postings_.data() + starts_[column + 1];
        for (const Posting* posting = postings_.data() + starts_[column]; posting != end; ++posting)
            out[posting->choice] += weight * posting->value;
    });
}

void CosinePanel::add_frequent_products(std::span<const FrequentEntries> block, float* out,
                                        std::size_t stride, Isa isa, const Worker& worker) const {
    const std::size_t n = n_choices_;
    const auto add_product = base_kernels(isa).add_panel_product;
    for (std::size_t strip = 0; strip * strip_width_ < n; ++strip) {
        const std::size_t width = std::min(strip_width_, n - strip * strip_width_);
        for (std::size_t q = 0; q < block.size(); ++q) {
            const FrequentEntries& query = block[q];
            float* const target = out + q * stride + strip * strip_width_;
            float padded_sums[max_strip_width];
            if (width < strip_width_)
                std::fill(std::copy_n(target, width, padded_sums), padded_sums + strip_width_, 0);
            float* const sums = width < strip_width_ ? padded_sums : target;
            add_product(query.slots.data(), query.weights.data(), query.slots.size(),
                        &panel_[strip * strip_size_], strip_width_, sums);
            for (std::size_t j = 0; j < width; ++j)
                target[j] = std::min(std::max(sums[j], -1.f), 1.f);
        }
        if (strip % 256 == 255) worker.checkpoint();
    }
}

void CosinePanel::compute_cosines(const CsrView& rows, float* out, std::size_t stride,
                                  const Context& context) const {
    check_query_columns(rows, starts_.size() - 1);
    const UnitRows queries(rows, context);
    const std::size_t step = block_size * std::max<std::size_t>(1, 512 / (n_choices_ + 1));
    PerWorker<std::vector<FrequentEntries>> frequent_entries(context);
    const auto fill_range = [&](std::size_t begin, std::size_t end, const Worker& worker) {
        for (std::size_t first = begin; first < end; first += block_size) {
            const auto block = std::span(frequent_entries.get(worker, block_size))
                                   .first(std::min(block_size, end - first));
            for (std::size_t q = 0; q < block.size(); ++q)
                add_rare_products(queries, first + q, block[q], out + (first + q) * stride);
            add_frequent_products(block, out + first * stride, stride, context.isa, worker);
        }
    };
    parallel_ranges(context, queries.n_rows(), step, fill_range, Progress::shown);
}

}  // namespace fuzzytext
