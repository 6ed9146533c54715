#include "src/operators/resize/resizer.h"

#include "microkernels/resize/registry.h"
#include "microkernels/take/registry.h"

enum {
  strip_elements = 2048,
  // Each task finds its places and its first rows anew.
  tasks_per_worker = 2,
};

static bool is_nearest(const struct lutra_resizer* resizer) {
  return resizer->interpolation == lutra_interpolation_nearest;
}

static const struct lutra_kernel* find_blend(const struct lutra_resizer* resizer,
                                             lutra_features features,
                                             enum lutra_resize_operation operation) {
  return find_resize_kernel(
      features, (struct lutra_kernel_key){.operation = operation, .a = resizer->datatype});
}

static const struct lutra_kernel* find_pick(lutra_features features) {
  return find_take_kernel(
      features, (struct lutra_kernel_key){.operation = lutra_take_pick, .a = lutra_datatype_int32});
}

const char* lutra_resize_kernel_name(const struct lutra_resizer* resizer, lutra_features features) {
  if (is_nearest(resizer)) return find_pick(features)->name;
  return find_blend(resizer, features, lutra_resize_down)->name;
}

enum lutra_status lutra_plan_resize(struct lutra_resizer* resizer, lutra_features features,
                                    size_t* workspace_size, pthreadpool_t threadpool) {
  const size_t channels = resizer->channels, width = resizer->across.outputs;
  const size_t rows = resizer->batch_size * resizer->down.outputs;
  // Nearest keeps no rows, and is quickest if it writes the output in order.
  const size_t fitting =
      is_nearest(resizer) ? strip_elements : strip_elements / size_max(channels, 3);
  resizer->strip_pixels = divide_up(width, divide_up(width, size_max(fitting, 1)));
  const size_t pixel_cost = 2 * channels * size_of(resizer->datatype) + 16;
  resizer->partition = lutra_partition_2d(lutra_count_workers(threadpool, rows * width, pixel_cost),
                                          tasks_per_worker, rows, 1, width, resizer->strip_pixels);
  resizer->workspace = (struct lutra_workspace){.workers = resizer->partition.workers};
  size_t* memory = &resizer->workspace.worker_size;
  carve(memory, resizer->strip_pixels, sizeof(struct lutra_resize_place));
  if (is_nearest(resizer)) {
    resizer->pick = (lutra_pick_fn*)find_pick(features)->function;
    return size_workspace(&resizer->workspace, workspace_size);
  }
  const struct lutra_kernel* across = find_blend(resizer, features, lutra_resize_across);
  // A vector holds one pixel at most, and does not pay if it is nearly empty.
  if (channels <= (across->lanes - 1U) / 8) across = find_blend(resizer, 0, lutra_resize_across);
  resizer->blend_across = (lutra_resize_across_fn*)across->function;
  resizer->blend_down =
      (lutra_resize_down_fn*)find_blend(resizer, features, lutra_resize_down)->function;
  for (size_t i = 0; i < 2; i++) {
    resizer->row_offsets[i] =
        carve(memory, resizer->strip_pixels * channels + lutra_resize_slack, sizeof(float));
  }
  return size_workspace(&resizer->workspace, workspace_size);
}

// ---- Where an output pixel lies in the input. The roundings are PyTorch's. ----

struct ruler {
  enum lutra_alignment alignment;
  float scale;
  uint32_t last;
};

static struct ruler ruler_of(enum lutra_alignment alignment, struct lutra_resize_axis axis) {
  const size_t ends = alignment == lutra_alignment_corners;
  const float scale =
      axis.outputs == ends ? 0 : (float)(axis.extent - ends) / (float)(axis.outputs - ends);
  return (struct ruler){alignment, scale, (uint32_t)axis.extent - 1};
}

static uint32_t nearest_pixel(struct ruler ruler, size_t output) {
  const float center = ruler.alignment == lutra_alignment_half_pixel ? 0.5f : 0;
  const float x = ((float)(int32_t)output + center) * ruler.scale;
  const int32_t before = (int32_t)x;
  const bool rounds_up = ruler.alignment == lutra_alignment_corners && x - (float)before >= 0.5f;
  return (uint32_t)size_min((size_t)before + rounds_up, ruler.last);
}

static struct lutra_resize_place on_pixel(uint32_t pixel) {
  return (struct lutra_resize_place){.pixel = pixel};
}

static struct lutra_resize_place bilinear_place(struct ruler ruler, size_t output) {
  const double center = ruler.alignment == lutra_alignment_half_pixel ? 0.5 : 0;
  // This is exact in fp64, so it is rounded once, as by an fma.
  const float x = (float)(((int32_t)output + center) * ruler.scale - center);
  if (x <= 0) return on_pixel(0);
  const int32_t before = (int32_t)x;
  if ((uint32_t)before >= ruler.last) return on_pixel(ruler.last);
  const float weight = x - (float)before;
  return (struct lutra_resize_place){(uint32_t)before, weight != 0, {1 - weight, weight}};
}

// ---- Running ----

