// What the Python package calls, through ctypes.
#include <lutra_executorch.h>

#include <algorithm>
#include <cstring>

namespace runtime = executorch::runtime;

extern "C" {

// Returns false, and changes nothing, if the registry has no room for them.
bool lutra_executorch_register_fused() {
  // The size of the wheel's registry. ExecuTorch has no call that gives it, and aborts beyond it.
  constexpr size_t capacity = 2000;
  const auto fused = lutra_executorch::fused_kernels(), known = runtime::get_registered_kernels();
  const auto is_ours = [&](const runtime::Kernel& kernel) {
    return std::strcmp(kernel.name_, fused[0].name_) == 0;
  };
  return std::any_of(known.begin(), known.end(), is_ours) ||
         (known.size() + fused.size() <= capacity &&
          runtime::register_kernels(fused) == runtime::Error::Ok);
}

bool lutra_executorch_register_backend() {
  return lutra_executorch::register_backend() == runtime::Error::Ok;
}

// Returns whether the bytes are a program.
bool lutra_executorch_retarget(void* program, size_t size,
                               void (*receive)(const char*, size_t, const char*, const char*)) {
  const auto reports = lutra_executorch::retarget(program, size);
  if (!reports.ok()) return false;
  for (const auto& entry : *reports)
    receive(entry.method.c_str(), entry.index, entry.backend.c_str(), entry.reason.c_str());
  return true;
}

void lutra_executorch_why_not_runnable(const void* payload, size_t size,
                                       void (*receive)(const char*)) {
  receive(lutra_executorch::why_not_runnable(payload, size).c_str());
}

size_t lutra_executorch_register() { return lutra_executorch::register_kernels(); }

void lutra_executorch_unregister() { lutra_executorch::unregister_kernels(); }

void lutra_executorch_report(void (*receive)(const char*, bool, uint64_t, uint64_t, const char*)) {
  for (const auto& entry : lutra_executorch::report())
    receive(entry.name.c_str(), entry.is_offered, entry.taken, entry.left, entry.reason.c_str());
}
}
