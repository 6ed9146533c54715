// The emulator that runs AVX-512 where the CPU cannot.
#pragma once

#include <cstdlib>

namespace lutra::test {

// In AVX2 and AVX-512 alike.
inline constexpr char kBochsFault[] = "Bochs rounds ties wrongly when it converts to fp16";

inline bool IsInBochs() {
  static const bool is_in_bochs = std::getenv("LUTRA_IN_BOCHS") != nullptr;
  return is_in_bochs;
}

}  // namespace lutra::test
