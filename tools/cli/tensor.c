#include "tools/cli/tensor.h"

#include <string.h>

#include "tools/cli/die.h"

size_t tensor_size(const struct tensor* tensor) {
  size_t size = lutra_datatype_size(tensor->datatype);
  for (size_t i = 0; i < tensor->rank; i++) {
    if (tensor->shape[i] == 0) return 0;
  }
  for (size_t i = 0; i < tensor->rank; i++) {
    if (__builtin_mul_overflow(size, tensor->shape[i], &size))
      die("the shape is too large: its size overflows");
  }
  return size;
}

struct tensor tensor_allocate(enum lutra_datatype datatype, size_t rank, const size_t* shape) {
  struct tensor tensor = {.datatype = datatype, .rank = rank};
  memcpy(tensor.shape, shape, rank * sizeof *shape);
  tensor.data = allocate_or_die(tensor_size(&tensor));
  return tensor;
}

void pack_elements(const struct tensor* tensor) {
  if (lutra_datatype_bits(tensor->datatype) != 4) return;
  uint8_t* bytes = tensor->data;
  for (size_t i = 0, count = tensor_elements(tensor); i < count; i++)
    bytes[i / 2] = (uint8_t)(i % 2 == 0 ? bytes[i] & 15 : bytes[i / 2] | bytes[i] << 4);
}

void unpack_elements(const struct tensor* tensor) {
  if (lutra_datatype_bits(tensor->datatype) != 4) return;
  uint8_t* bytes = tensor->data;
  const int sign = tensor->datatype == lutra_datatype_qint4 ? 8 : 0;
  for (size_t i = tensor_elements(tensor); i-- > 0;)
    bytes[i] = (uint8_t)(((bytes[i / 2] >> (i % 2 * 4) & 15) ^ sign) - sign);
}
