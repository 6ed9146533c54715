// The check of indices that take, gather and scatter make before they write.
#pragma once

#include "microkernels/take/kernels.h"

// The time to follow one index, where copying a byte takes 1. Checking an index takes half as long.
enum { lutra_index_cost = 30 };

// That each is from -length to length - 1. The kernel is a lutra_take_find_fault for their
// datatype.
enum lutra_status lutra_check_indices(const struct lutra_kernel* find_fault, size_t count,
                                      const void* indices, size_t length, pthreadpool_t threadpool);
