#include "bench/limits.h"

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace lutra::bench {
namespace {

constexpr size_t kLineBytes = 64;
// One form for each register width, since gcc keeps a wider vector in memory.
using Bytes16 = int32_t __attribute__((vector_size(16), aligned(1), may_alias));
using Bytes32 = int32_t __attribute__((vector_size(32), aligned(1), may_alias));
using Bytes64 = int32_t __attribute__((vector_size(64), aligned(1), may_alias));
enum class Style { kPlain, kPrefetching, kStreaming };

struct Narrow {
  using Vector = Bytes16;
  static void Stream(Vector* to, const Vector& vector) {
#ifdef __x86_64__
    _mm_stream_si128(reinterpret_cast<__m128i*>(to), reinterpret_cast<__m128i>(vector));
#else
    *to = vector;
#endif
  }
};

// In each tensor, 64 elements of n bytes fill n cache lines.
template <typename Width, Style kStyle>
inline void CopyWith(size_t elements, Traffic traffic, Tensors tensors) {
  using Vector = typename Width::Vector;
  constexpr size_t kParts = kLineBytes / sizeof(Vector), kAhead = 32 * kParts;
  const auto* a = static_cast<const Vector*>(tensors.a);
  const auto* b = static_cast<const Vector*>(tensors.b);
  auto* y = static_cast<Vector*>(tensors.y);
  for (size_t done = 0; done < elements; done += kLineBytes) {
    Vector mixed = {};
    for (size_t i = 0; i < traffic.a; i++) {
      if (kStyle != Style::kPlain) __builtin_prefetch(a + kAhead);
      if (kStyle != Style::kPlain && traffic.b != 0) __builtin_prefetch(b + kAhead);
      Vector line = {};
#pragma GCC unroll 4
      for (size_t part = 0; part < kParts; part++) line ^= traffic.b != 0 ? *a++ ^ *b++ : *a++;
      mixed ^= line;
    }
    for (size_t i = 0; i < traffic.y; i++) {
      if (kStyle == Style::kPrefetching) __builtin_prefetch(y + kAhead);
#pragma GCC unroll 4
      for (size_t part = 0; part < kParts; part++, y++) {
        if (kStyle == Style::kStreaming) Width::Stream(y, mixed);
        if (kStyle != Style::kStreaming) *y = mixed;
      }
    }
  }
}

#ifdef __x86_64__
struct Avx2 {
  using Vector = Bytes32;
  __attribute__((target("avx2"))) static void Stream(Vector* to, const Vector& vector) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to), reinterpret_cast<__m256i>(vector));
  }
};

struct Avx512 {
  using Vector = Bytes64;
  __attribute__((target("avx512f"))) static void Stream(Vector* to, const Vector& vector) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), reinterpret_cast<__m512i>(vector));
  }
};

template <Style kStyle>
__attribute__((target("avx2"), flatten)) void CopyAvx2(size_t elements, Traffic traffic,
                                                       Tensors tensors) {
  CopyWith<Avx2, kStyle>(elements, traffic, tensors);
}

template <Style kStyle>
__attribute__((target("avx512f"), flatten)) void CopyAvx512(size_t elements, Traffic traffic,
                                                            Tensors tensors) {
  CopyWith<Avx512, kStyle>(elements, traffic, tensors);
}
#endif

// This uses the widest vectors that the CPU has.
template <Style kStyle>
Contender CopyLoop(size_t elements, Traffic traffic, Tensors tensors) {
  auto* copy = CopyWith<Narrow, kStyle>;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) copy = CopyAvx2<kStyle>;
  if (__builtin_cpu_supports("avx512f")) copy = CopyAvx512<kStyle>;
#endif
  return {[=] { copy(elements, traffic, tensors); }};
}

}  // namespace

std::vector<Contender> CopyLoops(size_t elements, Traffic traffic, Tensors tensors) {
  std::vector<Contender> loops = {CopyLoop<Style::kPlain>(elements, traffic, tensors)};
  if (elements >= 1 << 20) {
    loops.push_back(CopyLoop<Style::kPrefetching>(elements, traffic, tensors));
    // Streaming stores need their vectors aligned.
    if (reinterpret_cast<uintptr_t>(tensors.y) % kLineBytes == 0)
      loops.push_back(CopyLoop<Style::kStreaming>(elements, traffic, tensors));
  }
  if (traffic.a == traffic.y && traffic.b == 0)
    loops.push_back({[=] { std::memcpy(tensors.y, tensors.a, elements * traffic.a); }});
  return loops;
}

size_t PeakLanes() {
  const std::string isa = lutra_isa();
  return isa.rfind("avx512", 0) == 0 ? 16 : isa == "avx2" ? 8 : isa == "neon" ? 4 : 0;
}

// Twelve chains hide the latency. The registers' values do not matter, as long as they are zeros.
#define TWELVE(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)
#if defined(__x86_64__)
#define CLEAR(n) "vpxor %%xmm" #n ", %%xmm" #n ", %%xmm" #n ";"
#define WIDE(n) "vfmadd231ps %%zmm" #n ", %%zmm" #n ", %%zmm" #n ";"
#define NARROW(n) "vfmadd231ps %%ymm" #n ", %%ymm" #n ", %%ymm" #n ";"
#define USED(n) "xmm" #n,
#else
#define CLEAR(n) "movi v" #n ".4s, #0;"
#define WIDE(n) "fmla v" #n ".4s, v" #n ".4s, v" #n ".4s;"
#define NARROW WIDE
#define USED(n) "v" #n,
#endif

void RunAtPeak() {
  const size_t lanes = PeakLanes();
  if (lanes == 0) return;
  __asm__ volatile(TWELVE(CLEAR)::: TWELVE(USED) "cc");
  for (size_t done = 0; done < kPeakInstructions; done += 12) {
    if (lanes == 16) __asm__ volatile(TWELVE(WIDE)::: TWELVE(USED) "cc");
    if (lanes != 16) __asm__ volatile(TWELVE(NARROW)::: TWELVE(USED) "cc");
  }
#ifdef __x86_64__
  __asm__ volatile("vzeroupper");
#endif
}

}  // namespace lutra::bench
