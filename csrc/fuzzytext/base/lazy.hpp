#pragma once

#include <atomic>
#include <memory>

namespace fuzzytext {

/// A value built on first use. Racing threads each build a candidate and all use the first one
/// stored, so there is no lock that a fork could leave held.
template <class T>
class Lazy {
  public:
    Lazy() = default;
    Lazy(const Lazy&) = delete;
    ~Lazy() { delete value_; }

    template <class... Arguments>
    const T& get(const Arguments&... arguments) const {
        const T* existing = value_;
        if (existing != nullptr) return *existing;
        auto candidate = std::make_unique<const T>(arguments...);
        return value_.compare_exchange_strong(existing, candidate.get()) ? *candidate.release()
                                                                         : *existing;
    }

    [[nodiscard]] bool is_built() const noexcept { return value_ != nullptr; }

  private:
    mutable std::atomic<const T*> value_{nullptr};
};

}  // namespace fuzzytext
