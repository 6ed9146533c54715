// Many callers at once, the host's own threads, and the settings of a pool's threads. Run it under
// --config=tsan too.
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>

#include "test/subjects/subject.h"
#include "test/support/float_settings.h"
#include "test/support/runners.h"

// Windows has no minimum.
#ifndef PTHREAD_STACK_MIN
#define PTHREAD_STACK_MIN 0
#endif

namespace lutra::test {
namespace {

// Runs body(i) on `count` new threads.
void OnThreads(size_t count, const std::function<void(size_t)>& body, size_t stack_size = 1 << 20) {
  std::vector<std::function<void()>> jobs;
  for (size_t i = 0; i < count; i++) jobs.emplace_back([&, i] { body(i); });
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  std::vector<pthread_t> threads(count);
  const auto start = [](void* job) -> void* {
    return (*static_cast<std::function<void()>*>(job))(), nullptr;
  };
  for (size_t i = 0; i < count; i++) {
    if (pthread_create(&threads[i], &attributes, start, &jobs[i]) != 0) std::abort();
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

void WaitForAll(std::atomic<size_t>& arrived, size_t count) {
  for (arrived++; arrived < count;) sched_yield();
}

// Before main, so that these are the library's first calls.
const std::vector<float> kFirstResults = [] {
  std::vector<float> results(8, -2);
  std::atomic<size_t> arrived = 0;
  OnThreads(results.size(), [&](size_t i) {
    WaitForAll(arrived, results.size());
    if (i == 0) lutra_isa();
    lutra_run_unary_elementwise_nc(lutra_unary_square, kFp32, kFp32, nullptr, nullptr, nullptr, 0,
                                   1, 1, 1, 1, nullptr, &results[i], &results[i]);
  });
  return results;
}();

TEST(Threads, MayRaceTheFirstCall) { EXPECT_EQ(kFirstResults, std::vector<float>(8, 4)); }

Data Result(const PreparedCase& workload, Mode mode, pthreadpool_t pool) {
  Data output;
  EXPECT_TRUE(Succeeds(workload.Run(mode, pool, &output))) << workload.name;
  return output;
}

// Eagerly, on the calling thread, and in the default environment.
const Data& Baseline(size_t workload) {
  static const std::vector<Data> results = [] {
    std::vector<Data> all;
    for (const PreparedCase& each : Workloads()) all.push_back(Result(each, Mode::kEager, nullptr));
    return all;
  }();
  return results[workload];
}

std::vector<size_t> SomeWorkloads() { return Sampled(Range(0, Workloads().size() - 1), 4); }

void ExpectBaselines(pthreadpool_t pool, Mode mode,
                     const std::vector<size_t>& workloads = SomeWorkloads()) {
  for (const size_t i : workloads) {
    const Data& expected = Baseline(i);
    EXPECT_TRUE(Result(Workloads()[i], mode, pool) == expected) << Workloads()[i].name;
  }
}

TEST(Threads, RunTheirOwnOperatorsOnOnePool) {
  std::vector<std::vector<size_t>> turns;
  for (ptrdiff_t i = 0; i < 8; i++) {
    std::vector<size_t>& own = turns.emplace_back(SomeWorkloads());
    std::rotate(own.begin(), own.begin() + i, own.end());
  }
  OnThreads(turns.size(), [&](size_t i) { ExpectBaselines(Pool(), kModes[i % 2], turns[i]); });
}

struct Host {
  int rounding = FE_TONEAREST;
  bool flushes = false;
  size_t stack_size = 1 << 20;
  std::atomic<size_t> calls = 0;
  lutra_host_threads threads = {this, 3, ParallelFor};

  static void ParallelFor(void* context, void (*task)(void*, size_t), void* argument,
                          size_t tasks) {
    Host& host = *static_cast<Host*>(context);
    host.calls++;
    std::atomic<size_t> next = 0;
    OnThreads(
        host.threads.count,
        [&](size_t) {
          SetFloatSettings(host.rounding, host.flushes);
          const std::vector<float> before = ProbeFloatSettings();
          for (size_t i = 0; (i = next++) < tasks;) task(argument, i);
          EXPECT_EQ(ProbeFloatSettings(), before);
        },
        host.stack_size);
  }

  pthreadpool_t AsPool() const {
    pthreadpool_t pool = nullptr;
    EXPECT_TRUE(Succeeds(lutra_wrap_host_threads(&threads, &pool)));
    return pool;
  }
};

TEST(HostThreads, ServeEveryFamily) {
  for (size_t i = 0; i < Workloads().size(); i++) {
    for (const Mode mode : kModes) {
      Host host;
      // The header's 32 kB, and the C library's own data. A sanitizer needs far more.
      if (std::getenv("LUTRA_SANITIZED") == nullptr)
        host.stack_size = std::max<size_t>(PTHREAD_STACK_MIN, 40 << 10);
      EXPECT_TRUE(Result(Workloads()[i], mode, host.AsPool()) == Baseline(i))
          << Workloads()[i].name;
      EXPECT_GT(host.calls, 0u) << Workloads()[i].name;
    }
  }
}

TEST(HostThreads, AreChecked) {
  Host host;
  pthreadpool_t pool = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_wrap_host_threads(nullptr, &pool), "threads is NULL"));
  EXPECT_TRUE(IsInvalid(lutra_wrap_host_threads(&host.threads, nullptr), "threadpool_out is NULL"));
  host.threads.count = 0;
  EXPECT_TRUE(IsInvalid(lutra_wrap_host_threads(&host.threads, &pool), "count is 0"));
  host.threads.parallel_for = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_wrap_host_threads(&host.threads, &pool), "parallel_for is NULL"));
}

