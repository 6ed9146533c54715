#include "src/operators/pooling/windows.h"

#include "microkernels/simd/elements.h"
#include "src/engine/reduction/columns.h"
#include "src/engine/reduction/sums_and_extremes.h"
#include "src/engine/stage.h"

enum {
  // The bytes of a tile's results, or of its column maxima, so that they stay in L1.
  tile_size = 8192,
  // The overhead of one more pass over the data, in the time that a tap takes.
  pass_cost = 2,
  // Up to this many columns, a long window is quicker as a row of taps for each.
  most_tap_rows = 4,
  least_row_taps = 16,
  most_tap_rows_size = 65536,
};

static size_t pixel_size_of(const struct lutra_windows* windows) {
  return windows->channels * windows->method.reducer.size;
}

static bool has_dense_output(const struct lutra_windows* windows) {
  return windows->output_pitch == pixel_size_of(windows);
}

static bool fills_vectors(const struct lutra_windows* windows) {
  return windows->channels >= windows->method.reducer.vector_columns;
}

static bool slides(const struct lutra_windows* windows) {
  return windows->slide != NULL && fills_vectors(windows) && has_dense_output(windows) &&
         windows->input_pitch == pixel_size_of(windows);
}

// Whether to take the max down first and then across. Neighbouring windows then share each column's
// max, and the first pass fills its vectors even if there are few channels.
static bool is_faster_separated(const struct lutra_windows* windows) {
  const size_t down = most_taps(&windows->down), across = most_taps(&windows->across);
  const size_t stride = windows->across.stride;
  if (!windows->is_max || slides(windows) || down == 1 || stride > across) return false;
  if (stride > 1 && !fills_vectors(windows)) return true;
  return stride * (down + pass_cost) + across < down * across;
}

// Whether to put the least value in the padding of the row of maxima. The windows at its edges then
// share vectors like the others.
static bool is_faster_padded(const struct lutra_windows* windows) {
  enum { least_edge_windows = 8 };
  const struct lutra_window_axis* axis = &windows->across;
  const size_t padding = axis->before + axis->after;
  return windows->is_max && !fills_vectors(windows) && axis->stride == 1 &&
         padding >= least_edge_windows && padding / 2 <= axis->extent;
}

enum lutra_status lutra_plan_windows(struct lutra_windows* windows, pthreadpool_t threadpool) {
  const struct lutra_reducer* reducer = &windows->method.reducer;
  const struct lutra_window_axis* across = &windows->across;
  const size_t pixels = windows->batch_size * windows->down.outputs * across->outputs;
  const size_t pixel_size = pixel_size_of(windows);
  windows->pads_maxima = is_faster_padded(windows);
  const size_t taps =
      most_taps(&windows->down) * (windows->pads_maxima ? across->taps : most_taps(across));
  // Most taps come from the cache, at about half the cost of a byte that is copied.
  const size_t pixel_cost = taps * pixel_size / 2 + pixel_size;
  windows->workspace = (struct lutra_workspace){
      .workers = size_min(lutra_count_workers(threadpool, pixels, pixel_cost), pixels)};
  size_t* memory = &windows->workspace.worker_size;
  carve(memory, lutra_column_scratch_size(reducer, taps), 1);
  windows->tile_pixels = across->outputs;
  windows->results_offset = *memory;
  // The results need a buffer of their own if they are converted to another datatype, or if the
  // divisor may be too large for fp32 and is applied in fp64.
  const bool is_huge = across->taps >= (1 << 24) / windows->down.taps;
  if (windows->method.finish != NULL || reducer->result_size != reducer->size || is_huge) {
    const size_t fitting = tile_size / reducer->result_size / windows->channels;
    windows->tile_pixels = size_min(size_max(fitting, 1), across->outputs);
    carve(memory, windows->tile_pixels * windows->channels,
          reducer->result_size * divide_up(taps, reducer->longest_column));
    carve(memory, lutra_result_slack, reducer->result_size);
  }
  windows->maxima_offset = *memory;
  windows->is_separable = windows->pads_maxima || is_faster_separated(windows);
  const size_t extent =
      across->extent + (windows->pads_maxima ? across->before + across->after : 0);
  if (windows->is_separable) {
    // Neighbouring tiles both compute the columns where they overlap, so a tile is a few windows
    // wide.
    const size_t span = size_min(across->span, extent);
    const size_t fitting = size_max(tile_size / pixel_size, size_min(span, extent / 4) * 4);
    windows->tile_pixels = size_min(windows->tile_pixels, divide_up(fitting + 1, across->stride));
    const size_t columns = size_min((windows->tile_pixels - 1) * across->stride + span, extent);
    carve(memory, columns, pixel_size);
  }
  const size_t row_taps = windows->is_separable ? most_taps(across) : taps;
  windows->has_rows = !windows->pads_maxima && windows->channels <= most_tap_rows &&
                      !fills_vectors(windows) && reducer->widen == NULL &&
                      row_taps >= least_row_taps && row_taps <= most_tap_rows_size / pixel_size;
  windows->taps_offset =
      carve(memory, windows->has_rows ? row_taps * pixel_size + lutra_tile_slack : 0, 1);
  return size_workspace(&windows->workspace, &windows->workspace_size);
}

