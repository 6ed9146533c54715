#include "src/operators/softmax/tiling.h"

#include "src/engine/tile.h"

enum {
  // A tile's weights stay in the first cache. Half as many ran 3% slower on Zen 1.
  tile_elements = 4096,
  // As much as a frame can take.
  stack_scratch_size = 3840,
  // Neighbouring rows that are not along the last axis are copied in groups that fit the second
  // cache, or of a few if they are long.
  group_elements = 16384,
  least_group = 4,
  most_group = 256,
  // The kernels fold a vector of rows at a time, which is this many or twice as many.
  row_multiple = 8,
};

// An element takes about as long as copying 25 bytes. A row in parts waits for its threads twice.
static const struct lutra_axis_costs costs = {8192, 16384, lutra_most_softmax_parts};

static size_t count_tile_rows(size_t fitting) {
  const size_t rows = size_min(size_max(fitting, 1), lutra_most_tile_rows);
  return rows < row_multiple ? rows : rows / row_multiple * row_multiple;
}

static bool copies_mask(const struct lutra_softmax_method* method,
                        const struct lutra_softmax_plan* plan) {
  return method->mask_size != 0 && plan->mask.along != method->mask_size;
}

// Returns the size of the scratch.
static size_t lay_out(const struct lutra_softmax_method* method, struct lutra_softmax_plan* plan) {
  const size_t tile = plan->tile_rows * plan->width;
  const size_t group = plan->axis.inner == 1 ? 0 : plan->axis.group * plan->width;
  plan->wide_offset =
      method->has_codes
          ? lutra_code_softmax_scratch_size(&method->codes, plan->width, plan->axis.parts)
          : chunk_scratch_size(plan->width) + round_up(tile * sizeof(float), 64) +
                lutra_short_row_slack;
  plan->mask_offset =
      plan->wide_offset + (method->dequantize != NULL ? round_up(tile * sizeof(float), 64) : 0);
  plan->input_offset =
      plan->mask_offset + (copies_mask(method, plan) ? round_up(tile * method->mask_size, 64) : 0);
  plan->output_offset = plan->input_offset + round_up(group * method->input_size, 64);
  return plan->output_offset + round_up(group * method->output_size, 64);
}

enum lutra_status lutra_plan_softmax(const struct lutra_softmax_method* method,
                                     struct lutra_softmax_plan* plan, size_t* workspace_size,
                                     pthreadpool_t threadpool) {
  struct lutra_axis* axis = &plan->axis;
  const size_t width = plan->width;
  axis->tensors[0] =
      (struct lutra_axis_tensor){.element_size = method->input_size, .length = width};
  axis->tensors[1] = (struct lutra_axis_tensor){
      .element_size = method->output_size, .length = width, .is_output = true};
  lutra_share_axis(axis, costs, threadpool);
  if (axis->inner > 1) {
    const size_t share = divide_up(axis->outer * axis->inner, axis->workers);
    const size_t fitting = size_min(size_max(group_elements / width, least_group), most_group);
    axis->group = size_min(size_min(axis->inner, share), fitting);
  }
  // A column takes up to 4 bytes in the weights, the dequantized row, the mask, and each row of the
  // input and output.
  if (width > PTRDIFF_MAX / (13 + (axis->inner == 1 ? 0 : 8 * axis->group))) {
    return LUTRA_FAIL(invalid_parameter,
                      "the size of the workspace overflows: the axis has %zu elements", width);
  }
  plan->tile_rows = plan->roomy_tile_rows =
      method->has_codes ? lutra_most_tile_rows : count_tile_rows(tile_elements / width);
  const size_t row_size = width * ((method->dequantize != NULL ? 2 : 1) * sizeof(float) +
                                   (copies_mask(method, plan) ? method->mask_size : 0));
  // The parts are each rounded up to whole cache lines.
  const size_t room = stack_scratch_size - chunk_scratch_size(1) - lutra_short_row_slack -
                      (copies_mask(method, plan) ? 64 : 0) - (method->dequantize != NULL ? 64 : 0);
  if (!method->has_codes && axis->inner == 1 && row_size <= room)
    plan->tile_rows = count_tile_rows(room / row_size);
  if (copies_mask(method, plan)) plan->roomy_tile_rows = plan->tile_rows;
  const size_t size = lay_out(method, plan);
  plan->has_scratch_on_stack = size <= stack_scratch_size;
  return lutra_size_axis_workspace(axis, plan->has_scratch_on_stack ? 0 : size, workspace_size);
}

// Shortens the tile to the end of its matrix. Its rows then keep some columns, or else all none.
static void apply_causality(const struct lutra_softmax_plan* plan, size_t first,
                            struct lutra_row_batch* rows) {
  const size_t later_rows = plan->matrix_rows - 1 - first % plan->matrix_rows;
  const bool keeps_some = later_rows < plan->width;
  rows->count = size_min(rows->count, later_rows + 1 - (keeps_some ? 0 : plan->width));
  rows->length = keeps_some ? plan->width - later_rows : 0;
  rows->growth = 1;
}

