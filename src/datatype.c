#include "src/datatype.h"

size_t lutra_datatype_size(enum lutra_datatype datatype) {
  return (uint32_t)datatype <= lutra_datatype_fp64 ? size_of(datatype) : 0;
}
