#include "test/support/reduction_reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "test/support/inputs.h"
#include "test/support/quantized_reference.h"

namespace lutra::test::reductions {
namespace {

// An element of any size, zero-extended.
using Element = uint64_t;
using Row = std::vector<Element>;

Element Truncated(lutra_datatype type, uint64_t bits) {
  return bits & UINT64_MAX >> (64 - 8 * lutra_datatype_size(type));
}

double Real(lutra_datatype type, Element element) {
  return ValueOf(type, static_cast<Bits>(element));
}

int64_t Whole(lutra_datatype type, Element element) {
  if (type == kBool) return element != 0;
  return type == kInt64 ? static_cast<int64_t>(element) : static_cast<int64_t>(Real(type, element));
}

bool IsNan(lutra_datatype type, Element element) {
  return IsFloat(type) && std::isnan(Real(type, element));
}

bool Same(lutra_datatype type, Element a, Element b) {
  return a == b || (IsNan(type, a) && IsNan(type, b));
}

Element RandomFloat(lutra_datatype type, Mix mix, bool is_high, Random& random) {
  const Element sign = Element{1} << (8 * SizeOf(type) - 1), infinity = BitsOf(type, INFINITY);
  const uint32_t draw = random.Next();
  const Element any_sign = (draw & 1) != 0 ? sign : 0;
  if (mix == Mix::kFewValues) return any_sign | (draw % 14 < 2 ? BitsOf(type, 1) : 0);
  if (mix == Mix::kEnds) return infinity | (is_high ? 0 : sign);
  if (mix == Mix::kRareSpecials && draw >> 24 == 0) {
    const Element specials[] = {infinity, infinity + 1, sign - 1, infinity - 1, 1, 0};
    return any_sign | specials[random.Between(0, 5)];
  }
  const Element least = BitsOf(type, 0x1p-4), most = BitsOf(type, 8);
  return (mix == Mix::kNegative ? sign : any_sign) | (least + random.Next() % (most - least));
}

Element RandomInteger(lutra_datatype type, Mix mix, bool is_high, Random& random) {
  const Element top = Element{1} << (8 * lutra_datatype_size(type) - 1);
  const Element lowest = type == kQuint8 || type == kBool ? 0 : top;
  const Element upper = random.Next(), any = upper << 32 | random.Next();
  if (mix == Mix::kEnds) return is_high ? lowest - 1 : lowest;
  if (type == kBool && mix == Mix::kRareSpecials) return upper % 128 == 0 ? any : 0;
  if (type == kBool && mix == Mix::kNegative) return upper % 128 == 0 ? 0 : any | 1 << upper % 8;
  if (mix == Mix::kFewValues) return any % 3 - 1;
  // For int64, these differ only in their lower words.
  if (mix == Mix::kRareSpecials) return upper % 256 == 0 ? lowest - any % 2 : any & UINT32_MAX;
  return mix == Mix::kNegative ? any | top : any;
}

// The pairwise sum of `groups` terms that are 32 apart, starting at `first`.
// NOLINTNEXTLINE(misc-no-recursion)
float TreeSum(const std::vector<float>& terms, size_t first, size_t groups) {
  if (first >= terms.size()) return 0;
  if (groups == 1) return terms[first];
  return TreeSum(terms, first, groups / 2) + TreeSum(terms, first + 32 * (groups / 2), groups / 2);
}

float OrderedSum(const std::vector<float>& terms) {
  size_t groups = 1;
  while (32 * groups < terms.size()) groups *= 2;
  float lanes[32];
  for (size_t lane = 0; lane < 32; lane++) lanes[lane] = TreeSum(terms, lane, groups);
  for (size_t half = 16; half != 0; half /= 2) {
    for (size_t lane = 0; lane < half; lane++) lanes[lane] += lanes[lane + half];
  }
  return lanes[0] + 0.0f;
}

Element FloatSum(const Reduce& reduce, const Row& row, bool squares, size_t divisor) {
  std::vector<float> terms(row.size());
  for (size_t i = 0; i < row.size(); i++) {
    const auto x = static_cast<float>(Real(reduce.input, row[i]));
    terms[i] = squares ? x * x : x;
  }
  return BitsOf(reduce.output,
                static_cast<float>(OrderedSum(terms) / static_cast<double>(divisor)));
}

// The sum of the elements' steps from `origin`, or of their squares. It wraps.
int64_t WholeSum(lutra_datatype type, const Row& row, bool squares, int32_t origin) {
  uint64_t sum = 0;
  for (const Element element : row) {
    const auto x = static_cast<uint64_t>(Whole(type, element) - origin);
    sum += squares ? x * x : x;
  }
  return static_cast<int64_t>(sum);
}

bool IsNearestCode(const Reduce& reduce, double real, Element actual) {
  const lutra_quantization_params& to = reduce.output_quantization;
  return std::fabs(Real(reduce.output, actual) - Saturate(real / to.scale, reduce.output, to)) <=
         0.501;
}

float RealOfCode(const Reduce& reduce, Element code) {
  return Widen(reduce.input, static_cast<Bits>(code), reduce.input_quantization);
}

Element WideCodeSum(const Reduce& reduce, Row row, bool squares, size_t divisor) {
  for (Element& element : row) element = BitsOf(kFp32, RealOfCode(reduce, element));
  const double sum = Real(kFp32, FloatSum({reduce.type, kFp32, kFp32}, row, squares, divisor));
  return Narrow(reduce.output, static_cast<float>(sum), reduce.output_quantization, 0);
}

bool IsRightSum(const Reduce& reduce, const Row& row, Element actual) {
  const bool squares =
      reduce.type == lutra_reduce_sum_squared || reduce.type == lutra_reduce_mean_squared;
  const bool is_mean = reduce.type == lutra_reduce_mean || reduce.type == lutra_reduce_mean_squared;
  const size_t divisor = is_mean ? row.size() : 1;
  if (IsFloat(reduce.input))
    return Same(reduce.output, actual, FloatSum(reduce, row, squares, divisor));
  if (reduce.input == kQint16) return actual == WideCodeSum(reduce, row, squares, divisor);
  if (!IsCode(reduce.input))
    return actual == Truncated(reduce.output, WholeSum(reduce.input, row, squares, 0));
  const lutra_quantization_params& from = reduce.input_quantization;
  const auto steps = static_cast<double>(WholeSum(reduce.input, row, squares, from.zero_point));
  return IsNearestCode(
      reduce, steps * from.scale * (squares ? from.scale : 1) / static_cast<double>(divisor),
      actual);
}

// The first NaN, or else the first extreme.
size_t FindExtreme(lutra_datatype type, const Row& row, bool is_min, bool orders_zeros) {
  const auto is_less = [&](Element a, Element b) {
    if (!IsFloat(type)) return Whole(type, a) < Whole(type, b);
    const double x = Real(type, a), y = Real(type, b);
    return x < y || (orders_zeros && x == y && std::signbit(x) && !std::signbit(y));
  };
  size_t best = 0;
  for (size_t i = 0; i < row.size(); i++) {
    if (IsNan(type, row[i])) return i;
    if (is_min ? is_less(row[i], row[best]) : is_less(row[best], row[i])) best = i;
  }
  return best;
}

bool IsRightExtreme(const Reduce& reduce, const Row& row, bool is_min, Element actual) {
  const Element extreme = row[FindExtreme(reduce.input, row, is_min, true)];
  if (reduce.input == kBool) return actual == (extreme != 0);
  if (!IsCode(reduce.input)) return Same(reduce.input, actual, extreme);
  const lutra_quantization_params& from = reduce.input_quantization;
  // With the same quantization on both sides the code is copied, even if dequantizing it would
  // overflow.
  if (reduce.input == kQint16 &&
      actual == Narrow(reduce.output, RealOfCode(reduce, extreme), reduce.output_quantization, 0))
    return true;
  return IsNearestCode(reduce, (Real(reduce.input, extreme) - from.zero_point) * from.scale,
                       actual);
}

bool IsRight(const Reduce& reduce, const Row& row, Element actual) {
  const auto is_true = [](Element element) { return element != 0; };
  switch (reduce.type) {
    case lutra_reduce_sum:
    case lutra_reduce_mean:
    case lutra_reduce_sum_squared:
    case lutra_reduce_mean_squared:
      return IsRightSum(reduce, row, actual);
    case lutra_reduce_max:
    case lutra_reduce_min:
      return IsRightExtreme(reduce, row, reduce.type == lutra_reduce_min, actual);
    case lutra_reduce_argmax:
    case lutra_reduce_argmin:
      return actual == FindExtreme(reduce.input, row, reduce.type == lutra_reduce_argmin, false);
    case lutra_reduce_any:
      return actual == std::any_of(row.begin(), row.end(), is_true);
    case lutra_reduce_all:
      return actual == std::all_of(row.begin(), row.end(), is_true);
    case lutra_reduce_force_32_bits:
      break;
  }
  return false;
}

// The places of the elements that are at index 0 wherever `extents` has 1, in row-major order.
std::vector<size_t> Places(const Shape& shape, const Shape& extents) {
  std::vector<size_t> places = {0};
  for (size_t d = 0; d < shape.size(); d++) {
    std::vector<size_t> next;
    for (const size_t place : places) {
      for (size_t i = 0; i < extents[d]; i++) next.push_back(place * shape[d] + i);
    }
    places = std::move(next);
  }
  return places;
}

// Calls back with each row's first place, and the places of its elements from there.
template <typename Function>
void ForEachRow(const Shape& shape, const std::vector<int32_t>& axes, Function function) {
  Shape kept = shape, reduced(shape.size(), 1);
  for (const int32_t axis : axes) {
    const size_t d = AxisOf(shape, axis);
    kept[d] = 1, reduced[d] = shape[d];
  }
  if (Count(kept) == 0) return;
  const std::vector<size_t> offsets =
      Count(reduced) == 0 ? std::vector<size_t>{} : Places(shape, reduced);
  for (const size_t first : Places(shape, kept)) function(first, offsets);
}

std::string Fault(size_t index, Element actual) {
  return "output " + std::to_string(index) + " has the bits " + std::to_string(actual);
}

template <typename Numbers>
std::string List(const Numbers& numbers) {
  std::string text = " [";
  for (const auto number : numbers) text += " " + std::to_string(number);
  return text + " ]";
}

struct Taps {
  // In the image.
  std::vector<size_t> places;
  // In the image or its padding.
  size_t padded = 0;
};

Taps TapsOf(const Pooling& pooling, size_t axis, size_t output) {
  const lutra_window& window = pooling.window;
  const size_t before = window.padding_before[axis], end = before + pooling.shape[1 + axis];
  Taps taps;
  for (size_t tap = 0; tap < window.size[axis]; tap++) {
    const size_t place = output * window.stride[axis] + tap * window.dilation[axis];
    if (place >= before && place < end) taps.places.push_back(place - before);
    taps.padded += place < end + window.padding_after[axis];
  }
  return taps;
}

Element Pooled(const Pooling& pooling, const Row& row, size_t padded) {
  const lutra_datatype type = pooling.datatype;
  const lutra_quantization_params& codes = pooling.quantization;
  const auto code = [&](double steps) { return BitsOf(type, Saturate(steps, type, codes)); };
  if (pooling.type == lutra_pooling_max) {
    if (row.empty()) return IsCode(type) ? code(-65536) : BitsOf(type, -HUGE_VAL);
    const Element max = row[FindExtreme(type, row, false, true)];
    return IsCode(type) ? code(Real(type, max) - codes.zero_point) : max;
  }
  const size_t divisor =
      std::max<size_t>((pooling.flags & LUTRA_FLAG_COUNT_PADDING) != 0 ? padded : row.size(), 1);
  if (IsFloat(type)) return FloatSum({lutra_reduce_mean, type, type}, row, false, divisor);
  if (type == kQint16)
    return WideCodeSum({lutra_reduce_mean, type, type, codes, codes}, row, false, divisor);
  if ((pooling.flags & LUTRA_FLAG_ARITHMETIC_TFLITE) != 0 && !row.empty()) {
    const auto sum = static_cast<double>(WholeSum(type, row, false, 0));
    return code(std::round(sum / static_cast<double>(divisor)) - codes.zero_point);
  }
  const auto steps = static_cast<double>(WholeSum(type, row, false, codes.zero_point));
  return code(std::rint(steps / static_cast<double>(divisor)));
}

}  // namespace

Bytes TensorOf(lutra_datatype type, const std::vector<double>& values) {
  Wides elements;
  for (const double value : values)
    elements.push_back(IsFloat(type) ? BitsOf(type, value) : static_cast<int64_t>(value));
  return PackWide(type, elements);
}

Bytes RandomTensor(lutra_datatype type, size_t count, Mix mix, uint64_t seed) {
  Random random(seed);
  Wides elements(count);
  const size_t run = count / 2 + 1;
  for (size_t i = 0; i < count; i++) {
    const bool is_high = (i / run + seed) % 2 == 0;
    const auto draw = IsFloat(type) ? RandomFloat : RandomInteger;
    elements[i] = static_cast<int64_t>(draw(type, mix, is_high, random));
  }
  return PackWide(type, elements);
}

bool SameTensors(lutra_datatype type, const Bytes& a, const Bytes& b) {
  if (a == b || a.size() != b.size()) return a == b;
  for (size_t i = 0; i < a.size() / lutra_datatype_size(type); i++) {
    if (!Same(type, LoadWide(type, a, i), LoadWide(type, b, i))) return false;
  }
  return true;
}

std::vector<Reduce> SupportedReductions() {
  const auto sums = {lutra_reduce_sum, lutra_reduce_mean, lutra_reduce_sum_squared,
                     lutra_reduce_mean_squared};
  const auto extremes = {lutra_reduce_max, lutra_reduce_min};
  std::vector<Reduce> all;
  const auto add = [&](std::initializer_list<lutra_reduce_operator> types, lutra_datatype input,
                       std::initializer_list<lutra_datatype> outputs) {
    for (const lutra_reduce_operator type : types) {
      for (const lutra_datatype output : outputs) all.push_back({type, input, output});
    }
  };
  add(sums, kFp32, {kFp32});
  for (const lutra_datatype type : {kFp16, kBf16}) add(sums, type, {type, kFp32});
  for (const lutra_datatype type : {kInt32, kInt64})
    add({lutra_reduce_sum, lutra_reduce_sum_squared}, type, {type});
  add({lutra_reduce_sum}, kBool, {kInt32, kInt64});
  for (const lutra_datatype type : {kQint8, kQuint8}) {
    add(sums, type, {kQint8, kQuint8});
    add(extremes, type, {kQint8, kQuint8});
  }
  add(sums, kQint16, {kQint16});
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kInt32, kInt64, kBool, kQint16})
    add(extremes, type, {type});
  for (const lutra_datatype type :
       {kFp32, kFp16, kBf16, kInt32, kInt64, kBool, kQint8, kQuint8, kQint16})
    add({lutra_reduce_argmax, lutra_reduce_argmin}, type, {kInt32, kInt64});
  add({lutra_reduce_any, lutra_reduce_all}, kBool, {kBool});
  return all;
}

