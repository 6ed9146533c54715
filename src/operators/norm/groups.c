#include "src/operators/norm/groups.h"

#include <math.h>

#include "microkernels/norm/registry.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/parallel.h"
#include "src/engine/program.h"

enum {
  // Pixels are joined, a power of two of them, into rows of up to this many elements.
  joined_columns = 128,
  chunk_elements = 32768,
  // Each column has sums to clear and to collect, which this many rows pay for.
  least_rows = 64,
};

static const struct lutra_kernel* find_widening(const struct lutra_target* target,
                                                enum lutra_datatype datatype) {
  if (datatype == lutra_datatype_fp32) return NULL;
  return convert_kernel(target, datatype, lutra_datatype_fp32, 0);
}

const char* lutra_prepare_group_normalizer(struct lutra_group_normalizer* normalizer,
                                           const struct lutra_target* target,
                                           enum lutra_datatype datatype,
                                           enum lutra_datatype weight_datatype, size_t groups,
                                           float epsilon) {
  struct lutra_kernel_key key = {.operation = lutra_norm_sum_columns, .a = datatype};
  const struct lutra_kernel* sum = find_norm_kernel(target->features, key);
  key.operation = lutra_norm_transform_columns;
  const struct lutra_kernel* transform = find_norm_kernel(target->features, key);
  *normalizer = (struct lutra_group_normalizer){
      .groups = groups,
      .element_size = size_of(datatype),
      .epsilon = epsilon,
      .sum = (lutra_norm_sum_columns_fn*)sum->function,
      .transform = (lutra_norm_transform_columns_fn*)transform->function,
      .widen_input = find_widening(target, datatype),
      .widen_weight = find_widening(target, weight_datatype)};
  return transform->name;
}

// ---- Memory ----

// Of the differences from a group's first element. In fp64 these neither overflow nor underflow,
// and the variance loses no more bits to cancellation than the group's size has.
struct moments {
  double sum, squares;
};

struct image_memory {
  // By column.
  double* origins;
  float *prescales, *shifts, *gains, *offsets;
  // By chunk and group.
  struct moments* moments;
};

static size_t padded_columns(const struct lutra_group_normalizer* normalizer) {
  return round_up(normalizer->row_pixels * normalizer->channels, lutra_column_multiple);
}

// Returns the size. `memory` may be NULL.
static size_t lay_out_image(const struct lutra_group_normalizer* normalizer, char* memory,
                            struct image_memory* parts) {
  const size_t columns = padded_columns(normalizer);
  size_t size = 0;
  parts->origins = carve_from(memory, &size, columns, sizeof(double));
  parts->prescales = carve_from(memory, &size, columns, sizeof(float));
  parts->shifts = carve_from(memory, &size, columns, sizeof(float));
  parts->gains = carve_from(memory, &size, columns, sizeof(float));
  parts->offsets = carve_from(memory, &size, columns, sizeof(float));
  parts->moments =
      carve_from(memory, &size, normalizer->chunks * normalizer->groups, sizeof(struct moments));
  return size;
}

enum lutra_status lutra_plan_groups(struct lutra_group_normalizer* normalizer,
                                    size_t* workspace_size, pthreadpool_t threadpool) {
  const size_t images = normalizer->batch_size, pixels = normalizer->pixels;
  const size_t channels = normalizer->channels;
  size_t joined = 1;
  while (2 * joined <= joined_columns / channels && 16 * joined <= pixels) joined *= 2;
  normalizer->row_pixels = joined;
  normalizer->chunk_pixels = joined * size_max(chunk_elements / channels / joined, least_rows);
  normalizer->chunks = divide_up(pixels, normalizer->chunk_pixels);
  const size_t useful = lutra_count_workers(threadpool, images * pixels * channels, 16);
  // Whole images need no synchronization, but must be enough to share evenly.
  normalizer->shares_chunks =
      images % useful != 0 && images < 4 * useful && normalizer->chunks > images;
  const size_t workers = size_min(useful, normalizer->shares_chunks ? normalizer->chunks : images);
  struct lutra_workspace* workspace = &normalizer->workspace;
  *workspace = (struct lutra_workspace){.workers = workers};
  struct image_memory unused;
  normalizer->image_memory_size = lay_out_image(normalizer, NULL, &unused);
  carve(&workspace->shared_size, normalizer->shares_chunks ? 1 : workers,
        normalizer->image_memory_size);
  carve(&workspace->worker_size, padded_columns(normalizer), 2 * sizeof(double));
  return size_workspace(workspace, workspace_size);
}

// ---- One image ----

struct image {
  const struct lutra_group_normalizer* normalizer;
  const struct lutra_group_tensors* tensors;
  const char* input;
  char* output;
  struct image_memory memory;
  // The first of the workers that share it.
  size_t worker;
};

