// The map engine's choices: the order of the dimensions, the tile, and what to stage.
#include "microkernels/tile/kernels.h"
#include "src/engine/map.h"

enum {
  // What the buffers of a task share. It fits any L1, beside the data that streams past.
  stage_size = lutra_has_small_stack ? 2560 : 16384,
  // The same for a program of one instruction.
  single_stage_size = lutra_has_small_stack ? stage_size : stage_size / 2,
  // The buffers' padding may add this much to it. More than that comes off their size.
  free_padding = lutra_has_small_stack ? 512 : 1024,
  // Of a transposed operand, so that a tile uses the whole of each cache line that it touches.
  transposed_bytes = 64,
  // No memory is fetched while an instruction works on temporaries. So for tensors that outgrow the
  // cache, a program of several instructions gets short tiles, with this much of the first input.
  uncached_tile_bytes = 1024,
  // A tensor that L1 can hold is not worth prefetching.
  least_prefetched_tensor = 32 << 10,
  // A shorter run of the output is not streamed, since its ends are a large part of it.
  least_streamed_run = 256,
};

static size_t first_size(const struct lutra_program* program) {
  return size_max(program->element_sizes[0], 1);
}

// Puts the dimensions in the first output's order, and leaves at least two.
static void simplify_loops(struct lutra_map_plan* plan, const struct lutra_program* program) {
  struct lutra_loops* loops = &plan->loops;
  plan->elements = count_iterations(loops);
  if (plan->elements == 0) return;
  merge_dimensions(loops, program->operands, plan->strides);
  if (loops->rank > 1) {
    sort_dimensions(loops, program->operands, plan->strides, program->inputs);
    merge_dimensions(loops, program->operands, plan->strides);
  }
  for (; loops->rank < 2; loops->rank++) {
    loops->extents[loops->rank] = 1;
    for (size_t operand = 0; operand < program->operands; operand++)
      plan->strides[operand][loops->rank] = program->element_sizes[operand];
  }
}

// How many elements a tile has room for, with a buffer for each of these operands.
static size_t tile_capacity(const struct lutra_program* program, unsigned buffered) {
  size_t size = (size_t)program->temporary_element_size * program->temporaries;
  size_t padding = (size_t)lutra_stage_alignment * program->temporaries;
  for (size_t operand = 0; operand < program->operands; operand++) {
    if ((buffered >> operand & 1) == 0) continue;
    size += program->element_sizes[operand];
    padding += (size_t)lutra_stage_alignment + lutra_tile_slack;
  }
  if (program->length == 1) return single_stage_size / size_max(size, 1);
  // The instructions may also work in an output's tile.
  return (stage_size + free_padding - size_max(padding, free_padding)) /
         size_max(size, first_size(program));
}

// Whether the operand's elements are this many bytes apart, all through the first dimensions.
static bool is_evenly_spaced(const struct lutra_map_plan* plan, size_t rank, size_t operand,
                             size_t spacing) {
  for (size_t d = 0; d < rank; spacing *= plan->loops.extents[d++]) {
    if ((size_t)plan->strides[operand][d] != spacing) return false;
  }
  return true;
}

// A tile of two tiny dimensions would be all overhead. This lets a row span as many as fit, as long
// as the outputs are dense along it.
static void fold_tiny_dimensions(struct lutra_map_plan* plan, const struct lutra_program* program) {
  enum { tiny_tile = 64 };
  const size_t* extents = plan->loops.extents;
  plan->column_rank = 1;
  plan->row_length = extents[0];
  if (extents[0] * extents[1] > tiny_tile) return;
  // A tile holds two rows at least, with every operand staged.
  const size_t most = size_min(lutra_most_folded, tile_capacity(program, UINT16_MAX) / 2);
  for (size_t rank = 2; rank < plan->loops.rank && extents[rank - 1] <= most / plan->row_length;
       rank++) {
    for (size_t output = program->inputs; output < program->operands; output++) {
      if (!is_evenly_spaced(plan, rank, output, program->element_sizes[output])) return;
    }
    plan->column_rank = rank;
    plan->row_length *= extents[rank - 1];
  }
}

