// Runs each HVX kernel and its scalar twin between calls of a marker, for tools/count_packets to
// count what the emulator executes in between. Prints the marker's address, then the kernels.
#include <cstdio>
#include <cstring>
#include <map>

#include "microkernels/convert/kernels.h"
#include "microkernels/ordering/kernels.h"
#include "microkernels/range/kernels.h"
#include "microkernels/tile/kernels.h"
#include "test/support/inputs.h"
#include "test/support/kernel_cases.h"

namespace lutra::bench {
namespace {

constexpr size_t kElements = 1024;

__attribute__((noinline)) void Mark() { __asm__ volatile("" ::: "memory"); }

// Ordinary values, on which scalar takes none of its slow paths.
const void* Input(uint8_t datatype, size_t operand) {
  static std::map<std::pair<uint8_t, size_t>, std::vector<uint8_t>> inputs;
  std::vector<uint8_t>& input = inputs[{datatype, operand}];
  const lutra_datatype type = test::DrawnAs(datatype);
  if (type == lutra_datatype_invalid || !input.empty()) return input.data();
  test::Random random(operand);
  input.resize(kElements * 8);
  for (size_t i = 0; i < kElements; i++) {
    const int64_t whole = operand == 0 ? random.Between(-999, 999) : random.Between(2, 9);
    if (type == lutra_datatype_int64) {
      std::memcpy(&input[8 * i], &whole, 8);
    } else {
      const double value = static_cast<double>(whole) * (test::IsFloat(type) ? 0.01 : 1);
      test::StoreBits(type, input.data(), i,
                      test::IsCode(type) ? random.Next() : test::BitsOf(type, value));
    }
  }
  return input.data();
}

struct Arguments {
  const void *a, *b, *c;
  int32_t *keys, *output;
  lutra_kernel_params params;
};

template <typename Function>
Function* As(const lutra_kernel& kernel) {
  return reinterpret_cast<Function*>(kernel.function);
}

void RunOrdering(const lutra_kernel& kernel, const Arguments& with) {
  const int operation = kernel.key.operation;
  int32_t *keys = with.keys, *spare = with.output;
  size_t counts[lutra_tallied_keys] = {};
  if (operation == lutra_ordering_least_keys)
    As<lutra_least_keys_fn>(kernel)(kElements / lutra_group_vectors / kernel.lanes, with.a,
                                    &with.params.keys, spare);
  if (operation == lutra_ordering_search)
    As<lutra_search_fn>(kernel)(kElements, keys, kElements, with.a, &with.params.keys, spare);
  if (operation == lutra_ordering_key_range) As<lutra_key_range_fn>(kernel)(kElements, keys);
  if (operation == lutra_ordering_collect)
    As<lutra_collect_fn>(kernel)(kElements, keys, 0, {0, INT32_MAX}, {spare, nullptr});
  if (operation == lutra_ordering_tally) As<lutra_tally_fn>(kernel)(kElements, keys, keys, counts);
  if (operation == lutra_ordering_partition)
    As<lutra_partition_fn>(kernel)(kElements, {keys, nullptr}, 0, {spare, nullptr});
  // The scalar sorting network takes fewer elements, so the ratio understates the gain.
  const size_t network = size_t{lutra_network_vectors} * kernel.lanes;
  for (size_t i = 0; operation == lutra_ordering_sort_short && i < kElements; i += network)
    As<lutra_sort_short_fn>(kernel)(network, keys + i, nullptr, keys + i, nullptr);
  for (size_t i = 0; operation == lutra_ordering_argsort_short && i < kElements; i += network)
    As<lutra_argsort_short_fn>(kernel)(network, keys + i, spare);
}

void RunTile(const lutra_kernel& kernel, const Arguments& with) {
  const int operation = kernel.key.operation;
  // As for [N, 4] + [N, 1].
  if (operation == lutra_tile_gather)
    As<lutra_gather_fn>(kernel)(kElements / 4, 4, 4, with.a, 4, 0, with.output);
  const size_t offsets[] = {0, 4, 0, 4};
  // As for [N, 2, 2] + [N, 1, 2].
  if (operation == lutra_tile_gather_listed)
    As<lutra_gather_listed_fn>(kernel)(kElements / 4, 4, 4, with.a, 8, offsets, with.output);
  if (operation == lutra_tile_scatter)
    As<lutra_scatter_fn>(kernel)(kElements / 32, 128, with.a, with.output, 132);
  if (operation == lutra_tile_transpose)
    As<lutra_transpose_fn>(kernel)(32, 32, 4, with.a, {128, 4}, with.output, {4, 128});
}

// The families whose kernels take arguments of their own are not counted.
bool IsCounted(const test::KernelCase& each) {
  const lutra_kernel_key key = each.kernel->key;
  return each.kernel != each.scalar &&
         (each.kernel->reads != 0 ||
          (each.family == "range" && key.operation == lutra_range_finite) ||
          (each.family == "tile" && key.operation <= lutra_tile_transpose) ||
          (each.family == "ordering" && key.operation <= lutra_ordering_argsort_short &&
           test::OperandSize(key.a) != 8));
}

void Run(const std::string& family, const lutra_kernel& kernel) {
  alignas(128) static int32_t output[2 * kElements], keys[2 * kElements];
  const uint8_t a_type =
      kernel.key.a == lutra_datatype_invalid ? uint8_t{lutra_datatype_int32} : kernel.key.a;
  const Arguments with = {Input(a_type, 0),
                          Input(kernel.key.b, 1),
                          Input(kernel.key.c, 2),
                          keys,
                          output,
                          test::RandomKernelInputs(kernel, 0, 0).params};
  std::memcpy(keys, with.a, kElements * sizeof *keys);
  const bool is_range = family == "range", is_tile = family == "tile";
  lutra_reach reach = {};
  // A search starts from these.
  std::memset(output, 0, sizeof output);
  Mark();
  if (kernel.reads != 0) {
    map_function (&kernel)(kElements, with.a, with.b, with.c, output, &with.params, &lutra_one_row);
  } else if (is_range) {
    As<lutra_range_fn>(kernel)(kElements, with.a, &reach);
  } else {
    (is_tile ? RunTile : RunOrdering)(kernel, with);
  }
  Mark();
}

}  // namespace
}  // namespace lutra::bench

int main() {
  using lutra::bench::Run;
  std::printf("%016zx %zu\n", reinterpret_cast<size_t>(&lutra::bench::Mark),
              lutra::bench::kElements);
  for (const lutra::test::KernelCase& each : lutra::test::RunnableKernels()) {
    if (!lutra::bench::IsCounted(each)) continue;
    std::printf("%s\n", each.kernel->name);
    Run(each.family, *each.scalar);
    Run(each.family, *each.kernel);
  }
  return 0;
}
