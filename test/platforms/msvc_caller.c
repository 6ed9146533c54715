// A caller that is compiled as Visual Studio would, with none of its C library's headers.
#include <stddef.h>
#include <stdint.h>

// clang would take these, and MSVC does not.
#ifdef _MSC_VER
#pragma clang poison __attribute__ __extension__ __typeof__ __asm__
#endif
#include <lutra.h>

#ifdef __cplusplus
extern "C" {
#endif
// What the linker expects of a program that has floats.
int _fltused;  // NOLINT(bugprone-reserved-identifier)
#ifdef __cplusplus
}
#endif

int main(void) {
  const struct lutra_quantization_params halves = {3, 0.5f, 0, 0};
  const float x[] = {-1, 2.5f};
  int8_t y[2];
  return lutra_run_unary_elementwise_nc(lutra_unary_convert, lutra_datatype_fp32,
                                        lutra_datatype_qint8, NULL, NULL, &halves, 0, 1, 2, 2, 2,
                                        NULL, x, y) ||
         y[0] != 1 || y[1] != 8;
}
