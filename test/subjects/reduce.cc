#include "test/subjects/subject.h"
#include "test/support/reduction_reference.h"

namespace lutra::test {
namespace {

using namespace reductions;

// What reduce, cumsum and pooling have alike.
template <typename Self, typename Call>
struct ReductionSubject : SubjectOf<Self, Call> {
  Shape ExpectedShape() const override { return OutputShape(AsCall()); }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, InputType(AsCall()), Count(Call::shape)},
            {kOutput, OutputType(AsCall()), Count(ExpectedShape())}};
  }
  bool IsRight(const Data& data) const override {
    return data[1].empty() || FindFault(AsCall(), data[0], data[1]).empty();
  }
  const Call& AsCall() const { return *this; }
};

struct ReduceSubject : ReductionSubject<ReduceSubject, Reduce> {
  void DrawCreate(Arguments& draw) override {
    static const std::vector<Reduce> supported = SupportedReductions();
    *this = *Of(draw.OneOf(supported));
    if (draw.Rarely()) type = draw.Named(lutra_reduce_operator_name);
    if (draw.Rarely()) input = draw.Datatype();
    if (draw.Rarely()) output = draw.Datatype();
    input_quantization = draw.Quantization(input);
    output_quantization = draw.Quantization(output);
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    shape = draw.AnyShape();
    axes.clear();
    for (size_t d = 0; d < shape.size(); d++) {
      if (draw.Bool()) axes.push_back(static_cast<int32_t>(d));
    }
    if (draw.Below(5) == 4) axes.push_back(draw.Axis(shape));
  }
};

struct CumsumSubject : ReductionSubject<CumsumSubject, Cumsum> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    flags = draw.Flags();
  }
  void DrawReshape(Arguments& draw) override {
    shape = draw.AnyShape();
    axis = draw.Axis(shape);
  }
};

lutra_window DrawWindow(Arguments& draw) {
  lutra_window window;
  for (size_t axis = 0; axis < 2; axis++) {
    // Never large, since the reference visits every element of a window.
    window.size[axis] = draw.Below(7);
    window.stride[axis] = draw.Between(1, 3);
    window.dilation[axis] = draw.Between(1, 2);
    window.padding_before[axis] = draw.Between(0, 2);
    window.padding_after[axis] = draw.Between(0, 2);
  }
  return window;
}

Shape DrawImages(Arguments& draw) {
  return {static_cast<size_t>(draw.Between(0, 2)), draw.Extent(), draw.Extent(), draw.Extent()};
}

struct PoolingSubject : ReductionSubject<PoolingSubject, Pooling> {
  void DrawCreate(Arguments& draw) override {
    type = draw.Named(lutra_pooling_name);
    datatype = draw.Datatype();
    quantization = draw.Quantization(datatype);
    flags = draw.Flags(LUTRA_FLAG_CEIL_MODE);
    if (type == lutra_pooling_average)
      flags |= draw.OneOf({0, LUTRA_FLAG_COUNT_PADDING, LUTRA_FLAG_ARITHMETIC_TFLITE});
    window = DrawWindow(draw);
  }
  void DrawReshape(Arguments& draw) override { shape = DrawImages(draw); }
};

struct ArgmaxPoolingSubject : SubjectOf<ArgmaxPoolingSubject, ArgmaxPooling> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    index_datatype = draw.IndexType();
    flags = draw.Flags(LUTRA_FLAG_CEIL_MODE);
    window = DrawWindow(draw);
  }
  void DrawReshape(Arguments& draw) override { shape = DrawImages(draw); }
  Shape ExpectedShape() const override { return OutputShape(AsMax()); }
  std::vector<Tensor> Tensors() const override {
    const size_t count = Count(ExpectedShape());
    return {{kInput, datatype, Count(shape)},
            {kOutput, datatype, count},
            {kOutput, index_datatype, count}};
  }
  bool IsRight(const Data& data) const override {
    return FindFault(*this, data[0], data[1], data[2]).empty();
  }
};

