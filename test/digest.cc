// usage: digest [FAMILY...]
//
// Prints the ISA, and then a hash of the outputs of each small case of those families, or of all.
// Every target must print the same hashes.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "test/subjects/subject.h"

namespace lutra::test {
namespace {

// FNV-1a, over words of up to 32 bits in place of bytes.
uint64_t Hash(const std::vector<Tensor>& tensors, const Data& outputs) {
  uint64_t hash = 0xCBF29CE484222325;
  for (size_t i = 0; i < tensors.size(); i++) {
    const lutra_datatype type = tensors[i].type;
    const bool may_differ_in_nans = tensors[i].role == kOutput && IsFloat(type);
    for (size_t at = 0, size = SizeOf(type); at < outputs[i].size(); at += size) {
      Bits word = 0;
      std::memcpy(&word, &outputs[i][at], size);
      if (may_differ_in_nans && std::isnan(ValueOf(type, word))) word = ~0u;
      hash = (hash ^ word) * 0x100000001B3;
    }
  }
  return hash;
}

bool PrintDigest(const Case& each) {
  Data outputs;
  if (PreparedCase(each).Run(Mode::kEager, nullptr, &outputs) != lutra_status_success) {
    (void)std::fprintf(stderr, "%s: %s\n", each.name.c_str(), lutra_last_error());
    return false;
  }
  const unsigned long long hash = Hash(each.subject->Tensors(), outputs);
  std::printf("%016llx %s\n", hash, each.name.c_str());
  return true;
}

}  // namespace
}  // namespace lutra::test

int main(int argc, char** argv) {
  const auto& families = lutra::test::Family::All();
  for (int i = 1; i < argc; i++) {
    if (families.count(argv[i]) != 0) continue;
    (void)std::fprintf(stderr, "there is no family called %s\n", argv[i]);
    return 1;
  }
  std::printf("%s\n", lutra_isa());
  for (const auto& [name, family] : families) {
    if (argc != 1 && std::count(argv + 1, argv + argc, name) == 0) continue;
    const lutra::test::Cases cases = family.digests();
    if (!std::all_of(cases.begin(), cases.end(), lutra::test::PrintDigest)) return 1;
  }
  return 0;
}
