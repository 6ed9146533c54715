#include <algorithm>
#include <numeric>
#include <type_traits>

#include "test/fuzz/subject.h"
#include "test/support/movement_reference.h"

namespace lutra::test {
namespace {

using movement::Strides;

Shape DrawOrder(Arguments& arguments, size_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (size_t d = 1; d < rank; d++)
    std::swap(order[d], order[d - arguments.ConsumeIntegralInRange<size_t>(0, d)]);
  return order;
}

// Mostly those of a tensor in any order, with gaps, flips or repeats.
Strides DrawStrides(Arguments& arguments, const Shape& shape, int least_factor) {
  if (arguments.ConsumeBool()) return {};
  Strides strides(shape.size());
  size_t stride = 1;
  for (const size_t d : DrawOrder(arguments, shape.size())) {
    stride += static_cast<size_t>(arguments.PickValueInArray({0, 0, 0, 1}));
    const int factor = std::min(arguments.ConsumeIntegralInRange(least_factor, 4), 1);
    const size_t drawn = arguments.Strays() ? arguments.Extent() : stride;
    strides[d] = static_cast<ptrdiff_t>(drawn * static_cast<size_t>(factor));
    stride *= shape[d];
  }
  return strides;
}

void DrawJob(Arguments& arguments, movement::Copy& job) {
  job.shape = arguments.AnyShape();
  job.input_strides = DrawStrides(arguments, job.shape, -1);
  job.output_strides = DrawStrides(arguments, job.shape, -1);
}

void DrawJob(Arguments& arguments, movement::Transpose& job) {
  job.shape = arguments.AnyShape();
  job.permutation = DrawOrder(arguments, job.shape.size());
  for (size_t& d : job.permutation) d = arguments.Strays() ? arguments.Extent() : d;
}

void DrawJob(Arguments& arguments, movement::Pad& job) {
  job.shape = job.before = job.after = arguments.AnyShape();
  for (Shape* side : {&job.before, &job.after}) {
    for (size_t& padding : *side) padding = arguments.ConsumeBool() ? 0 : arguments.Extent();
  }
}

void DrawJob(Arguments& arguments, movement::Concatenate& job) {
  Shape shape = arguments.AnyShape();
  job.axis = arguments.Axis(shape);
  for (movement::Layout& layout : job.layouts) {
    const size_t axis = static_cast<size_t>(job.axis) + (job.axis < 0 ? shape.size() : 0);
    if (axis < shape.size()) shape[axis] = arguments.Extent();
    layout.shape = arguments.Strays() ? arguments.AnyShape() : shape;
    layout.strides = DrawStrides(arguments, layout.shape, 0);
  }
}

template <typename Job>
class MovementSubject : public SubjectOf<MovementSubject<Job>> {
 public:
  explicit MovementSubject(Arguments& arguments)
      : job_(arguments.Strays() ? arguments.Extent() : arguments.PickValueInArray({1, 2, 4, 8})) {
    job_.flags = arguments.NoFlags();
    if constexpr (std::is_same_v<Job, movement::Concatenate>)
      job_.layouts.resize(arguments.ConsumeIntegralInRange(0, 7));
  }
  void DrawShapes(Arguments& arguments) { DrawJob(arguments, job_); }
  lutra_status Create(lutra_operator_t* op) const override { return job_.Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return job_.Reshape(op, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return job_.Setup(op, b.inputs, b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return job_.RunEagerly(b.inputs, b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    std::vector<Tensor> tensors;
    for (const movement::Layout& layout : job_.Inputs()) tensors.push_back(TensorOf(layout));
    return tensors;
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape&) const override {
    return {TensorOf(job_.Output())};
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    Bytes expected(outputs[0].size());
    job_.Apply(inputs, expected);
    return status == lutra_status_success && shape == job_.Output().shape && outputs[0] == expected;
  }

 private:
  [[nodiscard]] Tensor TensorOf(const movement::Layout& layout) const {
    const size_t size = job_.element_size;
    return {size == 1 ? kQuint8 : size == 2 ? kBf16 : size == 4 ? kInt32 : kInt64, layout.Span()};
  }

  Job job_;
};

const FuzzedFamily kCopy("copy", Draw<MovementSubject<movement::Copy>>);
const FuzzedFamily kTranspose("transpose", Draw<MovementSubject<movement::Transpose>>);
const FuzzedFamily kPad("constant_pad", Draw<MovementSubject<movement::Pad>>);
const FuzzedFamily kConcatenate("concatenate", Draw<MovementSubject<movement::Concatenate>>);

}  // namespace
}  // namespace lutra::test
