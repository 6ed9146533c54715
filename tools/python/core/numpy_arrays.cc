#include "numpy_arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <cstring>

#include "python_side.h"

namespace lutra::numpy {
namespace {

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// A new reference, for the calls that steal one.
PyArray_Descr* new_descriptor(const Datatype* datatype) {
  return reinterpret_cast<PyArray_Descr*>(dtype_of(datatype).inc_ref().ptr());
}

bool describes(const PyArray_Descr* descriptor, const Datatype& datatype) {
  if (descriptor->type_num >= 0 && descriptor->type_num < NPY_USERDEF) {
    return descriptor->kind == datatype.numpy_kind &&
           static_cast<size_t>(PyDataType_ELSIZE(descriptor)) == datatype.size;
  }
  constexpr char package[] = "ml_dtypes.";
  const char* name = descriptor->typeobj->tp_name;
  return datatype.numpy_kind == from_ml_dtypes &&
         std::strncmp(name, package, sizeof package - 1) == 0 &&
         std::strcmp(name + sizeof package - 1, datatype.name) == 0;
}

// Stricter than NumPy's flag, where a type's alignment is less than its size.
bool is_aligned(PyArrayObject* array) {
  auto bits = reinterpret_cast<uintptr_t>(PyArray_DATA(array));
  for (int i = 0; i < PyArray_NDIM(array); i++) {
    if (PyArray_DIM(array, i) > 1) bits |= static_cast<uintptr_t>(PyArray_STRIDE(array, i));
  }
  return (bits & static_cast<uintptr_t>(PyArray_ITEMSIZE(array) - 1)) == 0 ||
         PyArray_SIZE(array) == 0;
}

}  // namespace

void initialize() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_array(nb::handle object) { return PyArray_CheckExact(object.ptr()); }

bool is_array_or_subclass(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_scalar(nb::handle object) { return PyArray_IsScalar(object.ptr(), Generic); }

bool is_complex_scalar(nb::handle object) {
  return PyArray_IsScalar(object.ptr(), ComplexFloating);
}

bool is_wider_scalar(nb::handle object, const Datatype* datatype) {
  if (!is_scalar(object)) return false;
  const nb::object from = owned(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(object.ptr())));
  return !PyArray_CanCastTypeTo(reinterpret_cast<PyArray_Descr*>(from.ptr()),
                                reinterpret_cast<PyArray_Descr*>(dtype_of(datatype).ptr()),
                                NPY_SAFE_CASTING);
}

nb::object read(nb::handle array, const char* name, bool is_written, Tensor& tensor) {
  PyArrayObject* given = as_array(array);
  const Datatype* datatype =
      find_datatype([&](const Datatype& each) { return describes(PyArray_DESCR(given), each); });
  if (datatype == nullptr) refuse_dtype(name, array.attr("dtype"));
  if (is_written && PyArray_FailUnlessWriteable(given, name) < 0) throw nb::python_error();
  tensor.set_rank(name, static_cast<size_t>(PyArray_NDIM(given)));
  nb::object owner = nb::borrow(array);
  if (PyArray_ISBYTESWAPPED(given) || !is_aligned(given)) {
    if (is_written)
      fail(PyExc_ValueError, "%s must be aligned, and in this machine's byte order", name);
    owner = owned(PyArray_CastToType(given, new_descriptor(datatype), 0));
  }
  PyArrayObject* usable = as_array(owner);
  tensor.type.datatype = datatype;
  tensor.data = PyArray_BYTES(usable);
  tensor.set_layout<npy_intp>(name, PyArray_NDIM(usable), PyArray_DIMS(usable),
                              PyArray_STRIDES(usable), __builtin_ctzll(datatype->size));
  return owner;
}

nb::object allocate(Tensor& tensor, const AxisOrder* order) {
  npy_intp strides[LUTRA_MAX_DIMS];
  if (order != nullptr)
    tensor.write_new_strides(order, static_cast<npy_intp>(tensor.element_size()), strides);
  nb::object array = owned(PyArray_NewFromDescr(
      &PyArray_Type, new_descriptor(tensor.type.datatype), static_cast<int>(tensor.shape.rank),
      reinterpret_cast<const npy_intp*>(tensor.shape.extents), order == nullptr ? nullptr : strides,
      nullptr, 0, nullptr));
  tensor.data = PyArray_BYTES(as_array(array));
  return array;
}

nb::object as_result(nb::object array) { return owned(PyArray_Return(as_array(array.release()))); }

nb::handle dtype_of(const Datatype* datatype) {
  static nb::handle dtypes[datatype_count];
  nb::handle& dtype = dtypes[row_of(datatype)];
  if (!dtype.is_valid()) {
    if (datatype->numpy_kind == from_ml_dtypes) nb::module_::import_("ml_dtypes");
    dtype = kept(nb::module_::import_("numpy").attr("dtype")(datatype->name));
  }
  return dtype;
}

}  // namespace lutra::numpy
