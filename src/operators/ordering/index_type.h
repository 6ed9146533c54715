// The datatypes that argsort, topk and searchsorted give indices in.
#pragma once

#include "src/core/checks.h"

enum { lutra_index_types = DATATYPE(int32) | DATATYPE(int64) | DATATYPE(fp32) | DATATYPE(fp64) };

static inline enum lutra_status check_index_range(enum lutra_datatype datatype, size_t largest) {
  uint64_t limit = datatype == lutra_datatype_fp64 ? UINT64_C(1) << 53 : UINT64_MAX;
  if (datatype == lutra_datatype_fp32) limit = 1 << 24;
  if (datatype == lutra_datatype_int32) limit = INT32_MAX;
  if (largest <= limit) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "index_datatype is %s, which is exact up to %" PRIu64
                    "; this shape has indices up to %zu",
                    lutra_datatype_name(datatype), limit, largest);
}
