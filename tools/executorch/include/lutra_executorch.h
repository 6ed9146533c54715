// Runs ExecuTorch's operators on Lutra. See docs/executorch.md.
//
// A method looks its kernels up when it is loaded, and keeps them. So these calls change only the
// methods that are loaded later. Like ExecuTorch's own registration, they must not run while
// another thread loads a method.
#ifndef LUTRA_EXECUTORCH_H_
#define LUTRA_EXECUTORCH_H_

#include <executorch/runtime/kernel/operator_registry.h>

#include <cstdint>
#include <string>
#include <vector>

namespace lutra_executorch {

// Puts Lutra in front of each registered kernel that it has an operator for, and returns how many
// kernels it is now in front of. A call that Lutra does not cover goes on to the stock kernel.
// It takes no room in the registry. Calling it again only adds the kernels registered since.
size_t register_kernels();

// Puts the stock kernels back.
void unregister_kernels();

// The operators that only a program from lutra_executorch.export has. They need room in a registry,
// so give them to load_method, or to ExecuTorch's register_kernels.
executorch::runtime::Span<const executorch::runtime::Kernel> fused_kernels();

struct OperatorReport {
  // Such as "aten::add.out".
  std::string name;
  // Whether a method that is loaded now offers its calls to Lutra.
  bool is_offered = false;
  // The calls that Lutra ran, and those that it handed on, since the process began.
  uint64_t taken = 0, left = 0;
  // Why it last handed one on.
  std::string reason;
};

// One entry for each registered operator and each fused one, by name.
std::vector<OperatorReport> report();

}  // namespace lutra_executorch

#endif  // LUTRA_EXECUTORCH_H_
