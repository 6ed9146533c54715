// The loop engine's choices: the order of the dimensions, the tile, and what to stage.
#include "src/dispatch.h"
#include "src/loop.h"

enum {
  // Of a transposed operand, so that a tile uses the whole of each cache line that it touches.
  transposed_bytes = 64,
  // Of the first input, in a tile of several steps on tensors that outgrow the cache.
  brief_tile_bytes = 1024,
};

static size_t first_size(const struct lutra_program* program) {
  return size_max(program->element_sizes[0], 1);
}

static void swap(struct lutra_dimension* a, struct lutra_dimension* b) {
  const struct lutra_dimension was_a = *a;
  *a = *b;
  *b = was_a;
}

static bool continues(const struct lutra_dimension* inner, const struct lutra_dimension* outer,
                      size_t operands) {
  for (size_t operand = 0; operand < operands; operand++) {
    if (outer->strides[operand] != inner->strides[operand] * inner->extent) return false;
  }
  return true;
}

// Puts the dimensions in the first output's order, drops those of one element, and joins those that
// every operand runs straight through.
static void merge_dimensions(struct lutra_loop* loop, const struct lutra_program* program) {
  struct lutra_dimension* dimensions = loop->dimensions;
  const size_t output = program->inputs;
  size_t rank = 0;
  loop->elements = 1;
  for (size_t next = 0; next < loop->rank; next++) {
    loop->elements *= dimensions[next].extent;
    if (dimensions[next].extent == 1) continue;
    if (next != rank) dimensions[rank] = dimensions[next];
    for (size_t d = rank++;
         d != 0 && dimensions[d].strides[output] < dimensions[d - 1].strides[output]; d--)
      swap(&dimensions[d], &dimensions[d - 1]);
  }
  loop->rank = rank == 0 ? 0 : 1;
  for (size_t next = 1; next < rank; next++) {
    struct lutra_dimension* last = &dimensions[loop->rank - 1];
    if (continues(last, &dimensions[next], program->operands)) {
      last->extent *= dimensions[next].extent;
    } else if (loop->rank++ != next) {
      last[1] = dimensions[next];
    }
  }
  for (; loop->rank < 2; loop->rank++) {
    dimensions[loop->rank].extent = 1;
    for (size_t operand = 0; operand < program->operands; operand++)
      dimensions[loop->rank].strides[operand] = program->element_sizes[operand];
  }
}

// If an operand's elements lie closer along another dimension than along the columns, makes that
// the rows, and returns how many of them a tile should have. Otherwise returns 1.
static size_t choose_transposed_rows(struct lutra_loop* loop, const struct lutra_program* program) {
  struct lutra_dimension* dimensions = loop->dimensions;
  for (size_t operand = 0; operand < program->operands; operand++) {
    size_t closest = 0;
    for (size_t d = 1; d < loop->rank; d++) {
      const size_t stride = dimensions[d].strides[operand];
      if (dimensions[d].extent > 1 && stride != 0 && stride < dimensions[closest].strides[operand])
        closest = d;
    }
    if (closest == 0) continue;
    swap(&dimensions[1], &dimensions[closest]);
    return size_min(dimensions[1].extent, transposed_bytes / program->element_sizes[operand]);
  }
  return 1;
}

// The most that fit, and if possible a number that makes whole blocks with the other side.
static size_t side_of_tile(size_t capacity, size_t other_side) {
  const size_t most = capacity / other_side;
  size_t multiple = lutra_whole_block / size_min(other_side & (0 - other_side), lutra_whole_block);
  while (multiple > most) multiple /= 2;
  return most & ~(multiple - 1);
}

// How many elements a tile has room for, with these operands staged.
static size_t tile_capacity(const struct lutra_program* program, unsigned staged) {
  size_t size = sizeof(uint32_t) * program->temporaries;
  for (size_t operand = 0; operand < program->operands; operand++)
    size += staged >> operand & 1 ? program->element_sizes[operand] : 0;
  if (program->step_count == 1) return lutra_stage_size / 2 / size_max(size, 1);
  // The steps may also work in an output's tile.
  return lutra_stage_size / size_max(size, first_size(program));
}

static size_t tensor_size(const struct lutra_loop* loop, const struct lutra_program* program,
                          size_t operand) {
  size_t size = program->element_sizes[operand];
  for (size_t d = 0; d < loop->rank; d++)
    size *= loop->dimensions[d].strides[operand] == 0 ? 1 : loop->dimensions[d].extent;
  return size;
}

static bool outgrows(const struct lutra_loop* loop, const struct lutra_program* program,
                     size_t cache) {
  for (size_t operand = 0; operand < program->operands; operand++) {
    const size_t size = tensor_size(loop, program, operand);
    if (size >= cache) return true;
    cache -= size;
  }
  return false;
}

static bool cpu_streams(void) { return lutra_least_streamed_size != SIZE_MAX; }

