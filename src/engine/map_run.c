// Runs a plan of the map engine.
#include <stdalign.h>

#include "src/engine/map_buffers.h"
#include "src/engine/parallel.h"
#include "src/platform/cpu.h"
#include "src/platform/stack.h"

struct task {
  const struct map_job* job;
  struct stage stage;
  // By instruction.
  uint8_t hints[lutra_most_instructions];
};

static inline unsigned hints_of(const struct map_job* job, size_t number) {
  const struct lutra_instruction* instruction = &job->program->instructions[number];
  // A register's number can be past 31.
  const uint64_t prefetched = job->plan->prefetched & ~job->buffered;
  const uint64_t prefetched_outputs =
      number + 1 == job->program->length ? job->plan->prefetched : prefetched;
  unsigned hints =
      (prefetched_outputs >> instruction->output & 1) * lutra_prefetches_y |
      ((prefetched_outputs & job->streamed) >> instruction->output & 1) * lutra_streams_y;
  for (size_t i = 0; i < lutra_most_kernel_inputs; i++) {
    const uint64_t bit = UINT64_C(1) << instruction->inputs[i];
    hints |= (job->plan->repeats & bit ? lutra_repeats_a << i : 0) |
             (prefetched & bit ? lutra_prefetches_a << i : 0);
  }
  return hints;
}

// How many of `count` elements from y on come before the start of a cache line.
static inline size_t count_unaligned(const char* y, size_t size, size_t count) {
  return size_min((0 - (uintptr_t)y) % 64 >> __builtin_ctz((unsigned)size), count);
}

// Gives each row's elements before its first whole cache line a call of their own. Only from there
// can a kernel stream, and a store that straddles two lines costs more than a load that does.
static void execute_aligned(const struct lutra_instruction* instruction, size_t count,
                            char* const tiles[], char* y, const struct lutra_rows* rows) {
  const struct lutra_step* step = instruction->step;
  const struct lutra_kernel_key key = step->kernel->key;
  const struct lutra_rows one = {.count = 1, .hints = rows->hints};
  const size_t a_size = rows->hints & lutra_repeats_a ? 0 : size_of(key.a),
               b_size = rows->hints & lutra_repeats_b ? 0 : size_of(key.b),
               c_size = rows->hints & lutra_repeats_c ? 0 : size_of(key.c);
  for (size_t row = 0; row < rows->count; row++) {
    const char* a = tiles[instruction->inputs[0]] + row * rows->a_stride;
    const char* b = tiles[instruction->inputs[1]] + row * rows->b_stride;
    const char* c = tiles[instruction->inputs[2]] + row * rows->c_stride;
    char* to = y + row * rows->y_stride;
    const size_t head = count_unaligned(to, size_of(key.y), count);
    if (head != 0) map_function(step->kernel)(head, a, b, c, to, &step->params, &one);
    if (head == count) continue;
    map_function(step->kernel)(count - head, a + head * a_size, b + head * b_size,
                               c + head * c_size, to + head * size_of(key.y), &step->params, &one);
  }
}

static inline void execute_or_stream(const struct lutra_instruction* instruction, size_t count,
                                     char* const tiles[], char* y, const struct lutra_rows* rows) {
  // NOLINTNEXTLINE(clang-analyzer-core.*): each instruction has its hints.
  const bool aligns = rows->hints & lutra_streams_y && ((uintptr_t)y | rows->y_stride) % 64 != 0;
  (aligns ? execute_aligned : execute)(instruction, count, tiles, y, rows);
}

