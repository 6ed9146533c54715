// The argument checks that operators share. `name` is the argument's name in include/lutra.h.
#pragma once

#include <inttypes.h>
#include <stdbool.h>

#include "include/lutra.h"
#include "src/error.h"

static inline enum lutra_status check_pointer(const char* name, const void* pointer) {
  if (pointer == NULL) return LUTRA_FAIL(invalid_parameter, "%s is NULL", name);
  return lutra_status_success;
}

// As invalid if there is no such datatype, and otherwise as unsupported.
static inline enum lutra_status refuse_datatype(const char* name, enum lutra_datatype datatype,
                                                const char* allowed) {
  if (lutra_datatype_size(datatype) == 0) {
    return LUTRA_FAIL(invalid_parameter, "%s is %d, which is no datatype; it must be %s", name,
                      (int)datatype, allowed);
  }
  return LUTRA_FAIL(unsupported_parameter, "%s is %s; it must be %s", name,
                    lutra_datatype_name(datatype), allowed);
}

// One of the six datatypes that operators compute with.
static inline enum lutra_status check_element_type(const char* name, enum lutra_datatype datatype) {
  if (datatype >= lutra_datatype_fp32 && datatype <= lutra_datatype_quint8)
    return lutra_status_success;
  return refuse_datatype(name, datatype, "fp32, fp16, bf16, int32, qint8 or quint8");
}

static inline enum lutra_status check_no_flags(uint32_t flags) {
  if (flags == 0) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "flags is 0x%" PRIx32 "; this call takes none", flags);
}

// At most one LUTRA_FLAG_ARITHMETIC_* flag, and no other.
enum lutra_status lutra_check_arithmetic_flags(uint32_t flags);

// The framework that a checked, nonzero flag names.
const char* lutra_framework_name(uint32_t flag);

// For an 8-bit datatype, checks `given` and copies it to `checked` with the limits spelled out.
enum lutra_status lutra_check_quantization(const char* name, enum lutra_datatype datatype,
                                           const struct lutra_quantization_params* given,
                                           struct lutra_quantization_params* checked);

// a * b + c, if that is a size that an object can have.
static inline bool size_multiply_add(size_t a, size_t b, size_t c, size_t* result) {
  return !__builtin_mul_overflow(a, b, result) && !__builtin_add_overflow(*result, c, result) &&
         *result <= PTRDIFF_MAX;
}
