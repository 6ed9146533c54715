// Runs operators on another ISA, or with other thresholds, within one process.
#pragma once

#include <vector>

#include "test/support/internals.h"

namespace lutra::test {

inline lutra_target DefaultTarget() { return *exchange_default_target(nullptr); }

// Those that the library may use on this CPU, from scalar up, extensions included.
inline std::vector<lutra_isa_id> RunnableIsas() {
  std::vector<lutra_isa_id> isas;
  for (int isa = 0; isa < lutra_isa_count; isa++) {
    if (has_features(DefaultTarget().features, lutra_isas[isa].needs))
      isas.push_back(static_cast<lutra_isa_id>(isa));
  }
  return isas;
}

// The default target, with only the features that the ISA needs.
inline lutra_target TargetFor(lutra_isa_id isa) {
  return {lutra_isas[isa].needs, DefaultTarget().tuning};
}

inline lutra_target WithPrefetching(lutra_target target, size_t least_size, bool streams) {
  target.tuning.least_prefetched_size = least_size;
  target.tuning.streams = streams;
  return target;
}

// One that prefetches whatever the size, and streams where the ISA can.
inline lutra_target StreamingTarget() { return WithPrefetching(DefaultTarget(), 0, true); }

// The operators that are created while it lasts, eager calls among them, get the target.
class TargetScope {
 public:
  explicit TargetScope(const lutra_target& target)
      : target_(target), before_(exchange_default_target(&target_)) {}
  explicit TargetScope(lutra_isa_id isa) : TargetScope(TargetFor(isa)) {}
  TargetScope(const TargetScope&) = delete;
  ~TargetScope() { exchange_default_target(before_); }

 private:
  const lutra_target target_;
  const lutra_target* const before_;
};

}  // namespace lutra::test
