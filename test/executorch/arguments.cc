#include "arguments.h"

#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace {

using executorch::aten::ArrayRef;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;
using executorch::runtime::BoxedEvalueList;
using executorch::runtime::elementSize;
using executorch::runtime::isFloatingType;

constexpr char untouched = 0x5A;
constexpr size_t margin = 64;

size_t count_of(const Integers& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
}

// Calls `use` with the address as a pointer to that dtype.
template <typename Use>
void with_type(ScalarType type, void* address, Use use) {
  if (type == f32) use(static_cast<float*>(address));
  if (type == f16) use(static_cast<executorch::aten::Half*>(address));
  if (type == bf16) use(static_cast<executorch::aten::BFloat16*>(address));
  if (type == f64) use(static_cast<double*>(address));
  if (type == i64) use(static_cast<int64_t*>(address));
  if (type == i32) use(static_cast<int32_t*>(address));
  if (type == i16) use(static_cast<int16_t*>(address));
  if (type == i8) use(static_cast<int8_t*>(address));
  if (type == u8) use(static_cast<uint8_t*>(address));
  if (type == boolean) use(static_cast<bool*>(address));
}

void store(ScalarType type, const Values& values, size_t count, void* address) {
  with_type(type, address, [&](auto* elements) {
    using Element = std::remove_reference_t<decltype(*elements)>;
    using Step = std::conditional_t<std::is_arithmetic_v<Element>, Element, float>;
    for (size_t i = 0; i < count; i++) elements[i] = static_cast<Step>(values[i % values.size()]);
  });
}

Values load(ScalarType type, size_t count, void* address) {
  Values values(count);
  with_type(type, address, [&](auto* elements) {
    for (size_t i = 0; i < count; i++) values[i] = elements[i];
  });
  return values;
}

std::string describe_list(const Integers& list) {
  std::string text = "[";
  for (const int64_t number : list) text += std::to_string(number) + " ";
  return text + "]";
}

}  // namespace

Data random_data(ScalarType type, const Integers& shape, double least, double greatest) {
  static std::mt19937 generator;
  if (type == u8 || type == boolean) least = std::max(least, 0.0);
  if (type == boolean) least = std::min(least, greatest = 1);
  const bool is_whole = !isFloatingType(type);
  std::uniform_real_distribution<double> draw(least, greatest + is_whole);
  Values values(std::max<size_t>(count_of(shape), 1));
  for (long double& value : values)
    value = is_whole ? std::floor(draw(generator)) : draw(generator);
  return {type, shape, values};
}

Data out(ScalarType type, size_t rank) {
  Integers shape(rank, 1);
  if (rank != 0) shape[0] = 4096;
  return {type, shape, {}};
}

std::string describe(const Arguments& arguments) {
  std::string text;
  for (const Argument& argument : arguments) {
    std::visit(
        [&](const auto& each) {
          using Kind = std::decay_t<decltype(each)>;
          if constexpr (std::is_arithmetic_v<Kind>) text += std::to_string(each);
          if constexpr (std::is_same_v<Kind, std::string>) text += each;
          if constexpr (std::is_same_v<Kind, Integers>) text += describe_list(each);
          if constexpr (std::is_same_v<Kind, Data>)
            text += executorch::runtime::toString(each.type) + describe_list(each.shape);
        },
        argument);
    text += ", ";
  }
  return text;
}

struct Stack::Storage {
  std::vector<int32_t> sizes, strides;
  std::vector<uint8_t> order;
  std::vector<char> bytes;
  std::optional<TensorImpl> tensor;
};

Stack::Stack(const Arguments& arguments, bool widens) : widens_(widens) {
  for (const Argument& argument : arguments) values_.push_back(make(argument));
  // What the operator returns.
  values_.push_back(keep(EValue()));
}

Stack::~Stack() = default;

template <typename Object>
Object* Stack::keep(Object object) {
  const auto kept = std::make_shared<Object>(std::move(object));
  kept_.push_back(kept);
  return kept.get();
}

