#include "test/support/guarded_buffer.h"

#ifdef _WIN32
#include <windows.h>
#elif !defined(__wasm__)
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace lutra::test {

#ifdef _WIN32

GuardedBuffer::GuardedBuffer(size_t capacity)
    : page_size_(4096), capacity_((capacity / page_size_ + 1) * page_size_) {
  void* pages = VirtualAlloc(nullptr, capacity_ + 2 * page_size_, MEM_RESERVE, PAGE_NOACCESS);
  start_ = static_cast<uint8_t*>(pages) + page_size_;
  if (!pages || !VirtualAlloc(start_, capacity_, MEM_COMMIT, PAGE_READWRITE)) std::abort();
}

GuardedBuffer::~GuardedBuffer() { VirtualFree(start_ - page_size_, 0, MEM_RELEASE); }

#elif defined(__wasm__)

// WebAssembly cannot protect a page. A pattern in its place shows a stray write, but not a read.
constexpr uint8_t kPattern = 0xC5;

GuardedBuffer::GuardedBuffer(size_t capacity)
    : page_size_(256), capacity_((capacity / page_size_ + 1) * page_size_) {
  void* pages = std::aligned_alloc(page_size_, capacity_ + 2 * page_size_);
  if (pages == nullptr) std::abort();
  start_ = static_cast<uint8_t*>(pages) + page_size_;
  std::memset(pages, kPattern, page_size_);
  std::memset(start_, 0, capacity_);
  std::memset(start_ + capacity_, kPattern, page_size_);
}

GuardedBuffer::~GuardedBuffer() {
  for (size_t i = 0; i < page_size_; i++) {
    if ((start_ - page_size_)[i] == kPattern && start_[capacity_ + i] == kPattern) continue;
    (void)std::fputs("a write went outside a guarded buffer\n", stderr);
    std::abort();
  }
  std::free(start_ - page_size_);
}

#else

GuardedBuffer::GuardedBuffer(size_t capacity)
    : page_size_(static_cast<size_t>(sysconf(_SC_PAGESIZE))),
      capacity_((capacity / page_size_ + 1) * page_size_) {
  void* pages =
      mmap(nullptr, capacity_ + 2 * page_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  start_ = static_cast<uint8_t*>(pages) + page_size_;
  if (pages == MAP_FAILED || mprotect(start_, capacity_, PROT_READ | PROT_WRITE) != 0) {
    std::perror("cannot map a guarded buffer");
    std::abort();
  }
}

GuardedBuffer::~GuardedBuffer() { munmap(start_ - page_size_, capacity_ + 2 * page_size_); }

#endif

}  // namespace lutra::test