// If an operand's elements lie closer along another dimension than along the columns, makes that
// the rows, and returns how many of them a tile should have. Otherwise returns 1.
static size_t choose_transposed_rows(struct lutra_map_plan* plan,
                                     const struct lutra_program* program) {
  const size_t* extents = plan->loops.extents;
  for (size_t operand = 0; plan->column_rank == 1 && operand < program->operands; operand++) {
    size_t closest = 0;
    for (size_t d = 1; d < plan->loops.rank; d++) {
      const ptrdiff_t stride = plan->strides[operand][d];
      if (extents[d] > 1 && stride != 0 && stride < plan->strides[operand][closest]) closest = d;
    }
    if (closest == 0) continue;
    swap_dimensions(&plan->loops, program->operands, plan->strides, 1, closest);
    return size_min(extents[1], transposed_bytes / program->element_sizes[operand]);
  }
  return 1;
}

// The longest side that fits, rounded down if possible so that the tile is whole blocks.
static size_t side_of_tile(size_t capacity, size_t other_side) {
  const size_t most = capacity / other_side;
  size_t multiple = lutra_whole_block / size_min(other_side & (0 - other_side), lutra_whole_block);
  while (multiple > most) multiple /= 2;
  return most & ~(multiple - 1);
}

static size_t tensor_size(const struct lutra_map_plan* plan, const struct lutra_program* program,
                          size_t operand) {
  size_t size = program->element_sizes[operand];
  for (size_t d = 0; d < plan->loops.rank; d++)
    size *= plan->strides[operand][d] == 0 ? 1 : plan->loops.extents[d];
  return size;
}

// A bit for each operand that comes from beyond the caches that the target fetches well from.
static unsigned find_uncached_operands(const struct lutra_map_plan* plan,
                                       const struct lutra_program* program,
                                       const struct lutra_target* target) {
  unsigned large = 0;
  size_t room = target->tuning.least_prefetched_size;
  for (size_t operand = 0; operand < program->operands; operand++) {
    const size_t size = tensor_size(plan, program, operand);
    large |= (unsigned)(size >= least_prefetched_tensor) << operand;
    room -= size_min(size, room);
  }
  return room == 0 ? large : 0;
}

// The facts that the choice of a tile depends on. The masks have a bit for each operand.
struct layout {
  const struct lutra_program* program;
  size_t transposed_rows;
  // Not dense along a row; not dense from one row into the next.
  unsigned strided_along_row, strided_between_rows;
  // One element for each row; the same row again and again.
  unsigned constant, same_in_each_row;
  // Some operand has dense rows with gaps between them.
  bool has_gaps;
  unsigned uncached;
  // The output's bit, if it may be streamed.
  unsigned streamable;
};

static void classify_strides(const struct lutra_map_plan* plan, struct layout* layout) {
  const size_t rank = plan->column_rank;
  for (size_t operand = 0; operand < layout->program->operands; operand++) {
    const size_t size = layout->program->element_sizes[operand];
    const size_t row_stride = (size_t)plan->strides[operand][rank];
    const bool is_dense = is_evenly_spaced(plan, rank, operand, size);
    const bool skips = row_stride != size * plan->row_length;
    layout->strided_along_row |= (unsigned)!is_dense << operand;
    layout->strided_between_rows |= (unsigned)skips << operand;
    layout->constant |= (unsigned)is_evenly_spaced(plan, rank, operand, 0) << operand;
    layout->same_in_each_row |= (unsigned)(row_stride == 0) << operand;
    layout->has_gaps |= skips && is_dense && row_stride != 0;
  }
}

// How many elements a tile should have at most, with these operands staged. All but the last of
// several instructions work on a streamed output in a buffer.
static size_t most_tile_elements(const struct layout* layout, unsigned staged) {
  const struct lutra_program* program = layout->program;
  if (program->length == 1 || layout->uncached == 0) return tile_capacity(program, staged);
  return size_min(tile_capacity(program, staged | layout->streamable),
                  uncached_tile_bytes / first_size(program));
}

// Rows with gaps that are longer than this go to the kernel one by one, which is then faster than
// staging them together. A slow kernel loses more on each row's tail, so its limit is higher.
static size_t longest_copied_row(const struct lutra_program* program) {
  enum { costly = 20, most_bytes_if_costly = 255, most_bytes = 63, most_elements = 47 };
  if (program->cost >= costly) return most_bytes_if_costly / first_size(program);
  return size_min(most_elements, most_bytes / first_size(program));
}

// Where an operand is one element for each row and the rows are long, having the kernel broadcast
// that element is faster than staging it.
static bool prefers_kernel_broadcast(const struct lutra_map_plan* plan,
                                     const struct layout* layout) {
  // In bytes for a program of one instruction, and in elements for one of several.
  enum { long_row = 256 };
  const struct lutra_program* program = layout->program;
  return (layout->constant & ~layout->same_in_each_row) != 0 && layout->transposed_rows == 1 &&
         plan->row_length >= long_row / (program->length == 1 ? first_size(program) : 1);
}

