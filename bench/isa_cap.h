// Caps a peer at AVX2, as LUTRA_MAX_ISA does Lutra. XNNPACK has no such setting.
#pragma once

#include <functional>

namespace lutra::bench {

// Calls the function. If Lutra is capped at AVX2 on a CPU that has AVX-512, the CPUID instruction
// reports no AVX-512 to this thread meanwhile. Throws std::runtime_error if Linux cannot do that.
void WithLutrasIsa(const std::function<void()>& function);

}  // namespace lutra::bench
