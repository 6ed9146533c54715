// The buffers that one task of the map engine works in, and the copies to and from them.
#pragma once

#include "src/engine/map.h"
#include "src/engine/tile.h"

struct map_job {
  const struct lutra_map_plan* plan;
  const struct lutra_program* program;
  const struct lutra_target* target;
  char* const* addresses;
  // The plan's bit, or 0 in place.
  unsigned streamed;
  // That bit again, if there are several instructions. All but the last then work in a buffer.
  unsigned held_back;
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
    if (is_operand && ((plan->staged | job->held_back) >> i & 1) == 0) continue;
    if (memory != NULL) stage->tiles[i] = memory + used;
    if (i < program->inputs) stage->contents[i] = (struct contents){NULL, 0, 0};
    const size_t size = is_operand ? program->element_sizes[i] : program->temporary_element_size;
    used += round_up(elements * size, lutra_tile_slack) + (is_operand ? lutra_tile_slack : 0);
  }
  return used;
}

static inline struct lutra_strides strides_of(const struct lutra_map_plan* plan, size_t operand) {
  return (struct lutra_strides){plan->dimensions[plan->column_rank].strides[operand],
                                plan->dimensions[0].strides[operand]};
}

__attribute__((noinline, unused)) static void stage_uneven_input(const struct map_job* job,
                                                                 size_t input, const char* source,
                                                                 size_t rows, char* tile) {
  const struct lutra_map_plan* plan = job->plan;
  size_t offsets[lutra_most_folded], listed = 1;
  offsets[0] = 0;
  for (size_t d = 0; d < plan->column_rank; d++) {
    const size_t block = listed, end = block * plan->dimensions[d].extent;
    for (; listed < end; listed++)
      offsets[listed] = offsets[listed - block] + plan->dimensions[d].strides[input];
  }
  gather_listed_of(job->target)(rows, listed, job->program->element_sizes[input], source,
                                strides_of(plan, input).row, offsets, tile);
}

static inline void stage_input(const struct map_job* job, size_t input, const char* source,
                               size_t rows, size_t columns, struct stage* stage) {
  struct contents* held = &stage->contents[input];
  // NOLINTNEXTLINE(clang-analyzer-core.*): laying out the stage has set it.
  if (held->source == source &&
      (rows == 1 ? columns <= held->columns : columns == held->columns && rows <= held->rows))
    return;
  *held = (struct contents){source, rows, columns};
  const size_t size = job->program->element_sizes[input];
  const struct lutra_strides strides = strides_of(job->plan, input);
  char* tile = stage->tiles[input];
  if (job->plan->uneven >> input & 1) {
    stage_uneven_input(job, input, source, rows, tile);
  } else if (strides.column <= size) {
    gather_of(job->target)(rows, columns, size, source, strides.row, strides.column, tile);
  } else {
    transpose_of(job->target)(rows, columns, size, source, strides, tile,
                              (struct lutra_strides){columns * size, size});
  }
}

static inline void unstage_output(const struct map_job* job, size_t output, const char* tile,
                                  size_t rows, size_t columns, char* destination) {
  const size_t size = job->program->element_sizes[output];
  const struct lutra_strides strides = strides_of(job->plan, output);
  if (strides.column == size) {
    scatter_of(job->target)(rows, columns * size, tile, destination, strides.row);
  } else {
    transpose_of(job->target)(rows, columns, size, tile,
                              (struct lutra_strides){columns * size, size}, destination, strides);
  }
}
