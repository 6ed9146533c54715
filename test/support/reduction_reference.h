// What reduce, cumsum and pooling should give, from their definitions.
#pragma once

#include "test/support/ordering_reference.h"

namespace lutra::test::reductions {

// An element of any size, zero-extended.
using Element = uint64_t;

Element ElementAt(lutra_datatype type, const Bytes& tensor, size_t index);
Bytes TensorOf(lutra_datatype type, const std::vector<double>& values);

// Each brings out other faults.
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

  [[nodiscard]] Reduce Over(Shape extents, std::vector<int32_t> reduced) const {
    return {type,
            input,
            output,
            input_quantization,
            output_quantization,
            std::move(extents),
            std::move(reduced)};
  }
};

// Every operator with every pair of datatypes that docs/reductions.md lists for it.
std::vector<Reduce> SupportedReductions();

struct Cumsum {
  lutra_datatype datatype;
  Shape shape;
  int32_t axis;
};

struct Pooling {
  lutra_pooling type;
  lutra_datatype datatype;
  lutra_window window;
  uint32_t flags = 0;
  // [batch, height, width, channels].
  Shape shape = {};
  lutra_quantization_params quantization = {0, 1, 0, 0};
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

std::string Describe(const Reduce& reduce);
std::string Describe(const Cumsum& cumsum);
std::string Describe(const Pooling& pooling);

// ---- The library's calls, with these arguments ----

lutra_status Create(const Reduce& reduce, lutra_operator_t* op, uint32_t flags = 0);
lutra_status Create(const Cumsum& cumsum, lutra_operator_t* op, uint32_t flags = 0);
lutra_status Create(const Pooling& pooling, lutra_operator_t* op);

lutra_status Reshape(const Reduce& reduce, lutra_operator_t op, size_t* workspace_size,
                     pthreadpool_t pool);
lutra_status Reshape(const Cumsum& cumsum, lutra_operator_t op, size_t* workspace_size,
                     pthreadpool_t pool);
lutra_status Reshape(const Pooling& pooling, lutra_operator_t op, size_t* workspace_size,
                     pthreadpool_t pool);

// Setup, which is a name that GoogleTest keeps for itself.
lutra_status Attach(const Reduce& reduce, lutra_operator_t op, void* workspace, const void* input,
                    void* output);
lutra_status Attach(const Cumsum& cumsum, lutra_operator_t op, void* workspace, const void* input,
                    void* output);
lutra_status Attach(const Pooling& pooling, lutra_operator_t op, void* workspace, const void* input,
                    void* output);

lutra_status RunEagerly(const Reduce& reduce, const void* input, void* output,
                        pthreadpool_t pool = nullptr, uint32_t flags = 0);
lutra_status RunEagerly(const Cumsum& cumsum, const void* input, void* output,
                        pthreadpool_t pool = nullptr, uint32_t flags = 0);
lutra_status RunEagerly(const Pooling& pooling, const void* input, void* output,
                        pthreadpool_t pool = nullptr);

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
