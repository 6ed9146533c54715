// The datatypes that argsort, topk and searchsorted give indices in.
#pragma once

#include "src/checks.h"

static inline enum lutra_status check_index_type(enum lutra_datatype datatype) {
  if (datatype == lutra_datatype_int32 || datatype == lutra_datatype_int64 ||
      datatype == lutra_datatype_fp32 || datatype == lutra_datatype_fp64)
    return lutra_status_success;
  return refuse_datatype("index_datatype", datatype, "int32, int64, fp32 or fp64");
}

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
