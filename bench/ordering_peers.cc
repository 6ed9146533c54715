// The peers of bench/ordering.py that have no Python interface, as loops over rows.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>

extern "C" {

// `sort` is a VQSort, whose last parameter is an empty tag and so takes no register.
void vqsort_rows(void (*sort)(void*, size_t), size_t rows, size_t n, size_t size, const char* x,
                 char* y) {
  for (size_t row = 0; row < rows; row++)
    sort(std::memcpy(y + row * n * size, x + row * n * size, n * size), n);
}

void std_sort_rows(size_t rows, size_t n, const float* x, float* y) {
  for (size_t row = 0; row < rows; row++)
    std::sort(y + row * n, std::copy_n(x + row * n, n, y + row * n));
}

void std_argsort_rows(size_t rows, size_t n, const float* x, int64_t* indices) {
  for (size_t row = 0; row < rows; row++, x += n, indices += n) {
    std::iota(indices, indices + n, 0);
    std::stable_sort(indices, indices + n, [=](int64_t a, int64_t b) { return x[a] < x[b]; });
  }
}

void std_topk_rows(size_t rows, size_t n, size_t k, const float* x, float* y) {
  for (size_t row = 0; row < rows; row++, x += n, y += k)
    std::partial_sort_copy(x, x + n, y, y + k, std::greater());
}

void std_searchsorted(size_t n, const float* sequence, size_t count, const float* values,
                      int64_t* indices) {
  for (size_t i = 0; i < count; i++)
    indices[i] = std::lower_bound(sequence, sequence + n, values[i]) - sequence;
}

// Shows how fast a row can be read, by finding its greatest bit pattern with the widest vectors.
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
int32_t
max_scan(size_t n, const int32_t* x) {
  using Vector = int32_t __attribute__((vector_size(64), aligned(4)));
  Vector even = {}, odd = {};
  for (; n >= 32; n -= 32, x += 32) {
    const Vector first = *reinterpret_cast<const Vector*>(x),
                 second = *reinterpret_cast<const Vector*>(x + 16);
    even = even > first ? even : first;
    odd = odd > second ? odd : second;
  }
  int32_t greatest = 0;
  for (size_t lane = 0; lane < 16; lane++) greatest = std::max({greatest, even[lane], odd[lane]});
  for (size_t i = 0; i < n; i++) greatest = std::max(greatest, x[i]);
  return greatest;
}

}  // extern "C"
