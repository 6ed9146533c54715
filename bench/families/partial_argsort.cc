// What a program without a topk would write.
#include <algorithm>
#include <cstddef>
#include <cstdint>

// `all` holds the n indices in order, and `best` gets those of the k largest values.
extern "C" int partial_argsort(const float* values, const int32_t* all, size_t n, int32_t* best,
                               size_t k) {
  std::partial_sort_copy(all, all + n, best, best + k, [=](int32_t a, int32_t b) {
    return values[a] > values[b] || (values[a] == values[b] && a < b);
  });
  return 0;
}
