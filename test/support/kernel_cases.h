// The kernel tables as lists of cases, and valid arguments for any elementwise kernel.
#pragma once

#include <string>
#include <vector>

#include "lutra.h"

extern "C" {
#include "microkernels/kernel.h"
}

namespace lutra::test {

struct KernelCase {
  const char* isa;
  const lutra_kernel* kernel;
  // The scalar kernel of the same slot.
  const lutra_kernel* scalar;
};

// For GoogleTest's instantiations.
inline constexpr auto TestName = [](const auto& test) {
  return std::string(test.param.kernel->name);
};

// Of every ISA that this CPU runs, lowest first and up to the one that the library chose.
std::vector<KernelCase> RunnableKernels();
std::vector<KernelCase> KernelsWith(lutra_signature signature);

// The scalar kernel. But Bochs 2.7 rounds ties wrongly when it converts to fp16, so with
// LUTRA_IN_BOCHS set, AVX2's kernel stands in for fp16 output: it shares that instruction.
const lutra_kernel& ReferenceKernel(const KernelCase& each);

struct KernelInputs {
  size_t count;
  std::vector<uint8_t> a, b;
  lutra_kernel_params params;
};

// Seeds 0 to 3 give both datatypes of that size, in both orders.
lutra_key_format RandomKeyFormat(size_t element_size, uint64_t seed);

// The seed decides the range of the parameters too: the first ones are ordinary.
KernelInputs RandomKernelInputs(const lutra_kernel& kernel, size_t count, uint64_t seed);
// With a from CoveringElements, or every pair of codes.
KernelInputs CoveringKernelInputs(const lutra_kernel& kernel);

}  // namespace lutra::test
