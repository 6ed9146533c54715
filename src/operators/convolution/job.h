// What the methods of convolution are given.
#pragma once

#include "microkernels/convolution/registry.h"
#include "src/operators/convolution/phase.h"
#include "src/operators/layer/output.h"

// From create.
struct lutra_convolution_layer {
  struct lutra_filter* filter;
  // For the filter's first part.
  struct lutra_weights_reader reader;
  struct lutra_layer_input input;
  struct lutra_layer_output output;
  // For each part.
  const struct lutra_layer_columns* columns;
};

// A batch of images as the kernels read them: fp32, or codes.
struct lutra_images {
  const char* data;
  // In bytes, from one pixel to the next.
  size_t stride;
  // For codes that were quantized on the way, one for each image. Otherwise NULL.
  const struct lutra_row_terms* terms;
};

// From reshape.
struct lutra_convolution_shape {
  size_t batch_size;
  struct lutra_window_axis axes[2];
  // In bytes, from one pixel to the next: of the images as the kernels read them, and of the
  // output.
  size_t input_stride, output_stride;
};

struct lutra_convolution_job {
  const struct lutra_convolution_layer* layer;
  const struct lutra_convolution_shape* shape;
  const struct lutra_target* target;
  struct lutra_images images;
  // The operator's.
  char* const* addresses;
  void* workspace;
};

static inline bool reads_codes(const struct lutra_convolution_layer* layer) {
  return layer->reader.operation != lutra_matmul_float_tiles;
}

static inline enum lutra_datatype read_datatype(const struct lutra_convolution_layer* layer) {
  if (!reads_codes(layer)) return lutra_datatype_fp32;
  return is_float(layer->input.datatype) ? lutra_datatype_qint8 : layer->input.datatype;
}

// Of an image's codes, once they are signed.
static inline const struct lutra_row_terms* terms_of_image(const struct lutra_convolution_job* job,
                                                           size_t image) {
  return job->images.terms != NULL ? &job->images.terms[image] : &job->layer->input.terms;
}

// The code that stands for 0 in that image, or for floats 0.
static inline int32_t padding_code(const struct lutra_convolution_job* job, size_t image) {
  return terms_of_image(job, image)->zero_point + job->layer->reader.grouping.flip;
}

// What a tap reads for the run's first pixel, or NULL for padding.
static inline const char* find_input(const struct lutra_convolution_job* job,
                                     const struct lutra_phase* phase, struct lutra_pixel_run run,
                                     size_t tap_down, size_t tap_across) {
  const size_t y = input_index(&phase->down, run.y, tap_down),
               x = input_index(&phase->across, run.x, tap_across);
  if (y >= phase->down.extent || x >= phase->across.extent) return NULL;
  return job->images.data +
         ((run.image * phase->down.extent + y) * phase->across.extent + x) * job->images.stride;
}

// The run's pixels in the output, from this channel on.
static inline struct lutra_layer_rows find_outputs(const struct lutra_convolution_job* job,
                                                   const struct lutra_phase* phase,
                                                   struct lutra_pixel_run run, size_t channel) {
  const size_t stride = job->shape->output_stride;
  return layer_rows_at(
      job->addresses,
      output_pixel(phase, run) * stride + channel * size_of(job->layer->output.datatype),
      phase->across.output_step * stride);
}

static inline const struct lutra_kernel* convolution_kernel(
    const struct lutra_target* target, enum lutra_convolution_operation operation, size_t side,
    enum lutra_datatype datatype) {
  return find_convolution_kernel(
      target->features,
      (struct lutra_kernel_key){.operation = operation, .variant = (uint8_t)side, .a = datatype});
}