Shape OutputShape(const Reduce& reduce) {
  Shape shape = reduce.shape;
  for (const int32_t axis : reduce.axes) shape[AxisOf(shape, axis)] = 1;
  return shape;
}

Shape OutputShape(const Pooling& pooling) {
  const lutra_window& window = pooling.window;
  Shape shape = pooling.shape;
  for (size_t axis = 0; axis < 2; axis++) {
    const size_t end = window.padding_before[axis] + pooling.shape[1 + axis];
    const size_t span = (window.size[axis] - 1) * window.dilation[axis] + 1;
    const double strides =
        (static_cast<double>(end + window.padding_after[axis]) - static_cast<double>(span)) /
        static_cast<double>(window.stride[axis]);
    const double last =
        (pooling.flags & LUTRA_FLAG_CEIL_MODE) != 0 ? std::ceil(strides) : std::floor(strides);
    if (last < 0) return {};
    const auto count = static_cast<size_t>(last);
    shape[1 + axis] = count * window.stride[axis] < end ? count + 1 : count;
  }
  return shape;
}

std::string FindFault(const Reduce& reduce, const Bytes& input, const Bytes& output) {
  std::string fault;
  size_t index = 0;
  Row row;
  ForEachRow(reduce.shape, reduce.axes, [&](size_t first, const std::vector<size_t>& offsets) {
    row.clear();
    for (const size_t offset : offsets)
      row.push_back(LoadWide(reduce.input, input, first + offset));
    const Element actual = LoadWide(reduce.output, output, index);
    if (fault.empty() && !IsRight(reduce, row, actual)) fault = Fault(index, actual);
    index++;
  });
  return fault;
}

