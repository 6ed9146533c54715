// What reduce, cumsum and pooling should give, from their definitions.
#pragma once

#include "test/support/int64_reference.h"

namespace lutra::test::reductions {

Bytes TensorOf(lutra_datatype type, const std::vector<double>& values);

// Kinds of random input. Each shows different faults.
enum class Mix {
  // Sums that depend on their order.
  kOrdinary,
  // Ties, and both zeros.
  kFewValues,
  kNegative,
  // Ordinary, with a rare NaN of either sign, infinity, subnormal or end of the range.
  kRareSpecials,
  // The lowest or the highest that there is, in long runs.
  kEnds,
};
inline constexpr Mix kMixes[] = {Mix::kOrdinary, Mix::kFewValues, Mix::kNegative,
                                 Mix::kRareSpecials, Mix::kEnds};

Bytes RandomTensor(lutra_datatype type, size_t count, Mix mix, uint64_t seed);

// The same bits, but for those of a NaN.
bool SameTensors(lutra_datatype type, const Bytes& a, const Bytes& b);

struct Reduce {
  lutra_reduce_operator type;
  lutra_datatype input, output;
  lutra_quantization_params input_quantization = {0, 1, 0, 0}, output_quantization = {0, 1, 0, 0};
  Shape shape = {};
  std::vector<int32_t> axes = {};
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_reduce_nd(type, input, output, &input_quantization, &output_quantization,
                                  flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_reduce_nd(op, shape.size(), shape.data(), axes.size(), axes.data(),
                                   workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_reduce_nd(op, workspace, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_reduce_nd(type, input, output, &input_quantization, &output_quantization,
                               flags, shape.size(), shape.data(), axes.size(), axes.data(), at[0],
                               at[1], pool);
  }

  [[nodiscard]] Reduce Over(const Shape& extents, const std::vector<int32_t>& reduced) const {
    return {type, input, output, input_quantization, output_quantization, extents, reduced, flags};
  }
};

// Every operator with every pair of datatypes that docs/reductions.md lists for it.
std::vector<Reduce> SupportedReductions();

struct Cumsum {
  lutra_datatype datatype;
  Shape shape;
  int32_t axis;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_cumsum_nd(datatype, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_cumsum_nd(op, shape.size(), shape.data(), axis, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_cumsum_nd(op, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_cumsum_nd(datatype, flags, shape.size(), shape.data(), axis, at[0], at[1],
                               pool);
  }
};

struct Pooling {
  lutra_pooling type;
  lutra_datatype datatype;
  lutra_window window;
  uint32_t flags = 0;
  // [batch, height, width, channels].
  Shape shape = {};
  lutra_quantization_params quantization = {0, 1, 0, 0};

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_pooling2d_nhwc(type, datatype, &quantization, &window, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_pooling2d_nhwc(op, shape[0], shape[1], shape[2], shape[3], workspace_size,
                                        pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_pooling2d_nhwc(op, workspace, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_pooling2d_nhwc(type, datatype, &quantization, &window, flags, shape[0],
                                    shape[1], shape[2], shape[3], at[0], at[1], pool);
  }
};

// The addresses are those of the input, the output and the indices.
struct ArgmaxPooling {
  lutra_datatype datatype, index_datatype;
  lutra_window window;
  uint32_t flags = 0;
  Shape shape = {};

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_argmax_pooling2d_nhwc(datatype, index_datatype, &window, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_argmax_pooling2d_nhwc(op, shape[0], shape[1], shape[2], shape[3], pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_argmax_pooling2d_nhwc(op, at[0], at[1], at[2]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_argmax_pooling2d_nhwc(datatype, index_datatype, &window, flags, shape[0],
                                           shape[1], shape[2], shape[3], at[0], at[1], at[2], pool);
  }

  [[nodiscard]] Pooling AsMax() const {
    return {lutra_pooling_max, datatype, window, flags, shape};
  }
};

inline lutra_window SquareWindow(size_t size, size_t stride, size_t padding = 0) {
  return {{size, size}, {stride, stride}, {1, 1}, {padding, padding}, {padding, padding}};
}

Shape OutputShape(const Reduce& reduce);
// Empty if no window fits.
Shape OutputShape(const Pooling& pooling);

// Describes the first wrong output, or is empty.
std::string FindFault(const Reduce& reduce, const Bytes& input, const Bytes& output);
std::string FindFault(const Cumsum& cumsum, const Bytes& input, const Bytes& output);
std::string FindFault(const Pooling& pooling, const Bytes& input, const Bytes& output);
std::string FindFault(const ArgmaxPooling& pooling, const Bytes& input, const Bytes& output,
                      const Bytes& indices);

std::string Describe(const Reduce& reduce);
std::string Describe(const Cumsum& cumsum);
std::string Describe(const Pooling& pooling);

// So that one template serves all three.
inline lutra_datatype InputType(const Reduce& reduce) { return reduce.input; }
inline lutra_datatype OutputType(const Reduce& reduce) { return reduce.output; }
inline Shape OutputShape(const Cumsum& cumsum) { return cumsum.shape; }

template <typename Job>
lutra_datatype InputType(const Job& job) {
  return job.datatype;
}

template <typename Job>
lutra_datatype OutputType(const Job& job) {
  return job.datatype;
}

}  // namespace lutra::test::reductions
