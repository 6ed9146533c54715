// A weight is exp(logit) times a power of two, which cancels in the result. So the row's maximum
// need not be subtracted, which would round. A window is the range of logits that one such power
// suits. Most rows fit one fixed window, as their sum shows. Only the others are searched for their
// maximum, to put a window around it.
#include "src/operators/softmax/floats.h"

#include <math.h>

#include "microkernels/datatypes.h"
#include "microkernels/softmax/registry.h"
#include "src/platform/stack.h"

// The weight of the logit in a window's middle is 2^54.
#define MIDDLE_EXPONENT (127 + 54)
#define LN2 0x1.62e43p-1f

// The middle is at 0.
static const struct lutra_softmax_window usual_window = {
    -0.0f, MIDDLE_EXPONENT, -MIDDLE_EXPONENT* LN2, (255 - MIDDLE_EXPONENT) * LN2};

// Above the first bound, a weight that became 0 has a result that rounds to 0. Below the second,
// the reciprocal is a normal number. The logarithm of the row's exponentials' sum is then -20
// to 49.
static bool sum_fits_window(float sum) {
  return float_bits(sum) - float_bits(0x1p25f) <= float_bits(0x1p125f) - float_bits(0x1p25f);
}

static struct lutra_softmax_window window_around(float maximum) {
  // From here on, subtracting the maximum is exact for every logit that has a weight.
  const bool subtracts = fabsf(maximum) >= 256;
  const float exponent = MIDDLE_EXPONENT - (subtracts ? 0 : (float)(int32_t)(maximum / LN2));
  return (struct lutra_softmax_window){subtracts ? -maximum : -0.0f, exponent, -exponent * LN2,
                                       INFINITY};
}

static const struct lutra_kernel* find(lutra_features features,
                                       enum lutra_softmax_operation operation,
                                       enum lutra_softmax_variant variant, enum lutra_datatype a,
                                       enum lutra_datatype b, enum lutra_datatype y) {
  return find_softmax_kernel(features, (struct lutra_kernel_key){operation, variant, a, b, 0, y});
}

void lutra_prepare_float_softmax(struct lutra_float_softmax* softmax, lutra_features features,
                                 enum lutra_datatype input, enum lutra_datatype mask,
                                 enum lutra_datatype output, float scale, uint32_t flags) {
  const enum lutra_datatype fp32 = lutra_datatype_fp32, none = lutra_datatype_invalid;
  const bool is_log = (flags & LUTRA_FLAG_LOG) != 0;
  const bool is_unscaled = mask == none && float_bits(scale) == float_bits(1);
  const bool has_logits = is_unscaled && input == fp32;
  const enum lutra_softmax_variant usual = lutra_softmax_usual;
  const enum lutra_softmax_variant variant = is_log ? lutra_softmax_log : usual;
  const struct lutra_kernel* direct =
      find(features, lutra_softmax_weights, is_unscaled ? lutra_softmax_unscaled : usual, input,
           mask, none);
  const struct lutra_kernel* results =
      find(features, lutra_softmax_results, variant, none, none, output);
  const size_t size = size_of(output);
  const uint32_t infinity = infinity_in_top_bits(output), sign = UINT32_C(1) << 31;
  const uint32_t nan = (infinity | infinity >> 1) >> (32 - 8 * size);
  *softmax = (struct lutra_float_softmax){
      .logits = has_logits ? NULL
                           : (lutra_softmax_logits_fn*)find(features, lutra_softmax_logits, usual,
                                                            input, mask, none)
                                 ->function,
      .direct_weights =
          direct == NULL || is_log ? NULL : (lutra_softmax_weights_fn*)direct->function,
      .weights = (lutra_softmax_weights_fn*)find(features, lutra_softmax_weights,
                                                 lutra_softmax_unscaled, fp32, none, none)
                     ->function,
      .offset_weights =
          (lutra_softmax_weights_fn*)find(features, lutra_softmax_weights, usual, fp32, none, none)
              ->function,
      .weights_in_own_windows =
          (lutra_softmax_weights_fn*)find(features, lutra_softmax_weights,
                                          lutra_softmax_own_windows, none, none, none)
              ->function,
      .sums = (lutra_softmax_sums_fn*)find(features, lutra_softmax_sums, usual, none, none, none)
                  ->function,
      .merge = (lutra_merge_chunks_fn*)find(features, lutra_softmax_merge, usual, none, none, none)
                   ->function,
      .maxima =
          (lutra_softmax_maxima_fn*)find(features, lutra_softmax_maxima, usual, none, none, none)
              ->function,
      .factors = (lutra_softmax_factors_fn*)find(features, lutra_softmax_factors, variant, none,
                                                 none, none)
                     ->function,
      .results = (lutra_softmax_results_fn*)results->function,
      .kernel_name = results->name,
      .input_size = size_of(input),
      .mask_size = size_of(mask),
      .output_size = size,
      .scale = scale,
      .is_log = is_log,
      .unused = {size, is_log ? (sign | infinity) >> (32 - 8 * size) : 0},
      .invalid = {size, nan},
      .masked = {size, (flags & LUTRA_FLAG_MASKED_ROWS_ZERO) ? 0 : nan}};
}