// Rows that span several dimensions can only be joined.
static bool are_rows_short(const struct lutra_map_plan* plan, const struct layout* layout,
                           size_t tile_elements) {
  const size_t length = plan->row_length;
  return plan->column_rank > 1 ||
         (plan->loops.extents[1] > 1 &&
          length <= tile_elements / size_max(layout->transposed_rows, 2) &&
          (!layout->has_gaps || length <= longest_copied_row(layout->program)) &&
          !prefers_kernel_broadcast(plan, layout));
}

// For short rows: a tile is several whole ones.
static bool try_joining_rows(struct lutra_map_plan* plan, const struct layout* layout) {
  const struct lutra_program* program = layout->program;
  const size_t length = plan->row_length;
  const unsigned strided = layout->strided_along_row | layout->strided_between_rows;
  size_t elements = most_tile_elements(layout, strided);
  if (!are_rows_short(plan, layout, elements)) return false;
  if (program->length == 1 && (strided & ~layout->same_in_each_row) == 0) {
    // The tile is filled once, and that should be a small part of the work.
    enum { least_uses = 16 };
    elements = size_min(
        elements, size_max(plan->elements / least_uses, size_max(lutra_few_elements, length)));
  }
  plan->staged = (uint16_t)strided;
  if (plan->column_rank > 1)
    plan->uneven = (uint16_t)(layout->strided_along_row & ~layout->constant);
  plan->tile_columns = length;
  plan->tile_rows = side_of_tile(elements, length);
  return true;
}

// For long rows with a transposed operand: a tile is a rectangle, and all of it is staged.
static bool try_rectangles(struct lutra_map_plan* plan, const struct layout* layout) {
  if (layout->transposed_rows == 1) return false;
  plan->staged = (uint16_t)((1u << layout->program->operands) - 1);
  const size_t capacity = tile_capacity(layout->program, plan->staged);
  plan->tile_rows = size_min(layout->transposed_rows, capacity);
  plan->tile_columns = side_of_tile(capacity, plan->tile_rows);
  return true;
}

// For any other: a tile is part of one row.
static void follow_rows(struct lutra_map_plan* plan, const struct layout* layout) {
  plan->repeats = (uint16_t)(layout->constant & layout->program->may_repeat);
  plan->staged = (uint16_t)(layout->strided_along_row & ~plan->repeats);
  plan->tile_rows = 1;
  plan->tile_columns = side_of_tile(most_tile_elements(layout, plan->staged), 1);
}

static void choose_hints(struct lutra_map_plan* plan, const struct layout* layout) {
  const size_t run = plan->tile_rows * size_min(plan->tile_columns, plan->row_length);
  plan->prefetched = (uint16_t)(layout->uncached & ~(plan->staged | plan->repeats));
  plan->streamed = run >= least_streamed_run ? plan->prefetched & layout->streamable : 0;
}

static enum lutra_walk choose_walk(const struct lutra_map_plan* plan, const struct layout* layout) {
  if (layout->program->length != 1) return lutra_walk_tile_by_tile;
  if (plan->staged == 0)
    return plan->loops.extents[1] == 1 ? lutra_walk_one_row : lutra_walk_tiles_at_once;
  const bool is_staged_once =
      (plan->staged & ~layout->same_in_each_row) == 0 && plan->tile_columns == plan->row_length;
  return is_staged_once ? lutra_walk_tiles_at_once : lutra_walk_tile_by_tile;
}

void lutra_plan_map(struct lutra_map_plan* plan, const struct lutra_program* program,
                    const struct lutra_target* target) {
  simplify_loops(plan, program);
  plan->walk = lutra_walk_tile_by_tile;
  plan->repeats = plan->uneven = 0;
  if (plan->elements == 0) return;
  fold_tiny_dimensions(plan, program);
  const bool may_stream = target->tuning.streams && program->operands == program->inputs + 1;
  struct layout layout = {.program = program,
                          .transposed_rows = choose_transposed_rows(plan, program),
                          .streamable = (unsigned)may_stream << program->inputs};
  layout.uncached = find_uncached_operands(plan, program, target);
  classify_strides(plan, &layout);
  if (!try_joining_rows(plan, &layout) && !try_rectangles(plan, &layout))
    follow_rows(plan, &layout);
  choose_hints(plan, &layout);
  plan->walk = choose_walk(plan, &layout);
}
