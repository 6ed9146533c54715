#include "tools/cli/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/die.h"
#include "tools/cli/scan.h"

bool is_truth(const char* word) { return is_word(word, "true") || is_word(word, "false"); }

bool is_number(const char* word) {
  char* end;
  (void)strtod(word, &end);
  return is_truth(word) || (end != word && *past_spaces(end) == '\0');
}

bool resembles_number(const char* word) {
  // Documents have U+2212 for a minus sign.
  if (!take_word(&word, "-") && !take_word(&word, "+")) take_word(&word, "\xE2\x88\x92");
  return isdigit((unsigned char)*word) && word[strspn(word, "0123456789.,_'/%eEf+- \r\n")] == '\0';
}

static _Noreturn void refuse_as_too_large(const char* word, enum lutra_datatype datatype) {
  die("%s is too large for %s; infinity is written inf", word, lutra_datatype_name(datatype));
}

static double real_value(const char* word, enum lutra_datatype datatype) {
  if (is_truth(word)) return is_word(word, "true");
  errno = 0;
  const double value = strtod(word, NULL);
  if (errno == ERANGE && isinf(value)) refuse_as_too_large(word, datatype);
  return value;
}

static void store_integer(const char* word, int64_t min, int64_t max, const struct tensor* number) {
  const char* at = word;
  int64_t value;
  if (!take_integer(&at, min, max, &value) || *at != '\0') {
    // Such as 2.0, 1e3 or 0xff. From 2^53 on, strtod may have rounded it.
    const double real = is_truth(word) ? is_word(word, "true") : strtod(word, NULL);
    if (!(fabs(real) < 0x1p53 && real == floor(real) && real >= (double)min &&
          real <= (double)max)) {
      die("%s does not fit %s, which holds whole numbers from %" PRId64 " to %" PRId64, word,
          lutra_datatype_name(number->datatype), min, max);
    }
    value = (int64_t)real;
  }
  // The low bytes come first.
  memcpy(number->data, &value, tensor_size(number));
}

// An inexact result has its last bit set, so that rounding it again to 16 bits is rounding once.
static float round_to_odd(double value) {
  const float nearest = (float)value;
  uint32_t bits;
  memcpy(&bits, &nearest, sizeof bits);
  if (nearest == value || bits % 2 == 1) return nearest;
  return nextafterf(nearest, value > nearest ? INFINITY : -INFINITY);
}

static void convert_one(enum lutra_datatype from, const void* input, enum lutra_datatype to,
                        void* output) {
  die_unless_success(lutra_run_unary_elementwise_nc(lutra_unary_convert, from, to, NULL, NULL, NULL,
                                                    LUTRA_FLAG_NO_SATURATION, 1, 1, 1, 1, NULL,
                                                    input, output));
}

static void store_float(const char* word, const struct tensor* number) {
  const double value = real_value(word, number->datatype);
  float rounded = number->datatype == lutra_datatype_fp32 ? (float)value : round_to_odd(value);
  convert_one(lutra_datatype_fp32, &rounded, number->datatype, number->data);
  convert_one(number->datatype, number->data, lutra_datatype_fp32, &rounded);
  if (!isfinite(rounded) && isfinite(value)) refuse_as_too_large(word, number->datatype);
}

struct tensor number_tensor(const char* word, enum lutra_datatype datatype) {
  const struct tensor number = {.datatype = datatype,
                                .data = allocate_or_die(lutra_datatype_size(datatype))};
  switch (datatype) {
    case lutra_datatype_bool:
      store_integer(word, 0, 1, &number);
      break;
    case lutra_datatype_qint8:
      store_integer(word, INT8_MIN, INT8_MAX, &number);
      break;
    case lutra_datatype_quint8:
      store_integer(word, 0, UINT8_MAX, &number);
      break;
    case lutra_datatype_qint4:
      store_integer(word, -8, 7, &number);
      break;
    case lutra_datatype_quint4:
      store_integer(word, 0, 15, &number);
      break;
    case lutra_datatype_qint16:
      store_integer(word, INT16_MIN, INT16_MAX, &number);
      break;
    case lutra_datatype_qint32:
    case lutra_datatype_int32:
      store_integer(word, INT32_MIN, INT32_MAX, &number);
      break;
    case lutra_datatype_int64:
      store_integer(word, INT64_MIN, INT64_MAX, &number);
      break;
    case lutra_datatype_fp64:
      *(double*)number.data = real_value(word, datatype);
      break;
    default:
      store_float(word, &number);
  }
  return number;
}

struct tensor quantized_number(const char* word, enum lutra_datatype datatype,
                               struct lutra_quantization_params* quantization) {
  const double real = real_value(word, lutra_datatype_fp32);
  const float scale = real == 0 ? 1 : fabsf((float)real);
  if (!isnormal(scale))
    die("%s has no code; beside codes, a number is 0 or a finite, normal fp32 value", word);
  // The code is a step from the zero point, and every datatype of codes has 0, 1 and 2.
  *quantization = (struct lutra_quantization_params){.scale = scale, .zero_point = 1};
  return number_tensor(real < 0 ? "0" : real == 0 ? "1" : "2", datatype);
}
