#include "src/operators/softmax/tiling.h"

#include "src/engine/stage.h"

enum {
  // A tile's weights stay in L1. Half as many ran 3% slower on Zen 1.
  tile_elements = 4096,
  // As much as a frame can take.
  stack_scratch_size = 3840,
  // Neighbouring rows that are not along the last axis are staged in groups that fit L2,
  // or of a few if they are long.
  group_elements = 16384,
  least_group = 4,
  most_group = 256,
  // The kernels fold a vector of rows at a time, which is this many or twice as many.
  row_multiple = 8,
};

// An element takes about as long as copying 25 bytes. A row that is split among threads
// synchronizes them twice.
static const struct lutra_axis_costs costs = {8192, 16384, lutra_most_softmax_parts};

static size_t count_tile_rows(size_t fitting) {
  const size_t rows = size_min(size_max(fitting, 1), lutra_most_tile_rows);
  return rows < row_multiple ? rows : rows / row_multiple * row_multiple;
}

static bool stages_mask(const struct lutra_softmax_method* method,
                        const struct lutra_softmax_plan* plan) {
  return method->mask_size != 0 && plan->mask_stride != (ptrdiff_t)method->mask_size;
}

static size_t lay_out_scratch(const struct lutra_softmax_method* method,
                              struct lutra_softmax_plan* plan) {
  if (method->has_codes)
    return lutra_code_softmax_scratch_size(&method->codes, plan->width, plan->axis.parts);
  const size_t tile = plan->tile_rows * plan->width;
  size_t size = chunk_scratch_size(plan->width);
  carve(&size, tile, sizeof(float));
  carve(&size, lutra_short_row_slack, 1);
  plan->wide_offset = carve(&size, method->dequantize != NULL ? tile : 0, sizeof(float));
  if (stages_mask(method, plan))
    plan->mask_offset =
        carve(&size, tile + lutra_tile_slack / method->mask_size, method->mask_size);
  return size;
}

static void choose_tile_rows(const struct lutra_softmax_method* method,
                             struct lutra_softmax_plan* plan) {
  plan->tile_rows = plan->direct_tile_rows =
      method->has_codes ? lutra_most_tile_rows : count_tile_rows(tile_elements / plan->width);
  if (method->has_codes || plan->axis.inner != 1) return;
  // Fewer rows are better, if their scratch then fits the stack. Its pieces are rounded up.
  size_t room = stack_scratch_size - chunk_scratch_size(1) - lutra_short_row_slack;
  size_t column_size = sizeof(float);
  if (method->dequantize != NULL) room -= lutra_piece_alignment, column_size += sizeof(float);
  if (stages_mask(method, plan))
    room -= lutra_piece_alignment + lutra_tile_slack, column_size += method->mask_size;
  const size_t fitting = room / column_size / plan->width;
  if (fitting != 0) plan->tile_rows = count_tile_rows(fitting);
  if (stages_mask(method, plan)) plan->direct_tile_rows = plan->tile_rows;
}

enum lutra_status lutra_plan_softmax(const struct lutra_softmax_method* method,
                                     struct lutra_softmax_plan* plan, size_t* workspace_size,
                                     pthreadpool_t threadpool) {
  struct lutra_axis* axis = &plan->axis;
  const size_t width = plan->width;
  struct lutra_axis_tensor *input = &axis->tensors[lutra_softmax_input],
                           *output = &axis->tensors[lutra_softmax_output];
  input->element_size = method->input_size;
  output->element_size = method->output_size;
  input->length = output->length = width;
  output->is_output = true;
  axis->most_on_stack = stack_scratch_size;
  lutra_share_axis(axis, costs, threadpool);
  if (axis->inner > 1) {
    const size_t share = divide_up(axis->outer * axis->inner, axis->workers);
    const size_t fitting = size_min(size_max(group_elements / width, least_group), most_group);
    axis->group = size_min(size_min(axis->inner, share), fitting);
    axis->staging = lutra_axis_staged_densely;
  }
  choose_tile_rows(method, plan);
  return lutra_size_axis_workspace(axis, lay_out_scratch(method, plan), workspace_size);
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
  const struct lutra_softmax_plan* plan = job->plan;
  struct lutra_row_batch* rows = &tile->rows;
  const size_t run = plan->mask_rows.loops.extents[0], size = job->method->mask_size;
  const ptrdiff_t pitch = plan->mask_rows.strides[0];
  rows->count = size_min(rows->count, run - first % run);
  rows->b = job->mask + view_offset(&plan->mask_rows, first);
  rows->b_pitch = (size_t)pitch;
  if (!stages_mask(job->method, plan)) return;
  const struct lutra_matrix mask = {pitch == 0 ? 1 : rows->count, tile->width, size, pitch,
                                    plan->mask_stride};
  stage_in(job->target, mask, rows->b, tile->scratch + plan->mask_offset, tile->width * size);
  rows->b = tile->scratch + plan->mask_offset;
  rows->b_pitch = pitch == 0 ? 0 : tile->width * size;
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

void lutra_softmax_rows(const void* context, const struct lutra_axis_rows* rows) {
  const struct lutra_softmax_job* job = context;
  const struct lutra_softmax_method* method = job->method;
  const struct lutra_softmax_plan* plan = job->plan;
  const struct lutra_row_batch all = {.length = plan->width,
                                      .a = rows->data[lutra_softmax_input],
                                      .y = rows->data[lutra_softmax_output],
                                      .a_pitch = rows->pitches[lutra_softmax_input],
                                      .y_pitch = rows->pitches[lutra_softmax_output]};
  const bool weighs_in_output =
      method->output_size == sizeof(float) && all.a != all.y && plan->width > lutra_chunk_lanes;
  const size_t most = weighs_in_output ? plan->direct_tile_rows : plan->tile_rows;
  struct lutra_softmax_tile tile = {.width = plan->width,
                                    .scratch = rows->scratch,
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
