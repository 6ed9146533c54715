#include "src/operators/convolution/depthwise.h"

const struct lutra_kernel* lutra_depthwise_kernel(const struct lutra_convolution_layer* layer,
                                                  const struct lutra_target* target) {
  const enum lutra_convolution_operation operation = lutra_convolution_depthwise;
  const struct lutra_kernel* plain = convolution_kernel(target, operation, 0, read_datatype(layer));
  const struct lutra_kernel* on_stacks =
      convolution_kernel(target, operation, 0, lutra_datatype_bits32);
  // An ISA without stacks would find a lower one's kernel.
  const bool stacks = reads_codes(layer) && layer->filter->tap_stacks[0] != NULL &&
                      has_features(on_stacks->needs, plain->needs);
  return stacks ? on_stacks : plain;
}

// The input columns that this many neighbouring outputs read, if there is no dilation.
static size_t count_read_columns(size_t taps, size_t stride, size_t outputs) {
  return (outputs - 1) * stride + taps;
}

// What a run holds stays in L1. The kernel takes up to 8 pixels at once.
static size_t count_held_pixels(size_t pixel_size) {
  return round_up(divide_up(16 << 10, pixel_size), 8);
}

static void plan_stacks(const struct lutra_filter* filter, const struct lutra_window_axis* across,
                        const struct lutra_target* target, struct lutra_depthwise_plan* plan) {
  const struct lutra_kernel* kernel =
      convolution_kernel(target, lutra_convolution_stack_rows, 0, lutra_datatype_invalid);
  const size_t pixel_size = filter->output_channels * lutra_stack_size;
  const size_t stacks = count_stacks(filter, plan->kernel->tile.depth);
  plan->stack_rows = (lutra_stack_rows_fn*)kernel->function;
  plan->most_pixels =
      size_min(across->outputs, count_held_pixels(stacks * across->stride * pixel_size));
  carve(&plan->stacks_size, count_read_columns(across->taps, across->stride, plan->most_pixels),
        pixel_size);
  carve(&plan->stacks_size, lutra_strip_columns, lutra_stack_size);
}

enum lutra_status lutra_plan_depthwise(const struct lutra_convolution_layer* layer,
                                       const struct lutra_convolution_shape* shape,
                                       const struct lutra_target* target, pthreadpool_t threadpool,
                                       struct lutra_depthwise_plan* plan, size_t* workspace_size) {
  const size_t channels = layer->filter->output_channels;
  const size_t taps = shape->axes[0].taps * shape->axes[1].taps;
  const size_t pixels = shape->batch_size * shape->axes[0].outputs * shape->axes[1].outputs;
  *plan = (struct lutra_depthwise_plan){.kernel = lutra_depthwise_kernel(layer, target),
                                        .sum_stride = tap_weights_size(layer->filter)};
  plan->most_pixels = count_held_pixels(plan->sum_stride);
  if (plan->kernel->key.a == lutra_datatype_bits32)
    plan_stacks(layer->filter, &shape->axes[1], target, plan);
  plan->workspace = (struct lutra_workspace){
      .workers = size_min(lutra_count_workers(threadpool, pixels, channels * (taps + 8)), pixels)};
  size_t* size = &plan->workspace.worker_size;
  carve(size, taps, sizeof(struct lutra_tap));
  plan->padding_offset = carve(size, channels, size_of(read_datatype(layer)));
  plan->stacks_offset =
      carve(size, count_stacks(layer->filter, plan->kernel->tile.depth), plan->stacks_size);
  plan->sums_offset = carve(size, plan->most_pixels, plan->sum_stride);
  plan->finish_offset = carve(size, plan->most_pixels, plan->sum_stride / 2);
  return size_workspace(&plan->workspace, workspace_size);
}

struct sweep {
  const struct lutra_depthwise_plan* plan;
  const struct lutra_convolution_job* job;
  const struct lutra_phase* phase;
};

static size_t tap_in_window(const struct lutra_phase_axis* axis, size_t tap) {
  return (axis->first_tap + tap * axis->tap_period) * axis->tap_pitch;
}

