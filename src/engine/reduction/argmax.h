// The method of argmax and argmin: the first NaN, or else the first extreme. -0 equals +0.
#pragma once

#include "src/engine/reduction/method.h"

// For fp32, fp16, bf16, int32, int64, bool, qint8 or quint8, to positions of int32 or int64.
void lutra_choose_argmax(lutra_features features, enum lutra_datatype datatype,
                         enum lutra_datatype index_datatype, bool is_min,
                         struct lutra_method* method);
