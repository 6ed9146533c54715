// What the package needs of DLPack 1's exchange API, beyond the structs that nanobind has.
#pragma once

#include <nanobind/ndarray.h>

namespace lutra::dlpack {

using View = nanobind::dlpack::dltensor;

constexpr int32_t cpu = 1;

struct Version {
  uint32_t major, minor;
};

// DLManagedTensorVersioned.
struct Managed {
  Version version;
  void* context;
  void (*deleter)(Managed*);
  uint64_t flags;
  View view;
};

// The start of DLPackExchangeAPI. A function that does not return 0 has raised an exception.
struct Exchange {
  Version version;
  const void* earlier;
  const void* allocate;
  const void* manage;
  int (*to_python)(Managed* tensor, PyObject** object);
  int (*view)(PyObject* object, View* view);
};

}  // namespace lutra::dlpack
