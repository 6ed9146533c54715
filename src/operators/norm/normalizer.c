#include "src/operators/norm/normalizer.h"

#include <float.h>
#include <math.h>

#include "microkernels/datatypes.h"
#include "microkernels/norm/registry.h"
#include "src/engine/parallel.h"

enum {
  // A tile stays in the first cache between the passes. Its rows share the loads of the weight.
  tile_size = 24576,
  most_tile_rows = 32,
  // The moments of so many chunks fit the stack.
  most_stacked_chunks = 12,
  // The first move of the pivot can be off by a few ULP, and the second cannot.
  most_moves = 2,
};

// Squares overflow from 2^64 and lose bits below 2^-63. These powers of two bring any row between.
static const float shrinking = 0x1p-80f, growing = 0x1p90f;
static const double least_square = 0x1p-90;
// The factor for a larger square, or for a shrunk row, could be subnormal. It is applied to
// elements that are shrunk by this much, which loses no bit that a normal result would have.
static const double most_square = 0x1p200;
static const float final_shrinking = 0x1p-32f;

static const struct lutra_kernel* find(lutra_features features, enum lutra_norm_operation operation,
                                       enum lutra_norm_variant variant,
                                       enum lutra_datatype datatype) {
  return find_norm_kernel(features, (struct lutra_kernel_key){
                                        .operation = operation, .variant = variant, .a = datatype});
}

void lutra_prepare_normalizer(struct lutra_normalizer* normalizer, lutra_features features,
                              enum lutra_norm type, enum lutra_datatype datatype,
                              enum lutra_datatype weight_datatype, float epsilon) {
  const enum lutra_norm_variant variant =
      type == lutra_norm_layer ? lutra_norm_both : lutra_norm_squares;
  const struct lutra_kernel* moments = find(features, lutra_norm_moments, variant, datatype);
  const struct lutra_kernel* results = find_norm_kernel(
      features, (struct lutra_kernel_key){
                    .operation = lutra_norm_results, .a = datatype, .b = weight_datatype});
  *normalizer = (struct lutra_normalizer){
      .type = type,
      .element_size = size_of(datatype),
      .weight_size = size_of(weight_datatype),
      .epsilon = epsilon,
      .add = (lutra_norm_add_fn*)find(features, lutra_norm_add, 0, datatype)->function,
      .moments = (lutra_norm_moments_fn*)moments->function,
      .moved_moments =
          (lutra_norm_moments_fn*)find(features, lutra_norm_moments, lutra_norm_moved, datatype)
              ->function,
      .merge = (lutra_merge_chunks_fn*)find(features, lutra_norm_merge, 0, lutra_datatype_invalid)
                   ->function,
      .results = (lutra_norm_results_fn*)results->function,
      .kernel_name = moments->name};
}

size_t lutra_normalizer_scratch_size(size_t channels) {
  const size_t chunks = divide_up(channels, lutra_chunk_length);
  return chunks <= most_stacked_chunks ? 0 : 2 * chunks * lutra_chunk_lanes * sizeof(float);
}

// ---- From a row's moments to its line ----

// What turns the two sums into a mean and the square of the divisor.
struct recipe {
  bool is_centered, has_floor;
  // epsilon, or for the floor its square.
  double per_element, epsilon;
};

static struct recipe recipe_for(const struct lutra_norm_job* job) {
  const double epsilon = job->normalizer->epsilon;
  if (job->normalizer->type == lutra_norm_l2)
    return (struct recipe){false, true, 1, epsilon * epsilon};
  return (struct recipe){job->normalizer->type == lutra_norm_layer, false,
                         1 / (double)job->channels, epsilon};
}

struct moments {
  float sum, squares;
};

struct spread {
  double mean, square;
};

static inline struct spread spread_of(const struct recipe* recipe, struct moments moments,
                                      double stretch) {
  const double mean = recipe->is_centered ? moments.sum * recipe->per_element : 0;
  const double variance = moments.squares * recipe->per_element - mean * mean;
  const double epsilon = recipe->epsilon * stretch * stretch;
  if (recipe->has_floor) return (struct spread){0, isless(variance, epsilon) ? epsilon : variance};
  return (struct spread){mean, variance + epsilon};
}

// Whether subtracting the square of the mean has cancelled too much of the squares' sum.
static bool is_off_center(struct spread spread) {
  return 4 * spread.mean * spread.mean > spread.square;
}

