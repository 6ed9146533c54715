#include "src/operators/convolution/direct.h"

#include "microkernels/movement/registry.h"

struct product {
  const struct lutra_direct_plan* plan;
  const struct lutra_convolution_job* job;
  const struct lutra_phase* phase;
  // For the phase's first group. The others differ only in their weights' values.
  struct lutra_weights_reader reader;
};

// Whether each output pixel comes from the input pixel in its place, and no other.
static bool is_pointwise(const struct lutra_window_axis axes[2]) {
  bool is = true;
  for (size_t i = 0; i < 2; i++) {
    is &= axes[i].taps == 1 && axes[i].stride == 1 && axes[i].before == 0 &&
          axes[i].outputs == axes[i].extent;
  }
  return is;
}

static size_t group_size(const struct lutra_convolution_layer* layer) {
  return layer->filter->input_channels / layer->filter->groups * size_of(read_datatype(layer));
}

void lutra_copy_windows(const struct lutra_convolution_job* job, const struct lutra_phase* phase,
                        struct lutra_pixel_run run, size_t group, char* rows, size_t pitch) {
  const struct lutra_kernel_key key = {.operation = lutra_movement_move_rows};
  lutra_move_fn* copy = (lutra_move_fn*)find_movement_kernel(job->target->features, key)->function;
  const struct lutra_phase_axis* across = &phase->across;
  const size_t tap_size = group_size(job->layer);
  const bool are_adjacent = across->tap_step == 1 && job->images.stride == tap_size;
  for (size_t y = 0; tap_size != 0 && y < phase->down.taps; y++) {
    for (size_t x = 0, taps; x < across->taps; x += taps, rows += taps * tap_size) {
      const char* input = find_input(job, phase, run, y, x);
      taps = 1;
      if (input == NULL) {
        while (x + taps < across->taps && find_input(job, phase, run, y, x + taps) == NULL) taps++;
        for (size_t i = 0; i < run.count; i++)
          memset(rows + i * pitch, padding_code(job, run.image), taps * tap_size);
        continue;
      }
      if (are_adjacent)
        taps = size_min(across->taps - x, across->extent - input_index(across, run.x, x));
      copy(&(struct lutra_move){run.count, taps * tap_size, 1, input + group * tap_size,
                                (ptrdiff_t)(across->stride * job->images.stride), rows,
                                (ptrdiff_t)pitch, lutra_distance_near});
    }
  }
}

// A product of the driver's batch is a group.
static void locate(const void* context, struct lutra_gemm_matrices* matrices) {
  const struct product* product = context;
  const struct lutra_convolution_job* job = product->job;
  const size_t group = matrices->batch, columns = product->reader.weights->columns;
  const struct lutra_layer_rows rows =
      find_outputs(job, product->phase, (struct lutra_pixel_run){0}, group * columns);
  const struct lutra_convolution_layer* layer = job->layer;
  matrices->a = job->images.data + group * group_size(layer);
  // Only then is a row of the product a pixel of the input.
  if (is_pointwise(job->shape->axes)) {
    matrices->a_stride = (ptrdiff_t)job->images.stride;
    matrices->is_a_plain =
        are_plain_rows(read_datatype(layer), &product->reader, matrices->a, job->images.stride);
  }
  matrices->output = rows.output;
  matrices->output_stride = rows.stride;
  if (!layer->filter->is_transposed)
    let_tiles_finish(&layer->output, &layer->columns[group], rows.residual, matrices);
}