// One NaN or infinity would hide all the rest of a sum.
Bytes Finite(lutra_datatype type, size_t count, uint64_t seed) {
  return RandomTensor(type, count, Mix::kOrdinary, seed);
}

Cases Digests() {
  Cases cases;
  for (Reduce reduce : SupportedReductions()) {
    reduce.input_quantization = kCodes;
    reduce.output_quantization = {5, 0.9f, 0, 0};
    const std::string name =
        Name(Name(lutra_reduce_operator_name(reduce.type), reduce.input), reduce.output);
    cases.push_back(
        {"reduce_rows_" + name, ReduceSubject::Of(reduce.Over({21, 300}, {1})), Finite});
    cases.push_back(
        {"reduce_columns_" + name, ReduceSubject::Of(reduce.Over({41, 150}, {0})), Finite});
  }
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kInt32, kInt64}) {
    cases.push_back({Name("cumsum_rows", type), CumsumSubject::Of({type, {5, 300}, 1}), Finite});
    cases.push_back(
        {Name("cumsum_columns", type), CumsumSubject::Of({type, {10, 150}, 0}), Finite});
  }
  const auto add_pooling = [&](const char* name, lutra_pooling type, lutra_datatype datatype,
                               uint32_t flags) {
    const Pooling pooling = {type, datatype, SquareWindow(3, 2, 1), flags, {1, 5, 7, 150}, kCodes};
    cases.push_back({Name(name, datatype), PoolingSubject::Of(pooling), Finite});
  };
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kQint8, kQuint8, kQint16}) {
    add_pooling("pooling_max", lutra_pooling_max, type, 0);
    add_pooling("pooling_average", lutra_pooling_average, type, 0);
    if (IsByteCode(type))
      add_pooling("pooling_average_tflite", lutra_pooling_average, type,
                  LUTRA_FLAG_ARITHMETIC_TFLITE);
    if (type == kQint16) continue;
    cases.push_back(
        {Name("pooling_argmax", type),
         ArgmaxPoolingSubject::Of({type, kInt64, SquareWindow(3, 2, 1), 0, {1, 5, 7, 45}})});
  }
  return cases;
}

// An eager call allocates only if it needs a workspace.
Cases LargeCases() {
  const auto reduce = ReduceSubject::Of;
  const auto pool = PoolingSubject::Of;
  const Reduce mean = {lutra_reduce_mean, kFp32, kFp32},
               argmax = {lutra_reduce_argmax, kFp32, kInt64};
  const Reduce codes = {lutra_reduce_mean_squared, kQint8, kQint8, kCodes, {0, 0.3f, 0, 0}};
  const Shape images = {2, 40, 40, kColumns};
  return {{"mean of rows", reduce(mean.Over({8 * kRows, kColumns}, {1})), Finite},
          {"mean of columns", reduce(mean.Over({8 * kRows, kColumns}, {0})), Finite, {1, 1}},
          {"mean of codes", reduce(codes.Over({kRows, 32, kColumns}, {0, 2})), Finite, {1, 1}},
          {"argmax", reduce(argmax.Over({8 * kElements}, {0})), Finite, {1, 1}},
          {"cumsum", CumsumSubject::Of({kFp32, {kRows, kColumns}, 0}), Finite},
          {"max pooling", pool({lutra_pooling_max, kFp32, SquareWindow(2, 2), 0, images}), Finite},
          {"argmax pooling",
           ArgmaxPoolingSubject::Of({kFp32, kInt32, SquareWindow(2, 2), 0, {1, 30, 30, kColumns}}),
           Finite},
          {"average pooling",
           pool({lutra_pooling_average, kFp32, SquareWindow(3, 2, 1), 0, images}),
           Finite,
           {1, 1}}};
}

const Family kFamily("reduce", {{ReduceSubject::Of(), CumsumSubject::Of(), PoolingSubject::Of(),
                                 ArgmaxPoolingSubject::Of()},
                                Digests,
                                LargeCases});

}  // namespace
}  // namespace lutra::test