static inline void run_tile(struct task* task, char* const corners[], size_t rows, size_t columns) {
  const struct map_job* job = task->job;
  const struct lutra_program* program = job->program;
  const unsigned staged = job->plan->staged;
  char** tiles = task->stage.tiles;
  for (size_t operand = 0; operand < program->operands; operand++) {
    if (((staged | job->buffered) >> operand & 1) == 0) {
      tiles[operand] = corners[operand];
    } else if (operand < program->inputs) {
      stage_input(job, operand, corners[operand], rows, columns, &task->stage);
    }
  }
  struct lutra_rows row = lutra_one_row;
  for (size_t i = 0; i < program->length; i++) {
    const struct lutra_instruction* instruction = &program->instructions[i];
    const bool writes_output = job->buffered != 0 && i + 1 == program->length;
    row.hints = task->hints[i];
    execute_or_stream(instruction, rows * columns, tiles,
                      (writes_output ? corners : tiles)[instruction->output], &row);
  }
  for (size_t output = program->inputs; output < program->operands; output++) {
    if ((staged >> output & 1) == 0) continue;
    stage_out(job->target, tile_of(job, output, rows, columns), corners[output], tiles[output],
              columns * program->element_sizes[output]);
  }
}

// A kernel does not stream what is left after its last block, and a store that missed the cache
// would hold up all the streaming stores after it.
static void prefetch_tail(const char* y, size_t size, size_t count) {
  enum { widest_streamed_block = 64 };
  for (size_t at = (count - count % widest_streamed_block) * size; at < count * size; at += 64)
    __builtin_prefetch(y + at);
}

static void walk_tile_by_tile(struct task* task, char* const starts[], size_t rows,
                              size_t columns) {
  const struct lutra_map_plan* plan = task->job->plan;
  const size_t output = task->job->program->inputs;
  const struct lutra_strides to = strides_of_matrix(tile_of(task->job, output, rows, columns));
  // Along a streamed row, a short first tile lets all the others start on a cache line.
  const bool aligns = task->job->streamed != 0 && plan->tile_rows == 1 && plan->column_rank == 1;
  for (size_t row = 0; row < rows; row += plan->tile_rows) {
    const size_t head =
        aligns ? count_unaligned(starts[output] + row * to.row, to.column, plan->tile_columns) : 0;
    if (head != 0 && head < columns)
      prefetch_tail(starts[output] + row * to.row + head * to.column, to.column, columns - head);
    for (size_t column = 0, width = head != 0 ? head : plan->tile_columns; column < columns;
         column += width, width = plan->tile_columns) {
      char* corners[lutra_most_operands];
      for (size_t operand = 0; operand < task->job->program->operands; operand++) {
        // NOLINTNEXTLINE(clang-analyzer-core.*): every program has an output.
        corners[operand] = starts[operand] + row * row_stride_of(plan, operand) +
                           column * plan->strides[operand][0];
      }
      run_tile(task, corners, size_min(rows - row, plan->tile_rows),
               size_min(columns - column, width));
    }
  }
}

static void walk_tiles_at_once(struct task* task, char* const starts[], size_t rows,
                               size_t columns) {
  const struct map_job* job = task->job;
  const struct lutra_instruction* instruction = job->program->instructions;
  const uint8_t* inputs = instruction->inputs;
  const struct lutra_map_plan* plan = job->plan;
  char** tiles = task->stage.tiles;
  for (size_t done = 0; done != rows;) {
    const size_t height = size_min(rows - done, job->plan->tile_rows);
    for (size_t operand = 0; operand < job->program->operands; operand++) {
      if (job->plan->staged >> operand & 1) {
        stage_input(job, operand, starts[operand], height, columns, &task->stage);
      } else {
        tiles[operand] = starts[operand] + done * row_stride_of(plan, operand);
      }
    }
    const struct lutra_rows tall_rows = {
        .count = (rows - done) / height,
        .a_stride = height * row_stride_of(plan, inputs[0]),
        .b_stride = height * row_stride_of(plan, inputs[1]),
        .c_stride = height * row_stride_of(plan, inputs[2]),
        .y_stride = height * row_stride_of(plan, instruction->output),
        .hints = task->hints[0]};
    execute_or_stream(instruction, height * columns, tiles, tiles[instruction->output], &tall_rows);
    done += tall_rows.count * height;
  }
}

