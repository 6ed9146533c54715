#include "src/operators/norm/normalizer.h"

#include <float.h>
#include <math.h>

#include "microkernels/datatypes.h"
#include "microkernels/norm/registry.h"
#include "src/engine/parallel.h"

enum {
  // A tile stays in L1 between the passes. Its rows share the loads of the weight.
  tile_size = 24576,
  most_tile_rows = 32,
  // The first estimate of the mean can be off by a few ULP, and a second one corrects that.
  most_shifts = 2,
};

// Squares overflow from 2^64 and lose bits below 2^-63. Multiplying by one of these powers of two
// brings any row between those limits.
static const float scale_down = 0x1p-80f, scale_up = 0x1p90f;
static const double least_square = 0x1p-90;
// If the divisor's square is larger than this, or the row was scaled down, the factor could be
// subnormal. The last pass then scales the elements by 2^-32 and the factor by the inverse, which
// loses no bit that a normal result would have.
static const double most_square = 0x1p200;
static const float final_scale_down = 0x1p-32f;

static const struct lutra_kernel* find(lutra_features features, uint8_t operation, uint8_t variant,
                                       uint8_t datatype, uint8_t weight_datatype) {
  const struct lutra_kernel_key key = {operation, variant, .a = datatype, .b = weight_datatype};
  return find_norm_kernel(features, key);
}

void lutra_prepare_normalizer(struct lutra_normalizer* normalizer, lutra_features features,
                              enum lutra_norm type, enum lutra_datatype datatype,
                              enum lutra_datatype weight_datatype, float epsilon) {
  const uint8_t variant = type == lutra_norm_layer ? lutra_norm_both : lutra_norm_squares;
  const struct lutra_kernel *add = find(features, lutra_norm_add, 0, datatype, 0),
                            *moments = find(features, lutra_norm_moments, variant, datatype, 0),
                            *shifted =
                                find(features, lutra_norm_moments, lutra_norm_shifted, datatype, 0),
                            *merge = find(features, lutra_norm_merge, 0, 0, 0),
                            *results =
                                find(features, lutra_norm_results, 0, datatype, weight_datatype);
  *normalizer =
      (struct lutra_normalizer){.type = type,
                                .element_size = size_of(datatype),
                                .weight_size = size_of(weight_datatype),
                                .epsilon = epsilon,
                                .add = (lutra_norm_add_fn*)add->function,
                                .moments = (lutra_norm_moments_fn*)moments->function,
                                .shifted_moments = (lutra_norm_moments_fn*)shifted->function,
                                .merge = (lutra_merge_chunks_fn*)merge->function,
                                .results = (lutra_norm_results_fn*)results->function,
                                .kernel_name = moments->name};
}

// ---- From a row's moments to its transform ----

// How a row's two sums give its mean and the square of its divisor. Only layer norm is centered.
// The L2 norm takes epsilon as a floor for the divisor, where the others add it to the square.
struct formula {
  bool is_centered, has_floor;
  // As a floor, epsilon is squared.
  double per_element, epsilon;
};

static struct formula formula_of(const struct lutra_norm_job* job) {
  const double epsilon = job->normalizer->epsilon;
  if (job->normalizer->type == lutra_norm_l2)
    return (struct formula){false, true, 1, epsilon * epsilon};
  return (struct formula){job->normalizer->type == lutra_norm_layer, false,
                          1 / (double)job->channels, epsilon};
}

struct moments {
  float sum, squares;
};

struct statistics {
  // `square` is that of the divisor.
  double mean, square;
};

static inline struct statistics statistics_of(const struct formula* formula, struct moments moments,
                                              double prescale) {
  const double mean = formula->is_centered ? moments.sum * formula->per_element : 0;
  const double variance = moments.squares * formula->per_element - mean * mean;
  const double epsilon = formula->epsilon * prescale * prescale;
  if (formula->has_floor)
    return (struct statistics){0, isless(variance, epsilon) ? epsilon : variance};
  return (struct statistics){mean, variance + epsilon};
}

