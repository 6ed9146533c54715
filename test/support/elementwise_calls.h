// The calls of the elementwise families, in the form that calls.h describes.
#pragma once

#include "test/support/calls.h"
#include "test/support/fused_reference.h"
#include "test/support/quantized_reference.h"

namespace lutra::test {

struct Rows {
  size_t batch_size, channels, input_stride = channels, output_stride = channels;

  [[nodiscard]] size_t Span(size_t stride) const {
    return SpanOfRows(batch_size, channels, stride);
  }
};

struct UnaryCall {
  Unary unary;
  Rows rows = {};
  // If there is one, the operator is this lookup table.
  Bytes table = {};

  lutra_status Create(lutra_operator_t* op) const {
    if (!table.empty()) return lutra_create_lut_nc(table.data(), unary.flags, op);
    return lutra_create_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params,
                                             &unary.input_quantization, &unary.output_quantization,
                                             unary.flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_unary_elementwise_nc(op, rows.batch_size, rows.channels, rows.input_stride,
                                              rows.output_stride, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_unary_elementwise_nc(op, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    if (!table.empty())
      return lutra_run_lut_nc(table.data(), unary.flags, rows.batch_size, rows.channels,
                              rows.input_stride, rows.output_stride, pool, at[0], at[1]);
    return lutra_run_unary_elementwise_nc(
        unary.type, unary.input, unary.output, &unary.params, &unary.input_quantization,
        &unary.output_quantization, unary.flags, rows.batch_size, rows.channels, rows.input_stride,
        rows.output_stride, pool, at[0], at[1]);
  }
};

struct BinaryCall {
  Binary binary;
  Shape a = {}, b = {};

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_binary_elementwise_nd(binary.type, binary.datatype, &binary.a, &binary.b,
                                              &binary.output, binary.flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_binary_elementwise_nd(op, a.size(), a.data(), b.size(), b.data(), pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_binary_elementwise_nd(op, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_binary_elementwise_nd(binary.type, binary.datatype, &binary.a, &binary.b,
                                           &binary.output, binary.flags, a.size(), a.data(),
                                           b.size(), b.data(), at[0], at[1], at[2], pool);
  }

  [[nodiscard]] Shape OutputShape() const { return Broadcast({DenseView(a), DenseView(b)}); }
};

inline lutra_status Create(const Unary& unary, Operator* op) {
  return Create(UnaryCall{unary}, op);
}
inline lutra_status Create(const Binary& binary, Operator* op) {
  return Create(BinaryCall{binary}, op);
}

// A dense view gets NULL for its strides.
inline std::vector<lutra_layout> LayoutsOf(const std::vector<View>& views) {
  std::vector<lutra_layout> layouts;
  for (const auto& [shape, strides] : views) {
    const bool is_dense = strides == DenseView(shape).strides;
    layouts.push_back({shape.size(), shape.data(), is_dense ? nullptr : strides.data()});
  }
  return layouts;
}

// The addresses are the inputs', and then the outputs'. Without any views, the outputs are dense.
struct FusedCall {
  Graph graph;
  std::vector<View> inputs, outputs = {};

  lutra_status Create(lutra_operator_t* op) const { return graph.Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_fused_elementwise_nd(op, LayoutsOf(inputs).data(),
                                              DataOrNull(OutputStrides()), pool);
  }
  lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) const {
    const std::vector<void*> data(at.begin(), at.end());
    return lutra_setup_fused_elementwise_nd(op, data.data(), &data[inputs.size()]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    const std::vector<void*> data(at.begin(), at.end());
    return lutra_run_fused_elementwise_nd(
        graph.inputs.size(), graph.inputs.data(), graph.steps.size(), graph.steps.data(),
        graph.outputs.size(), graph.outputs.data(), 0, LayoutsOf(inputs).data(),
        DataOrNull(OutputStrides()), data.data(), &data[inputs.size()], pool);
  }

  [[nodiscard]] std::vector<const size_t*> OutputStrides() const {
    std::vector<const size_t*> strides;
    for (const lutra_layout& layout : LayoutsOf(outputs)) strides.push_back(layout.strides);
    return strides;
  }
};

struct Select {
  lutra_datatype datatype;
  // Of the condition, a and b.
  std::vector<View> views;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_select_nd(datatype, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_select_nd(op, LayoutsOf(views).data(), pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_select_nd(op, at[0], at[1], at[2], at[3]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_select_nd(datatype, flags, LayoutsOf(views).data(), at[0], at[1], at[2], at[3],
                               pool);
  }

  [[nodiscard]] Bytes Expected(const uint8_t* condition, const uint8_t* a, const uint8_t* b) const {
    const size_t size = lutra_datatype_size(datatype);
    const Shape shape = Broadcast(views);
    const std::vector<size_t> at[] = {views[0].Offsets(shape), views[1].Offsets(shape),
                                      views[2].Offsets(shape)};
    Bytes expected;
    for (size_t i = 0; i < at[0].size(); i++) {
      const uint8_t* chosen = condition[at[0][i]] ? a + at[1][i] * size : b + at[2][i] * size;
      expected.insert(expected.end(), chosen, chosen + size);
    }
    return expected;
  }
};

struct PerChannel {
  lutra_datatype input, output;
  std::vector<lutra_quantization_params> channels;
  Shape shape;
  int32_t axis = 0;
  uint32_t flags = 0;

  // Create must copy the channels, so it gets a temporary.
  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_convert_per_channel_nd(input, output, channels.size(),
                                               std::vector(channels).data(), flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_convert_per_channel_nd(op, shape.size(), shape.data(), axis, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_convert_per_channel_nd(op, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_convert_per_channel_nd(input, output, channels.size(), channels.data(), flags,
                                            shape.size(), shape.data(), axis, at[0], at[1], pool);
  }

  // The convert that one element must get.
  [[nodiscard]] Unary ConvertAt(size_t element) const {
    const size_t inner = DenseView(shape).strides[AxisOf(shape, axis)];
    const lutra_quantization_params& channel = channels[element / inner % channels.size()];
    return {lutra_unary_convert, input, output, {}, channel, channel, FlagsOfChannel(flags)};
  }
};

}  // namespace lutra::test
