#include "datatypes.h"

#include <string>

#include "python_side.h"

namespace lutra {

const Datatype* to_datatype(nb::handle dtype) {
  const nb::object name = python_side().dtype_name(dtype);
  const Datatype* datatype = find_datatype([&](const Datatype& each) {
    return PyUnicode_CompareWithASCIIString(name.ptr(), each.name) == 0;
  });
  if (datatype == nullptr) refuse_dtype("the result", name);
  return datatype;
}

void refuse_dtype(const char* name, nb::handle dtype) {
  std::string names;
  for (const Datatype& each : datatypes) {
    if (each.numpy_kind != not_an_array_dtype) (names += each.name) += ", ";
  }
  fail(PyExc_TypeError,
       "%s is %S; the dtypes that Lutra has are %sand in a lutra.Packed int4, uint4 and "
       "float4_e2m1fn",
       name, dtype.ptr(), names.c_str());
}

}  // namespace lutra