static void load_rows(const void* context, const struct lutra_gemm_matrices* matrices,
                      struct lutra_range rows, char* buffer) {
  const struct product* product = context;
  const struct lutra_convolution_job* job = product->job;
  const size_t row_size = product->plan->gemm.row_size;
  struct lutra_layer_input input = job->layer->input;
  input.datatype = read_datatype(job->layer);
  struct lutra_pixel_run run = first_run(product->phase, rows.begin);
  for (size_t row = rows.begin; row < rows.end; row += run.count, buffer += run.count * row_size) {
    next_run(product->phase, rows.end - row, true, &run);
    const char* windows = buffer + product->plan->window_offset;
    size_t pitch = row_size;
    if (is_pointwise(job->shape->axes)) {
      pitch = (size_t)matrices->a_stride;
      windows = matrices->a + row * pitch;
    } else {
      lutra_copy_windows(job, product->phase, run, matrices->batch, (char*)windows, pitch);
    }
    input.terms = *terms_of_image(job, run.image);
    if (reads_codes(job->layer)) {
      lutra_load_layer_rows(&input, &product->reader,
                            (struct lutra_input_rows){run.count, windows, pitch, buffer, row_size,
                                                      matrices->is_a_plain});
    }
  }
}

static lutra_tiles_fn* load_strip(const void* context, const struct lutra_gemm_matrices* matrices,
                                  struct lutra_tiles* tiles, char* scratch) {
  const struct product* product = context;
  struct lutra_weights_reader reader = product->reader;
  reader.weights = product->job->layer->filter->parts[product->phase->part + matrices->batch];
  return lutra_read_strip(&reader, tiles, scratch);
}

static void finish(const void* context, const struct lutra_gemm_matrices* matrices,
                   const struct lutra_gemm_block* block) {
  const struct product* product = context;
  const struct lutra_convolution_layer* layer = product->job->layer;
  const struct lutra_phase* phase = product->phase;
  struct lutra_gemm_block part = *block;
  struct lutra_pixel_run run = first_run(phase, block->rows.begin);
  for (; part.rows.begin < block->rows.end; part.rows.begin = part.rows.end) {
    const size_t left = block->rows.end - part.rows.begin;
    next_run(phase, left, false, &run);
    // Only a transposed convolution has gaps between its rows of outputs.
    const size_t count = layer->filter->is_transposed ? run.count : left;
    part.rows.end = part.rows.begin + count;
    lutra_finish_layer(
        &layer->output, &layer->columns[phase->part + matrices->batch], &part,
        find_outputs(product->job, phase, run, matrices->batch * product->reader.weights->columns));
    part.row_terms.data += count * part.row_terms.stride;
    part.sums += count * part.sum_stride;
  }
}

enum lutra_status lutra_plan_direct(const struct lutra_convolution_layer* layer,
                                    const struct lutra_convolution_shape* shape,
                                    pthreadpool_t threadpool, struct lutra_direct_plan* plan,
                                    size_t* workspace_size) {
  static const struct lutra_gemm_client client = {locate, load_rows, load_strip, finish};
  const struct lutra_phase first = lutra_find_phase(layer->filter, shape->axes, 0, 0);
  const size_t rows = shape->batch_size * count_phase_pixels(&first);
  plan->reader = layer->reader;
  lutra_plan_reading(&plan->reader, rows);
  plan->gemm = describe_layer_product(&client, &layer->output, &plan->reader, rows);
  plan->gemm.batches = layer->filter->groups;
  plan->window_offset = 0;
  if (is_pointwise(shape->axes)) {
    if (!reads_codes(layer)) plan->gemm.row_size = 0;
  } else if (reads_codes(layer) && !plan->reader.grouping.is_plain) {
    plan->window_offset = plan->gemm.row_size;
    plan->gemm.row_size = row_pitch(plan->window_offset + plan->gemm.depth);
  }
  return lutra_plan_gemm(&plan->gemm, threadpool, workspace_size);
}

void lutra_run_direct(const struct lutra_direct_plan* plan, const struct lutra_convolution_job* job,
                      const struct lutra_phase* phase, pthreadpool_t threadpool) {
  struct product product = {plan, job, phase, plan->reader};
  product.reader.weights = job->layer->filter->parts[phase->part];
  struct lutra_gemm gemm = plan->gemm;
  shrink_gemm(&gemm, job->shape->batch_size * count_phase_pixels(phase),
              product.reader.weights->depth);
  gemm.row_terms_offset = row_terms_offset(&product.reader);
  lutra_run_gemm(&gemm, &product, job->workspace, threadpool);
}
