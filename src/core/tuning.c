#include "src/core/tuning.h"

#include "src/platform/cpu.h"

static const struct {
  struct lutra_tuning tuning;
  // If not 0, least_prefetched_size is this share of the last-level cache, whose size must be
  // known.
  unsigned last_cache_percent;
} cores[] = {
    // Prefetching pays once the tensors outgrow L2. On Skylake servers, streaming loses to it.
    [lutra_core_other] = {{.least_prefetched_size = 768 << 10, .streams = false}, 0},
    // These fetch from the last-level cache up to a third faster by themselves, and beyond it gain
    // half from streaming.
    [lutra_core_amd] = {{.streams = true}, 75},
};

struct lutra_tuning lutra_tune_for_this_cpu(void) {
  const enum lutra_core core = lutra_cpu_core();
  struct lutra_tuning tuning = cores[core].tuning;
  if (cores[core].last_cache_percent == 0) return tuning;
  tuning.least_prefetched_size = lutra_last_cache_size() / 100 * cores[core].last_cache_percent;
  return tuning.least_prefetched_size != 0 ? tuning : cores[lutra_core_other].tuning;
}