// Hands the walk part of a row at either end of the range, and whole rows between.
__attribute__((noinline)) static void walk_range(struct task* task, size_t begin, size_t end) {
  const struct map_job* job = task->job;
  const struct lutra_map_plan* plan = job->plan;
  const size_t length = plan->row_length, first_row = begin < length ? 0 : begin / length;
  struct lutra_iterator row;
  begin_iterating(&row, &plan->loops, plan->column_rank, first_row);
  // Where the columns span several dimensions, the range has only whole rows.
  for (size_t column = begin - first_row * length, left = end - begin; left != 0; column = 0) {
    char* starts[lutra_most_operands];
    for (size_t operand = 0; operand < job->program->operands; operand++) {
      const ptrdiff_t* strides = plan->strides[operand];
      starts[operand] =
          job->addresses[operand] + iterator_offset(&row, strides) + column * strides[0];
    }
    const size_t columns = size_min(length - column, left);
    size_t rows = columns == length ? steps_left(&row) : 1;
    if (rows * columns > left) rows = left / columns;
    if (plan->walk == lutra_walk_tiles_at_once) {
      walk_tiles_at_once(task, starts, rows, columns);
    } else {
      walk_tile_by_tile(task, starts, rows, columns);
    }
    left -= rows * columns;
    advance(&row, rows);
  }
}

// A small job takes little stack.
static void run_tiles(const void* context, size_t begin, size_t end) {
  struct task task;
  task.job = context;
  for (size_t i = 0; i < task.job->program->length; i++)
    task.hints[i] = (uint8_t)hints_of(task.job, i);
  const size_t size = lay_out_stage(task.job, NULL, &task.stage);
  alignas(lutra_tile_slack) char memory[stack_array_length(size)];
  touch_stack_pages(memory, sizeof memory);
  lay_out_stage(task.job, memory, &task.stage);
  walk_range(&task, begin, end);
  if (task.job->streamed != 0) finish_streaming_stores();
}

static void run_one_row(const void* context, size_t begin, size_t end) {
  const struct map_job* job = context;
  const struct lutra_instruction* instruction = job->program->instructions;
  const struct lutra_rows row = {.count = 1, .hints = hints_of(job, 0)};
  char* starts[lutra_most_operands];
  for (size_t operand = 0; operand < job->program->operands; operand++)
    starts[operand] = job->addresses[operand] + begin * job->plan->strides[operand][0];
  char* y = starts[instruction->output];
  const bool aligns = end - begin > lutra_few_elements && (uintptr_t)y % 64 != 0;
  (aligns ? execute_aligned : execute)(instruction, end - begin, starts, y, &row);
  if (job->streamed != 0) finish_streaming_stores();
}

// In place, the lines are in the cache already, and streaming them loses a third.
static unsigned streamed_unless_in_place(const struct lutra_map_plan* plan,
                                         const struct lutra_program* program,
                                         char* const addresses[]) {
  for (size_t input = 0; plan->streamed != 0 && input < program->inputs; input++) {
    // NOLINTNEXTLINE(clang-analyzer-core.*): each operand has an address.
    if (addresses[input] == addresses[program->inputs]) return 0;
  }
  return plan->streamed;
}

void lutra_run_map(const struct lutra_map_plan* plan, const struct lutra_program* program,
                   const struct lutra_target* target, char* const addresses[],
                   pthreadpool_t threadpool) {
  if (plan->elements == 0) return;
  const unsigned streamed = streamed_unless_in_place(plan, program, addresses);
  const struct map_job job = {plan,      program,  target,
                              addresses, streamed, program->length > 1 ? streamed : 0};
  const bool is_one_row = plan->walk == lutra_walk_one_row;
  const bool joins_rows = !is_one_row && plan->tile_columns == plan->row_length &&
                          (plan->tile_rows > 1 || plan->column_rank > 1);
  lutra_parallelize(threadpool, is_one_row ? run_one_row : run_tiles, &job, plan->elements,
                    joins_rows ? plan->row_length : lutra_whole_block, program->cost);
}

void lutra_run_dense_step(struct lutra_single_step* single, const struct lutra_target* target,
                          size_t count, const void* input, void* output, pthreadpool_t threadpool) {
  struct lutra_program program;
  make_program_of_step(&program, single);
  struct lutra_map_plan plan;
  plan_dense_map(&plan, &program, target, count);
  lutra_run_map(&plan, &program, target, (char* const[]){(char*)input, output}, threadpool);
}
