// Lutra: neural-network operators that give the same bits on every CPU.
//
// An operator is used in four steps: create says what it computes, reshape gives the tensors'
// shapes, setup gives their addresses, and run computes. Reshape may be repeated and then needs a
// new setup; setup and run may be repeated. An eager call (lutra_run_<family>) does all four.
//
// A tensor is "dense" if its elements are adjacent, in row-major order. A "code" is the integer
// that a quantized datatype stores, and a "step" of it is the difference between two neighbouring
// codes. A "small float" is fp8 or fp4.
//
// What holds for every call:
// - Results have the same bits on every ISA, for every thread count and in both run modes. Only the
//   sign and payload of a NaN may differ. No result depends on a thread's rounding mode or
//   flush-to-zero setting. Those settings and the exception flags are left as they were.
// - A call that fails changes neither the operator nor any buffer, and sets lutra_last_error().
// - Parameters are copied. Tensors stay the caller's, and must outlive the runs that use them.
// - No byte outside the tensors is read or written. A tensor needs no padding, and only the
//   alignment of its elements. The pointer to an empty tensor may be NULL.
// - An elementwise operator may run in place: an output may have the address of an input with the
//   same shape, strides and element size. Other operators say where they allow this. Any other
//   overlap with an output is lutra_status_invalid_parameter.
// - A call, and each task that it gives to a pool, takes at most 32 kB of stack, or 16 kB on
//   Hexagon.
// - Any thread may make any call, but an operator serves one call at a time. A NULL threadpool
//   means the calling thread. Do not pass a pool from within one of its own tasks.
#ifndef LUTRA_H_
#define LUTRA_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __has_include
#if __has_include(<pthreadpool.h>)
#include <pthreadpool.h>
#endif
#endif
// For a program without pthreadpool.h.
#ifndef PTHREADPOOL_FLAG_DISABLE_DENORMALS
typedef struct pthreadpool* pthreadpool_t;
#endif