static void list_taps(const struct sweep* sweep, struct lutra_pixel_run run, const char* padding,
                      struct lutra_tap* taps) {
  const struct lutra_phase* phase = sweep->phase;
  const struct lutra_filter* filter = sweep->job->layer->filter;
  const char* weights = reads_codes(sweep->job->layer) ? filter->tap_steps : filter->tap_values;
  const size_t pitch = phase->across.stride * sweep->job->images.stride;
  for (size_t y = 0; y < phase->down.taps; y++) {
    for (size_t x = 0; x < phase->across.taps; x++) {
      const char* input = find_input(sweep->job, phase, run, y, x);
      const size_t tap = tap_in_window(&phase->down, y) + tap_in_window(&phase->across, x);
      *taps++ = (struct lutra_tap){input == NULL ? padding : input, input == NULL ? 0 : pitch,
                                   weights + tap * sweep->plan->sum_stride};
    }
  }
}

// Stacks what the run reads, padding included, and lists the taps on that.
static void stack_taps(const struct sweep* sweep, struct lutra_pixel_run run, char* stacks,
                       struct lutra_tap* taps) {
  const struct lutra_convolution_job* job = sweep->job;
  const struct lutra_phase_axis *down = &sweep->phase->down, *across = &sweep->phase->across;
  const struct lutra_filter* filter = job->layer->filter;
  const size_t columns = count_read_columns(across->taps, across->stride, run.count);
  const ptrdiff_t first = (ptrdiff_t)input_index(across, run.x, 0);
  const size_t before = first < 0 ? size_min((size_t)-first, columns) : 0;
  const size_t inside = size_min(first < 0 ? 0 : (size_t)first, across->extent);
  struct lutra_stacking stacking = {.channels = filter->output_channels,
                                    .stride = job->images.stride,
                                    .before = before,
                                    .pixels = size_min(columns - before, across->extent - inside),
                                    .zero_point = terms_of_image(job, run.image)->zero_point,
                                    .flip = job->layer->reader.grouping.flip,
                                    .stacks = stacks};
  stacking.after = columns - before - stacking.pixels;
  const size_t pixel_size = stacking.channels * lutra_stack_size;
  const size_t height = sweep->plan->kernel->tile.depth;
  const char* weights = find_tap_stacks(filter, height);
  for (size_t y = 0; y < down->taps; stacking.stacks += sweep->plan->stacks_size) {
    for (size_t i = 0; i < height; i++, y++)
      stacking.rows[i] = y < down->taps ? find_input(job, sweep->phase, run, y, before) : NULL;
    sweep->plan->stack_rows(&stacking);
    for (size_t x = 0; x < across->taps; x++, weights += sweep->plan->sum_stride)
      *taps++ = (struct lutra_tap){stacking.stacks + x * pixel_size, across->stride * pixel_size,
                                   weights};
  }
}

// As in lutra_depthwise.
static size_t find_slide(const struct lutra_phase_axis* across) {
  if (across->taps % 3 != 0) return 0;
  return across->stride == across->tap_step ? 1 : across->stride == 2 * across->tap_step ? 2 : 0;
}

static bool reads_padding(const struct lutra_phase_axis* axis, size_t output, size_t tap) {
  return input_index(axis, output, tap) >= axis->extent;
}

// As next_run. If the kernel can pad the ends of a row itself, the run includes them.
static void next_padded_run(const struct sweep* sweep, size_t most, const char* padding,
                            struct lutra_pixel_run* run, struct lutra_depthwise* call) {
  const struct lutra_phase_axis* across = &sweep->phase->across;
  const struct lutra_kernel* kernel = sweep->plan->kernel;
  next_run(sweep->phase, most, false, run);
  const size_t last = run->x + run->count - 1;
  const bool pads = call->slide != 0 && across->taps == 3 && kernel->tile.rows > 1 &&
                    run->count >= kernel->tile.rows && call->channels >= kernel->tile.columns &&
                    !reads_padding(across, run->x, 1) && !reads_padding(across, last, 1);
  call->first_padding = pads && reads_padding(across, run->x, 0) ? padding : NULL;
  call->last_padding = pads && reads_padding(across, last, 2) ? padding : NULL;
  if (pads) return;
  run->count = 0;
  next_run(sweep->phase, most, true, run);
}