// The rows as the elementwise kernels take them: all as long as the longest, which spares their
// loops the changing lengths, and as one row if no tensor has a gap.
static struct lutra_row_batch flatten(struct lutra_row_batch rows, size_t a_size, size_t b_size) {
  const size_t length = longest_row(&rows);
  const bool is_dense = rows.a_pitch == length * a_size && rows.y_pitch == length * sizeof(float) &&
                        (rows.b == NULL || rows.b_pitch == length * b_size);
  rows.length = is_dense ? rows.count * length : length;
  rows.count = is_dense ? 1 : rows.count;
  rows.growth = 0;
  return rows;
}

// The same rows, to be read from where they were written.
static struct lutra_row_batch read_back(struct lutra_row_batch rows) {
  rows.a = rows.y;
  rows.a_pitch = rows.y_pitch;
  rows.b = NULL;
  return rows;
}

// In the next three, the rows lead from the input and the mask to the place of the weights.

static struct lutra_row_batch find_logits(const struct lutra_float_softmax* softmax,
                                          const struct lutra_row_batch* rows) {
  if (softmax->logits == NULL) return *rows;
  const struct lutra_row_batch flat = flatten(*rows, softmax->input_size, softmax->mask_size);
  softmax->logits(&flat, softmax->scale);
  return read_back(*rows);
}

// Also finds the maxima, if they are wanted.
static void weigh(const struct lutra_float_softmax* softmax, const struct lutra_row_batch* rows,
                  const struct lutra_softmax_window* window, float* maxima) {
  if (softmax->direct_weights != NULL && window->offset == 0) {
    const struct lutra_row_batch flat = flatten(*rows, softmax->input_size, softmax->mask_size);
    softmax->direct_weights(&flat, softmax->scale, window);
    return;
  }
  const struct lutra_row_batch logits = find_logits(softmax, rows);
  if (maxima != NULL) softmax->maxima(&logits, maxima);
  const struct lutra_row_batch flat = flatten(logits, sizeof(float), 0);
  (window->offset == 0 ? softmax->weights : softmax->offset_weights)(&flat, 1, window);
}

static void write_results(const struct lutra_float_softmax* softmax,
                          const struct lutra_row_batch* rows, const float* factors,
                          const float* maxima, char* output, size_t output_pitch) {
  struct lutra_row_batch from = softmax->is_log ? find_logits(softmax, rows) : read_back(*rows);
  from.y = output;
  from.y_pitch = output_pitch;
  softmax->results(&from, factors, maxima);
}

// ---- One row of any length and any logits, in passes over its chunks ----

struct single_row {
  const struct lutra_float_softmax* softmax;
  const struct lutra_softmax_tile* tile;
  // Up to its weights.
  struct lutra_row_batch row;
  char* output;
  size_t chunks;
  float *chunk_sums, *chunk_maxima;
  struct lutra_softmax_window window;
  float maximum, factor[lutra_most_factor_lanes];
};