struct job {
  const struct lutra_windows* windows;
  const char *input, *end;
  char *output, *workspace;
  const struct lutra_step* clamp;
  // Of each row's outputs.
  struct lutra_range whole;
};

struct worker {
  const struct job* job;
  // For an average, this is scaled for the window that was computed last.
  struct lutra_method method;
  size_t divisor;
  char *scratch, *results, *maxima, *taps;
};

// The input rows that one row of outputs reads, from pixel `first_pixel` on.
struct source {
  const char *pixels, *end;
  size_t first_pixel, pitch;
  struct lutra_clipped down;
};

static size_t tap_pitch_down(const struct lutra_windows* windows) {
  return windows->down.dilation * windows->across.extent * windows->input_pitch;
}

// For an 8-bit average with so many taps that its sum could overflow the kernels' int32.
static void pool_in_chunks(const struct worker* worker, struct lutra_columns columns,
                           char* output) {
  const struct lutra_windows* windows = worker->job->windows;
  const struct lutra_reducer* reducer = &worker->method.reducer;
  const size_t length = columns.length, outputs = columns.items * columns.width;
  struct lutra_partials partials = {.pitch = outputs * reducer->result_size};
  for (; columns.first < length; columns.first += reducer->longest_column, partials.count++) {
    columns.length = size_min(length - columns.first, reducer->longest_column);
    columns.output = worker->results + partials.count * partials.pitch;
    lutra_reduce_columns(reducer, &columns, worker->scratch);
  }
  for (size_t i = 0; i < outputs; i++) {
    partials.results = worker->results + i * reducer->result_size;
    const size_t pixel = i / windows->channels, channel = i % windows->channels;
    worker->method.merge(&worker->method, &partials,
                         output + pixel * windows->output_pitch + channel);
  }
}

// For windows whose few channels would leave a vector of columns nearly empty, as those at the edge
// of an image do. Rows give the same bits as columns.
static void reduce_as_rows(const struct worker* worker, const struct lutra_view* taps,
                           const char* input, const char* end, char* output) {
  const struct lutra_windows* windows = worker->job->windows;
  const struct lutra_reducer* reducer = &worker->method.reducer;
  const size_t across = taps->loops.extents[0], down = taps->loops.extents[1], size = reducer->size;
  struct lutra_reduce_rows rows = {windows->channels, across * down, input, end, output, false};
  if (down != 1 || taps->strides[0] != (ptrdiff_t)size) {
    const size_t row_size = rows.length * size;
    for (size_t channel = 0; channel < rows.count; channel++) {
      const struct lutra_matrix window = {down, across, size, taps->strides[1], taps->strides[0]};
      stage_in(&windows->target, window, input + channel * size, worker->taps + channel * row_size,
               across * size);
    }
    rows.input = worker->taps;
    rows.end = worker->taps + rows.count * row_size;
  }
  reducer->rows(&rows, &reducer->params);
}

static void finish_pixels(const struct worker* worker, size_t pixels, char* output) {
  const struct lutra_windows* windows = worker->job->windows;
  const struct lutra_method* method = &worker->method;
  const size_t run = has_dense_output(windows) ? pixels : 1, channels = windows->channels;
  for (size_t i = 0; i < pixels; i += run) {
    method->finish(method, run * channels,
                   worker->results + i * channels * method->reducer.result_size,
                   output + i * windows->output_pitch);
  }
}