// Some whole rows, and then a part of one. The offsets count bytes from the start of the image.
struct rows {
  size_t offset, count, columns, rest_offset, rest;
};

static struct rows rows_of(const struct lutra_group_normalizer* normalizer, size_t first_chunk,
                           size_t end_chunk) {
  const size_t first = first_chunk * normalizer->chunk_pixels, channels = normalizer->channels;
  const size_t end = size_min(end_chunk * normalizer->chunk_pixels, normalizer->pixels);
  const size_t rest = end % normalizer->row_pixels, size = channels * normalizer->element_size;
  return (struct rows){first * size, (end - first) / normalizer->row_pixels,
                       normalizer->row_pixels * channels, (end - rest) * size, rest * channels};
}

// From the first pixel's channels to the row's other pixels. The padding becomes zeros.
static void repeat_along_row(const struct lutra_group_normalizer* normalizer, void* row,
                             size_t element_size) {
  const size_t pixel_size = normalizer->channels * element_size;
  const size_t size = normalizer->row_pixels * pixel_size;
  for (size_t done = pixel_size; done < size; done *= 2) memcpy((char*)row + done, row, done);
  memset((char*)row + size, 0, padded_columns(normalizer) * element_size - size);
}

static void widen(const struct lutra_kernel* kernel, size_t count, const char* from, float* to) {
  if (kernel == NULL) {
    memcpy(to, from, count * sizeof *to);
  } else {
    map_dense(kernel, count, from, to, &lutra_no_params);
  }
}

static void choose_origins(const struct image* image) {
  const struct lutra_group_normalizer* normalizer = image->normalizer;
  const size_t channels = normalizer->channels, members = channels / normalizer->groups;
  float* first_pixel = image->memory.shifts;
  widen(normalizer->widen_input, channels, image->input, first_pixel);
  for (size_t first = 0; first < channels; first += members) {
    for (size_t i = 0; i < members; i++) image->memory.origins[first + i] = first_pixel[first];
  }
  repeat_along_row(normalizer, image->memory.origins, sizeof(double));
}

// Adds the second half of a row's pixels to the first, until one is left.
static void fold_row(const struct lutra_group_normalizer* normalizer, double* row) {
  for (size_t pixels = normalizer->row_pixels / 2; pixels != 0; pixels /= 2) {
    const size_t half = pixels * normalizer->channels;
    for (size_t i = 0; i < half; i++) row[i] += row[half + i];
  }
}

static void measure_chunk(const struct image* image, size_t chunk, double* scratch) {
  const struct lutra_group_normalizer* normalizer = image->normalizer;
  const size_t columns = padded_columns(normalizer), groups = normalizer->groups;
  const struct lutra_column_sums to = {image->memory.origins, scratch, scratch + columns};
  const struct rows rows = rows_of(normalizer, chunk, chunk + 1);
  memset(scratch, 0, 2 * columns * sizeof *scratch);
  if (rows.rest != 0) {
    // This goes first, since the kernel spoils the sums of the columns that follow.
    normalizer->sum(1, rows.rest, image->input + rows.rest_offset, &to);
    memset(to.sums + rows.rest, 0, (columns - rows.rest) * sizeof *scratch);
    memset(to.squares + rows.rest, 0, (columns - rows.rest) * sizeof *scratch);
  }
  normalizer->sum(rows.count, rows.columns, image->input + rows.offset, &to);
  fold_row(normalizer, to.sums);
  fold_row(normalizer, to.squares);
  const size_t members = normalizer->channels / groups;
  for (size_t group = 0; group < groups; group++) {
    struct moments total = {0, 0};
    for (size_t i = group * members; i < (group + 1) * members; i++)
      total.sum += to.sums[i], total.squares += to.squares[i];
    image->memory.moments[chunk * groups + group] = total;
  }
}

static void measure_chunks(const void* context, const struct lutra_task* task) {
  const struct image* image = context;
  char* scratch = worker_memory(&image->normalizer->workspace, image->tensors->workspace,
                                image->worker + task->worker);
  for (size_t chunk = task->rows.begin; chunk < task->rows.end; chunk++)
    measure_chunk(image, chunk, (double*)scratch);
}

// n = (x * prescale + shift + residue) * factor. The prescale is a power of two that takes the
// deviation to about 1, so that no step overflows or underflows in fp32.
struct scaling {
  float prescale, shift;
  double residue, factor;
};

static struct scaling scaling_of(struct moments moments, double origin, double count,
                                 float epsilon) {
  if (moments.squares == 0) return (struct scaling){1, (float)-origin, 0, epsilon > 0 ? 0 : NAN};
  const double mean = moments.sum / count;
  const double factor = 1 / sqrt(moments.squares / count - mean * mean + epsilon);
  if (isnan(factor)) return (struct scaling){1, 0, 0, NAN};
  const float near = factor < 0x1p-126 ? 0x1p-126f : factor > 0x1p126 ? 0x1p126f : (float)factor;
  const float prescale =
      2 * float_from_bits(float_bits(near) & infinity_in_top_bits(lutra_datatype_fp32));
  const float shift = (float)(-(origin + mean) * prescale);
  return (struct scaling){prescale, shift, (-origin * prescale - shift) - mean * prescale,
                          factor / prescale};
}