static struct lutra_row_batch chunk_of(const struct single_row* single, size_t chunk) {
  return slice_chunk(single->row, chunk, single->softmax->input_size, single->softmax->mask_size,
                     sizeof(float));
}

static void search_chunk(const void* context, size_t chunk) {
  const struct single_row* single = context;
  const struct lutra_row_batch row = chunk_of(single, chunk),
                               logits = find_logits(single->softmax, &row);
  single->softmax->maxima(&logits, single->chunk_maxima + chunk);
}

static void weigh_chunk(const void* context, size_t chunk) {
  const struct single_row* single = context;
  const struct lutra_row_batch row = chunk_of(single, chunk), weights = read_back(row);
  weigh(single->softmax, &row, &single->window,
        single->softmax->is_log ? single->chunk_maxima + chunk : NULL);
  single->softmax->sums(&weights, lutra_chunk_lanes,
                        single->chunk_sums + chunk * lutra_chunk_lanes);
}

static void write_chunk(const void* context, size_t chunk) {
  const struct single_row* single = context;
  const struct lutra_row_batch row = chunk_of(single, chunk);
  char* output = single->output + chunk * lutra_chunk_length * single->softmax->output_size;
  write_results(single->softmax, &row, single->factor, &single->maximum, output, 0);
}

static void run_pass(const struct single_row* single, lutra_task_fn* pass) {
  run_chunks(single->tile->threadpool, single->tile->parts, pass, single, single->chunks);
}

static float sum_weights(const struct single_row* single) {
  run_pass(single, weigh_chunk);
  return single->softmax->merge(single->chunks, single->chunk_sums);
}

static void merge_maxima(struct single_row* single) {
  const struct lutra_row_batch maxima = {
      .count = 1, .length = single->chunks, .a = (const char*)single->chunk_maxima};
  single->softmax->maxima(&maxima, &single->maximum);
}

// The sum in a window that suits the row. It is NaN for an invalid row, and 0 for a masked one.
static float sum_in_own_window(struct single_row* single) {
  run_pass(single, search_chunk);
  merge_maxima(single);
  if (!(single->maximum < INFINITY)) return NAN;
  // A row of -inf is still weighed, since the search may have passed over a NaN.
  single->window = window_around(single->maximum == -INFINITY ? 0 : single->maximum);
  return sum_weights(single);
}

// `row` leads to the place of its weights, and `index` is its number in the tile.
static void run_single_row(const struct lutra_float_softmax* softmax,
                           const struct lutra_softmax_tile* tile, size_t index,
                           struct lutra_row_batch row, bool may_fit_usual_window) {
  const struct lutra_row_batch output = slice_rows(tile->rows, index, 1);
  const size_t chunks = divide_up(row.length, lutra_chunk_length);
  float* chunk_sums = (float*)tile->scratch;
  struct single_row single = {.softmax = softmax,
                              .tile = tile,
                              .row = row,
                              .output = output.y,
                              .chunks = chunks,
                              .chunk_sums = chunk_sums,
                              .chunk_maxima = chunk_sums + chunks * lutra_chunk_lanes,
                              .window = usual_window};
  float sum = may_fit_usual_window ? sum_weights(&single) : 0;
  if (!sum_fits_window(sum)) {
    sum = sum_in_own_window(&single);
  } else if (softmax->is_log) {
    merge_maxima(&single);
  }
  if (!(sum > 0)) {
    fill_rows(output, tile->width, sum == 0 ? softmax->masked : softmax->invalid);
    return;
  }
  softmax->factors(1, &sum, &single.maximum, &single.window, single.factor);
  run_pass(&single, write_chunk);
  fill_rest(&output, tile->width, softmax->unused);
}

// ---- A tile of rows, each step for all of them before the next ----

