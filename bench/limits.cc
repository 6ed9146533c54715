#include "bench/limits.h"

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#define FOR_EACH_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_WIDTH
#endif

namespace lutra::bench {
namespace {

using Line = int32_t __attribute__((vector_size(64), aligned(1), may_alias));
enum class Style { kPlain, kPrefetching, kStreaming, kStreamingLines };

__attribute__((always_inline)) inline void Stream(Line* to, const Line& line) {
#ifdef __x86_64__
  for (size_t i = 0; i < 4; i++) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i,
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(&line) + i));
  }
#else
  *to = line;
#endif
}

#ifdef __x86_64__
__attribute__((target("avx512f"))) inline void StreamWhole(Line* to, const Line& line) {
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), _mm512_loadu_si512(&line));
}
#endif

// 64 elements are as many lines of each tensor as an element has bytes.
__attribute__((always_inline)) inline void CopyWith(Style style, size_t elements, Traffic traffic,
                                                    Tensors tensors) {
  const auto *a = static_cast<const Line*>(tensors.a), *b = static_cast<const Line*>(tensors.b);
  auto* y = static_cast<Line*>(tensors.y);
  for (size_t done = 0; done < elements; done += 64) {
    Line line = {};
    for (size_t i = 0; i < traffic.a; i++) {
      if (style != Style::kPlain) __builtin_prefetch(a + 32);
      if (style != Style::kPlain && traffic.b != 0) __builtin_prefetch(b + 32);
      line ^= *a++;
      if (traffic.b != 0) line ^= *b++;
    }
    for (size_t i = 0; i < traffic.y; i++, y++) {
      if (style == Style::kPrefetching) __builtin_prefetch(y + 32);
      if (style == Style::kStreaming) Stream(y, line);
#ifdef __x86_64__
      if (style == Style::kStreamingLines) StreamWhole(y, line);
#endif
      if (style < Style::kStreaming) *y = line;
    }
  }
}

FOR_EACH_WIDTH void Copy(Style style, size_t elements, Traffic traffic, Tensors tensors) {
  if (style == Style::kPlain) CopyWith(Style::kPlain, elements, traffic, tensors);
  if (style == Style::kPrefetching) CopyWith(Style::kPrefetching, elements, traffic, tensors);
  if (style == Style::kStreaming) CopyWith(Style::kStreaming, elements, traffic, tensors);
}

#ifdef __x86_64__
__attribute__((target("avx512f"))) void CopyLines(size_t elements, Traffic traffic,
                                                  Tensors tensors) {
  CopyWith(Style::kStreamingLines, elements, traffic, tensors);
}
#endif

}  // namespace

std::vector<Contender> CopyLoops(size_t elements, Traffic traffic, Tensors tensors) {
  std::vector<Contender> loops;
  for (const Style style : {Style::kPlain, Style::kPrefetching, Style::kStreaming}) {
    if (style == Style::kPlain || elements >= 1 << 20)
      loops.push_back({[=] { Copy(style, elements, traffic, tensors); }});
  }
#ifdef __x86_64__
  if (elements >= 1 << 20 && __builtin_cpu_supports("avx512f"))
    loops.push_back({[=] { CopyLines(elements, traffic, tensors); }});
#endif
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