TEST(HostThreads, KeepTheirFloatSettings) {
  for (const int rounding : kRoundingModes) {
    Host host;
    host.rounding = rounding;
    host.flushes = rounding != FE_UPWARD;
    ExpectBaselines(host.AsPool(), Mode::kLifecycle);
  }
}

#if __has_include(<pthreadpool.h>)

using OwnedPool = std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)>;

// Once on each of the pool's threads, the caller's among them.
void OnEachThread(pthreadpool_t pool, const std::function<void()>& body) {
  // TSan cannot see the pool's own synchronization, so all goes through atomics.
  static std::atomic<const std::function<void()>*> job;
  static std::atomic<size_t> count, arrived, finished;
  arrived = finished = 0;
  count = pthreadpool_get_threads_count(pool);
  job = &body;
  const auto task = [](void*, size_t) {
    WaitForAll(arrived, count);
    (*job)();
    finished++;
  };
  pthreadpool_parallelize_1d(pool, task, nullptr, count, 0);
  EXPECT_EQ(finished.load(), count.load());
}

TEST(PoolThreads, KeepTheirFloatSettings) {
  Baseline(0);
  const OwnedPool pool(pthreadpool_create(2), pthreadpool_destroy);
  for (const int rounding : kRoundingModes) {
    OnEachThread(pool.get(), [&] { SetFloatSettings(rounding, rounding != FE_UPWARD); });
    const std::vector<float> before = ProbeFloatSettings();
    for (const Mode mode : kModes) ExpectBaselines(pool.get(), mode);
    OnEachThread(pool.get(), [&] { EXPECT_EQ(ProbeFloatSettings(), before); });
  }
  SetFloatSettings(FE_TONEAREST, false);
}

TEST(PoolThreads, MayOutnumberTheCoresAndTheWork) {
  const OwnedPool pool(pthreadpool_create(40), pthreadpool_destroy);
  for (const Mode mode : kModes) ExpectBaselines(pool.get(), mode);
  // Only a long job goes to such a pool.
  const std::vector<float> x(2000000, 3);
  std::vector<float> y(x.size());
  EXPECT_TRUE(Succeeds(Perform(BinaryCall{{lutra_binary_pow, kFp32}, {x.size()}, {1}}, Mode::kEager,
                               {x.data(), x.data(), y.data()}, pool.get())));
  EXPECT_NEAR(y[0], 27, 1e-5);
  EXPECT_TRUE(y == std::vector<float>(y.size(), y[0]));
}

#endif

}  // namespace
}  // namespace lutra::test
