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

// Takes the usable features in order, up to the limit. The name of an ISA that this CPU lacks
// limits nothing, so that one setting can serve a mixed fleet.
static bool choose_features(const char* limit, lutra_features* chosen) {
  const lutra_features present = lutra_cpu_features();
  bool is_limit_known = *limit == '\0';
  for (const struct lutra_isa_entry* isa = lutra_isas; isa < lutra_isas + lutra_isa_count; isa++) {
    const bool runs = isa->is_built && has_features(present, isa->needs);
    const bool is_limit = isa->is_public && spells(limit, isa->name);
    is_limit_known |= is_limit;
    if (runs) *chosen |= isa->needs;
    if (runs && is_limit) break;
  }
  return is_limit_known;
}

static const struct lutra_isa_entry* last_public_isa(lutra_features features) {
  const struct lutra_isa_entry* isa = &lutra_isas[lutra_isa_count - 1];
  while (!isa->is_public || !has_features(features, isa->needs)) isa--;
  return isa;
}

static enum lutra_status refuse_limit(const char* limit) {
  struct lutra_list names = {0};
  const struct lutra_isa_entry* last = last_public_isa(~(lutra_features)0);
  for (const struct lutra_isa_entry* isa = lutra_isas; isa <= last; isa++) {
    if (isa->is_public) lutra_add_to_list(&names, isa->name, isa == last);
  }
  return LUTRA_FAIL(invalid_parameter, "LUTRA_MAX_ISA is \"%s\"; it must be %s", limit, names.text);
}

enum lutra_status lutra_detect_target(void) {
  static struct lutra_lock lock;
  static struct lutra_target detected;
  if (lutra_default_target != NULL) return lutra_status_success;
  const char* limit = lutra_isa_limit();
  struct lutra_target target = {0, lutra_tune_for_this_cpu()};
  if (!choose_features(limit == NULL ? "" : limit, &target.features)) return refuse_limit(limit);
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
  return last_public_isa(lutra_default_target->features)->name;
}