static inline void complete_line(struct spread spread, double rescale,
                                 struct lutra_norm_line* line) {
  const double factor = 1 / sqrt(spread.square);
  line->factor = (float)(factor * rescale);
  line->offset = (float)-(spread.mean * factor);
}

struct lone_row {
  const struct lutra_norm_job* job;
  // From the input and the residual to where their sum goes, and from there to the output.
  struct lutra_row_batch addends, row;
  pthreadpool_t threadpool;
  size_t chunks;
  float* chunk_moments;
  bool has_moved;
  struct lutra_norm_line line;
};

static struct moments measure_lone_row(const struct lone_row* lone);

// Measures the row again, stretched or about a pivot, until its moments can be trusted.
static struct lutra_norm_line settle_line(struct lone_row* lone, const struct recipe* recipe,
                                          struct moments moments) {
  struct lutra_norm_line* line = &lone->line;
  struct spread spread;
  lone->has_moved = true;
  for (int moves = 0;; moments = measure_lone_row(lone)) {
    spread = spread_of(recipe, moments, line->stretch);
    const bool overflows = !(moments.squares <= FLT_MAX);
    // Around a larger pivot, a row with such small squares is constant.
    const bool underflows =
        spread.square + spread.mean * spread.mean < least_square && fabsf(line->pivot) < 1;
    if (line->stretch == 1 && (overflows || underflows)) {
      line->stretch = overflows ? shrinking : growing;
      line->pivot *= line->stretch;
    } else if (recipe->is_centered && is_off_center(spread) && moves++ < most_moves) {
      line->pivot = (float)(line->pivot + spread.mean);
    } else {
      break;
    }
  }
  const bool is_huge =
      line->stretch == shrinking || (line->stretch == 1 && spread.square > most_square);
  const float change = is_huge ? final_shrinking / line->stretch : 1;
  line->stretch *= change;
  line->pivot *= change;
  complete_line(spread, 1 / change, line);
  return *line;
}

// ---- The passes ----

// Without a residual, the sum is a copy.
static void add_residual(const struct lutra_normalizer* normalizer,
                         const struct lutra_row_batch* rows) {
  if (rows->b != NULL) {
    normalizer->add(rows);
  } else if (rows->y != rows->a) {
    for (size_t i = 0; i < rows->count; i++)
      memcpy(rows->y + i * rows->y_pitch, rows->a + i * rows->a_pitch,
             rows->length * normalizer->element_size);
  }
}

static struct lutra_row_batch chunk_of(const struct lone_row* lone, struct lutra_row_batch row,
                                       size_t chunk) {
  const size_t size = lone->job->normalizer->element_size;
  return slice_chunk(row, chunk, size, size, size);
}

static void measure_chunk(const void* context, size_t chunk) {
  const struct lone_row* lone = context;
  const struct lutra_normalizer* normalizer = lone->job->normalizer;
  if (!lone->has_moved) {
    const struct lutra_row_batch addends = chunk_of(lone, lone->addends, chunk);
    add_residual(normalizer, &addends);
  }
  const struct lutra_row_batch row = chunk_of(lone, lone->row, chunk);
  (lone->has_moved ? normalizer->moved_moments : normalizer->moments)(
      &row, &lone->line, lone->chunks * lutra_chunk_lanes,
      lone->chunk_moments + chunk * lutra_chunk_lanes);
}

static struct moments measure_lone_row(const struct lone_row* lone) {
  const struct lutra_normalizer* normalizer = lone->job->normalizer;
  run_chunks(lone->threadpool, lone->job->parts, measure_chunk, lone, lone->chunks);
  const float first = normalizer->merge(lone->chunks, lone->chunk_moments);
  if (!lone->has_moved && normalizer->type != lutra_norm_layer) return (struct moments){0, first};
  return (struct moments){
      first,
      normalizer->merge(lone->chunks, lone->chunk_moments + lone->chunks * lutra_chunk_lanes)};
}

static void write_chunk(const void* context, size_t chunk) {
  const struct lone_row* lone = context;
  const struct lutra_norm_job* job = lone->job;
  const struct lutra_row_batch row = chunk_of(lone, lone->row, chunk);
  const size_t offset = chunk * lutra_chunk_length * job->normalizer->weight_size;
  job->normalizer->results(&row, &lone->line, job->weight == NULL ? NULL : job->weight + offset,
                           job->bias == NULL ? NULL : job->bias + offset);
}

