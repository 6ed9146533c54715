// Runs a planned loop.
#include "src/loop.h"

#include <stdalign.h>

#include "src/dispatch.h"
#include "src/parallel.h"

struct job {
  const struct lutra_loop* loop;
  const struct lutra_program* program;
  char* const* addresses;
  // The loop's bit, or 0.
  unsigned streamed;
};

// What a staged input's buffer holds. A broadcast input comes from the same place again, and is
// copied once.
struct contents {
  const char* source;
  size_t rows, columns;
};

struct registers {
  char* tiles[lutra_most_operands + lutra_most_temporaries];
  struct contents contents[LUTRA_FUSED_MAX_INPUTS];
  // By step.
  struct lutra_rows rows[LUTRA_FUSED_MAX_STEPS + LUTRA_FUSED_MAX_OUTPUTS];
};

static inline struct lutra_strides strides_of(const struct lutra_loop* loop, size_t operand) {
  return (struct lutra_strides){loop->dimensions[1].strides[operand],
                                loop->dimensions[0].strides[operand]};
}

static inline void stage_input(const struct job* job, size_t input, const char* source, size_t rows,
                               size_t columns, struct registers* registers) {
  struct contents* held = &registers->contents[input];
  if (held->source == source &&
      (rows == 1 ? columns <= held->columns : columns == held->columns && rows <= held->rows))
    return;
  *held = (struct contents){source, rows, columns};
  const size_t size = job->program->element_sizes[input];
  const struct lutra_strides strides = strides_of(job->loop, input);
  if (strides.column <= size) {
    best_kernels()->gather.gather(rows, columns, size, source, strides.row, strides.column,
                                  registers->tiles[input]);
  } else {
    best_kernels()->transpose.transpose(rows, columns, size, source, strides,
                                        registers->tiles[input],
                                        (struct lutra_strides){columns * size, size});
  }
}

static inline void unstage_output(const struct job* job, size_t output, const char* tile,
                                  size_t rows, size_t columns, char* destination) {
  const size_t size = job->program->element_sizes[output];
  const struct lutra_strides strides = strides_of(job->loop, output);
  if (strides.column == size) {
    best_kernels()->scatter.scatter(rows, columns * size, tile, destination, strides.row);
  } else {
    best_kernels()->transpose.transpose(rows, columns, size, tile,
                                        (struct lutra_strides){columns * size, size}, destination,
                                        strides);
  }
}

// The last two have a bit for each operand that the step would have to wait for.
static inline unsigned hints_of(const struct job* job, const struct lutra_step* step,
                                unsigned far_inputs, unsigned far_outputs) {
  const unsigned repeats = job->loop->repeats;
  return (repeats >> step->a & 1) * lutra_repeats_a | (repeats >> step->b & 1) * lutra_repeats_b |
         (far_inputs >> step->a & 1) * lutra_prefetches_a |
         (far_inputs >> step->b & 1) * lutra_prefetches_b |
         (far_outputs >> step->y & 1) * lutra_prefetches_y |
         ((far_outputs & job->streamed) >> step->y & 1) * lutra_streams_y;
}

static inline void run_tile(const struct job* job, char* const corners[], size_t rows,
                            size_t columns, struct registers* registers) {
  const struct lutra_program* program = job->program;
  const unsigned staged = job->loop->staged, held_back = job->loop->held_back;
  char** tiles = registers->tiles;
  for (size_t operand = 0; operand < program->operands; operand++) {
    if (((staged | held_back) >> operand & 1) == 0) {
      tiles[operand] = corners[operand];
    } else if (operand < program->inputs) {
      stage_input(job, operand, corners[operand], rows, columns, registers);
    }
  }
  for (size_t i = 0; i < program->step_count; i++) {
    const struct lutra_step* step = &program->steps[i];
    char* y = held_back != 0 && i + 1 == program->step_count ? corners[step->y] : tiles[step->y];
    step->kernel->elementwise(rows * columns, tiles[step->a], tiles[step->b], y, &step->params,
                              &registers->rows[i]);
  }
  for (size_t output = program->inputs; output < program->operands; output++) {
    if (staged >> output & 1)
      unstage_output(job, output, tiles[output], rows, columns, corners[output]);
  }
}

// The tiles become the kernel's rows.
static void run_tiles_at_once(const struct job* job, char* const starts[], size_t rows,
                              size_t columns, struct registers* registers) {
  const struct lutra_loop* loop = job->loop;
  const struct lutra_step* step = job->program->steps;
  const size_t* strides = loop->dimensions[1].strides;
  char** tiles = registers->tiles;
  for (size_t done = 0; done != rows;) {
    const size_t height = size_min(rows - done, loop->tile_rows), count = (rows - done) / height;
    for (size_t operand = 0; operand < job->program->operands; operand++) {
      if (loop->staged >> operand & 1) {
        stage_input(job, operand, starts[operand], height, columns, registers);
      } else {
        tiles[operand] = starts[operand] + done * strides[operand];
      }
    }
    const struct lutra_rows tall_rows = {count, height * strides[step->a],
                                         height * strides[step->b], height * strides[step->y],
                                         registers->rows[0].hints};
    step->kernel->elementwise(height * columns, tiles[step->a], tiles[step->b], tiles[step->y],
                              &step->params, &tall_rows);
    done += count * height;
  }
}

