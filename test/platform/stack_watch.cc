#include "test/platform/stack_watch.h"

#include <pthread.h>

#ifndef _WIN32
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace lutra::test {
namespace {

constexpr size_t kWatched = 128 << 10, kWhole = 1 << 20;
constexpr char kPaint = 0x5A;

struct Watch {
  const std::function<void()>* call;
  size_t shift;
  StackUse use;
} watch;

// Measured to the lowest byte that no longer has the fill pattern. A call here would overwrite
// more.
__attribute__((always_inline)) inline size_t PaintedDepth(const volatile char* top) {
  size_t depth = kWatched / 2;
  while (*(top - depth) == kPaint) depth--;
  return depth;
}

void RunThread(const pthread_attr_t* attributes, void* (*function)(void*)) {
  pthread_t thread;
  if (pthread_create(&thread, attributes, function, nullptr) != 0) std::abort();
  pthread_join(thread, nullptr);
}

#ifdef _WIN32

// A new thread's stack grows by its one guard page, so a call that steps over that crashes.
void* CallOnNewStack(void*) { return (*watch.call)(), nullptr; }

__attribute__((noinline)) void Paint() {
  volatile char below[kWatched];
  for (volatile char& byte : below) byte = kPaint;
}

void* CallOnPaint(void*) {
  const char* top = static_cast<char*>(__builtin_alloca(watch.shift + 16));
  Paint();
  (*watch.call)();
  watch.use.depth = PaintedDepth(top);
  return nullptr;
}

void RunWatched() {
  RunThread(nullptr, CallOnNewStack);
  RunThread(nullptr, CallOnPaint);
}

#else

// The pages are locked until they are touched, so that the order of the touches shows.
const size_t kPage = static_cast<size_t>(sysconf(_SC_PAGESIZE));
char* lowest_open;

void OpenPages(int, siginfo_t* fault, void*) {
  char* address = static_cast<char*>(fault->si_addr);
  if (address >= lowest_open || address < lowest_open - kWatched) std::abort();
  const size_t pages = (lowest_open - 1 - address) / kPage + 1;
  watch.use.has_skipped |= pages > 1;
  lowest_open -= pages * kPage;
  mprotect(lowest_open, pages * kPage, PROT_READ | PROT_WRITE);
}

void* CallWatched(void*) {
  static char signal_stack[1 << 17];
  stack_t alternate = {};
  alternate.ss_sp = signal_stack;
  alternate.ss_size = sizeof signal_stack;
  sigaltstack(&alternate, nullptr);

  char* top = static_cast<char*>(__builtin_alloca(watch.shift + 16));
  *static_cast<volatile char*>(top) = 0;
  // The calls just below need a little room.
  lowest_open = top - 512 - reinterpret_cast<uintptr_t>(top - 512) % kPage;
  char* const bottom = lowest_open - kWatched;
  // A call that fits cannot step over a larger page, such as Hexagon's under QEMU.
  if (kPage <= kWatched / 4) mprotect(bottom, kWatched, PROT_NONE);
  (*watch.call)();
  mprotect(bottom, kWatched, PROT_READ | PROT_WRITE);
  watch.use.depth = PaintedDepth(top);
  return nullptr;
}

void RunWatched() {
  static char* const stack = static_cast<char*>(
      mmap(nullptr, kWhole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(stack + kWhole - kWatched, kPaint, kWatched);
  struct sigaction action = {}, before = {};
  action.sa_sigaction = OpenPages;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (pthread_attr_setstack(&attributes, stack, kWhole) != 0) std::abort();
  RunThread(&attributes, CallWatched);
  pthread_attr_destroy(&attributes);
  sigaction(SIGSEGV, &before, nullptr);
}

#endif

}  // namespace

StackUse WatchStack(const std::function<void()>& call) {
  static size_t calls;
  watch = {&call, calls++ * 1584 % 4096, {0, false}};
  RunWatched();
  return watch.use;
}

}  // namespace lutra::test
