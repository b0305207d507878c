#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext {

/// UTF-8, as Arrow stores text, or the fixed-width units of a Python string.
enum class Encoding : std::uint8_t { utf8 = 0, latin1 = 1, ucs2 = 2, ucs4 = 4 };

/// Borrowed text. NUL and lone surrogates are ordinary characters; malformed UTF-8 reads as U+FFFD.
struct TextView {
    const void* data = nullptr;
    std::size_t size = 0;  ///< in code units
    Encoding encoding = Encoding::utf8;

    /// Calls `visitor` with a pointer to the code units, which are `char` for UTF-8.
    template <class Visitor>
    auto visit(Visitor&& visitor) const {
        if (encoding == Encoding::latin1) return visitor(static_cast<const std::uint8_t*>(data));
        if (encoding == Encoding::ucs2) return visitor(static_cast<const std::uint16_t*>(data));
        if (encoding == Encoding::utf8) return visitor(static_cast<const char*>(data));
        return visitor(static_cast<const std::uint32_t*>(data));
    }

    [[nodiscard]] std::size_t unit_bytes() const noexcept {
        return std::max<std::size_t>(1, static_cast<std::size_t>(encoding));
    }

    [[nodiscard]] TextView slice(std::size_t begin, std::size_t end) const noexcept {
        return {static_cast<const char*>(data) + begin * unit_bytes(), end - begin, encoding};
    }

    /// Returns the character count, capped at `max_count`.
    [[nodiscard]] std::size_t count_characters(std::size_t max_count) const noexcept {
        if (encoding != Encoding::utf8) return std::min(size, max_count);
        const auto* const bytes = static_cast<const signed char*>(data);
        const auto character_count = std::count_if(bytes, bytes + std::min(size, 4 * max_count),
                                                   [](signed char byte) { return byte >= -64; });
        return std::min<std::size_t>(character_count, max_count);
    }

    /// Returns the first `character_count` characters, or the whole text if it is shorter.
    [[nodiscard]] TextView take_prefix(std::size_t character_count) const noexcept {
        if (encoding != Encoding::utf8 || size <= character_count)
            return slice(0, std::min(character_count, size));
        const char *const begin = static_cast<const char*>(data), *cursor = begin;
        for (; character_count > 0 && cursor < begin + size; --character_count)
            static_cast<void>(utf8::decode_next(cursor, begin + size));
        return slice(0, cursor - begin);
    }
};

/// Reads one character from the code units that `TextView::visit` provides. Requires `cursor <
/// end`.
template <class Unit>
[[nodiscard]] char32_t read_character(const Unit*& cursor,
                                      [[maybe_unused]] const Unit* end) noexcept {
    if constexpr (std::is_same_v<Unit, char>) {
        return utf8::decode_next(cursor, end);
    } else {
        return *cursor++;
    }
}

using Texts = std::span<const TextView>;

/// Returns the bounds of chunks of about `chunk_units` code units, the unit of parallel work.
[[nodiscard]] inline std::vector<std::size_t> split_texts(Texts texts,
                                                          std::size_t chunk_units = 1 << 15) {
    return split_by_cost(texts.size(), chunk_units,
                         [&](std::size_t i) { return texts[i].size + 16; });
}

/// Calls `body(row, worker)` for each text, in parallel.
template <class Body>
void parallel_texts(const Context& context, Texts texts, const Body& body) {
    const auto bounds = split_texts(texts);
    parallel_for(
        context, bounds.size() - 1,
        [&](std::size_t chunk, const Worker& worker) {
            for (std::size_t i = bounds[chunk]; i < bounds[chunk + 1]; ++i) {
                if (i + 2 < texts.size()) prefetch(texts[i + 2].data);
                body(i, worker);
            }
        },
        Progress::shown);
}

}  // namespace fuzzytext