__attribute__((noinline)) static void run_long_rows(const struct lutra_norm_job* job,
                                                    const struct lutra_axis_rows* place,
                                                    const struct lutra_row_batch* addends,
                                                    const struct lutra_row_batch* rows) {
  float stack[2 * most_stacked_chunks * lutra_chunk_lanes];
  const size_t chunks = divide_up(job->channels, lutra_chunk_length);
  const struct recipe recipe = recipe_for(job);
  for (size_t i = 0; i < rows->count; i++) {
    struct lone_row lone = {
        .job = job,
        .addends = slice_rows(*addends, i, 1),
        .row = slice_rows(*rows, i, 1),
        .threadpool = place->threadpool,
        .chunks = chunks,
        .chunk_moments = chunks <= most_stacked_chunks ? stack : (float*)place->scratch,
        .line = {.stretch = 1}};
    settle_line(&lone, &recipe, measure_lone_row(&lone));
    run_chunks(lone.threadpool, job->parts, write_chunk, &lone, chunks);
  }
}

__attribute__((noinline)) static struct lutra_norm_line settle_short_row(
    const struct lutra_norm_job* job, const struct recipe* recipe,
    const struct lutra_row_batch* rows, size_t index, struct moments moments) {
  float chunk_moments[2 * lutra_chunk_lanes];
  struct lone_row lone = {.job = job,
                          .row = slice_rows(*rows, index, 1),
                          .chunks = 1,
                          .chunk_moments = chunk_moments,
                          .line = {.stretch = 1}};
  return settle_line(&lone, recipe, moments);
}

// Each pass takes all rows before the next, so that no row waits for its own square root.
static void run_tile(const struct lutra_norm_job* job, const struct recipe* recipe,
                     const struct lutra_row_batch* rows) {
  float sums[2 * most_tile_rows];
  struct lutra_norm_line lines[most_tile_rows];
  job->normalizer->moments(rows, NULL, 0, sums);
  for (size_t i = 0; i < rows->count; i++) {
    const struct moments moments = recipe->is_centered
                                       ? (struct moments){sums[2 * i], sums[2 * i + 1]}
                                       : (struct moments){0, sums[i]};
    const struct spread spread = spread_of(recipe, moments, 1);
    if (spread.square >= least_square && spread.square <= most_square && !is_off_center(spread)) {
      lines[i].stretch = 1;
      lines[i].pivot = 0;
      complete_line(spread, 1, &lines[i]);
    } else {
      lines[i] = settle_short_row(job, recipe, rows, i, moments);
    }
  }
  job->normalizer->results(rows, lines, job->weight, job->bias);
}

void lutra_normalize_rows(const void* context, const struct lutra_axis_rows* place) {
  const struct lutra_norm_job* job = context;
  // If the caller does not want the sum, the output holds it until the results replace it.
  const size_t x = place->data[lutra_norm_sum] != NULL        ? lutra_norm_sum
                   : place->data[lutra_norm_residual] != NULL ? lutra_norm_output
                                                              : lutra_norm_input;
  const size_t input_pitch = place->pitches[lutra_norm_input];
  const struct lutra_row_batch addends = {place->count,
                                          job->channels,
                                          0,
                                          place->data[lutra_norm_input],
                                          place->data[lutra_norm_residual],
                                          place->data[x],
                                          input_pitch,
                                          input_pitch,
                                          place->pitches[x]};
  const struct lutra_row_batch rows = {place->count,
                                       job->channels,
                                       0,
                                       place->data[x],
                                       NULL,
                                       place->data[lutra_norm_output],
                                       place->pitches[x],
                                       0,
                                       place->pitches[lutra_norm_output]};
  if (job->channels > lutra_chunk_length) {
    run_long_rows(job, place, &addends, &rows);
    return;
  }
  const struct recipe recipe = recipe_for(job);
  const uint32_t row_size = (uint32_t)(job->channels * job->normalizer->element_size);
  const size_t most =
      rows.count == 1 ? 1 : size_min(size_max(tile_size / row_size, 1), most_tile_rows);
  for (size_t done = 0; done < rows.count; done += most) {
    const size_t count = size_min(rows.count - done, most);
    if (x != lutra_norm_input) {
      const struct lutra_row_batch tile = slice_rows(addends, done, count);
      add_residual(job->normalizer, &tile);
    }
    const struct lutra_row_batch tile = slice_rows(rows, done, count);
    run_tile(job, &recipe, &tile);
  }
}
