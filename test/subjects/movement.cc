#include <numeric>
#include <type_traits>

#include "test/subjects/subject.h"
#include "test/support/movement_reference.h"

namespace lutra::test {
namespace {

using namespace movement;

Shape DrawPermutation(Arguments& draw, size_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (size_t d = 1; d < rank; d++) std::swap(order[d], order[d - draw.Below(d + 1)]);
  return order;
}

// Mostly those of a tensor with its dimensions in any order, and with gaps, repeats or flips.
Strides DrawStrides(Arguments& draw, const Shape& shape, bool may_flip) {
  if (draw.Bool()) return {};
  Strides strides(shape.size());
  size_t stride = 1;
  for (const size_t d : DrawPermutation(draw, shape.size())) {
    stride += draw.Below(4) == 3;
    const auto factor = static_cast<size_t>(draw.OneOf({1, 1, 1, 1, 0, may_flip ? -1 : 1}));
    strides[d] = static_cast<ptrdiff_t>((draw.Rarely() ? draw.Extent() : stride) * factor);
    stride *= shape[d];
  }
  return strides;
}

void DrawShapes(Arguments& draw, Copy& job) {
  job.shape = draw.AnyShape();
  job.input_strides = DrawStrides(draw, job.shape, true);
  job.output_strides = DrawStrides(draw, job.shape, true);
}

void DrawShapes(Arguments& draw, Transpose& job) {
  job.shape = draw.AnyShape();
  job.permutation = DrawPermutation(draw, job.shape.size());
  for (size_t& d : job.permutation) d = draw.Rarely() ? draw.Extent() : d;
}

void DrawShapes(Arguments& draw, Pad& job) {
  job.shape = job.before = job.after = draw.AnyShape();
  for (Shape* side : {&job.before, &job.after}) {
    for (size_t& padding : *side) padding = draw.Bool() ? 0 : draw.Extent();
  }
}

void DrawShapes(Arguments& draw, ModePad& job) {
  job.shape = draw.AnyShape();
  for (Strides* side : {&job.before, &job.after}) {
    side->resize(job.shape.size());
    for (ptrdiff_t& count : *side)
      count =
          static_cast<ptrdiff_t>(draw.Extent() * static_cast<size_t>(draw.OneOf({0, 0, 1, 1, -1})));
  }
}

void DrawShapes(Arguments& draw, Concatenate& job) {
  Shape shape = draw.AnyShape();
  job.axis = draw.Axis(shape);
  for (Layout& layout : job.layouts) {
    if (AxisOf(shape, job.axis) < shape.size()) shape[AxisOf(shape, job.axis)] = draw.Extent();
    layout.shape = draw.Rarely() ? draw.AnyShape() : shape;
    layout.strides = DrawStrides(draw, layout.shape, false);
  }
}

template <typename Call>
struct MovementSubject : SubjectOf<MovementSubject<Call>, Call> {
  void DrawCreate(Arguments& draw) override {
    Call::element_size = draw.Rarely() ? draw.Extent() : size_t{1} << draw.Below(4);
    Call::flags = draw.Flags();
    if constexpr (std::is_same_v<Call, Concatenate>) Call::layouts.resize(draw.Below(8));
    if constexpr (std::is_same_v<Call, ModePad>) Call::pad_mode = draw.Named(lutra_pad_mode_name);
  }
  void DrawReshape(Arguments& draw) override { DrawShapes(draw, *this); }
  Shape ExpectedShape() const override { return Call::Output().shape; }
  std::vector<Tensor> Tensors() const override {
    const size_t size = Call::element_size;
    const lutra_datatype type = size == 1   ? kQuint8
                                : size == 2 ? kQint16
                                : size == 4 ? kQint32
                                            : kInt64;
    std::vector<Tensor> tensors;
    for (const Layout& layout : Call::Inputs()) tensors.push_back({kInput, type, layout.Span()});
    tensors.push_back({kCopy, type, Call::Output().Span()});
    return tensors;
  }
  bool IsRight(const Data& data) const override {
    Bytes expected(data.back().size());
    Call::Apply(data, expected);
    return data.back() == expected;
  }
};

template <typename Call>
auto Of(const Call& call) {
  return MovementSubject<Call>::Of(call);
}

Cases Digests() {
  Cases cases;
  for (const size_t size : {1, 2, 4, 8}) {
    const std::string bytes = "_" + std::to_string(size);
    cases.insert(cases.end(),
                 {{"slice" + bytes, Of(Copy(size, {9, 150}, {161, 1}))},
                  {"flip" + bytes, Of(Copy(size, {3, 530}, {530, -1}))},
                  {"expand" + bytes, Of(Copy(size, {9, 150}, {1, 0}))},
                  {"transpose" + bytes, Of(Transpose(size, {131, 133 / size}, {1, 0}))},
                  {"transpose_to_pixels" + bytes, Of(Transpose(size, {3, 500}, {1, 0}))},
                  {"transpose_to_planes" + bytes, Of(Transpose(size, {500, 3}, {1, 0}))},
                  {"transpose_3_by_3" + bytes, Of(Transpose(size, {170, 3, 3}, {0, 2, 1}))},
                  {"constant_pad" + bytes, Of(Pad(size, {2, 5, 150}, {0, 1, 2}, {1, 1, 3}))},
                  {"reflect_pad" + bytes,
                   Of(ModePad(lutra_pad_mode_reflect, size, {5, 150}, {2, -3}, {7, 9}))},
                  {"concatenate" + bytes, Of(Concatenate(size, {{{9, 150}}, {{9, 7}}}, 1))}});
  }
  return cases;
}

// Copying is cheap, so it takes more than usual to be shared between threads.
Cases LargeCases() {
  const Shape shape = {2 * kRows, kColumns};
  const Layout fifth = {{2 * kRows, kColumns / 5}}, transposed = {shape, {1, 2 * kRows}};
  return {{"copy", Of(Copy(8, shape, {kColumns + 1, -1}))},
          {"transpose", Of(Transpose(8, shape, {1, 0}))},
          {"constant pad", Of(Pad(8, shape, {1, 2}, {3, 4}))},
          {"wrap pad", Of(ModePad(lutra_pad_mode_wrap, 8, shape, {1, -2}, {3, 4}))},
          {"concatenate of four",
           Of(Concatenate(8, {transposed, fifth, fifth, fifth}, 1)),
           AnyValues,
           {2, 0}},
          {"concatenate of five", Of(Concatenate(8, std::vector(5, fifth), 1)), AnyValues, {2, 1}}};
}

const Family kFamily("movement",
                     {{Of(Copy()), Of(Transpose()), Of(Pad()), Of(ModePad()), Of(Concatenate())},
                      Digests,
                      LargeCases});

}  // namespace
}  // namespace lutra::test