// Computes neighbouring outputs, whose windows are all clipped like the first. If this is inlined,
// LLVM 20 for Hexagon keeps the caller's position in a register that the kernels may overwrite.
__attribute__((noinline)) static void pool_pixels(struct worker* worker,
                                                  const struct source* source,
                                                  struct lutra_clipped across, size_t pixels,
                                                  char* output) {
  const struct lutra_windows* windows = worker->job->windows;
  struct lutra_method* method = &worker->method;
  const size_t length = source->down.taps * across.taps;
  if (length == 0) {
    for (size_t i = 0; i < pixels; i++)
      fill_elements(method->output_size, windows->channels, windows->empty_output,
                    output + i * windows->output_pitch);
    return;
  }
  const size_t divisor =
      windows->counts_padding ? source->down.padded_taps * across.padded_taps : length;
  if (!windows->is_max && (length != method->length || divisor != worker->divisor)) {
    lutra_scale_sum(length, divisor, method);
    worker->divisor = divisor;
  }
  struct lutra_view taps;
  begin_view(&taps, across.taps, windows->across.dilation * source->pitch);
  add_to_view(&taps, source->down.taps, tap_pitch_down(windows));
  const bool is_buffered = method->finish != NULL || method->merge != NULL;
  // Whether the windows' columns are all adjacent, and their results too.
  const bool is_dense = windows->across.stride == 1 && source->pitch == pixel_size_of(windows) &&
                        (is_buffered || has_dense_output(windows));
  const struct lutra_columns columns = {
      .items = is_dense ? 1 : pixels,
      .width = is_dense ? pixels * windows->channels : windows->channels,
      .input_pitch = windows->across.stride * source->pitch,
      .output_pitch =
          is_buffered ? windows->channels * method->reducer.result_size : windows->output_pitch,
      .input = source->pixels + (across.first - source->first_pixel) * source->pitch,
      .end = source->end,
      .output = is_buffered ? worker->results : output,
      .view = &taps,
      .step = 1,
      .length = length};
  if (method->merge != NULL) {
    pool_in_chunks(worker, columns, output);
    return;
  }
  if (windows->has_rows && columns.width <= most_tap_rows && length >= least_row_taps) {
    for (size_t i = 0; i < pixels; i++)
      reduce_as_rows(worker, &taps, columns.input + i * columns.input_pitch, source->end,
                     columns.output + i * columns.output_pitch);
  } else if (pixels == 1 || !slides(windows) ||
             !windows->slide(&(struct lutra_slide){.pixels = pixels,
                                                   .channels = windows->channels,
                                                   .rows = source->down.taps,
                                                   .row_pitch = tap_pitch_down(windows),
                                                   .input = columns.input,
                                                   .output = columns.output})) {
    lutra_reduce_columns(&method->reducer, &columns, worker->scratch);
  }
  if (method->finish != NULL) finish_pixels(worker, pixels, output);
}

// Of `pixels` neighbouring columns of the input, from `start` on.
static void reduce_down(const struct worker* worker, const struct source* rows, size_t start,
                        size_t pixels, char* maxima) {
  const struct lutra_windows* windows = worker->job->windows;
  struct lutra_view taps;
  begin_view(&taps, rows->down.taps, tap_pitch_down(windows));
  const size_t run = rows->pitch == pixel_size_of(windows) ? pixels : 1;
  const struct lutra_columns columns = {.items = pixels / run,
                                        .width = run * windows->channels,
                                        .input_pitch = rows->pitch,
                                        .output_pitch = pixel_size_of(windows),
                                        .input = rows->pixels + start * rows->pitch,
                                        .end = rows->end,
                                        .output = maxima,
                                        .view = &taps,
                                        .step = 1,
                                        .length = rows->down.taps};
  lutra_reduce_columns(&worker->method.reducer, &columns, worker->scratch);
}

// Takes the max down each input column that these outputs need, and gives that as one row.
static struct source take_column_maxima(const struct worker* worker, const struct source* rows,
                                        size_t first, size_t end) {
  const struct lutra_windows* windows = worker->job->windows;
  const struct lutra_window_axis* axis = &windows->across;
  const size_t start = size_max(first * axis->stride, axis->before) - axis->before;
  const size_t stop = size_min((end - 1) * axis->stride + axis->span - axis->before, axis->extent);
  if (stop <= start || rows->down.taps <= 1) return *rows;
  const size_t pixel_size = pixel_size_of(windows);
  reduce_down(worker, rows, start, stop - start, worker->maxima);
  return (struct source){
      worker->maxima, worker->maxima + (stop - start) * pixel_size, start, pixel_size, {.taps = 1}};
}

