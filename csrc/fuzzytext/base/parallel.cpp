#include "fuzzytext/base/parallel.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace fuzzytext {
namespace {

/// Unwinds a worker after another one has failed.
struct Cancelled {
    const Worker::Loop* loop;
};

}  // namespace

struct Worker::Loop {
    const Context& context;
    std::size_t n_chunks;
    Progress progress;
    std::atomic<std::size_t> next_chunk{0}, completed{0};
    std::atomic<bool> failed{false};
    std::exception_ptr error{};

    template <class Step>
    void run_guarded(const Step& step) noexcept {
        try {
            step();
        } catch (const Cancelled& cancelled) {
            if (cancelled.loop != this && !failed.exchange(true)) error = std::current_exception();
        } catch (...) {
            if (!failed.exchange(true)) error = std::current_exception();
        }
    }
};

void Context::poll_if_due(std::size_t completed, std::size_t total) const {
    if (!poll || std::chrono::steady_clock::now() < next_poll) return;
    poll(completed, total);
    next_poll = std::chrono::steady_clock::now() + poll_interval;
}

void Worker::checkpoint() const {
    if (loop_.failed.load(std::memory_order_relaxed)) throw Cancelled{&loop_};
    if (index_ == 0)
        loop_.context.poll_if_due(loop_.completed,
                                  loop_.progress == Progress::shown ? loop_.n_chunks : 0);
}

Context Worker::make_nested_context(unsigned thread_count) const {
    return {thread_count, loop_.context.isa, [this](std::size_t, std::size_t) { checkpoint(); }};
}

void parallel_for(const Context& context, std::size_t n_chunks,
                  FunctionRef<void(std::size_t, const Worker&)> body, Progress progress) {
    Worker::Loop loop{context, n_chunks, progress};
    const auto run_worker = [&](unsigned index) {
        // The C++ runtime allocates a thread's exception state on first use and aborts if that
        // fails. Force the allocation now, before memory can run out.
        [[maybe_unused]] const volatile int exception_count = std::uncaught_exceptions();
        loop.run_guarded([&] {
            const Worker worker(loop, index);
            for (std::size_t chunk; (chunk = loop.next_chunk++) < n_chunks; ++loop.completed) {
                worker.checkpoint();
                body(chunk, worker);
            }
        });
    };

    std::mutex mutex;
    std::condition_variable finished;
    std::size_t finished_count = 0;
    std::vector<std::thread> threads;
    try {
        for (unsigned index = 1; index < std::min<std::size_t>(context.thread_count, n_chunks);
             ++index) {
            threads.emplace_back([&, index] {
                run_worker(index);
                const std::lock_guard lock(mutex);
                ++finished_count;
                finished.notify_one();
            });
        }
    } catch (const std::exception&) {
        // Thread creation failed; the threads that already started process all chunks.
    }
    run_worker(0);

    const auto wait_for_workers = [&] {
        std::unique_lock lock(mutex);
        return finished.wait_for(lock, Context::poll_interval,
                                 [&] { return finished_count == threads.size(); });
    };
    while (!threads.empty() && !wait_for_workers())
        loop.run_guarded([&] { Worker(loop, 0).checkpoint(); });
    for (std::thread& thread : threads) thread.join();
    if (loop.error) std::rethrow_exception(loop.error);
}

}  // namespace fuzzytext
