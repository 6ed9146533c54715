// Runs each HVX kernel and its scalar twin between calls of a marker, for tools/count_packets to
// count what the emulator executes in between. Prints the marker's address, then the kernels.
#include <cstdio>
#include <cstring>

#include "test/support/inputs.h"
#include "test/support/kernel_cases.h"

namespace lutra::bench {
namespace {

constexpr size_t kElements = 1024;

__attribute__((noinline)) void Mark() { __asm__ volatile("" ::: "memory"); }

// Ordinary values, on which scalar takes none of its slow paths.
const void* Input(uint8_t datatype, size_t operand) {
  static std::vector<uint8_t> inputs[2][lutra_datatype_int64 + 1];
  std::vector<uint8_t>& input = inputs[operand][datatype];
  const auto type = static_cast<lutra_datatype>(datatype);
  if (type == lutra_datatype_invalid || !input.empty()) return input.data();
  test::Random random(operand);
  input.resize(kElements * sizeof(lutra_channel));
  for (size_t i = 0; i < kElements; i++) {
    const int whole = operand == 0 ? random.Between(-999, 999) : random.Between(2, 9);
    const lutra_channel channel = {0.03f, 100, 0, 255, 0};
    if (type == lutra_datatype_int64) {
      std::memcpy(&input[i * sizeof channel], &channel, sizeof channel);
    } else {
      const double value = test::IsFloat(type) ? whole * 0.01 : whole;
      test::StoreBits(type, input.data(), i,
                      test::IsCode(type) ? random.Next() : test::BitsOf(type, value));
    }
  }
  return input.data();
}

void RunOnKeys(const lutra_kernel& kernel, int32_t* keys, int32_t* spare) {
  // Scalar's network is shorter, so it sorts less: the ratio understates the gain.
  const size_t network = size_t{lutra_network_vectors} * kernel.lanes;
  switch (kernel.signature) {
    case lutra_signature_key_range:
      kernel.key_range(kElements, keys);
      break;
    case lutra_signature_collect:
      kernel.collect(kElements, keys, 0, {0, INT32_MAX}, {spare, nullptr});
      break;
    case lutra_signature_tally: {
      size_t counts[lutra_tallied_keys] = {};
      kernel.tally(kElements, keys, keys, counts);
      break;
    }
    case lutra_signature_partition:
      kernel.partition(kElements, {keys, nullptr}, 0, {spare, nullptr});
      break;
    case lutra_signature_sort_short:
      for (size_t i = 0; i < kElements; i += network)
        kernel.sort_short(network, keys + i, nullptr, keys + i, nullptr);
      break;
    default:
      for (size_t i = 0; i < kElements; i += network)
        kernel.argsort_short(network, keys + i, spare);
  }
}

void Run(const lutra_kernel& kernel, const lutra_kernel_params& params) {
  alignas(128) static int32_t output[2 * kElements], keys[2 * kElements];
  const void* a = Input(kernel.a_size == 0 ? uint8_t{lutra_datatype_int32} : kernel.a_type, 0);
  const void* b = Input(kernel.b_type, 1);
  std::memcpy(keys, a, kElements * sizeof *keys);
  lutra_reach reach = {};
  Mark();
  switch (kernel.signature) {
    case lutra_signature_elementwise:
      kernel.elementwise(kElements, a, b, output, &params, &lutra_one_row);
      break;
    case lutra_signature_range:
      kernel.range(kElements, a, &reach);
      break;
    case lutra_signature_gather:
      // As for [N, 4] + [N, 1].
      kernel.gather(kElements / 4, 4, 4, a, 4, 0, output);
      break;
    case lutra_signature_scatter:
      kernel.scatter(kElements / 32, 128, a, output, 132);
      break;
    case lutra_signature_transpose:
      kernel.transpose(32, 32, 4, a, {128, 4}, output, {4, 128});
      break;
    case lutra_signature_least_keys:
      kernel.least_keys(kElements / lutra_group_vectors / kernel.lanes, a, &params.keys, output);
      break;
    case lutra_signature_search:
      kernel.search(kElements, keys, kElements, a, &params.keys, output);
      break;
    default:
      RunOnKeys(kernel, keys, output);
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
    if (each.kernel == each.scalar) continue;
    const lutra_kernel_params params = lutra::test::RandomKernelInputs(*each.kernel, 0, 0).params;
    std::printf("%s\n", each.kernel->name);
    Run(*each.scalar, params);
    Run(*each.kernel, params);
  }
  return 0;
}