// Whether it is faster to weigh all the rows again than to take those that do not fit one by one.
static bool are_many_unusual(size_t unusual, size_t count, size_t width) {
  // As many elements as take the time of a row's overhead, together and alone.
  enum { together = 16, alone = 400, longest_together = 512 };
  return width <= longest_together &&
         unusual * (width + alone) > count * (width + together) + alone;
}

// Gives each row the window, and so the bits, that it would get alone. The sum of an invalid or a
// masked row still does not fit.
__attribute__((noinline)) static void weigh_in_own_windows(
    const struct lutra_float_softmax* softmax, const struct lutra_row_batch* rows, float* sums,
    float* maxima, float* factors) {
  enum { group = lutra_has_small_stack ? 16 : lutra_most_tile_rows };
  const struct lutra_row_batch logits = find_logits(softmax, rows), weights = read_back(*rows);
  if (!softmax->is_log) softmax->maxima(&logits, maxima);
  for (size_t first = 0; first < rows->count; first += group) {
    struct lutra_row_batch some = slice_rows(logits, first, size_min(rows->count - first, group));
    struct lutra_softmax_window windows[group];
    for (size_t i = 0; i < some.count; i++) {
      const float maximum = maxima[first + i];
      const bool moves = !sum_fits_window(sums[first + i]) && fabsf(maximum) < INFINITY;
      windows[i] = moves ? window_around(maximum) : usual_window;
    }
    some.length = longest_row(&some);
    softmax->weights_in_own_windows(&some, 1, windows);
    if (!softmax->is_log) continue;
    const struct lutra_row_batch peaks = {.count = some.count,
                                          .length = 1,
                                          .a = (const char*)(maxima + first),
                                          .y = (char*)(factors + first),
                                          .a_pitch = sizeof(float),
                                          .y_pitch = sizeof(float)};
    softmax->weights_in_own_windows(&peaks, 1, windows);
  }
  softmax->sums(&weights, 0, sums);
  softmax->factors(rows->count, sums, factors, NULL, factors);
}

static size_t count_unusual(const float* sums, size_t count) {
  size_t unusual = 0;
  for (size_t i = 0; i < count; i++) unusual += !sum_fits_window(sums[i]);
  return unusual;
}

// The first row from `start` on whose sum does not fit, or else the count.
static size_t find_unusual(const float* sums, size_t start, size_t count) {
  while (start < count && sum_fits_window(sums[start])) start++;
  return start;
}

void lutra_run_float_softmax(const struct lutra_float_softmax* softmax,
                             const struct lutra_softmax_tile* tile) {
  struct lutra_row_batch rows = tile->rows;
  if (!tile->weighs_in_output) {
    rows.y = tile->scratch + chunk_scratch_size(tile->width);
    rows.y_pitch = tile->width * sizeof(float);
  }
  if (tile->width > lutra_chunk_length) {
    run_single_row(softmax, tile, 0, rows, true);
    return;
  }
  float sums[lutra_most_tile_rows], maxima[lutra_most_tile_rows], factors[lutra_most_tile_rows];
  const struct lutra_row_batch weights = read_back(rows);
  weigh(softmax, &rows, &usual_window, softmax->is_log ? maxima : NULL);
  softmax->sums(&weights, 0, sums);
  size_t end = find_unusual(sums, 0, rows.count);
  if (are_many_unusual(count_unusual(sums + end, rows.count - end), rows.count, tile->width)) {
    weigh_in_own_windows(softmax, &rows, sums, maxima, factors);
  } else {
    softmax->factors(rows.count, sums, maxima, &usual_window, factors);
  }
  for (size_t first = 0; first < rows.count; first = ++end) {
    end = find_unusual(sums, end, rows.count);
    if (end > first) {
      const struct lutra_row_batch usual = slice_rows(rows, first, end - first);
      const struct lutra_row_batch output = slice_rows(tile->rows, first, end - first);
      write_results(softmax, &usual, factors + first, maxima + first, output.y, output.y_pitch);
      fill_rest(&output, tile->width, softmax->unused);
    }
    if (end < rows.count) run_single_row(softmax, tile, end, slice_rows(rows, end, 1), false);
  }
}
