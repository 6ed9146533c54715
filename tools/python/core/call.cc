#include "call.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "arguments.h"
#include "numpy_arrays.h"
#include "python_side.h"
#include "torch_tensors.h"

namespace lutra {
namespace {

void require_type_of_out(const Type& out, const char* name, const Type& type) {
  if (!out.datatype->has_dtype_of(type.datatype)) {
    fail(PyExc_TypeError, "%s is %s; the result is %s", name, out.datatype->name,
         type.datatype->name);
  }
  if (!out.is_quantized() || out.quantization.is(type.quantization)) return;
  if (type.has_many_scales() || out.has_many_scales() || !are_quantized_alike(out, type) ||
      out.params.quant_min != type.params.quant_min ||
      out.params.quant_max != type.params.quant_max) {
    fail(PyExc_ValueError, "the quantization of %s is %R, and that of the result %R", name,
         out.quantization.ptr(), type.is_quantized() ? type.quantization.ptr() : Py_None);
  }
}

}  // namespace

bool is_array_of_any_kind(nb::handle object) {
  return numpy::is_array_or_subclass(object) || is_instance(object, python_side().packed) ||
         is_instance(object, python_side().quantized) || torch::is_tensor_or_subclass(object);
}

Tensor Call::read_array(nb::object array, const char* name, bool is_written) {
  if (!numpy::is_array(array) && !torch::is_tensor(array))
    array = python_side().as_array(array, name, is_written);
  Tensor tensor;
  if (numpy::is_array(array)) {
    job_->owners.push_back(numpy::read(array, name, is_written, tensor));
  } else {
    job_->owners.push_back(torch::read(array, name, is_written, tensor));
    if (!is_for_torch_) torch::refuse_active_modes();
    is_for_torch_ = true;
    if (is_written) {
      if (!written_torch_tensors_) written_torch_tensors_.emplace();
      written_torch_tensors_->append(array);
    }
  }
  return tensor;
}

Tensor Call::read_packed(nb::handle packed, const char* name, bool is_written) {
  Tensor tensor;
  tensor.type.datatype = to_datatype(packed.attr("dtype"));
  if (!tensor.type.datatype->is_packed())
    fail(PyExc_TypeError, "%s is a Packed of %s, which is not a 4-bit dtype", name,
         tensor.type.datatype->name);
  const nb::tuple extents = to_tuple(packed.attr("shape"), "a Packed's shape");
  tensor.set_rank(name, extents.size());
  size_t elements = 1;
  for (size_t i = 0; i < extents.size(); i++) {
    tensor.shape.extents[i] = to_size(extents[i], "an extent of a Packed");
    if (__builtin_mul_overflow(elements, tensor.shape.extents[i], &elements))
      fail(PyExc_ValueError, "%s has shape %S, which is too large", name, extents.ptr());
  }
  Tensor bytes = read_array(packed.attr("data"), name, is_written);
  if (bytes.type.id() != lutra_datatype_quint8 || bytes.shape.elements() != packed_size(elements)) {
    fail(PyExc_ValueError, "the data of %s is %zu of %s; shape %S takes %zu of uint8", name,
         bytes.shape.elements(), bytes.type.datatype->name, extents.ptr(), packed_size(elements));
  }
  if (is_written && !bytes.has(Strides::dense))
    fail(PyExc_ValueError, "the data of %s has gaps; it must be dense", name);
  arrange(bytes, Strides::dense);
  tensor.set_dense(tensor.shape);
  tensor.data = bytes.data;
  return tensor;
}

Tensor Call::read(nb::handle object, const char* name, ConvertOnly convert_only, bool is_written) {
  const PythonSide& python = python_side();
  nb::object array = nb::borrow(object), quantization;
  if (!numpy::is_array(array) && is_instance(array, python.quantized)) {
    quantization = nb::getattr(array, python.quantization_attribute);
    array = nb::getattr(array, python.codes_attribute);
  }
  const bool is_packed = !numpy::is_array(array) && is_instance(array, python.packed);
  if (is_packed && convert_only == ConvertOnly::refused)
    fail(PyExc_TypeError, "%s is a Packed, which only convert, quantize and dequantize take", name);
  Tensor tensor = is_packed ? read_packed(array, name, is_written)
                            : read_array(std::move(array), name, is_written);
  if (quantization.is_valid())
    tensor.type = quantized_type(tensor.type.datatype, quantization, name);
  if (convert_only == ConvertOnly::refused && tensor.type.has_many_scales()) {
    fail(PyExc_TypeError, "%s has a %s, which only quantize and dequantize take", name,
         type_name_of(quantization));
  }
  elements_ += tensor.shape.elements();
  return tensor;
}

Destination Call::destination(nb::handle out, const char* name, ConvertOnly convert_only) {
  Destination destination;
  destination.name = name;
  if (out.is_none()) return destination;
  destination.object = nb::borrow(out);
  destination.given = read(out, name, convert_only, true);
  has_out_ = true;
  inputs_.reserve(3);
  return destination;
}

Tensor Call::input(nb::handle object, const char* name, ConvertOnly convert_only) {
  Tensor tensor = read(object, name, convert_only, false);
  tensor.input_bit = input_count_ < 32 ? uint32_t{1} << input_count_++ : 0;
  if (has_out_) inputs_.push_back(tensor);
  return tensor;
}

Tensor Call::input(nb::handle object, const char* name, Strides strides) {
  Tensor tensor = input(object, name);
  arrange(tensor, strides);
  return tensor;
}

Tensor Call::input(const Number& number) {
  Tensor tensor;
  tensor.type = number.type;
  job_->number = number.storage;
  tensor.data = reinterpret_cast<char*>(&job_->number);
  return tensor;
}

AxisInput Call::input_along(nb::handle object, nb::handle axis) {
  Tensor tensor = input(object, "x", Strides::dense);
  const bool is_scalar = tensor.shape.rank == 0;
  if (axis.is_none() || is_scalar) flatten(tensor);
  const Shape shape = is_scalar && is_for_torch_ && !axis.is_none() ? Shape() : tensor.shape;
  return {std::move(tensor), axis.is_none() ? 0 : to_int32(axis, "axis"), shape};
}

std::pair<Tensor, Tensor> Call::inputs(nb::handle a, const char* a_name, nb::handle b,
                                       const char* b_name, NumberUse use) {
  const bool is_b_number = is_number(b);
  if (is_number(a) && (!is_b_number || promotion_rank(a) < promotion_rank(b))) {
    Tensor second = input(b, b_name);
    Tensor first = input(to_operand(a, a_name, second.type, use, is_for_torch_));
    return {std::move(first), std::move(second)};
  }
  Tensor first = input(a, a_name);
  Tensor second =
      is_b_number ? input(to_operand(b, b_name, first.type, use, is_for_torch_)) : input(b, b_name);
  return {std::move(first), std::move(second)};
}

void Call::keep_layout(Tensor* const* inputs, size_t count) {
  const auto is_dense = [](const Tensor* each) { return each->has(Strides::dense); };
  if (has_out_ || std::all_of(inputs, inputs + count, is_dense)) return;
  order_ = order_in_memory(inputs, count);
  for (size_t i = 0; order_ && i < count; i++) permute(*inputs[i], *order_);
}

Tensor Call::temporary(const Type& type, const Shape& shape) {
  // NumPy allocates it as bytes, since NumPy may lack the datatype.
  Tensor bytes;
  bytes.type.datatype = datatype_of(lutra_datatype_quint8);
  bytes.shape = {2, {shape.elements(), type.datatype->size}};
  job_->owners.push_back(numpy::allocate(bytes));
  Tensor tensor;
  tensor.type = type;
  tensor.set_dense(shape);
  tensor.data = bytes.data;
  return tensor;
}

Operator Call::copier(const Tensor& from, const Tensor& to) const {
  Operator op = create_operator(lutra_create_copy_nd, from.element_size(), 0u);
  check(lutra_reshape_copy_nd(op.get(), from.shape.rank, from.shape.extents, from.strides,
                              to.strides, pool()));
  check(lutra_setup_copy_nd(op.get(), from.data, to.data));
  return op;
}

Operator Call::converter(const Tensor& from, const Tensor& to) const {
  const size_t count = from.shape.elements();
  Operator op =
      create_operator(lutra_create_unary_elementwise_nc, lutra_unary_convert, from.type.id(),
                      to.type.id(), nullptr, &from.type.params, &to.type.params, 0u);
  check(lutra_reshape_unary_elementwise_nc(op.get(), 1, count, count, count, pool()));
  check(lutra_setup_unary_elementwise_nc(op.get(), from.data, to.data));
  return op;
}

void Call::arrange(Tensor& tensor, Strides strides) {
  if (tensor.has(strides)) return;
  Tensor copy = temporary(tensor.type, tensor.shape);
  run_before(copier(tensor, copy));
  tensor = std::move(copy);
}

void Call::flatten(Tensor& tensor) {
  arrange(tensor, Strides::dense);
  tensor.set_dense({1, {tensor.shape.elements()}});
}

void Call::convert(Tensor& tensor, const Datatype* datatype) {
  if (tensor.type.datatype == datatype) return;
  arrange(tensor, Strides::dense);
  Tensor converted = temporary({datatype}, tensor.shape);
  run_before(converter(tensor, converted));
  tensor = std::move(converted);
}

lutra_operator_t Call::use(Operator op) {
  job_->main = std::move(op);
  return job_->main.get();
}

Shape Call::output_shape() const {
  Shape shape;
  check(lutra_operator_output_shape(job_->main.get(), &shape.rank, shape.extents));
  return shape;
}

void* Call::workspace(size_t size) {
  if (size != 0) job_->workspace.reset(new char[size]);
  return job_->workspace.get();
}

bool Call::needs_temporary(const Tensor& out, Strides strides, uint32_t in_place) const {
  return !out.has(strides) || std::any_of(inputs_.begin(), inputs_.end(), [&](const Tensor& each) {
    return may_overlap(out, each) && !((each.input_bit & in_place) != 0 && coincide(out, each));
  });
}

nb::object Call::allocate(Tensor& tensor) const {
  const Datatype* datatype = tensor.type.datatype;
  if (order_) {
    Tensor array = tensor;
    permute(array, inverse_of(*order_));
    nb::object object = (is_for_torch_ ? torch::allocate : numpy::allocate)(array, &*order_);
    tensor.data = array.data;
    return object;
  }
  if (!datatype->is_packed())
    return is_for_torch_ ? torch::allocate(tensor, nullptr) : numpy::allocate(tensor);
  Tensor bytes;
  bytes.type.datatype = datatype_of(lutra_datatype_quint8);
  bytes.shape = {1, {packed_size(tensor.shape.elements())}};
  const nb::object data = allocate(bytes);
  tensor.data = bytes.data;
  return python_side().packed(data, datatype->name, tensor.shape.to_tuple());
}

Tensor Call::output(Destination& destination, const Type& type, const Shape& shape, Strides strides,
                    uint32_t in_place) {
  destination.type = type;
  if (!destination.given) {
    Tensor tensor;
    tensor.type = type;
    tensor.set_dense(shape);
    destination.object = allocate(tensor);
    job_->owners.push_back(destination.object);
    elements_ += shape.elements();
    return tensor;
  }
  const Tensor& out = *destination.given;
  require_type_of_out(out.type, destination.name, type);
  require_shape(out, destination.name, shape);
  // 4-bit elements cannot be copied from a temporary, so the library refuses their overlap.
  const bool is_staged = !type.datatype->is_packed() && needs_temporary(out, strides, in_place);
  // The library checks for overlap only between the outputs that it writes directly.
  for (const auto& [other, is_other_staged] : outputs_and_whether_staged_) {
    if ((is_staged || is_other_staged) && may_overlap(out, other))
      fail(PyExc_ValueError, "%s may overlap another output; they must be apart", destination.name);
  }
  outputs_and_whether_staged_.emplace_back(out, is_staged);
  Tensor tensor = is_staged ? temporary(type, shape) : out;
  if (is_staged) job_->after.push_back(copier(tensor, out));
  tensor.type = type;
  return tensor;
}

void Call::run(PyObject* invalid) {
  run_then([] { return lutra_status_success; }, invalid);
}

// Once Python is exiting, it ends a daemon thread here by unwinding its stack, which would release
// objects without the GIL. Such a thread sleeps instead.
void Call::take_gil(PyThreadState* state) {
  struct Sleeper {
    bool has_gil = false;
    ~Sleeper() {
      while (!has_gil) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } sleeper;
  PyEval_RestoreThread(state);
  sleeper.has_gil = true;
}

void Call::after_run() {
  if (written_torch_tensors_) torch::note_writes(*written_torch_tensors_);
  offer_to_recording(job_);
}

nb::object Call::result(Destination& destination) const {
  nb::object object = std::move(destination.object);
  if (destination.type.is_quantized()) {
    if (destination.given && destination.given->type.is_quantized()) return object;
    return python_side().quantized(object, destination.type.quantization);
  }
  const bool is_new_array = !destination.given && numpy::is_array(object);
  return is_new_array ? numpy::as_result(std::move(object)) : object;
}

nb::object Call::finish(Destination& destination) {
  run();
  return result(destination);
}

}  // namespace lutra
