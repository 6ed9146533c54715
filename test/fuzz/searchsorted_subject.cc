#include "test/fuzz/subject.h"
#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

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
    const Ordering sorting = {Kind::kTopk, type_, sequence_};
    inputs[0] = type_ == kInt64 ? ExpectedWideOrder(sorting, UnpackWide(type_, inputs[0])).values
                                : Expected(sorting, Unpack(type_, inputs[0])).values;
  }
  [[nodiscard]] bool IsRight(const Shape&, lutra_status status, const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const size_t rows = Count({sequence_.begin(), sequence_.end() - 1});
    const Wides places = type_ == kInt64
                             ? ExpectedWidePlaces(side_, rows, UnpackWide(type_, inputs[0]),
                                                  UnpackWide(type_, inputs[1]))
                             : ExpectedPlaces(type_, side_, rows, Unpack(type_, inputs[0]),
                                              Unpack(type_, inputs[1]));
    return status == lutra_status_success && outputs[0] == PackIndices(index_type_, places);
  }

 private:
  lutra_datatype type_, index_type_;
  lutra_side side_;
  uint32_t flags_;
  Shape sequence_, values_;
};

const FuzzedFamily kFamily("searchsorted", Draw<SearchSubject>);

}  // namespace
}  // namespace lutra::test
