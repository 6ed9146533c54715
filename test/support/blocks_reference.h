// The operators that quantize by block or by row: their arguments, their calls, and what they give.
#pragma once

#include <optional>
#include <string>

#include "test/support/ordering_reference.h"

namespace lutra::test {

struct Blockwise {
  lutra_datatype input, output, scale_type;
  size_t block_size;
  Shape shape = {};
  int32_t axis = -1;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_convert_blockwise_nd(input, output, scale_type, block_size, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_convert_blockwise_nd(op, shape.size(), shape.data(), axis, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_convert_blockwise_nd(op, at[0], at[1], at[2], at[3]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_convert_blockwise_nd(input, output, scale_type, block_size, flags,
                                          shape.size(), shape.data(), axis, at[0], at[1], at[2],
                                          at[3], pool);
  }

  [[nodiscard]] lutra_datatype ScaledType() const { return IsFloat(input) ? output : input; }
  [[nodiscard]] size_t BlockCount() const;
  // Without zero points, they are 0.
  [[nodiscard]] Bits Expected(size_t element, const void* x, const void* scales,
                              const void* zero_points) const;
};

inline constexpr lutra_block_format kBlockFormats[] = {
    lutra_block_format_q8_0, lutra_block_format_q4_0, lutra_block_format_mxfp4};

inline constexpr lutra_block_format kReadableFormats[] = {
    lutra_block_format_q8_0,   lutra_block_format_q4_0,  lutra_block_format_mxfp4,
    lutra_block_format_q4_1,   lutra_block_format_q5_0,  lutra_block_format_q5_1,
    lutra_block_format_q4_k,   lutra_block_format_q5_k,  lutra_block_format_q6_k,
    lutra_block_format_iq4_nl, lutra_block_format_iq4_xs};

size_t BlockElements(lutra_block_format format);

struct QuantizedElement {
  int steps;
  float scale;
  std::optional<float> offset = {};

  [[nodiscard]] float Value() const {
    const float scaled = scale * static_cast<float>(steps);
    return offset ? scaled + *offset : scaled;
  }
};

QuantizedElement DecodeElement(lutra_block_format format, const uint8_t* blocks, size_t index);

// Gives each block's fp16 numbers or its exponent a random value, as small as a model's.
void SetBlockScales(lutra_block_format format, Bytes* blocks, uint64_t seed);
// Any codes, with such scales.
Bytes RandomBlocks(lutra_block_format format, size_t elements, uint64_t seed);

struct Blocks {
  bool quantizes;
  lutra_block_format format;
  lutra_datatype datatype;
  size_t rows = 0, channels = 0, stride = channels;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return (quantizes ? lutra_create_quantize_blocks_nc : lutra_create_dequantize_blocks_nc)(
        format, datatype, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return (quantizes ? lutra_reshape_quantize_blocks_nc : lutra_reshape_dequantize_blocks_nc)(
        op, rows, channels, stride, pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const {
    return (quantizes ? lutra_setup_quantize_blocks_nc : lutra_setup_dequantize_blocks_nc)(
        op, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return (quantizes ? lutra_run_quantize_blocks_nc : lutra_run_dequantize_blocks_nc)(
        format, datatype, flags, rows, channels, stride, at[0], at[1], pool);
  }

  [[nodiscard]] size_t PackedSize() const;
  [[nodiscard]] size_t Span() const { return SpanOfRows(rows, channels, stride); }
  // Describes the first wrong block, or is empty.
  [[nodiscard]] std::string FindFault(const uint8_t* floats, const uint8_t* packed) const;
};

struct QuantizeRows {
  lutra_datatype input, output;
  lutra_scheme scheme = lutra_scheme_asymmetric;
  uint32_t flags = 0;
  size_t rows = 0, channels = 0, input_stride = channels, output_stride = channels;
  int32_t quant_min = 0, quant_max = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_quantize_rows_nc(input, output, scheme, quant_min, quant_max, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_quantize_rows_nc(op, rows, channels, input_stride, output_stride, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_quantize_rows_nc(op, at[0], at[1], at[2], at[3]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_quantize_rows_nc(input, output, scheme, quant_min, quant_max, flags, rows,
                                      channels, input_stride, output_stride, at[0], at[1], at[2],
                                      at[3], pool);
  }

  [[nodiscard]] size_t Span(size_t stride) const { return SpanOfRows(rows, channels, stride); }
  // The elements of the parameters, and of the sums.
  [[nodiscard]] size_t Records() const {
    return rows != 0 && (flags & LUTRA_FLAG_PAD_FOR_XNNPACK) != 0 ? rows + 15 : rows;
  }
  // The parameters are held to lutra_run_choose_quantization_nc's, which has tests of its own.
  [[nodiscard]] std::string FindFault(const void* x, const void* y, const void* quantization,
                                      const void* sums) const;
};

}  // namespace lutra::test
