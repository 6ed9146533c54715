#include "src/operators/convolution/winograd.h"

#include "src/operators/convolution/direct.h"
#include "src/operators/convolution/winograd_weights.h"

enum {
  largest_side = 4,
  most_tile_pixels = largest_side * largest_side,
  strip_size = lutra_strip_columns * sizeof(float),
  // A block's weights come from beyond L2, and its points should stay there.
  most_block_tiles = 30,
  // Whole tiles of the matrix product.
  tile_granule = 6,
};

// ---- Planning ----

// Roughly the multiply-adds for an image, with tiles of this side. A side of 1 is the direct
// method.
static size_t estimate_cost(const struct lutra_convolution_layer* layer,
                            const struct lutra_window_axis* axes, size_t side) {
  // With fewer rows than this, the time goes to reading the weights. Transforming a point takes as
  // long as that many multiply-adds. Beyond the last, the sizes no longer matter to the choice.
  enum { usual_least_rows = 12, transform_cost = 10, largest = 64 };
  const struct lutra_filter* filter = layer->filter;
  // The direct method is then twice as fast as pairs are, and its weights are far smaller.
  const bool has_byte_products = reads_codes(layer) && !reads_pairs(&layer->reader);
  const size_t least_rows = has_byte_products ? 32 : usual_least_rows;
  const size_t tiles = divide_up(size_min(axes[0].outputs, largest), side) *
                       divide_up(size_min(axes[1].outputs, largest), side);
  const size_t inputs = size_min(filter->input_channels, largest),
               outputs = size_min(filter->output_channels, largest);
  const size_t cost =
      count_points(side) * (size_max(tiles, least_rows) * inputs * outputs +
                            (side == 1 ? 0 : tiles * transform_cost * (inputs + outputs)));
  return side == 1 && has_byte_products ? cost / 2 : cost;
}

size_t lutra_choose_winograd(const struct lutra_convolution_layer* layer,
                             const struct lutra_convolution_shape* shape) {
  // The kernels need a vector of input channels.
  enum { least_floats = 16, least_codes = 32 };
  struct lutra_filter* filter = layer->filter;
  const size_t channels = filter->input_channels;
  const bool has_pair_tiles = layer->reader.pair_tiles != NULL;
  const struct lutra_window_axis* axes = shape->axes;
  if (filter->is_transposed || filter->groups != 1) return 0;
  if (has_pair_tiles ? channels < least_codes || channels % lutra_pair_unit_depth != 0
                     : channels < least_floats || has_codes(filter->parts[0]))
    return 0;
  for (size_t i = 0; i < 2; i++) {
    if (axes[i].taps != 3 || axes[i].stride != 1 || axes[i].dilation != 1) return 0;
  }
  size_t best = 1;
  for (size_t side = 2; side <= largest_side; side += 2) {
    if (estimate_cost(layer, axes, side) < estimate_cost(layer, axes, best) &&
        (!has_pair_tiles || lutra_is_winograd_exact(filter, side)))
      best = side;
  }
  return best == 1 ? 0 : best;
}

static size_t input_pitch(const struct lutra_filter* filter) {
  return row_pitch(point_size(filter));
}

static struct lutra_partition partition_tiles(const struct lutra_filter* filter, size_t side,
                                              size_t tiles, pthreadpool_t threadpool) {
  const size_t columns = filter->output_channels;
  const size_t workers = lutra_count_workers(
      threadpool, tiles * columns,
      count_points(side) * filter->input_channels * lutra_float_cost_of_16 / 16);
  // Workers that share out the columns read fewer weights, but each transforms the whole input.
  const size_t strips = divide_up(columns, lutra_strip_columns);
  if (tiles < workers * most_block_tiles && strips >= 2 * workers)
    return (struct lutra_partition){
        workers, {tiles, 1, 1}, {columns, lutra_strip_columns, workers}};
  struct lutra_partition by_tiles = partition_1d(
      workers, size_min(divide_up(tiles, workers * most_block_tiles), lutra_usual_tasks_per_worker),
      tiles, 1);
  by_tiles.columns = (struct lutra_split){columns, lutra_strip_columns, 1};
  return by_tiles;
}

