#include "src/operators/convolution/depthwise.h"

enum lutra_status lutra_plan_depthwise(const struct lutra_convolution_layer* layer,
                                       const struct lutra_convolution_shape* shape,
                                       const struct lutra_target* target, pthreadpool_t threadpool,
                                       struct lutra_depthwise_plan* plan, size_t* workspace_size) {
  // The sums stay in L1 until they are finished. The kernel takes up to this many pixels at once.
  enum { usual_sums_size = 16 << 10, pixel_granule = 8 };
  const size_t channels = layer->filter->output_channels;
  const size_t taps = shape->axes[0].taps * shape->axes[1].taps;
  const size_t pixels = shape->batch_size * shape->axes[0].outputs * shape->axes[1].outputs;
  plan->kernel = convolution_kernel(target, lutra_convolution_depthwise, 0, read_datatype(layer));
  plan->sum_stride = tap_weights_size(layer->filter);
  plan->most_pixels = round_up(divide_up(usual_sums_size, plan->sum_stride), pixel_granule);
  plan->workspace = (struct lutra_workspace){
      .workers = size_min(lutra_count_workers(threadpool, pixels, channels * (taps + 8)), pixels)};
  size_t* size = &plan->workspace.worker_size;
  carve(size, taps, sizeof(struct lutra_tap));
  plan->padding_offset = carve(size, channels, size_of(read_datatype(layer)));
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

static void run_task(const void* context, const struct lutra_task* task) {
  const struct sweep* sweep = context;
  const struct lutra_depthwise_plan* plan = sweep->plan;
  const struct lutra_convolution_job* job = sweep->job;
  const struct lutra_convolution_layer* layer = job->layer;
  const struct lutra_phase* phase = sweep->phase;
  char* memory = worker_memory(&plan->workspace, job->workspace, task->worker);
  char* padding = memory + plan->padding_offset;
  const size_t channels = layer->filter->output_channels;
  const bool writes_output =
      !reads_codes(layer) &&
      ends_with_finish(&layer->output, job->addresses[lutra_layer_residual_tensor]);
  struct lutra_depthwise call = {.channels = channels,
                                 .tap_count = phase->down.taps * phase->across.taps,
                                 .taps = (struct lutra_tap*)memory,
                                 .slide = find_slide(&phase->across),
                                 .terms = &layer->columns->terms};
  struct lutra_gemm_block block = {.columns = {0, channels},
                                   .sums = memory + plan->sums_offset,
                                   .sum_stride = plan->sum_stride,
                                   .scratch = memory + plan->finish_offset};
  struct lutra_pixel_run run = first_run(phase, task->rows.begin);
  for (size_t pixel = task->rows.begin; pixel < task->rows.end; pixel += run.count) {
    const size_t left = task->rows.end - pixel;
    next_padded_run(sweep, writes_output ? left : size_min(left, plan->most_pixels), padding, &run,
                    &call);
    if (pixel == task->rows.begin || call.zero_point != padding_code(job, run.image)) {
      call.zero_point = padding_code(job, run.image);
      memset(padding, call.zero_point, channels * size_of(read_datatype(layer)));
    }
    list_taps(sweep, run, padding, (struct lutra_tap*)memory);
    const struct lutra_layer_rows rows = find_outputs(job, phase, run, 0);
    block.rows.end = call.pixels = run.count;
    call.output = writes_output ? rows.output : block.sums;
    call.output_stride = writes_output ? rows.stride : block.sum_stride;
    ((lutra_depthwise_fn*)plan->kernel->function)(&call);
    if (reads_codes(layer)) {
      const struct lutra_row_terms terms = {.scale = terms_of_image(job, run.image)->scale};
      lutra_finish_layer(&layer->output, layer->columns, &block, (const char*)&terms, rows);
    } else if (!writes_output) {
      lutra_complete_layer(&layer->output, &block, sums_of(&block), rows);
    }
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
