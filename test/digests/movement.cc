#include "test/digests/digest.h"
#include "test/support/movement_reference.h"

namespace lutra::test {
namespace {

// Every input is the same bytes.
void Digest(const std::string& name, const movement::Job& job) {
  void* input = const_cast<void*>(DigestInput(kInt32, 5, 16 * kDigestElements));
  Bytes output(job.Output().Span() * job.element_size);
  Check(job.RunEagerly(std::vector(job.Inputs().size(), input), output.data(), nullptr));
  PrintDigestOfBytes(name + "_" + std::to_string(job.element_size), output.data(), output.size());
}

void DigestMovement() {
  using movement::Concatenate, movement::Copy, movement::Pad, movement::Transpose;
  for (const size_t size : {1, 2, 4, 8}) {
    Digest("slice", Copy(size, {9, 150}, {161, 1}));
    Digest("flip", Copy(size, {3, 530}, {530, -1}));
    Digest("expand", Copy(size, {9, 150}, {1, 0}));
    Digest("transpose", Transpose(size, {131, 133 / size}, {1, 0}));
    Digest("transpose_to_pixels", Transpose(size, {3, 500}, {1, 0}));
    Digest("transpose_to_planes", Transpose(size, {500, 3}, {1, 0}));
    Digest("transpose_3_by_3", Transpose(size, {170, 3, 3}, {0, 2, 1}));
    Digest("constant_pad", Pad(size, {2, 5, 150}, {0, 1, 2}, {1, 1, 3}));
    Digest("concatenate", Concatenate(size, {{{9, 150}}, {{9, 7}}}, 1));
  }
}

const DigestFamily kFamily("movement", DigestMovement);

}  // namespace
}  // namespace lutra::test