// A NaN's payload could carry into the exponent in the rounding to bf16.
static float plain_float(double x) { return isnan(x) ? NAN : (float)x; }

static void choose_transforms(const struct image* image) {
  const struct lutra_group_normalizer* normalizer = image->normalizer;
  const struct image_memory* memory = &image->memory;
  const char *weight = image->tensors->weight, *bias = image->tensors->bias;
  const size_t groups = normalizer->groups, members = normalizer->channels / groups;
  if (weight != NULL) widen(normalizer->widen_weight, normalizer->channels, weight, memory->gains);
  if (bias != NULL) widen(normalizer->widen_weight, normalizer->channels, bias, memory->offsets);
  for (size_t group = 0; group < groups; group++) {
    struct moments total = {0, 0};
    for (size_t chunk = 0; chunk < normalizer->chunks; chunk++) {
      const struct moments part = memory->moments[chunk * groups + group];
      total.sum += part.sum, total.squares += part.squares;
    }
    const struct scaling scaling =
        scaling_of(total, memory->origins[group * members], (double)(normalizer->pixels * members),
                   normalizer->epsilon);
    for (size_t i = group * members; i < (group + 1) * members; i++) {
      const double gain = scaling.factor * (weight != NULL ? memory->gains[i] : 1);
      memory->prescales[i] = scaling.prescale;
      memory->shifts[i] = scaling.shift;
      memory->gains[i] = plain_float(gain);
      memory->offsets[i] =
          plain_float(scaling.residue * gain + (bias != NULL ? memory->offsets[i] : 0));
    }
  }
  float* const rows[] = {memory->prescales, memory->shifts, memory->gains, memory->offsets};
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
    repeat_along_row(normalizer, rows[i], sizeof(float));
}

static void transform_chunks(const void* context, const struct lutra_task* task) {
  const struct image* image = context;
  const struct image_memory* memory = &image->memory;
  const struct lutra_column_transforms by = {memory->prescales, memory->shifts, memory->gains,
                                             memory->offsets};
  const struct rows rows = rows_of(image->normalizer, task->rows.begin, task->rows.end);
  lutra_norm_transform_columns_fn* transform = image->normalizer->transform;
  transform(rows.count, rows.columns, image->input + rows.offset, &by, image->output + rows.offset);
  if (rows.rest != 0)
    transform(1, rows.rest, image->input + rows.rest_offset, &by, image->output + rows.rest_offset);
}

// ---- The batch ----

struct job {
  const struct lutra_group_normalizer* normalizer;
  const struct lutra_group_tensors* tensors;
  // For the chunks, or NULL.
  pthreadpool_t threadpool;
};

static void normalize_images(const void* context, const struct lutra_task* task) {
  const struct job* job = context;
  const struct lutra_group_normalizer* normalizer = job->normalizer;
  const size_t size = normalizer->pixels * normalizer->channels * normalizer->element_size;
  struct image image = {.normalizer = normalizer, .tensors = job->tensors, .worker = task->worker};
  char* shared = shared_memory(&normalizer->workspace, job->tensors->workspace);
  lay_out_image(normalizer, shared + task->worker * normalizer->image_memory_size, &image.memory);
  const struct lutra_partition chunks =
      partition_1d(normalizer->shares_chunks ? normalizer->workspace.workers : 1,
                   lutra_usual_tasks_per_worker, normalizer->chunks, 1);
  for (size_t i = task->rows.begin; i < task->rows.end; i++) {
    image.input = job->tensors->input + i * size;
    image.output = job->tensors->output + i * size;
    choose_origins(&image);
    lutra_run_partition(job->threadpool, &chunks, measure_chunks, &image);
    choose_transforms(&image);
    lutra_run_partition(job->threadpool, &chunks, transform_chunks, &image);
  }
}

void lutra_normalize_groups(const struct lutra_group_normalizer* normalizer,
                            const struct lutra_group_tensors* tensors, pthreadpool_t threadpool) {
  const bool shares_chunks = normalizer->shares_chunks;
  const struct job job = {normalizer, tensors, shares_chunks ? threadpool : NULL};
  const struct lutra_partition images =
      partition_1d(shares_chunks ? 1 : normalizer->workspace.workers, lutra_usual_tasks_per_worker,
                   normalizer->batch_size, 1);
  lutra_run_partition(shares_chunks ? NULL : threadpool, &images, normalize_images, &job);
}
