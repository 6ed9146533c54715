// Brings a convolution's input to the form that its kernels read. It may be widened or quantized,
// and for a depthwise filter with several outputs to an input, each channel is then repeated.
#pragma once

#include "src/operators/convolution/job.h"

struct lutra_images_plan {
  // In bytes, from one of the caller's pixels to the next.
  size_t given_stride;
  // All of it is shared: each image's terms, the converted images, and the repeated ones.
  struct lutra_workspace workspace;
  size_t converted_offset, repeated_offset, size;
};

// Also sets the shape's input stride.
enum lutra_status lutra_plan_images(const struct lutra_convolution_layer* layer,
                                    size_t given_stride, struct lutra_convolution_shape* shape,
                                    struct lutra_images_plan* plan);

// Fills in the job's images. Its workspace has plan->size bytes for this.
void lutra_prepare_images(const struct lutra_images_plan* plan, struct lutra_convolution_job* job,
                          pthreadpool_t threadpool);