enum lutra_status lutra_plan_winograd(const struct lutra_convolution_layer* layer,
                                      const struct lutra_convolution_shape* shape,
                                      const struct lutra_target* target, size_t side,
                                      pthreadpool_t threadpool, struct lutra_winograd_plan* plan,
                                      size_t* workspace_size) {
  const struct lutra_filter* filter = layer->filter;
  const struct lutra_window_axis* axes = shape->axes;
  *plan = (struct lutra_winograd_plan){.side = side,
                                       .tiles_down = divide_up(axes[0].outputs, side),
                                       .tiles_across = divide_up(axes[1].outputs, side)};
  const size_t tiles = shape->batch_size * plan->tiles_down * plan->tiles_across;
  plan->partition = partition_tiles(filter, side, tiles, threadpool);
  plan->block_tiles = size_min(tiles, most_block_tiles);
  plan->input_point_stride = row_pitch(plan->block_tiles * input_pitch(filter));
  plan->sum_point_stride = row_pitch(plan->block_tiles * strip_size);
  plan->workspace.workers = plan->partition.workers;
  const bool has_floats = !reads_codes(layer);
  carve(&plan->workspace.shared_size,
        has_floats ? shape->batch_size * axes[0].extent * axes[1].extent : 0, sizeof(uint32_t));
  size_t* size = &plan->workspace.worker_size;
  carve(size, count_points(side), plan->input_point_stride);
  plan->sums_offset = carve(size, count_points(side), plan->sum_point_stride);
  plan->padding_offset = carve(size, filter->input_channels, sizeof(float));
  plan->windows_offset = carve(size, has_floats ? most_tile_pixels * 9 : 0, input_pitch(filter));
  plan->results_offset = carve(size, most_tile_pixels, strip_size);
  plan->finish_offset = carve(size, largest_side, strip_size);
  LUTRA_RETURN_IF_ERROR(size_workspace(&plan->workspace, workspace_size));
  return lutra_find_winograd_weights(layer->filter, target, side, threadpool, &plan->weights);
}

// ---- Running ----

struct sweep {
  const struct lutra_winograd_plan* plan;
  const struct lutra_convolution_job* job;
  const struct lutra_phase* phase;
  uint32_t* peaks;
  const struct lutra_kernel* transform_input;
  lutra_tiles_fn* multiply;
  lutra_winograd_output_fn* transform_output;
  struct lutra_layer_columns columns;
};

// Its first row of outputs, and how many rows it has in the image.
struct tile {
  struct lutra_pixel_run run;
  size_t height;
};

static void find_peaks(const void* context, size_t begin, size_t end) {
  const struct sweep* sweep = context;
  const struct lutra_images* images = &sweep->job->images;
  const struct lutra_kernel* kernel =
      convolution_kernel(sweep->job->target, lutra_convolution_peaks, 0, lutra_datatype_invalid);
  ((lutra_peaks_fn*)kernel->function)(end - begin, sweep->job->layer->filter->input_channels,
                                      images->data + begin * images->stride, images->stride,
                                      sweep->peaks + begin);
}

static struct tile find_tile(const struct sweep* sweep, size_t index) {
  const struct lutra_winograd_plan* plan = sweep->plan;
  const size_t row = index / plan->tiles_across;
  const size_t y = row % plan->tiles_down * plan->side, x = index % plan->tiles_across * plan->side;
  return (struct tile){
      {row / plan->tiles_down, y, x, size_min(sweep->phase->across.outputs - x, plan->side)},
      size_min(sweep->phase->down.outputs - y, plan->side)};
}

static uint32_t greater(uint32_t a, uint32_t b) { return a > b ? a : b; }

// Gives each of the tile's input pixels, and for floats its largest magnitude.
static void list_pixels(const struct sweep* sweep, struct tile tile, const char* padding,
                        const char* pixels[], uint32_t peaks[]) {
  const struct lutra_phase_axis *down = &sweep->phase->down, *across = &sweep->phase->across;
  const struct lutra_images* images = &sweep->job->images;
  const size_t width = sweep->plan->side + 2;
  for (size_t i = 0; i < width; i++) {
    const size_t y = input_index(down, tile.run.y, i);
    const size_t row = (tile.run.image * down->extent + y) * across->extent;
    for (size_t j = 0; j < width; j++) {
      const size_t x = input_index(across, tile.run.x, j);
      const bool is_inside = y < down->extent && x < across->extent;
      *peaks++ = is_inside && sweep->peaks != NULL ? sweep->peaks[row + x] : 0;
      *pixels++ = is_inside ? images->data + (row + x) * images->stride : padding;
    }
  }
}

