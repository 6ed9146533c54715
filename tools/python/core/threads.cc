#include "threads.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace lutra {
namespace {

using Task = void (*)(void*, size_t);

// Returns false if the condition is still false after that long.
template <typename Condition>
bool spin_until(Condition is_met, std::chrono::microseconds limit, bool yields = true) {
  const auto end = std::chrono::steady_clock::now() + limit;
  do {
    for (int i = 0; i < 2000; i++) {
      if (is_met()) return true;
    }
    if (yields) std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < end);
  return false;
}

// Workers that help one caller at a time. The caller waits only for tasks that they have begun, so
// a worker that has no core, say because PyTorch's threads are spinning, delays nothing.
class Pool {
 public:
  void run(size_t threads, Task task, void* argument, size_t tasks) noexcept {
    const std::unique_lock<std::mutex> turn(turn_, std::try_to_lock);
    if (!turn || tasks > UINT32_MAX) {
      for (size_t i = 0; i < tasks; i++) task(argument, i);
      return;
    }
    helpers_ = std::min(threads, tasks) - 1;
    start_workers();
    task_ = task;
    argument_ = argument;
    unfinished_ = tasks;
    unclaimed_ = Range{0, static_cast<uint32_t>(tasks)};
    if (sleepers_ != 0) {
      const std::lock_guard<std::mutex> lock(sleep_);
      wake_.notify_all();
    }
    run_tasks(true);
    // On a busy machine a yield costs a time slice, so the caller first gives the tasks time to
    // end.
    for (bool yields = false; !spin_until([this] { return unfinished_ == 0; }, spin_time, yields);)
      yields = true;
  }

 private:
  struct alignas(8) Range {
    uint32_t begin, end;
  };

  // Long enough for Python to come to its next call.
  static constexpr std::chrono::microseconds spin_time{100};

  void start_workers() noexcept {
    try {
      for (; workers_ < helpers_; workers_++) std::thread(&Pool::serve, this, workers_).detach();
    } catch (const std::exception&) {
      // The system has no more threads to give, and those that there are do all the tasks.
      helpers_ = workers_;
    }
  }

  // The caller takes tasks from the front and the workers from the back, so that from one job to
  // the next the data tends to stay in one core's cache.
  void run_tasks(bool is_caller) {
    for (Range left = unclaimed_; left.begin != left.end; left = unclaimed_) {
      const Range rest = {left.begin + is_caller, left.end - !is_caller};
      if (!unclaimed_.compare_exchange_weak(left, rest)) continue;
      // The job cannot end before this task does, so its fields are still there.
      task_(argument_, is_caller ? left.begin : rest.end);
      unfinished_--;
    }
  }

  [[noreturn]] void serve(size_t number) {
    const auto has_work = [&] {
      const Range left = unclaimed_;
      return left.begin != left.end && number < helpers_;
    };
    for (;;) {
      if (!spin_until(has_work, spin_time)) {
        std::unique_lock<std::mutex> lock(sleep_);
        sleepers_++;
        wake_.wait(lock, has_work);
        sleepers_--;
      }
      run_tasks(false);
    }
  }

  std::mutex turn_, sleep_;
  std::condition_variable wake_;
  size_t workers_ = 0;
  Task task_ = nullptr;
  void* argument_ = nullptr;
  std::atomic<Range> unclaimed_{Range{0, 0}};
  std::atomic<size_t> unfinished_{0}, helpers_{0}, sleepers_{0};
};

// Never deleted, since its workers never end.
Pool* pool = new Pool;
size_t threads_to_use = 1;

void parallel_for(void* threads, Task task, void* argument, size_t tasks) {
  pool->run(reinterpret_cast<size_t>(threads), task, argument, tasks);
}

}  // namespace

size_t thread_count() { return threads_to_use; }

void set_thread_count(size_t count) { threads_to_use = count; }

lutra_host_threads current_threads() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the context is the count, and is never followed.
  return {reinterpret_cast<void*>(threads_to_use), threads_to_use, parallel_for};
}

// The old pool's locks may be held by threads that are gone.
void forget_threads() { pool = new Pool; }

}  // namespace lutra
