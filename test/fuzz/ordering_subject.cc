#include "test/fuzz/subject.h"
#include "test/support/int64_reference.h"
#include "test/support/ordering_calls.h"

namespace lutra::test {
namespace {

class OrderingSubject : public SubjectOf<OrderingSubject> {
 public:
  OrderingSubject(Arguments& arguments, Kind kind)
      : ordering_{kind, arguments.Datatype(),        {},
                  0,    arguments.UpTo(kDescending), arguments.IndexType()},
        flags_(arguments.Strays() ? LUTRA_FLAG_ZERO_K_IS_EMPTY : arguments.NoFlags()) {}
  void DrawShapes(Arguments& arguments) {
    ordering_.shape = arguments.AnyShape();
    ordering_.axis = arguments.Axis(ordering_.shape);
    ordering_.k = ordering_.kind == Kind::kTopk ? arguments.Extent() : 0;
  }
  lutra_status Create(lutra_operator_t* op) const override {
    return test::Create(ordering_, flags_, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size,
                       pthreadpool_t pool) const override {
    return test::Reshape(ordering_, op, workspace_size, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return test::Setup(ordering_, op, b.workspace, b.inputs[0], b.outputs[0],
                       HasIndices() ? b.outputs[1] : nullptr);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return test::RunEagerly(ordering_, b.inputs[0], b.outputs[0],
                            HasIndices() ? b.outputs[1] : nullptr, pool, flags_);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{ordering_.datatype, Count(ordering_.shape)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{ordering_.datatype, ordering_.kind == Kind::kArgsort ? 0 : Count(shape)},
            {ordering_.index_datatype, HasIndices() ? Count(shape) : 0}};
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    if (flags_ != 0 && ordering_.k == 0) return status == lutra_status_success && Count(shape) == 0;
    const Ordered expected = ordering_.datatype == kInt64
                                 ? ExpectedWideOrder(ordering_, UnpackWide(kInt64, inputs[0]))
                                 : Expected(ordering_, Unpack(ordering_.datatype, inputs[0]));
    return status == lutra_status_success && outputs[0] == expected.values &&
           (!HasIndices() || outputs[1] == expected.indices);
  }

 private:
  [[nodiscard]] bool HasIndices() const {
    return ordering_.kind != Kind::kSort && ordering_.index_datatype != lutra_datatype_invalid;
  }

  Ordering ordering_;
  uint32_t flags_;
};

const FuzzedFamily kSort("sort", Draw<OrderingSubject, Kind::kSort>);
const FuzzedFamily kArgsort("argsort", Draw<OrderingSubject, Kind::kArgsort>);
const FuzzedFamily kTopk("topk", Draw<OrderingSubject, Kind::kTopk>);

}  // namespace
}  // namespace lutra::test