// The same for a stride of 1, with the padding filled in. The row starts with the first window.
static struct source take_padded_maxima(const struct worker* worker, const struct source* rows,
                                        size_t first, size_t end) {
  const struct lutra_windows* windows = worker->job->windows;
  const struct lutra_window_axis* axis = &windows->across;
  const size_t pixel_size = pixel_size_of(windows), last = end - 1 + axis->span;
  const size_t start = size_max(first, axis->before),
               stop = size_min(last, axis->before + axis->extent);
  const size_t size = windows->method.reducer.size, channels = windows->channels;
  fill_elements(size, (start - first) * channels, windows->empty_output, worker->maxima);
  reduce_down(worker, rows, start - axis->before, stop - start,
              worker->maxima + (start - first) * pixel_size);
  fill_elements(size, (last - stop) * channels, windows->empty_output,
                worker->maxima + (stop - first) * pixel_size);
  return (struct source){
      worker->maxima, worker->maxima + (last - first) * pixel_size, 0, pixel_size, {.taps = 1}};
}

static void clamp_pixels(const struct job* job, size_t pixels, char* output) {
  const struct lutra_windows* windows = job->windows;
  const size_t run = has_dense_output(windows) ? pixels : 1, pitch = windows->output_pitch;
  const size_t runs = has_dense_output(windows) ? 1 : pixels;
  map_function(job->clamp->kernel)(
      run * windows->channels, output, NULL, NULL, output, &job->clamp->params,
      &(struct lutra_rows){.count = runs, .a_stride = pitch, .y_stride = pitch});
}

// The outputs from `first` up to `end` of one row, which starts at `output`.
static void pool_tile(struct worker* worker, const struct source* rows, size_t first, size_t end,
                      char* output) {
  const struct job* job = worker->job;
  const struct lutra_windows* windows = job->windows;
  if (windows->pads_maxima && rows->down.taps != 0) {
    const struct source source = take_padded_maxima(worker, rows, first, end);
    pool_pixels(worker, &source, (struct lutra_clipped){.taps = windows->across.taps}, end - first,
                output + first * windows->output_pitch);
  } else {
    const struct source source =
        windows->is_separable ? take_column_maxima(worker, rows, first, end) : *rows;
    for (size_t x = first, pixels; x < end; x += pixels) {
      pixels = count_alike(job->whole, x, end);
      pool_pixels(worker, &source, clip_window(&windows->across, x), pixels,
                  output + x * windows->output_pitch);
    }
  }
  if (job->clamp != NULL) clamp_pixels(job, end - first, output + first * windows->output_pitch);
}

static void pool_task(const void* context, const struct lutra_task* task) {
  const struct job* job = context;
  const struct lutra_windows* windows = job->windows;
  const size_t height = windows->down.outputs, width = windows->across.outputs;
  const size_t first = task->rows.begin, end = task->rows.end;
  struct worker worker = {.job = job, .method = windows->method};
  worker.scratch = worker_memory(&windows->workspace, job->workspace, task->worker);
  worker.results = worker.scratch + windows->results_offset;
  worker.taps = worker.scratch + windows->taps_offset;
  worker.maxima = worker.scratch + windows->maxima_offset;
  for (size_t row = first / width; row * width < end; row++) {
    struct source source = {.pixels = job->input,
                            .end = job->end,
                            .pitch = windows->input_pitch,
                            .down = clip_window(&windows->down, row % height)};
    if (source.down.taps != 0) {
      const size_t input_row = row / height * windows->down.extent + source.down.first;
      source.pixels += input_row * windows->across.extent * windows->input_pitch;
    }
    const size_t stop = size_min(end - row * width, width);
    for (size_t x = first - size_min(first, row * width); x < stop; x += windows->tile_pixels) {
      pool_tile(&worker, &source, x, size_min(x + windows->tile_pixels, stop),
                job->output + row * width * windows->output_pitch);
    }
  }
}

void lutra_run_windows(const struct lutra_windows* windows, const struct lutra_step* clamp,
                       void* workspace, const void* input, void* output, pthreadpool_t threadpool) {
  const struct lutra_window_axis* across = &windows->across;
  const size_t rows = windows->batch_size * windows->down.extent;
  const struct job job = {.windows = windows,
                          .input = input,
                          .end = (const char*)input +
                                 (rows * across->extent - 1) * windows->input_pitch +
                                 pixel_size_of(windows),
                          .output = output,
                          .workspace = workspace,
                          .clamp = clamp,
                          .whole = whole_windows(across)};
  const size_t pixels = windows->batch_size * windows->down.outputs * across->outputs;
  const struct lutra_partition partition = partition_1d(windows->workspace.workers, 1, pixels, 1);
  lutra_run_partition(threadpool, &partition, pool_task, &job);
}
