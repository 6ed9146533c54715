#include "src/operators/convolution/images.h"

static bool converts(const struct lutra_convolution_layer* layer) {
  return read_datatype(layer) != layer->input.datatype;
}

static size_t count_repeats(const struct lutra_filter* filter) {
  return is_depthwise(filter) ? filter->output_channels / filter->groups : 1;
}

static size_t image_pixels(const struct lutra_convolution_shape* shape) {
  return shape->axes[0].extent * shape->axes[1].extent;
}

enum lutra_status lutra_plan_images(const struct lutra_convolution_layer* layer,
                                    size_t given_stride, struct lutra_convolution_shape* shape,
                                    struct lutra_images_plan* plan) {
  const size_t pixels = shape->batch_size * image_pixels(shape);
  const size_t pixel_size = layer->filter->input_channels * size_of(read_datatype(layer));
  const size_t repeats = count_repeats(layer->filter);
  *plan = (struct lutra_images_plan){.given_stride = given_stride};
  size_t* size = &plan->workspace.shared_size;
  carve(size, converts(layer) && reads_codes(layer) ? shape->batch_size : 0,
        sizeof(struct lutra_row_terms));
  plan->converted_offset = carve(size, converts(layer) ? pixels : 0, pixel_size);
  plan->repeated_offset = carve(size, repeats > 1 ? pixels : 0, pixel_size * repeats);
  shape->input_stride = converts(layer) || repeats > 1 ? pixel_size * repeats : given_stride;
  return size_workspace(&plan->workspace, &plan->size);
}

struct pass {
  const struct lutra_convolution_job* job;
  struct lutra_images from, to;
};

static void convert_pixels(const struct pass* pass, size_t first, size_t count,
                           const struct lutra_kernel_params* params) {
  const struct lutra_convolution_layer* layer = pass->job->layer;
  const size_t channels = layer->filter->input_channels;
  const bool is_dense = pass->from.stride == channels * size_of(layer->input.datatype);
  const struct lutra_rows rows = {
      .count = is_dense ? 1 : count, .a_stride = pass->from.stride, .y_stride = pass->to.stride};
  map_function(layer->input.convert)(is_dense ? count * channels : channels,
                                     pass->from.data + first * pass->from.stride, NULL, NULL,
                                     (char*)pass->to.data + first * pass->to.stride, params, &rows);
}

static void widen_pixels(const void* pass, size_t begin, size_t end) {
  convert_pixels(pass, begin, end - begin, &lutra_no_params);
}

static void quantize_images(const void* context, size_t begin, size_t end) {
  const struct pass* pass = context;
  const struct lutra_convolution_layer* layer = pass->job->layer;
  const size_t pixels = image_pixels(pass->job->shape), channels = layer->filter->input_channels;
  const bool is_dense = pass->from.stride == channels * size_of(layer->input.datatype);
  for (size_t image = begin; image < end; image++) {
    struct lutra_kernel_params params;
    params.y = lutra_choose_for_rows(
        &layer->input, is_dense ? 1 : pixels, is_dense ? pixels * channels : channels,
        pass->from.data + image * pixels * pass->from.stride, pass->from.stride,
        (struct lutra_row_terms*)pass->to.terms + image);
    convert_pixels(pass, image * pixels, pixels, &params);
  }
}

static void repeat_channels(const void* context, size_t begin, size_t end) {
  const struct pass* pass = context;
  const struct lutra_filter* filter = pass->job->layer->filter;
  const size_t size = size_of(read_datatype(pass->job->layer)), repeats = count_repeats(filter);
  for (size_t pixel = begin; pixel < end; pixel++) {
    transpose_of(pass->job->target)(
        filter->input_channels, repeats, size, pass->from.data + pixel * pass->from.stride,
        (struct lutra_strides){size, 0}, (char*)pass->to.data + pixel * pass->to.stride,
        (struct lutra_strides){repeats * size, size});
  }
}

void lutra_prepare_images(const struct lutra_images_plan* plan, struct lutra_convolution_job* job,
                          pthreadpool_t threadpool) {
  // The time for a byte that is written, where copying one takes 1.
  enum { byte_cost = 4 };
  const struct lutra_convolution_layer* layer = job->layer;
  const size_t channels = layer->filter->input_channels, images = job->shape->batch_size;
  const size_t pixels = image_pixels(job->shape);
  const char* memory = shared_memory(&plan->workspace, job->workspace);
  // An input without channels may be NULL.
  job->images = (struct lutra_images){
      channels == 0 ? memory : job->addresses[lutra_layer_input_tensor], plan->given_stride, NULL};
  if (converts(layer)) {
    const size_t size = channels * size_of(read_datatype(layer));
    const bool quantizes = reads_codes(layer);
    const struct pass pass = {job,
                              job->images,
                              {memory + plan->converted_offset, size,
                               quantizes ? (const struct lutra_row_terms*)memory : NULL}};
    lutra_parallelize(threadpool, quantizes ? quantize_images : widen_pixels, &pass,
                      quantizes ? images : images * pixels, 1,
                      saturating_product(quantizes ? pixels * size : size, byte_cost));
    job->images = pass.to;
  }
  if (count_repeats(layer->filter) == 1) return;
  const struct pass pass = {
      job,
      job->images,
      {memory + plan->repeated_offset, job->shape->input_stride, job->images.terms}};
  lutra_parallelize(threadpool, repeat_channels, &pass, images * pixels, 1,
                    pass.to.stride * byte_cost);
  job->images = pass.to;
}
