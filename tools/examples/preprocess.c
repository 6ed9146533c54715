// Prepares an RGB image for a quantized classifier in one pass: to float, minus the mean, times the
// scale, to qint8, and from [height, width, 3] into three planes.
#include <lutra.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/npy.h"

static struct tensor colour_ramps(void) {
  const struct tensor image =
      tensor_allocate(lutra_datatype_quint8, 3, (const size_t[]){224, 224, 3});
  for (size_t i = 0; i < tensor_elements(&image); i++)
    ((uint8_t*)image.data)[i] = (uint8_t)(i / 3 * (i % 3 + 1));
  return image;
}

int main(int argc, char** argv) {
  const struct tensor image = argc > 1 ? npy_read(argv[1], lutra_datatype_quint8) : colour_ramps();
  if (image.rank != 3 || image.shape[2] != 3) die("the image's shape must be [height, width, 3]");
  const size_t width = image.shape[1], plane = image.shape[0] * width;
  int8_t* planes = allocate_or_die(3 * plane);
  // ImageNet's statistics, and the quantization of the model's input.
  const float means[] = {0.485f, 0.456f, 0.406f}, scales[] = {1 / 0.229f, 1 / 0.224f, 1 / 0.225f};
  const struct lutra_quantization_params model = {.scale = 0.0187f, .zero_point = -14};

  // The values are numbered: the inputs, and then each step's result.
  enum { pixels, mean, scale, reals, centred, scaled, codes };
  const struct lutra_fused_input inputs[] = {{lutra_datatype_quint8, {.scale = 1 / 255.0f}},
                                             {.datatype = lutra_datatype_fp32},
                                             {.datatype = lutra_datatype_fp32}};
  const struct lutra_fused_step steps[] = {
      {.unary = lutra_unary_convert, .a = pixels, .datatype = lutra_datatype_fp32},
      {lutra_step_kind_binary, .binary = lutra_binary_subtract, .a = reals, .b = mean},
      {lutra_step_kind_binary, .binary = lutra_binary_multiply, .a = centred, .b = scale},
      {.unary = lutra_unary_convert,
       .a = scaled,
       .datatype = lutra_datatype_qint8,
       .quantization = model},
  };
  lutra_operator_t op;
  die_unless_success(
      lutra_create_fused_elementwise_nd(3, inputs, 4, steps, 1, (const uint32_t[]){codes}, 0, &op));

  // The means and the scales broadcast. The output has the image's shape, and strides of its own.
  const struct lutra_layout layouts[] = {
      {3, image.shape, NULL}, {1, &image.shape[2], NULL}, {1, &image.shape[2], NULL}};
  const size_t planar[] = {width, 1, plane};
  die_unless_success(
      lutra_reshape_fused_elementwise_nd(op, layouts, (const size_t* const[]){planar}, NULL));
  die_unless_success(lutra_setup_fused_elementwise_nd(
      op, (const void* const[]){image.data, means, scales}, (void* const[]){planes}));
  die_unless_success(lutra_run_operator(op, NULL));

  double worst = 0;
  for (size_t i = 0; i < 3 * plane; i++) {
    const double real = (((const uint8_t*)image.data)[i] / 255.0 - means[i % 3]) * scales[i % 3];
    const int8_t code = planes[i % 3 * plane + i / 3];
    worst = fmax(worst, fabs(code - model.zero_point - real / model.scale));
  }
  printf("kernels: %s\nworst error: %.3f of a step\n", lutra_operator_kernel_name(op), worst);

  lutra_delete_operator(op);
  free(planes);
  free(image.data);
  return worst <= 0.501 ? 0 : 1;
}
