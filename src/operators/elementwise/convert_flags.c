#include "src/operators/elementwise/convert_flags.h"

#include "src/operators/elementwise/framework.h"

// NULL if the framework's arithmetic suits the convert.
static const char* why_not_arithmetic(enum lutra_datatype input, enum lutra_datatype output,
                                      uint32_t flag) {
  const uint32_t reals = lutra_floats | lutra_scaled_types;
  if (flag == 0 || !(takes_scale(input) || takes_scale(output))) return NULL;
  if (!is_in_set(input, reals) || !is_in_set(output, reals))
    return "only quantize, dequantize and requantize do";
  if (is_small_float(input) || is_small_float(output))
    return flag == LUTRA_FLAG_ARITHMETIC_ONNX ? NULL : "fp8 and fp4 take only the ONNX flag";
  const bool has_wide_code =
      (is_quantized(input) && is_quantized(output)) && (bits_of(input) > 8 || bits_of(output) > 8);
  return has_wide_code && computes_in_integers(flag)
             ? "it can requantize only codes of up to 8 bits"
             : NULL;
}

enum lutra_status lutra_check_convert_flags(enum lutra_datatype input, enum lutra_datatype output,
                                            uint32_t flags) {
  const char *from = lutra_datatype_name(input), *to = lutra_datatype_name(output);
  if (flags & LUTRA_FLAG_TRUNCATE && (takes_scale(input) || takes_scale(output))) {
    return LUTRA_FAIL(unsupported_parameter,
                      "flags has LUTRA_FLAG_TRUNCATE, which convert from %s to %s does not take; "
                      "it is for a float to an integer",
                      from, to);
  }
  if (flags & LUTRA_FLAG_NO_SATURATION && (is_quantized(output) || is_integer(output))) {
    return LUTRA_FAIL(unsupported_parameter,
                      "flags has LUTRA_FLAG_NO_SATURATION, but %s always saturates; it is for fp8",
                      to);
  }
  const char* reason = why_not_arithmetic(input, output, arithmetic_flag(flags));
  if (reason == NULL) return lutra_status_success;
  return LUTRA_FAIL(unsupported_parameter,
                    "flags asks for %s arithmetic, which convert from %s to %s does not have; %s",
                    lutra_framework_name(arithmetic_flag(flags)), from, to, reason);
}
