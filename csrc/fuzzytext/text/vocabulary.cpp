#include "fuzzytext/text/vocabulary.hpp"

#include <stdexcept>

namespace fuzzytext {

namespace {

/// Hashes `terms` in padded batches, and returns the ids that `assign_ids` assigns to them.
template <class AssignIds>
Buffer<TermId> assign_string_ids(StringsView terms, const AssignIds& assign_ids) {
    constexpr std::size_t batch_size = 256;
    Buffer<char> padded;
    Term hashed[batch_size];
    Buffer<TermId> ids(terms.size());
    for (std::size_t batch_start = 0; batch_start < terms.size(); batch_start += batch_size) {
        const std::size_t term_count = std::min(batch_size, terms.size() - batch_start);
        const char* const begin = terms[batch_start].data();
        padded.assign(begin, terms.bytes.data() + terms.offsets[batch_start + term_count]);
        padded.resize(padded.size() + Term::padding, 0);
        for (std::size_t i = 0; i < term_count; ++i) {
            const std::string_view term = terms[batch_start + i];
            hashed[i] = Term({padded.data() + (term.data() - begin), term.size()});
        }
        assign_ids(std::span<const Term>(hashed, term_count), ids.data() + batch_start);
    }
    return ids;
}

}  // namespace

Vocabulary::Vocabulary() : slots_(16, Slot{0, absent}), shift_(28), long_terms_(Term::padding, 0) {}

Buffer<TermId> Vocabulary::insert(StringsView terms) {
    reserve(terms.size());
    return assign_string_ids(terms, [this](auto batch, TermId* ids) { insert(batch, ids); });
}

Buffer<TermId> Vocabulary::find(StringsView terms) const {
    return assign_string_ids(terms, [this](auto batch, TermId* ids) { find(batch, ids); });
}

void Vocabulary::reserve(std::size_t n_terms) {
    if (n_terms > 0x7FFFFFFF) {
        throw std::length_error("more than 2**31 distinct terms; set n_features to hash them");
    }
    if (2 * n_terms <= slots_.size()) return;
    // A small table gets a lower load factor, which costs little memory and reduces branch
    // mispredictions.
    const std::size_t size = std::bit_ceil(n_terms * (n_terms < (1 << 16) ? 8 : 2));
    keys_.reserve(size / 2);
    Buffer<Slot> new_slots(size, Slot{0, absent});
    shift_ = 32 - std::countr_zero(size);
    for (const Slot slot : slots_) {
        if (slot.id == absent) continue;
        std::size_t index = slot.tag >> shift_;
        while (new_slots[index].id != absent) index = (index + 1) & (size - 1);
        new_slots[index] = slot;
    }
    slots_.swap(new_slots);
}

void Vocabulary::prefetch_batch(std::span<const Term> terms) const noexcept {
    if (size() < 4096) return;
    for (const Term& term : terms) prefetch(&slots_[term.hash >> 32 >> shift_]);
    for (const Term& term : terms) {
        const TermId id = slots_[term.hash >> 32 >> shift_].id;
        prefetch(keys_.data() + (id + 1) - (id != absent));
    }
}

void Vocabulary::insert(std::span<const Term> terms, TermId* ids) {
    reserve(size() + terms.size());
    prefetch_batch(terms);
    for (const Term& term : terms) {
        Slot& slot = const_cast<Slot&>(find_slot(term));
        if (slot.id == absent) {
            TermKey key = term.key;
            if (!key.is_inline()) {
                key.head = long_terms_.size() - Term::padding;
                long_terms_.resize(long_terms_.size() + key.size());
                std::memcpy(long_terms_.data() + key.head, term.text().data(), key.size());
            }
            slot = {static_cast<std::uint32_t>(term.hash >> 32), static_cast<TermId>(size())};
            keys_.push_back(key);
        }
        *ids++ = slot.id;
    }
}

bool Vocabulary::contains(std::string_view text) const noexcept {
    return find_slot(Term(text)).id != absent;
}

void Vocabulary::find(std::span<const Term> terms, TermId* ids) const noexcept {
    prefetch_batch(terms);
    for (const Term& term : terms) *ids++ = find_slot(term).id;
}

}  // namespace fuzzytext
