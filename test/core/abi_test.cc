// What compiled programs rely on. A line may be added here, and never changed.
#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

#include "test/support/binary_reference.h"

namespace {

template <typename Enum>
void ExpectCountingFromZero(const std::vector<Enum>& enumerators) {
  EXPECT_EQ(sizeof(Enum), 4u);
  for (size_t i = 0; i < enumerators.size(); i++) EXPECT_EQ(static_cast<size_t>(enumerators[i]), i);
}

TEST(Abi, EnumeratorValues) {
  ExpectCountingFromZero<lutra_status>(
      {lutra_status_success, lutra_status_invalid_parameter, lutra_status_invalid_state,
       lutra_status_unsupported_parameter, lutra_status_unsupported_hardware,
       lutra_status_out_of_memory});
  ExpectCountingFromZero<lutra_datatype>(
      {lutra_datatype_invalid, lutra_datatype_fp32, lutra_datatype_fp16, lutra_datatype_bf16,
       lutra_datatype_int32, lutra_datatype_qint8, lutra_datatype_quint8, lutra_datatype_int64,
       lutra_datatype_fp64, lutra_datatype_bool, lutra_datatype_qint16, lutra_datatype_qint32,
       lutra_datatype_qint4, lutra_datatype_quint4, lutra_datatype_fp8_e4m3,
       lutra_datatype_fp8_e5m2, lutra_datatype_fp4_e2m1});
  ExpectCountingFromZero<lutra_block_format>(
      {lutra_block_format_q8_0, lutra_block_format_q4_0, lutra_block_format_mxfp4,
       lutra_block_format_q4_1, lutra_block_format_q5_0, lutra_block_format_q5_1,
       lutra_block_format_q4_k, lutra_block_format_q5_k, lutra_block_format_q6_k,
       lutra_block_format_iq4_nl, lutra_block_format_iq4_xs});
  ExpectCountingFromZero<lutra_quantize_input>(
      {lutra_quantize_input_none, lutra_quantize_input_rows, lutra_quantize_input_blocks});
  ExpectCountingFromZero<lutra_unary_operator>({lutra_unary_convert,
                                                lutra_unary_abs,
                                                lutra_unary_approxgelu,
                                                lutra_unary_bankers_rounding,
                                                lutra_unary_bitwise_not,
                                                lutra_unary_ceiling,
                                                lutra_unary_clamp,
                                                lutra_unary_cosine,
                                                lutra_unary_count_leading_zeros,
                                                lutra_unary_cube_root,
                                                lutra_unary_elu,
                                                lutra_unary_erf,
                                                lutra_unary_exp,
                                                lutra_unary_floor,
                                                lutra_unary_gelu,
                                                lutra_unary_hardswish,
                                                lutra_unary_leaky_relu,
                                                lutra_unary_log,
                                                lutra_unary_negate,
                                                lutra_unary_popcount,
                                                lutra_unary_reciprocal,
                                                lutra_unary_reciprocal_square_root,
                                                lutra_unary_sigmoid,
                                                lutra_unary_sign,
                                                lutra_unary_silu,
                                                lutra_unary_sine,
                                                lutra_unary_square,
                                                lutra_unary_square_root,
                                                lutra_unary_tanh});
  ExpectCountingFromZero<lutra_binary_operator>(
      {lutra_binary_add, lutra_binary_subtract, lutra_binary_multiply, lutra_binary_divide,
       lutra_binary_maximum, lutra_binary_minimum, lutra_binary_copysign,
       lutra_binary_squared_difference, lutra_binary_prelu, lutra_binary_modulus,
       lutra_binary_atan2, lutra_binary_pow, lutra_binary_bitwise_and, lutra_binary_bitwise_or,
       lutra_binary_bitwise_xor, lutra_binary_shift_left, lutra_binary_shift_right_logical,
       lutra_binary_shift_right_arithmetic});
  ExpectCountingFromZero<lutra_step_kind>({lutra_step_kind_unary, lutra_step_kind_binary,
                                           lutra_step_kind_constant, lutra_step_kind_select});
  ExpectCountingFromZero<lutra_scheme>(
      {lutra_scheme_asymmetric, lutra_scheme_symmetric, lutra_scheme_symmetric_full_range});
  ExpectCountingFromZero<lutra_granularity>(
      {lutra_granularity_per_tensor, lutra_granularity_per_row});
  ExpectCountingFromZero<lutra_order>({lutra_order_ascending, lutra_order_descending});
  ExpectCountingFromZero<lutra_side>({lutra_side_left, lutra_side_right});
  ExpectCountingFromZero<lutra_take_mode>(
      {lutra_take_mode_checked, lutra_take_mode_clip, lutra_take_mode_wrap});
  ExpectCountingFromZero<lutra_reduce_operator>(
      {lutra_reduce_sum, lutra_reduce_mean, lutra_reduce_sum_squared, lutra_reduce_mean_squared,
       lutra_reduce_max, lutra_reduce_min, lutra_reduce_argmax, lutra_reduce_argmin,
       lutra_reduce_any, lutra_reduce_all});
  ExpectCountingFromZero<lutra_norm>({lutra_norm_layer, lutra_norm_rms, lutra_norm_l2});
  ExpectCountingFromZero<lutra_pooling>({lutra_pooling_max, lutra_pooling_average});
  ExpectCountingFromZero<lutra_scatter>({lutra_scatter_replace, lutra_scatter_add});
  ExpectCountingFromZero<lutra_pad_mode>(
      {lutra_pad_mode_constant, lutra_pad_mode_reflect, lutra_pad_mode_edge, lutra_pad_mode_wrap});
  ExpectCountingFromZero<lutra_interpolation>(
      {lutra_interpolation_bilinear, lutra_interpolation_nearest});
  ExpectCountingFromZero<lutra_alignment>(
      {lutra_alignment_half_pixel, lutra_alignment_corners, lutra_alignment_asymmetric});
}

TEST(Abi, OperatorsHaveTheirReferencesNumbersAndNames) {
  for (const lutra_unary_operator type : lutra::test::UnaryOperators()) {
    EXPECT_EQ(lutra::test::NumberAndName(type),
              (std::pair<int, std::string>(type, lutra_unary_operator_name(type))));
  }
  for (const lutra_binary_operator type : lutra::test::BinaryOperators()) {
    EXPECT_EQ(lutra::test::NumberAndName(type),
              (std::pair<int, std::string>(type, lutra_binary_operator_name(type))));
  }
}

using Numbers = std::vector<size_t>;

TEST(Abi, Constants) {
  EXPECT_EQ((Numbers{LUTRA_FLAG_ARITHMETIC_TVM, LUTRA_FLAG_ARITHMETIC_EXECUTORCH,
                     LUTRA_FLAG_ARITHMETIC_TFLITE, LUTRA_FLAG_ARITHMETIC_ONNX}),
            (Numbers{1, 2, 4, 8}));
  EXPECT_EQ((Numbers{LUTRA_FLAG_TRUNCATE, LUTRA_FLAG_ZERO_K_IS_EMPTY, LUTRA_FLAG_LOG,
                     LUTRA_FLAG_CAUSAL, LUTRA_FLAG_MASKED_ROWS_ZERO, LUTRA_FLAG_INTERLEAVED,
                     LUTRA_FLAG_CEIL_MODE, LUTRA_FLAG_COUNT_PADDING}),
            (Numbers{1 << 16, 1 << 17, 1 << 18, 1 << 19, 1 << 20, 1 << 21, 1 << 22, 1 << 23}));
  EXPECT_EQ((Numbers{LUTRA_FLAG_NO_SATURATION, LUTRA_BLOCK_ELEMENTS}), (Numbers{1 << 24, 32}));
  EXPECT_EQ((Numbers{LUTRA_FLAG_FP32_WEIGHTS, LUTRA_FLAG_TABLES_PER_SEQUENCE,
                     LUTRA_FLAG_PAD_FOR_XNNPACK, LUTRA_XNNPACK_EXTRA_ROWS}),
            (Numbers{1 << 25, 1 << 26, 1 << 27, 15}));
  EXPECT_EQ(
      (Numbers{LUTRA_FLAG_TRANSPOSE_WEIGHTS, LUTRA_FLAG_TRANSPOSED_CONVOLUTION, LUTRA_FLAG_DIRECT}),
      (Numbers{1 << 28, 1 << 29, 1 << 30}));
  EXPECT_EQ((Numbers{LUTRA_MAX_DIMS, LUTRA_FUSED_MAX_INPUTS, LUTRA_FUSED_MAX_STEPS,
                     LUTRA_FUSED_MAX_OUTPUTS}),
            (Numbers{8, 8, 32, 4}));
}

constexpr size_t kWord = sizeof(void*);

// Each member's offset, and then the size.
TEST(Abi, StructLayouts) {
  EXPECT_EQ(
      (Numbers{offsetof(lutra_quantization_params, zero_point),
               offsetof(lutra_quantization_params, scale),
               offsetof(lutra_quantization_params, quant_min),
               offsetof(lutra_quantization_params, quant_max), sizeof(lutra_quantization_params)}),
      (Numbers{0, 4, 8, 12, 16}));
  EXPECT_EQ((Numbers{offsetof(lutra_row_quantization, zero_point),
                     offsetof(lutra_row_quantization, scale), sizeof(lutra_row_quantization)}),
            (Numbers{0, 4, 8}));
  EXPECT_EQ((Numbers{offsetof(lutra_allocator, context), offsetof(lutra_allocator, allocate),
                     offsetof(lutra_allocator, deallocate), sizeof(lutra_allocator)}),
            (Numbers{0, kWord, 2 * kWord, 3 * kWord}));
  EXPECT_EQ((Numbers{offsetof(lutra_host_threads, context), offsetof(lutra_host_threads, count),
                     offsetof(lutra_host_threads, parallel_for), sizeof(lutra_host_threads)}),
            (Numbers{0, kWord, 2 * kWord, 3 * kWord}));
  EXPECT_EQ(
      (Numbers{offsetof(lutra_unary_params, clamp.min), offsetof(lutra_unary_params, clamp.max),
               offsetof(lutra_unary_params, elu.alpha),
               offsetof(lutra_unary_params, leaky_relu.negative_slope),
               sizeof(lutra_unary_params)}),
      (Numbers{0, 4, 0, 0, 8}));
  EXPECT_EQ((Numbers{offsetof(lutra_fused_input, datatype),
                     offsetof(lutra_fused_input, quantization), sizeof(lutra_fused_input)}),
            (Numbers{0, 4, 20}));
  EXPECT_EQ((Numbers{offsetof(lutra_fused_step, kind), offsetof(lutra_fused_step, unary),
                     offsetof(lutra_fused_step, binary), offsetof(lutra_fused_step, a),
                     offsetof(lutra_fused_step, b), offsetof(lutra_fused_step, datatype),
                     offsetof(lutra_fused_step, quantization), offsetof(lutra_fused_step, params),
                     offsetof(lutra_fused_step, flags), offsetof(lutra_fused_step, constant),
                     sizeof(lutra_fused_step)}),
            (Numbers{0, 4, 8, 12, 16, 20, 24, 40, 48, 48 + kWord, 48 + 2 * kWord}));
  EXPECT_EQ(offsetof(lutra_unary_params, select.condition), 0u);
  EXPECT_EQ((Numbers{offsetof(lutra_window, size), offsetof(lutra_window, stride),
                     offsetof(lutra_window, dilation), offsetof(lutra_window, padding_before),
                     offsetof(lutra_window, padding_after), sizeof(lutra_window)}),
            (Numbers{0, 2 * kWord, 4 * kWord, 6 * kWord, 8 * kWord, 10 * kWord}));
  EXPECT_EQ((Numbers{offsetof(lutra_sampling, temperature), offsetof(lutra_sampling, top_p),
                     offsetof(lutra_sampling, min_p), offsetof(lutra_sampling, top_k),
                     sizeof(lutra_sampling)}),
            (Numbers{0, 4, 8, 12, 16}));
  EXPECT_EQ((Numbers{offsetof(lutra_layout, num_dims), offsetof(lutra_layout, shape),
                     offsetof(lutra_layout, strides), sizeof(lutra_layout)}),
            (Numbers{0, kWord, 2 * kWord, 3 * kWord}));
}

TEST(Abi, StructLayoutsOfLayers) {
  EXPECT_EQ(
      (Numbers{offsetof(lutra_weight_scales, datatype), offsetof(lutra_weight_scales, block_size),
               offsetof(lutra_weight_scales, count), offsetof(lutra_weight_scales, scales),
               offsetof(lutra_weight_scales, zero_points), sizeof(lutra_weight_scales)}),
      (Numbers{0, kWord, 2 * kWord, 3 * kWord, 4 * kWord, 5 * kWord}));
  EXPECT_EQ((Numbers{offsetof(lutra_layer, input_datatype), offsetof(lutra_layer, output_datatype),
                     offsetof(lutra_layer, quantize_input), offsetof(lutra_layer, bias_datatype),
                     offsetof(lutra_layer, bias), offsetof(lutra_layer, activation),
                     offsetof(lutra_layer, activation_params)}),
            (Numbers{0, 4, 8, 12, 16, 16 + kWord, 20 + kWord}));
  EXPECT_EQ(
      (Numbers{
          offsetof(lutra_layer, input_quantization), offsetof(lutra_layer, residual_quantization),
          offsetof(lutra_layer, output_quantization), offsetof(lutra_layer, product_quantization),
          offsetof(lutra_layer, activation_quantization), sizeof(lutra_layer)}),
      (Numbers{24 + 2 * kWord, 24 + 3 * kWord, 24 + 4 * kWord, 24 + 5 * kWord, 24 + 6 * kWord,
               24 + 7 * kWord}));
  EXPECT_EQ((Numbers{offsetof(lutra_convolution, window), offsetof(lutra_convolution, groups),
                     offsetof(lutra_convolution, input_channels),
                     offsetof(lutra_convolution, output_channels),
                     offsetof(lutra_convolution, output_padding), sizeof(lutra_convolution)}),
            (Numbers{0, 10 * kWord, 11 * kWord, 12 * kWord, 13 * kWord, 15 * kWord}));
}

TEST(Abi, StructLayoutsOfMatmulAndAttention) {
  EXPECT_EQ((Numbers{offsetof(lutra_signed_layout, num_dims), offsetof(lutra_signed_layout, shape),
                     offsetof(lutra_signed_layout, strides), sizeof(lutra_signed_layout)}),
            (Numbers{0, kWord, 2 * kWord, 3 * kWord}));
  EXPECT_EQ(
      (Numbers{offsetof(lutra_attention, datatype), offsetof(lutra_attention, key_value_datatype),
               offsetof(lutra_attention, mask_datatype), offsetof(lutra_attention, scale),
               offsetof(lutra_attention, window), sizeof(lutra_attention)}),
      (Numbers{0, 4, 8, 12, 16, 16 + kWord}));
  EXPECT_EQ(
      (Numbers{offsetof(lutra_attention_layouts, query), offsetof(lutra_attention_layouts, key),
               offsetof(lutra_attention_layouts, value), offsetof(lutra_attention_layouts, mask),
               offsetof(lutra_attention_layouts, output_strides), sizeof(lutra_attention_layouts)}),
      (Numbers{0, 3 * kWord, 6 * kWord, 9 * kWord, 12 * kWord, 13 * kWord}));
}

}  // namespace