EValue* Stack::make_tensor(const Data& data) {
  Storage& own = *tensors_.emplace_back(std::make_unique<Storage>());
  const size_t count = count_of(data.shape), rank = data.shape.size();
  const ScalarType type = widens_ && isFloatingType(data.type) ? f64 : data.type;
  own.sizes.assign(data.shape.begin(), data.shape.end());
  own.strides.resize(rank);
  own.order.resize(rank);
  std::iota(own.order.begin(), own.order.end(), 0);
  if (data.is_channels_last) own.order = {0, 2, 3, 1};
  executorch::runtime::dim_order_to_stride_nocheck(own.sizes.data(), own.order.data(), rank,
                                                   own.strides.data());
  own.bytes.assign(count * elementSize(type) + margin, untouched);
  if (!data.values.empty()) {
    store(data.type, data.values, count, own.bytes.data());
    if (type != data.type)
      store(type, load(data.type, count, own.bytes.data()), count, own.bytes.data());
  }
  own.tensor.emplace(type, rank, own.sizes.data(), count == 0 ? nullptr : own.bytes.data(),
                     own.order.data(), own.strides.data(),
                     executorch::runtime::TensorShapeDynamism::DYNAMIC_BOUND);
  return keep(EValue(Tensor(&*own.tensor)));
}

EValue* Stack::make(const Argument& argument) {
  // ExecuTorch wants an address even for an empty list, so each has one element more.
  const auto boxed = [&](std::vector<EValue*> items, auto blank) {
    const int size = static_cast<int>(items.size());
    items.push_back(nullptr);
    auto* const unwrapped = keep(std::vector(items.size(), blank))->data();
    return keep(EValue(keep(BoxedEvalueList(keep(items)->data(), unwrapped, size))));
  };
  std::vector<EValue*> items;
  if (const auto* value = std::get_if<int>(&argument)) return keep(EValue(int64_t{*value}));
  if (const auto* value = std::get_if<int64_t>(&argument)) return keep(EValue(*value));
  if (const auto* value = std::get_if<double>(&argument)) return keep(EValue(*value));
  if (const auto* value = std::get_if<bool>(&argument)) return keep(EValue(*value));
  if (const auto* data = std::get_if<Data>(&argument)) return make_tensor(*data);
  if (const auto* text = std::get_if<std::string>(&argument))
    return keep(EValue(keep(ArrayRef<char>(keep(*text)->data(), text->size()))));
  if (const auto* list = std::get_if<Floats>(&argument))
    return keep(EValue(keep(ArrayRef<double>(keep(list->values)->data(), list->values.size()))));
  if (const auto* list = std::get_if<Integers>(&argument)) {
    for (const int64_t value : *list) items.push_back(make(value));
    return boxed(items, int64_t{});
  }
  if (const auto* tensors = std::get_if<Tensors>(&argument)) {
    for (const Data& data : tensors->list) items.push_back(make_tensor(data));
    return boxed(items, Tensor(nullptr));
  }
  if (const auto* tensors = std::get_if<OptionalTensors>(&argument)) {
    for (const auto& data : tensors->list) items.push_back(data ? make_tensor(*data) : nullptr);
    return boxed(items, std::optional<Tensor>());
  }
  return keep(EValue());
}

std::vector<Data> Stack::read() const {
  std::vector<Data> tensors;
  tensors.reserve(tensors_.size());
  for (const auto& own : tensors_) {
    const ScalarType type = own->tensor->scalar_type();
    tensors.push_back({type, Integers(own->sizes.begin(), own->sizes.end()),
                       load(type, own->tensor->numel(), own->bytes.data())});
  }
  return tensors;
}

bool Stack::has_clean_margins() const {
  return std::all_of(tensors_.begin(), tensors_.end(), [](const auto& own) {
    return std::all_of(own->bytes.begin() + own->tensor->nbytes(), own->bytes.end(),
                       [](char byte) { return byte == untouched; });
  });
}
