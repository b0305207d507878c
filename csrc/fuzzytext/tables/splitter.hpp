#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/tables/kernels.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext::tables {

/// The CSV syntax. If `quoted`, a quote at the start of a cell opens a quoted cell; any other quote
/// is literal text. If `padded`, spaces at the start of a cell are skipped first.
struct Dialect {
    char delimiter = ',';
    bool quoted = true, padded = false;
};

/// Consecutive rows of CSV. Line numbers start at 1, and 0 means no line.
struct Rows {
    Buffer<char> bytes;                          ///< the storage that `columns` points into
    std::vector<std::vector<TextView>> columns;  ///< short rows are padded with empty cells
    std::vector<std::int64_t> line_numbers;      ///< the first line of each row

    /// The number of rows that were dropped because they contain only whitespace.
    std::size_t blank_row_count = 0;
    /// The line number and cell count of each row that was dropped because it has a non-blank cell
    /// beyond the header's last column.
    std::vector<std::pair<std::int64_t, std::size_t>> overlong_rows;

    /// Two stray quotes are valid CSV, but merge the rows between them. A multi-line row is suspect
    /// if each of its lines has as many cells as the header. These are the first and last line
    /// numbers of the first such row in the file.
    std::pair<std::int64_t, std::int64_t> merged_lines{};

    /// The line of an unclosed or misplaced quote, after which row boundaries are unknown.
    std::int64_t bad_quote_line = 0;
};

/// Splits a stream of CSV into cells and validates its quotes. The first row is the header.
class Splitter {
  public:
    Splitter(Dialect dialect, std::int64_t first_line, Isa isa)
        : dialect_(dialect), isa_(isa), line_number_(first_line) {}

    /// Returns the rows that end in `block`. An empty `block` marks the end of the input and
    /// returns all remaining rows. `block` must be valid UTF-8 and end with a line ending.
    [[nodiscard]] Rows split(std::string_view block);

    /// The column names; empty until the header row is complete.
    [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }

  private:
    struct Cell {
        std::size_t begin, end;
        bool has_escaped_quotes;  ///< whether it contains "", which encodes one quote
    };
    enum class RowStatus { complete, unclosed_quote, misplaced_quote };

    RowStatus parse_row(std::string_view text, std::size_t& offset);
    void unescape_quotes(char* bytes, Cell& cell) const noexcept;
    void add_row(Rows& rows, std::size_t begin, std::size_t end);
    [[nodiscard]] bool is_merged_row(std::string_view row) const noexcept;
    [[nodiscard]] std::size_t find_next(std::uint64_t CharacterMasks::* mask,
                                        std::size_t offset) const noexcept;
    [[nodiscard]] std::int64_t get_line_number(std::size_t offset) const noexcept;

    Dialect dialect_;
    Isa isa_;
    std::int64_t line_number_;        // the line on which `pending_` starts
    std::string pending_;             // the bytes of an incomplete row
    std::size_t min_retry_size_ = 0;  // `pending_` is parsed again once it has this size
    bool has_reported_merge_ = false;
    std::vector<std::string> names_;
    Buffer<CharacterMasks> masks_;
    std::vector<Cell> cells_;
};

}  // namespace fuzzytext::tables
