#include "torch_tensors.h"

#include <cstdlib>
#include <cstring>
#include <memory>

#include "arguments.h"
#include "dlpack.h"
#include "python_side.h"

namespace lutra::torch {
namespace {

struct Torch {
  nb::handle module, tensor, parameter, is_grad_enabled, is_neg, increment_version;
  // Each of these is true while PyTorch has a mode or a transform that may be watching.
  nb::handle mode_queries[4];
  nb::handle forward_ad, current_level, requires_grad;

  const dlpack::Exchange* exchange = nullptr;
};

Torch loaded;

bool is_derived_from_tensor(PyTypeObject* type) {
  for (; type != nullptr; type = type->tp_base) {
    if (std::strcmp(type->tp_name, "torch._C.TensorBase") == 0) return true;
  }
  return false;
}

// Fills in `loaded` on meeting the first tensor, by when PyTorch's own import has finished.
bool load_on_first_tensor(nb::handle object) {
  if (loaded.tensor.is_valid()) return true;
  if (!is_derived_from_tensor(Py_TYPE(object.ptr()))) return false;
  const nb::module_ module = nb::module_::import_("torch");
  const nb::object tensor = module.attr("Tensor");
  const nb::object capsule = nb::getattr(tensor, "__dlpack_c_exchange_api__", nb::none());
  const auto* exchange = static_cast<const dlpack::Exchange*>(
      PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (exchange == nullptr || exchange->version.major != 1) {
    PyErr_Clear();
    fail(PyExc_TypeError,
         "PyTorch %S lacks DLPack 1's exchange API, through which Lutra takes tensors; install a "
         "PyTorch that has it, or pass tensor.numpy()",
         nb::object(module.attr("__version__")).ptr());
  }
  const nb::object internals = module.attr("_C");
  loaded = {kept(module),
            kept(tensor),
            kept(module.attr("nn").attr("Parameter")),
            kept(module.attr("is_grad_enabled")),
            kept(tensor.attr("is_neg")),
            kept(internals.attr("_increment_version")),
            {kept(internals.attr("_is_tracing")), kept(internals.attr("_len_torch_dispatch_stack")),
             kept(internals.attr("_is_torch_function_mode_enabled")),
             kept(internals.attr("_are_functorch_transforms_active"))},
            kept(nb::module_::import_("torch.autograd.forward_ad")),
            interned("_current_level"),
            interned("requires_grad"),
            exchange};
  return true;
}

void refuse_gradients(nb::handle object, const char* name) {
  if (to_bool(nb::getattr(object, loaded.requires_grad)) && to_bool(loaded.is_grad_enabled())) {
    fail(PyExc_RuntimeError,
         "%s requires grad, and Lutra computes no gradients; use torch.no_grad(), or detach it",
         name);
  }
  // Forward-mode AD, which torch.no_grad() leaves on.
  if (nb::cast<int>(nb::getattr(loaded.forward_ad, loaded.current_level)) >= 0 &&
      !loaded.forward_ad.attr("unpack_dual")(object).attr("tangent").is_none()) {
    fail(PyExc_RuntimeError,
         "%s has a tangent for forward-mode AD, and Lutra computes no gradients; detach it", name);
  }
}

dlpack::View view_of(nb::handle object, const char* name) {
  dlpack::View view;
  if (loaded.exchange->view(object.ptr(), &view) != 0 || view.device.device_type != dlpack::cpu) {
    PyErr_Clear();
    python_side().refuse_tensor(object, name);
  }
  return view;
}

// The header of a tensor's block of memory, which the elements follow.
struct Allocation {
  dlpack::Managed managed;
  int64_t shape[LUTRA_MAX_DIMS], strides[LUTRA_MAX_DIMS];
};

}  // namespace

bool is_tensor(nb::handle object) {
  return load_on_first_tensor(object) &&
         (object.type().is(loaded.tensor) || object.type().is(loaded.parameter));
}

bool is_tensor_or_subclass(nb::handle object) {
  return load_on_first_tensor(object) && is_instance(object, loaded.tensor);
}

nb::object read(nb::handle object, const char* name, bool is_written, Tensor& tensor) {
  refuse_gradients(object, name);
  const dlpack::View view = view_of(object, name);
  // The memory of a negated view, such as x.conj().imag, has the other sign.
  if (to_bool(loaded.is_neg(object))) {
    if (is_written) fail(PyExc_ValueError, "%s is a negated view, which cannot be written", name);
    return read(object.attr("resolve_neg")(), name, false, tensor);
  }
  tensor.type.datatype = find_datatype([&](const Datatype& each) {
    return view.dtype ==
           nb::dlpack::dtype{each.dlpack_code, static_cast<uint8_t>(each.size * 8), 1};
  });
  if (tensor.type.datatype == nullptr) refuse_dtype(name, object.attr("dtype"));
  tensor.set_layout<int64_t>(name, view.ndim, view.shape, view.strides, 0);
  if (view.data == nullptr && tensor.shape.elements() != 0)
    python_side().refuse_tensor(object, name);
  tensor.data = static_cast<char*>(view.data) + view.byte_offset;
  return nb::borrow(object);
}

// torch.empty would take half of a small call's time.
nb::object allocate(Tensor& tensor, const AxisOrder* order) {
  constexpr size_t alignment = 64;
  const size_t elements = tensor.shape.elements(), size = tensor.element_size();
  size_t space = elements * size + alignment;
  void* memory = elements > PTRDIFF_MAX / size ? nullptr : std::malloc(sizeof(Allocation) + space);
  if (memory == nullptr) {
    fail(PyExc_MemoryError, "could not allocate a tensor of shape %S",
         tensor.shape.to_tuple().ptr());
  }
  auto* allocation = new (memory) Allocation{};
  void* data = allocation + 1;
  tensor.data = static_cast<char*>(std::align(alignment, elements * size, data, space));
  for (size_t i = 0; i < tensor.shape.rank; i++)
    allocation->shape[i] = static_cast<int64_t>(tensor.shape.extents[i]);
  tensor.write_new_strides(order, int64_t{1}, allocation->strides);
  const nb::dlpack::dtype dtype = {tensor.type.datatype->dlpack_code,
                                   static_cast<uint8_t>(size * 8), 1};
  allocation->managed = {{1, 0},
                         nullptr,
                         [](dlpack::Managed* self) { std::free(self); },
                         0,
                         {tensor.data,
                          {dlpack::cpu, 0},
                          static_cast<int32_t>(tensor.shape.rank),
                          dtype,
                          allocation->shape,
                          allocation->strides,
                          0}};
  PyObject* object = nullptr;
  if (loaded.exchange->to_python(&allocation->managed, &object) != 0) throw nb::python_error();
  return nb::steal(object);
}

nb::object dtype_of(const Datatype* datatype) { return loaded.module.attr(datatype->name); }

void refuse_active_modes() {
  for (const nb::handle query : loaded.mode_queries) {
    if (!to_bool(query())) continue;
    python_side().refuse_torch_modes();
    return;
  }
}

void note_writes(const nb::list& tensors) { loaded.increment_version(tensors); }

}  // namespace lutra::torch