// Shortens the tile to the rows whose masks are evenly spaced.
static void attach_mask(const struct lutra_softmax_job* job, size_t first,
                        struct lutra_softmax_tile* tile) {
  const struct lutra_mask_map* map = &job->plan->mask;
  struct lutra_row_batch* rows = &tile->rows;
  rows->b = job->mask + locate_mask(map, first, &rows->count);
  rows->b_pitch = map->strides[0];
  if (!copies_mask(job->method, job->plan)) return;
  const size_t size = job->method->mask_size, pitch = rows->b_pitch == 0 ? 0 : tile->width * size;
  char* copy = tile->scratch + job->plan->mask_offset;
  transpose_of(job->target)(pitch == 0 ? 1 : rows->count, tile->width, size, rows->b,
                            (struct lutra_strides){rows->b_pitch, map->along}, copy,
                            (struct lutra_strides){tile->width * size, size});
  rows->b = copy;
  rows->b_pitch = pitch;
}

static void run_float_tile(const struct lutra_softmax_method* method,
                           const struct lutra_softmax_tile* tile) {
  if (tile->rows.length == 0) {
    fill_rows(tile->rows, tile->width, method->floats.masked);
  } else {
    lutra_run_float_softmax(&method->floats, tile);
  }
}

__attribute__((noinline)) static void run_widened_tile(const struct lutra_softmax_job* job,
                                                       struct lutra_softmax_tile tile) {
  const struct lutra_softmax_method* method = job->method;
  const struct lutra_row_batch codes = tile.rows;
  const size_t pitch = tile.width * sizeof(float);
  struct lutra_kernel_params params;
  params.a = method->input_codes;
  params.y = method->output_codes;
  tile.rows.a = tile.rows.y = tile.scratch + job->plan->wide_offset;
  tile.rows.a_pitch = tile.rows.y_pitch = pitch;
  map_function(method->dequantize)(
      tile.width, codes.a, NULL, NULL, tile.rows.y, &params,
      &(struct lutra_rows){.count = codes.count, .a_stride = codes.a_pitch, .y_stride = pitch});
  run_float_tile(method, &tile);
  map_function(method->quantize)(
      tile.width, tile.rows.y, NULL, NULL, codes.y, &params,
      &(struct lutra_rows){.count = codes.count, .a_stride = pitch, .y_stride = codes.y_pitch});
}

// For rows of adjacent elements.
static void run_tiles(const struct lutra_softmax_job* job, const struct lutra_axis_rows* rows,
                      char* scratch) {
  const struct lutra_softmax_method* method = job->method;
  const struct lutra_softmax_plan* plan = job->plan;
  const struct lutra_row_batch all = {.length = plan->width,
                                      .a = rows->data[0],
                                      .y = rows->data[1],
                                      .a_pitch = rows->pitches[0],
                                      .y_pitch = rows->pitches[1]};
  const bool weighs_in_output =
      method->output_size == sizeof(float) && all.a != all.y && plan->width > lutra_chunk_lanes;
  const size_t most = weighs_in_output ? plan->roomy_tile_rows : plan->tile_rows;
  struct lutra_softmax_tile tile = {.width = plan->width,
                                    .scratch = scratch,
                                    .weighs_in_output = weighs_in_output,
                                    .parts = plan->axis.parts,
                                    .threadpool = rows->threadpool};
  for (size_t done = 0; done < rows->count; done += tile.rows.count) {
    tile.rows = slice_rows(all, done, size_min(rows->count - done, most));
    if (plan->matrix_rows > 1) apply_causality(plan, rows->first + done, &tile.rows);
    if (job->mask != NULL && tile.rows.length != 0) attach_mask(job, rows->first + done, &tile);
    if (method->dequantize != NULL) {
      run_widened_tile(job, tile);
    } else if (!method->has_codes) {
      run_float_tile(method, &tile);
    } else if (tile.rows.length == 0) {
      fill_rows(tile.rows, tile.width, method->codes.masked);
    } else {
      lutra_run_code_softmax(&method->codes, &tile);
    }
  }
}

// The engine's staging would leave gaps between short rows, which the kernels then take one by one.
static void run_copied(const struct lutra_softmax_job* job, const struct lutra_axis_rows* rows,
                       char* scratch) {
  const size_t width = job->plan->width, in = job->method->input_size,
               out = job->method->output_size;
  struct lutra_axis_rows dense = *rows;
  dense.data[0] = scratch + job->plan->input_offset;
  dense.data[1] = scratch + job->plan->output_offset;
  dense.pitches[0] = width * in;
  dense.pitches[1] = width * out;
  lutra_transpose_fn* transpose = transpose_of(job->target);
  transpose(rows->count, width, in, rows->data[0], (struct lutra_strides){in, rows->stride * in},
            dense.data[0], (struct lutra_strides){dense.pitches[0], in});
  run_tiles(job, &dense, scratch);
  transpose(rows->count, width, out, dense.data[1], (struct lutra_strides){dense.pitches[1], out},
            rows->data[1], (struct lutra_strides){out, rows->stride * out});
}

// Not inlined, to leave the scratch a frame of its own.
__attribute__((noinline)) static void run_rows(const struct lutra_softmax_job* job,
                                               const struct lutra_axis_rows* rows, char* scratch) {
  if (rows->stride == 1) {
    run_tiles(job, rows, scratch);
  } else {
    run_copied(job, rows, scratch);
  }
}

void lutra_softmax_rows(const void* job, const struct lutra_axis_rows* rows) {
  _Alignas(64) float stack[stack_scratch_size / sizeof(float)];
  const bool is_on_stack = ((const struct lutra_softmax_job*)job)->plan->has_scratch_on_stack;
  run_rows(job, rows, is_on_stack ? (char*)stack : rows->scratch);
}
