// Softmax, the norms, RoPE and sampling.
#include "test/fuzz/subject.h"
#include "test/support/norm_reference.h"
#include "test/support/rope_reference.h"
#include "test/support/sampling_reference.h"
#include "test/support/softmax_reference.h"

namespace lutra::test {
namespace {

// Each of them one time in two.
uint32_t DrawFlags(Arguments& arguments, uint32_t known) {
  const auto flags = arguments.ConsumeIntegral<uint32_t>();
  return arguments.Strays() ? flags : flags & known;
}

size_t DrawStride(Arguments& arguments, size_t channels) {
  return channels + static_cast<size_t>(arguments.Between(0, 2));
}

// Most tensors of arbitrary bits have a NaN in every row.
void Tame(lutra_datatype type, Bytes& bytes) {
  std::vector<Bits> elements = Unpack(type, bytes);
  for (Bits& element : elements) {
    const double value = ValueOf(type, element);
    if (IsFloat(type) && !(value < INFINITY)) element = BitsOf(type, element % 16);
  }
  const Bytes packed = Pack(type, elements);
  std::copy(packed.begin(), packed.end(), bytes.begin());
}

// Forwards what every family's `call_` has in the same form.
template <typename Self, typename Call>
class CallSubject : public SubjectOf<Self> {
 public:
  explicit CallSubject(Call call) : call_(std::move(call)) {}
  lutra_status Create(lutra_operator_t* op) const override { return call_.Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size,
                       pthreadpool_t pool) const override {
    return call_.Reshape(op, workspace_size, pool);
  }

 protected:
  Call call_;
};

class SoftmaxSubject : public CallSubject<SoftmaxSubject, Softmax> {
 public:
  explicit SoftmaxSubject(Arguments& arguments)
      : CallSubject({arguments.Datatype(), {}, {}}), is_tame_(arguments.ConsumeBool()) {
    call_.output = arguments.ConsumeBool() ? arguments.Datatype() : call_.input;
    call_.flags =
        DrawFlags(arguments, LUTRA_FLAG_LOG | LUTRA_FLAG_CAUSAL | LUTRA_FLAG_MASKED_ROWS_ZERO);
    if (arguments.ConsumeBool()) call_.scale = arguments.Float();
    if (arguments.ConsumeBool())
      call_.mask = arguments.ConsumeBool() ? lutra_datatype_bool : arguments.Datatype();
    call_.input_quantization = arguments.Quantization(call_.input);
    call_.output_quantization = arguments.Quantization(call_.output);
  }
  void DrawShapes(Arguments& arguments) {
    call_.shape = arguments.AnyShape();
    call_.axis = arguments.ConsumeBool() ? arguments.Axis(call_.shape) : -1;
    call_.mask_shape = arguments.Within(call_.shape);
    call_.mask_strides.resize(arguments.ConsumeBool() ? call_.mask_shape.size() : 0);
    for (size_t& stride : call_.mask_strides) stride = arguments.Extent();
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return Softmax::Setup(op, b.workspace, b.inputs[0], Mask(b), b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return call_.RunEagerly(b.inputs[0], Mask(b), b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{call_.input, Count(call_.shape)}, {call_.MaskStorage(), call_.MaskSpan()}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{call_.output, Count(shape)}};
  }
  void Prepare(std::vector<Bytes>& inputs) const override {
    if (!is_tame_) return;
    Tame(call_.input, inputs[0]);
    Tame(call_.MaskStorage(), inputs[1]);
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    return status == lutra_status_success && shape == call_.shape &&
           FindFault(call_, Unpack(call_.input, inputs[0]), Unpack(call_.MaskStorage(), inputs[1]),
                     Unpack(call_.output, outputs[0]))
               .empty();
  }

 private:
  [[nodiscard]] void* Mask(const Buffers& b) const {
    return call_.mask == lutra_datatype_invalid ? nullptr : b.inputs[1];
  }

  bool is_tame_;
};

class NormSubject : public CallSubject<NormSubject, Norm> {
 public:
  explicit NormSubject(Arguments& arguments)
      : CallSubject({arguments.UpTo(lutra_norm_l2), arguments.Datatype(), 0, 0, arguments.Float()}),
        parts_(arguments.ConsumeIntegral<uint8_t>()) {
    call_.flags = arguments.NoFlags();
  }
  void DrawShapes(Arguments& arguments) {
    call_.rows = arguments.Extent();
    call_.channels = arguments.Extent();
    call_.input_stride = DrawStride(arguments, call_.channels);
    call_.output_stride = DrawStride(arguments, call_.channels);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return Norm::Setup(op, b.workspace, Addresses(b));
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return call_.RunEagerly(Addresses(b), pool);
  }
  // The optional tensors are kept apart from these, since setup must refuse any of these as NULL.
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{call_.datatype, call_.Span(call_.input_stride)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape&) const override {
    return {{call_.datatype, call_.Span(call_.output_stride)}};
  }
  void Prepare(std::vector<Bytes>& inputs) const override {
    if (parts_ & 8) Tame(call_.datatype, inputs[0]);
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const std::vector<Bits> x = Unpack(call_.datatype, inputs[0]), none;
    return status == lutra_status_success && shape == Shape{call_.rows, call_.channels} &&
           FindFault(call_,
                     {x, parts_ & 1 ? x : none, parts_ & 2 ? x : none, parts_ & 4 ? x : none},
                     Unpack(call_.datatype, outputs[0]))
               .empty();
  }