std::string FindFault(const Cumsum& cumsum, const Bytes& input, const Bytes& output) {
  const lutra_datatype type = cumsum.datatype;
  std::string fault;
  if (input.empty()) return fault;
  ForEachRow(cumsum.shape, {cumsum.axis}, [&](size_t first, const std::vector<size_t>& offsets) {
    double real = 0;
    uint64_t whole = 0;
    for (const size_t offset : offsets) {
      const Element x = LoadWide(type, input, first + offset),
                    actual = LoadWide(type, output, first + offset);
      const Element expected =
          IsFloat(type) ? BitsOf(type, real += Real(type, x)) : Truncated(type, whole += x);
      if (fault.empty() && !Same(type, actual, expected)) fault = Fault(first + offset, actual);
    }
  });
  return fault;
}

std::string FindFault(const Pooling& pooling, const Bytes& input, const Bytes& output) {
  const Shape &from = pooling.shape, to = OutputShape(pooling);
  Row row;
  for (size_t index = 0, count = Count(to); index < count;) {
    const size_t pixel = index / to[3], image = pixel / to[2] / to[1];
    const Taps down = TapsOf(pooling, 0, pixel / to[2] % to[1]),
               across = TapsOf(pooling, 1, pixel % to[2]);
    for (size_t channel = 0; channel < to[3]; channel++, index++) {
      row.clear();
      for (const size_t y : down.places) {
        for (const size_t x : across.places)
          row.push_back(LoadWide(pooling.datatype, input,
                                 ((image * from[1] + y) * from[2] + x) * from[3] + channel));
      }
      const Element actual = LoadWide(pooling.datatype, output, index);
      if (!Same(pooling.datatype, actual, Pooled(pooling, row, down.padded * across.padded)))
        return Fault(index, actual);
    }
  }
  return "";
}

