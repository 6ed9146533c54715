#include "src/dispatch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "src/error.h"

static bool always(void) { return true; }

#if defined(__x86_64__)
#include <cpuinfo.h>

static bool has_avx2(void) {
  return cpuinfo_initialize() && cpuinfo_has_x86_avx2() && cpuinfo_has_x86_fma3() &&
         cpuinfo_has_x86_f16c();
}

static bool has_avx512(void) {
  return has_avx2() && cpuinfo_has_x86_avx512f() && cpuinfo_has_x86_avx512bw() &&
         cpuinfo_has_x86_avx512dq() && cpuinfo_has_x86_avx512vl() && cpuinfo_has_x86_bmi2();
}

static bool has_avx512vbmi(void) { return has_avx512() && cpuinfo_has_x86_avx512vbmi(); }

// On AMD's cores, streaming stores gain half once the tensors outgrow the last cache. On Skylake
// servers they lose to prefetching.
static size_t least_streamed_size(void) {
  if (!has_avx2() || cpuinfo_get_core(0)->vendor != cpuinfo_vendor_amd) return SIZE_MAX;
  const struct cpuinfo_cache* last = cpuinfo_get_l3_cache(0);
  return last == NULL ? SIZE_MAX : (size_t)last->size / 4 * 3;
}

#else

static size_t least_streamed_size(void) { return SIZE_MAX; }

#endif

extern const struct lutra_kernel lutra_kernels_scalar[], lutra_kernels_avx2[],
    lutra_kernels_avx512[], lutra_kernels_avx512vbmi[], lutra_kernels_neon[], lutra_kernels_hvx[];

const struct lutra_isa_row lutra_isa_rows[] = {
    {"scalar", lutra_kernels_scalar, always},
#if defined(__x86_64__)
    {"avx2", lutra_kernels_avx2, has_avx2},
    {"avx512", lutra_kernels_avx512, has_avx512},
    {"avx512vbmi", lutra_kernels_avx512vbmi, has_avx512vbmi},
#elif defined(__aarch64__)
    {"neon", lutra_kernels_neon, always},
#elif defined(__hexagon__)
    // cpuinfo does not know Hexagon, so a build for it takes HVX for granted.
    {"hvx", lutra_kernels_hvx, always},
#endif
};
const size_t lutra_isa_row_count = sizeof lutra_isa_rows / sizeof lutra_isa_rows[0];

union lutra_kernel_table lutra_best_kernels;
size_t lutra_least_streamed_size;
const struct lutra_kernel_params lutra_no_params = {0};

// Another architecture's name caps nothing, so that one setting can serve a mixed fleet.
static const char* const all_isas[] = {"scalar", "avx2", "avx512", "avx512vbmi", "neon", "hvx"};

// NULL if the cap is unknown, which unknown_cap then holds.
static const char* best_isa;
static char unknown_cap[32];

static bool is_known(const char* cap) {
  for (size_t i = 0; i < sizeof all_isas / sizeof all_isas[0]; i++) {
    if (strcasecmp(cap, all_isas[i]) == 0) return true;
  }
  return *cap == '\0';
}

static void choose_kernels(void) {
  const char* cap = getenv("LUTRA_MAX_ISA");
  if (cap != NULL && !is_known(cap)) {
    (void)snprintf(unknown_cap, sizeof unknown_cap, "%s", cap);
    return;
  }
  lutra_least_streamed_size = least_streamed_size();
  for (size_t row = 0; row < lutra_isa_row_count && lutra_isa_rows[row].is_supported(); row++) {
    best_isa = lutra_isa_rows[row].name;
    for (const struct lutra_kernel* kernel = lutra_isa_rows[row].kernels; kernel->name; kernel++)
      lutra_best_kernels.by_slot[kernel->slot] = *kernel;
    if (cap != NULL && strcasecmp(cap, best_isa) == 0) return;
  }
}

enum lutra_status lutra_dispatch(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_kernels);
  if (best_isa != NULL) return lutra_status_success;
  return LUTRA_FAIL(
      invalid_parameter,
      "LUTRA_MAX_ISA is \"%s\"; it must be scalar, avx2, avx512, avx512vbmi, neon or hvx",
      unknown_cap);
}

const char* lutra_isa(void) { return lutra_dispatch() == lutra_status_success ? best_isa : "none"; }
