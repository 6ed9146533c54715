#include "test/fuzz/subject.h"
#include "test/support/fused_reference.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

class BinarySubject : public SubjectOf<BinarySubject> {
 public:
  explicit BinarySubject(Arguments& arguments) {
    binary_.type = arguments.BinaryOperator();
    binary_.datatype = arguments.Datatype();
    for (auto* side : {&binary_.a, &binary_.b, &binary_.output})
      *side = arguments.Quantization(binary_.datatype);
    binary_.flags = arguments.Arithmetic();
  }
  void DrawShapes(Arguments& arguments) {
    const Shape full = arguments.AnyShape();
    a_ = arguments.Within(full);
    b_ = arguments.Within(full);
  }
  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_binary_elementwise_nd(binary_.type, binary_.datatype, &binary_.a,
                                              &binary_.b, &binary_.output, binary_.flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_binary_elementwise_nd(op, a_.size(), a_.data(), b_.size(), b_.data(),
                                               pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_binary_elementwise_nd(op, b.inputs[0], b.inputs[1], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return lutra_run_binary_elementwise_nd(
        binary_.type, binary_.datatype, &binary_.a, &binary_.b, &binary_.output, binary_.flags,
        a_.size(), a_.data(), b_.size(), b_.data(), b.inputs[0], b.inputs[1], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{binary_.datatype, Count(a_)}, {binary_.datatype, Count(b_)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{OutputType(binary_), Count(shape)}};
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const lutra_datatype type = binary_.datatype;
    const std::vector<size_t> in_a = DenseView(a_).Offsets(shape),
                              in_b = DenseView(b_).Offsets(shape);
    for (size_t i = 0; i < in_a.size(); i += JudgingStep(in_a.size())) {
      const int64_t a = LoadWide(type, inputs[0], in_a[i]), b = LoadWide(type, inputs[1], in_b[i]);
      const int64_t y = LoadWide(OutputType(binary_), outputs[0], i);
      if (type == kInt64 ? y != ExpectedWide(binary_.type, a, b)
                         : !Judge(binary_, a, b, y).is_right)
        return false;
    }
    return status == lutra_status_success;
  }

 private:
  Binary binary_ = {};
  Shape a_, b_;
};

const FuzzedFamily kFamily("binary", Draw<BinarySubject>);

}  // namespace
}  // namespace lutra::test
