#include "src/operators/binary/scalar_operand.h"

#include "microkernels/binary/registry.h"
#include "microkernels/simd/elements.h"
#include "src/core/datatype.h"
#include "src/operators/elementwise/unary_kernel.h"

static const struct lutra_kernel* kernel_without_b(const struct lutra_target* target, int operation,
                                                   enum lutra_method method,
                                                   enum lutra_datatype datatype) {
  return find_binary_kernel(
      target->features,
      (struct lutra_kernel_key){
          .operation = operation, .variant = method, .a = datatype, .y = datatype});
}

// ---- Powers ----

static bool is_float_pow(const struct lutra_step* step) {
  const struct lutra_kernel* kernel = step->kernel;
  const bool is_composed = kernel->reads == lutra_reads_composed;
  return is_float(kernel->key.a) &&
         (is_composed ? step->params.composed.operate : kernel)->key.operation == lutra_binary_pow;
}

// The bits of the element as fp32, if it is a normal number. Any other is none of the exponents.
static uint32_t widened_bits(enum lutra_datatype datatype, const void* element) {
  const uint32_t top = (uint32_t)element_load(size_of(datatype), element)
                       << (32 - bits_of(datatype));
  if (datatype != lutra_datatype_fp16) return top;
  return (top & 0x80000000u) | (((top & INT32_MAX) >> 3) + ((127u - 15) << 23));
}

static const struct lutra_kernel* power_kernel(const struct lutra_target* target,
                                               enum lutra_datatype datatype, uint32_t exponent) {
  static const struct {
    float exponent;
    enum lutra_method method;
  } powers[] = {{0.5f, lutra_method_half_power},
                {-0.5f, lutra_method_minus_half_power},
                {-2, lutra_method_minus_second_power},
                {3, lutra_method_third_power},
                {4, lutra_method_fourth_power}};
  if (exponent == float_bits(2)) return unary_kernel(target, lutra_unary_square, datatype);
  if (exponent == float_bits(-1)) return unary_kernel(target, lutra_unary_reciprocal, datatype);
  for (size_t i = 0; i < sizeof powers / sizeof *powers; i++) {
    if (exponent == float_bits(powers[i].exponent))
      return kernel_without_b(target, lutra_binary_pow, powers[i].method, datatype);
  }
  return NULL;
}

static bool try_power(struct lutra_step* step, const struct lutra_target* target, const void* b) {
  const enum lutra_datatype datatype = step->kernel->key.a;
  const uint32_t exponent = widened_bits(datatype, b);
  const struct lutra_kernel* kernel = power_kernel(target, datatype, exponent);
  if (kernel != NULL) {
    step->kernel = kernel;
    return true;
  }
  // fp16 and bf16 are composed around the kernel for fp32.
  kernel = power_kernel(target, lutra_datatype_fp32, exponent);
  if (kernel != NULL) step->params.composed.operate = kernel;
  return kernel != NULL;
}

// ---- Divisions ----

static const struct lutra_kernel* division_kernel(const struct lutra_step* step,
                                                  const struct lutra_target* target) {
  const struct lutra_kernel_key key = step->kernel->key;
  if (!is_in_set(key.a, lutra_integers)) return NULL;
  return kernel_without_b(target, key.operation, lutra_method_by_divisor, key.a);
}

static bool try_division(struct lutra_step* step, const struct lutra_target* target,
                         const void* b) {
  const size_t bits = bits_of(step->kernel->key.a);
  struct lutra_divisor divisor = {element_load(bits / 8, b), 0, 0};
  const uint64_t magnitude = divisor.value >> (bits - 1) == 0
                                 ? divisor.value
                                 : (0 - divisor.value) & UINT64_MAX >> (64 - bits);
  if (magnitude < 2) return false;
  while ((magnitude - 1) >> divisor.shift > 1) divisor.shift++;
  // Long division, since the dividend has up to 126 bits. They are all ones.
  uint64_t rest = (UINT64_C(1) << divisor.shift) - 1;
  for (size_t bit = 0; bit < bits; bit++) {
    rest = 2 * rest + 1;
    divisor.multiplier = 2 * divisor.multiplier + (rest >= magnitude);
    rest -= rest >= magnitude ? magnitude : 0;
  }
  divisor.multiplier++;
  step->kernel = division_kernel(step, target);
  memcpy(step->params.table, &divisor, sizeof divisor);
  return true;
}

bool lutra_may_specialize(const struct lutra_step* step, const struct lutra_target* target) {
  return is_float_pow(step) || division_kernel(step, target) != NULL;
}

bool lutra_try_specializing(struct lutra_step* step, const struct lutra_target* target,
                            const void* b) {
  return (is_float_pow(step) ? try_power : try_division)(step, target, b);
}
