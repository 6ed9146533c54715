#include "src/core/checks.h"

#include <inttypes.h>
#include <math.h>

enum lutra_status lutra_check_arithmetic_flags(uint32_t flags) {
  if (flags <= LUTRA_FLAG_ARITHMETIC_ONNX && (flags & (flags - 1)) == 0)
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "flags is 0x%" PRIx32 "; it must be 0 or one LUTRA_FLAG_ARITHMETIC_* flag",
                    flags);
}

const char* lutra_framework_name(uint32_t flag) {
  static const char* const names[] = {"TVM", "ExecuTorch", "TFLite", "ONNX"};
  return names[__builtin_ctz(flag)];
}

static enum lutra_status check_code(const char* name, const char* field, int32_t code,
                                    enum lutra_datatype datatype) {
  if (code >= lowest_code(datatype) && code <= highest_code(datatype)) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "%s->%s is %" PRId32 "; for %s it must be from %" PRId32 " to %" PRId32, name,
                    field, code, lutra_datatype_name(datatype), lowest_code(datatype),
                    highest_code(datatype));
}

enum lutra_status lutra_check_quantization(const char* name, enum lutra_datatype datatype,
                                           const struct lutra_quantization_params* given,
                                           struct lutra_quantization_params* checked) {
  if (!takes_scale(datatype)) return lutra_status_success;
  if (given == NULL && is_small_float(datatype)) {
    *checked = (struct lutra_quantization_params){0, 1, 0, highest_code(datatype)};
    return lutra_status_success;
  }
  if (given == NULL) {
    return LUTRA_FAIL(invalid_parameter, "%s is NULL; %s needs a scale and a zero point", name,
                      lutra_datatype_name(datatype));
  }
  if (!isnormal(given->scale) || given->scale < 0) {
    return LUTRA_FAIL(invalid_parameter, "%s->scale is %g; it must be positive, finite and normal",
                      name, given->scale);
  }
  if (is_small_float(datatype) && (given->zero_point | given->quant_min | given->quant_max) != 0) {
    return LUTRA_FAIL(
        invalid_parameter,
        "%s has a zero_point, quant_min or quant_max that is not 0; %s takes only a scale", name,
        lutra_datatype_name(datatype));
  }
  LUTRA_RETURN_IF_ERROR(check_code(name, "zero_point", given->zero_point, datatype));
  LUTRA_RETURN_IF_ERROR(check_code(name, "quant_min", given->quant_min, datatype));
  LUTRA_RETURN_IF_ERROR(check_code(name, "quant_max", given->quant_max, datatype));
  if (given->quant_min > given->quant_max) {
    return LUTRA_FAIL(invalid_parameter,
                      "%s->quant_min is %" PRId32 "; it must not be above quant_max, %" PRId32,
                      name, given->quant_min, given->quant_max);
  }
  *checked = *given;
  if (given->quant_min == 0 && given->quant_max == 0) {
    checked->quant_min = lowest_code(datatype);
    checked->quant_max = highest_code(datatype);
  }
  return lutra_status_success;
}
