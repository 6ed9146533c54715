#include "src/core/default_target.h"

#include "src/core/error.h"
#include "src/core/list.h"
#include "src/platform/cpu.h"
#include "src/platform/lock.h"
#include "src/platform/os.h"

const struct lutra_target* _Atomic lutra_default_target;

// In either case. The name is in lower case.
static bool spells(const char* text, const char* name) {
  for (; *name != '\0'; text++, name++) {
    if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *name) return false;
  }
  return *text == '\0';
}

// Another architecture's name limits nothing, so that one setting can serve a mixed fleet.
static bool choose_isa(const char* limit, enum lutra_isa_id* best) {
  bool is_limit_known = *limit == '\0';
  for (int isa = 0; isa < lutra_isa_count; isa++) {
    const bool runs = lutra_is_isa_built[isa] && lutra_cpu_runs(lutra_isa_names[isa]);
    const bool is_limit = spells(limit, lutra_isa_names[isa]);
    is_limit_known |= is_limit;
    if (runs) *best = isa;
    if (runs && is_limit) break;
  }
  return is_limit_known;
}

// Prefetching pays once the tensors outgrow the second cache. AMD's cores fetch better from the
// last cache by themselves, by up to a third, and beyond it gain half from streaming stores. On
// Skylake servers those lose to prefetching.
static struct lutra_target target_for(enum lutra_isa_id isa) {
  enum { most_of_second_cache = 768 << 10 };
  const size_t last_cache = lutra_cpu_is_amd() ? lutra_last_cache_size() : 0;
  if (last_cache == 0) return (struct lutra_target){isa, false, most_of_second_cache};
  return (struct lutra_target){isa, true, last_cache / 4 * 3};
}

static enum lutra_status refuse_limit(const char* limit) {
  struct lutra_list names = {0};
  for (int isa = 0; isa < lutra_isa_count; isa++)
    lutra_add_to_list(&names, lutra_isa_names[isa], isa + 1 == lutra_isa_count);
  return LUTRA_FAIL(invalid_parameter, "LUTRA_MAX_ISA is \"%s\"; it must be %s", limit, names.text);
}

enum lutra_status lutra_detect_target(void) {
  static struct lutra_lock lock;
  static struct lutra_target detected;
  if (lutra_default_target != NULL) return lutra_status_success;
  const char* limit = lutra_isa_limit();
  enum lutra_isa_id isa = lutra_isa_scalar;
  if (!choose_isa(limit == NULL ? "" : limit, &isa)) return refuse_limit(limit);
  const struct lutra_target target = target_for(isa);
  acquire_lock(&lock);
  if (lutra_default_target == NULL) {
    detected = target;
    lutra_default_target = &detected;
  }
  release_lock(&lock);
  return lutra_status_success;
}

const char* lutra_isa(void) {
  if (lutra_detect_target() != lutra_status_success) return "none";
  return lutra_isa_names[lutra_default_target->isa];
}
