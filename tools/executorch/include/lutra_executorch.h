// Runs ExecuTorch's programs on Lutra. See docs/executorch.md.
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

// Registers the backend that runs the delegates of a retargeted program. Calling it again does
// nothing. It fails only if ExecuTorch's table of backends is full.
executorch::runtime::Error register_backend();

struct DelegateReport {
  std::string method;
  // Its place among the method's delegates.
  size_t index = 0;
  // The backend that it now has, such as "LutraBackend".
  std::string backend;
  // Why it is still XNNPACK's, if it is.
  std::string reason;
};

// Gives Lutra's backend each of XNNPACK's delegates that it can run, by changing the bytes of a
// .pte file in place. It needs no weight file. If the bytes are not a program, it changes none and
// gives Error::InvalidProgram.
executorch::runtime::Result<std::vector<DelegateReport>> retarget(void* program, size_t size);

// Why Lutra's backend cannot run one of XNNPACK's payloads, or "" if it can.
std::string why_not_runnable(const void* payload, size_t size);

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
