// The ExecuTorch 1.6 wheel exports an XNNPACK but has no xnnpack.h. This holds what the benchmark
// reads from such a header, as XNNPACK had it in August 2026. It is parsed, and never compiled.
#pragma once

enum xnn_datatype {
  xnn_datatype_fp32 = 1,
  xnn_datatype_fp16 = 2,
  xnn_datatype_qint8 = 3,
  xnn_datatype_quint8 = 4,
  xnn_datatype_int32 = 11,
  xnn_datatype_bf16 = 14,
};

enum xnn_unary_operator {
  xnn_unary_abs = 0,
  xnn_unary_approxgelu = 1,
  xnn_unary_bankers_rounding = 2,
  xnn_unary_ceiling = 3,
  xnn_unary_clamp = 4,
  xnn_unary_convert = 5,
  xnn_unary_cosine = 6,
  xnn_unary_elu = 7,
  xnn_unary_exp = 8,
  xnn_unary_floor = 9,
  xnn_unary_gelu = 10,
  xnn_unary_hardswish = 11,
  xnn_unary_leaky_relu = 12,
  xnn_unary_log = 13,
  xnn_unary_negate = 14,
  xnn_unary_reciprocal_square_root = 15,
  xnn_unary_sigmoid = 16,
  xnn_unary_sine = 17,
  xnn_unary_square_root = 18,
  xnn_unary_square = 19,
  xnn_unary_tanh = 20,
  xnn_unary_bitwise_not = 21,
  xnn_unary_count_leading_zeros = 22,
  xnn_unary_cube_root = 23,
  xnn_unary_popcount = 24,
  xnn_unary_sign = 25,
};

enum xnn_binary_operator {
  xnn_binary_add = 0,
  xnn_binary_subtract = 1,
  xnn_binary_multiply = 2,
  xnn_binary_divide = 3,
  xnn_binary_maximum = 4,
  xnn_binary_minimum = 5,
  xnn_binary_copysign = 6,
  xnn_binary_squared_difference = 7,
  xnn_binary_prelu = 8,
  xnn_binary_modulus = 9,
  xnn_binary_atan2 = 10,
  xnn_binary_pow = 11,
  xnn_binary_bitwise_and = 12,
  xnn_binary_bitwise_or = 13,
  xnn_binary_bitwise_xor = 14,
  xnn_binary_shift_left = 15,
  xnn_binary_shift_right_logical = 16,
  xnn_binary_shift_right_arithmetic = 17,
};

enum xnn_reduce_operator {
  xnn_reduce_sum = 0,
  xnn_reduce_sum_squared = 1,
  xnn_reduce_mean = 2,
  xnn_reduce_mean_squared = 3,
  xnn_reduce_max = 4,
  xnn_reduce_min = 5,
};

// Older versions have no `lut` in the first call, one more parameter in the second, and no
// row_sum in the third. Their layers take a code_cache, and no workspace.
int xnn_create_unary_elementwise_nc(int type, int input_datatype, int output_datatype, void* params,
                                    void* lut, void* input_quantization, void* output_quantization,
                                    int flags, void** op_out);
int xnn_reshape_reduce_nd(void* op, size_t num_axes, int64_t* axes, size_t num_dims, size_t* shape,
                          size_t* workspace_size, void* threadpool);
int xnn_setup_convert_nc_f32_qd8(void* op, float* input, int8_t* output, float* row_sum,
                                 void* quantization);
