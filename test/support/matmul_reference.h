// The arguments of the matrix products, their calls, and what they should give.
#pragma once

#include <optional>

#include "test/support/weights_reference.h"

namespace lutra::test {

// What a fully connected layer and a convolution share.
struct Layer {
  Weights weights;
  lutra_datatype input = kFp32, output = input;
  lutra_quantize_input quantize = lutra_quantize_input_none;
  lutra_datatype bias_type = IsCode(input) ? kInt32 : kFp32;
  Bytes bias = {};
  lutra_unary_operator activation = lutra_unary_convert;
  lutra_unary_params activation_params = {};
  std::optional<lutra_quantization_params> input_codes = {}, output_codes = {}, product_codes = {},
                                           activation_codes = {}, residual_codes = {};
  uint32_t flags = 0;
  // LiteRT's convolutions round otherwise than its fully connected layer.
  bool is_convolution = false;
  // Finds the rows' quantization instead of each row itself, if it is not empty.
  std::vector<Bits> image = {};

  [[nodiscard]] lutra_layer Described() const;
  // One row's results before the activation. The row has as many elements as the weights' depth.
  // An output of codes gets the real number of its steps.
  [[nodiscard]] std::vector<double> Products(const std::vector<Bits>& row) const;
  // Describes the first wrong element, or is empty. The activation and the residual are held to the
  // separate operators, which have tests of their own.
  [[nodiscard]] std::string FindFault(const std::vector<Bits>& row,
                                      const std::vector<Bits>& residual,
                                      const std::vector<Bits>& actual) const;
};

// With a random bias, and for codes with scales that use most of the output's range.
Layer TypicalLayer(const Weights& weights, lutra_datatype input,
                   lutra_quantize_input quantize = {});

// The addresses are those of the input, the residual and the output. Each call packs the weights
// anew, and deletes them before the operator is used.
struct FullyConnected {
  Layer layer;
  size_t rows = 0, input_stride = layer.weights.depth, output_stride = layer.weights.columns;

  lutra_status Create(lutra_operator_t* op) const {
    PackedWeights packed;
    if (const lutra_status status = layer.weights.Pack(&packed)) return status;
    const Layer temporary = layer;
    const lutra_layer described = temporary.Described();
    return lutra_create_fully_connected_nc(packed.get(), &described, layer.flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_fully_connected_nc(op, rows, input_stride, output_stride, workspace_size,
                                            pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_fully_connected_nc(op, workspace, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    PackedWeights packed;
    if (const lutra_status status = layer.weights.Pack(&packed, pool)) return status;
    const lutra_layer described = layer.Described();
    return lutra_run_fully_connected_nc(packed.get(), &described, layer.flags, rows, input_stride,
                                        output_stride, at[0], at[1], at[2], pool);
  }

  [[nodiscard]] size_t InputSpan() const {
    return SpanOfRows(rows, layer.weights.depth, input_stride);
  }
  [[nodiscard]] size_t OutputSpan() const {
    return SpanOfRows(rows, layer.weights.columns, output_stride);
  }
  // Looks at every `step`th row, from the last back. The residual may be empty.
  [[nodiscard]] std::string FindFault(const std::vector<Bits>& x, const std::vector<Bits>& residual,
                                      const std::vector<Bits>& y, size_t step = 1) const;
};

struct MatmulOperand {
  lutra_datatype type = kFp32;
  Shape shape = {};
  // Empty for dense.
  std::vector<ptrdiff_t> strides = {};

  [[nodiscard]] lutra_signed_layout Layout() const {
    return {shape.size(), shape.data(), DataOrNull(strides)};
  }
  // Where an element is, from the lowest one. The indices are those of a tensor that it broadcasts
  // to.
  [[nodiscard]] size_t Place(const Shape& indices) const;
  [[nodiscard]] size_t Span() const;
};

// The addresses are those of a's first element, b's and the output.
struct Matmul {
  MatmulOperand a, b;
  lutra_datatype output = kFp32;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_matmul_nd(a.type, b.type, output, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    const lutra_signed_layout layouts[] = {a.Layout(), b.Layout()};
    return lutra_reshape_matmul_nd(op, &layouts[0], &layouts[1], workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_matmul_nd(op, workspace, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    const lutra_signed_layout layouts[] = {a.Layout(), b.Layout()};
    return lutra_run_matmul_nd(a.type, b.type, output, flags, &layouts[0], &layouts[1], at[0],
                               at[1], at[2], pool);
  }

  [[nodiscard]] Shape OutputShape() const;
  // The two point to the operands' lowest elements.
  [[nodiscard]] Bits Expected(size_t element, const void* a_data, const void* b_data) const;
};

}  // namespace lutra::test
