#include "test/fuzz/subject.h"
#include "test/support/fused_reference.h"

namespace lutra::test {
namespace {

class SelectSubject : public SubjectOf<SelectSubject> {
 public:
  explicit SelectSubject(Arguments& arguments)
      : type_(arguments.Datatype()), flags_(arguments.NoFlags()) {}
  void DrawShapes(Arguments& arguments) {
    Random random(arguments.ConsumeIntegral<uint16_t>());
    const Shape full = arguments.AnyShape();
    for (View& view : views_) view = RandomView(random, arguments.Within(full));
  }
  lutra_status Create(lutra_operator_t* op) const override {
    return lutra_create_select_nd(type_, flags_, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const override {
    return lutra_reshape_select_nd(op, Layouts().data(), pool);
  }
  lutra_status Setup(lutra_operator_t op, const Buffers& b) const override {
    return lutra_setup_select_nd(op, b.inputs[0], b.inputs[1], b.inputs[2], b.outputs[0]);
  }
  lutra_status RunEagerly(const Buffers& b, pthreadpool_t pool) const override {
    return lutra_run_select_nd(type_, flags_, Layouts().data(), b.inputs[0], b.inputs[1],
                               b.inputs[2], b.outputs[0], pool);
  }
  [[nodiscard]] std::vector<Tensor> Inputs() const override {
    return {{kBool, views_[0].Span()}, {type_, views_[1].Span()}, {type_, views_[2].Span()}};
  }
  [[nodiscard]] std::vector<Tensor> Outputs(const Shape& shape) const override {
    return {{type_, Count(shape)}};
  }
  [[nodiscard]] bool IsRight(const Shape& shape, lutra_status status,
                             const std::vector<Bytes>& inputs,
                             const std::vector<Bytes>& outputs) const override {
    const std::vector<size_t> at[] = {views_[0].Offsets(shape), views_[1].Offsets(shape),
                                      views_[2].Offsets(shape)};
    const size_t size = lutra_datatype_size(type_);
    for (size_t i = 0; i < at[0].size(); i++) {
      const size_t chosen = inputs[0][at[0][i]] ? 1 : 2;
      if (std::memcmp(&outputs[0][i * size], &inputs[chosen][at[chosen][i] * size], size) != 0)
        return false;
    }
    return status == lutra_status_success;
  }

 private:
  [[nodiscard]] std::vector<lutra_layout> Layouts() const {
    std::vector<lutra_layout> layouts;
    for (const View& view : views_)
      layouts.push_back({view.shape.size(), view.shape.data(), view.strides.data()});
    return layouts;
  }

  lutra_datatype type_;
  uint32_t flags_;
  View views_[3];
};

const FuzzedFamily kFamily("select", Draw<SelectSubject>);

}  // namespace
}  // namespace lutra::test
