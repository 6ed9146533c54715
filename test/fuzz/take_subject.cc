#include <algorithm>

#include "test/fuzz/subject.h"

namespace lutra::test {
namespace {

class TakeSubject : public SubjectOf<TakeSubject> {
 public:
  explicit TakeSubject(Arguments& arguments)
      : take_{arguments.Datatype(),
              arguments.UpTo(kInt64, kInt32),
              arguments.UpTo(lutra_take_mode_wrap),
              {},
              {}},
        flags_(arguments.NoFlags()) {}
  void DrawShapes(Arguments& arguments) {
    take_.data_shape = arguments.AnyShape();
    take_.indices_shape = arguments.AnyShape();
    take_.axis = arguments.Axis(take_.data_shape);
    take_.batch_dims = static_cast<size_t>(arguments.Between(0, 2));
    for (size_t d = 0;
         d < std::min({take_.batch_dims, take_.data_shape.size(), take_.indices_shape.size()}); d++)
      take_.indices_shape[d] = arguments.Strays() ? arguments.Extent() : take_.data_shape[d];
    reach_ = arguments.Between(0, 9);
  }
  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_take_nd(take_.datatype, take_.index_datatype, take_.mode, flags_, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    const Shape &d = take_.data_shape, &i = take_.indices_shape;
    return lutra_reshape_take_nd(op, d.size(), d.data(), i.size(), i.data(), take_.axis,
                                 take_.batch_dims, pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_take_nd(op, b.inputs[0], b.inputs[1], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    const Shape &d = take_.data_shape, &i = take_.indices_shape;
    return lutra_run_take_nd(take_.datatype, take_.index_datatype, take_.mode, flags_, d.size(),
                             d.data(), i.size(), i.data(), take_.axis, take_.batch_dims,
                             b.inputs[0], b.inputs[1], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{take_.datatype, Count(take_.data_shape)},
            {take_.index_datatype, Count(take_.indices_shape)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{take_.datatype, Count(shape)}};
  }
  void Prepare(std::vector<Bytes>& inputs) const override {
    inputs[1] = PackIndices(take_.index_datatype, Indices());
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const std::optional<Bytes> expected = Expected(take_, inputs[0], Indices());
    if (!expected) return status == lutra_status_invalid_parameter;
    return status == lutra_status_success && shape == OutputShape(take_) && outputs[0] == *expected;
  }

 private:
  [[nodiscard]] std::vector<int64_t> Indices() const {
    Random random(static_cast<uint64_t>(reach_));
    std::vector<int64_t> indices(Count(take_.indices_shape));
    for (int64_t& index : indices) {
      index = static_cast<int32_t>(random.Next()) % (int64_t{reach_} * reach_ + 1);
      if (take_.index_datatype == kQuint8) index = std::abs(index) & 255;
    }
    return indices;
  }

  Take take_;
  uint32_t flags_;
  int reach_ = 0;
};

const FuzzedFamily kFamily("take", Draw<TakeSubject>);

}  // namespace
}  // namespace lutra::test