std::string FindFault(const ArgmaxPooling& pooling, const Bytes& input, const Bytes& output,
                      const Bytes& indices) {
  const Pooling max = pooling.AsMax();
  const lutra_datatype type = pooling.datatype;
  const Shape &from = pooling.shape, to = OutputShape(max);
  for (size_t index = 0, count = Count(to); index < count;) {
    const size_t pixel = index / to[3], image = pixel / to[2] / to[1] * from[1] * from[2];
    const Taps down = TapsOf(max, 0, pixel / to[2] % to[1]), across = TapsOf(max, 1, pixel % to[2]);
    for (size_t channel = 0; channel < to[3]; channel++, index++) {
      double best = -HUGE_VAL;
      Element place = ~Element{0};
      for (const size_t y : down.places) {
        for (const size_t x : across.places) {
          const double value =
              Real(type, LoadWide(type, input, (image + y * from[2] + x) * from[3] + channel));
          if (place == ~Element{0} || value > best || std::isnan(value))
            best = value, place = y * from[2] + x;
        }
      }
      const Element actual = LoadWide(type, output, index),
                    actual_place = LoadWide(pooling.index_datatype, indices, index);
      if (!Same(type, actual, BitsOf(type, best))) return Fault(index, actual);
      if (actual_place != Truncated(pooling.index_datatype, place))
        return "the index of " + Fault(index, actual_place);
    }
  }
  return "";
}

std::string Describe(const Reduce& reduce) {
  return std::string(lutra_reduce_operator_name(reduce.type)) + " of " +
         lutra_datatype_name(reduce.input) + " to " + lutra_datatype_name(reduce.output) +
         List(reduce.shape) + " along" + List(reduce.axes);
}

std::string Describe(const Cumsum& cumsum) {
  return std::string("cumsum of ") + lutra_datatype_name(cumsum.datatype) + List(cumsum.shape) +
         " along " + std::to_string(cumsum.axis);
}

std::string Describe(const Pooling& pooling) {
  const lutra_window& window = pooling.window;
  return std::string(lutra_pooling_name(pooling.type)) + " of " +
         lutra_datatype_name(pooling.datatype) + List(pooling.shape) + ", size" +
         List(window.size) + ", stride" + List(window.stride) + ", dilation" +
         List(window.dilation) + ", padding" + List(window.padding_before) +
         List(window.padding_after) + ", flags " + std::to_string(pooling.flags);
}

}  // namespace lutra::test::reductions
