// One element of 1, 2, 4 or 8 bytes, in the low bytes of a number.
#pragma once

#include "microkernels/common.h"

ALWAYS_INLINE uint64_t element_load(size_t size, const void* address) {
  if (size == 1) return *(const uint8_t*)address;
  if (size == 2) return *(const any16*)address;
  return size == 4 ? *(const any32*)address : *(const any64*)address;
}

ALWAYS_INLINE void element_store(size_t size, void* address, uint64_t x) {
  if (size == 1) *(uint8_t*)address = (uint8_t)x;
  if (size == 2) *(any16*)address = (uint16_t)x;
  if (size == 4) *(any32*)address = (uint32_t)x;
  if (size == 8) *(any64*)address = x;
}

ALWAYS_INLINE void fill_elements(size_t size, size_t count, uint64_t x, char* address) {
  for (size_t i = 0; i < count; i++) element_store(size, address + i * size, x);
}
