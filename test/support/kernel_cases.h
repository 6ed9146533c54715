// The registries as lists of cases, and valid arguments for any map kernel.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "test/support/targets.h"

namespace lutra::test {

struct KernelCase {
  lutra_isa_id isa;
  // The name of its registry.
  std::string family;
  const lutra_kernel* kernel;
  // The scalar kernel of the same row.
  const lutra_kernel* scalar;

  template <typename Function>
  [[nodiscard]] Function* As() const {
    return reinterpret_cast<Function*>(kernel->function);
  }
};

// Names a parameterized test after its kernel.
inline constexpr auto TestName = [](const auto& test) {
  return std::string(test.param.kernel->name);
};

// Of every ISA that this CPU runs, lowest first and up to the one that the library chose.
std::vector<KernelCase> RunnableKernels();
std::vector<KernelCase> MapKernels();
std::vector<KernelCase> KernelsOf(const std::string& family, int operation);

// The scalar kernel. But Bochs 2.7 rounds ties wrongly when it converts to fp16, so with
// LUTRA_IN_BOCHS set, AVX2's kernel stands in for fp16 output: it shares that instruction.
const lutra_kernel& ReferenceKernel(const KernelCase& each);

// The bytes in an element of any datatype that a kernel's key can have, or 0 for no operand.
size_t OperandSize(uint8_t type);
// The public datatype whose random elements stand in for those of a type of up to 32 bits.
lutra_datatype DrawnAs(uint8_t type);

inline std::array<uint8_t, lutra_most_kernel_inputs> InputTypes(const lutra_kernel& kernel) {
  return {kernel.key.a, kernel.key.b, kernel.key.c};
}

struct KernelInputs {
  size_t count;
  // a, b and c.
  std::array<std::vector<uint8_t>, lutra_most_kernel_inputs> operands;
  lutra_kernel_params params;
};

// Seeds 0 to 3 give both datatypes of that size, in both orders.
lutra_key_format RandomKeyFormat(size_t element_size, uint64_t seed);

// The seed decides the range of the parameters too: the first ones are ordinary.
KernelInputs RandomKernelInputs(const lutra_kernel& kernel, size_t count, uint64_t seed);
// The first operand is CoveringElements. Two operands of 8 bits get every pair of codes.
KernelInputs CoveringKernelInputs(const lutra_kernel& kernel);

}  // namespace lutra::test
