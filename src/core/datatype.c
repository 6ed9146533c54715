#include "src/core/datatype.h"

static bool is_public(enum lutra_datatype datatype) {
  return is_in_set(datatype, lutra_convertible_types | lutra_movable_types);
}

const char* lutra_datatype_name(enum lutra_datatype datatype) {
  if (!is_public(datatype) && datatype != lutra_datatype_invalid) return "unknown";
  return lutra_datatypes[datatype].name;
}

size_t lutra_datatype_size(enum lutra_datatype datatype) {
  return is_public(datatype) ? bytes_of(datatype, 1) : 0;
}

size_t lutra_datatype_bits(enum lutra_datatype datatype) {
  return is_public(datatype) ? bits_of(datatype) : 0;
}

struct lutra_list lutra_list_datatypes(uint32_t set) {
  struct lutra_list list = {0};
  for (; set != 0; set &= set - 1)
    lutra_add_to_list(&list, lutra_datatypes[__builtin_ctz(set)].name, (set & (set - 1)) == 0);
  return list;
}

enum lutra_status lutra_refuse_datatype(const char* name, enum lutra_datatype datatype,
                                        uint32_t set) {
  const struct lutra_list allowed = lutra_list_datatypes(set);
  if (!is_public(datatype)) {
    return LUTRA_FAIL(invalid_parameter, "%s is %d, which is no datatype; it must be %s", name,
                      (int)datatype, allowed.text);
  }
  return LUTRA_FAIL(unsupported_parameter, "%s is %s; it must be %s", name,
                    lutra_datatype_name(datatype), allowed.text);
}
