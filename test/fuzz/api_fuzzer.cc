#include "test/fuzz/call_sequence.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  lutra::test::CheckCallSequence(bytes, size);
  return 0;
}