// Prefetching pays once the tensors outgrow the second cache, for those that the first cannot hold.
// The CPUs that stream fetch better from the last cache by themselves, by up to a third.
static unsigned choose_prefetched(const struct lutra_loop* loop,
                                  const struct lutra_program* program) {
  enum { first_cache = 32 << 10, second_cache = 768 << 10 };
  if (!outgrows(loop, program, cpu_streams() ? lutra_least_streamed_size : second_cache)) return 0;
  unsigned large = 0;
  for (size_t operand = 0; operand < program->operands; operand++)
    large |= (unsigned)(tensor_size(loop, program, operand) >= first_cache) << operand;
  return large;
}

// Beyond this, a kernel takes strided rows sooner than they are copied together. A costly
// kernel loses more in its tail than the copies take.
static size_t longest_copied_row(const struct lutra_program* program) {
  return program->cost >= 20 ? 255 / first_size(program) : size_min(47, 63 / first_size(program));
}

static void choose_tile(struct lutra_loop* loop, const struct lutra_program* program) {
  const size_t transposed_rows = choose_transposed_rows(loop, program);
  const struct lutra_dimension *columns = &loop->dimensions[0], *rows = &loop->dimensions[1];
  // A bit for each operand.
  unsigned broken_along_row = 0, broken_between_rows = 0, constant = 0, same_in_each_row = 0;
  bool has_gaps = false, has_column = false;
  for (size_t operand = 0; operand < program->operands; operand++) {
    const size_t size = program->element_sizes[operand];
    const size_t column_stride = columns->strides[operand], row_stride = rows->strides[operand];
    const bool skips = row_stride != size * columns->extent;
    broken_along_row |= (unsigned)(column_stride != size) << operand;
    broken_between_rows |= (unsigned)skips << operand;
    constant |= (unsigned)(column_stride == 0) << operand;
    same_in_each_row |= (unsigned)(row_stride == 0) << operand;
    has_column |= column_stride == 0 && row_stride != 0;
    has_gaps |= skips && column_stride == size && row_stride != 0;
  }
  const unsigned broken = broken_along_row | broken_between_rows;
  const unsigned prefetched = choose_prefetched(loop, program);
  // The memory stands idle during the steps that do not touch it, unless they are brief.
  const bool is_brief = program->step_count > 1 && prefetched != 0;
  const size_t most_elements = is_brief ? brief_tile_bytes / first_size(program) : SIZE_MAX;
  const bool may_stream = cpu_streams() && program->operands == program->inputs + 1;
  const unsigned held_back = (unsigned)(may_stream && is_brief) << program->inputs;
  const size_t capacity = size_min(tile_capacity(program, broken | held_back), most_elements);
  const size_t longest_joined = size_min(capacity / size_max(transposed_rows, 2),
                                         has_gaps ? longest_copied_row(program) : SIZE_MAX);
  loop->repeats = 0;
  // A column spreads over a long row for less as a repeat than as a whole tile.
  const bool repeats_column =
      has_column && transposed_rows == 1 &&
      columns->extent >= (program->step_count == 1 ? 256 / first_size(program) : 256);
  if (rows->extent > 1 && columns->extent <= longest_joined && !repeats_column) {
    loop->staged = (uint16_t)broken;
    loop->tile_columns = columns->extent;
    // Filling a tile with one row should be a small part of the work.
    const size_t filled = size_max(loop->elements / 16, size_max(512, columns->extent));
    const bool is_filled_once = program->step_count == 1 && (broken & ~same_in_each_row) == 0;
    loop->tile_rows =
        side_of_tile(is_filled_once ? size_min(capacity, filled) : capacity, columns->extent);
  } else if (transposed_rows > 1) {
    loop->staged = (uint16_t)((1u << program->operands) - 1);
    loop->tile_rows = transposed_rows;
    loop->tile_columns = side_of_tile(tile_capacity(program, loop->staged), transposed_rows);
  } else {
    loop->repeats = (uint16_t)(constant & program->may_repeat);
    loop->staged = (uint16_t)(broken_along_row & ~loop->repeats);
    loop->tile_rows = 1;
    loop->tile_columns =
        side_of_tile(size_min(tile_capacity(program, loop->staged | held_back), most_elements), 1);
  }
  loop->prefetched = (uint16_t)(prefetched & ~(loop->staged | loop->repeats));
  const size_t run = loop->tile_rows * size_min(loop->tile_columns, columns->extent);
  loop->streamed = may_stream && run >= 256 ? loop->prefetched & 1u << program->inputs : 0;
  loop->held_back = loop->streamed & held_back;
  loop->takes_tiles_at_once = program->step_count == 1 && (loop->staged & ~same_in_each_row) == 0 &&
                              (loop->staged == 0 || loop->tile_columns == columns->extent);
  loop->is_one_row = program->step_count == 1 && rows->extent == 1 && loop->staged == 0;
}

void lutra_plan_loop(struct lutra_loop* loop, const struct lutra_program* program) {
  merge_dimensions(loop, program);
  loop->is_one_row = false;
  if (loop->elements != 0) choose_tile(loop, program);
}
