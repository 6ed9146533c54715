#include "tools/cli/integers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/die.h"
#include "tools/cli/operators.h"
#include "tools/cli/scan.h"

bool is_small_integer(const struct options* options, enum lutra_datatype datatype) {
  return (datatype == lutra_datatype_qint8 || datatype == lutra_datatype_quint8 ||
          datatype == lutra_datatype_qint16) &&
         !is_given(options, option_input_quantization) &&
         !is_given(options, option_output_quantization);
}

bool unary_takes_small_integers(enum lutra_unary_operator type) {
  switch (type) {
    case lutra_unary_abs:
    case lutra_unary_bankers_rounding:
    case lutra_unary_bitwise_not:
    case lutra_unary_ceiling:
    case lutra_unary_clamp:
    case lutra_unary_count_leading_zeros:
    case lutra_unary_floor:
    case lutra_unary_popcount:
    case lutra_unary_sign:
    case lutra_unary_truncate:
      return true;
    default:
      return false;
  }
}

bool binary_takes_small_integers(enum lutra_binary_operator type) {
  switch (type) {
    case lutra_binary_bitwise_and:
    case lutra_binary_bitwise_or:
    case lutra_binary_bitwise_xor:
    case lutra_binary_floor_divide:
    case lutra_binary_maximum:
    case lutra_binary_minimum:
    case lutra_binary_modulus:
    case lutra_binary_remainder:
    case lutra_binary_shift_left:
    case lutra_binary_shift_right_arithmetic:
    case lutra_binary_shift_right_logical:
      return true;
    default:
      return false;
  }
}

void widen_small_integers(struct tensor* tensor, bool is_unsigned) {
  const int32_t mask = is_unsigned ? (1 << lutra_datatype_bits(tensor->datatype)) - 1 : -1;
  convert_tensor(tensor, lutra_datatype_int32, 0, NULL);
  int32_t* elements = tensor->data;
  for (size_t i = tensor_elements(tensor); i-- > 0;) elements[i] &= mask;
}

void narrow_to_small_integers(struct tensor* tensor, enum lutra_datatype datatype) {
  const size_t size = lutra_datatype_size(datatype), count = tensor_elements(tensor);
  // The low bytes come first.
  for (size_t i = 0; i < count; i++)
    memmove((char*)tensor->data + i * size, (const int32_t*)tensor->data + i, size);
  tensor->datatype = datatype;
}

// The nearest int64 to the option's number.
static int64_t bound_option(struct options* options, enum option_id id, int64_t otherwise) {
  const char* text = text_option(options, id);
  if (text == NULL) return otherwise;
  const char* at = text;
  int64_t exact;
  if (take_integer(&at, INT64_MIN, INT64_MAX, &exact) && *at == '\0') return exact;
  if (isnan(float_option(options, id, 0))) die("--min and --max must not be NaN");
  const double real = nearbyint(strtod(text, NULL));
  return real >= 0x1p63 ? INT64_MAX : real <= -0x1p63 ? INT64_MIN : (int64_t)real;
}

static void apply_bound(enum lutra_binary_operator type, const struct tensor* tensor, int64_t bound,
                        pthreadpool_t pool) {
  const int32_t narrow = bound < INT32_MIN   ? INT32_MIN
                         : bound > INT32_MAX ? INT32_MAX
                                             : (int32_t)bound;
  const void* element = tensor->datatype == lutra_datatype_int32 ? (const void*)&narrow : &bound;
  const size_t count = tensor_elements(tensor);
  die_unless_success(lutra_run_binary_elementwise_nd(type, tensor->datatype, NULL, NULL, NULL, 0, 1,
                                                     &count, 0, NULL, tensor->data, element,
                                                     tensor->data, pool));
}

void clamp_integers(struct options* options, const struct tensor* tensor, pthreadpool_t pool) {
  const int64_t min = bound_option(options, option_min, INT64_MIN),
                max = bound_option(options, option_max, INT64_MAX);
  if (min > max) die("--min is above --max; clamp needs min <= max");
  apply_bound(lutra_binary_maximum, tensor, min, pool);
  apply_bound(lutra_binary_minimum, tensor, max, pool);
}
