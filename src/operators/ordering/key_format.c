#include "src/operators/ordering/key_format.h"

#include "microkernels/datatypes.h"

struct lutra_key_format lutra_key_format_of(enum lutra_datatype datatype, bool is_descending) {
  const bool is_unsigned = is_quantized(datatype) && lowest_code(datatype) == 0;
  struct lutra_key_format format = {
      .offset = is_unsigned ? 0x80000000 : 0, .flip = is_descending ? -1 : 0, .nan_key = INT32_MAX};
  if (!is_float(datatype)) return format;
  // Folding orders the floats but leaves the negative NaNs at the bottom. The offset makes -inf the
  // least key, and so wraps them round to the top.
  const uint32_t infinity = infinity_in_top_bits(datatype);
  const size_t spare_bits = 32 - bits_of(datatype);
  format.fold = (uint32_t)INT32_MAX >> spare_bits << spare_bits;
  format.offset = format.fold - infinity;
  format.zero_keys[1] = -(int32_t)(format.offset >> spare_bits);
  format.zero_keys[0] = format.zero_keys[1] - 1;
  format.nan_key = format.zero_keys[1] + (int32_t)(infinity >> spare_bits) + 1;
  return format;
}
