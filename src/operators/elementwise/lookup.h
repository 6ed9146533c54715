// Tables of 256 bytes, for the operators that become one.
#pragma once

#include "microkernels/table/registry.h"
#include "src/core/every_byte.h"
#include "src/core/target.h"
#include "src/engine/program.h"

// For the table operations that do not depend on the datatype.
static inline const struct lutra_kernel* table_kernel(const struct lutra_target* target,
                                                      enum lutra_table_operation operation) {
  return find_table_kernel(target->features, (struct lutra_kernel_key){.operation = operation,
                                                                       .a = lutra_datatype_bits8,
                                                                       .y = lutra_datatype_bits8});
}

static inline void make_lookup_step(struct lutra_step* step, const struct lutra_target* target,
                                    const uint8_t table[256]) {
  step->kernel = table_kernel(target, lutra_table_lut);
  memcpy(step->params.table, table, sizeof step->params.table);
}

// Looks up `count` adjacent bytes.
void lutra_look_up(const struct lutra_target* target, const uint8_t table[256], size_t count,
                   const void* input, void* output, pthreadpool_t threadpool);
