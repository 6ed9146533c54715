// The buffers that one task of the map engine works in, and the copies to and from them.
#pragma once

#include "src/engine/map.h"
#include "src/engine/stage.h"

struct map_job {
  const struct lutra_map_plan* plan;
  const struct lutra_program* program;
  const struct lutra_target* target;
  char* const* addresses;
  // The output's bit if the plan streams it and it is not in place. Otherwise 0.
  unsigned streamed;
  // That bit again, if there are several instructions. All but the last then work in a buffer.
  unsigned buffered;
};

// What a staged input's buffer holds. A broadcast input comes from the same place again, and is
// copied once.
struct contents {
  const char* source;
  size_t rows, columns;
};

struct stage {
  // By register.
  char* tiles[lutra_most_operands + lutra_most_temporaries];
  struct contents contents[LUTRA_FUSED_MAX_INPUTS];
};

// Gives each register that needs one a buffer in `memory`, and returns the bytes that they take.
// Without memory, it only counts them.
static inline size_t lay_out_stage(const struct map_job* job, char* memory, struct stage* stage) {
  const struct lutra_map_plan* plan = job->plan;
  const struct lutra_program* program = job->program;
  const size_t elements = size_min(plan->tile_rows * plan->tile_columns, plan->elements);
  size_t used = 0;
  for (size_t i = 0; i < (size_t)program->operands + program->temporaries; i++) {
    const bool is_operand = i < program->operands;
    if (is_operand && ((plan->staged | job->buffered) >> i & 1) == 0) continue;
    if (memory != NULL) stage->tiles[i] = memory + used;
    if (i < program->inputs) stage->contents[i] = (struct contents){NULL, 0, 0};
    const size_t size = is_operand ? program->element_sizes[i] : program->temporary_element_size;
    used += round_up(elements * size, lutra_stage_alignment) + (is_operand ? lutra_tile_slack : 0);
  }
  return used;
}

static inline ptrdiff_t row_stride_of(const struct lutra_map_plan* plan, size_t operand) {
  return plan->strides[operand][plan->column_rank];
}

static inline struct lutra_matrix tile_of(const struct map_job* job, size_t operand, size_t rows,
                                          size_t columns) {
  return (struct lutra_matrix){rows, columns, job->program->element_sizes[operand],
                               row_stride_of(job->plan, operand), job->plan->strides[operand][0]};
}

__attribute__((noinline, unused)) static void stage_uneven_input(const struct map_job* job,
                                                                 size_t input, const char* source,
                                                                 size_t rows, char* tile) {
  const struct lutra_map_plan* plan = job->plan;
  size_t offsets[lutra_most_folded], listed = 1;
  offsets[0] = 0;
  for (size_t d = 0; d < plan->column_rank; d++) {
    const size_t block = listed, end = block * plan->loops.extents[d];
    for (; listed < end; listed++)
      offsets[listed] = offsets[listed - block] + (size_t)plan->strides[input][d];
  }
  gather_listed_of(job->target)(rows, listed, job->program->element_sizes[input], source,
                                (size_t)row_stride_of(plan, input), offsets, tile);
}

static inline void stage_input(const struct map_job* job, size_t input, const char* source,
                               size_t rows, size_t columns, struct stage* stage) {
  struct contents* held = &stage->contents[input];
  // NOLINTNEXTLINE(clang-analyzer-core.*): laying out the stage has set it.
  if (held->source == source &&
      (rows == 1 ? columns <= held->columns : columns == held->columns && rows <= held->rows))
    return;
  *held = (struct contents){source, rows, columns};
  if (job->plan->uneven >> input & 1) {
    stage_uneven_input(job, input, source, rows, stage->tiles[input]);
  } else {
    stage_in(job->target, tile_of(job, input, rows, columns), source, stage->tiles[input],
             columns * job->program->element_sizes[input]);
  }
}