// Whether subtracting the square of the mean has cancelled too much of the squares' sum.
static bool is_off_center(struct statistics stats) {
  return 4 * stats.mean * stats.mean > stats.square;
}

static inline void complete_transform(struct statistics stats, double rescale,
                                      struct lutra_norm_transform* transform) {
  const double factor = 1 / sqrt(stats.square);
  transform->factor = (float)(factor * rescale);
  transform->offset = (float)-(stats.mean * factor);
}

// ---- The passes ----

// A row that is too long for one kernel call, or that must be measured again.
struct row_job {
  const struct lutra_norm_job* job;
  // From the input and the residual to where their sum goes, and from there to the output.
  struct lutra_row_batch addends, values;
  pthreadpool_t threadpool;
  size_t chunks;
  float* chunk_moments;
  bool is_shifted;
  struct lutra_norm_transform transform;
};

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

static struct lutra_row_batch chunk_of(const struct row_job* row, struct lutra_row_batch batch,
                                       size_t chunk) {
  const size_t size = row->job->normalizer->element_size;
  return slice_chunk(batch, chunk, size, size, size);
}

static void measure_chunk(const void* context, size_t chunk) {
  const struct row_job* row = context;
  const struct lutra_normalizer* normalizer = row->job->normalizer;
  if (!row->is_shifted) {
    const struct lutra_row_batch addends = chunk_of(row, row->addends, chunk);
    add_residual(normalizer, &addends);
  }
  const struct lutra_row_batch values = chunk_of(row, row->values, chunk);
  (row->is_shifted ? normalizer->shifted_moments : normalizer->moments)(
      &values, &row->transform, row->chunks * lutra_chunk_lanes,
      row->chunk_moments + chunk * lutra_chunk_lanes);
}

static struct moments measure_row(const struct row_job* row) {
  const struct lutra_normalizer* normalizer = row->job->normalizer;
  run_chunks(row->threadpool, row->job->parts, measure_chunk, row, row->chunks);
  const float first = normalizer->merge(row->chunks, row->chunk_moments);
  if (!row->is_shifted && normalizer->type != lutra_norm_layer) return (struct moments){0, first};
  return (struct moments){
      first, normalizer->merge(row->chunks, row->chunk_moments + row->chunks * lutra_chunk_lanes)};
}

// Measures the row again, scaled or shifted, until its moments are accurate.
static struct lutra_norm_transform refine_transform(struct row_job* row,
                                                    const struct formula* formula,
                                                    struct moments moments) {
  struct lutra_norm_transform* transform = &row->transform;
  struct statistics stats;
  row->is_shifted = true;
  for (int shifts = 0;; moments = measure_row(row)) {
    stats = statistics_of(formula, moments, transform->prescale);
    const bool overflows = !(moments.squares <= FLT_MAX);
    // With a larger shift, such small squares mean that the row is constant.
    const bool underflows =
        stats.square + stats.mean * stats.mean < least_square && fabsf(transform->shift) < 1;
    if (transform->prescale == 1 && (overflows || underflows)) {
      transform->prescale = overflows ? scale_down : scale_up;
      transform->shift *= transform->prescale;
    } else if (formula->is_centered && is_off_center(stats) && shifts++ < most_shifts) {
      transform->shift = (float)(transform->shift + stats.mean);
    } else {
      break;
    }
  }
  const bool is_huge =
      transform->prescale == scale_down || (transform->prescale == 1 && stats.square > most_square);
  const float change = is_huge ? final_scale_down / transform->prescale : 1;
  transform->prescale *= change;
  transform->shift *= change;
  complete_transform(stats, 1 / change, transform);
  return *transform;
}

static void write_chunk(const void* context, size_t chunk) {
  const struct row_job* row = context;
  const struct lutra_norm_job* job = row->job;
  const struct lutra_row_batch values = chunk_of(row, row->values, chunk);
  const size_t offset = chunk * lutra_chunk_length * job->normalizer->weight_size;
  job->normalizer->results(&values, &row->transform,
                           job->weight == NULL ? NULL : job->weight + offset,
                           job->bias == NULL ? NULL : job->bias + offset);
}

