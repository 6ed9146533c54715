// usage: digest [FAMILY...]
//
// Prints the ISA, and then the digests of those families, or of all.
#include "test/digests/digest.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>

#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

// FNV-1a, over words of up to 32 bits in place of bytes.
class Hash {
 public:
  void Add(uint32_t word) { state_ = (state_ ^ word) * 0x100000001B3; }
  void Add(const uint8_t* bytes, size_t size) {
    for (size_t i = 0; i < size; i += sizeof(uint32_t)) {
      uint32_t word = 0;
      std::memcpy(&word, bytes + i, std::min(sizeof word, size - i));
      Add(word);
    }
  }
  void Print(const std::string& name, uint32_t flags) const {
    std::printf("%016llx %s %s\n", static_cast<unsigned long long>(state_), name.c_str(),
                ArithmeticName(flags));
  }

 private:
  uint64_t state_ = 0xCBF29CE484222325;
};

}  // namespace

void Check(lutra_status status) {
  if (status == lutra_status_success) return;
  (void)std::fprintf(stderr, "%s\n", lutra_last_error());
  std::exit(1);
}

const void* DigestInput(lutra_datatype type, uint64_t seed, size_t count) {
  static std::map<std::tuple<lutra_datatype, uint64_t, size_t>, Bytes> inputs;
  Bytes& input = inputs[{type, seed, count}];
  if (input.empty()) input = Pack(type, Random(seed).Elements(type, count));
  return input.data();
}

void PrintDigest(const std::string& name, lutra_datatype type, const void* output, size_t count,
                 uint32_t flags) {
  const size_t size = lutra_datatype_size(type);
  Hash hash;
  for (size_t i = 0; i < count; i++) {
    if (IsFloat(type) && std::isnan(ValueOf(type, LoadBits(type, output, i)))) {
      hash.Add(~0u);
    } else {
      hash.Add(static_cast<const uint8_t*>(output) + i * size, size);
    }
  }
  hash.Print(name, flags);
}

void PrintDigestOfBytes(const std::string& name, const void* output, size_t size) {
  Hash hash;
  hash.Add(static_cast<const uint8_t*>(output), size);
  hash.Print(name, 0);
}

}  // namespace lutra::test

int main(int argc, char** argv) {
  const auto& families = lutra::test::DigestFamily::All();
  for (int i = 1; i < argc; i++) {
    if (families.count(argv[i]) != 0) continue;
    (void)std::fprintf(stderr, "there is no family called %s\n", argv[i]);
    return 1;
  }
  std::printf("%s\n", lutra_isa());
  for (const auto& [name, print] : families) {
    if (argc == 1 || std::count(argv + 1, argv + argc, name) != 0) print();
  }
  return 0;
}
