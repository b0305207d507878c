#include "fuzzytext/compat/term_columns.hpp"

#include <stdexcept>
#include <string>

#include "fuzzytext/compat/murmur.hpp"
#include "fuzzytext/text/scan_rows.hpp"

namespace fuzzytext {
namespace {

template <class Value, class AssignIds>
Csr<Value> count_by_id(const Analyzer& analyzer, std::size_t id_count, Texts texts,
                       const Context& context, const AssignIds& assign_ids) {
    RowBuilder rows;
    scan_rows(
        analyzer, texts, &rows, context,
        [&](unsigned, std::span<const Term> terms, TermId* ids) { assign_ids(terms, ids); },
        [](unsigned, std::size_t, std::span<const TermCount>) {});
    return rows.assemble_matrix<Value>({}, false, id_count, context);
}

/// Sets column c to column 2c minus column 2c + 1.
template <class Value>
void subtract_odd_columns(Csr<Value>& rows) {
    std::int32_t* const columns = rows.columns.data();
    Value* const values = rows.values.data();
    std::int64_t size = 0, position = 0;
    for (std::int64_t& end : std::span(rows.offsets).subspan(1)) {
        for (std::int32_t previous_column = -1; position < end; ++position) {
            const auto signed_column = static_cast<std::uint32_t>(columns[position]);
            const auto column = static_cast<std::int32_t>(signed_column >> 1);
            const Value value =
                values[position] * static_cast<Value>(1 - 2 * std::int32_t(signed_column & 1));
            if (column == previous_column) {
                values[size - 1] += value;
                continue;
            }
            columns[size] = previous_column = column;
            values[size++] = value;
        }
        end = size;
    }
    rows.columns.resize(size);
    rows.values.resize(size);
}

}  // namespace

TermColumnMap::TermColumnMap(StringsView terms, std::span<const std::int32_t> columns,
                             std::size_t n_columns)
    : columns_(terms.size() + 1, Vocabulary::absent), n_columns_(n_columns) {
    if (columns.size() != terms.size())
        throw std::invalid_argument("columns has " + std::to_string(columns.size()) +
                                    " entries; expected " + std::to_string(terms.size()) +
                                    ", one for each term");
    const Buffer<TermId> ids = vocabulary_.insert(terms);
    for (std::size_t i = 0; i < ids.size(); ++i) {
        if (static_cast<std::size_t>(columns[i]) >= n_columns)
            throw std::invalid_argument("column " + std::to_string(columns[i]) +
                                        " is outside the vocabulary; columns must be in [0, " +
                                        std::to_string(n_columns) + ")");
        columns_[ids[i] + 1] = columns[i];
    }
}

template <class Value>
Csr<Value> TermColumnMap::count_terms(const Analyzer& analyzer, Texts texts,
                                      const Context& context) const {
    const auto assign_ids = [&](std::span<const Term> terms, TermId* ids) {
        vocabulary_.find(terms, ids);
        for (TermId& id : std::span(ids, terms.size())) id = columns_[TermId(id + 1)];
    };
    return count_by_id<Value>(analyzer, n_columns_, texts, context, assign_ids);
}

template <class Value>
Csr<Value> count_hashed_terms(const Analyzer& analyzer, std::uint32_t n_columns,
                              bool alternate_sign, Texts texts, const Context& context) {
    if (n_columns == 0 || n_columns > 0x7FFFFFFF)
        throw std::invalid_argument("n_features must be in [1, 2**31 - 1]; got " +
                                    std::to_string(n_columns));
    const MurmurKernels& kernels = murmur_kernels(context.isa);
    const unsigned get_sign_bits = alternate_sign;
    const auto assign_ids = [&](std::span<const Term> terms, TermId* ids) {
        kernels.hash_keys(&terms[0].key, sizeof(Term), terms.size(), ids);
        for (std::size_t i = 0; i < terms.size(); ++i) {
            if (!terms[i].key.is_inline())
                ids[i] = kernels.hash_text(terms[i].text().data(), terms[i].key.size());
        }
        const auto map_to_columns = [&](const auto& reduce) {
            for (TermId& hash : std::span(ids, terms.size())) {
                const std::uint32_t is_negative = hash >> 31,
                                    magnitude = (hash ^ -is_negative) + is_negative;
                hash = reduce(magnitude) << get_sign_bits | (is_negative & get_sign_bits);
            }
        };
        if (std::has_single_bit(n_columns)) {
            map_to_columns(
                [mask = n_columns - 1](std::uint32_t magnitude) { return magnitude & mask; });
        } else {
            map_to_columns([n_columns](std::uint32_t magnitude) { return magnitude % n_columns; });
        }
    };
    const std::size_t max_id = (std::size_t{n_columns} << get_sign_bits) - 1;
    Csr<Value> rows = count_by_id<Value>(analyzer, max_id, texts, context, assign_ids);
    if (alternate_sign) subtract_odd_columns(rows);
    return rows;
}

void renumber_columns(std::span<std::int32_t> columns, std::span<const std::int32_t> new_columns,
                      const Context& context) {
    parallel_ranges(
        context, columns.size(), 1 << 17, [&](std::size_t begin, std::size_t end, const Worker&) {
            for (std::int32_t& column : columns.subspan(begin, end - begin)) {
                if (static_cast<std::size_t>(column) >= new_columns.size())
                    throw std::invalid_argument("column " + std::to_string(column) +
                                                " is outside [0, " +
                                                std::to_string(new_columns.size()) + ")");
                column = new_columns[column];
            }
        });
}

template Csr<float> TermColumnMap::count_terms(const Analyzer&, Texts, const Context&) const;
template Csr<double> TermColumnMap::count_terms(const Analyzer&, Texts, const Context&) const;
template Csr<std::int64_t> TermColumnMap::count_terms(const Analyzer&, Texts, const Context&) const;
template Csr<float> count_hashed_terms(const Analyzer&, std::uint32_t, bool, Texts, const Context&);
template Csr<double> count_hashed_terms(const Analyzer&, std::uint32_t, bool, Texts,
                                        const Context&);
template Csr<std::int64_t> count_hashed_terms(const Analyzer&, std::uint32_t, bool, Texts,
                                              const Context&);

}  // namespace fuzzytext
