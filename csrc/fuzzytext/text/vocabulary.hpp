#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/text/term.hpp"

namespace fuzzytext {

using TermId = std::uint32_t;

/// Borrowed, concatenated strings: string i is bytes[offsets[i], offsets[i + 1]).
struct StringsView {
    std::span<const char> bytes;
    std::span<const std::int64_t> offsets;

    [[nodiscard]] std::size_t size() const noexcept { return offsets.size() - 1; }
    [[nodiscard]] std::string_view operator[](std::size_t i) const noexcept {
        return {bytes.data() + offsets[i], bytes.data() + offsets[i + 1]};
    }
};

struct Strings {
    Buffer<char> bytes;
    Buffer<std::int64_t> offsets{0};

    void push_back(std::string_view text) {
        bytes.insert(bytes.end(), text.begin(), text.end());
        offsets.push_back(static_cast<std::int64_t>(bytes.size()));
    }
    [[nodiscard]] StringsView view() const noexcept { return {bytes, offsets}; }
};

/// Assigns term ids in insertion order. Terms are compared in full, so a hash collision never
/// merges two. Lookups are batched so that their cache misses overlap.
class Vocabulary {
  public:
    static constexpr TermId absent = ~TermId{0};

    Vocabulary();

    Buffer<TermId> insert(StringsView terms);
    void insert(std::span<const Term> terms, TermId* ids);
    [[nodiscard]] Buffer<TermId> find(StringsView terms) const;
    void find(std::span<const Term> terms, TermId* ids) const noexcept;
    /// `text` must be followed by `Term::padding` readable bytes.
    [[nodiscard]] bool contains(std::string_view text) const noexcept;

    [[nodiscard]] std::size_t size() const noexcept { return keys_.size(); }
    /// The result is padded, so it can be used to construct a `Term`.
    [[nodiscard]] std::string_view operator[](TermId id) const noexcept {
        const TermKey& key = keys_[id];
        return {
            key.is_inline() ? reinterpret_cast<const char*>(&key) : long_terms_.data() + key.head,
            key.size()};
    }

  private:
    struct Slot {
        std::uint32_t
            tag;  ///< the high 32 bits of the hash, whose leading bits are the probe start
        TermId id;
    };

    [[nodiscard]] const Slot& find_slot(const Term& term) const noexcept {
        const auto tag = static_cast<std::uint32_t>(term.hash >> 32);
        for (std::size_t index = tag >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
            const Slot& slot = slots_[index];
            if (slot.id == absent) return slot;
            if (slot.tag != tag || keys_[slot.id].tail != term.key.tail) continue;
            if (term.key.is_inline() ? keys_[slot.id].head == term.key.head
                                     : (*this)[slot.id] == term.text()) {
                return slot;
            }
        }
    }
    void prefetch_batch(std::span<const Term> terms) const noexcept;
    void reserve(std::size_t n_terms);

    Buffer<Slot> slots_;
    unsigned shift_;
    Buffer<TermKey> keys_;
    Buffer<char> long_terms_;
};

}  // namespace fuzzytext
