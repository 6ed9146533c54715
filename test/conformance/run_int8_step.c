// Runs one step of an int8 network with TFLite's arithmetic, so that test_convolution.py can run a
// network in an emulator. It reads a `struct step` and then the step's tensors from its standard
// input, and writes the result's codes and then the ISA's name.
#include <lutra.h>
#include <stdio.h>
#include <stdlib.h>

enum kind { kind_convolution, kind_add, kind_max_pool, kind_average_pool };

struct step {
  uint32_t kind;
  // The images and the window are square.
  uint32_t side, channels, output_side, output_channels, window, stride, padding, groups;
  struct lutra_quantization_params input, second_input, output;
};

static void* read_bytes(size_t size) {
  void* data = malloc(size);
  if (data == NULL || fread(data, 1, size, stdin) != size) abort();
  return data;
}

static enum lutra_status convolve(const struct step* step, const struct lutra_window* window,
                                  const void* input, void* output) {
  const size_t count = step->output_channels;
  const size_t size = count * step->window * step->window * (step->channels / step->groups);
  void* weights = read_bytes(size);
  void* scales = read_bytes(count * sizeof(float));
  void* bias = read_bytes(count * sizeof(int32_t));
  const struct lutra_convolution shape = {*window, step->groups, step->channels, count, {0, 0}};
  const struct lutra_weight_scales described = {lutra_datatype_fp32, 0, count, scales, NULL};
  const struct lutra_layer layer = {.input_datatype = lutra_datatype_qint8,
                                    .output_datatype = lutra_datatype_qint8,
                                    .bias_datatype = lutra_datatype_int32,
                                    .bias = bias,
                                    .input_quantization = &step->input,
                                    .output_quantization = &step->output};
  lutra_filter_t filter = NULL;
  enum lutra_status status =
      lutra_pack_filter(&shape, lutra_datatype_qint8, weights, size, &described, 0, NULL, &filter);
  if (status == lutra_status_success) {
    status =
        lutra_run_convolution2d_nhwc(filter, &layer, LUTRA_FLAG_ARITHMETIC_TFLITE, 1, step->side,
                                     step->side, step->channels, count, input, NULL, output, NULL);
  }
  lutra_delete_filter(filter);
  free(weights);
  free(scales);
  free(bias);
  return status;
}

static enum lutra_status run(const struct step* step, size_t size, const void* input,
                             void* output) {
  const struct lutra_window window = {{step->window, step->window},
                                      {step->stride, step->stride},
                                      {1, 1},
                                      {step->padding, step->padding},
                                      {step->padding, step->padding}};
  if (step->kind == kind_convolution) return convolve(step, &window, input, output);
  if (step->kind != kind_add) {
    return lutra_run_pooling2d_nhwc(
        step->kind == kind_max_pool ? lutra_pooling_max : lutra_pooling_average,
        lutra_datatype_qint8, &step->input, &window, LUTRA_FLAG_ARITHMETIC_TFLITE, 1, step->side,
        step->side, step->channels, input, output, NULL);
  }
  void* second = read_bytes(size);
  const enum lutra_status status = lutra_run_binary_elementwise_nd(
      lutra_binary_add, lutra_datatype_qint8, &step->input, &step->second_input, &step->output,
      LUTRA_FLAG_ARITHMETIC_TFLITE, 1, &size, 1, &size, input, second, output, NULL);
  free(second);
  return status;
}

int main(void) {
  struct step step;
  if (fread(&step, sizeof(step), 1, stdin) != 1) return EXIT_FAILURE;
  const size_t size = (size_t)step.side * step.side * step.channels;
  const size_t output_size = (size_t)step.output_side * step.output_side * step.output_channels;
  void *input = read_bytes(size), *output = malloc(output_size);
  const int is_done = output != NULL && run(&step, size, input, output) == lutra_status_success &&
                      fwrite(output, 1, output_size, stdout) == output_size &&
                      fputs(lutra_isa(), stdout) >= 0;
  if (!is_done) fprintf(stderr, "%s\n", lutra_last_error());
  free(input);
  free(output);
  return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
