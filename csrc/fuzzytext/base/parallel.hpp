#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/base/function_ref.hpp"
#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// The execution settings of one call. The core has no global settings.
struct Context {
    static constexpr std::chrono::milliseconds poll_interval{50};

    unsigned thread_count = 1;
    Isa isa = Isa::baseline;
    /// Called about every `poll_interval`, on the calling thread only, with the completed and total
    /// chunk counts. `total` is 0 for `Progress::hidden`. Throwing cancels the call.
    std::function<void(std::size_t completed, std::size_t total)> poll;
    mutable std::chrono::steady_clock::time_point next_poll =
        std::chrono::steady_clock::now() + poll_interval;

    void poll_if_due(std::size_t completed, std::size_t total) const;
};

/// Whether a loop reports progress. Only the main loop of a call should.
enum class Progress { hidden, shown };

/// One thread's view of a running loop.
class Worker {
  public:
    struct Loop;

    Worker(Loop& loop, unsigned index) noexcept : loop_(loop), index_(index) {}

    /// Below `Context::thread_count`; the calling thread is 0.
    [[nodiscard]] unsigned index() const noexcept { return index_; }

    /// Throws if the loop was cancelled. A long-running chunk must call this periodically.
    void checkpoint() const;

    /// Returns a context for loops nested in a chunk, which are cancelled with this loop.
    [[nodiscard]] Context make_nested_context(unsigned thread_count) const;

  private:
    Loop& loop_;
    unsigned index_;
};

/// Polls the context periodically during serial work, and reports progress if `total` is nonzero.
class Checkpoints {
  public:
    explicit Checkpoints(const Context& context, std::size_t total = 0) noexcept
        : context_(context), total_(total) {}

    /// Records about `operation_count` elementary operations. Throws if the call was cancelled.
    void advance(std::size_t operation_count, std::size_t completed = 0) const {
        if ((operation_count_ += operation_count + 16) < 1 << 18) return;
        operation_count_ = 0;
        context_.poll_if_due(completed, total_);
    }

  private:
    const Context& context_;
    std::size_t total_;
    mutable std::size_t operation_count_ = 0;
};

/// Runs `body` once for each chunk in [0, n_chunks), on threads that live for this call only, which
/// keeps the process safe to fork. An exception from any thread stops the rest and is rethrown
/// here.
///
/// Which worker gets a chunk varies. Results stay the same for any thread count as long as chunk
/// bounds depend on the data alone, and floating-point partial results are combined in chunk order.
void parallel_for(const Context& context, std::size_t n_chunks,
                  FunctionRef<void(std::size_t chunk, const Worker&)> body,
                  Progress progress = Progress::hidden);

/// `parallel_for` over [0, n) cut into ranges of `step`: calls `body(begin, end, worker)`.
template <class Body>
void parallel_ranges(const Context& context, std::size_t n, std::size_t step, const Body& body,
                     Progress progress = Progress::hidden) {
    parallel_for(
        context, ceil_div(n, step),
        [&](std::size_t chunk, const Worker& worker) {
            body(chunk * step, std::min(n, (chunk + 1) * step), worker);
        },
        progress);
}

/// Returns the bounds of ranges of [0, n) whose `cost(i)` sum to about `cost_per_chunk` each.
template <class Cost>
[[nodiscard]] std::vector<std::size_t> split_by_cost(std::size_t n, std::size_t cost_per_chunk,
                                                     const Cost& cost) {
    std::vector<std::size_t> bounds{0};
    std::size_t chunk_cost = 0;
    for (std::size_t i = 0; i < n; ++i) {
        chunk_cost += cost(i);
        if (chunk_cost >= cost_per_chunk || i + 1 == n) {
            bounds.push_back(i + 1);
            chunk_cost = 0;
        }
    }
    return bounds;
}

/// One `T` per worker, constructed on that worker's first `get`.
template <class T>
class PerWorker {
  public:
    explicit PerWorker(const Context& context) : items_(context.thread_count) {}

    template <class... Arguments>
    T& get(const Worker& worker, Arguments&&... arguments) {
        auto& item = items_[worker.index()];
        if (!item) item = std::make_unique<Padded>(std::forward<Arguments>(arguments)...);
        return item->value;
    }

  private:
    struct Padded {
        template <class... Arguments>
        explicit Padded(Arguments&&... arguments) : value(std::forward<Arguments>(arguments)...) {}
        T value;
        char false_sharing_padding[64];
    };
    std::vector<std::unique_ptr<Padded>> items_;
};

}  // namespace fuzzytext
