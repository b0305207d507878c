#include "fuzzytext/linkage/record_values.hpp"

#include <numeric>

#include "fuzzytext/base/equal_items.hpp"

namespace fuzzytext {

Strings interleave_fields(std::span<const StringsView> fields,
                          std::span<const std::string> placeholders, const Context& context) {
    const std::size_t row_count = fields.empty() ? 0 : fields[0].size();
    Strings values;
    values.offsets.resize(row_count * fields.size() + 1);
    const auto for_each_value = [&](const auto& visit) {
        parallel_ranges(context, row_count, 4096,
                        [&](std::size_t begin, std::size_t end, const Worker&) {
                            for (std::size_t row = begin; row < end; ++row) {
                                for (std::size_t field = 0; field < fields.size(); ++field)
                                    visit(row * fields.size() + field, fields[field][row]);
                            }
                        });
    };
    for_each_value([&](std::size_t i, std::string_view value) {
        const bool is_placeholder = std::ranges::find(placeholders, value) != placeholders.end();
        values.offsets[i + 1] = is_placeholder ? 0 : static_cast<std::int64_t>(value.size());
    });
    std::partial_sum(values.offsets.begin(), values.offsets.end(), values.offsets.begin());
    values.bytes.resize(values.offsets.back());
    for_each_value([&](std::size_t i, std::string_view value) {
        std::copy_n(value.data(), values.offsets[i + 1] - values.offsets[i],
                    values.bytes.data() + values.offsets[i]);
    });
    return values;
}

Strings take_records(StringsView values, std::size_t field_count,
                     std::span<const std::int64_t> rows) {
    Strings records;
    records.offsets.resize(rows.size() * field_count + 1);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto source = values.offsets.subspan(rows[i] * field_count, field_count + 1);
        std::int64_t* const target = &records.offsets[i * field_count];
        for (std::size_t field = 1; field <= field_count; ++field)
            target[field] = target[0] + source[field] - source[0];
    }
    records.bytes.resize(records.offsets.back());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::int64_t begin = records.offsets[i * field_count];
        std::copy_n(values[rows[i] * field_count].data(),
                    records.offsets[(i + 1) * field_count] - begin, records.bytes.data() + begin);
    }
    return records;
}

Buffer<std::int64_t> find_first_equal_records(StringsView values, std::size_t field_count,
                                              const Context& context) {
    const auto hash_record = [&](std::size_t row) {
        std::size_t hash = 0;
        for (std::size_t field = 0; field < field_count; ++field)
            hash = hash * 31 + std::hash<std::string_view>()(values[row * field_count + field]);
        return hash;
    };
    const auto are_equal = [&](std::size_t a, std::size_t b) {
        for (std::size_t field = 0; field < field_count; ++field) {
            if (values[a * field_count + field] != values[b * field_count + field]) return false;
        }
        return true;
    };
    return find_first_equal_items(values.size() / field_count, hash_record, are_equal, context);
}

}  // namespace fuzzytext
