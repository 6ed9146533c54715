// Concatenates inputs that are each a matrix of rows of adjacent bytes.
#pragma once

#include "src/operators/movement/mover.h"

void lutra_run_join(const struct lutra_mover* mover, const struct lutra_joined_rows* joined,
                    size_t rows, char* output, pthreadpool_t threadpool);