static void run_rows(const struct job* job, char* const starts[], size_t rows, size_t columns,
                     struct registers* registers) {
  const struct lutra_loop* loop = job->loop;
  if (loop->takes_tiles_at_once) {
    run_tiles_at_once(job, starts, rows, columns, registers);
    return;
  }
  for (size_t row = 0; row < rows; row += loop->tile_rows) {
    for (size_t column = 0; column < columns; column += loop->tile_columns) {
      char* corners[lutra_most_operands];
      for (size_t operand = 0; operand < job->program->operands; operand++) {
        const struct lutra_strides strides = strides_of(loop, operand);
        corners[operand] = starts[operand] + row * strides.row + column * strides.column;
      }
      run_tile(job, corners, size_min(rows - row, loop->tile_rows),
               size_min(columns - column, loop->tile_columns), registers);
    }
  }
}

enum {
  // Each buffer is rounded up, and a staged operand's has slack.
  padded_stage_size =
      lutra_stage_size + (2 * lutra_most_operands + lutra_most_temporaries) * lutra_tile_slack,
};

static void share_out(const struct job* job, char* memory, struct registers* registers) {
  const struct lutra_loop* loop = job->loop;
  const struct lutra_program* program = job->program;
  const size_t elements = loop->tile_rows * loop->tile_columns;
  for (size_t operand = 0; operand < program->operands; operand++) {
    if (((loop->staged | loop->held_back) >> operand & 1) == 0) continue;
    if (operand < program->inputs) registers->contents[operand] = (struct contents){NULL, 0, 0};
    registers->tiles[operand] = memory;
    memory +=
        round_up(elements * program->element_sizes[operand], lutra_tile_slack) + lutra_tile_slack;
  }
  const unsigned far = loop->prefetched & ~(unsigned)loop->held_back;
  for (size_t i = 0; i < program->step_count; i++) {
    const unsigned far_outputs = i + 1 == program->step_count ? loop->prefetched : far;
    registers->rows[i] = (struct lutra_rows){
        .count = 1, .hints = hints_of(job, &program->steps[i], far, far_outputs)};
  }
  for (size_t i = 0; i < program->temporaries; i++) {
    registers->tiles[program->operands + i] = memory;
    memory += round_up(elements * sizeof(uint32_t), lutra_tile_slack);
  }
}

static inline void finish_streaming(const struct job* job) {
#ifdef __x86_64__
  if (job->streamed != 0) __builtin_ia32_sfence();
#endif
  (void)job;
}

static void run_tiles(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_loop* loop = job->loop;
  const struct lutra_dimension* dimensions = loop->dimensions;
  const size_t row_length = dimensions[0].extent;
  alignas(lutra_tile_slack) char memory[padded_stage_size];
  struct registers registers;
  share_out(job, memory, &registers);

  size_t index[LUTRA_MAX_DIMS] = {0};
  for (size_t d = 0, rest = begin; rest != 0; d++) {
    index[d] = rest % dimensions[d].extent;
    rest /= dimensions[d].extent;
  }
  for (size_t left = end - begin; left != 0;) {
    char* starts[lutra_most_operands];
    for (size_t operand = 0; operand < job->program->operands; operand++) {
      starts[operand] = job->addresses[operand];
      for (size_t d = 0; d < loop->rank; d++)
        starts[operand] += index[d] * dimensions[d].strides[operand];
    }
    // Part of a row at either end of the range, and whole rows between.
    const size_t columns = size_min(row_length - index[0], left);
    size_t rows = columns == row_length ? dimensions[1].extent - index[1] : 1;
    if (rows * columns > left) rows = left / columns;
    run_rows(job, starts, rows, columns, &registers);
    left -= rows * columns;
    index[0] += columns;
    index[1] += rows - 1;
    for (size_t d = 0; left != 0 && index[d] == dimensions[d].extent; d++) {
      index[d] = 0;
      index[d + 1]++;
    }
  }
  finish_streaming(job);
}

static void run_one_row(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_step* step = job->program->steps;
  const size_t* strides = job->loop->dimensions[0].strides;
  const size_t size = strides[step->y];
  const unsigned far = job->loop->prefetched;
  const struct lutra_rows row = {.count = 1, .hints = hints_of(job, step, far, far)};
  // A store that straddles two cache lines costs more than a load that does.
  const size_t misfit = (0 - (uintptr_t)(job->addresses[step->y] + begin * size)) % 64;
  const size_t head = end - begin > lutra_few_elements ? misfit >> (size / 2) : 0;
  for (size_t stop = head == 0 ? end : begin + head; begin != end; begin = stop, stop = end) {
    step->kernel->elementwise(stop - begin, job->addresses[step->a] + begin * strides[step->a],
                              job->addresses[step->b] + begin * strides[step->b],
                              job->addresses[step->y] + begin * size, &step->params, &row);
  }
  finish_streaming(job);
}

// In place, the lines are in the cache already, and streaming them loses a third.
static unsigned streamed_unless_in_place(const struct lutra_loop* loop,
                                         const struct lutra_program* program,
                                         char* const addresses[]) {
  for (size_t input = 0; loop->streamed != 0 && input < program->inputs; input++) {
    if (addresses[input] == addresses[program->inputs]) return 0;
  }
  return loop->streamed;
}

void lutra_run_loop(const struct lutra_loop* loop, const struct lutra_program* program,
                    char* const addresses[], pthreadpool_t threadpool) {
  if (loop->elements == 0) return;
  const struct job job = {loop, program, addresses,
                          streamed_unless_in_place(loop, program, addresses)};
  const size_t row_length = loop->dimensions[0].extent;
  const bool joins_rows =
      !loop->is_one_row && loop->tile_rows > 1 && loop->tile_columns == row_length;
  lutra_parallelize(threadpool, loop->is_one_row ? run_one_row : run_tiles, &job, loop->elements,
                    joins_rows ? row_length : lutra_whole_block, program->cost);
}
