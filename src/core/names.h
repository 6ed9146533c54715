// The names of a public enum's values, for its name function and for its check.
#pragma once

#include "include/lutra.h"

struct lutra_names {
  // By value, from 0.
  const char* const* names;
  size_t count;
};

// Of an array that is indexed by the enumerators.
#define LUTRA_NAMES(array) ((struct lutra_names){(array), sizeof(array) / sizeof(array)[0]})

static inline const char* name_among(struct lutra_names names, uint32_t value) {
  return value < names.count ? names.names[value] : "unknown";
}

// That the argument of that name is one of the values.
enum lutra_status lutra_check_enumerator(const char* name, uint32_t value,
                                         struct lutra_names names);