 private:
  [[nodiscard]] NormAddresses Addresses(const Buffers& b) const {
    void* x = b.inputs[0];
    return {x,
            parts_ & 1 ? x : nullptr,
            parts_ & 2 ? x : nullptr,
            parts_ & 4 ? x : nullptr,
            nullptr,
            b.outputs[0]};
  }

  // Bits 0, 1 and 2 ask for the input as the residual, the weight and the bias.
  uint8_t parts_;
};

class RopeSubject : public CallSubject<RopeSubject, Rope> {
 public:
  explicit RopeSubject(Arguments& arguments)
      : CallSubject(
            {arguments.Datatype(), 0, 0, 0, 0, 0, DrawFlags(arguments, LUTRA_FLAG_INTERLEAVED)}) {}
  void DrawShapes(Arguments& arguments) {
    for (size_t* extent : {&call_.batch_size, &call_.tokens, &call_.heads})
      *extent = arguments.Extent();
    call_.rotary_channels = arguments.Strays() ? arguments.Extent() : 2 * arguments.Extent();
    call_.channels = DrawStride(arguments, call_.rotary_channels);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return Rope::Setup(op, nullptr, b.inputs[0], b.inputs[1], b.inputs[2], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return call_.RunEagerly(b.inputs[0], b.inputs[1], b.inputs[2], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{call_.datatype, call_.Elements()}, {kFp32, call_.Angles()}, {kFp32, call_.Angles()}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{call_.datatype, Count(shape)}};
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const lutra_datatype type = call_.datatype;
    const std::vector<Bits> y = Unpack(type, outputs[0]);
    const std::vector<Bits> expected = Expected(call_, Unpack(type, inputs[0]),
                                                Unpack(kFp32, inputs[1]), Unpack(kFp32, inputs[2]));
    return status == lutra_status_success &&
           shape == Shape{call_.batch_size, call_.tokens, call_.heads, call_.channels} &&
           std::equal(y.begin(), y.end(), expected.begin(),
                      [&](Bits a, Bits b) { return SameElement(type, a, b); });
  }
};

class SampleSubject : public CallSubject<SampleSubject, Sample> {
 public:
  explicit SampleSubject(Arguments& arguments)
      : CallSubject({arguments.Datatype(), {0, 1, 0, 0}, 0, 0}), is_tame_(!arguments.Strays()) {
    for (float* parameter :
         {&call_.sampling.temperature, &call_.sampling.top_p, &call_.sampling.min_p}) {
      if (arguments.ConsumeBool()) *parameter = arguments.Float();
    }
    if (arguments.ConsumeBool()) call_.sampling.top_k = static_cast<uint32_t>(arguments.Extent());
    call_.flags = arguments.NoFlags();
  }
  void DrawShapes(Arguments& arguments) {
    call_.rows = arguments.Extent();
    call_.channels = arguments.Extent();
    call_.stride = DrawStride(arguments, call_.channels);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return Sample::Setup(op, b.workspace, b.inputs[0], b.inputs[1], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return call_.RunEagerly(b.inputs[0], b.inputs[1], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{call_.datatype, call_.Span()}, {kFp32, call_.rows}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{kInt32, Count(shape)}};
  }
  void Prepare(std::vector<Bytes>& inputs) const override {
    if (is_tame_) Tame(call_.datatype, inputs[0]);
    inputs[1] = Pack(kFp32, Uniform(kFp32, call_.rows, 0.5, 0.4999, call_.channels));
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const std::vector<Bits> logits = Unpack(call_.datatype, inputs[0]),
                            draws = Unpack(kFp32, inputs[1]), tokens = Unpack(kInt32, outputs[0]);
    bool are_allowed = true;
    for (size_t row = 0; row < call_.rows; row++) {
      const Distribution distribution(call_, logits, row);
      if (!distribution.IsValid()) return status == lutra_status_invalid_parameter;
      are_allowed &=
          distribution.Allows(static_cast<float>(ValueOf(kFp32, draws[row])), tokens[row]);
    }
    return status == lutra_status_success && shape == Shape{call_.rows} && are_allowed;
  }

 private:
  bool is_tame_;
};

const FuzzedFamily kSoftmax("softmax", Draw<SoftmaxSubject>), kNorm("normalize", Draw<NormSubject>),
    kRope("rope", Draw<RopeSubject>), kSample("sample", Draw<SampleSubject>);

}  // namespace
}  // namespace lutra::test
