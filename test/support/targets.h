// Runs operators on another ISA, or with other thresholds, within one process.
#pragma once

#include <vector>

#include "test/support/internals.h"

namespace lutra::test {

inline lutra_target DefaultTarget() { return *exchange_default_target(nullptr); }

// One that prefetches whatever the size, and streams where the ISA can.
inline lutra_target StreamingTarget() { return {DefaultTarget().isa, true, 0}; }

// Those that this CPU runs, from scalar up to the one that the library chose.
inline std::vector<lutra_isa_id> RunnableIsas() {
  std::vector<lutra_isa_id> isas;
  for (int isa = 0, best = DefaultTarget().isa; isa <= best; isa++) {
    if (lutra_is_isa_built[isa]) isas.push_back(static_cast<lutra_isa_id>(isa));
  }
  return isas;
}

// The operators that are created while it lasts, eager calls among them, get the target.
class TargetScope {
 public:
  explicit TargetScope(const lutra_target& target)
      : target_(target), before_(exchange_default_target(&target_)) {}
  explicit TargetScope(lutra_isa_id isa)
      : TargetScope({isa, DefaultTarget().streams, DefaultTarget().least_prefetched_size}) {}
  TargetScope(const TargetScope&) = delete;
  ~TargetScope() { exchange_default_target(before_); }

 private:
  const lutra_target target_;
  const lutra_target* const before_;
};

}  // namespace lutra::test
