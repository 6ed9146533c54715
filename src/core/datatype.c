#include "src/core/datatype.h"

static bool is_public(enum lutra_datatype datatype) {
  return (uint32_t)datatype < lutra_datatype_rows &&
         lutra_datatypes[datatype].kind != lutra_kind_none &&
         lutra_datatypes[datatype].kind != lutra_kind_private;
}

const char* lutra_datatype_name(enum lutra_datatype datatype) {
  if (!is_public(datatype) && datatype != lutra_datatype_invalid) return "unknown";
  return lutra_datatypes[datatype].name;
}

size_t lutra_datatype_size(enum lutra_datatype datatype) {
  return is_public(datatype) ? size_of(datatype) : 0;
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
