// The argument checks that operators share. `name` is the argument's name in include/lutra.h.
#pragma once

#include <inttypes.h>
#include <stdbool.h>

#include "src/core/datatype.h"

static inline enum lutra_status check_pointer(const char* name, const void* pointer) {
  if (pointer == NULL) return LUTRA_FAIL(invalid_parameter, "%s is NULL", name);
  return lutra_status_success;
}

// `rule` ends the message, as in "topk takes only LUTRA_FLAG_ZERO_K_IS_EMPTY".
static inline enum lutra_status check_known_flags(uint32_t flags, uint32_t allowed,
                                                  const char* rule) {
  if ((flags & ~allowed) == 0) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "flags is 0x%" PRIx32 "; %s", flags, rule);
}

static inline enum lutra_status check_no_flags(uint32_t flags) {
  return check_known_flags(flags, 0, "this call takes none");
}

// At most one LUTRA_FLAG_ARITHMETIC_* flag, and no other.
enum lutra_status lutra_check_arithmetic_flags(uint32_t flags);

// The framework that a checked, nonzero flag names.
const char* lutra_framework_name(uint32_t flag);

// For a datatype that takes a scale, checks `given` and copies it to `checked` with the limits
// spelled out. Looking at a scale can raise a flag, so this needs the default floating-point
// environment.
enum lutra_status lutra_check_quantization(const char* name, enum lutra_datatype datatype,
                                           const struct lutra_quantization_params* given,
                                           struct lutra_quantization_params* checked);

// The nearest code within limits that have been checked.
static inline int32_t limit_code(int64_t code, const struct lutra_quantization_params* limits) {
  if (code < limits->quant_min) return limits->quant_min;
  return code > limits->quant_max ? limits->quant_max : (int32_t)code;
}

// a * b + c, if that is a size that an object can have.
static inline bool size_multiply_add(size_t a, size_t b, size_t c, size_t* result) {
  return !__builtin_mul_overflow(a, b, result) && !__builtin_add_overflow(*result, c, result) &&
         *result <= PTRDIFF_MAX;
}
