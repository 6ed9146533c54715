// The public calls of max pooling with indices.
#include "microkernels/pooling/registry.h"
#include "microkernels/simd/elements.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"
#include "src/operators/pooling/geometry.h"

enum { input_tensor, output_tensor, indices_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"}, {"output", .is_output = true}, {"indices", .is_output = true}};

struct argmax_pooling {
  struct lutra_operator base;
  // From create, except for the parts of the axes that reshape fills in.
  enum lutra_datatype datatype;
  size_t index_size;
  bool rounds_up;
  struct lutra_window_axis down, across;
  // From reshape.
  lutra_argmax_windows_fn* kernel;
};

static const struct lutra_family family = {
    "an argmax pooling", sizeof(struct argmax_pooling), {tensor_count, roles, NULL}};

static const struct lutra_kernel* find_kernel(lutra_features features,
                                              enum lutra_datatype datatype) {
  return find_pooling_kernel(
      features, (struct lutra_kernel_key){.operation = lutra_pooling_argmax, .a = datatype});
}

static enum lutra_status init(struct argmax_pooling* op, enum lutra_datatype datatype,
                              enum lutra_datatype index_datatype, const struct lutra_window* window,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats | lutra_byte_codes));
  LUTRA_RETURN_IF_ERROR(check_datatype("index_datatype", index_datatype, lutra_integers));
  LUTRA_RETURN_IF_ERROR(lutra_read_pooling_window(window, &op->down, &op->across));
  LUTRA_RETURN_IF_ERROR(check_known_flags(flags, LUTRA_FLAG_CEIL_MODE,
                                          "argmax pooling takes only LUTRA_FLAG_CEIL_MODE"));
  op->datatype = datatype;
  op->index_size = size_of(index_datatype);
  op->rounds_up = flags != 0;
  op->base.kernel_name = find_kernel(op->base.target.features, datatype)->name;
  return lutra_status_success;
}

static uint32_t least_element(enum lutra_datatype datatype) {
  if (!is_float(datatype)) return (uint32_t)lowest_code(datatype);
  return (infinity_in_top_bits(datatype) | 1U << 31) >> (32 - bits_of(datatype));
}

// The range is of the output's pixels.
static void pool_pixels(const void* context, size_t begin, size_t end) {
  const struct argmax_pooling* op = context;
  char* const* addresses = op->base.addresses;
  const size_t channels = op->base.output_shape.extents[3], size = size_of(op->datatype);
  const size_t height = op->down.outputs, width = op->across.outputs, pitch = op->across.extent;
  const struct lutra_range whole = whole_windows(&op->across);
  struct lutra_argmax_windows at = {.channels = channels,
                                    .stride = op->across.stride,
                                    .row_step = op->down.dilation * pitch,
                                    .column_step = op->across.dilation,
                                    .index_size = op->index_size};
  for (; begin < end; begin += at.pixels) {
    const size_t row = begin / width, x = begin % width;
    const struct lutra_clipped down = clip_window(&op->down, row % height),
                               across = clip_window(&op->across, x);
    at.pixels = size_min(count_alike(whole, x, width), end - begin);
    at.output = addresses[output_tensor] + begin * channels * size;
    at.indices = addresses[indices_tensor] + begin * channels * op->index_size;
    if (down.taps == 0 || across.taps == 0) {
      fill_elements(size, at.pixels * channels, least_element(op->datatype), at.output);
      fill_elements(op->index_size, at.pixels * channels, UINT64_MAX, at.indices);
      continue;
    }
    at.image = addresses[input_tensor] + row / height * op->down.extent * pitch * channels * size;
    at.first = down.first * pitch + across.first;
    at.rows = down.taps;
    at.columns = across.taps;
    op->kernel(&at);
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct argmax_pooling* op = (const struct argmax_pooling*)base;
  const size_t taps = most_taps(&op->down) * most_taps(&op->across);
  lutra_parallelize(threadpool, pool_pixels, op, count_elements(&base->output_shape, 0, 3), 1,
                    (size_min(taps, 1024) + 2) * size_max(base->output_shape.extents[3], 8) * 4);
  return lutra_status_success;
}

static enum lutra_status reshape(struct argmax_pooling* op, size_t batch_size, size_t height,
                                 size_t width, size_t channels) {
  struct lutra_window_axis down = op->down, across = op->across;
  LUTRA_RETURN_IF_ERROR(lutra_place_pooling_windows("height", height, op->rounds_up, &down));
  LUTRA_RETURN_IF_ERROR(lutra_place_pooling_windows("width", width, op->rounds_up, &across));
  if (height > INT32_MAX / width) {
    return LUTRA_FAIL(unsupported_parameter,
                      "height is %zu and width %zu; an image must have fewer than 2^31 pixels",
                      height, width);
  }
  const struct lutra_shape input = {4, {batch_size, height, width, channels}};
  const struct lutra_shape output = {4, {batch_size, down.outputs, across.outputs, channels}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, size_of(op->datatype), &input));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, size_of(op->datatype), &output));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, indices_tensor, op->index_size, &output));
  op->down = down;
  op->across = across;
  // A vector holds one pixel at most, and does not pay for a single channel.
  const lutra_features features = channels == 1 ? 0 : op->base.target.features;
  op->kernel = (lutra_argmax_windows_fn*)find_kernel(features, op->datatype)->function;
  lutra_commit_reshape(&next, &output, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_argmax_pooling2d_nhwc(enum lutra_datatype datatype,
                                                     enum lutra_datatype index_datatype,
                                                     const struct lutra_window* window,
                                                     uint32_t flags, lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(
      op, init((struct argmax_pooling*)op, datatype, index_datatype, window, flags), op_out);
}

enum lutra_status lutra_reshape_argmax_pooling2d_nhwc(lutra_operator_t op, size_t batch_size,
                                                      size_t height, size_t width, size_t channels,
                                                      pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct argmax_pooling*)op, batch_size, height, width, channels);
}

enum lutra_status lutra_setup_argmax_pooling2d_nhwc(lutra_operator_t op, const void* input,
                                                    void* output, void* indices) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output, indices});
}

enum lutra_status lutra_run_argmax_pooling2d_nhwc(enum lutra_datatype datatype,
                                                  enum lutra_datatype index_datatype,
                                                  const struct lutra_window* window, uint32_t flags,
                                                  size_t batch_size, size_t height, size_t width,
                                                  size_t channels, const void* input, void* output,
                                                  void* indices, pthreadpool_t threadpool) {
  struct argmax_pooling op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, index_datatype, window, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, batch_size, height, width, channels));
  return lutra_run_once(&op.base, (const void*[]){input, output, indices}, threadpool);
}