__attribute__((noinline)) static void run_long_rows(const struct lutra_norm_job* job,
                                                    const struct lutra_axis_rows* given,
                                                    const struct lutra_row_batch* addends,
                                                    const struct lutra_row_batch* rows) {
  const size_t chunks = divide_up(job->channels, lutra_chunk_length);
  const struct formula formula = formula_of(job);
  for (size_t i = 0; i < rows->count; i++) {
    struct row_job row = {.job = job,
                          .addends = slice_rows(*addends, i, 1),
                          .values = slice_rows(*rows, i, 1),
                          .threadpool = given->threadpool,
                          .chunks = chunks,
                          .chunk_moments = (float*)given->scratch,
                          .transform = {.prescale = 1}};
    refine_transform(&row, &formula, measure_row(&row));
    run_chunks(row.threadpool, job->parts, write_chunk, &row, chunks);
  }
}

__attribute__((noinline)) static struct lutra_norm_transform refine_short_row(
    const struct lutra_norm_job* job, const struct formula* formula,
    const struct lutra_row_batch* rows, size_t index, struct moments moments) {
  float chunk_moments[2 * lutra_chunk_lanes];
  struct row_job row = {.job = job,
                        .values = slice_rows(*rows, index, 1),
                        .chunks = 1,
                        .chunk_moments = chunk_moments,
                        .transform = {.prescale = 1}};
  return refine_transform(&row, formula, moments);
}

// Each pass covers all the rows before the next starts, so that their square roots overlap.
static void run_tile(const struct lutra_norm_job* job, const struct formula* formula,
                     const struct lutra_row_batch* rows) {
  float sums[2 * most_tile_rows];
  struct lutra_norm_transform transforms[most_tile_rows];
  job->normalizer->moments(rows, NULL, 0, sums);
  for (size_t i = 0; i < rows->count; i++) {
    const struct moments moments = formula->is_centered
                                       ? (struct moments){sums[2 * i], sums[2 * i + 1]}
                                       : (struct moments){0, sums[i]};
    const struct statistics stats = statistics_of(formula, moments, 1);
    if (stats.square >= least_square && stats.square <= most_square && !is_off_center(stats)) {
      transforms[i].prescale = 1;
      transforms[i].shift = 0;
      complete_transform(stats, 1, &transforms[i]);
    } else {
      transforms[i] = refine_short_row(job, formula, rows, i, moments);
    }
  }
  job->normalizer->results(rows, transforms, job->weight, job->bias);
}

static struct lutra_row_batch batch_of(const struct lutra_norm_job* job,
                                       const struct lutra_axis_rows* given, size_t from,
                                       size_t to) {
  return (struct lutra_row_batch){.count = given->count,
                                  .length = job->channels,
                                  .a = given->data[from],
                                  .y = given->data[to],
                                  .a_pitch = given->pitches[from],
                                  .y_pitch = given->pitches[to]};
}

void lutra_normalize_rows(const void* context, const struct lutra_axis_rows* given) {
  const struct lutra_norm_job* job = context;
  // If the caller does not want the sum, the output holds it until the results replace it.
  const size_t x = given->data[lutra_norm_sum] != NULL        ? lutra_norm_sum
                   : given->data[lutra_norm_residual] != NULL ? lutra_norm_output
                                                              : lutra_norm_input;
  struct lutra_row_batch addends = batch_of(job, given, lutra_norm_input, x);
  addends.b = given->data[lutra_norm_residual];
  addends.b_pitch = addends.a_pitch;
  const struct lutra_row_batch rows = batch_of(job, given, x, lutra_norm_output);
  if (job->channels > lutra_chunk_length) {
    run_long_rows(job, given, &addends, &rows);
    return;
  }
  const struct formula formula = formula_of(job);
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
    run_tile(job, &formula, &tile);
  }
}
