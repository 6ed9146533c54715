#include "src/operators/quantization/block_format.h"

#include "src/core/error.h"
#include "src/core/names.h"

static bool exists(enum lutra_block_format format) {
  return (uint32_t)format < lutra_block_format_count;
}

const char* lutra_block_format_name(enum lutra_block_format format) {
  return exists(format) ? lutra_block_formats[format].name : "unknown";
}

size_t lutra_block_format_size(enum lutra_block_format format) {
  return exists(format) ? lutra_block_formats[format].size : 0;
}

size_t lutra_block_format_elements(enum lutra_block_format format) {
  return exists(format) ? lutra_block_formats[format].elements : 0;
}

enum lutra_status lutra_check_block_format(enum lutra_block_format format) {
  if (exists(format)) return lutra_status_success;
  const char* names[lutra_block_format_count];
  for (size_t i = 0; i < lutra_block_format_count; i++) names[i] = lutra_block_formats[i].name;
  return lutra_check_enumerator("format", format, LUTRA_NAMES(names));
}

enum lutra_status lutra_check_whole_blocks(enum lutra_block_format format, const char* name,
                                           size_t elements) {
  const struct lutra_block_format_row* row = &lutra_block_formats[format];
  if (elements % row->elements == 0) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "%s is %zu; it must be a multiple of %d for %s", name,
                    elements, row->elements, row->name);
}
