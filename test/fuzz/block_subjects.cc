#include "test/fuzz/subject.h"
#include "test/support/blocks_reference.h"

namespace lutra::test {
namespace {

class BlockwiseSubject : public SubjectOf<BlockwiseSubject> {
 public:
  explicit BlockwiseSubject(Arguments& arguments)
      : job_{arguments.Datatype(), arguments.Datatype(), arguments.Datatype(), arguments.Extent()} {
    if (!arguments.Strays())
      (arguments.ConsumeBool() ? job_.input : job_.output) =
          arguments.PickValueInArray(kScaledTypes);
    job_.flags = arguments.Arithmetic();
    has_zero_points_ = IsCode(job_.ScaledType()) && arguments.ConsumeBool();
  }
  void DrawShapes(Arguments& arguments) {
    job_.shape = arguments.AnyShape();
    job_.axis = arguments.Axis(job_.shape);
  }
  lutra_status Create(lutra_operator_t* op) const override { return job_.Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return job_.Reshape(op, nullptr, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return Blockwise::Setup(op, nullptr, b.inputs[0], b.inputs[1], ZeroPoints(b.inputs[0]),
                            b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return job_.RunEagerly(b.inputs[0], b.inputs[1], ZeroPoints(b.inputs[0]), b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{job_.input, Count(job_.shape)}, {job_.scale_type, job_.BlockCount()}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{job_.output, Count(shape)}};
  }
  // The scales become valid ones of either sign.
  void Prepare(std::vector<Bytes>& inputs) const override {
    Random random(job_.BlockCount());
    for (size_t i = 0; i < job_.BlockCount(); i++)
      StoreBits(job_.scale_type, inputs[1].data(), i,
                BitsOf(job_.scale_type, random.Scale(-20, 10) * (i % 3 ? 1.0 : -1.0)));
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const void* zero_points = ZeroPoints(inputs[0].data());
    for (size_t i = 0; i < Count(shape); i += JudgingStep(Count(shape))) {
      if (!SameElement(job_.output, LoadBits(job_.output, outputs[0].data(), i),
                       job_.Expected(i, inputs[0].data(), inputs[1].data(), zero_points)))
        return false;
    }
    return status == lutra_status_success;
  }

 private:
  // They are optional, so they are no input of their own: any bytes will do, and the input has
  // enough.
  [[nodiscard]] const void* ZeroPoints(const void* input) const {
    return has_zero_points_ && BitsIn(job_.input) >= BitsIn(job_.ScaledType()) ? input : nullptr;
  }

  Blockwise job_;
  bool has_zero_points_;
};

class BlocksSubject : public SubjectOf<BlocksSubject> {
 public:
  BlocksSubject(Arguments& arguments, bool quantizes)
      : job_{quantizes, arguments.UpTo(lutra_block_format_mxfp4), arguments.Datatype()} {
    job_.flags = arguments.NoFlags();
  }
  void DrawShapes(Arguments& arguments) {
    job_.rows = arguments.Extent();
    job_.channels = arguments.Extent() * (arguments.Strays() ? 1 : 32);
    job_.stride = (arguments.Strays() ? 0 : job_.channels) +
                  (arguments.ConsumeBool() ? arguments.Extent() : 0);
  }
  lutra_status Create(lutra_operator_t* op) const override { return job_.Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return job_.Reshape(op, nullptr, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return job_.Setup(op, nullptr, b.inputs[0], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return job_.RunEagerly(b.inputs[0], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override { return {Side(job_.quantizes)}; }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape&) const override {
    return {Side(!job_.quantizes)};
  }
  [[nodiscard]] bool IsRight(const Shape&, lutra_status status, const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const Bytes &floats = job_.quantizes ? inputs[0] : outputs[0],
                &packed = job_.quantizes ? outputs[0] : inputs[0];
    return status == lutra_status_success && job_.FindFault(floats.data(), packed.data()).empty();
  }

 private:
  [[nodiscard]] Tensor Side(bool has_floats) const {
    return has_floats ? Tensor{job_.datatype, job_.Span()} : Tensor{kQuint8, job_.PackedSize()};
  }

  Blocks job_;
};

class QuantizeRowsSubject : public SubjectOf<QuantizeRowsSubject> {
 public:
  explicit QuantizeRowsSubject(Arguments& arguments)
      : job_{arguments.Datatype(), arguments.Datatype(),
             arguments.UpTo(lutra_scheme_symmetric_full_range), arguments.Arithmetic()} {
    const lutra_quantization_params limits = arguments.Quantization(job_.output);
    job_.quant_min = limits.quant_min;
    job_.quant_max = limits.quant_max;
  }
  void DrawShapes(Arguments& arguments) {
    job_.rows = arguments.Extent();
    job_.channels = arguments.Extent();
    for (size_t* stride : {&job_.input_stride, &job_.output_stride})
      *stride = (arguments.Strays() ? 0 : job_.channels) +
                (arguments.ConsumeBool() ? arguments.Extent() : 0);
  }
  lutra_status Create(lutra_operator_t* op) const override { return job_.Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return job_.Reshape(op, nullptr, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return QuantizeRows::Setup(op, nullptr, b.inputs[0], b.outputs[0], b.outputs[1], b.outputs[2]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return job_.RunEagerly(b.inputs[0], b.outputs[0], b.outputs[1], b.outputs[2], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{job_.input, job_.Span(job_.input_stride)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape&) const override {
    return {
        {job_.output, job_.Span(job_.output_stride)}, {kInt32, 2 * job_.rows}, {kFp32, job_.rows}};
  }
  [[nodiscard]] bool IsRight(const Shape&, lutra_status status, const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    return status == lutra_status_success &&
           job_.FindFault(inputs[0].data(), outputs[0].data(), outputs[1].data(), outputs[2].data())
               .empty();
  }

 private:
  QuantizeRows job_;
};

const FuzzedFamily kBlockwise("blockwise", Draw<BlockwiseSubject>),
    kQuantizeBlocks("quantize_blocks", Draw<BlocksSubject, true>),
    kDequantizeBlocks("dequantize_blocks", Draw<BlocksSubject, false>),
    kQuantizeRows("quantize_rows", Draw<QuantizeRowsSubject>);

}  // namespace
}  // namespace lutra::test
