#include "call.h"

#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>

#include <cstdlib>
#include <numeric>

namespace lutra_executorch {
namespace {

using executorch::aten::SizesType;

// Lutra has one allocator for the process. It gives ExecuTorch's temporary memory during a kernel,
// and malloc's when the program calls Lutra itself.
thread_local Call* current_call = nullptr;

void* allocate_for_lutra(void*, size_t size) {
  return current_call != nullptr ? current_call->allocate(size) : std::malloc(size);
}

void deallocate_for_lutra(void*, void* pointer) {
  if (current_call == nullptr) std::free(pointer);
}

bool is_row_major(const Tensor& tensor) {
  return executorch::runtime::is_contiguous_dim_order(tensor.dim_order().data(), tensor.dim());
}

bool is_channels_last(const Tensor& tensor) {
  return executorch::runtime::is_channels_last_dim_order(tensor.dim_order().data(), tensor.dim());
}

}  // namespace

void use_temporary_memory() {
  const lutra_allocator allocator = {nullptr, allocate_for_lutra, deallocate_for_lutra};
  lutra_initialize(&allocator);
}

Call::Call(const Operator& op, OpFunction stock, KernelRuntimeContext& context, Span<EValue*> stack)
    : op_(op), stock_(stock), context_(context), stack_(stack) {
  current_call = this;
}

Call::~Call() { current_call = nullptr; }

bool Call::offer() {
  // The stack ends with what the operator returns.
  if (stack_.size() <= op_.signature.size()) return leave("there are too few arguments");
  for (size_t i = 0; i < op_.signature.size(); i++) {
    const char letter = op_.signature[i];
    const bool is_optional = letter >= 'a';
    if (is_optional && !has(i)) continue;
    reason_ = "an argument is of the wrong kind";
    if (!fits(is_optional ? static_cast<char>(letter - 'a' + 'A') : letter, *stack_[i]))
      return false;
  }
  return op_.handler(*this);
}

bool Call::fits(char letter, const EValue& value) {
  switch (letter) {
    case 'S':
      return value.isScalar();
    case 'I':
      return value.isInt();
    case 'A':
      return value.isInt() && are_axes(value.toInt());
    case 'L':
      return value.isIntList();
    case 'Z':
      return value.isIntList() && are_axes(value.toIntList());
    case 'F':
      return value.isDouble();
    case 'G':
      return value.isDoubleList();
    case 'B':
      return value.isBool();
    case 'W':
      return value.isString();
    case 'X':
    case 'P':
      if (!value.isTensorList()) return false;
      for (const Tensor& tensor : value.toTensorList()) {
        if (!fits(letter == 'X' ? 'T' : 'O', tensor)) return false;
      }
      return true;
    case 'Y':
      if (!value.isListOptionalTensor()) return false;
      for (const std::optional<Tensor>& tensor : value.toListOptionalTensor()) {
        if (tensor && !fits('T', *tensor)) return false;
      }
      return true;
    case '-':
      return true;
    default:
      return value.isTensor() && fits(letter, value.toTensor());
  }
}

bool Call::fits(char letter, const Tensor& tensor) {
  if (tensor.dim() > LUTRA_MAX_DIMS) return leave("a tensor has more than 8 dimensions");
  if (letter == 'O') return true;
  if (letter != 'T' && datatype_of(tensor.scalar_type()) == lutra_datatype_invalid)
    return leave("Lutra does not compute with a tensor's dtype");
  const EValue& first = *stack_[0];
  if (letter == 'E' && first.isTensor() && is_channels_last(first.toTensor())) {
    return tensor.dim_order().equals(first.toTensor().dim_order()) ||
           leave("only some of the tensors are channels-last");
  }
  return is_row_major(tensor) || leave("a tensor is not in row-major order");
}

bool Call::are_axes(ArrayRef<int64_t> axes) {
  const int64_t rank = stack_[0]->toTensor().dim();
  unsigned seen = 0;
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) return leave("the tensor has no such axis");
    if (seen >> normalized(axis) & 1) return leave("an axis is named twice");
    seen |= 1u << normalized(axis);
  }
  return true;
}

std::optional<View> Call::resized(Tensor tensor, const View& like) {
  if (resize(tensor, like)) return View(tensor);
  leave("an output cannot take the result's shape");
  return std::nullopt;
}

void* Call::allocate(size_t size) {
  const auto memory = context_.allocate_temp(std::max<size_t>(size, 1), 64);
  if (memory.ok()) return *memory;
  leave("there is not enough temporary memory");
  return nullptr;
}

std::optional<View> Call::temporary(const View& like, ScalarType type) {
  View view = like;
  view.type = type;
  view.make_dense();
  view.data = static_cast<char*>(allocate(view.count() * view.element_size()));
  return view.data != nullptr ? std::optional(view) : std::nullopt;
}

pthreadpool_t Call::pool() {
  if (!threads_) threads_.emplace();
  return threads_->pool();
}

void Call::run_stock_on(const View& dense) {
  SizesType sizes[View::max_dims];
  executorch::aten::StridesType strides[View::max_dims];
  executorch::aten::DimOrderType order[View::max_dims];
  std::copy_n(dense.shape, dense.rank, sizes);
  std::copy_n(dense.strides, dense.rank, strides);
  std::iota(order, order + dense.rank, 0);
  executorch::aten::TensorImpl tensor(dense.type, static_cast<ssize_t>(dense.rank), sizes,
                                      dense.data, order, strides);
  EValue first{Tensor(&tensor)};
  EValue* const original = std::exchange(stack_[0], &first);
  stock_(context_, stack_);
  stack_[0] = original;
}

}  // namespace lutra_executorch