// False if a pixel is so large that its rounding errors would swamp an output whose window does not
// have it.
static bool is_even_enough(const struct sweep* sweep, struct tile tile, const uint32_t peaks[]) {
  const size_t width = sweep->plan->side + 2;
  // The largest in each three neighbours of a row.
  uint32_t threes[largest_side + 2][largest_side], peak = 0, least = UINT32_MAX;
  for (size_t i = 0; i < width; i++, peaks += width) {
    for (size_t j = 0; j + 2 < width; j++) {
      threes[i][j] = greater(greater(peaks[j], peaks[j + 1]), peaks[j + 2]);
      peak = greater(peak, threes[i][j]);
      if (i < 2 || i >= tile.height + 2 || j >= tile.run.count) continue;
      const uint32_t window = greater(greater(threes[i - 2][j], threes[i - 1][j]), threes[i][j]);
      least = window < least ? window : least;
    }
  }
  const struct lutra_winograd_weights* limits = sweep->plan->weights;
  return peak < float_bits(limits->largest_input) &&
         float_from_bits(peak) <= float_from_bits(least) * limits->largest_ratio;
}

// Returns false, and writes no points, if the tile must be computed directly.
static bool transform_tile(const struct sweep* sweep, struct tile tile, char* padding,
                           char* points) {
  const struct lutra_convolution_job* job = sweep->job;
  const size_t channels = job->layer->filter->input_channels;
  const size_t point_stride = sweep->plan->input_point_stride;
  const char* pixels[lutra_most_winograd_points];
  uint32_t peaks[lutra_most_winograd_points];
  list_pixels(sweep, tile, padding, pixels, peaks);
  if (reads_codes(job->layer)) {
    memset(padding, padding_code(job, tile.run.image), channels);
    ((lutra_code_winograd_input_fn*)sweep->transform_input->function)(
        channels, pixels, points, point_stride, job->layer->reader.grouping.flip,
        terms_of_image(job, tile.run.image)->zero_point);
    return true;
  }
  if (!is_even_enough(sweep, tile, peaks)) return false;
  ((lutra_winograd_input_fn*)sweep->transform_input->function)(channels, pixels, points,
                                                               point_stride);
  return true;
}

// Takes a tile's results from the worker's memory to the output. They may still lack the bias.
static void deliver(const struct sweep* sweep, struct tile tile, struct lutra_range columns,
                    bool are_sums, char* memory) {
  const struct lutra_convolution_layer* layer = sweep->job->layer;
  struct lutra_row_terms terms = {.scale = terms_of_image(sweep->job, tile.run.image)->scale};
  struct lutra_gemm_block block = {.rows = {0, tile.run.count},
                                   .columns = columns,
                                   .row_terms = {(char*)&terms, 0},
                                   .sums = memory + sweep->plan->results_offset,
                                   .sum_stride = strip_size,
                                   .is_finished = !are_sums,
                                   .scratch = memory + sweep->plan->finish_offset};
  block.codes = scratch_of(&block);
  for (; tile.height != 0; tile.height--, tile.run.y++, block.sums += tile.run.count * strip_size) {
    lutra_finish_layer(&layer->output, &sweep->columns, &block,
                       find_outputs(sweep->job, sweep->phase, tile.run, 0));
  }
}

static void compute_directly(const struct sweep* sweep, struct tile tile,
                             struct lutra_range columns, char* memory) {
  const struct lutra_convolution_layer* layer = sweep->job->layer;
  const size_t pitch = 9 * input_pitch(layer->filter);
  struct lutra_tiles tiles = {.rows = tile.height * tile.run.count,
                              .activations = memory + sweep->plan->windows_offset,
                              .activation_stride = (ptrdiff_t)pitch,
                              .sums = memory + sweep->plan->results_offset,
                              .sum_stride = strip_size};
  for (size_t i = 0; i < tiles.rows; i++) {
    const struct lutra_pixel_run pixel = {tile.run.image, tile.run.y + i / tile.run.count,
                                          tile.run.x + i % tile.run.count, 1};
    lutra_copy_windows(sweep->job, sweep->phase, pixel, 0, (char*)tiles.activations + i * pitch, 0);
  }
  for (size_t first = columns.begin; first < columns.end; first += lutra_strip_columns) {
    const size_t count = size_min(columns.end - first, lutra_strip_columns);
    tiles.strip = (struct lutra_strip){.panels = divide_up(count, lutra_panel_columns),
                                       .depth = layer->reader.weights->depth};
    tiles.first_column = first;
    // So few rows need no scratch.
    lutra_read_strip(&layer->reader, &tiles, NULL)(&tiles);
    deliver(sweep, tile, (struct lutra_range){first, first + count}, true, memory);
  }
}

