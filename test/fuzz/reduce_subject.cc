#include "test/fuzz/subject.h"
#include "test/support/reduction_reference.h"

namespace lutra::test::reductions {
namespace {

// Self draws the job's arguments.
template <typename Self, typename Job>
class JobSubject : public SubjectOf<Self> {
 public:
  lutra_status Create(lutra_operator_t* op) const override { return reductions::Create(job_, op); }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size,
                       pthreadpool_t pool) const override {
    return reductions::Reshape(job_, op, workspace_size, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return Attach(job_, op, b.workspace, b.inputs[0], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return reductions::RunEagerly(job_, b.inputs[0], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{InputType(job_), Count(job_.shape)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{OutputType(job_), Count(shape)}};
  }
  void Prepare(std::vector<Bytes>& inputs) const override {
    if (mix_ < std::size(kMixes))
      inputs[0] = RandomTensor(InputType(job_), Count(job_.shape), kMixes[mix_], mix_);
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    if (status != lutra_status_success) return false;
    return Count(shape) == 0 ||
           (shape == OutputShape(job_) && FindFault(job_, inputs[0], outputs[0]).empty());
  }

 protected:
  // The fuzzer's own inputs are kept one time in six.
  explicit JobSubject(Arguments& arguments)
      : mix_(arguments.ConsumeIntegralInRange<size_t>(0, std::size(kMixes))) {}

  Job job_ = {};

 private:
  size_t mix_;
};

class ReduceSubject : public JobSubject<ReduceSubject, Reduce> {
 public:
  explicit ReduceSubject(Arguments& arguments) : JobSubject(arguments) {
    static const std::vector<Reduce> supported = SupportedReductions();
    job_ = supported[arguments.ConsumeIntegralInRange<size_t>(0, supported.size() - 1)];
    if (arguments.Strays()) job_.type = arguments.UpTo(LastOf(lutra_reduce_operator_name));
    if (arguments.Strays()) job_.input = arguments.Datatype();
    if (arguments.Strays()) job_.output = arguments.Datatype();
    job_.input_quantization = arguments.Quantization(job_.input);
    job_.output_quantization = arguments.Quantization(job_.output);
  }
  void DrawShapes(Arguments& arguments) {
    job_.shape = arguments.AnyShape();
    job_.axes.clear();
    for (size_t d = 0; d < job_.shape.size(); d++) {
      if (arguments.ConsumeBool()) job_.axes.push_back(static_cast<int32_t>(d));
    }
    if (arguments.ConsumeIntegral<uint8_t>() >= 200)
      job_.axes.push_back(arguments.Axis(job_.shape));
  }
};

class CumsumSubject : public JobSubject<CumsumSubject, Cumsum> {
 public:
  explicit CumsumSubject(Arguments& arguments) : JobSubject(arguments) {
    job_.datatype = arguments.Datatype();
  }
  void DrawShapes(Arguments& arguments) {
    job_.shape = arguments.AnyShape();
    job_.axis = arguments.Axis(job_.shape);
  }
};

class PoolingSubject : public JobSubject<PoolingSubject, Pooling> {
 public:
  explicit PoolingSubject(Arguments& arguments) : JobSubject(arguments) {
    job_.type = arguments.UpTo(LastOf(lutra_pooling_name));
    job_.datatype = arguments.Datatype();
    job_.quantization = arguments.Quantization(job_.datatype);
    job_.flags = arguments.NoFlags() | (arguments.ConsumeBool() ? LUTRA_FLAG_CEIL_MODE : 0);
    if (job_.type == lutra_pooling_average && arguments.ConsumeBool())
      job_.flags |= LUTRA_FLAG_COUNT_PADDING;
    lutra_window& window = job_.window;
    for (size_t axis = 0; axis < 2; axis++) {
      // The reference visits every tap.
      window.size[axis] = arguments.ConsumeIntegralInRange<size_t>(0, 6);
      window.stride[axis] = arguments.Between(1, 3);
      window.dilation[axis] = arguments.Between(1, 2);
      window.padding_before[axis] = arguments.Between(0, 2);
      window.padding_after[axis] = arguments.Between(0, 2);
    }
  }
  void DrawShapes(Arguments& arguments) {
    job_.shape = {static_cast<size_t>(arguments.Between(0, 2)), arguments.Extent(),
                  arguments.Extent(), arguments.Extent()};
  }
};

const FuzzedFamily kReduce("reduce", Draw<ReduceSubject>), kCumsum("cumsum", Draw<CumsumSubject>),
    kPooling("pooling", Draw<PoolingSubject>);

}  // namespace
}  // namespace lutra::test::reductions
