#include "src/core/names.h"

#include "src/core/error.h"
#include "src/core/list.h"

enum lutra_status lutra_check_enumerator(const char* name, uint32_t value,
                                         struct lutra_names names) {
  if (value < names.count) return lutra_status_success;
  struct lutra_list allowed = {0};
  for (size_t i = 0; i < names.count; i++)
    lutra_add_to_list(&allowed, names.names[i], i + 1 == names.count);
  return LUTRA_FAIL(invalid_parameter, "%s is %d; it must be %s", name, (int)value, allowed.text);
}

const char* lutra_status_name(enum lutra_status status) {
  static const char* const names[] = {
      [lutra_status_success] = "success",
      [lutra_status_invalid_parameter] = "invalid_parameter",
      [lutra_status_invalid_state] = "invalid_state",
      [lutra_status_unsupported_parameter] = "unsupported_parameter",
      [lutra_status_unsupported_hardware] = "unsupported_hardware",
      [lutra_status_out_of_memory] = "out_of_memory",
  };
  return name_among(LUTRA_NAMES(names), status);
}