static void multiply_points(const struct sweep* sweep, size_t count, size_t column, char* memory) {
  const struct lutra_winograd_plan* plan = sweep->plan;
  const struct lutra_filter* filter = sweep->job->layer->filter;
  struct lutra_tiles tiles = {
      .rows = count,
      .activations = memory,
      .activation_stride = (ptrdiff_t)input_pitch(filter),
      .strip = winograd_strip(filter, plan->weights->panels, plan->side, column),
      .sums = memory + plan->sums_offset,
      .sum_stride = strip_size};
  const size_t size = tiles.strip.panels * (size_t)tiles.strip.panel_stride;
  tiles.ahead_size = tiles.ahead_stride = size / lutra_strip_panels;
  for (size_t point = 0; point < count_points(plan->side); point++) {
    tiles.ahead = tiles.strip.lines + size;
    sweep->multiply(&tiles);
    tiles.strip.lines = tiles.ahead;
    tiles.activations += plan->input_point_stride;
    tiles.sums += plan->sum_point_stride;
  }
}

static void compute_block(const struct sweep* sweep, const struct tile tiles[], size_t count,
                          struct lutra_range columns, char* memory) {
  const struct lutra_winograd_plan* plan = sweep->plan;
  const struct lutra_convolution_job* job = sweep->job;
  const bool gives_sums = reads_codes(job->layer);
  const bool writes_output =
      !gives_sums &&
      ends_with_finish(&job->layer->output, job->addresses[lutra_layer_residual_tensor]);
  for (size_t first = columns.begin; first < columns.end; first += lutra_strip_columns) {
    const size_t width = size_min(columns.end - first, lutra_strip_columns);
    const struct lutra_column_terms terms = lutra_terms_from_column(job->layer->columns, first);
    multiply_points(sweep, count, first, memory);
    for (size_t i = 0; i < count; i++) {
      const size_t stride = writes_output ? job->shape->output_stride : strip_size;
      sweep->transform_output(&(struct lutra_winograd_output){
          memory + plan->sums_offset + i * strip_size, plan->sum_point_stride, tiles[i].height,
          tiles[i].run.count, width, &terms,
          writes_output ? find_outputs(job, sweep->phase, tiles[i].run, first).output
                        : memory + plan->results_offset,
          stride * (writes_output ? sweep->phase->output_width : tiles[i].run.count), stride});
      if (!writes_output)
        deliver(sweep, tiles[i], (struct lutra_range){first, first + width}, gives_sums, memory);
    }
  }
}

static void run_task(const void* context, const struct lutra_task* task) {
  const struct sweep* sweep = context;
  const struct lutra_winograd_plan* plan = sweep->plan;
  const struct lutra_filter* filter = sweep->job->layer->filter;
  char* memory = worker_memory(&plan->workspace, sweep->job->workspace, task->worker);
  char* padding = memset(memory + plan->padding_offset, 0, filter->input_channels * sizeof(float));
  for (size_t next = task->rows.begin; next < task->rows.end;) {
    const size_t left = task->rows.end - next;
    const size_t wanted =
        round_up(divide_up(left, divide_up(left, most_block_tiles)), tile_granule);
    struct tile tiles[most_block_tiles];
    size_t count = 0;
    for (; count < wanted && next < task->rows.end; next++) {
      tiles[count] = find_tile(sweep, next);
      if (transform_tile(sweep, tiles[count], padding, memory + count * input_pitch(filter))) {
        count++;
      } else {
        compute_directly(sweep, tiles[count], task->columns, memory);
      }
    }
    if (count != 0) compute_block(sweep, tiles, count, task->columns, memory);
  }
}

void lutra_run_winograd(const struct lutra_winograd_plan* plan,
                        const struct lutra_convolution_job* job, const struct lutra_phase* phase,
                        pthreadpool_t threadpool) {
  const enum lutra_datatype none = lutra_datatype_invalid;
  const bool has_floats = !reads_codes(job->layer);
  const struct lutra_weights_reader* reader = &job->layer->reader;
  const struct lutra_kernel* output = convolution_kernel(
      job->target,
      has_floats ? lutra_convolution_winograd_output : lutra_convolution_code_winograd_output,
      plan->side, none);
  const struct sweep sweep = {
      plan,
      job,
      phase,
      has_floats ? (uint32_t*)shared_memory(&plan->workspace, job->workspace) : NULL,
      convolution_kernel(
          job->target,
          has_floats ? lutra_convolution_winograd_input : lutra_convolution_code_winograd_input,
          plan->side, none),
      (lutra_tiles_fn*)(has_floats ? reader->expanded : reader->pair_tiles)->function,
      (lutra_winograd_output_fn*)output->function,
      for_exact_sums(job->layer->columns)};
  if (has_floats) {
    lutra_parallelize(threadpool, find_peaks, &sweep,
                      job->shape->batch_size * phase->down.extent * phase->across.extent, 1,
                      point_size(job->layer->filter));
  }
  lutra_run_partition(threadpool, &plan->partition, run_task, &sweep);
}