struct job {
  const struct lutra_resizer* resizer;
  const char *input, *end;
  char *output, *workspace;
  // In bytes: a pixel, and a row of the input and of the output.
  size_t pixel_size, input_pitch, output_pitch;
};

// The rows of all the images are numbered together.
struct strip {
  struct lutra_range rows;
  size_t first_pixel, pixels;
  struct ruler down, across;
  char* memory;
};

static char* output_of(const struct job* job, const struct strip* strip, size_t row) {
  return job->output + row * job->output_pitch + strip->first_pixel * job->pixel_size;
}

static void pick_strip(const struct job* job, const struct strip* strip) {
  const struct lutra_resizer* resizer = job->resizer;
  uint32_t* pixels = (uint32_t*)strip->memory;
  for (size_t i = 0; i < strip->pixels; i++)
    pixels[i] = nearest_pixel(strip->across, strip->first_pixel + i);
  struct lutra_items items = {NULL, resizer->across.extent, job->pixel_size, lutra_take_mode_clip};
  for (size_t row = strip->rows.begin; row < strip->rows.end; row++) {
    const size_t source = row / resizer->down.outputs * resizer->down.extent +
                          nearest_pixel(strip->down, row % resizer->down.outputs);
    const char* input = job->input + source * job->input_pitch;
    char* output = output_of(job, strip, row);
    if (input == items.first) {
      memcpy(output, output - job->output_pitch, strip->pixels * job->pixel_size);
    } else {
      items.first = input;
      resizer->pick(strip->pixels, pixels, &items, output);
    }
  }
}

static void blend_across(const struct job* job, const struct strip* strip, size_t source,
                         struct lutra_resize_place down, float* row) {
  const struct lutra_resize_row from = {.count = strip->pixels,
                                        .places = (const struct lutra_resize_place*)strip->memory,
                                        .channels = job->resizer->channels,
                                        .pitch = job->input_pitch,
                                        .down = down,
                                        .input = job->input + source * job->input_pitch,
                                        .end = job->end};
  job->resizer->blend_across(&from, row);
}

// An input row, interpolated across. Of the two buffers, it is kept in that of its parity.
static const float* cached_row(const struct job* job, const struct strip* strip, size_t source,
                               size_t held[2]) {
  float* row = (float*)(strip->memory + job->resizer->row_offsets[source % 2]);
  if (held[source % 2] != source) blend_across(job, strip, source, on_pixel(0), row);
  held[source % 2] = source;
  return row;
}

static void blend_strip(const struct job* job, const struct strip* strip) {
  const struct lutra_resizer* resizer = job->resizer;
  struct lutra_resize_place* places = (struct lutra_resize_place*)strip->memory;
  for (size_t i = 0; i < strip->pixels; i++)
    places[i] = bilinear_place(strip->across, strip->first_pixel + i);
  // An image that shrinks this much has few rows that two outputs share.
  const bool shares_rows = strip->down.scale < 1.5f;
  size_t held[] = {SIZE_MAX, SIZE_MAX};
  for (size_t row = strip->rows.begin; row < strip->rows.end; row++) {
    struct lutra_resize_place place = bilinear_place(strip->down, row % resizer->down.outputs);
    const size_t source = row / resizer->down.outputs * resizer->down.extent + place.pixel;
    const float *upper, *lower;
    if (shares_rows) {
      upper = cached_row(job, strip, source, held);
      lower = place.is_between ? cached_row(job, strip, source + 1, held) : upper;
    } else {
      float* both = (float*)(strip->memory + resizer->row_offsets[0]);
      blend_across(job, strip, source, place, both);
      upper = lower = both;
      place.is_between = false;
    }
    resizer->blend_down(strip->pixels * resizer->channels, upper, lower, &place,
                        output_of(job, strip, row));
  }
}

static void resize_task(const void* context, const struct lutra_task* task) {
  const struct job* job = context;
  const struct lutra_resizer* resizer = job->resizer;
  struct strip strip = {.rows = task->rows,
                        .first_pixel = task->columns.begin,
                        .down = ruler_of(resizer->alignment, resizer->down),
                        .across = ruler_of(resizer->alignment, resizer->across),
                        .memory = worker_memory(&resizer->workspace, job->workspace, task->worker)};
  for (; strip.first_pixel < task->columns.end; strip.first_pixel += strip.pixels) {
    strip.pixels = size_min(task->columns.end - strip.first_pixel, resizer->strip_pixels);
    (is_nearest(resizer) ? pick_strip : blend_strip)(job, &strip);
  }
}

void lutra_run_resize(const struct lutra_resizer* resizer, void* workspace, const char* input,
                      char* output, pthreadpool_t threadpool) {
  const size_t pixel_size = resizer->channels * size_of(resizer->datatype);
  const size_t input_pitch = resizer->across.extent * pixel_size;
  const struct job job = {.resizer = resizer,
                          .input = input,
                          .end = input + resizer->batch_size * resizer->down.extent * input_pitch,
                          .output = output,
                          .workspace = workspace,
                          .pixel_size = pixel_size,
                          .input_pitch = input_pitch,
                          .output_pitch = resizer->across.outputs * pixel_size};
  lutra_run_partition(threadpool, &resizer->partition, resize_task, &job);
}