// Steps to the next run of up to `most` pixels, and gives the call its input.
static void prepare_run(const struct sweep* sweep, size_t most, char* memory,
                        struct lutra_pixel_run* run, struct lutra_depthwise* call) {
  const struct lutra_convolution_job* job = sweep->job;
  if (sweep->plan->stack_rows != NULL) {
    next_run(sweep->phase, size_min(most, sweep->plan->most_pixels), false, run);
    stack_taps(sweep, *run, memory + sweep->plan->stacks_offset, (struct lutra_tap*)memory);
    call->zero_point = terms_of_image(job, run->image)->zero_point;
    return;
  }
  char* padding = memory + sweep->plan->padding_offset;
  const bool is_first = run->count == 0;
  next_padded_run(sweep, most, padding, run, call);
  if (is_first || call->zero_point != padding_code(job, run->image)) {
    call->zero_point = padding_code(job, run->image);
    memset(padding, call->zero_point, call->channels * size_of(read_datatype(job->layer)));
  }
  list_taps(sweep, *run, padding, (struct lutra_tap*)memory);
}

static void run_task(const void* context, const struct lutra_task* task) {
  const struct sweep* sweep = context;
  const struct lutra_depthwise_plan* plan = sweep->plan;
  const struct lutra_convolution_job* job = sweep->job;
  const struct lutra_convolution_layer* layer = job->layer;
  const struct lutra_phase* phase = sweep->phase;
  char* memory = worker_memory(&plan->workspace, job->workspace, task->worker);
  const size_t channels = layer->filter->output_channels;
  const struct lutra_layer_columns columns = for_exact_sums(layer->columns);
  const size_t taps_down = divide_up(phase->down.taps, plan->kernel->tile.depth);
  struct lutra_depthwise call = {
      .channels = channels,
      .tap_count = taps_down * phase->across.taps,
      .taps = (struct lutra_tap*)memory,
      .slide = find_slide(&phase->across),
      .terms = &columns.terms,
      .gives_codes = layer->output.how == lutra_finish_codes && !columns.has_large_bias};
  struct lutra_row_terms terms = {0};
  struct lutra_gemm_block block = {.columns = {0, channels},
                                   .row_terms = {(char*)&terms, 0},
                                   .sums = memory + plan->sums_offset,
                                   .sum_stride = plan->sum_stride,
                                   .is_finished = !reads_codes(layer) || call.gives_codes,
                                   .scratch = memory + plan->finish_offset};
  block.codes = scratch_of(&block);
  const struct lutra_block_rows held = call.gives_codes ? block.codes : sums_of(&block);
  const bool writes_output =
      block.is_finished &&
      ends_with_finish(&layer->output, job->addresses[lutra_layer_residual_tensor]);
  struct lutra_pixel_run run = first_run(phase, task->rows.begin);
  for (size_t pixel = task->rows.begin; pixel < task->rows.end; pixel += run.count) {
    const size_t left = task->rows.end - pixel;
    prepare_run(sweep, writes_output ? left : size_min(left, plan->most_pixels), memory, &run,
                &call);
    const struct lutra_layer_rows rows = find_outputs(job, phase, run, 0);
    block.rows.end = call.pixels = run.count;
    call.output = writes_output ? rows.output : held.data;
    call.output_stride = writes_output ? rows.stride : held.stride;
    ((lutra_depthwise_fn*)plan->kernel->function)(&call);
    terms.scale = terms_of_image(job, run.image)->scale;
    if (!writes_output) lutra_finish_layer(&layer->output, &columns, &block, rows);
  }
}

void lutra_run_depthwise(const struct lutra_depthwise_plan* plan,
                         const struct lutra_convolution_job* job, const struct lutra_phase* phase,
                         pthreadpool_t threadpool) {
  const size_t rows = job->shape->batch_size * phase->down.outputs, width = phase->across.outputs;
  const size_t workers = plan->workspace.workers;
  const struct lutra_partition partition =
      partition_1d(workers, 2, rows * width, rows >= 2 * workers ? width : 1);
  lutra_run_partition(threadpool, &partition, run_task, &(struct sweep){plan, job, phase});
}
