#include "fuzzytext/tables/splitter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace fuzzytext::tables {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Returns true for the code points that Python's `str.strip` removes.
bool is_space(char32_t code_point) noexcept {
    if (code_point < 0x85)
        return (code_point >= '\t' && code_point <= '\r') ||
               (code_point >= 0x1C && code_point <= ' ');
    return (code_point >= 0x2000 && code_point <= 0x200A) ||
           std::u32string_view(U"\x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000").find(code_point) !=
               npos;
}

bool is_blank(const char* cursor, const char* end) noexcept {
    while (cursor < end) {
        if (!is_space(utf8::decode_next(cursor, end))) return false;
    }
    return true;
}

}  // namespace

/// Returns the first offset at or after `offset` whose bit is set in `mask`, or `npos`.
std::size_t Splitter::find_next(std::uint64_t CharacterMasks::* mask,
                                std::size_t offset) const noexcept {
    std::size_t word = offset / 64;
    if (const std::uint64_t bits = masks_[word].*mask >> offset % 64)
        return offset + std::countr_zero(bits);
    while (++word < masks_.size()) {
        if (masks_[word].*mask) return 64 * word + std::countr_zero(masks_[word].*mask);
    }
    return npos;
}

std::int64_t Splitter::get_line_number(std::size_t offset) const noexcept {
    const CharacterMasks& masks = masks_[offset / 64];
    const std::uint64_t lower_bits = (std::uint64_t{1} << offset % 64) - 1;
    return line_number_ + masks.lines_before + std::popcount(masks.line_ends & lower_bits);
}

/// Parses the row at `offset` into `cells_`, and advances `offset` past it. If a cell is malformed,
/// `offset` stops at its opening quote. `text` ends with a line ending, so only the search for a
/// quote can fail.
Splitter::RowStatus Splitter::parse_row(std::string_view text, std::size_t& offset) {
    cells_.clear();
    for (;;) {
        while (dialect_.padded && text[offset] == ' ') ++offset;
        std::size_t cell_end;
        if (dialect_.quoted && text[offset] == '"') {
            const std::size_t first_quote = find_next(&CharacterMasks::quotes, offset + 1);
            std::size_t closing_quote = first_quote;
            while (closing_quote != npos && text[closing_quote + 1] == '"')
                closing_quote = find_next(&CharacterMasks::quotes, closing_quote + 2);
            if (closing_quote == npos) return RowStatus::unclosed_quote;
            cell_end = closing_quote + 1;
            if (find_next(&CharacterMasks::cell_ends, cell_end) != cell_end)
                return RowStatus::misplaced_quote;
            cells_.push_back({offset + 1, closing_quote, closing_quote != first_quote});
        } else {
            cell_end = find_next(&CharacterMasks::cell_ends, offset);
            cells_.push_back({offset, cell_end, false});
        }
        if (text[cell_end] != dialect_.delimiter) {
            offset = find_next(&CharacterMasks::line_ends, cell_end) + 1;
            return RowStatus::complete;
        }
        offset = cell_end + 1;
    }
}

/// Returns true if every non-empty line of `row` has as many cells as the header, ignoring quotes.
bool Splitter::is_merged_row(std::string_view row) const noexcept {
    std::size_t n_cells = 1, start = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i] == '\n' || row[i] == '\r') {
            if (i != start && n_cells != names_.size()) return false;
            n_cells = 1, start = i + 1;
        } else {
            // A delimiter followed by a space counts as punctuation.
            n_cells += row[i] == dialect_.delimiter && row[i + 1] != ' ';
        }
    }
    return true;
}

/// Replaces each "" in `cell` with one quote, in place, and updates `cell.end`.
void Splitter::unescape_quotes(char* bytes, Cell& cell) const noexcept {
    std::size_t out = find_next(&CharacterMasks::quotes, cell.begin);
    for (std::size_t from = out + 1, to; from < cell.end; from = to + 1) {
        to = find_next(&CharacterMasks::quotes, from + 1);
        std::memmove(bytes + out, bytes + from, to - from);
        out += to - from;
    }
    cell.end = out;
}

/// Appends `cells_`, parsed from the bytes [begin, end), to `rows`, or stores them as the header.
void Splitter::add_row(Rows& rows, std::size_t begin, std::size_t end) {
    char* const bytes = rows.bytes.data();
    const std::size_t column_count = names_.size();
    const std::int64_t line = get_line_number(begin), last_line = get_line_number(end) - 1;
    if (last_line > line && column_count > 1 && !has_reported_merge_ &&
        is_merged_row({bytes + begin, end - begin})) {
        has_reported_merge_ = true;
        rows.merged_lines = {line, last_line};
    }
    for (Cell& cell : cells_) {
        if (cell.has_escaped_quotes) unescape_quotes(bytes, cell);
    }

    const auto is_empty = [&](const Cell& cell) {
        return is_blank(bytes + cell.begin, bytes + cell.end);
    };
    if (column_count == 0) {
        for (const Cell& cell : cells_) names_.emplace_back(bytes + cell.begin, bytes + cell.end);
        rows.columns.resize(names_.size());
    } else if (std::ranges::all_of(cells_, is_empty)) {
        ++rows.blank_row_count;
    } else if (cells_.size() > column_count &&
               !std::all_of(cells_.begin() + column_count, cells_.end(), is_empty)) {
        rows.overlong_rows.emplace_back(line, cells_.size());
    } else {
        cells_.resize(column_count);
        for (std::size_t i = 0; i < column_count; ++i)
            rows.columns[i].push_back({bytes + cells_[i].begin, cells_[i].end - cells_[i].begin});
        rows.line_numbers.push_back(line);
    }
}

Rows Splitter::split(std::string_view block) {
    Rows rows;
    rows.columns.resize(names_.size());
    if (!block.empty() && pending_.size() + block.size() < min_retry_size_) {
        pending_ += block;
        return rows;
    }
    rows.bytes.resize(pending_.size() + block.size());
    std::ranges::copy(block, std::ranges::copy(pending_, rows.bytes.data()).out);
    const std::string_view text(rows.bytes.data(), rows.bytes.size());
    if (!text.empty() && !text.ends_with('\n') && !text.ends_with('\r'))
        throw std::invalid_argument("block must end with a line ending");
    masks_.resize(text.size() / 64 + 1);
    table_kernels(isa_).compute_masks(text.data(), text.size(), dialect_.delimiter, masks_.data());

    std::size_t parsed_size = 0;
    for (std::size_t offset = 0; offset < text.size(); parsed_size = offset) {
        if (const RowStatus status = parse_row(text, offset); status != RowStatus::complete) {
            if (status == RowStatus::misplaced_quote || block.empty())
                rows.bad_quote_line = get_line_number(offset);
            break;
        }
        add_row(rows, parsed_size, offset);
    }
    line_number_ = get_line_number(parsed_size);
    pending_ = text.substr(parsed_size);
    // Doubling keeps the total time linear for a row that spans many blocks.
    min_retry_size_ = 2 * pending_.size();
    return rows;
}

}  // namespace fuzzytext::tables