#ifdef __cplusplus
extern "C" {
#endif

// A build may define this itself: to export the calls from a DLL, or as nothing to hide them.
#ifndef LUTRA_API
#if defined(__GNUC__) && !defined(_WIN32)
#define LUTRA_API __attribute__((visibility("default")))
#else
#define LUTRA_API
#endif
#endif

#define LUTRA_VERSION_MAJOR 0
#define LUTRA_VERSION_MINOR 3
#define LUTRA_VERSION_PATCH 0

#define LUTRA_MAX_DIMS 8

// Each enum ends in a force_32_bits value, which fixes its size and is never a valid argument.
enum lutra_status {
  lutra_status_success = 0,
  // An argument is wrong in itself, or does not fit the others.
  lutra_status_invalid_parameter = 1,
  // The call is out of order, such as run before setup.
  lutra_status_invalid_state = 2,
  // The arguments are valid, but Lutra does not have this combination.
  lutra_status_unsupported_parameter = 3,
  lutra_status_unsupported_hardware = 4,
  lutra_status_out_of_memory = 5,
  lutra_status_force_32_bits = 0x7FFFFFFF
};

enum lutra_datatype {
  lutra_datatype_invalid = 0,
  lutra_datatype_fp32 = 1,
  lutra_datatype_fp16 = 2,
  lutra_datatype_bf16 = 3,
  lutra_datatype_int32 = 4,
  lutra_datatype_qint8 = 5,
  lutra_datatype_quint8 = 6,
  lutra_datatype_int64 = 7,
  // Only for indices, for the data of take and select, and as the input of a convert to a float.
  lutra_datatype_fp64 = 8,
  // One byte. Any byte but 0 is true, and a result is 0 or 1.
  lutra_datatype_bool = 9,
  lutra_datatype_qint16 = 10,
  // The datatypes below are only for convert, and if they have whole bytes, for take and select.
  lutra_datatype_qint32 = 11,
  // Two elements of 4 bits share a byte, the first in the low half. The rows of a dense tensor are
  // not padded to whole bytes. If the count is odd, the upper half of the last byte is set to 0.
  lutra_datatype_qint4 = 12,
  lutra_datatype_quint4 = 13,
  // The Open Compute Project's small floats. e4m3 has no infinity; e2m1 has no infinity or NaN.
  lutra_datatype_fp8_e4m3 = 14,
  lutra_datatype_fp8_e5m2 = 15,
  lutra_datatype_fp4_e2m1 = 16,
  lutra_datatype_force_32_bits = 0x7FFFFFFF
};

// real = scale * (code - zero_point). The scale is positive, finite and normal, and the other
// fields lie in the datatype's range. An output is clamped to [quant_min, quant_max]; an input's
// limits are only checked. quant_min == quant_max == 0 means the datatype's whole range.
// For a small float these parameters are optional, and all fields but the scale must be 0.
struct lutra_quantization_params {
  int32_t zero_point;
  float scale;
  int32_t quant_min;
  int32_t quant_max;
};

// With one of these flags, quantized results equal that framework's, bit for bit.
// - All four apply to quantize, dequantize, requantize, add, subtract and multiply. The ExecuTorch
//   and ONNX flags also apply to the other binary operators, and the TFLite flag to leaky_relu and
//   pooling. Other elementwise operators refuse them for quantized data, and otherwise ignore them.
// - With qint16 or qint32, the TVM and TFLite flags are only for quantize and dequantize.
// - A small float takes only the ONNX flag, and gives the same result without it.
// - The ONNX flag follows opset 21, and divides by the scale in fp32. From opset 23, ONNX divides
//   in fp16 if the scale is fp16, which can give a neighbouring code.
#define LUTRA_FLAG_ARITHMETIC_TVM 0x1
#define LUTRA_FLAG_ARITHMETIC_EXECUTORCH 0x2
#define LUTRA_FLAG_ARITHMETIC_TFLITE 0x4
#define LUTRA_FLAG_ARITHMETIC_ONNX 0x8

// The other flags are defined with their calls. Their values are higher than any of XNNPACK's, so
// that an XNNPACK flag left in ported code is refused.

typedef struct lutra_operator* lutra_operator_t;

// ---- The library ----

// Both functions may be called from any thread that calls Lutra.
struct lutra_allocator {
  void* context;
  // Returns `size` bytes aligned as malloc's are, or NULL.
  void* (*allocate)(void* context, size_t size);
  // Is never given NULL.
  void (*deallocate)(void* context, void* pointer);
};

// Detects the CPU and fixes the allocator, which is copied. Optional: the first create or eager
// call initializes with malloc and free, as NULL does. Calling it again with NULL or the same
// allocator does nothing, and with another allocator is lutra_status_invalid_state.
LUTRA_API enum lutra_status lutra_initialize(const struct lutra_allocator* allocator);

// Why this thread's last failed call failed: the argument, its value and what is allowed. Empty if
// none has failed. The text belongs to the library, and lasts until the thread's next failure.
// On the Hexagon DSP, only a limited number of threads have their own: see docs/embedding.md.
LUTRA_API const char* lutra_last_error(void);

// The best instruction set in use: "scalar", "avx2", "avx512", "avx512vbmi", "neon", "hvx", "rvv",
// "simd128" or "relaxedsimd". LUTRA_MAX_ISA in the environment, read once, caps it. If that names
// no instruction set, initialization fails and this returns "none".
LUTRA_API const char* lutra_isa(void);

// The version of the library that is linked, as "major.minor.patch".
LUTRA_API const char* lutra_version(void);

// An enumerator's name without its prefix, such as "out_of_memory" or "fp16", in static storage.
// These and the other name functions return "unknown" for any other value.
LUTRA_API const char* lutra_status_name(enum lutra_status status);
LUTRA_API const char* lutra_datatype_name(enum lutra_datatype datatype);

// The bytes that hold one element, and its bits. Both are 0 if there is no such datatype.
LUTRA_API size_t lutra_datatype_size(enum lutra_datatype datatype);
LUTRA_API size_t lutra_datatype_bits(enum lutra_datatype datatype);

// ---- The host's own threads ----

struct lutra_host_threads {
  void* context;
  // How many tasks can run at once.
  size_t count;
  // Calls task(argument, i) once for each i below `tasks`, in any order and on any threads, and
  // returns once all have returned. No task waits for another.
  void (*parallel_for)(void* context, void (*task)(void* argument, size_t index), void* argument,
                       size_t tasks);
};

// Gives a handle that every Lutra call takes in place of a pthreadpool. Never pass it to another
// library. It only points to *threads, which must outlive its use; there is nothing to release.
LUTRA_API enum lutra_status lutra_wrap_host_threads(const struct lutra_host_threads* threads,
                                                    pthreadpool_t* threadpool_out);

// ---- Any operator ----

// Allocates nothing. Any pool will do, whichever one reshape was given.
LUTRA_API enum lutra_status lutra_run_operator(lutra_operator_t op, pthreadpool_t threadpool);

// Like free, accepts NULL.
LUTRA_API enum lutra_status lutra_delete_operator(lutra_operator_t op);

// Names the kernel that create chose; "none" for NULL. The name ends in the kernel's ISA, and
// contains "lut" where the operator became a table. The rest may change. A fused operator's name
// lasts as long as the operator, and any other is in static storage.
LUTRA_API const char* lutra_operator_kernel_name(lutra_operator_t op);

// The shape of a reshaped operator's output. That of a unary operator is [batch_size, channels].
LUTRA_API enum lutra_status lutra_operator_output_shape(lutra_operator_t op, size_t* num_dims,
                                                        size_t shape[LUTRA_MAX_DIMS]);

// ---- Unary and convert ----

// For convert from a float to an integer: rounds toward zero, as a C cast does. It still saturates,
// and takes NaN to 0. A convert to or from a quantized datatype refuses it; any other ignores it.
#define LUTRA_FLAG_TRUNCATE 0x10000
// For a convert to fp8: a value beyond the largest becomes infinite, or NaN in e4m3. A convert to
// codes or integers refuses it, and any other ignores it.
#define LUTRA_FLAG_NO_SATURATION 0x1000000

// docs/operators.md lists the datatypes that each takes. The output has the input's datatype, with
// three exceptions: convert; is_nan and is_finite, which give bool; and qint8 and quint8, either of
// which may give the other.
enum lutra_unary_operator {
  lutra_unary_convert = 0,
  lutra_unary_abs = 1,
  lutra_unary_approxgelu = 2,  // The tanh form of gelu.
  lutra_unary_bankers_rounding = 3,
  lutra_unary_bitwise_not = 4,
  lutra_unary_ceiling = 5,
  lutra_unary_clamp = 6,
  lutra_unary_cosine = 7,
  lutra_unary_count_leading_zeros = 8,
  lutra_unary_cube_root = 9,
  lutra_unary_elu = 10,
  lutra_unary_erf = 11,
  lutra_unary_exp = 12,
  lutra_unary_floor = 13,
  lutra_unary_gelu = 14,  // The erf form.
  lutra_unary_hardswish = 15,
  lutra_unary_leaky_relu = 16,
  lutra_unary_log = 17,
  lutra_unary_negate = 18,
  lutra_unary_popcount = 19,
  lutra_unary_reciprocal = 20,
  lutra_unary_reciprocal_square_root = 21,
  lutra_unary_sigmoid = 22,
  lutra_unary_sign = 23,
  lutra_unary_silu = 24,
  lutra_unary_sine = 25,
  lutra_unary_square = 26,
  lutra_unary_square_root = 27,
  lutra_unary_tanh = 28,
  lutra_unary_truncate = 29,  // Toward zero.
  lutra_unary_log1p = 30,
  lutra_unary_expm1 = 31,
  lutra_unary_softplus = 32,  // log(1 + exp(x))
  lutra_unary_logical_not = 33,
  lutra_unary_is_nan = 34,
  lutra_unary_is_finite = 35,
  lutra_unary_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_unary_operator_name(enum lutra_unary_operator type);

// Real values, whatever the datatype. The clamp's bounds may be infinite; alpha and negative_slope
// are finite.
union lutra_unary_params {
  struct {
    float min, max;
  } clamp;
  struct {
    float alpha;
  } elu;
  struct {
    float negative_slope;
  } leaky_relu;
  // Only for a fused step.
  struct {
    uint32_t condition;
  } select;
};

// Parameters that the operator or datatype has no use for are ignored, and may be NULL. On
// success the caller owns *op_out, and releases it with lutra_delete_operator.
LUTRA_API enum lutra_status lutra_create_unary_elementwise_nc(
    enum lutra_unary_operator type, enum lutra_datatype input_datatype,
    enum lutra_datatype output_datatype, const union lutra_unary_params* params,
    const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out);

// The tensors are batch_size rows of `channels` elements. A stride counts the elements from one
// row's start to the next, and is at least `channels`. Unless both tensors are dense, the stride of
// a 4-bit tensor must be even, so that each row starts on a byte boundary.
LUTRA_API enum lutra_status lutra_reshape_unary_elementwise_nc(lutra_operator_t op,
                                                               size_t batch_size, size_t channels,
                                                               size_t input_stride,
                                                               size_t output_stride,
                                                               pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_unary_elementwise_nc(lutra_operator_t op, const void* input,
                                                             void* output);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_unary_elementwise_nc(
    enum lutra_unary_operator type, enum lutra_datatype input_datatype,
    enum lutra_datatype output_datatype, const union lutra_unary_params* params,
    const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags, size_t batch_size,
    size_t channels, size_t input_stride, size_t output_stride, pthreadpool_t threadpool,
    const void* input, void* output);

// A unary operator from the caller's 256 bytes: output = table[(uint8_t)input], so that a qint8
// code of -1 reads entry 255. Reshape and set it up with the unary calls above. flags is 0.
LUTRA_API enum lutra_status lutra_create_lut_nc(const void* table, uint32_t flags,
                                                lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_run_lut_nc(const void* table, uint32_t flags, size_t batch_size,
                                             size_t channels, size_t input_stride,
                                             size_t output_stride, pthreadpool_t threadpool,
                                             const void* input, void* output);

// ---- Binary ----

// docs/operators.md lists the datatypes that each takes.
// - maximum and minimum pass on a NaN from either side, and put -0 below +0.
// - prelu is a < 0 ? a * b : a, modulus is C's fmod, and atan2 takes a as its y.
// - floor_divide and remainder are Python's // and %, as PyTorch computes them.
// - Integers wrap. Division and modulus truncate, and any zero divisor gives 0. A shift count
//   outside the datatype's bits shifts everything out. A negative power is the truncated quotient.
// - The comparisons follow IEEE 754, and compare the real values of codes.
// - An 8-bit result is within 0.501 of a step of the real one, for any valid scales, unless a
//   LUTRA_FLAG_ARITHMETIC_* flag asks for a framework's. A NaN becomes the zero point.
enum lutra_binary_operator {
  lutra_binary_add = 0,
  lutra_binary_subtract = 1,
  lutra_binary_multiply = 2,
  lutra_binary_divide = 3,
  lutra_binary_maximum = 4,
  lutra_binary_minimum = 5,
  lutra_binary_copysign = 6,
  lutra_binary_squared_difference = 7,
  lutra_binary_prelu = 8,
  lutra_binary_modulus = 9,
  lutra_binary_atan2 = 10,
  lutra_binary_pow = 11,
  lutra_binary_bitwise_and = 12,
  lutra_binary_bitwise_or = 13,
  lutra_binary_bitwise_xor = 14,
  lutra_binary_shift_left = 15,
  lutra_binary_shift_right_logical = 16,
  lutra_binary_shift_right_arithmetic = 17,
  lutra_binary_floor_divide = 18,
  lutra_binary_remainder = 19,
  lutra_binary_equal = 20,
  lutra_binary_not_equal = 21,
  lutra_binary_less = 22,
  lutra_binary_less_equal = 23,
  lutra_binary_greater = 24,
  lutra_binary_greater_equal = 25,
  lutra_binary_logical_and = 26,
  lutra_binary_logical_or = 27,
  lutra_binary_logical_xor = 28,
  lutra_binary_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_binary_operator_name(enum lutra_binary_operator type);

// All three tensors have `datatype`, except that the output of a comparison is bool. The
// quantization parameters are ignored, and may be NULL, for a tensor that is not quantized.
LUTRA_API enum lutra_status lutra_create_binary_elementwise_nd(
    enum lutra_binary_operator type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* a_quantization,
    const struct lutra_quantization_params* b_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out);

// The tensors are dense, and the shapes broadcast as in NumPy. A shape of rank 0 may be NULL.
LUTRA_API enum lutra_status lutra_reshape_binary_elementwise_nd(
    lutra_operator_t op, size_t num_a_dims, const size_t* a_shape, size_t num_b_dims,
    const size_t* b_shape, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_binary_elementwise_nd(lutra_operator_t op, const void* a,
                                                              const void* b, void* output);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_binary_elementwise_nd(
    enum lutra_binary_operator type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* a_quantization,
    const struct lutra_quantization_params* b_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags, size_t num_a_dims,
    const size_t* a_shape, size_t num_b_dims, const size_t* b_shape, const void* a, const void* b,
    void* output, pthreadpool_t threadpool);

// ---- Fused elementwise ----

// A small graph of steps, run in one pass over memory. The result has the bits that the same steps
// give as separate operators. Values are numbered: the inputs from 0, and then each step's result.
#define LUTRA_FUSED_MAX_INPUTS 8
#define LUTRA_FUSED_MAX_STEPS 32
#define LUTRA_FUSED_MAX_OUTPUTS 4

struct lutra_fused_input {
  enum lutra_datatype datatype;
  // Only for codes and fp8. A scale of 0 leaves fp8 unscaled. 4-bit datatypes cannot be fused.
  struct lutra_quantization_params quantization;
};

enum lutra_step_kind {
  lutra_step_kind_unary = 0,  // Convert too.
  lutra_step_kind_binary = 1,
  lutra_step_kind_constant = 2,
  // a where the bool value params.select.condition is true, and b elsewhere.
  lutra_step_kind_select = 3,
  lutra_step_kind_force_32_bits = 0x7FFFFFFF
};

// Fields that a step has no use for are ignored.
struct lutra_fused_step {
  enum lutra_step_kind kind;
  enum lutra_unary_operator unary;
  enum lutra_binary_operator binary;
  // The operands: numbers of earlier values. In a binary or select step, their datatypes match.
  uint32_t a, b;
  // The result's datatype. If left as lutra_datatype_invalid (0), it is a's datatype, or bool for
  // an operator that gives bool. A constant step must set it.
  enum lutra_datatype datatype;
  struct lutra_quantization_params quantization;
  union lutra_unary_params params;
  // 0 or one LUTRA_FLAG_ARITHMETIC_* flag.
  uint32_t flags;
  // One element of the datatype, which is the constant's value everywhere.
  const void* constant;
};

// The strides count elements, one for each dimension, and may be 0. NULL strides mean dense.
struct lutra_layout {
  size_t num_dims;
  const size_t* shape;
  const size_t* strides;
};

// `outputs` holds the numbers of the values to write. flags is 0. Steps that compute an 8-bit value
// from one other 8-bit value and constants become one lookup table. The operator's kernel name
// lists the kernels that it runs, joined by '+'. The operator keeps about 700 bytes a step.
LUTRA_API enum lutra_status lutra_create_fused_elementwise_nd(
    size_t num_inputs, const struct lutra_fused_input* inputs, size_t num_steps,
    const struct lutra_fused_step* steps, size_t num_outputs, const uint32_t* outputs,
    uint32_t flags, lutra_operator_t* op_out);

// The inputs broadcast as in NumPy, and every output has the broadcast shape.
// output_strides has each output's strides; it, or any entry of it, is NULL for dense. An output
// may be transposed or have gaps, but its dimensions may not interleave: each stride must be
// greater than the last offset that the dimensions with smaller strides address.
LUTRA_API enum lutra_status lutra_reshape_fused_elementwise_nd(
    lutra_operator_t op, const struct lutra_layout* input_layouts,
    const size_t* const* output_strides, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_fused_elementwise_nd(lutra_operator_t op,
                                                             const void* const* input_data,
                                                             void* const* output_data);

// Allocates about 700 bytes a step while it runs.
LUTRA_API enum lutra_status lutra_run_fused_elementwise_nd(
    size_t num_inputs, const struct lutra_fused_input* inputs, size_t num_steps,
    const struct lutra_fused_step* steps, size_t num_outputs, const uint32_t* outputs,
    uint32_t flags, const struct lutra_layout* input_layouts, const size_t* const* output_strides,
    const void* const* input_data, void* const* output_data, pthreadpool_t threadpool);

// ---- Select ----

// output = condition ? a : b. The condition is bool, and the other three have `datatype`, whose
// elements are whole bytes. Elements are copied bit for bit. flags is 0.
LUTRA_API enum lutra_status lutra_create_select_nd(enum lutra_datatype datatype, uint32_t flags,
                                                   lutra_operator_t* op_out);

// The layouts are the condition's, a's and b's. They broadcast, and the output is dense.
LUTRA_API enum lutra_status lutra_reshape_select_nd(lutra_operator_t op,
                                                    const struct lutra_layout layouts[3],
                                                    pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_select_nd(lutra_operator_t op, const void* condition,
                                                  const void* a, const void* b, void* output);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_select_nd(enum lutra_datatype datatype, uint32_t flags,
                                                const struct lutra_layout layouts[3],
                                                const void* condition, const void* a, const void* b,
                                                void* output, pthreadpool_t threadpool);

// ---- Per-channel quantize and dequantize ----

// Takes fp32, fp16 or bf16 to codes or a small float, or the reverse. Channel i is converted as by
// lutra_unary_convert with quantization[i], with two differences: a scale may be 0 when
// dequantizing, and the TVM flag divides by the scale instead of multiplying by its reciprocal. The
// operator keeps up to 8 bytes a channel, or 16 for qint16 and qint32.
LUTRA_API enum lutra_status lutra_create_convert_per_channel_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype, size_t channels,
    const struct lutra_quantization_params* quantization, uint32_t flags, lutra_operator_t* op_out);

// The tensors are dense, and shape[axis] is `channels`. A negative axis counts from the end.
LUTRA_API enum lutra_status lutra_reshape_convert_per_channel_nd(lutra_operator_t op,
                                                                 size_t num_dims,
                                                                 const size_t* shape, int32_t axis,
                                                                 pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_convert_per_channel_nd(lutra_operator_t op,
                                                               const void* input, void* output);

// Allocates up to 16 bytes a channel while it runs.
LUTRA_API enum lutra_status lutra_run_convert_per_channel_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype, size_t channels,
    const struct lutra_quantization_params* quantization, uint32_t flags, size_t num_dims,
    const size_t* shape, int32_t axis, const void* input, void* output, pthreadpool_t threadpool);

// ---- Blockwise quantize and dequantize ----

// The per-channel convert, but with a scale and a zero point for each block of block_size
// neighbours along an axis, as in ONNX's QuantizeLinear and DequantizeLinear. The last block may be
// short. The scales are fp32, fp16, bf16, fp8_e4m3 or fp8_e5m2.
LUTRA_API enum lutra_status lutra_create_convert_blockwise_nd(enum lutra_datatype input_datatype,
                                                              enum lutra_datatype output_datatype,
                                                              enum lutra_datatype scale_datatype,
                                                              size_t block_size, uint32_t flags,
                                                              lutra_operator_t* op_out);

// The tensors are dense. The scales and the zero points have this shape too, but with
// ceil(shape[axis] / block_size) along the axis.
LUTRA_API enum lutra_status lutra_reshape_convert_blockwise_nd(lutra_operator_t op, size_t num_dims,
                                                               const size_t* shape, int32_t axis,
                                                               pthreadpool_t threadpool);

// The zero points have the codes' datatype. NULL means that all are 0, and a small float requires
// NULL. A scale may have either sign, and must be normal once it is widened to fp32; when
// dequantizing, it may also be 0. Any other scale makes the run fail with
// lutra_status_invalid_parameter, before anything is written.
LUTRA_API enum lutra_status lutra_setup_convert_blockwise_nd(lutra_operator_t op, const void* input,
                                                             const void* scales,
                                                             const void* zero_points, void* output);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_convert_blockwise_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype,
    enum lutra_datatype scale_datatype, size_t block_size, uint32_t flags, size_t num_dims,
    const size_t* shape, int32_t axis, const void* input, const void* scales,
    const void* zero_points, void* output, pthreadpool_t threadpool);

// ---- Packed blocks, as GGUF files hold them ----

// A block is the scales and the codes of neighbours in a row: of this many, or in the formats that
// end in k or xs, of 256.
#define LUTRA_BLOCK_ELEMENTS 32

enum lutra_block_format {
  lutra_block_format_q8_0 = 0,
  lutra_block_format_q4_0 = 1,
  lutra_block_format_mxfp4 = 2,
  // These can be read, but not written.
  lutra_block_format_q4_1 = 3,
  lutra_block_format_q5_0 = 4,
  lutra_block_format_q5_1 = 5,
  lutra_block_format_q4_k = 6,
  lutra_block_format_q5_k = 7,
  lutra_block_format_q6_k = 8,
  lutra_block_format_iq4_nl = 9,
  lutra_block_format_iq4_xs = 10,
  lutra_block_format_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_block_format_name(enum lutra_block_format format);

// The bytes in one block, and its elements. Both are 0 if there is no such format.
LUTRA_API size_t lutra_block_format_size(enum lutra_block_format format);
LUTRA_API size_t lutra_block_format_elements(enum lutra_block_format format);

// The datatype is that of the floats: fp32, fp16 or bf16. flags is 0.
LUTRA_API enum lutra_status lutra_create_quantize_blocks_nc(enum lutra_block_format format,
                                                            enum lutra_datatype datatype,
                                                            uint32_t flags,
                                                            lutra_operator_t* op_out);

// channels is a multiple of a block's elements, and `stride` is the floats'. The blocks follow
// one another with no gaps, and need no alignment. The output's shape counts their bytes.
LUTRA_API enum lutra_status lutra_reshape_quantize_blocks_nc(lutra_operator_t op, size_t batch_size,
                                                             size_t channels, size_t stride,
                                                             pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_quantize_blocks_nc(lutra_operator_t op, const void* input,
                                                           void* blocks);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_quantize_blocks_nc(
    enum lutra_block_format format, enum lutra_datatype datatype, uint32_t flags, size_t batch_size,
    size_t channels, size_t stride, const void* input, void* blocks, pthreadpool_t threadpool);

// The reverse, with the same arguments.
LUTRA_API enum lutra_status lutra_create_dequantize_blocks_nc(enum lutra_block_format format,
                                                              enum lutra_datatype datatype,
                                                              uint32_t flags,
                                                              lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_dequantize_blocks_nc(lutra_operator_t op,
                                                               size_t batch_size, size_t channels,
                                                               size_t stride,
                                                               pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_dequantize_blocks_nc(lutra_operator_t op,
                                                             const void* blocks, void* output);

LUTRA_API enum lutra_status lutra_run_dequantize_blocks_nc(
    enum lutra_block_format format, enum lutra_datatype datatype, uint32_t flags, size_t batch_size,
    size_t channels, size_t stride, const void* blocks, void* output, pthreadpool_t threadpool);

// ---- Choosing quantization parameters ----

enum lutra_scheme {
  // The range is widened to include 0, and its ends map to the lowest and the highest code.
  lutra_scheme_asymmetric = 0,
  // The zero point is the middle code, such as 0 for qint8 and 128 for quint8, and the largest
  // magnitude in the range maps to the highest code.
  lutra_scheme_symmetric = 1,
  // The same zero point, but the scale is that magnitude over half the range of codes (127.5 in 8
  // bits), as in PyTorch. The lowest code is then used too.
  lutra_scheme_symmetric_full_range = 2,
  lutra_scheme_force_32_bits = 0x7FFFFFFF
};

enum lutra_granularity {
  lutra_granularity_per_tensor = 0,
  lutra_granularity_per_row = 1,
  lutra_granularity_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_scheme_name(enum lutra_scheme scheme);
LUTRA_API const char* lutra_granularity_name(enum lutra_granularity granularity);

// Parameters for codes of up to 16 bits, for the finite range [min, max]. The codes run from
// quant_min to quant_max, or over the whole datatype if both are 0. The scale is always valid: 1
// for an all-zero range, and no smaller than the least normal number.
LUTRA_API enum lutra_status lutra_choose_quantization(
    enum lutra_datatype datatype, enum lutra_scheme scheme, int32_t quant_min, int32_t quant_max,
    float min, float max, struct lutra_quantization_params* quantization_out);

// The same for the finite values of an fp32, fp16 or bf16 tensor, as dynamic quantization needs. It
// writes one element of quantization_out, or one for each row. Allocates nothing.
// For the asymmetric scheme, flags may be LUTRA_FLAG_ARITHMETIC_ONNX, to choose as
// DynamicQuantizeLinear does, or LUTRA_FLAG_ARITHMETIC_EXECUTORCH, as choose_qparams does.
LUTRA_API enum lutra_status lutra_run_choose_quantization_nc(
    enum lutra_datatype input_datatype, enum lutra_datatype quantized_datatype,
    enum lutra_scheme scheme, int32_t quant_min, int32_t quant_max,
    enum lutra_granularity granularity, uint32_t flags, size_t batch_size, size_t channels,
    size_t input_stride, pthreadpool_t threadpool, const void* input,
    struct lutra_quantization_params* quantization_out);

// ---- Dynamic quantization ----

// For quantize_rows. XNNPACK's matmuls read past the last row's parameters and sum, and must find
// copies of them there. With this flag, `quantization` and row_sums have batch_size +
// LUTRA_XNNPACK_EXTRA_ROWS elements, and the extra ones get those copies. An empty batch has none.
#define LUTRA_FLAG_PAD_FOR_XNNPACK 0x8000000
#define LUTRA_XNNPACK_EXTRA_ROWS 15

// It has the layout of XNNPACK's xnn_quantization_params.
struct lutra_row_quantization {
  int32_t zero_point;
  float scale;
};

// Chooses parameters for each row of fp32, fp16 or bf16, and takes it to qint8 or quint8, in one
// pass over memory. The results are those of lutra_run_choose_quantization_nc and then convert,
// with the same LUTRA_FLAG_ARITHMETIC_* flag.
LUTRA_API enum lutra_status lutra_create_quantize_rows_nc(enum lutra_datatype input_datatype,
                                                          enum lutra_datatype output_datatype,
                                                          enum lutra_scheme scheme,
                                                          int32_t quant_min, int32_t quant_max,
                                                          uint32_t flags, lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_quantize_rows_nc(lutra_operator_t op, size_t batch_size,
                                                           size_t channels, size_t input_stride,
                                                           size_t output_stride,
                                                           pthreadpool_t threadpool);

// `quantization` gets an element for each row. So does row_sums, unless it is NULL: the sum of the
// row's codes, rounded to fp32.
LUTRA_API enum lutra_status lutra_setup_quantize_rows_nc(
    lutra_operator_t op, const void* input, void* output,
    struct lutra_row_quantization* quantization, float* row_sums);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_quantize_rows_nc(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype,
    enum lutra_scheme scheme, int32_t quant_min, int32_t quant_max, uint32_t flags,
    size_t batch_size, size_t channels, size_t input_stride, size_t output_stride,
    const void* input, void* output, struct lutra_row_quantization* quantization, float* row_sums,
    pthreadpool_t threadpool);

// ---- Sort, argsort and topk ----

// These sort along one axis of a dense tensor; a negative axis counts from the end.
// - The datatype is fp32, fp16, bf16, int32, int64, qint8, quint8 or qint16. Codes are ordered as
//   numbers. NaN is the greatest value, and -0 equals +0. flags is 0, except for topk.
// - Indices are int32, int64, fp32 or fp64, and the datatype must hold each of them exactly. Among
//   equal elements the lower index comes first, in either order.
// - Reshape reports the bytes of workspace that setup needs, which may have any alignment. It is
//   sized for the pool given to reshape, and run uses no more threads than that one has. It holds
//   nothing between runs. An eager call allocates it, and frees it before it returns.
enum lutra_order {
  lutra_order_ascending = 0,
  lutra_order_descending = 1,
  lutra_order_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_order_name(enum lutra_order order);

// The output has the input's bit patterns. Ascending, -0 comes before +0, and the NaNs are last:
// the positive ones by rising payload, then the negative ones by falling payload. Descending is the
// exact reverse. The output may be the input.
LUTRA_API enum lutra_status lutra_create_sort_nd(enum lutra_datatype datatype,
                                                 enum lutra_order order, uint32_t flags,
                                                 lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_sort_nd(lutra_operator_t op, size_t num_dims,
                                                  const size_t* shape, int32_t axis,
                                                  size_t* workspace_size, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_sort_nd(lutra_operator_t op, void* workspace,
                                                const void* input, void* output);

LUTRA_API enum lutra_status lutra_run_sort_nd(enum lutra_datatype datatype, enum lutra_order order,
                                              uint32_t flags, size_t num_dims, const size_t* shape,
                                              int32_t axis, const void* input, void* output,
                                              pthreadpool_t threadpool);

// The axis has fewer than 2^31 elements.
LUTRA_API enum lutra_status lutra_create_argsort_nd(enum lutra_datatype datatype,
                                                    enum lutra_datatype index_datatype,
                                                    enum lutra_order order, uint32_t flags,
                                                    lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_argsort_nd(lutra_operator_t op, size_t num_dims,
                                                     const size_t* shape, int32_t axis,
                                                     size_t* workspace_size,
                                                     pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_argsort_nd(lutra_operator_t op, void* workspace,
                                                   const void* input, void* indices);

LUTRA_API enum lutra_status lutra_run_argsort_nd(enum lutra_datatype datatype,
                                                 enum lutra_datatype index_datatype,
                                                 enum lutra_order order, uint32_t flags,
                                                 size_t num_dims, const size_t* shape, int32_t axis,
                                                 const void* input, void* indices,
                                                 pthreadpool_t threadpool);

// For topk: k == 0 gives empty outputs, as in PyTorch and ONNX.
#define LUTRA_FLAG_ZERO_K_IS_EMPTY 0x20000

// The first k of argsort, and the elements that they point to: descending gives the largest. An
// operator that will give only values may have lutra_datatype_invalid as its index_datatype.
LUTRA_API enum lutra_status lutra_create_topk_nd(enum lutra_datatype datatype,
                                                 enum lutra_datatype index_datatype,
                                                 enum lutra_order order, uint32_t flags,
                                                 lutra_operator_t* op_out);

// Without LUTRA_FLAG_ZERO_K_IS_EMPTY, k == 0 selects the whole axis. With k from 1 to 1024 the axis
// may have any length, and the workspace does not grow with a long axis. Otherwise the axis has
// fewer than 2^31 elements.
LUTRA_API enum lutra_status lutra_reshape_topk_nd(lutra_operator_t op, size_t num_dims,
                                                  const size_t* shape, int32_t axis, size_t k,
                                                  size_t* workspace_size, pthreadpool_t threadpool);

// Either of values and indices may be NULL.
LUTRA_API enum lutra_status lutra_setup_topk_nd(lutra_operator_t op, void* workspace,
                                                const void* input, void* values, void* indices);

LUTRA_API enum lutra_status lutra_run_topk_nd(enum lutra_datatype datatype,
                                              enum lutra_datatype index_datatype,
                                              enum lutra_order order, uint32_t flags,
                                              size_t num_dims, const size_t* shape, int32_t axis,
                                              size_t k, const void* input, void* values,
                                              void* indices, pthreadpool_t threadpool);

// ---- Searchsorted ----

enum lutra_side {
  lutra_side_left = 0,   // Counts the elements below the value.
  lutra_side_right = 1,  // Counts the elements that are not above it.
  lutra_side_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_side_name(enum lutra_side side);

// The datatypes and the order are those of argsort, ascending along the sequence's last dimension.
// A sequence that is not sorted gives unspecified indices, from 0 to its length. flags is 0.
LUTRA_API enum lutra_status lutra_create_searchsorted_nd(enum lutra_datatype datatype,
                                                         enum lutra_datatype index_datatype,
                                                         enum lutra_side side, uint32_t flags,
                                                         lutra_operator_t* op_out);

// A sequence of one dimension takes values of any shape. Otherwise the two shapes differ only in
// the last dimension, where the sequence has fewer than 2^31. The indices have the values' shape.
LUTRA_API enum lutra_status lutra_reshape_searchsorted_nd(
    lutra_operator_t op, size_t num_sequence_dims, const size_t* sequence_shape,
    size_t num_values_dims, const size_t* values_shape, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_searchsorted_nd(lutra_operator_t op, const void* sequence,
                                                        const void* values, void* indices);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_searchsorted_nd(
    enum lutra_datatype datatype, enum lutra_datatype index_datatype, enum lutra_side side,
    uint32_t flags, size_t num_sequence_dims, const size_t* sequence_shape, size_t num_values_dims,
    const size_t* values_shape, const void* sequence, const void* values, void* indices,
    pthreadpool_t threadpool);

// ---- Take ----

enum lutra_take_mode {
  // A negative index counts from the end. One that is out of range makes the run fail with
  // lutra_status_invalid_parameter, before anything is written.
  lutra_take_mode_checked = 0,
  lutra_take_mode_clip = 1,  // To the nearer end, so -1 becomes 0.
  lutra_take_mode_wrap = 2,  // Modulo the axis's length, so -1 is the last element.
  lutra_take_mode_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_take_mode_name(enum lutra_take_mode mode);

// The data has any datatype of whole bytes, and the indices are int32, int64 or quint8. flags is 0.
LUTRA_API enum lutra_status lutra_create_take_nd(enum lutra_datatype datatype,
                                                 enum lutra_datatype index_datatype,
                                                 enum lutra_take_mode mode, uint32_t flags,
                                                 lutra_operator_t* op_out);

// The output's shape is data[:axis] + indices[batch_dims:] + data[axis + 1:]. The two shapes start
// with the same batch_dims extents, and batch_dims is at most the axis, which counts from the end
// if it is negative.
LUTRA_API enum lutra_status lutra_reshape_take_nd(lutra_operator_t op, size_t num_data_dims,
                                                  const size_t* data_shape, size_t num_indices_dims,
                                                  const size_t* indices_shape, int32_t axis,
                                                  size_t batch_dims, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_take_nd(lutra_operator_t op, const void* data,
                                                const void* indices, void* output);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_take_nd(
    enum lutra_datatype datatype, enum lutra_datatype index_datatype, enum lutra_take_mode mode,
    uint32_t flags, size_t num_data_dims, const size_t* data_shape, size_t num_indices_dims,
    const size_t* indices_shape, int32_t axis, size_t batch_dims, const void* data,
    const void* indices, void* output, pthreadpool_t threadpool);

// ---- Gather and scatter along an axis ----

// The indices are dense, int32 or int64, and have as many dimensions as the data. In each but the
// axis, their extent is the data's, or 1 to broadcast. They pick the places along the axis, and a
// negative one counts from the end. One that is out of range makes the run fail with
// lutra_status_invalid_parameter, before anything is written.

// output[i][j][k] = data[i][indices[i][j][k]][k], if the axis is 1. The datatype is any of whole
// bytes. flags is 0.
LUTRA_API enum lutra_status lutra_create_gather_nd(enum lutra_datatype datatype,
                                                   enum lutra_datatype index_datatype,
                                                   uint32_t flags, lutra_operator_t* op_out);

// The output is dense. It has the data's shape, but the indices' extent along the axis.
LUTRA_API enum lutra_status lutra_reshape_gather_nd(lutra_operator_t op,
                                                    const struct lutra_layout* data_layout,
                                                    const size_t* indices_shape, int32_t axis,
                                                    pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_gather_nd(lutra_operator_t op, const void* data,
                                                  const void* indices, void* output);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_gather_nd(enum lutra_datatype datatype,
                                                enum lutra_datatype index_datatype, uint32_t flags,
                                                const struct lutra_layout* data_layout,
                                                const size_t* indices_shape, int32_t axis,
                                                const void* data, const void* indices, void* output,
                                                pthreadpool_t threadpool);

enum lutra_scatter {
  lutra_scatter_replace = 0,  // For any datatype of whole bytes.
  lutra_scatter_add = 1,      // For fp32, fp16, bf16, int32 and int64.
  lutra_scatter_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_scatter_name(enum lutra_scatter type);

// The reverse of gather, which changes the data in place. Updates for the same place are applied in
// the order of their indices, so the last one replaces the others. To write whole rows, as into a
// cache, let the indices broadcast along the rows. flags is 0.
LUTRA_API enum lutra_status lutra_create_scatter_nd(enum lutra_scatter type,
                                                    enum lutra_datatype datatype,
                                                    enum lutra_datatype index_datatype,
                                                    uint32_t flags, lutra_operator_t* op_out);

// The updates are dense, and have the shape of gather's output.
LUTRA_API enum lutra_status lutra_reshape_scatter_nd(lutra_operator_t op,
                                                     const struct lutra_layout* data_layout,
                                                     const size_t* indices_shape, int32_t axis,
                                                     pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_scatter_nd(lutra_operator_t op, const void* updates,
                                                   const void* indices, void* data);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_scatter_nd(
    enum lutra_scatter type, enum lutra_datatype datatype, enum lutra_datatype index_datatype,
    uint32_t flags, const struct lutra_layout* data_layout, const size_t* indices_shape,
    int32_t axis, const void* updates, const void* indices, void* data, pthreadpool_t threadpool);

// ---- Data movement ----

// These move elements of 1, 2, 4 or 8 bytes, whatever their datatype. flags is 0.

// Slicing, expanding, filling, flipping and writing into a cache are all a strided copy.
LUTRA_API enum lutra_status lutra_create_copy_nd(size_t element_size, uint32_t flags,
                                                 lutra_operator_t* op_out);

// Strides count elements, may be negative, and are NULL for dense. The input's may be 0.
LUTRA_API enum lutra_status lutra_reshape_copy_nd(lutra_operator_t op, size_t num_dims,
                                                  const size_t* shape,
                                                  const ptrdiff_t* input_strides,
                                                  const ptrdiff_t* output_strides,
                                                  pthreadpool_t threadpool);

// Each pointer is to the element whose indices are all 0.
LUTRA_API enum lutra_status lutra_setup_copy_nd(lutra_operator_t op, const void* input,
                                                void* output);

LUTRA_API enum lutra_status lutra_run_copy_nd(size_t element_size, uint32_t flags, size_t num_dims,
                                              const size_t* shape, const ptrdiff_t* input_strides,
                                              const ptrdiff_t* output_strides, const void* input,
                                              void* output, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_create_transpose_nd(size_t element_size, uint32_t flags,
                                                      lutra_operator_t* op_out);

// The tensors are dense, and `shape` is the input's. The output's dimension i is the input's
// permutation[i].
LUTRA_API enum lutra_status lutra_reshape_transpose_nd(lutra_operator_t op, size_t num_dims,
                                                       const size_t* shape,
                                                       const size_t* permutation,
                                                       pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_transpose_nd(lutra_operator_t op, const void* input,
                                                     void* output);

LUTRA_API enum lutra_status lutra_run_transpose_nd(size_t element_size, uint32_t flags,
                                                   size_t num_dims, const size_t* shape,
                                                   const size_t* permutation, const void* input,
                                                   void* output, pthreadpool_t threadpool);

// `value` is one element, which the padding is made of.
LUTRA_API enum lutra_status lutra_create_constant_pad_nd(size_t element_size, const void* value,
                                                         uint32_t flags, lutra_operator_t* op_out);

// The tensors are dense. The output's extent i is before[i] + shape[i] + after[i].
LUTRA_API enum lutra_status lutra_reshape_constant_pad_nd(lutra_operator_t op, size_t num_dims,
                                                          const size_t* shape, const size_t* before,
                                                          const size_t* after,
                                                          pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_constant_pad_nd(lutra_operator_t op, const void* input,
                                                        void* output);

LUTRA_API enum lutra_status lutra_run_constant_pad_nd(size_t element_size, const void* value,
                                                      uint32_t flags, size_t num_dims,
                                                      const size_t* shape, const size_t* before,
                                                      const size_t* after, const void* input,
                                                      void* output, pthreadpool_t threadpool);

// What two elements of padding before [1, 2, 3] are.
enum lutra_pad_mode {
  lutra_pad_mode_constant = 0,  // The value, twice.
  lutra_pad_mode_reflect = 1,   // 3, 2
  lutra_pad_mode_edge = 2,      // 1, 1
  lutra_pad_mode_wrap = 3,      // 2, 3
  lutra_pad_mode_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_pad_mode_name(enum lutra_pad_mode mode);

// Only lutra_pad_mode_constant reads `value`.
LUTRA_API enum lutra_status lutra_create_pad_nd(enum lutra_pad_mode mode, size_t element_size,
                                                const void* value, uint32_t flags,
                                                lutra_operator_t* op_out);

// As for a constant pad, but a negative count cuts elements off. The padding may be longer than the
// input. As in PyTorch, wrap repeats what the cut leaves, while reflect sees the whole input.
LUTRA_API enum lutra_status lutra_reshape_pad_nd(lutra_operator_t op, size_t num_dims,
                                                 const size_t* shape, const ptrdiff_t* before,
                                                 const ptrdiff_t* after, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_pad_nd(lutra_operator_t op, const void* input,
                                               void* output);

LUTRA_API enum lutra_status lutra_run_pad_nd(enum lutra_pad_mode mode, size_t element_size,
                                             const void* value, uint32_t flags, size_t num_dims,
                                             const size_t* shape, const ptrdiff_t* before,
                                             const ptrdiff_t* after, const void* input,
                                             void* output, pthreadpool_t threadpool);

// There may be any number of inputs from 1 up.
LUTRA_API enum lutra_status lutra_create_concatenate_nd(size_t element_size, uint32_t flags,
                                                        size_t num_inputs,
                                                        lutra_operator_t* op_out);

// The inputs' shapes differ only along the axis, which counts from the end if it is negative. The
// output is dense.
LUTRA_API enum lutra_status lutra_reshape_concatenate_nd(lutra_operator_t op,
                                                         const struct lutra_layout* layouts,
                                                         int32_t axis, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_concatenate_nd(lutra_operator_t op,
                                                       const void* const* inputs, void* output);

LUTRA_API enum lutra_status lutra_run_concatenate_nd(size_t element_size, uint32_t flags,
                                                     size_t num_inputs,
                                                     const struct lutra_layout* layouts,
                                                     int32_t axis, const void* const* inputs,
                                                     void* output, pthreadpool_t threadpool);

// ---- Reductions and cumsum ----

// For all the operators below, a row's result has the same bits whatever the batch size and
// whichever axis the row lies along. Their workspaces follow the rules given for sort.
enum lutra_reduce_operator {
  lutra_reduce_sum = 0,
  lutra_reduce_mean = 1,
  lutra_reduce_sum_squared = 2,
  lutra_reduce_mean_squared = 3,
  lutra_reduce_max = 4,
  lutra_reduce_min = 5,
  lutra_reduce_argmax = 6,
  lutra_reduce_argmin = 7,
  lutra_reduce_any = 8,
  lutra_reduce_all = 9,
  lutra_reduce_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_reduce_operator_name(enum lutra_reduce_operator type);

// docs/reductions.md lists the datatypes. Only a quantized one needs its quantization. flags is 0.
LUTRA_API enum lutra_status lutra_create_reduce_nd(
    enum lutra_reduce_operator type, enum lutra_datatype input_datatype,
    enum lutra_datatype output_datatype, const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out);

// The tensors are dense. The axes may come in any order, repeat, and count from the end. With
// none, nothing is reduced. The output's shape is the input's, with 1 along each of the axes.
LUTRA_API enum lutra_status lutra_reshape_reduce_nd(lutra_operator_t op, size_t num_dims,
                                                    const size_t* shape, size_t num_axes,
                                                    const int32_t* axes, size_t* workspace_size,
                                                    pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_reduce_nd(lutra_operator_t op, void* workspace,
                                                  const void* input, void* output);

LUTRA_API enum lutra_status lutra_run_reduce_nd(
    enum lutra_reduce_operator type, enum lutra_datatype input_datatype,
    enum lutra_datatype output_datatype, const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags, size_t num_dims,
    const size_t* shape, size_t num_axes, const int32_t* axes, const void* input, void* output,
    pthreadpool_t threadpool);

// The running sum along an axis. Floats are added in order in fp64, and integers wrap. flags is 0.
LUTRA_API enum lutra_status lutra_create_cumsum_nd(enum lutra_datatype datatype, uint32_t flags,
                                                   lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_cumsum_nd(lutra_operator_t op, size_t num_dims,
                                                    const size_t* shape, int32_t axis,
                                                    pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_cumsum_nd(lutra_operator_t op, const void* input,
                                                  void* output);

LUTRA_API enum lutra_status lutra_run_cumsum_nd(enum lutra_datatype datatype, uint32_t flags,
                                                size_t num_dims, const size_t* shape, int32_t axis,
                                                const void* input, void* output,
                                                pthreadpool_t threadpool);

// ---- Pooling ----

// The output's size is rounded up, as by PyTorch's ceil_mode.
#define LUTRA_FLAG_CEIL_MODE 0x400000
// An average's divisor counts the padding.
#define LUTRA_FLAG_COUNT_PADDING 0x800000

enum lutra_pooling {
  lutra_pooling_max = 0,
  lutra_pooling_average = 1,
  lutra_pooling_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_pooling_name(enum lutra_pooling type);

// Height, then width.
struct lutra_window {
  size_t size[2], stride[2], dilation[2], padding_before[2], padding_after[2];
};

// The datatype is fp32, fp16, bf16, qint8, quint8 or qint16, and a quantized output has the input's
// quantization. The output's sizes and an average's divisors are PyTorch's. With
// LUTRA_FLAG_ARITHMETIC_TFLITE, an 8-bit average rounds its ties away from code 0, as LiteRT does;
// LUTRA_FLAG_COUNT_PADDING, which LiteRT lacks, is then refused.
LUTRA_API enum lutra_status lutra_create_pooling2d_nhwc(
    enum lutra_pooling type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* quantization, const struct lutra_window* window,
    uint32_t flags, lutra_operator_t* op_out);

// The same, and each result is then clamped to these real values, as lutra_unary_clamp does.
LUTRA_API enum lutra_status lutra_create_clamped_pooling2d_nhwc(
    enum lutra_pooling type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* quantization, const struct lutra_window* window,
    float output_min, float output_max, uint32_t flags, lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_pooling2d_nhwc(lutra_operator_t op, size_t batch_size,
                                                         size_t height, size_t width,
                                                         size_t channels, size_t* workspace_size,
                                                         pthreadpool_t threadpool);

// The same for images with gaps. A pixel stride counts the elements from one pixel's start to the
// next, and is at least the pixel's channels.
LUTRA_API enum lutra_status lutra_reshape_strided_pooling2d_nhwc(
    lutra_operator_t op, size_t batch_size, size_t height, size_t width, size_t channels,
    size_t input_stride, size_t output_stride, size_t* workspace_size, pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_pooling2d_nhwc(lutra_operator_t op, void* workspace,
                                                       const void* input, void* output);

LUTRA_API enum lutra_status lutra_run_pooling2d_nhwc(
    enum lutra_pooling type, enum lutra_datatype datatype,
    const struct lutra_quantization_params* quantization, const struct lutra_window* window,
    uint32_t flags, size_t batch_size, size_t height, size_t width, size_t channels,
    const void* input, void* output, pthreadpool_t threadpool);

// Max pooling that also gives where each maximum is in its image, as row * width + column. As in
// PyTorch that is the first of equal ones, or the last NaN. The datatype is fp32, fp16, bf16, qint8
// or quint8, and the indices are int32 or int64. flags is 0 or LUTRA_FLAG_CEIL_MODE.
LUTRA_API enum lutra_status lutra_create_argmax_pooling2d_nhwc(enum lutra_datatype datatype,
                                                               enum lutra_datatype index_datatype,
                                                               const struct lutra_window* window,
                                                               uint32_t flags,
                                                               lutra_operator_t* op_out);

// An image has fewer than 2^31 pixels. A window that has none of them gives the least value and -1.
LUTRA_API enum lutra_status lutra_reshape_argmax_pooling2d_nhwc(lutra_operator_t op,
                                                                size_t batch_size, size_t height,
                                                                size_t width, size_t channels,
                                                                pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_argmax_pooling2d_nhwc(lutra_operator_t op,
                                                              const void* input, void* output,
                                                              void* indices);

// Allocates nothing.
LUTRA_API enum lutra_status lutra_run_argmax_pooling2d_nhwc(
    enum lutra_datatype datatype, enum lutra_datatype index_datatype,
    const struct lutra_window* window, uint32_t flags, size_t batch_size, size_t height,
    size_t width, size_t channels, const void* input, void* output, void* indices,
    pthreadpool_t threadpool);

// ---- Resize ----

enum lutra_interpolation {
  lutra_interpolation_bilinear = 0,
  lutra_interpolation_nearest = 1,
  lutra_interpolation_force_32_bits = 0x7FFFFFFF
};

// Where output pixel i lies in the input, along an axis that goes from m pixels to n.
enum lutra_alignment {
  // At (i + 1/2) * m / n - 1/2, as in PyTorch's bilinear and nearest-exact.
  lutra_alignment_half_pixel = 0,
  // At i * (m - 1) / (n - 1), as with align_corners.
  lutra_alignment_corners = 1,
  // At i * m / n, as in TensorFlow 1. The nearest pixel is then the one before, as in PyTorch.
  lutra_alignment_asymmetric = 2,
  lutra_alignment_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_interpolation_name(enum lutra_interpolation interpolation);
LUTRA_API const char* lutra_alignment_name(enum lutra_alignment alignment);

// Bilinear takes fp32, fp16, bf16, qint8 or quint8, and nearest any datatype of whole bytes. An
// output of codes has the input's quantization. flags is 0.
LUTRA_API enum lutra_status lutra_create_resize2d_nhwc(enum lutra_interpolation interpolation,
                                                       enum lutra_alignment alignment,
                                                       enum lutra_datatype datatype, uint32_t flags,
                                                       lutra_operator_t* op_out);

// The images are dense, and no height or width is above 2^23.
LUTRA_API enum lutra_status lutra_reshape_resize2d_nhwc(lutra_operator_t op, size_t batch_size,
                                                        size_t height, size_t width,
                                                        size_t channels, size_t output_height,
                                                        size_t output_width, size_t* workspace_size,
                                                        pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_resize2d_nhwc(lutra_operator_t op, void* workspace,
                                                      const void* input, void* output);

LUTRA_API enum lutra_status lutra_run_resize2d_nhwc(enum lutra_interpolation interpolation,
                                                    enum lutra_alignment alignment,
                                                    enum lutra_datatype datatype, uint32_t flags,
                                                    size_t batch_size, size_t height, size_t width,
                                                    size_t channels, size_t output_height,
                                                    size_t output_width, const void* input,
                                                    void* output, pthreadpool_t threadpool);

// ---- Softmax ----

// The result is log_softmax.
#define LUTRA_FLAG_LOG 0x40000
// For the last axis. In each [rows, n] matrix, row i keeps the columns up to i + n - rows.
#define LUTRA_FLAG_CAUSAL 0x80000
// A row that is all -inf gives zeros, and not NaN.
#define LUTRA_FLAG_MASKED_ROWS_ZERO 0x100000

// The softmax of input * scale + mask. A mask is a float type, or bool. False hides an element: it
// counts as -inf, whatever the input holds there. Without a mask, mask_datatype is
// lutra_datatype_invalid, and the mask's layout and pointer are NULL.
LUTRA_API enum lutra_status lutra_create_softmax_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype,
    enum lutra_datatype mask_datatype, float scale,
    const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out);

// The input and the output are dense, and the mask broadcasts to them.
LUTRA_API enum lutra_status lutra_reshape_softmax_nd(lutra_operator_t op, size_t num_dims,
                                                     const size_t* shape, int32_t axis,
                                                     const struct lutra_layout* mask_layout,
                                                     size_t* workspace_size,
                                                     pthreadpool_t threadpool);

// The same for the rows of a matrix, which may have gaps between them, and no mask.
LUTRA_API enum lutra_status lutra_reshape_softmax_nc(lutra_operator_t op, size_t batch_size,
                                                     size_t channels, size_t input_stride,
                                                     size_t output_stride, size_t* workspace_size,
                                                     pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_softmax_nd(lutra_operator_t op, void* workspace,
                                                   const void* input, const void* mask,
                                                   void* output);

LUTRA_API enum lutra_status lutra_run_softmax_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype,
    enum lutra_datatype mask_datatype, float scale,
    const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags, size_t num_dims,
    const size_t* shape, int32_t axis, const struct lutra_layout* mask_layout, const void* input,
    const void* mask, void* output, pthreadpool_t threadpool);

// ---- Norms ----

enum lutra_norm {
  lutra_norm_layer = 0,  // (x - mean) / sqrt(variance + epsilon)
  lutra_norm_rms = 1,    // x / sqrt(mean of squares + epsilon)
  lutra_norm_l2 = 2,     // x / max(sqrt(sum of squares), epsilon)
  lutra_norm_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_norm_name(enum lutra_norm type);

// The weight and the bias are fp32, whatever the datatype of the other tensors.
#define LUTRA_FLAG_FP32_WEIGHTS 0x2000000

// For each row, x = input + residual, and output = norm(x) * weight + bias. The tensors have
// `datatype`, which is fp32, fp16 or bf16.
LUTRA_API enum lutra_status lutra_create_normalize_nc(enum lutra_norm type,
                                                      enum lutra_datatype datatype, float epsilon,
                                                      uint32_t flags, lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_normalize_nc(lutra_operator_t op, size_t batch_size,
                                                       size_t channels, size_t input_stride,
                                                       size_t output_stride, size_t* workspace_size,
                                                       pthreadpool_t threadpool);

// residual, weight, bias and sum may each be NULL. `sum` receives x, and it and the residual have
// the input's stride. The output may be the input, and the sum may be the input or the residual.
LUTRA_API enum lutra_status lutra_setup_normalize_nc(lutra_operator_t op, void* workspace,
                                                     const void* input, const void* residual,
                                                     const void* weight, const void* bias,
                                                     void* sum, void* output);

LUTRA_API enum lutra_status lutra_run_normalize_nc(
    enum lutra_norm type, enum lutra_datatype datatype, float epsilon, uint32_t flags,
    size_t batch_size, size_t channels, size_t input_stride, size_t output_stride,
    const void* input, const void* residual, const void* weight, const void* bias, void* sum,
    void* output, pthreadpool_t threadpool);

// Splits the channels into equal groups of neighbours. Each group of each image is normalized over
// all its pixels as a layer norm's row is, and each channel then has a weight and a bias. With a
// group for each channel, this is instance norm. flags is 0 or LUTRA_FLAG_FP32_WEIGHTS.
LUTRA_API enum lutra_status lutra_create_group_norm_nwc(enum lutra_datatype datatype, size_t groups,
                                                        float epsilon, uint32_t flags,
                                                        lutra_operator_t* op_out);

// The tensors are dense, and [batch_size, pixels, channels].
LUTRA_API enum lutra_status lutra_reshape_group_norm_nwc(lutra_operator_t op, size_t batch_size,
                                                         size_t pixels, size_t channels,
                                                         size_t* workspace_size,
                                                         pthreadpool_t threadpool);

// The weight and the bias may each be NULL. The output may be the input.
LUTRA_API enum lutra_status lutra_setup_group_norm_nwc(lutra_operator_t op, void* workspace,
                                                       const void* input, const void* weight,
                                                       const void* bias, void* output);

LUTRA_API enum lutra_status lutra_run_group_norm_nwc(enum lutra_datatype datatype, size_t groups,
                                                     float epsilon, uint32_t flags,
                                                     size_t batch_size, size_t pixels,
                                                     size_t channels, const void* input,
                                                     const void* weight, const void* bias,
                                                     void* output, pthreadpool_t threadpool);

// ---- Rotary position embedding ----

// Pair i is channels 2i and 2i + 1. Without the flag, it is channels i and i + rotary_channels / 2.
#define LUTRA_FLAG_INTERLEAVED 0x200000
// Each sequence of the batch has its own tables, as when sequences are at different positions.
#define LUTRA_FLAG_TABLES_PER_SEQUENCE 0x4000000

// Rotates each pair (a, b) to (a cos - b sin, b cos + a sin), and copies the channels from
// rotary_channels on. The datatype is fp32, fp16 or bf16.
LUTRA_API enum lutra_status lutra_create_rope_nthc(enum lutra_datatype datatype, uint32_t flags,
                                                   lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_rope_nthc(lutra_operator_t op, size_t batch_size,
                                                    size_t tokens, size_t heads, size_t channels,
                                                    size_t rotary_channels,
                                                    pthreadpool_t threadpool);

// The two tables are [tokens, rotary_channels / 2], or with LUTRA_FLAG_TABLES_PER_SEQUENCE
// [batch_size, tokens, rotary_channels / 2]. The output may be the input.
LUTRA_API enum lutra_status lutra_setup_rope_nthc(lutra_operator_t op, const void* input,
                                                  const float* cosines, const float* sines,
                                                  void* output);

LUTRA_API enum lutra_status lutra_run_rope_nthc(enum lutra_datatype datatype, uint32_t flags,
                                                size_t batch_size, size_t tokens, size_t heads,
                                                size_t channels, size_t rotary_channels,
                                                const void* input, const float* cosines,
                                                const float* sines, void* output,
                                                pthreadpool_t threadpool);

// ---- Sampling ----

// top_k of 0, top_p of 1 and min_p of 0 leave every token in. A temperature of 0 is argmax.
struct lutra_sampling {
  float temperature, top_p, min_p;
  uint32_t top_k;
};

// Picks one token for each row of fp32, fp16 or bf16 logits. flags is 0.
LUTRA_API enum lutra_status lutra_create_sample_nc(enum lutra_datatype datatype,
                                                   const struct lutra_sampling* sampling,
                                                   uint32_t flags, lutra_operator_t* op_out);

LUTRA_API enum lutra_status lutra_reshape_sample_nc(lutra_operator_t op, size_t batch_size,
                                                    size_t channels, size_t stride,
                                                    size_t* workspace_size,
                                                    pthreadpool_t threadpool);

// The caller draws one number in [0, 1) for each row. A row with NaN, +inf or no finite logit makes
// the run fail with lutra_status_invalid_parameter, before any token is written.
LUTRA_API enum lutra_status lutra_setup_sample_nc(lutra_operator_t op, void* workspace,
                                                  const void* logits, const float* draws,
                                                  int32_t* tokens);

LUTRA_API enum lutra_status lutra_run_sample_nc(enum lutra_datatype datatype,
                                                const struct lutra_sampling* sampling,
                                                uint32_t flags, size_t batch_size, size_t channels,
                                                size_t stride, const void* logits,
                                                const float* draws, int32_t* tokens,
                                                pthreadpool_t threadpool);

// ---- Packed weights ----

// A layer's weights, in the layout that the kernels read. They never change, so any number of
// operators and threads may use them at once. The layout is not one to store.
typedef struct lutra_weights* lutra_weights_t;

// The weights are [input_channels, output_channels], and not the other way round.
#define LUTRA_FLAG_TRANSPOSE_WEIGHTS 0x10000000

// A weight is scale * (code - zero point). A scale is finite, and may be 0 or negative.
struct lutra_weight_scales {
  // Of the scales: fp32, fp16 or bf16.
  enum lutra_datatype datatype;
  // 0 for a scale for the tensor, or one for each output channel. Otherwise there is one for each
  // block of this many input channels, as lutra_setup_convert_blockwise_nd takes them. It is a
  // multiple of 16, or at least input_channels. The last block may be short.
  size_t block_size;
  // How many scales there are. The zero points are as many, of the codes' datatype, or NULL for 0.
  size_t count;
  const void* scales;
  const void* zero_points;
};

// Copies dense weights of `size` bytes, which are [output_channels, input_channels]. They are fp32,
// fp16 or bf16, with NULL for `scales`, or qint8, quint8, qint4 or quint4. On success the caller
// owns *weights_out, and releases it with lutra_delete_weights.
LUTRA_API enum lutra_status lutra_pack_weights(enum lutra_datatype datatype, size_t output_channels,
                                               size_t input_channels, const void* data, size_t size,
                                               const struct lutra_weight_scales* scales,
                                               uint32_t flags, pthreadpool_t threadpool,
                                               lutra_weights_t* weights_out);

// The same from GGUF's blocks, which run along the input channels. flags is 0.
LUTRA_API enum lutra_status lutra_pack_block_weights(enum lutra_block_format format,
                                                     size_t output_channels, size_t input_channels,
                                                     const void* blocks, size_t size,
                                                     uint32_t flags, pthreadpool_t threadpool,
                                                     lutra_weights_t* weights_out);

// The bytes of memory that they take; 0 for NULL.
LUTRA_API size_t lutra_weights_size(lutra_weights_t weights);

// Their memory is freed once no operator uses them either. Like free, accepts NULL.
LUTRA_API enum lutra_status lutra_delete_weights(lutra_weights_t weights);

// ---- Fully connected ----

// How quantized weights take a float input. The last two are faster, and lose precision.
enum lutra_quantize_input {
  // The result is that of the dequantized weights.
  lutra_quantize_input_none = 0,
  // To 8 bits with a scale and a zero point for each row, as in XNNPACK. Not for GGUF's weights.
  lutra_quantize_input_rows = 1,
  // To 8 bits with a scale for each 32 channels, as in llama.cpp.
  lutra_quantize_input_blocks = 2,
  lutra_quantize_input_force_32_bits = 0x7FFFFFFF
};

LUTRA_API const char* lutra_quantize_input_name(enum lutra_quantize_input how);

// output = activation(input x weights + bias) + residual, with the bits that the separate operators
// give. A field that is 0 leaves its part out. docs/matmul.md has the formulas.
struct lutra_layer {
  // Both are floats, or both qint8 or quint8. Codes need weights with a scale for the tensor or for
  // each channel, and none that is negative.
  enum lutra_datatype input_datatype, output_datatype;
  enum lutra_quantize_input quantize_input;
  // One for each output channel: of any float datatype, or for codes int32, at the product of the
  // input's scale and the weights'. Create copies it.
  enum lutra_datatype bias_datatype;
  const void* bias;
  enum lutra_unary_operator activation;
  union lutra_unary_params activation_params;
  // Only for codes. A residual_quantization says that there will be a residual.
  const struct lutra_quantization_params *input_quantization, *residual_quantization,
      *output_quantization;
  // Of the codes before the activation, and before the residual is added. NULL means that they are
  // quantized as the next ones are.
  const struct lutra_quantization_params *product_quantization, *activation_quantization;
};

// flags is 0, or for codes LUTRA_FLAG_ARITHMETIC_TFLITE.
LUTRA_API enum lutra_status lutra_create_fully_connected_nc(lutra_weights_t weights,
                                                            const struct lutra_layer* layer,
                                                            uint32_t flags,
                                                            lutra_operator_t* op_out);

// The input's rows have the weights' input channels, and the output's their output channels.
LUTRA_API enum lutra_status lutra_reshape_fully_connected_nc(lutra_operator_t op, size_t batch_size,
                                                             size_t input_stride,
                                                             size_t output_stride,
                                                             size_t* workspace_size,
                                                             pthreadpool_t threadpool);

// The residual has the output's datatype and stride, and may be the output. For floats it may be
// NULL.
LUTRA_API enum lutra_status lutra_setup_fully_connected_nc(lutra_operator_t op, void* workspace,
                                                           const void* input, const void* residual,
                                                           void* output);

LUTRA_API enum lutra_status lutra_run_fully_connected_nc(lutra_weights_t weights,
                                                         const struct lutra_layer* layer,
                                                         uint32_t flags, size_t batch_size,
                                                         size_t input_stride, size_t output_stride,
                                                         const void* input, const void* residual,
                                                         void* output, pthreadpool_t threadpool);

// ---- Convolution ----

// A convolution's shape and its packed weights. Any number of operators and threads may use one.
typedef struct lutra_filter* lutra_filter_t;

// The sizes are PyTorch's. For one dimension, give the images and the window a height of 1.
struct lutra_convolution {
  struct lutra_window window;
  // The channels are those of all groups together, and `groups` divides both counts.
  size_t groups, input_channels, output_channels;
  // What a transposed convolution adds to the end of its output's height and width. Otherwise 0.
  size_t output_padding[2];
};

// For lutra_pack_filter. Each input pixel then adds a window of products to the output, the windows
// are a stride apart, and the padding is cut from the output.
#define LUTRA_FLAG_TRANSPOSED_CONVOLUTION 0x20000000
// A float convolution gives the bits of a fully connected layer on each window. Without this flag,
// a 3 x 3 one may use Winograd's method, which is faster, takes more memory and rounds differently.
// On codes that method is exact, so there the flag only saves the memory.
#define LUTRA_FLAG_DIRECT 0x40000000

// Copies dense weights of `size` bytes, which are [output_channels, window height, window width,
// input_channels / groups]. They are fp32, fp16 or bf16, with NULL for `scales`, or qint8 or quint8
// with a scale for the tensor or for each output channel. On success the caller owns *filter_out,
// and releases it with lutra_delete_filter.
LUTRA_API enum lutra_status lutra_pack_filter(const struct lutra_convolution* convolution,
                                              enum lutra_datatype datatype, const void* data,
                                              size_t size, const struct lutra_weight_scales* scales,
                                              uint32_t flags, pthreadpool_t threadpool,
                                              lutra_filter_t* filter_out);

// The bytes of memory that it takes; 0 for NULL. The first reshape that needs the weights in one of
// Winograd's two forms adds that form to the filter.
LUTRA_API size_t lutra_filter_size(lutra_filter_t filter);

// Its memory is freed once no operator uses it either. Like free, accepts NULL.
LUTRA_API enum lutra_status lutra_delete_filter(lutra_filter_t filter);

// lutra_quantize_input_rows chooses a scale and a zero point for each image, and
// lutra_quantize_input_blocks is refused. flags may have LUTRA_FLAG_DIRECT, and for codes
// LUTRA_FLAG_ARITHMETIC_TFLITE.
LUTRA_API enum lutra_status lutra_create_convolution2d_nhwc(lutra_filter_t filter,
                                                            const struct lutra_layer* layer,
                                                            uint32_t flags,
                                                            lutra_operator_t* op_out);

// The strides are those of the pixels, as in pooling.
LUTRA_API enum lutra_status lutra_reshape_convolution2d_nhwc(
    lutra_operator_t op, size_t batch_size, size_t height, size_t width, size_t input_stride,
    size_t output_stride, size_t* workspace_size, pthreadpool_t threadpool);

// The residual is as in a fully connected layer.
LUTRA_API enum lutra_status lutra_setup_convolution2d_nhwc(lutra_operator_t op, void* workspace,
                                                           const void* input, const void* residual,
                                                           void* output);

LUTRA_API enum lutra_status lutra_run_convolution2d_nhwc(
    lutra_filter_t filter, const struct lutra_layer* layer, uint32_t flags, size_t batch_size,
    size_t height, size_t width, size_t input_stride, size_t output_stride, const void* input,
    const void* residual, void* output, pthreadpool_t threadpool);

// ---- Batched matrix products ----

// A layout whose strides may be negative. Its tensor's address is that of the element whose indices
// are all 0.
struct lutra_signed_layout {
  size_t num_dims;
  const size_t* shape;
  const ptrdiff_t* strides;
};

// Each datatype is fp32, fp16 or bf16. The bits are those of a fully connected layer. flags is 0.
LUTRA_API enum lutra_status lutra_create_matmul_nd(enum lutra_datatype a_datatype,
                                                   enum lutra_datatype b_datatype,
                                                   enum lutra_datatype output_datatype,
                                                   uint32_t flags, lutra_operator_t* op_out);

// a is [..., rows, k] and b is [..., k, columns]; the dimensions before those broadcast. The output
// is dense. To transpose an operand, swap its last two extents and strides.
LUTRA_API enum lutra_status lutra_reshape_matmul_nd(lutra_operator_t op,
                                                    const struct lutra_signed_layout* a_layout,
                                                    const struct lutra_signed_layout* b_layout,
                                                    size_t* workspace_size,
                                                    pthreadpool_t threadpool);

LUTRA_API enum lutra_status lutra_setup_matmul_nd(lutra_operator_t op, void* workspace,
                                                  const void* a, const void* b, void* output);

LUTRA_API enum lutra_status lutra_run_matmul_nd(enum lutra_datatype a_datatype,
                                                enum lutra_datatype b_datatype,
                                                enum lutra_datatype output_datatype, uint32_t flags,
                                                const struct lutra_signed_layout* a_layout,
                                                const struct lutra_signed_layout* b_layout,
                                                const void* a, const void* b, void* output,
                                                pthreadpool_t threadpool);

// ---- Attention ----

// output = softmax(scale * query x key^T + mask) x value, computed in fp32. A key is hidden from a
// query by the causal rule, the window, its sequence's count of keys, or a false or -inf in the
// mask. A hidden key changes no bit, whatever it and its value hold. A query that sees no key gives
// zeros.
struct lutra_attention {
  // Of the queries and the output, and of the keys and the values: fp32, fp16 or bf16.
  enum lutra_datatype datatype, key_value_datatype;
  // A float type, bool, or lutra_datatype_invalid for no mask.
  enum lutra_datatype mask_datatype;
  // Usually 1 / sqrt(channels).
  float scale;
  // If not 0, a query sees only this many of the keys up to and including its own. The last query's
  // own key is the last key.
  size_t window;
};

// flags is 0, or LUTRA_FLAG_CAUSAL, which hides the keys after a query's own.
LUTRA_API enum lutra_status lutra_create_attention_nhtc(const struct lutra_attention* attention,
                                                        uint32_t flags, lutra_operator_t* op_out);

// Each tensor is [batch, heads, tokens, channels], whichever way round its strides put those in
// memory. The query's and the output's channels are adjacent.
struct lutra_attention_layouts {
  // Query head h uses key head h / (query heads / key heads). The keys and the values may have a
  // batch of 1, and may differ in their channels.
  struct lutra_layout query, key, value;
  // It broadcasts to [batch, query heads, queries, keys]. Without a mask it is ignored.
  struct lutra_layout mask;
  // NULL for dense. The output has the query's shape, but the values' channels.
  const size_t* output_strides;
};

// The workspace grows with the keys, and not with the queries.
LUTRA_API enum lutra_status lutra_reshape_attention_nhtc(
    lutra_operator_t op, const struct lutra_attention_layouts* layouts, size_t* workspace_size,
    pthreadpool_t threadpool);

// key_counts is NULL, or says for each sequence how many of its first keys exist. Each run reads
// it, so a growing cache needs no new reshape. A count that is negative or above the keys' tokens
// makes the run fail with lutra_status_invalid_parameter, before anything is written.
LUTRA_API enum lutra_status lutra_setup_attention_nhtc(lutra_operator_t op, void* workspace,
                                                       const void* query, const void* key,
                                                       const void* value, const void* mask,
                                                       const int32_t* key_counts, void* output);

LUTRA_API enum lutra_status lutra_run_attention_nhtc(const struct lutra_attention* attention,
                                                     uint32_t flags,
                                                     const struct lutra_attention_layouts* layouts,
                                                     const void* query, const void* key,
                                                     const void* value, const void* mask,
                                                     const int32_t* key_counts, void* output,
                                                     pthreadpool_t threadpool);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // LUTRA_H_
