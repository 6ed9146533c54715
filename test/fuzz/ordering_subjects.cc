#include "test/fuzz/subject.h"
#include "test/support/ordering_calls.h"

namespace lutra::test {
namespace {

class OrderingSubject : public SubjectOf<OrderingSubject> {
 public:
  OrderingSubject(Arguments& arguments, Kind kind)
      : ordering_{kind, arguments.Datatype(),        {},
                  0,    arguments.UpTo(kDescending), arguments.IndexType()},
        flags_(arguments.NoFlags()) {}
  void DrawShapes(Arguments& arguments) {
    ordering_.shape = arguments.AnyShape();
    ordering_.axis = arguments.Axis(ordering_.shape);
    ordering_.k = ordering_.kind == Kind::kTopk ? arguments.Extent() : 0;
  }
  [[nodiscard]] int Family() const override { return 4 + static_cast<int>(ordering_.kind); }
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
                            HasIndices() ? b.outputs[1] : nullptr, pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{ordering_.datatype, Count(ordering_.shape)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{ordering_.datatype, ordering_.kind == Kind::kArgsort ? 0 : Count(shape)},
            {ordering_.index_datatype, HasIndices() ? Count(shape) : 0}};
  }
  [[nodiscard]] bool IsRight(const Shape&, lutra_status status, const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const Ordered expected = Expected(ordering_, Unpack(ordering_.datatype, inputs[0]));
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

class SearchSubject : public SubjectOf<SearchSubject> {
 public:
  explicit SearchSubject(Arguments& arguments)
      : type_(arguments.Datatype()),
        index_type_(arguments.IndexType()),
        side_(arguments.UpTo(lutra_side_right)),
        flags_(arguments.NoFlags()) {}
  void DrawShapes(Arguments& arguments) {
    sequence_ = arguments.AnyShape();
    values_ = sequence_.size() < 2 || arguments.Strays() ? arguments.AnyShape() : sequence_;
    if (!values_.empty()) values_.back() = arguments.Extent();
  }
  [[nodiscard]] int Family() const override { return 7; }
  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_searchsorted_nd(type_, index_type_, side_, flags_, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_searchsorted_nd(op, sequence_.size(), sequence_.data(), values_.size(),
                                         values_.data(), pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_searchsorted_nd(op, b.inputs[0], b.inputs[1], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return lutra_run_searchsorted_nd(type_, index_type_, side_, flags_, sequence_.size(),
                                     sequence_.data(), values_.size(), values_.data(), b.inputs[0],
                                     b.inputs[1], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{type_, Count(sequence_)}, {type_, Count(values_)}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{index_type_, Count(shape)}};
  }
  void Prepare(std::vector<Bytes>& inputs) const override {
    inputs[0] = Expected({Kind::kTopk, type_, sequence_}, Unpack(type_, inputs[0])).values;
  }
  [[nodiscard]] bool IsRight(const Shape&, lutra_status status, const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const size_t rows = Count({sequence_.begin(), sequence_.end() - 1});
    return status == lutra_status_success &&
           outputs[0] ==
               PackIndices(index_type_, ExpectedPlaces(type_, side_, rows, Unpack(type_, inputs[0]),
                                                       Unpack(type_, inputs[1])));
  }

 private:
  lutra_datatype type_, index_type_;
  lutra_side side_;
  uint32_t flags_;
  Shape sequence_, values_;
};

class TakeSubject : public SubjectOf<TakeSubject> {
 public:
  explicit TakeSubject(Arguments& arguments)
      : take_{arguments.UpTo(kFp64, kFp32),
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
  [[nodiscard]] int Family() const override { return 8; }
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

}  // namespace

std::unique_ptr<Subject> DrawOrdering(Arguments& arguments) {
  const int family = arguments.ConsumeIntegralInRange(0, 4);
  if (family == 3) return std::make_unique<SearchSubject>(arguments);
  if (family == 4) return std::make_unique<TakeSubject>(arguments);
  return std::make_unique<OrderingSubject>(arguments, static_cast<Kind>(family));
}

}  // namespace lutra::test
